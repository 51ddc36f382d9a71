//! Spreads the host's loops over its cores.
//!
//! Each use of a parallel iterator compiles rayon's scheduler anew, which users would wait for. So there is one.

use std::ops::Range;

use rayon::prelude::*;

/// Calls `work` for each index below `count`. A thread takes `min_share` of them at a time, or more.
pub(crate) fn each_index(count: usize, min_share: usize, work: impl Fn(usize) + Sync) {
    each_share(count, min_share, &|share| {
        for index in share {
            work(index);
        }
    });
}

/// The same for each `len` of the `items`, with the position of that chunk among the others.
pub(crate) fn each_chunk<T: Send>(
    items: &mut [T],
    len: usize,
    min_share: usize,
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    let (start, total) = (items.as_mut_ptr().expose_provenance(), items.len());
    each_index(total.div_ceil(len), min_share, |index| {
        let (start, skipped) = (std::ptr::with_exposed_provenance_mut::<T>(start), index * len);
        // SAFETY: the chunks lie apart inside `items`, which is borrowed, and each index comes once.
        work(index, unsafe { std::slice::from_raw_parts_mut(start.add(skipped), len.min(total - skipped)) });
    });
}

/// The same for each item, where one is worth a thread.
pub(crate) fn each_item<T: Send>(items: &mut [T], work: impl Fn(usize, &mut T) + Sync) {
    each_chunk(items, 1, 1, |index, item| work(index, &mut item[0]));
}

fn each_share(count: usize, min_share: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
    if count <= min_share {
        return work(0..count);
    }
    // With many shares for each thread, all end together even if the work is uneven.
    let share = (count / (16 * rayon::current_num_threads())).max(min_share).max(1);
    let shares = (0..count.div_ceil(share)).into_par_iter().with_max_len(1);
    shares.for_each(|n| work(n * share..count.min((n + 1) * share)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_chunk_comes_once_with_its_position() {
        for (total, len, min_share) in [(0, 3, 1), (1, 3, 1), (1000, 7, 1), (1000, 1, 300), (4099, 2, 0)] {
            let mut items = vec![0; total];
            each_chunk(&mut items, len, min_share, |n, chunk| {
                chunk.iter_mut().for_each(|item| *item += n + 1)
            });
            assert!(items.iter().enumerate().all(|(n, &item)| item == n / len + 1));
        }
    }
}
