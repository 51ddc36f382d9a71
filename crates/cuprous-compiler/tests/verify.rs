//! One small kernel for each rule that text can break.

use cuprous_compiler::text::parse;
use cuprous_compiler::verify::verify;

#[track_caller]
fn assert_rule(text: &str, rule: &str) {
    let message = verify(parse(text).unwrap()).expect_err(text).to_string();
    assert!(message.starts_with(&format!("invalid IR: {rule}, in `")), "{message}\n{text}");
}

/// Each body has `|` between its lines.
#[track_caller]
fn assert_bodies_break(rule: &str, bodies: &[&str]) {
    for body in bodies {
        let header = "kernel \"k\"(p: global, n: u32, x: f32) threads [48, 1, 1] {";
        assert_rule(&format!("{header}\n{}\n}}", body.replace('|', "\n")), rule);
    }
}

fn empty(params: &str, threads: &str) -> String {
    format!("kernel \"k\"({params}) threads [{threads}] {{\nreturn\n}}")
}

#[test]
fn the_message_names_the_rule_and_the_place() {
    let error = verify(parse(&empty("", "0, 1, 1")).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "invalid IR: a block has 1 to 1024 threads, in `kernel k`");
}

#[test]
fn header() {
    for threads in ["1025, 1, 1", "65536, 65536, 1"] {
        assert_rule(&empty("", threads), "a block has 1 to 1024 threads");
    }
    for params in ["a: bool", "a: shared"] {
        assert_rule(&empty(params, "1, 1, 1"), "a parameter is a number or a global pointer");
    }
    assert_bodies_break("alignment is a power of two", &["shared s: 12 align 3 | return"]);
}

#[test]
fn values() {
    assert_bodies_break(
        "a value is defined once",
        &["n = thread.x | return", "loop l(n = n) { | return | }"],
    );
    assert_bodies_break(
        "a value is used only where it is visible",
        &[
            "if true { | y = neg x | return | } | z = neg y | return",
            "r: u32 = block b { | jump b(r) | } | return",
        ],
    );
}

#[test]
fn terminators() {
    assert_bodies_break(
        "a body ends in its only terminator",
        &["", "fence", "return | return", "if true { | } | return"],
    );
}

#[test]
fn labels() {
    assert_bodies_break("a jump names an enclosing label", &["block b { | jump b | } | jump b"]);
    assert_bodies_break("a label is defined once", &["block b { | jump b | } | loop b { | return | }"]);
    assert_bodies_break(
        "a label is given what it takes",
        &[
            "block b { | jump b(n) | } | return",
            "loop l(i = n) { | jump l(x) | }",
            "loop l(i: u8 = n) { | return | }",
        ],
    );
}

#[test]
fn types() {
    assert_bodies_break(
        "types suit the operation",
        &[
            "y: f32 = add x, n | return",
            "y: u32 = neg x | return",
            "y: f16 = add 1f16, 1f16 | return",
            "q: global = offset p, 1u8 * 4 | return",
            "if n { | return | } | return",
            "failure f: \"\" | check n, f | return",
            "local l: [u32; 2] | set l[n], x | return",
            "local l: [u32; 2] | y = get l[0u64] | return",
            "y = atomic.min [p], x | return",
            "y = count.block n | return",
            "y = atomic.compare_swap [p], n | return",
        ],
    );
    for statement in ["y = ballot 1u32", "y = shuffle.up 1f32, 1u32"] {
        let text = format!("kernel \"k\"() threads [32, 1, 1] {{\n{statement}\nreturn\n}}");
        assert_rule(&text, "types suit the operation");
    }
}

#[test]
fn memory() {
    for (rule, body) in [
        ("a constant index is inside its local", "local l: [u32; 2] | y = get l[2u32] | return"),
        ("an address is a pointer", "store [n], x | return"),
        ("an access has a power of two of values", "store [p], x, x, x | return"),
        ("an access has numbers of one type", "store [p], x, n | return"),
        ("an access has numbers of one type", "y: bool = load [p] | return"),
        ("an access has 16 bytes at most", "a, b, c, d: f64 = load [p] | return"),
        ("read-only memory is not written", "store.read_only [p], x | return"),
        ("only global memory is read-only", "s = dynamic_shared | y: u8 = load.read_only [s] | return"),
        ("a volatile access has one value", "store.volatile [p], x, x | return"),
    ] {
        assert_bodies_break(rule, &[body]);
    }
}

#[test]
fn messages() {
    let too_many = format!("failure f: \"\"{} | fail f(n{})", " u32 \"\"".repeat(33), ", n".repeat(32));
    assert_bodies_break(
        "a message is given what it shows",
        &[
            "failure f: \"\" u32 \"\" | fail f",
            "failure f: \"\" u32 \"\" | check true, f(x) | return",
            "failure f: \"\" global \"\" | fail f(p)",
            &too_many,
        ],
    );
}

#[test]
fn threads_together() {
    assert_bodies_break("a reduction needs whole warps", &["y = reduce.add n | return"]);
    let bodies = ["fence.warp | return", "y = count.warp true | return"];
    assert_bodies_break("the scope is a block or the grid", &bodies);
    assert_bodies_break("PTX is ASCII", &["asm \"é\" | return"]);
}
