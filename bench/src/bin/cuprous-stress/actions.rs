//! What the threads do.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use cuprous::ErrorKind;
use cuprous::prelude::*;

use crate::Options;

const MAX_PARKED: usize = 32;
const TIME_BETWEEN_SHORTAGES: Duration = Duration::from_secs(5);

/// An array whose element `i` is `slope * i + offset`, so that a stale or a foreign element shows.
struct Line {
    array: Array<u32>,
    slope: u32,
    offset: u32,
    /// What has been done with it, for a report.
    past: Vec<&'static str>,
}

impl Line {
    fn at(&self, position: usize) -> u32 {
        self.slope.wrapping_mul(position as u32).wrapping_add(self.offset)
    }

    fn check(&self, found: &[u32]) -> Result<()> {
        let wrong = (0..self.array.len()).find(|&position| found.get(position) != Some(&self.at(position)));
        ensure!(wrong.is_none(), "wrong value at {wrong:?} of {}", self.array.len());
        Ok(())
    }
}

pub(crate) struct Shared<'o> {
    queues: Vec<Device>,
    options: &'o Options,
    /// Arrays on their way to another thread, with their work still queued.
    parked: Mutex<Vec<Line>>,
    last_shortage: Mutex<Instant>,
}

impl<'o> Shared<'o> {
    pub(crate) fn new(queues: Vec<Device>, options: &'o Options) -> Self {
        Self {
            queues,
            options,
            parked: Mutex::default(),
            last_shortage: Mutex::new(Instant::now() - TIME_BETWEEN_SHORTAGES),
        }
    }
}

#[kernel]
fn shift(by: u32, forbidden: usize, x: &mut [u32]) {
    let i = thread::global_x();
    if i < x.len() {
        assert!(i != forbidden, "an injected panic");
        x[i] += by;
    }
}

/// Any wait on a queue may be the one that gets another thread's injected failure.
fn patiently<R>(mut read: impl FnMut() -> cuprous::Result<R>) -> Result<R> {
    for _ in 0..200 {
        match read() {
            Err(error) if error.kind() == ErrorKind::KernelFailed => {}
            outcome => return Ok(outcome?),
        }
    }
    bail!("a sound array keeps giving a failure")
}

pub(crate) struct Worker<'s> {
    shared: &'s Shared<'s>,
    rng: fastrand::Rng,
}

type Action<'s> = fn(&mut Worker<'s>, &mut Line) -> Result<()>;

impl<'s> Worker<'s> {
    pub(crate) fn new(shared: &'s Shared<'s>, seed: u64) -> Self {
        Self { shared, rng: fastrand::Rng::with_seed(seed) }
    }

    /// Takes an array, does something with it, and mostly leaves it for another thread.
    pub(crate) fn act(&mut self) -> (&'static str, Result<()>) {
        let actions: [(&str, u32, Action); 11] = [
            ("expressions on another queue", 20, Self::transform),
            ("kernels in place", 15, Self::launch),
            ("moves", 10, Self::relocate),
            ("copies", 8, Self::copy),
            ("sums checked", 20, Self::check_sum),
            ("arrays checked whole", 10, Self::check_whole),
            ("graphs", 3, Self::replay),
            ("matrix products", 2, Self::multiply),
            ("panics injected", 4, Self::panic),
            ("absurd allocations", 2, Self::ask_too_much),
            ("chances of a shortage", 1, Self::exhaust),
        ];
        let is_wanted = |name: &str| !self.shared.options.without.iter().any(|start| name.starts_with(start));
        let lots = actions
            .iter()
            .filter(|action| is_wanted(action.0))
            .flat_map(|action| std::iter::repeat_n(action, action.1 as usize));
        let &(name, _, action) = lots.clone().nth(self.rng.usize(..lots.count())).expect("it is among them");
        let parked = {
            let mut parked = self.shared.parked.lock().unwrap();
            let position = self.rng.usize(..MAX_PARKED);
            (position < parked.len()).then(|| parked.swap_remove(position))
        };
        let outcome = parked.map_or_else(|| self.create(), Ok).and_then(|mut line| {
            action(self, &mut line).with_context(|| format!("after {:?}", line.past))?;
            line.past.push(name);
            if self.rng.u32(..8) > 0 {
                self.shared.parked.lock().unwrap().push(line);
            }
            Ok(())
        });
        (name, outcome)
    }

