//! The CPU device's sort, in plain Rust. Rows go to all cores, and so do the parts of a long one.

use std::ptr::with_exposed_provenance_mut;
use std::{array, slice};

use cuprous_compiler::ir::{Constant, Type};
use rayon::slice::ParallelSliceMut;

use super::kernels::BINS;
use super::{Direction, Rows};
use crate::Result;
use crate::device::{Mode, Touch, Work};
use crate::parallel::{each_chunk, each_item};

/// Up to this length, counting the elements that go before each one beats mispredicting branches.
const MAX_COUNTED_LEN: usize = 24;
/// From this length, a row is worth checking for order, and keys of one byte are worth a radix sort.
const MIN_LONG_LEN: usize = 128;
/// Wider keys are sooner compared.
const MAX_RADIX_BYTES: usize = 4;
/// Fewer elements are not worth another thread.
const MIN_SHARE: usize = 1 << 14;

/// The bits of a scalar.
trait Word: Copy + Default + Ord + Into<u64> + Send + Sync {
    fn truncated(wide: u64) -> Self;
}

macro_rules! words {
    ($($t:ty)*) => { $(
        impl Word for $t {
            fn truncated(wide: u64) -> Self {
                wide as Self
            }
        }
    )* };
}

words!(u8 u16 u32 u64);

impl Rows<'_> {
    pub(super) fn sort_on_host(&self) -> Result<()> {
        let results = self.sorted.into_iter().chain(self.indices);
        let mut touches: Vec<Touch> = results.map(|buffer| Touch::whole(buffer, Mode::Overwrite)).collect();
        touches.push(Touch::whole(self.keys, Mode::Read));
        let (keys, order) =
            (self.keys.host_pointer().expose_provenance(), Order::new(self.scalar, self.direction));
        let [sorted, indices] = [self.sorted, self.indices]
            .map(|own| own.map(|buffer| buffer.host_pointer().expose_provenance()));
        let sort = HostSort {
            keys,
            offset: self.geometry.offset,
            sorted,
            indices,
            len: self.len(),
            total: self.total(),
            order,
        };
        let sort_words = match self.scalar.bytes() {
            1 => HostSort::run::<u8>,
            2 => HostSort::run::<u16>,
            4 => HostSort::run::<u32>,
            _ => HostSort::run::<u64>,
        };
        self.device.repeatable(
            Work::Named(&"sort"),
            &touches,
            |_| unreachable!("a GPU has kernels for it"),
            move || sort_words(sort),
        )
    }
}

/// It has the addresses of the buffers, so that a graph can keep it.
#[derive(Clone, Copy)]
struct HostSort {
    keys: usize,
    offset: usize,
    sorted: Option<usize>,
    indices: Option<usize>,
    len: usize,
    total: usize,
    order: Order,
}

impl HostSort {
    fn run<W: Word>(self) {
        let Self { len, total, order, .. } = self;
        // SAFETY: the buffers are the host's, and hold that many aligned words, for which any bits will do. Nothing
        // writes an input while it is borrowed, and only this sort can see its results.
        let (input, sorted, indices) = unsafe {
            (
                slice::from_raw_parts(with_exposed_provenance_mut::<W>(self.keys).add(self.offset), total),
                self.sorted
                    .map(|start| slice::from_raw_parts_mut(with_exposed_provenance_mut::<W>(start), total)),
                self.indices
                    .map(|start| slice::from_raw_parts_mut(with_exposed_provenance_mut::<u64>(start), total)),
            )
        };
        let Some(indices) = indices else {
            return each_row(input, sorted.unwrap_or_default(), len, |row, sorted, entries| {
                arrange(sorted, entries, |n| row[n], |bits| order.key(bits));
            });
        };
        each_row(input, indices, len, |row, indices, entries| {
            arrange(indices, entries, |n| n as u64, |n| order.key(row[n as usize]));
        });
        let rows = sorted.unwrap_or_default().chunks_mut(len).zip(indices.chunks(len)).zip(input.chunks(len));
        for ((sorted, indices), row) in rows {
            sorted.iter_mut().zip(indices).for_each(|(bits, &n)| *bits = row[n as usize]);
        }
    }
}

#[derive(Clone, Copy)]
struct Order {
    kind: Kind,
    /// The bits to invert, for a sign or for descending order.
    flip: u64,
}

#[derive(Clone, Copy)]
enum Kind {
    Bool,
    Integer,
    Float { infinity: u64 },
}

impl Order {
    fn new(scalar: Type, direction: Direction) -> Self {
        let (kind, sign) = match scalar {
            Type::Bool => (Kind::Bool, 0),
            _ if scalar.is_float() => (Kind::Float { infinity: Constant::highest(scalar).bits() }, 0),
            _ => (Kind::Integer, u64::from(scalar.is_signed()) << (scalar.bits() - 1)),
        };
        Self { kind, flip: if direction == Direction::Descending { !sign } else { sign } }
    }

    /// A number that is less for a scalar that goes earlier, and the same for those that tie.
    fn key<W: Word>(self, bits: W) -> W {
        let (bits, sign) = (bits.into(), 1 << (8 * size_of::<W>() - 1));
        let magnitude = bits & !sign;
        let ascending = match self.kind {
            Kind::Bool => bits.min(1),
            Kind::Integer => bits,
            Kind::Float { infinity } if magnitude > infinity => u64::MAX,
            Kind::Float { .. } => {
                std::hint::select_unpredictable(bits < sign, sign + magnitude, sign - magnitude)
            }
        };
        W::truncated(ascending ^ self.flip)
    }
}

