//! The vorticity equation on a periodic square, by the pseudo-spectral method.

use cuprous::fft::{Norm, Plan};
use cuprous::prelude::*;
use cuprous::{Complex, Result, complex};

type Spectrum = Array<Complex<f32>>;

/// How many cells the fastest fluid crosses in one step.
const COURANT: f32 = 0.6;

/// The square's side is 2π, so wave numbers are whole.
pub(crate) struct Flow {
    side: usize,
    viscosity: f32,
    plan: Plan,
    /// What a derivative along each axis multiplies by.
    derivatives: [Spectrum; 2],
    /// The square of each wave number.
    squares: Array<f32>,
    vorticity: Spectrum,
}

impl Flow {
    /// Random eddies around the wave number `side / 32`, with a mean square speed of 1.
    pub(crate) fn random(dev: &Device, side: usize, viscosity: f32, seed: u64) -> Result<Self> {
        let spacing = 1.0 / side as f64;
        let (ky, kx) = (fft::fftfreq::<f32>(dev, side, spacing)?, fft::rfftfreq::<f32>(dev, side, spacing)?);
        let (ky, plan) = (ky.expand_dims(1)?, Plan::new([side, side], [0, 1], Norm::Forward)?);
        let (squares, peak) = ((&ky * &ky + &kx * &kx).eval()?, (side as f32 / 32.0).max(2.0));
        let band = &squares * (-&squares / (peak * peak)).exp();
        let vorticity =
            (plan.rfft(Rng::seed(seed).normal::<f32>(dev, [side, side])?) * band.cast()).eval()?;
        let derivatives = [complex(0.0, &ky).eval()?, complex(0.0, &kx).eval()?];
        let mut flow = Self { side, viscosity, plan, derivatives, squares, vorticity };
        let speed = (2.0 * flow.energy()?).sqrt();
        flow.vorticity.update(|w| w / speed).map(|()| flow)
    }

    pub(crate) fn vorticity(&self) -> Expr<'_, f32> {
        self.plan.irfft(&self.vorticity)
    }

    /// Half the mean square speed.
    pub(crate) fn energy(&self) -> Result<f32> {
        let [u, v] = self.velocity(&self.vorticity);
        (0.5 * (&u * &u + &v * &v).mean()).item()
    }

    fn velocity<'a>(&'a self, w: &'a Spectrum) -> [Expr<'a, f32>; 2] {
        let (stream, [dy, dx]) = (w * self.squares.maximum(1.0).recip().cast(), &self.derivatives);
        [self.plan.irfft(dy * &stream), self.plan.irfft(-(dx * &stream))]
    }

    /// How the flow's carrying of `w` changes it. The upper third of the wave numbers would alias, so it is dropped.
    fn advection<'a>(&'a self, w: &'a Spectrum) -> Expr<'a, Complex<f32>> {
        let ([u, v], [dy, dx]) =
            (self.velocity(w), self.derivatives.each_ref().map(|own| self.plan.irfft(own * w)));
        self.squares.lt((self.side as f32 / 3.0).powi(2)).select(-self.plan.rfft(u * dx + v * dy), 0.0)
    }

    /// The longest step that is stable now. It waits.
    pub(crate) fn longest_step(&self) -> Result<f32> {
        let [u, v] = self.velocity(&self.vorticity);
        Ok(COURANT * std::f32::consts::TAU / self.side as f32 / (u.abs() + v.abs()).max().item()?)
    }

    /// Heun's method of third order, with the viscous decay taken exactly.
    pub(crate) fn step(&mut self, dt: f32) -> Result<()> {
        let (third, w) =
            ((-self.viscosity * dt / 3.0 * &self.squares).exp().cast::<Complex<f32>>(), &self.vorticity);
        let first = self.advection(w).eval()?;
        let early = (&third * (w + dt / 3.0 * &first)).eval()?;
        let late = (&third * (&third * w + 2.0 * dt / 3.0 * self.advection(&early))).eval()?;
        self.vorticity =
            (third.powi(3) * (w + dt / 4.0 * &first) + 0.75 * dt * &third * self.advection(&late)).eval()?;
        Ok(())
    }
}
