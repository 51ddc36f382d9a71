//! What random programs seldom reach.

use cuprous_compiler::opt::{self, Fit, Guard, Launch};
use cuprous_compiler::text::parse;
use cuprous_compiler::verify::{Verified, verify};

use super::thread::{Outcome, run};

const ARRAYS: [u64; 2] = [1 << 40, 2 << 40];

/// A kernel on arrays `a` and `b`, with their lengths, and a number `n`. It may fail with `outside(index)`.
fn optimised(body: &str) -> Verified {
    let text = format!(
        "kernel \"k\"(a: global, a_len: u64, b: global, b_len, n: u64) threads [64, 1, 1] {{
            failure outside: \"index \" u64 \"\"
            {body}
        }}"
    );
    opt::optimise(&verify(parse(&text).unwrap()).unwrap()).unwrap()
}

fn launch(args: &[u64]) -> Launch<'_> {
    Launch { blocks: [1; 3], shared_bytes: 0, args }
}

/// `b[a[j]]` for `n` turns. The `ending` of each turn is what keeps the `next` one's `j` inside `a`.
fn gather(ending: &str) -> Verified {
    optimised(&format!(
        "has_any = lt 0u64, a_len
        check has_any, outside(0u64)
        loop again(i = 0u64, j = 0u64) {{
            is_over = le n, i
            if is_over {{
                return
            }}
            in_a = lt j, a_len
            check in_a, outside(j)
            at_a = offset a, j * 4
            narrow: u32 = load.read_only [at_a]
            index = convert.u64 narrow
            in_b = lt index, b_len
            check in_b, outside(index)
            at_b = offset b, index * 4
            store [at_b], narrow
            next = add j, 1u64
            later = add i, 1u64
            has_next = lt next, a_len
            {ending}
        }}"
    ))
}

#[test]
fn no_load_runs_before_the_earlier_turn_that_makes_it_safe() {
    let repeats_or_fails = "if has_next {
            jump again(later, next)
        }
        fail outside(next)";
    let has_a_needless_exit = "ahead = add next, index
        has_ahead = lt ahead, a_len
        check has_ahead, outside(ahead)
        is_last = not has_next
        if is_last {
            return
        }
        jump again(later, next)";
    for kernel in [repeats_or_fails, has_a_needless_exit].map(gather) {
        for a_len in 1..40 {
            let args = [ARRAYS[0], a_len, ARRAYS[1], 100, 50];
            let (variant, _) = opt::specialise(&kernel, Some(launch(&args))).unwrap();
            let [actual, expected] = [&variant, &kernel].map(|kernel| run(kernel, launch(&args), [0, 0], 99));
            assert!(matches!(expected, Outcome::Failed(_)));
            assert_eq!(actual, expected, "{}", *variant);
        }
    }
}

#[test]
fn estimates_fuse_in_every_variant_or_in_none() {
    let kernel = optimised(
        "x: f32 = load.read_only [a]
        root = sqrt_estimate x
        fused = recip_estimate root
        store [b + 8], fused
        store [b], root
        again: f32 = load [b]
        apart = recip_estimate again
        store [b + 16], apart
        return",
    );
    let (variant, _) = opt::specialise(&kernel, None).unwrap();
    for text in [kernel, variant].map(|kernel| kernel.to_string()) {
        assert_eq!(["rsqrt_estimate", "recip_estimate"].map(|op| text.matches(op).count()), [1, 1], "{text}");
    }
}

#[test]
fn a_value_from_before_a_loop_keeps_its_register_for_the_next_turn() {
    let kernel = optimised(
        "result: u32 = block done {
            early: u32 = load.volatile [a + 4]
            loop again(i = 0u64) {
                is_over = eq i, n
                if is_over {
                    jump done(early)
                }
                late: u32 = load.volatile [a + 8]
                is_rare = eq late, 99u32
                if is_rare {
                    jump done(late)
                }
                next = add i, 1u64
                jump again(next)
            }
        }
        store [b], result
        return",
    );
    let (args, (variant, _)) = ([ARRAYS[0], 3, ARRAYS[1], 1, 2], opt::specialise(&kernel, None).unwrap());
    let [actual, expected] = [&variant, &kernel].map(|kernel| run(kernel, launch(&args), [0, 0], 99));
    assert!(matches!(expected, Outcome::Wrote(_)));
    assert_eq!(actual, expected);
}

const THREAD: &str = "t = thread.x
    narrow_block = block.x
    narrow_blocks = blocks.x
    thread = convert.u64 t
    this_block = convert.u64 narrow_block
    all_blocks = convert.u64 narrow_blocks
    start = mul this_block, 64u64
    me = add start, thread
    all = mul all_blocks, 64u64";

/// `b[to] = a[from]`, for `i` from `first` by `step` below `end`, in the threads below `b_len`.
fn copying_loop([first, end, step]: [&str; 3], from: &str, to: &str) -> Verified {
    optimised(&format!(
        "{THREAD}
        is_spare = le b_len, me
        if is_spare {{
            return
        }}
        row = mul me, n
        loop again(i = {first}) {{
            is_over = le {end}, i
            if is_over {{
                return
            }}
            column = mul i, b_len
            from = {from}
            in_a = lt from, a_len
            check in_a, outside(from)
            at_a = offset a, from * 4
            item: u32 = load.read_only [at_a]
            in_b = lt {to}, b_len
            check in_b, outside({to})
            at_b = offset b, {to} * 4
            old: u32 = load [at_b]
            new = add old, item
            store [at_b], new
            next = add i, {step}
            jump again(next)
        }}"
    ))
}

#[test]
fn small_and_odd_sizes_need_no_variants_but_for_alignment() {
    let strided = copying_loop(["me", "b_len", "all"], "add i, 0u64", "i");
    let columns = copying_loop(["0u64", "n", "1u64"], "add column, me", "me");
    // Rows are read 16, 8 or 4 bytes at a time.
    let rows = copying_loop(["0u64", "n", "1u64"], "add row, i", "me");
    let sizes = [0, 1, 2, 3, 4, 5, 15, 16, 17, 63, 64, 65, 1000];
    for (kernel, expected) in [(strided, 1), (columns, 1), (rows, 3)] {
        let mut guards = Vec::<Guard>::new();
        for (len, n) in sizes.into_iter().flat_map(|len| sizes.map(|n| (len, n))) {
            let args = [ARRAYS[0], len * n.max(1), ARRAYS[1], len, n];
            let launch = Launch { blocks: [len.div_ceil(64).max(1) as u32, 1, 1], ..launch(&args) };
            if !guards.iter().any(|guard| guard.fit(launch) == Fit::Best) {
                guards.push(opt::specialise(&kernel, Some(launch)).unwrap().1);
            }
        }
        assert_eq!(guards.len(), expected, "{}", *kernel);
    }
}
