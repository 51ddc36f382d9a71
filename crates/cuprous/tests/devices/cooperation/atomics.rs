//! Atomics of every type, and the fences that order them.

use cuprous::prelude::*;
use cuprous::{Bitwise, Number, Ordered, Result, bf16, f16};

crate::cases! {
    every_atomic_operation,
    shared_atomics_count,
    a_spin_lock_is_taken_by_every_thread,
    narrow_atomics_leave_their_neighbours_alone,
    narrow_atomics_work_on_bits,
    narrow_atomics_give_the_value_from_before,
    float_extremes_ignore_nan,
    a_closure_updates_atomically,
    a_fence_of_the_block_hands_data_over,
}

fn every_atomic_operation(dev: &Device) -> Result<()> {
    #[kernel]
    fn arithmetic<T: cuprous::Number + cuprous::Ordered>(x: &[T], cells: &[Atomic<T>]) {
        let own = x[thread::global_x()];
        cells[0].fetch_add(own);
        cells[1].fetch_sub(own);
        cells[2].fetch_min(own);
        cells[3].fetch_max(own);
        if thread::global_x() == 5 {
            let before = cells[4].swap(own);
            cells[5].compare_and_swap(before, own);
            cells[6].store(cells[7].compare_and_swap(own, own) + cells[4].load());
        }
    }

    #[kernel]
    fn bits(cells: &[Atomic<u64>]) {
        let bit = 1 << (thread::global_x() % 40 + 10);
        cells[0].fetch_or(bit);
        cells[1].fetch_and(!bit);
        cells[2].fetch_xor(bit);
    }

    fn check<T: cuprous::Number + cuprous::Ordered>(dev: &Device, first: i32) -> Result<()> {
        let (x, mut cells) =
            (Array::<T>::arange(dev, first..first + 300)?, Array::full(dev, 8, 50_000)?.cast::<T>().eval()?);
        arithmetic(Grid::new(3, 100), &x, &mut cells)?;
        let (sum, fifth) = (300 * first + 299 * 150, first + 5);
        let expected = [50_000 + sum, 50_000 - sum, first, 50_000, fifth, fifth, 50_000 + fifth, 50_000];
        assert_eq!(cells.cast::<i32>().to_vec()?, expected);
        Ok(())
    }

    check::<i32>(dev, -20)?;
    check::<u32>(dev, 2)?;
    check::<i64>(dev, -20)?;
    check::<u64>(dev, 2)?;
    check::<f32>(dev, -20)?;
    check::<f64>(dev, -20)?;

    let (mut cells, all) = (Array::from_slice(dev, 3, &[1, u64::MAX, 1])?, ((1 << 40) - 1) << 10);
    bits(Grid::new(3, 40), &mut cells)?;
    assert_eq!(cells.to_vec()?, [all | 1, !all, all | 1]);
    Ok(())
}

fn shared_atomics_count(dev: &Device) -> Result<()> {
    #[kernel]
    fn histogram(x: &[u8], counts: &[Atomic<u32>]) {
        let (bins, t) = (block::shared_atomic::<u32, 256>(), thread::local_x());
        bins[t].store(0);
        block::sync();
        for i in (thread::global_x()..x.len()).step_by(thread::count_x()) {
            bins[x[i] as usize].fetch_add(1);
        }
        block::sync();
        counts[t].fetch_add(bins[t].load());
    }

    let mut counts = Array::zeros(dev, 256)?;
    histogram(Grid::new(3, 256), &Array::arange(dev, 0..2600)?, &mut counts)?;
    assert!(counts.to_vec()?.into_iter().eq((0..256).map(|bin| if bin < 40 { 11 } else { 10 })));
    Ok(())
}

fn a_spin_lock_is_taken_by_every_thread(dev: &Device) -> Result<()> {
    /// The lock is released inside the loop, so that GPUs before Volta finish too.
    #[kernel]
    fn count_in_turn(cells: &[Atomic<u32>]) {
        let mut done = false;
        while !done {
            if cells[0].compare_and_swap(0, 1) == 0 {
                thread::fence();
                cells[1].store(cells[1].load() + 1);
                thread::fence();
                cells[0].store(0);
                done = true;
            }
        }
    }

    let mut cells = Array::zeros(dev, 2)?;
    count_in_turn(Grid::new(4, 64), &mut cells)?;
    assert_eq!(cells.to_vec()?, [0, 256]);
    Ok(())
}

