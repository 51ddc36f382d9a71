//! cuRAND. It has generators in place of a handle.

pub(super) mod sys;

use sys::*;

use super::handles::{Owned, with_room};
use super::narrow;
use crate::error::report_from_drop;
use crate::{DevicePtr, Gpu, Result, Stream};

/// A pseudo-random algorithm.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each has cuRAND's name")]
pub enum Engine {
    Xorwow,
    Mrg32k3a,
    Mtgp32,
    Mt19937,
    Philox,
}

/// What to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    /// Any `u32`.
    Bits,
    /// `f32`s above 0, up to 1.
    Uniform32,
    /// The same in `f64`.
    Uniform64,
    /// Standard `f32`s, of which there must be an even number.
    Normal32,
    /// The same in `f64`.
    Normal64,
    /// `u32`s with that mean.
    Poisson(f64),
}

/// A generator that works on one stream, and is dropped before it.
pub struct Generator {
    gpu: &'static Gpu,
    handle: Owned<curandGenerator_t>,
}

impl Generator {
    /// At the start of the sequence for `seed`.
    pub fn seeded(stream: &Stream, engine: Engine, seed: u64) -> Result<Self> {
        let kind = match engine {
            Engine::Xorwow => CURAND_RNG_PSEUDO_XORWOW,
            Engine::Mrg32k3a => CURAND_RNG_PSEUDO_MRG32K3A,
            Engine::Mtgp32 => CURAND_RNG_PSEUDO_MTGP32,
            Engine::Mt19937 => CURAND_RNG_PSEUDO_MT19937,
            Engine::Philox => CURAND_RNG_PSEUDO_PHILOX4_32_10,
        };
        // SAFETY: the generator is live.
        Self::new(stream, kind, |new| unsafe { curandSetPseudoRandomGeneratorSeed(new, seed) })
    }

    /// For [`points`](Self::points).
    pub fn sobol(stream: &Stream, dimensions: usize) -> Result<Self> {
        // SAFETY: the generator is live.
        Self::new(stream, CURAND_RNG_QUASI_SOBOL64, |new| unsafe {
            curandSetQuasiRandomGeneratorDimensions(new, narrow(dimensions)?)
        })
    }

    fn new(
        stream: &Stream,
        kind: curandRngType_t,
        configure: impl Fn(curandGenerator_t) -> Result<()>,
    ) -> Result<Self> {
        // SAFETY: these make and destroy a generator, which binds its context before it is dropped.
        with_room(stream, || unsafe {
            stream.gpu().bind()?;
            let handle = Owned::new(|new| curandCreateGenerator(new, kind), curandDestroyGenerator)?;
            curandSetStream(handle.raw, stream.handle)?;
            configure(handle.raw)?;
            curandGenerateSeeds(handle.raw).map(|()| Self { gpu: stream.gpu(), handle })
        })
    }

    /// # Safety
    /// Its stream is live, and `output` has room for `len` numbers.
    pub unsafe fn draw(&mut self, distribution: Distribution, output: DevicePtr, len: usize) -> Result<()> {
        self.gpu.bind()?;
        let generator = self.handle.raw;
        // SAFETY: the caller vouches for the output.
        unsafe {
            match distribution {
                Distribution::Bits => curandGenerate(generator, output, len),
                Distribution::Uniform32 => curandGenerateUniform(generator, output, len),
                Distribution::Uniform64 => curandGenerateUniformDouble(generator, output, len),
                Distribution::Normal32 => curandGenerateNormal(generator, output, len, 0.0, 1.0),
                Distribution::Normal64 => curandGenerateNormalDouble(generator, output, len, 0.0, 1.0),
                Distribution::Poisson(mean) => curandGeneratePoisson(generator, output, len, mean),
            }
        }
    }

    /// Writes `len` coordinates of the Sobol points from `first` on, as `u64` fractions, one dimension after another.
    ///
    /// # Safety
    /// As for [`draw`](Self::draw).
    pub unsafe fn points(&mut self, first: u64, output: DevicePtr, len: usize) -> Result<()> {
        self.gpu.bind()?;
        // SAFETY: the caller vouches for the output.
        unsafe {
            curandSetGeneratorOffset(self.handle.raw, first)?;
            curandGenerateLongLong(self.handle.raw, output, len)
        }
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        report_from_drop("destroy a generator", self.gpu.bind().map(drop));
    }
}
