//! Barriers, warp operations, and threads that wait for each other.

use crate::{on_four_threads, outputs, tabulate};

#[test]
fn a_tree_reduction_in_shared_memory() {
    let body = "
        shared tile: 512 align 4
        base = shared tile
        slot = offset base, t * 4
        store [slot], i
        loop halve(width = 64u32) {
            barrier
            finished = eq width, 0u32
            if finished {
                total: u32 = load [base]
                store [mine], total
                return
            }
            block added {
                working = lt t, width
                if working {
                    partner = offset slot, width * 4
                    a: u32 = load [slot]
                    b: u32 = load [partner]
                    sum = add a, b
                    store [slot], sum
                    jump added
                }
                jump added
            }
            half = shr width, 1u32
            jump halve(half)
        }";
    assert_eq!(outputs(3, 128, body), tabulate(384, |i| (0..128).map(|t| i / 128 * 128 + t).sum::<u32>()));
}

#[test]
fn each_shuffle_mode() {
    let check = |mode: &str, source: fn(u32, u32) -> Option<u32>| {
        let body = format!("by = mul t, 3u32\nr = shuffle.{mode} i, by\nstore [mine], r\nreturn");
        let from = |i: u32| {
            source(i % 32, i * 3 % 32).filter(|&lane| lane < 32).map_or(i, |lane| i / 32 * 32 + lane)
        };
        assert_eq!(outputs(2, 96, &body), tabulate(192, from), "{mode}");
    };
    check("index", |_, by| Some(by));
    check("up", u32::checked_sub);
    check("down", u32::checked_add);
    check("xor", |lane, by| Some(lane ^ by));
}

#[test]
fn ballots_in_the_warps_that_remain() {
    let body = "
        warp = shr t, 5u32
        leaves = eq warp, 1u32
        if leaves {
            return
        }
        residue = rem t, 3u32
        votes = eq residue, 0u32
        r = ballot votes
        store [mine], r
        return";
    assert_eq!(outputs(1, 96, body), tabulate(96, |t| [0x4924_9249, 0, 0x2492_4924][t as usize / 32]));
}

/// Every thread takes a lock and a ticket, leaving `ticket` defined.
const TAKE_TICKET: &str = "
    block locked {
        loop spin {
            holder = atomic.compare_swap [words], 0u32, 1u32
            won = eq holder, 0u32
            if won {
                jump locked
            }
            jump spin
        }
    }
    fence
    ticket: u32 = load [words + 4]
    following = add ticket, 1u32
    store [words + 4], following
    fence
    store.volatile [words], 0u32";

#[test]
fn every_lane_takes_a_spin_lock() {
    on_four_threads(|| {
        let mut tickets = outputs(20, 70, &format!("{TAKE_TICKET}\nstore [mine], ticket\nreturn"));
        tickets.sort_unstable();
        assert_eq!(tickets, tabulate(1400, |ticket| ticket));
    });
}

#[test]
fn lanes_meet_again_after_a_spin_lock() {
    let body = format!(
        "loop rounds(round = 1u32, sum = 0u32) {{
            {TAKE_TICKET}
            tag = mul t, round
            neighbour = shuffle.xor tag, 1u32
            voters = ballot true
            present = count_ones voters
            barrier
            taken: u32 = load [words + 4]
            barrier
            a = add sum, neighbour
            b = add a, present
            c = add b, taken
            more = lt round, 3u32
            if more {{
                next = add round, 1u32
                jump rounds(next, c)
            }}
            store [mine], c
            return
        }}"
    );
    assert_eq!(outputs(1, 96, &body), tabulate(96, |t| 6 * (t ^ 1) + 3 * 32 + 6 * 96));
}

/// Waits for the word at `flag` to be set, and stores it.
const AWAIT_FLAG: &str = "
    loop wait {
        seen: u32 = load.volatile [flag]
        ready = ne seen, 0u32
        votes = ballot ready
        all = eq votes, 0xffffffff_u32
        if all {
            store [mine], seen
            jump join
        }
        leave_if_failed
        jump wait
    }";

#[test]
fn a_warp_waits_for_another_in_either_order() {
    let set = "store.volatile [flag], 7u32\njump join";
    for (first, second, waiter) in [(AWAIT_FLAG, set, 0), (set, AWAIT_FLAG, 1)] {
        let body = format!(
            "flag = offset words, this_block * 4
            kept = mul t, 5u32
            block join {{
                low = lt t, 32u32
                if low {{
                    {first}
                }}
                {second}
            }}
            barrier
            x: u32 = load [mine]
            y = add x, kept
            store [mine], y
            return"
        );
        assert_eq!(
            outputs(2, 64, &body),
            tabulate(128, |i| i % 64 * 5 + if i / 32 % 2 == waiter { 7 } else { 0 })
        );
    }
}

#[test]
fn a_block_waits_for_the_one_before() {
    let body = format!(
        "flag = offset words, this_block * 4
        block join {{
            first = eq this_block, 0u32
            idle = le 32u32, t
            skips = or first, idle
            if skips {{
                jump join
            }}
            {AWAIT_FLAG}
        }}
        barrier
        before: u32 = load.volatile [flag]
        after = add before, 2u32
        store [mine], after
        store.volatile [flag + 4], after
        return"
    );
    on_four_threads(|| assert_eq!(outputs(60, 64, &body), tabulate(60 * 64, |i| i / 64 * 2 + 2)));
}

#[test]
fn barriers_that_can_never_meet_do_not_hang() {
    let body = format!(
        "{TAKE_TICKET}
        low = lt t, 9u32
        if low {{
            barrier
            store [mine], 1u32
            return
        }}
        barrier
        store [mine], 1u32
        return"
    );
    assert_eq!(outputs(1, 40, &body), [1; 40]);
}
