//! Functions of the standard library, and methods of its slices, iterators and options.

use std::{array, iter, mem};

use cuprous::Result;
use cuprous::prelude::*;

use super::{compare, pairs};
use crate::message;

crate::cases! {
    free_functions,
    methods_of_options_and_results,
    methods_of_slices,
    arrays_inside_slices,
    slices_stay_in_range,
    adaptors_that_keep_state,
    consumers,
    steps_near_the_limits,
    promoted_constants_outlive_a_turn,
}

#[device]
fn digest(items: impl IntoIterator<Item = usize>) -> usize {
    items.into_iter().fold(1, |hash, item| hash.wrapping_mul(31).wrapping_add(item))
}

fn free_functions(dev: &Device) -> Result<()> {
    use std::mem::swap;

    #[device]
    fn table<const N: usize>(item: impl Fn(usize) -> usize) -> [usize; N] {
        array::from_fn(|i| item(i) + 1)
    }

    #[device]
    fn call(n: usize) -> [usize; 8] {
        let (mut a, mut b, mut calls) = ([n, 1], [2, 3], 0);
        swap(&mut a, &mut b);
        let old = mem::replace(&mut a[n % 2], 9) + std::mem::take(&mut b[1]);
        let squares: [usize; 40] = array::from_fn(|i| {
            calls += i;
            i * n + calls
        });
        (a[0], ..) = (a[0] + [n].map(Some)[0].map_or(0, |n| n + 1), 1, 2);
        let short: [_; 3] = table(|i| i * n);
        [
            digest(a) + digest(b) + old,
            squares[n] + squares[39],
            digest(short.map(|item| item * 2)),
            digest(iter::zip(a, &b).map(|(x, y)| x * y)),
            digest(iter::once(n).chain(iter::repeat(7).take(n)).rev()),
            digest(iter::successors(Some(n), |&m| (m > 0).then(|| m / 2))),
            digest(iter::from_fn(|| calls.checked_sub(300).map(|rest| mem::replace(&mut calls, rest)))),
            size_of::<[u16; 3]>() + digest(iter::repeat_with(|| n + 1).take(2)),
        ]
    }
    agree!(dev, call: usize => [usize; 8], 0..6);
    Ok(())
}

fn methods_of_options_and_results(dev: &Device) -> Result<()> {
    #[device]
    struct Code(usize);

    #[device]
    impl From<usize> for Code {
        fn from(n: usize) -> Self {
            Self(n + 50)
        }
    }

    #[device]
    fn halve(n: usize) -> Result<usize, usize> {
        if n % 2 == 0 { Ok(n / 2) } else { Err(n) }
    }

    #[device]
    fn quarter(n: usize) -> Result<usize, Code> {
        Ok(halve(halve(n)?)?)
    }

    #[device]
    fn call([a, b]: [usize; 2]) -> [usize; 9] {
        let (mut x, mut y) = (a.checked_sub(2), (b > 1).then_some(b));
        let both = x.zip(y).map_or_else(|| 77, |(x, y)| x * y);
        let either = x.xor(y).or_else(|| x.and(y)).unwrap_or_default();
        if let Some(value) = x.as_mut() {
            *value += 5;
        }
        *y.get_or_insert(3) += 1;
        let moved = x.take().ok_or(4).and_then(halve).map_err(|n| n + 1);
        [
            both,
            either,
            *y.as_ref().expect("it was {just} inserted"),
            x.is_none_or(|x| x > 99) as usize + y.replace(a).unwrap(),
            moved.unwrap_or_else(|n| 100 * n),
            moved.is_err() as usize + moved.ok().into_iter().count() + (moved == Ok(3)) as usize,
            quarter(a).unwrap_or_else(|code| code.0),
            Some(y).flatten().unwrap_or(0),
            halve(2 * a).expect("it is even"),
        ]
    }
    agree!(dev, call: [usize; 2] => [usize; 9], pairs(&[0, 1, 2, 3, 4, 7]));
    Ok(())
}