    fn queue(&mut self) -> &'s Device {
        &self.shared.queues[self.rng.usize(..self.shared.queues.len())]
    }

    fn create(&mut self) -> Result<Line> {
        let (queue, len) =
            (self.queue(), f64::from(self.shared.options.max_len).powf(self.rng.f64()) as usize);
        let (slope, offset) = (self.rng.u32(..), self.rng.u32(..));
        let values = (0..len as u32).map(|position| slope.wrapping_mul(position).wrapping_add(offset));
        let array = match self.rng.u32(..16) {
            0..4 => Array::from_slice(queue, len, &values.collect::<Vec<_>>())?,
            kind @ 4..6 if len < 1 << 20 => {
                let mut array = if kind == 4 || !self.shared.options.unified {
                    Array::pinned(queue, len)?
                } else {
                    Array::unified(queue, len)?
                };
                array.as_mut_slice()?.iter_mut().zip(values).for_each(|(own, value)| *own = value);
                array
            }
            _ => (Array::<u32>::arange(queue, 0..len)? * slope + offset).eval()?,
        };
        Ok(Line { array, slope, offset, past: Vec::new() })
    }

    fn transform(&mut self, line: &mut Line) -> Result<()> {
        let (factor, term) = (self.rng.u32(..) | 1, self.rng.u32(..));
        line.array = (&line.array * factor + term).eval_on(self.queue())?;
        (line.slope, line.offset) =
            (line.slope.wrapping_mul(factor), line.offset.wrapping_mul(factor).wrapping_add(term));
        Ok(())
    }

    fn launch(&mut self, line: &mut Line) -> Result<()> {
        // A reader on a third queue must still see the old values.
        let (before, expected, by) = (
            line.array.slice(s![-1])?.eval_on(self.queue())?,
            line.at(line.array.len() - 1),
            self.rng.u32(..),
        );
        shift(Grid::cover(line.array.len()).on(self.queue()), by, usize::MAX, &mut line.array)?;
        line.offset = line.offset.wrapping_add(by);
        ensure!(self.rng.u32(..4) > 0 || patiently(|| before.item())? == expected, "a write overtook a read");
        Ok(())
    }

    fn relocate(&mut self, line: &mut Line) -> Result<()> {
        Ok(line.array.move_to(self.queue())?)
    }

    fn copy(&mut self, line: &mut Line) -> Result<()> {
        line.array = line.array.copy_to(self.queue())?;
        Ok(())
    }

    fn check_sum(&mut self, line: &mut Line) -> Result<()> {
        let (sum, len) = (line.array.sum().eval_on(self.queue())?, line.array.len() as u64);
        let expected = line
            .slope
            .wrapping_mul((len * (len - 1) / 2) as u32)
            .wrapping_add(line.offset.wrapping_mul(len as u32));
        ensure!(patiently(|| sum.item())? == expected, "wrong sum of {len}");
        Ok(())
    }

    fn check_whole(&mut self, line: &mut Line) -> Result<()> {
        match (line.array.as_slice(), self.rng.bool()) {
            (Ok(found), _) => line.check(found),
            (_, true) => line.check(&patiently(|| line.array.to_vec())?),
            (_, false) => line.check(&patiently(|| pollster::block_on(line.array.download()?))?),
        }
    }

    fn replay(&mut self, line: &mut Line) -> Result<()> {
        let (by, replays) = (self.rng.u32(..), self.rng.u32(1..5));
        let mut graph = self.queue().capture(&mut line.array, |x| {
            shift(Grid::cover(x.len()), by, usize::MAX, x)?;
            x.flip(0)?.eval()?.flip(0)?.eval().map(|same| *x = same)
        })?;
        (0..replays).try_for_each(|_| graph.replay(&mut line.array))?;
        line.offset = line.offset.wrapping_add(by.wrapping_mul(replays));
        Ok(())
    }

    fn multiply(&mut self, line: &mut Line) -> Result<()> {
        let side = line.array.len().isqrt().min(512);
        let square = (line.array.slice(s![..side * side])? % 16).cast::<f32>().reshape([side, side]);
        let doubled = square.matmul((2.0 * Array::<f32>::eye(self.queue(), [side; 2], 0)?).eval()?);
        let is_right = doubled.eq(2.0 * &square).all().eval_on(self.queue())?;
        ensure!(patiently(|| is_right.item())?, "wrong product of order {side}");
        Ok(())
    }

    fn panic(&mut self, line: &mut Line) -> Result<()> {
        let (mut victim, len) = (line.array.eval()?, line.array.len());
        shift(Grid::cover(len).on(self.queue()), 1, self.rng.usize(..len), &mut victim)?;
        let derived = victim.max().eval_on(self.queue());
        for outcome in [victim.slice(s![0])?.item(), derived?.item()] {
            ensure!(
                outcome.is_err_and(|error| error.to_string().contains("an injected panic")),
                "a failure was lost"
            );
        }
        Ok(())
    }

    fn ask_too_much(&mut self, line: &mut Line) -> Result<()> {
        let refused = line.array.slice(s![0])?.broadcast_to(1usize << 56)?.eval_on(self.queue());
        ensure!(
            refused.is_err_and(|error| error.kind() == ErrorKind::OutOfMemory),
            "an absurd size was not refused"
        );
        Ok(())
    }

    /// Now and then, leaves the other threads with no memory for a moment: on a GPU, every other time by taking it all.
    fn exhaust(&mut self, _: &mut Line) -> Result<()> {
        let Ok(mut last) = self.shared.last_shortage.try_lock() else { return Ok(()) };
        if last.elapsed() < TIME_BETWEEN_SHORTAGES {
            return Ok(());
        }
        let (queue, mut hoard) = (self.queue(), Vec::new());
        match queue.memory()?.total().filter(|_| !self.shared.options.unified && self.rng.bool()) {
            Some(mut len) => {
                while len >= 1 << 20 {
                    Array::<u8>::zeros(queue, len).map_or_else(|_| len /= 2, |block| hoard.push(block));
                }
            }
            None => queue.set_memory_limit(Some(queue.memory()?.used() / 2))?,
        }
        std::thread::sleep(Duration::from_millis(100));
        *last = Instant::now();
        Ok(queue.set_memory_limit(None)?)
    }
}
