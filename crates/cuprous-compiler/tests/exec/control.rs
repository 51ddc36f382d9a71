//! Arithmetic, branches, loops and locals.

use cuprous_compiler::eval::{fold, result_type};
use cuprous_compiler::ir::{Binary, Compare, Constant, Op, Type, Unary, Value};

use crate::{address, kernel, launch, outputs, tabulate};

/// Checks one operation against the constant folder, with varying operands and then with uniform ones.
fn check_operation(name: &str, op: Op, types: &[Type]) {
    let Some(result) = result_type(op, |value| types[value.index()]) else { return };
    let samples = |ty: Type| {
        let [one, negative, large] = [1, -7, 100].map(|n| Constant::whole(ty, n));
        let bits = [0, u64::MAX, 0x4004_5678_40b1_c2d3].map(|bits| Constant::from_bits(ty, bits));
        [one, negative, large, Constant::lowest(ty), Constant::highest(ty), bits[0], bits[1], bits[2]]
    };
    let operand = |k: usize, case: u32| samples(types[k])[(case as usize >> (3 * k)) % 8];
    let mut input = tabulate(512 * 3, |n| operand(n as usize % 3 % types.len(), n / 3).bits());
    let mut body = "from = offset input, i * 24\nto = offset out, i * 8\n".to_string();
    for (k, ty) in types.iter().enumerate() {
        body += &match ty {
            Type::Bool => format!("byte{k}: u8 = load [from + {}]\nx{k} = ne byte{k}, 0u8\n", 8 * k),
            _ => format!("x{k}: {ty} = load [from + {}]\n", 8 * k),
        };
    }
    body += &format!("y = {name} {}\n", ["x0", "x1", "x2"][..types.len()].join(", "));
    body += if result == Type::Bool {
        "z = convert.u8 y\nstore [to], z\nreturn"
    } else {
        "store [to], y\nreturn"
    };
    for threads in [128, 1] {
        let mut out = vec![0u64; 512];
        let args = [address(&mut input), address(&mut out)];
        launch(&kernel("input, out: global", [threads, 1, 1], &body), [512 / threads, 1, 1], &args).unwrap();
        for (case, &bits) in out.iter().enumerate() {
            let Some(expected) = fold(op, |value| Some(operand(value.index(), case as u32))) else { return };
            let found = Constant::from_bits(result, bits);
            let both_nan = result.is_float() && found.as_f64().is_nan() && expected.as_f64().is_nan();
            assert!(found == expected || both_nan, "{name} {types:?}, case {case}: {found} for {expected}");
        }
    }
}

#[test]
#[cfg(target_endian = "little")]
fn every_operation_agrees_with_the_folder() {
    let [a, b, c] = [0, 1, 2].map(Value::new);
    let scalars = || Type::ALL.iter().copied().filter(|ty| ty.space().is_none());
    for ty in scalars() {
        for &op in Unary::ALL {
            check_operation(op.name(), Op::Unary(op, a), &[ty]);
        }
        for &op in Binary::ALL {
            let second = if matches!(op, Binary::Shl | Binary::Shr) { Type::U32 } else { ty };
            check_operation(op.name(), Op::Binary(op, a, b), &[ty, second]);
        }
        for &op in Compare::ALL {
            check_operation(op.name(), Op::Compare(op, a, b), &[ty, ty]);
        }
        for to in scalars() {
            check_operation(&format!("convert.{to}"), Op::Convert(to, a), &[ty]);
            check_operation(&format!("bitcast.{to}"), Op::Bitcast(to, a), &[ty]);
        }
        check_operation("select", Op::Select(a, b, c), &[Type::Bool, ty, ty]);
        check_operation("mul_add", Op::MulAdd(a, b, c), &[ty; 3]);
    }
}

#[test]
fn branches_diverge_and_merge() {
    let body = "
        last = eq t, 40u32
        if last {
            return
        }
        r: u32 = block merge {
            bit = and t, 1u32
            odd = ne bit, 0u32
            if odd {
                low = lt t, 10u32
                if low {
                    jump merge(1000u32)
                }
                tripled = mul t, 3u32
                jump merge(tripled)
            }
            jump merge(i)
        }
        store [mine], r
        return";
    let expected = tabulate(140, |i| match i % 70 {
        40 => 0,
        t if t % 2 == 0 => i,
        ..10 => 1000,
        t => 3 * t,
    });
    assert_eq!(outputs(2, 70, body), expected);
}

#[test]
fn nested_loops_have_their_own_trip_counts() {
    let body = "
        rows = rem t, 7u32
        total: u32 = block done {
            loop outer(row = 0u32, sum = 0u32) {
                finished = le rows, row
                if finished {
                    jump done(sum)
                }
                columns = xor t, row
                loop inner(column = 0u32, partial = sum) {
                    more = lt column, columns
                    if more {
                        term = mul column, row
                        added = add partial, term
                        next_column = add column, 1u32
                        jump inner(next_column, added)
                    }
                    next_row = add row, 1u32
                    marked = add partial, column
                    jump outer(next_row, marked)
                }
            }
        }
        store [mine], total
        return";
    let row_total = |t: u32, row: u32| (0..t ^ row).map(|column| column * row + 1).sum::<u32>();
    assert_eq!(
        outputs(1, 100, body),
        tabulate(100, |t| (0..t % 7).map(|row| row_total(t, row)).sum::<u32>())
    );
}

#[test]
fn loop_parameters_change_together() {
    let body = "
        loop turn(n = 0u32, a = t, b = 100u32, c = 200u32, x = 1u32, y = 2u32) {
            more = lt n, t
            if more {
                next = add n, 1u32
                jump turn(next, b, c, a, y, x)
            }
            tagged = mul x, 1000u32
            r = add tagged, a
            store [mine], r
            return
        }";
    assert_eq!(outputs(1, 64, body), tabulate(64, |t| (1 + t % 2) * 1000 + [t, 100, 200][t as usize % 3]));
}

#[test]
fn locals_are_private_and_indexed_at_run_time() {
    let body = "
        local cells: [u64; 5]
        local flag: [bool; 1]
        set flag[0u32], false
        block filled {
            loop fill(k = 0u32) {
                full = eq k, 5u32
                if full {
                    jump filled
                }
                product = mul k, i
                wide = convert.u64 product
                set cells[k], wide
                next = add k, 1u32
                jump fill(next)
            }
        }
        block marked {
            low = lt t, 20u32
            if low {
                spot = rem t, 3u32
                set cells[spot], 7u64
                set flag[0u32], true
                jump marked
            }
            jump marked
        }
        pick = rem t, 5u32
        cell = get cells[pick]
        flagged = get flag[0u32]
        r = convert.u32 cell
        inverted = not r
        s = select flagged, inverted, r
        store [mine], s
        return";
    let expected = tabulate(100, |i| match i % 50 {
        t @ ..20 if t % 3 == t % 5 => !7,
        t @ ..20 => !(t % 5 * i),
        t => t % 5 * i,
    });
    assert_eq!(outputs(2, 50, body), expected);
}