fn methods_of_slices(dev: &Device) -> Result<()> {
    #[device]
    fn call([len, size]: [usize; 2]) -> [usize; 12] {
        let mut all = [5, 3, 8, 3, 9, 1, 4];
        let items = &mut all[..len];
        let (front, back) = items.split_at_mut(len / 2);
        if let (Some(a), Some(b)) = (front.first_mut(), back.last_mut()) {
            mem::swap(a, b);
        }
        for (n, chunk) in items.chunks_mut(size + 1).enumerate() {
            chunk.reverse();
            chunk[0] += n;
        }
        items.chunks_exact_mut(2).for_each(|pair| pair[1] += pair[0] % 2);
        items.rotate_right(size.min(len));
        let shape = match items {
            [] => 0,
            [only] => *only,
            [first, middle @ .., last] => *first + middle.len() * *last,
        };
        let mut sorted = all;
        sorted.sort_by_key(|item| item % 4);
        let by_key = digest(sorted);
        sorted.sort_unstable();
        let items = &all[..len];
        [
            digest(all),
            shape,
            by_key,
            digest(items.chunks(size + 1).rev().map(|chunk| digest(chunk.iter().copied()))),
            digest(items.windows(size + 1).step_by(2).map(|window| window[size] + window.len())),
            items.chunks_exact(size + 1).len() + items.contains(&9) as usize,
            items.split_first().map_or(0, |(first, rest)| first + rest.len()),
            items.split_last().map_or(0, |(last, rest)| last + rest.len()),
            sorted.partition_point(|&item| item < size + 3),
            sorted.binary_search(&(len + size)).map_or(99, |at| sorted[at]),
            items.get(size..3).map_or(99, |part| part.len()) + items.get(..=size).is_some() as usize,
            // SAFETY: neither input is above 7.
            unsafe {
                all.get_unchecked(size) + all.get_unchecked(size..=6).len() + *all.get_unchecked_mut(len % 7)
            },
        ]
    }
    agree!(dev, call: [usize; 2] => [usize; 12], pairs(&[0, 1, 2, 3, 6]).into_iter().chain([[7, 2]]));
    Ok(())
}

fn arrays_inside_slices(dev: &Device) -> Result<()> {
    #[device]
    fn call(n: usize) -> [usize; 5] {
        let mut all = [1, 2, 3, 4, n];
        let [first, rest @ ..] = &mut all;
        *rest = rest.map(|item| item + *first);
        if let Some(pair) = all[n..].first_chunk_mut() {
            *pair = [8, 9];
        }
        let middle: &[usize; 2] = if n < 3 { all[n..n + 2].try_into().unwrap() } else { &[6, 7] };
        let [_, inner @ .., _] = all;
        let mut used = 1..=n;
        used.nth(2);
        [digest(all), digest(*middle), digest(inner), [0; 6][used].len(), (&all as &[usize]).len()]
    }
    agree!(dev, call: usize => [usize; 5], 0..=5);
    Ok(())
}

fn slices_stay_in_range(dev: &Device) -> Result<()> {
    #[kernel]
    fn reach(x: &mut [u32], which: u32, n: usize) {
        match which {
            0 => x.split_at_mut(n).1.fill(1),
            1 => x.chunks_mut(n).for_each(|chunk| chunk[n - 1] = 1),
            2 => x[0] = x.windows(n).count() as u32,
            3 => x[1..=n].fill(1),
            4 => x.rotate_left(n),
            5 => x.swap(0, n),
            _ => x[0] = *x.get(n..=n).expect("no such range").first().unwrap(),
        }
    }
    let cases = [
        (0, 4, "cannot split a slice of length 3 at 4"),
        (1, 2, "the len is 1 but the index is 1"),
        (1, 0, "the size of a chunk is zero"),
        (1, usize::MAX, "the len is 3"),
        (2, 0, "the size of a window is zero"),
        (3, usize::MAX, "range end index 18446744073709551615 out of range"),
        (4, 4, "at 4"),
        (5, 3, "the index is 3"),
        (6, usize::MAX, "no such range"),
    ];
    for (which, n, expected) in cases {
        reach(Grid::new(1, 1), &mut Array::zeros(dev, 3)?, which, n)?;
        let error = message(dev.sync());
        assert!(error.contains(expected) && error.contains(file!()), "{error}");
    }
    Ok(())
}

