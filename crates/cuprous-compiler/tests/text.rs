//! Printing and parsing kernels.

use cuprous_compiler::ir::{Constant, Instr, Kernel, Local, Stmt, Type, Value, ValueInfo};
use cuprous_compiler::text::{MAX_NESTING, parse};
use cuprous_compiler::verify::verify;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const EVERY_STATEMENT: &str = r#"kernel "all \"of\" it"(v0, v1: global, v2: f32) threads [32, 2, 1] {
  source @0: "dir\\a.rs":3:9
  source @1: "b.rs":10:1
  local l0: [f32; 4]
  shared s0: 256 align 16
  failure f0: "index " u32 " of\n" f32 "" @1
  failure f1: "// {} unreachable"
  v3 = thread.x @0
  v4 = block.y
  v5 = blocks.z
  v6 = neg v2
  v7 = shl -7i64, v4
  v8 = lt v3, v5
  v9 = select v8, v6, -1.5e-9f32
  v10 = mul_add v9, inf_f32, 0x7fc00001_f32
  v11 = convert.bf16 v10
  v12 = bitcast.u16 v11
  v13 = offset v0, v7 * 16
  v14 = shared s0
  v15 = dynamic_shared
  v16 = dynamic_shared_bytes
  set l0[v3], v2
  v17 = get l0[3u32]
  v18, v19: f64 = load.read_only [v13 - 2147483648]
  v20: u32 = load.volatile [v14 + 4]
  store [v1], v19, v18
  store.volatile [v15], 0.5bf16
  prefetch [v1 + 128]
  v21 = atomic.compare_swap [v1 + 8], v20, v16
  v22 = shuffle.xor v21, 1u32
  v23 = ballot true
  barrier
  fence
  barrier.grid
  fence.block
  converged.warp
  asm "pmevent %0;\n"(v22)
  check v8, f0(v22, v17) @0
  v24, v25: u32, v26: bool = block b0 @0 {
    loop b1(v27 = v23, v28 = false) {
      leave_if_failed
      if v28 @0 {
        jump b0(v27, 0u32, v8)
      }
      jump b1(v3, true)
    }
  }
  block b2 {
    loop b3 {
      jump b2
    }
  }
  if v26 {
    fail f1
  }
  return
}
"#;

fn wrap(body: &str) -> String {
    format!("kernel \"k\"(p: global) threads [1, 1, 1] {{\n{body}\n}}")
}

#[test]
fn every_statement_round_trips() {
    let kernel = verify(parse(EVERY_STATEMENT).unwrap()).unwrap();
    assert_eq!(kernel.to_string(), EVERY_STATEMENT);
}

#[test]
fn printing_renumbers_and_drops_what_is_unused() {
    let kernel = parse(&wrap(
        r#"source @unused: "a.rs":1:1
        source @here: "b.rs":2:3
        local spare: [u8; 1]
        local cells: [u32; 2] // A comment.
        shared tile: 4 align 4
        failure never: "never"
        failure always: "always" @here

        shared: u32 = thread.x @here
        set cells[0u32], shared
        fail always()"#,
    ));
    let expected = r#"kernel "k"(v0: global) threads [1, 1, 1] {
  local l0: [u32; 2]
  failure f0: "always"
  v1 = thread.x
  set l0[0u32], v1
  fail f0
}
"#;
    assert_eq!(format!("{:#}", kernel.unwrap()), expected);
}

#[test]
fn invalid_kernels_print() {
    let mut kernel = parse(&wrap("x: u8 = add 1u32, 1f32")).unwrap();
    let stmt = Stmt::Set { local: Local::new(9), index: Value::new(70), value: Value::new(0) };
    kernel.body.push(Instr { stmt, source: None });
    assert!(kernel.to_string().ends_with("v1: u8 = add 1u32, 1.0f32\n  set l0[<Value(70)>], v0\n}\n"));
}

#[test]
fn errors_say_where_and_what() {
    for (body, message) in [
        ("launch", "expected a statement, found `launch`"),
        ("x = frob p", "expected an operation, found `frob`"),
        ("x = neg y", "expected a constant or a defined value, found `y`"),
        ("x = neg 128i8", "expected a constant or a defined value, found `128i8`"),
        ("x = add 1u8", "expected `,`, found the end of the line"),
        ("x = add 1u8, 1i8", "expected an operation that suits its operands' types, found `add`"),
        ("x = load [p]", "expected a type for `x`, found `load`"),
        ("x, y = thread.x", "expected `load` or `block` after several results, found `thread.x`"),
        ("true = thread.x", "expected a name, found `true`"),
        ("store [p + 2147483648], 1u8", "expected a 32-bit offset, found `2147483648`"),
        ("fail f", "expected a name declared by `failure`, found `f`"),
        ("failure f: \"open", "expected a closing `\"`, found the end of the line"),
        ("failure f: \"\\q\"", "expected a valid escape, found `\\`"),
        ("return now", "expected the end of the line, found `now`"),
    ] {
        assert_eq!(parse(&wrap(body)).unwrap_err().to_string(), format!("line 2: {message}"));
    }
    let message = |text: &str| parse(text).unwrap_err().to_string();
    assert_eq!(message(""), "line 1: expected `kernel`, found the end of the text");
    assert_eq!(message(&wrap("if true {")), "line 3: expected `}`, found the end of the text");
    assert_eq!(message(&wrap("}")), "line 3: expected the end of the text, found `}`");
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| parse(&wrap(&("if true {\n".repeat(depth) + &"}\n".repeat(depth))));
    assert!(nested(MAX_NESTING).is_ok());
    assert_eq!(nested(100_000).unwrap_err().expected, "at most 256 nested bodies");
}

fn constant_round_trips(constant: Constant) -> bool {
    let mut kernel = Kernel::new("k", [1; 3]);
    kernel.values.push(ValueInfo::Constant(constant));
    kernel.body.push(Instr { stmt: Stmt::If { condition: Value::new(0), body: Vec::new() }, source: None });
    parse(&kernel.to_string()) == Ok(kernel)
}

#[test]
fn extreme_constants_round_trip() {
    for &ty in Type::ALL {
        let edges = [0, 1, 1 << (ty.bits() - 1), u64::MAX].map(|bits| Constant::from_bits(ty, bits));
        for constant in edges.into_iter().chain([Constant::lowest(ty), Constant::highest(ty)]) {
            assert!(constant_round_trips(constant), "{constant:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn constants_keep_their_bits(ty in prop::sample::select(Type::ALL), bits: u64) {
        prop_assert!(constant_round_trips(Constant::from_bits(ty, bits)));
    }

    #[test]
    fn any_text_stays_text(chars: Vec<char>) {
        let kernel = Kernel::new(String::from_iter(chars), [1; 3]);
        prop_assert_eq!(parse(&kernel.to_string()), Ok(kernel));
    }

    #[test]
    fn damaged_text_never_panics(start in 0..EVERY_STATEMENT.len(), cut in 0..6usize, patch: Option<char>) {
        let mut text = EVERY_STATEMENT.to_string();
        text.replace_range(start..text.len().min(start + cut), &String::from_iter(patch));
        if let Ok(Ok(kernel)) = parse(&text).map(verify) {
            let printed = kernel.to_string();
            prop_assert_eq!(parse(&printed).unwrap().to_string(), printed);
        }
    }
}
