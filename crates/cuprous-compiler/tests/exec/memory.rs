//! Loads, stores, pointers and atomics.

use cuprous_compiler::exec::Program;
use cuprous_compiler::ir::{AtomicOp, Constant, Type};

use crate::{address, kernel, launch, on_four_threads, outputs, tabulate};

/// Copies `count` numbers from the place that `index` computes to the thread's own, in reverse order.
fn check_copy(ty: Type, count: usize, access: &str, index: &str, source: fn(usize) -> usize) {
    let (width, bytes) = (ty.bytes() as usize, ty.bytes() as usize * count);
    let names: Vec<_> = (0..count).map(|k| format!("x{k}")).collect();
    let reversed: Vec<_> = names.iter().rev().cloned().collect();
    let body = format!(
        "inside = lt i, 150u32
        if inside {{
            j = {index}
            from = offset input, j * {bytes}
            {}: {ty} = load.{access} [from]
            to = offset out, i * {bytes}
            store [to], {}
            return
        }}
        return",
        names.join(", "),
        reversed.join(", ")
    );
    let mut input =
        tabulate(300, |n| u128::from(n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835));
    let mut out = vec![0u128; 200];
    let args = [address(&mut input), address(&mut out)];
    launch(&kernel("input, out: global", [100, 1, 1], &body), [2, 1, 1], &args).unwrap();

    let [input, out] =
        [input, out].map(|words| Vec::from_iter(words.iter().flat_map(|word| word.to_ne_bytes())));
    let copied = |i| input[source(i) * bytes..][..bytes].chunks(width).rev().flatten().copied();
    let mut expected: Vec<_> = (0..150).flat_map(copied).collect();
    expected.resize(out.len(), 0);
    assert!(out == expected, "{count} of {ty}, {access}, at {index}");
}

#[test]
fn every_access_size_and_address_pattern() {
    for ty in [Type::I8, Type::F16, Type::F32, Type::U64] {
        for count in [1, 2, 4, 8, 16].into_iter().filter(|count| count * ty.bytes() as usize <= 16) {
            for access in ["read_only", "plain"] {
                check_copy(ty, count, access, "add i, 3u32", |i| i + 3);
                check_copy(ty, count, access, "convert.i64 i", |i| i);
                check_copy(ty, count, access, "mul i, 2u32", |i| 2 * i);
                check_copy(ty, count, access, "shr i, 5u32", |i| i / 32);
                check_copy(ty, count, access, "add this_block, 9u32", |i| i / 100 + 9);
                check_copy(ty, count, access, "xor i, 5u32", |i| i ^ 5);
                check_copy(ty, count, access, "xor i, 32u32", |i| i ^ 32);
            }
        }
    }
}

#[test]
fn a_warp_is_not_consecutive_just_because_its_ends_are() {
    let body = "
        store [mine], t
        barrier
        j: u32 = block picked {
            odd_one = eq t, 17u32
            if odd_one {
                jump picked(3u32)
            }
            jump picked(t)
        }
        theirs = offset out, j * 4
        x: u32 = load [theirs]
        barrier
        store [mine], x
        return";
    assert_eq!(outputs(1, 32, body), tabulate(32, |t| if t == 17 { 3 } else { t }));
}

#[test]
fn idle_lanes_touch_no_memory() {
    let body = "
        far = convert.u64 t
        wild = offset words, far * 2000000000
        first = eq t, 0u32
        if first {
            store [wild], 5u32
            old = atomic.add [wild], 1u32
            x: u32 = load.volatile [wild]
            y = add x, old
            store [mine], y
            return
        }
        return";
    assert_eq!(outputs(1, 64, body), tabulate(64, |t| if t == 0 { 11 } else { 0 }));
}

#[test]
fn pointers_go_backwards_and_through_labels() {
    let body = "
        signed = convert.i32 t
        back = neg signed
        end = offset out, 64u64 * 4
        mirrored = offset end, back * 4
        shifted = offset mirrored, -3i32 * 4
        loop walk(p = shifted, n = 0u32) {
            more = lt n, 3u32
            if more {
                q = offset p, 1u32 * 4
                next = add n, 1u32
                jump walk(q, next)
            }
            there = offset p, t * 8
            again = offset there, back * 8
            store [again - 4], t
            return
        }";
    assert_eq!(outputs(1, 64, body), tabulate(64, |t| 63 - t));
}

