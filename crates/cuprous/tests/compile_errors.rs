//! What device code cannot do is a compile error at the user's own token.

#[test]
#[ignore = "rustc's wording changes between versions, so only `.ci/run` compares it"]
fn unsupported_code_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
}
