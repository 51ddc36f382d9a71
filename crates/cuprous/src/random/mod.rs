//! Random numbers, in arrays and inside kernels.
//!
//! Every number of an [`Rng`] is a fixed function of the seed, of how many draws came before, and of its position. So the device and
//! the shape of a launch change no integer and no uniform float, and neither will a later release. Normals may differ
//! between devices in their last bits. The generator is Philox4x32-10, which is not for secrets.
//! [`Generator`] and [`Sobol`] have cuRAND's.
//!
//! ```
//! use cuprous::prelude::*;
//! use cuprous::random::Key;
//!
//! #[kernel]
//! fn jitter(key: Key, x: &mut [f32]) {
//!     let i = thread::global_x();
//!     if i < x.len() {
//!         x[i] += 0.1 * key.sequence(i).normal::<f32>();
//!     }
//! }
//!
//! let mut rng = Rng::seed(1);
//! let mut x = rng.uniform::<f32>(&Device::auto()?, 10_000)?;
//! jitter(Grid::cover(x.len()), rng.key(), &mut x)?;
//! assert!((x.mean().item()? - 0.5).abs() < 0.01);
//! # Ok::<(), cuprous::Error>(())
//! ```

mod fill;
mod generator;
mod philox;
mod poisson;
mod quasi;
mod sequence;

use std::ops::RangeBounds;

use fill::Draw;
pub use generator::{Engine, Generator};
pub use quasi::Sobol;
pub use sequence::{Key, Sequence};

use crate::device::capture;
use crate::{Array, Bitwise, Device, Float, Number, Result, Shape};

/// A source of random arrays, and of [`Key`]s for kernels. Each call is one *draw*, whatever its size, and even if it
/// fails. A clone repeats the draws to come.
///
/// Its seed and its count of draws are all that a checkpoint needs:
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let mut rng = Rng::seed(7);
/// rng.uniform::<f32>(&dev, 1000)?;
/// assert_eq!(rng.draws(), 1);
/// let mut resumed = Rng::resume(7, rng.draws());
/// assert_eq!(resumed.normal::<f32>(&dev, 4)?.to_vec()?, rng.normal::<f32>(&dev, 4)?.to_vec()?);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng {
    seed: u64,
    draws: u64,
}

impl Rng {
    /// A generator that has made no draw. Different seeds give independent numbers, even seeds next to each other.
    pub fn seed(seed: u64) -> Self {
        Self::resume(seed, 0)
    }

    /// The generator as it is after that many [`draws`](Self::draws).
    pub fn resume(seed: u64, draws: u64) -> Self {
        Self { seed, draws }
    }

    /// How many draws it has made. With the seed, that is all its state.
    pub fn draws(&self) -> u64 {
        self.draws
    }

    /// A new key, from which the threads of a kernel or a closure derive their sequences.
    pub fn key(&mut self) -> Key {
        // The capture ends with this error.
        _ = capture::refuse(&"a draw of random numbers");
        let key = Key::new(self.seed, self.draws);
        self.draws = self.draws.wrapping_add(1);
        key
    }

    /// Numbers from 0 to below 1.
    #[track_caller]
    pub fn uniform<T: Float>(&mut self, dev: &Device, shape: impl Shape) -> Result<Array<T>> {
        self.draw(dev, shape.lens()).uniform()
    }

    /// Numbers from the normal distribution with mean 0 and variance 1.
    #[track_caller]
    pub fn normal<T: Float>(&mut self, dev: &Device, shape: impl Shape) -> Result<Array<T>> {
        self.draw(dev, shape.lens()).normal()
    }

    /// Integers from `range`, each as likely as any other. `..` stands for all of `T`. An empty range is an error.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let dice = Rng::seed(1).integers::<i32>(&dev, 1000, 1..=6)?;
    /// assert_eq!((dice.min().item()?, dice.max().item()?), (1, 6));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn integers<T: Number + Bitwise>(
        &mut self,
        dev: &Device,
        shape: impl Shape,
        range: impl RangeBounds<T>,
    ) -> Result<Array<T>> {
        self.draw(dev, shape.lens()).integers(range)
    }

    /// The numbers `0..len` in a random order. `x.take(&order, axis)` shuffles with them.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// let x = Array::from_slice(&dev, 5, &[10, 20, 30, 40, 50])?;
    /// let mut shuffled = x.take(Rng::seed(1).permutation(&dev, 5)?, 0).to_vec()?;
    /// assert!(!shuffled.is_sorted());
    /// shuffled.sort();
    /// assert_eq!(shuffled, [10, 20, 30, 40, 50]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn permutation(&mut self, dev: &Device, len: usize) -> Result<Array<i64>> {
        self.integers::<u64>(dev, len, ..)?.argsort(0).eval()
    }

    fn draw<'a>(&mut self, dev: &'a Device, shape: &'a [usize]) -> Draw<'a> {
        Draw { key: self.key(), dev, shape }
    }
}