#[test]
fn dynamic_shared_memory_follows_the_static_arrays() {
    let body = "
        shared small: 3 align 1
        shared aligned: 256 align 256
        fixed = shared aligned
        extra = dynamic_shared
        bytes = dynamic_shared_bytes
        a = offset fixed, t * 4
        b = offset extra, t * 16
        store [a], t
        store [b], bytes, bytes, bytes, i
        barrier
        other = sub 63u32, t
        c = offset fixed, other * 4
        d = offset extra, other * 16
        w: u32 = load [c]
        x, y: u32 = load [d + 8]
        to = offset out, i * 16
        store [to], w, x, y, 0u32
        return";
    #[derive(Clone, Debug, PartialEq)]
    #[repr(align(16))]
    struct Row([u32; 4]);
    let mut out = vec![Row([9; 4]); 128];
    let program = Program::new(&kernel("out: global", [64, 1, 1], body));
    // SAFETY: there is a row for each thread, and 16 dynamic bytes.
    unsafe { program.run([2, 1, 1], 1024, &[address(&mut out)]) }.unwrap();
    assert_eq!(out, tabulate(128, |i| Row([(i ^ 63) % 64, 1024, i ^ 63, 0])));
}

/// What an atomic leaves in memory, worked out on whole numbers.
fn updated(op: AtomicOp, old: Constant, operand: Constant) -> Constant {
    let (ty, a, b) = (old.ty(), old.as_integer(), operand.as_integer());
    let whole = match op {
        AtomicOp::Add if ty.is_float() => return Constant::from_f64(ty, old.as_f64() + operand.as_f64()),
        AtomicOp::Add => a + b,
        AtomicOp::Min => a.min(b),
        AtomicOp::Max => a.max(b),
        AtomicOp::And => a & b,
        AtomicOp::Or => a | b,
        AtomicOp::Xor => a ^ b,
        AtomicOp::Swap => b,
        AtomicOp::CompareSwap if a == 5 => b,
        AtomicOp::CompareSwap => a,
    };
    Constant::from_bits(ty, whole as u64)
}

#[test]
#[cfg(target_endian = "little")]
fn every_atomic_in_both_spaces() {
    for ty in [Type::I32, Type::U32, Type::I64, Type::U64, Type::F32, Type::F64] {
        let suits = |op: &&AtomicOp| ty.is_integer() || matches!(op, AtomicOp::Add | AtomicOp::Swap);
        for &op in AtomicOp::ALL.iter().filter(suits) {
            for cells in ["shared array", "offset global_cells, 0u32 * 8"] {
                let expects = if op == AtomicOp::CompareSwap { format!("5{ty}, ") } else { String::new() };
                let body = format!(
                    "shared array: 32 align 8
                    cells = {cells}
                    group = div t, 3u32
                    index = rem group, 4u32
                    cell = offset cells, index * 8
                    store [cell], 5{ty}
                    barrier
                    row = offset rows, t * 24
                    operand: {ty} = load [row]
                    old = atomic.{op} [cell], {expects}operand
                    barrier
                    last: {ty} = load [cell]
                    store [row + 8], old
                    store [row + 16], last
                    return"
                );
                let operand = |t: u32| Constant::whole(ty, i64::from(t * 37 % 41) - 20);
                let (mut rows, mut global_cells) = (tabulate(40, |t| [operand(t).bits(), 0, 0]), [0u64; 4]);
                let args = [address(&mut rows), address(&mut global_cells)];
                launch(&kernel("rows, global_cells: global", [40, 1, 1], &body), [1; 3], &args).unwrap();

                let (mut model, cell) = ([Constant::whole(ty, 5); 4], |t: u32| t as usize / 3 % 4);
                let olds = tabulate(40, |t| {
                    let old = model[cell(t)];
                    model[cell(t)] = updated(op, old, operand(t));
                    old
                });
                let expected =
                    tabulate(40, |t| [operand(t), olds[t as usize], model[cell(t)]].map(Constant::bits));
                assert_eq!(rows, expected, "{op} on {ty} in {cells}");
            }
        }
    }
}

#[test]
fn contended_atomics_lose_nothing() {
    let body = "
        ticket = atomic.add [counts], 1u32
        place = offset seen, ticket * 1
        store [place], 1u8
        old = atomic.add [total], 0.5f32
        return";
    let (mut counts, mut total, mut seen) = ([0u32], [0f32], vec![0u8; 4000 * 96]);
    let args = [address(&mut counts), address(&mut total), address(&mut seen)];
    on_four_threads(|| {
        launch(&kernel("counts, total, seen: global", [96, 1, 1], body), [4000, 1, 1], &args).unwrap()
    });
    assert_eq!((counts, total), ([384_000], [192_000.0]));
    assert!(seen.iter().all(|&mark| mark == 1));
}
