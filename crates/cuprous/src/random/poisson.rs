//! Poisson's distribution, on the CPU.

use super::{Key, Sequence};
use crate::device::{Argument, Mode};
use crate::parallel::each_item;
use crate::special::lgamma;
use crate::{Array, Device, Result};

#[track_caller]
pub(super) fn on_host(dev: &Device, key: Key, shape: &[usize], mean: f64) -> Result<Array<i64>> {
    let counts = Array::unwritten(dev, shape)?;
    let to = Argument::of(&counts);
    let fill = || {
        // SAFETY: the array is new, and on the CPU.
        each_item(unsafe { to.slice_mut() }, |n, count| *count = sample(&mut key.sequence(n), mean))
    };
    dev.run_on_host(&"poisson", &[to.touch(Mode::Overwrite)], fill).map(|()| counts)
}

fn sample(sequence: &mut Sequence, mean: f64) -> i64 {
    if mean < 10.0 {
        // How many uniform numbers it takes for their product to fall to this.
        let (floor, mut product) = ((-mean).exp(), 1.0);
        return (0..)
            .take_while(|_| {
                product *= sequence.uniform::<f64>();
                product > floor
            })
            .count() as i64;
    }
    // Hörmann's transformed rejection, with its published constants.
    let b = 0.931 + 2.53 * mean.sqrt();
    let (a, envelope, squeeze) =
        (0.02483 * b - 0.059, 1.1239 + 1.1328 / (b - 3.4), 0.9277 - 3.6224 / (b - 2.0));
    loop {
        let (u, v) = (sequence.uniform::<f64>() - 0.5, sequence.uniform::<f64>());
        let margin = 0.5 - u.abs();
        let k = ((2.0 * a / margin + b) * u + mean + 0.43).floor();
        let is_under =
            || (v * envelope / (a / (margin * margin) + b)).ln() <= k * mean.ln() - mean - lgamma(k + 1.0);
        if (margin >= 0.07 && v <= squeeze) || (k >= 0.0 && (margin >= 0.013 || v <= margin) && is_under()) {
            return k as i64;
        }
    }
}
