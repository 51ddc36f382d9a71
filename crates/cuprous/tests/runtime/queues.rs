//! Events, futures, and arrays that change queues and threads.

use std::time::Duration;

use cuprous::prelude::*;
use cuprous::{ErrorKind, Priority, Result};

use crate::message;
use crate::support::{count_down, delay, spoilt};

crate::cases![
    memory_is_not_reused_while_another_queue_reads_it,
    an_array_moves_among_queues_and_threads,
    a_read_on_its_new_queue_holds_writers_back,
    a_moved_array_keeps_its_failure,
    a_failure_in_one_half_survives_a_write_of_the_other,
    work_that_panics_is_still_followed,
    events_time_the_work_between_them,
    an_event_gives_only_earlier_failures,
    events_and_downloads_are_futures,
];

fn memory_is_not_reused_while_another_queue_reads_it(a: &Device) -> Result<()> {
    let b = a.new_stream()?;
    // The second round has nothing to compile, so it is the one that races.
    for _ in 0..2 {
        let threes = Array::full(a, 1 << 20, 3i32)?;
        delay(&b)?;
        let sum = threes.sum().eval_on(&b)?;
        drop(threes);
        let nines = Array::full(a, 1 << 20, 9i32)?;
        assert_eq!((sum.item()?, nines.max().item()?), (3_145_728, 9));
    }
    Ok(())
}

fn an_array_moves_among_queues_and_threads(dev: &Device) -> Result<()> {
    let mut x = Array::<i64>::arange(dev, 0..1000)?;
    let address = dev.with_ptr(&x, <*const i64>::addr)?;
    let queues = [dev.new_stream()?, dev.new_stream_with(Priority::High)?, dev.clone()];
    let mut sums = Vec::new();
    for queue in queues.iter().cycle().take(6) {
        // The old queue still has to read it when the new one is asked to write it.
        delay(&x.device())?;
        sums.push(x.sum().eval()?);
        let step = || x.move_to(queue).and_then(|()| x.update(|x| x + 1));
        std::thread::scope(|scope| scope.spawn(step).join().unwrap())?;
        assert_eq!(x.device().raw_stream(), queue.raw_stream());
    }
    assert_eq!(dev.with_ptr(&x, <*const i64>::addr)?, address);
    assert_eq!(stack(&sums, 0).to_vec()?, [0, 1, 2, 3, 4, 5].map(|n| 499_500 + 1000 * n));
    x.move_to(&Device::cpu())?;
    assert!(x.as_slice()?.iter().copied().eq(6..1006));
    Ok(())
}

fn a_read_on_its_new_queue_holds_writers_back(old: &Device) -> Result<()> {
    let (new, third) = (old.new_stream()?, old.new_stream()?);
    for writer in [old, &third, old] {
        let mut x = Array::full(old, 100, 2)?;
        x.move_to(&new)?;
        delay(&new)?;
        let sum = x.sum().eval()?;
        count_down(Grid::cover(100).on(writer), &mut x)?;
        assert_eq!((sum.item()?, x.sum().item()?), (200, 100));
    }
    Ok(())
}

fn a_moved_array_keeps_its_failure(dev: &Device) -> Result<()> {
    let mut x = spoilt(dev)?;
    x.move_to(&dev.new_stream()?)?;
    assert!(message(x.to_vec()).contains("is spent"));
    Ok(())
}

fn a_failure_in_one_half_survives_a_write_of_the_other(dev: &Device) -> Result<()> {
    let mut x = Array::<i32>::zeros(dev, 2)?;
    let (mut left, mut right) = x.split_at_mut(0, 1)?;
    // The write of the right half begins before the other, and ends after it.
    dev.with_mut_ptr(&mut right, |_| count_down(Grid::cover(1), &mut left))??;
    assert!(dev.sync().is_err() && message(x.to_vec()).contains("is spent"));
    x.assign(3).and_then(|()| x.to_vec()).map(|found| assert_eq!(found, [3, 3]))
}

fn work_that_panics_is_still_followed(dev: &Device) -> Result<()> {
    let (other, mut x) = (dev.new_stream()?, Array::<i32>::pinned(dev, 1)?);
    let work =
        || other.with_mut_ptr(&mut x, |_| delay(&other).map(|()| std::panic::resume_unwind(Box::new(()))));
    assert!(std::panic::catch_unwind::<_, Result<Result<()>>>(std::panic::AssertUnwindSafe(work)).is_err());
    x.as_slice()?;
    // SAFETY: the stream is live.
    let is_idle = |stream: *mut _| unsafe { cudarc::driver::sys::cuStreamQuery(stream) }.result().is_ok();
    assert!(other.raw_stream().is_none_or(|stream| is_idle(stream.cast())));
    Ok(())
}

fn events_time_the_work_between_them(dev: &Device) -> Result<()> {
    let (other, start) = (dev.new_stream()?, dev.event()?);
    delay(dev)?;
    let middle = dev.event()?;
    other.wait_for(&middle)?;
    let end = other.event()?;
    end.wait()?;
    assert!(middle.is_done()? && start.clone().is_done()?);
    let (first, both) = (middle.duration_since(&start)?, end.duration_since(&start)?);
    assert!(Duration::ZERO < first && first <= both, "{first:?} and {both:?}");
    assert_eq!(start.duration_since(&end)?, Duration::ZERO);
    assert_eq!(Device::cpu().event()?.duration_since(&start).is_err(), dev.is_gpu());
    Ok(())
}

fn an_event_gives_only_earlier_failures(dev: &Device) -> Result<()> {
    let mut x = Array::<i32>::ones(dev, 1)?;
    count_down(Grid::cover(1), &mut x)?;
    let before = dev.event()?;
    count_down(Grid::cover(1), &mut x)?;
    let after = dev.event()?;
    before.wait()?;
    assert_eq!(pollster::block_on(after).unwrap_err().kind(), ErrorKind::KernelFailed);
    Ok(())
}

fn events_and_downloads_are_futures(dev: &Device) -> Result<()> {
    let task = |n: i32| {
        let queue = dev.new_stream()?;
        let x = Array::full(&queue, 3, n)?;
        pollster::block_on(async {
            delay(&queue)?;
            queue.event()?.await?;
            delay(&queue)?;
            (2 * &x).download()?.await
        })
    };
    std::thread::scope(|scope| {
        let threads = [1, 2, 3].map(|n| (n, scope.spawn(move || task(n))));
        threads
            .into_iter()
            .try_for_each(|(n, thread)| thread.join().unwrap().map(|found| assert_eq!(found, [2 * n; 3])))
    })
}