fn narrow_atomics_leave_their_neighbours_alone(dev: &Device) -> Result<()> {
    #[device]
    fn update<T: Number + Ordered>(cells: &[Atomic<T>], own: T, is_chosen: bool) {
        cells[0].fetch_add(own);
        cells[1].fetch_sub(own);
        cells[2].fetch_min(own);
        cells[3].fetch_max(own);
        if is_chosen {
            let before = cells[4].swap(own);
            cells[5].compare_and_swap(before, own);
            cells[6].compare_and_swap(own, own);
        }
    }

    #[kernel]
    fn in_global<T: Number + Ordered>(x: &[T], cells: &[Atomic<T>]) {
        update(cells, x[thread::global_x()], thread::global_x() == 4);
    }

    #[kernel]
    fn in_shared<T: Number + Ordered>(x: &[T], out: &mut [T]) {
        let (cells, t) = (block::shared_atomic::<T, 7>(), thread::local_x());
        if t < 7 {
            cells[t].store(out[t]);
        }
        block::sync();
        update(cells, x[t], t == 4);
        block::sync();
        if t < 7 {
            out[t] = cells[t].load();
        }
    }

    /// `terms` are used 14 times each. Every partial sum of floats is exact.
    fn check<T: Number + Ordered>(dev: &Device, terms: [i32; 5]) -> Result<()> {
        let typed = |values: &[i32]| Array::from_slice(dev, values.len(), values)?.cast::<T>().eval();
        let (x, sum) = (typed(&terms.repeat(14))?, 14 * terms.iter().sum::<i32>());
        let [least, greatest] = [i32::min, i32::max].map(|pick| terms.into_iter().fold(2, pick));
        let updated = [2 + sum, 2 - sum, least, greatest, terms[4], terms[4], 2];
        // The last cell is the allocation's last.
        for start in 0..4 {
            let expected = typed(&[&vec![2; start][..], &updated].concat())?.to_vec()?;
            let fresh = || Array::from_slice(dev, start + 7, &typed(&vec![2; start + 7])?.to_vec()?);
            let (mut global, mut shared) = (fresh()?, fresh()?);
            in_global(Grid::new(2, 35), &x, &mut global.slice_mut(s![start..])?)?;
            in_shared(Grid::new(1, 70), &x, &mut shared.slice_mut(s![start..])?)?;
            assert_eq!([global.to_vec()?, shared.to_vec()?], [expected.clone(), expected]);
        }
        Ok(())
    }

    check::<i8>(dev, [-100, 7, 0, 90, -3])?;
    check::<u8>(dev, [200, 7, 1, 90, 3])?;
    check::<i16>(dev, [-30_000, 7, 0, 900, -3])?;
    check::<u16>(dev, [60_000, 7, 1, 900, 3])?;
    check::<f16>(dev, [-5, 7, 0, 1, -1])?;
    check::<bf16>(dev, [-5, 7, 0, 1, -1])
}

fn narrow_atomics_work_on_bits(dev: &Device) -> Result<()> {
    #[kernel]
    fn combine<T: Bitwise>(x: &[T], cells: &[Atomic<T>], before: &mut [T]) {
        let (i, own) = (thread::global_x(), x[thread::global_x()]);
        cells[0].fetch_or(own);
        cells[1].fetch_and(own);
        cells[2].fetch_xor(own);
        cells[3].fetch_min(own);
        cells[4].fetch_max(own);
        before[i] = cells[5 + i].fetch_xor(own);
    }

    fn check<T: Bitwise>(dev: &Device, first: T, [a, b, c]: [T; 3], [least, greatest]: [T; 2]) -> Result<()> {
        let (mut cells, mut before) = (Array::from_slice(dev, 8, &[first; 8])?, Array::zeros(dev, 3)?);
        combine(Grid::new(1, 3), &Array::from_slice(dev, 3, &[a, b, c])?, &mut cells, &mut before)?;
        let all = [
            first | a | b | c,
            first & a & b & c,
            first ^ a ^ b ^ c,
            least,
            greatest,
            first ^ a,
            first ^ b,
            first ^ c,
        ];
        assert_eq!((cells.to_vec()?, before.to_vec()?), (all.to_vec(), vec![first; 3]));
        Ok(())
    }

    check(dev, -60i8, [-1, -124, 0x4c], [-124, 0x4c])?;
    check(dev, 0xf0f0u16, [0xff00, 0x9876, 0xf0ff], [0x9876, 0xff00])?;
    check(dev, true, [true, false, true], [false, true])?;
    check(dev, false, [true, false, false], [false, true])
}

