//! The clock. `peers.py` follows the same method.

use std::time::Instant;

use cuprous::{Array, Device, Element, Result};

const WARM_UPS: usize = 3;
const RUNS: usize = 31;

/// A result, and how long it took.
pub(crate) struct Timed<R> {
    pub(crate) micros: f64,
    pub(crate) result: R,
}

pub(crate) fn once<R>(dev: &Device, mut call: impl FnMut() -> Result<R>) -> Result<Timed<R>> {
    dev.sync()?;
    let start = Instant::now();
    let result = call()?;
    dev.sync()?;
    Ok(Timed { micros: start.elapsed().as_secs_f64() * 1e6, result })
}

/// The median time, and the result of one more call.
pub(crate) fn median<R>(dev: &Device, mut call: impl FnMut() -> Result<R>) -> Result<Timed<R>> {
    let times = (0..WARM_UPS + RUNS).map(|_| Ok(once(dev, &mut call)?.micros));
    let mut times = times.collect::<Result<Vec<_>>>()?.split_off(WARM_UPS);
    times.sort_by(f64::total_cmp);
    Ok(Timed { micros: times[RUNS / 2], result: call()? })
}

/// As [`median`], for a kernel that writes to `out`. The result is that of one more call, on zeros.
pub(crate) fn median_into<T: Element + Default>(
    mut out: Array<T>,
    kernel: impl Fn(&mut Array<T>) -> Result<()>,
) -> Result<Timed<Array<T>>> {
    let dev = out.device().clone();
    let Timed { micros, .. } = median(&dev, || kernel(&mut out))?;
    let mut result = Array::full(&dev, out.shape(), T::default())?;
    kernel(&mut result).map(|()| Timed { micros, result })
}