/// `sort` gets a row, its result, and room that it keeps from row to row.
fn each_row<W: Word, P: Word>(
    input: &[W],
    results: &mut [P],
    len: usize,
    sort: impl Fn(&[W], &mut [P], &mut Vec<Entry>) + Sync,
) {
    let share = MIN_SHARE.next_multiple_of(len);
    each_chunk(results, share, 1, |n, results| {
        let (rows, mut room) = (input[n * share..].chunks(len), Vec::new());
        rows.zip(results.chunks_mut(len)).for_each(|(row, result)| sort(row, result, &mut room));
    });
}

/// A key and its item. One type serves all widths, as each comparison sort is slow to compile.
type Entry = (u64, u64);

/// Fills `result` with `item(0)`, `item(1)` and so on, in the stable order of their keys.
fn arrange<W: Word, P: Word>(
    result: &mut [P],
    entries: &mut Vec<Entry>,
    item: impl Fn(usize) -> P,
    key: impl Fn(P) -> W + Sync,
) {
    let (len, items) = (result.len(), (0..result.len()).map(&item));
    if len >= MIN_LONG_LEN && items.clone().is_sorted_by_key(&key) {
        return fill(result, items);
    }
    // Each byte of the key takes a pass, so wider keys need longer rows to gain.
    let suits_radix = size_of::<W>() <= MAX_RADIX_BYTES && len >= MIN_LONG_LEN * size_of::<W>().pow(2);
    if suits_radix && size_of::<P>() == size_of::<W>() {
        // A scalar's key is sooner computed again than carried. An index's would be a miss in the cache.
        fill(result, items);
        return radix(result, key);
    }
    if suits_radix {
        let mut pairs: Vec<_> = items.map(|item| (key(item), item)).collect();
        radix(&mut pairs, |pair| pair.0);
        return fill(result, pairs.iter().map(|pair| pair.1));
    }
    entries.clear();
    entries.extend(items.map(|item| (key(item).into(), item.into())));
    if len <= MAX_COUNTED_LEN {
        for (own, &(_, item)) in entries.iter().enumerate() {
            result[rank(entries, own)] = P::truncated(item);
        }
    } else {
        compare(entries);
        fill(result, entries.iter().map(|entry| P::truncated(entry.1)));
    }
}

fn fill<P>(result: &mut [P], items: impl Iterator<Item = P>) {
    result.iter_mut().zip(items).for_each(|(slot, item)| *slot = item);
}

/// A stable sort by each byte of the keys in turn.
fn radix<W: Word, T: Copy + Default + Send + Sync>(items: &mut [T], key: impl Fn(T) -> W + Sync) {
    let mut spare = vec![T::default(); items.len()];
    let (mut from, mut to) = (items, &mut spare[..]);
    for byte in 0..size_of::<W>() {
        deal(from, to, |item| usize::from((key(item).into() >> (8 * byte)) as u8));
        std::mem::swap(&mut from, &mut to);
    }
    if size_of::<W>() == 1 {
        to.copy_from_slice(from);
    }
}

/// A stable sort by one digit. Each thread takes a share of `items`, and has a stretch of `result` for each digit.
fn deal<T: Copy + Send + Sync>(items: &[T], mut result: &mut [T], digit: impl Fn(T) -> usize + Sync) {
    let shares: Vec<_> = items.chunks(share_of(items.len())).collect();
    let mut counts = vec![[0; BINS]; shares.len()];
    each_item(&mut counts, |n, counts| shares[n].iter().for_each(|&item| counts[digit(item)] += 1));
    let mut slots: Vec<[slice::IterMut<T>; BINS]> =
        counts.iter().map(|_| array::from_fn(|_| Default::default())).collect();
    for bin in 0..BINS {
        for (slots, counts) in slots.iter_mut().zip(&counts) {
            slots[bin] = result.split_off_mut(..counts[bin]).unwrap_or_default().iter_mut();
        }
    }
    each_item(&mut slots, |n, slots| {
        for &item in shares[n] {
            *slots[digit(item)].next().expect("each item was counted") = item;
        }
    });
}

/// How many of a row's elements a thread takes.
fn share_of(len: usize) -> usize {
    len.div_ceil(rayon::current_num_threads()).max(MIN_SHARE)
}

/// How many of the `entries` go before the one at `own`.
fn rank(entries: &[Entry], own: usize) -> usize {
    let key = entries[own].0;
    entries.iter().enumerate().filter(|&(n, rival)| (rival.0 < key) | ((rival.0 == key) & (n < own))).count()
}

/// A stable sort by comparing the keys of `entries`.
fn compare(entries: &mut [Entry]) {
    let share = share_of(entries.len());
    each_chunk(entries, share, 1, |_, share| share.sort_by_key(|entry| entry.0));
    if entries.len() > share {
        // On one core, rayon's sort takes three times as long as std's. So it is only left to merge.
        entries.par_sort_by_key(|entry| entry.0);
    }
}