fn adaptors_that_keep_state(dev: &Device) -> Result<()> {
    #[device]
    fn visit([a, b]: [usize; 2]) -> [usize; 10] {
        let (items, mut seen) = ([4, a, 7, b, 0, 2], 0);
        let mut rest = items.iter().copied();
        [
            digest(rest.by_ref().take_while(|&item| item > 1)) + digest(rest),
            digest(items.into_iter().skip_while(|&item| item > b)),
            digest(items.iter().filter_map(|item| item.checked_sub(b)).rev()),
            digest((0..a).flat_map(|i| (i..b).map(move |j| 10 * i + j))),
            digest((a..b).flat_map(|i| [i, i * i]).skip(1)),
            digest([Some(a), None, b.checked_sub(1)].into_iter().flatten()),
            digest(items.iter().scan(0, |sum, item| {
                *sum += item;
                (*sum < 15).then_some(*sum)
            })),
            digest(
                items.iter().map_while(|item| item.checked_sub(1)).chain(0..2).inspect(|item| seen += item),
            ) + seen,
            digest(items.iter().zip(1..).enumerate().skip(a).step_by(b + 1).map(|(i, (x, y))| i + x * y)),
            digest([[a, b], [1, 2]].iter().flatten().cloned()),
        ]
    }
    agree!(dev, visit: [usize; 2] => [usize; 10], pairs(&[0, 1, 3, 5, 8]));
    Ok(())
}

fn consumers(dev: &Device) -> Result<()> {
    #[device]
    fn consume(n: usize) -> [usize; 10] {
        let (items, floats) = ([4, n, 7, 4, 2], [0.5, n as f32, 3.0, 0.5]);
        let (mut rest, range) = (items.iter(), 2..n);
        [
            (1..=n).product(),
            items.iter().find_map(|item| item.checked_sub(5)).unwrap(),
            (0..n).last().unwrap_or(99) + rest.nth(n).map_or(0, |item| 100 * item),
            rest.len() + rest.next_back().map_or(0, |item| 10 * item),
            floats.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).unwrap().0,
            floats.iter().enumerate().max_by(|a, b| a.1.partial_cmp(b.1).unwrap()).unwrap().0,
            (0..5).min_by_key(|&i| items[i] % 2).unwrap()
                + 10 * (0..5).max_by_key(|&i| items[i] % 2).unwrap(),
            items.iter().rposition(|&item| item == n.max(4)).unwrap_or(99),
            range.len() + range.start + range.end + range.is_empty() as usize + (3..).contains(&n) as usize,
            (1..=n).end()
                + [n, 1].into_iter().fold(0, std::ops::Add::add)
                + range.clone().rfold(0, |hash, i| hash * 7 + i)
                + (3..=n).is_empty() as usize,
        ]
    }
    agree!(dev, consume: usize => [usize; 10], 0..8);
    Ok(())
}

fn steps_near_the_limits(dev: &Device) -> Result<()> {
    macro_rules! each_width {
        ($($t:ident)*) => { $({
            #[device]
            fn visit([a, b]: [$t; 2]) -> [usize; 7] {
                let mut hashes = [0usize; 7];
                for step in [1, 2, 255, 256, 1 << 32, usize::MAX / 2 + 1, usize::MAX] {
                    let mut rest = (a..=b).step_by(step);
                    let all = [
                        digest((a..b).step_by(step).take(4).map(|i| i as usize)),
                        digest((a..b).rev().step_by(step).take(4).map(|i| i as usize)),
                        digest((a..=b).rev().step_by(step).take(4).map(|i| i as usize)),
                        digest(rest.by_ref().take(4).map(|i| i as usize)),
                        rest.next().is_some() as usize,
                        digest((a..=b).take(4).chain((a..=b).rev().take(4)).map(|i| i as usize)),
                        digest((a..=b).skip(step).take(3).map(|i| i as usize)),
                    ];
                    hashes = array::from_fn(|i| digest([hashes[i], all[i]]));
                }
                hashes
            }
            agree!(dev, visit: [$t; 2] => [usize; 7], pairs(&[$t::MIN, $t::MIN + 1, 5, $t::MAX - 2, $t::MAX]));
        })* };
    }
    each_width!(i8 u32 i64 u64);
    Ok(())
}

fn promoted_constants_outlive_a_turn(dev: &Device) -> Result<()> {
    const ROWS: [[usize; 2]; 2] = [[1, 2], [3, 4]];

    #[device]
    fn rotate(n: usize) -> usize {
        let (mut last, mut row, mut hash) = (&0, [n].into_iter(), 0);
        for i in 0..n {
            hash = digest([hash, *last, row.next().unwrap_or(9)]);
            last = if i % 2 == 0 { &5 } else { ROWS[1].first().unwrap() };
            row = [i + ROWS[i % 2][hash % 2]].into_iter();
        }
        hash
    }
    agree!(dev, rotate: usize => usize, 0..5);
    Ok(())
}