fn narrow_atomics_give_the_value_from_before(dev: &Device) -> Result<()> {
    #[kernel]
    fn draw<T: Number + Ordered>(
        step: T,
        counter: &[Atomic<T>],
        claimed: &[Atomic<bool>],
        tickets: &mut [T],
    ) {
        let i = thread::global_x();
        tickets[i] = counter[0].fetch_add(step);
        if !claimed[0].swap(true) {
            assert!(!claimed[1].compare_and_swap(false, true));
        }
    }

    fn check<T: Number + Ordered>(dev: &Device, step: T) -> Result<()> {
        let (mut claimed, mut tickets) = (Array::zeros(dev, 2)?, Array::zeros(dev, 120)?);
        draw(Grid::new(3, 40), step, &mut Array::zeros(dev, 1)?, &mut claimed, &mut tickets)?;
        let mut tickets = tickets.cast::<i32>().to_vec()?;
        tickets.sort_unstable();
        assert_eq!((tickets, claimed.to_vec()?), ((-119..=0).collect(), vec![true; 2]));
        Ok(())
    }

    check(dev, -1i8)?;
    check(dev, f16::NEG_ONE)?;
    check(dev, bf16::NEG_ONE)
}

fn float_extremes_ignore_nan(dev: &Device) -> Result<()> {
    #[kernel]
    fn extremes(x: &[f32], cells: &[Atomic<f32>]) {
        cells[0].fetch_min(x[thread::global_x()]);
        cells[1].fetch_max(x[thread::global_x()]);
    }

    let (x, mut cells) =
        (Array::from_slice(dev, 4, &[0.0, f32::NAN, -0.0, 1e-45])?, Array::full(dev, 2, f32::NAN)?);
    extremes(Grid::new(2, 2), &x, &mut cells)?;
    assert_eq!(cells.to_vec()?.into_iter().map(f32::to_bits).collect::<Vec<_>>(), [1 << 31, 1]);
    Ok(())
}

fn a_closure_updates_atomically(dev: &Device) -> Result<()> {
    #[kernel]
    fn multiply(factor: u64, products: &[Atomic<u64>], capped: &[Atomic<u8>]) {
        let (own, t) = (block::shared_atomic::<u64, 1>(), thread::local_x());
        if t == 0 {
            own[0].store(1);
        }
        block::sync();
        own[0].update(|product| product.wrapping_mul(factor));
        block::sync();
        if t == 0 {
            products[0].update(|product| product.wrapping_mul(own[0].load()));
        }
        if capped[0].update(|count| count.saturating_add(1)) < 255 {
            products[1].fetch_add(1);
        }
    }

    let (mut products, mut capped) = (Array::from_slice(dev, 2, &[1, 0])?, Array::zeros(dev, 1)?);
    multiply(Grid::new(5, 70), 7, &mut products, &mut capped)?;
    assert_eq!((products.to_vec()?, capped.item()?), (vec![7u64.wrapping_pow(350), 255], 255));
    Ok(())
}

fn a_fence_of_the_block_hands_data_over(dev: &Device) -> Result<()> {
    #[kernel]
    fn hand_over(flags: &[Atomic<bool>], data: &mut [u32]) {
        let (own, t) = (block::index_x(), thread::local_x());
        if t == 32 {
            data[own] = 20;
            block::fence();
            flags[own].store(true);
        } else if t == 0 {
            while !flags[own].load() {}
            block::fence();
            data[own] += 1;
        }
    }

    let mut data = Array::zeros(dev, 3)?;
    hand_over(Grid::new(3, 64), &mut Array::zeros(dev, 3)?, &mut data)?;
    assert_eq!(data.to_vec()?, [21; 3]);
    Ok(())
}
