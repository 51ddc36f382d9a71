//! A variant must be right for every launch that its guard admits, up to the very edge.

use cuprous_compiler::ir::Kernel;
use cuprous_compiler::opt::{self, Fit, Guard, Launch};
use cuprous_compiler::verify::verify;
use fastrand::Rng;

use super::programs::{THREADS, number, program};
use super::thread::{Outcome, run};

const TURNS: u32 = 300;

/// The arguments of a random program, and then the number of blocks.
type Numbers = [u64; 10];

fn launch(numbers: &Numbers) -> Launch<'_> {
    Launch { blocks: [numbers[9] as u32, 1, 1], shared_bytes: 0, args: &numbers[..9] }
}

/// Any value that the number in that `position` can have.
fn draw(rng: &mut Rng, position: usize) -> u64 {
    let any = if rng.u32(..3) == 0 { rng.u64(..) >> rng.u32(..64) } else { number(rng) };
    match position {
        0 | 2 | 4 => (position as u64 + 1) << 60 | (4 * rng.u64(..8).saturating_sub(4)),
        1 => 1,
        3 | 5 if rng.bool() => rng.u64(20..100_000),
        3 | 5 => any.min(1 << 57),
        9 => any.clamp(1, i32::MAX as u64),
        _ => any,
    }
}

/// Moves one of the `numbers` towards `goal`, as far as the guard admits.
fn approach(guard: &Guard, numbers: &mut Numbers, position: usize, goal: u64) {
    let is_pointer = matches!(position, 0 | 2 | 4);
    let (mut refused, mut moved) = (i128::from(goal as i64), *numbers);
    moved[position] = goal;
    while moved != *numbers {
        match guard.fit(launch(&moved)) {
            Fit::Wrong if is_pointer => return,
            Fit::Wrong => refused = (moved[position] as i64).into(),
            _ => *numbers = moved,
        }
        let admitted = i128::from(numbers[position] as i64);
        moved[position] = (admitted + (refused - admitted) / 2) as u64;
    }
}

/// Gives how many threads ran to their ends.
fn compare(seed: u64, original: &Kernel) -> usize {
    let (rng, mut ended) = (&mut Rng::with_seed(seed), 0);
    let optimised = opt::optimise(&verify(original.clone()).unwrap()).unwrap();
    for is_general in [false, false, true] {
        let first: Numbers = std::array::from_fn(|position| draw(rng, position));
        let (variant, guard) = opt::specialise(&optimised, (!is_general).then(|| launch(&first))).unwrap();
        assert_eq!(guard.fit(launch(&first)), Fit::Best, "seed {seed}");
        let mut numbers = first;
        for _ in 0..40 {
            let last = numbers[9] as u32 - 1;
            for place in
                [[0, 0], [0, rng.u32(..8)], [rng.u32(..=last), rng.u32(..THREADS)], [last, THREADS - 1]]
            {
                let expected = run(original, launch(&numbers), place, TURNS);
                if expected != Outcome::TookTooLong {
                    let actual = run(&variant, launch(&numbers), place, 4 * TURNS);
                    let context =
                        || format!("seed {seed}, {numbers:?} at {place:?}:\n{}{}", *optimised, *variant);
                    assert_eq!(actual, expected, "{}", context());
                    ended += usize::from(matches!(expected, Outcome::Wrote(_)));
                }
            }
            for _ in 0..2 {
                let position = rng.usize(2..numbers.len());
                approach(&guard, &mut numbers, position, draw(rng, position));
            }
        }
    }
    ended
}

/// `CUPROUS_TEST_PROGRAMS` asks for a longer search.
#[test]
fn variants_of_random_programs_agree_with_them() {
    let count = std::env::var("CUPROUS_TEST_PROGRAMS").map_or(100, |count| count.parse().unwrap());
    let ended: usize = (0..count).map(|seed| compare(seed, &program(seed))).sum();
    assert!(ended > 100 * count as usize, "only {ended} threads ended");
}
