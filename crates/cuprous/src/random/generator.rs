//! cuRAND's pseudo-random generators.

use std::fmt;

use cuprous_cuda::libraries::rand::{self, Distribution};

use super::{Rng, poisson};
use crate::array::checked_len;
use crate::device::{Argument, Mode};
use crate::error::driver;
use crate::{Array, Device, Element, Error, Expr, Float, IntoExpr, Result, Shape, s};

/// The greatest mean that cuRAND's tables for Poisson's distribution take.
const MAX_POISSON_MEAN: f64 = 400_000.0;

/// One of cuRAND's algorithms.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::random::{Engine, Generator};
///
/// # let dev = Device::auto()?;
/// let first = |engine| Generator::new(&dev, engine, 7)?.bits(4)?.to_vec();
/// assert_eq!(first(Engine::default())?, first(Engine::Xorwow)?);
/// // They differ only on a GPU.
/// assert_eq!(first(Engine::Philox)? != first(Engine::Xorwow)?, dev.is_gpu());
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// Marsaglia's xorshift with a Weyl sequence, which is cuRAND's default.
    #[default]
    Xorwow,
    /// L'Ecuyer's combined multiple recursive generator.
    Mrg32k3a,
    /// The Mersenne Twister for graphics processors.
    Mtgp32,
    /// The Mersenne Twister.
    Mt19937,
    /// Philox4x32-10. Its numbers are not those of [`Rng`].
    Philox,
}

/// Random arrays from one of cuRAND's generators, for work that has to use that one. [`Rng`] needs no library, and
/// gives the same numbers everywhere.
///
/// The CPU has no cuRAND. There every engine stands for [`Rng`], so the distributions are the same but the numbers
/// are not.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::random::{Engine, Generator};
///
/// let mut generator = Generator::new(&Device::auto()?, Engine::Mrg32k3a, 7)?;
/// let counts = generator.poisson(10_000, 3.0)?;
/// assert!((counts.cast::<f64>().mean().item()? - 3.0).abs() < 0.1);
/// # Ok::<(), cuprous::Error>(())
/// ```
pub struct Generator {
    /// It is dropped before its queue.
    source: Source,
    engine: Engine,
    dev: Device,
}

enum Source {
    Gpu(rand::Generator),
    Cpu(Rng),
}

/// An array on a GPU, whose start and length `draw` gets.
pub(super) fn drawn<T: Element>(
    dev: &Device,
    shape: &[usize],
    draw: impl FnOnce(cuprous_cuda::DevicePtr, usize) -> cuprous_cuda::Result<()>,
) -> Result<Array<T>> {
    let numbers = Array::unwritten(dev, shape)?;
    let to = Argument::of(&numbers);
    if to.len() > 0 {
        dev.dispatch(&"random draw", &[to.touch(Mode::Overwrite)], |_| draw(to.start(), to.len()), || ())?;
    }
    Ok(numbers)
}

/// `x` in the type `T`, where a 1 or a number that rounds to it becomes 0.
fn below_one<T: Float, U: Float>(x: Expr<U>) -> Expr<T> {
    let x = x.cast::<T>();
    x.lt(T::of(1.0)).select(&x, T::default())
}

impl Generator {
    /// A generator whose work goes to `dev`.
    pub fn new(dev: &Device, engine: Engine, seed: u64) -> Result<Self> {
        let kind = match engine {
            Engine::Xorwow => rand::Engine::Xorwow,
            Engine::Mrg32k3a => rand::Engine::Mrg32k3a,
            Engine::Mtgp32 => rand::Engine::Mtgp32,
            Engine::Mt19937 => rand::Engine::Mt19937,
            Engine::Philox => rand::Engine::Philox,
        };
        let source = match dev.stream() {
            Some(stream) => Source::Gpu(rand::Generator::seeded(stream, kind, seed).map_err(driver)?),
            None => Source::Cpu(Rng::seed(seed)),
        };
        Ok(Self { source, engine, dev: dev.clone() })
    }

