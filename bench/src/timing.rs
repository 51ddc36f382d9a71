//! The clock. `peers.py` follows the same method.

use std::time::Instant;

use cuprous::{Device, Result};

const WARM_UPS: usize = 3;
const RUNS: usize = 31;

/// A result, and how long it took.
pub(crate) struct Timed<R> {
    pub(crate) micros: f64,
    pub(crate) result: R,
}

pub(crate) fn once<R>(dev: &Device, call: impl Fn() -> Result<R>) -> Result<Timed<R>> {
    dev.sync()?;
    let start = Instant::now();
    let result = call()?;
    dev.sync()?;
    Ok(Timed { micros: start.elapsed().as_secs_f64() * 1e6, result })
}

/// The median time, and the result of one more call.
pub(crate) fn median<R>(dev: &Device, call: impl Fn() -> Result<R>) -> Result<Timed<R>> {
    let times = (0..WARM_UPS + RUNS).map(|_| Ok(once(dev, &call)?.micros));
    let mut times = times.collect::<Result<Vec<_>>>()?.split_off(WARM_UPS);
    times.sort_by(f64::total_cmp);
    Ok(Timed { micros: times[RUNS / 2], result: call()? })
}