    /// Numbers with 32 random bits.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::{Engine, Generator};
    ///
    /// # let dev = Device::auto()?;
    /// let bits = Generator::new(&dev, Engine::Philox, 7)?.bits(10_000)?;
    /// let coins = &bits >> 31;
    /// assert!((coins.cast::<f64>().mean().item()? - 0.5).abs() < 0.03);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn bits(&mut self, shape: impl Shape) -> Result<Array<u32>> {
        match &mut self.source {
            Source::Gpu(generator) => draw(&self.dev, generator, Distribution::Bits, shape.lens()),
            Source::Cpu(rng) => rng.integers(&self.dev, shape, ..),
        }
    }

    /// Numbers from 0 to below 1. Where cuRAND gives 1, this gives 0.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::{Engine, Generator};
    ///
    /// # let dev = Device::auto()?;
    /// let x = Generator::new(&dev, Engine::Philox, 7)?.uniform::<f32>(10_000)?;
    /// assert!(x.max().item()? < 1.0 && (x.mean().item()? - 0.5).abs() < 0.02);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn uniform<T: Float>(&mut self, shape: impl Shape) -> Result<Array<T>> {
        match &mut self.source {
            Source::Gpu(generator) if size_of::<T>() == 8 => {
                below_one(draw::<T>(&self.dev, generator, Distribution::Uniform64, shape.lens())?.into_expr())
                    .eval()
            }
            Source::Gpu(generator) => below_one(
                draw::<f32>(&self.dev, generator, Distribution::Uniform32, shape.lens())?.into_expr(),
            )
            .eval(),
            Source::Cpu(rng) => rng.uniform(&self.dev, shape),
        }
    }

    /// Numbers from the normal distribution with mean 0 and variance 1.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::{Engine, Generator};
    ///
    /// # let dev = Device::auto()?;
    /// let x = Generator::new(&dev, Engine::Philox, 7)?.normal::<f32>(10_000)?;
    /// assert!(x.mean().item()?.abs() < 0.05 && (x.std(0.0).item()? - 1.0).abs() < 0.05);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn normal<T: Float>(&mut self, shape: impl Shape) -> Result<Array<T>> {
        let (dev, len) = (&self.dev, checked_len(shape.lens())?);
        let distribution = if size_of::<T>() == 8 { Distribution::Normal64 } else { Distribution::Normal32 };
        match &mut self.source {
            Source::Gpu(generator) if len % 2 == 0 && size_of::<T>() >= 4 => {
                draw(dev, generator, distribution, shape.lens())
            }
            // cuRAND makes them in pairs.
            Source::Gpu(generator) => draw::<T::Wide>(dev, generator, distribution, &[len + len % 2])?
                .into_expr()
                .slice(s![..len])
                .reshape(shape)
                .cast()
                .eval(),
            Source::Cpu(rng) => rng.normal(dev, shape),
        }
    }

    /// Numbers whose logarithms are normal, with that `mean` and the standard deviation `sigma`.
    ///
    /// ```
    /// use cuprous::prelude::*;
    /// use cuprous::random::{Engine, Generator};
    ///
    /// # let dev = Device::auto()?;
    /// let x = Generator::new(&dev, Engine::Philox, 7)?.lognormal::<f32>(10_000, 3.0, 0.5)?;
    /// assert!((x.ln().mean().item()? - 3.0).abs() < 0.03 && (x.ln().std(0.0).item()? - 0.5).abs() < 0.03);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn lognormal<T: Float>(&mut self, shape: impl Shape, mean: f64, sigma: f64) -> Result<Array<T>> {
        if !(mean.is_finite() && sigma.is_finite() && sigma >= 0.0) {
            return Err(Error::setting(format_args!(
                "a lognormal distribution cannot have the mean {mean} and the sigma {sigma}"
            )));
        }
        if size_of::<T>() < 4 {
            return self.lognormal::<f32>(shape, mean, sigma)?.cast().eval();
        }
        (self.normal::<T>(shape)? * T::of(sigma) + T::of(mean)).exp().eval()
    }

    /// Counts from Poisson's distribution with that `mean`, which is from 0 to 400,000.
    #[track_caller]
    pub fn poisson(&mut self, shape: impl Shape, mean: f64) -> Result<Array<i64>> {
        if !(0.0..=MAX_POISSON_MEAN).contains(&mean) {
            return Err(Error::setting(format_args!(
                "the mean of Poisson's distribution must be from 0 to {MAX_POISSON_MEAN}, not {mean}"
            )));
        }
        match &mut self.source {
            _ if mean == 0.0 => Array::zeros(&self.dev, shape),
            Source::Gpu(generator) => {
                draw::<u32>(&self.dev, generator, Distribution::Poisson(mean), shape.lens())?.cast().eval()
            }
            Source::Cpu(rng) => poisson::on_host(&self.dev, rng.key(), shape.lens(), mean),
        }
    }
}

/// `T` is the type of that `distribution`.
#[track_caller]
fn draw<T: Element>(
    dev: &Device,
    generator: &mut rand::Generator,
    distribution: Distribution,
    shape: &[usize],
) -> Result<Array<T>> {
    checked_len(shape)?;
    // SAFETY: the generator is this queue's, and the array has room.
    drawn(dev, shape, |start, len| unsafe { generator.draw(distribution, start, len) })
}

impl fmt::Debug for Generator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Generator({:?} on {})", self.engine, self.dev)
    }
}
