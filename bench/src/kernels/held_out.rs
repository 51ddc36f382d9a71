//! Kernels that were written after the optimiser was tuned, to see how it does on others.

use std::ops::{Add, Mul};

use cuprous::prelude::*;
use cuprous::special::erfc;

/// Of numbers from 0 to 1.
#[kernel(contract)]
pub(super) fn histogram(x: &[f32], counts: &[Atomic<u32>]) {
    let (bins, t) = (block::shared_atomic::<u32, 256>(), thread::local_x());
    bins[t].store(0);
    block::sync();
    for i in (thread::global_x()..x.len()).step_by(thread::count_x()) {
        bins[(x[i] * 256.0) as usize].fetch_add(1);
    }
    block::sync();
    counts[t].fetch_add(bins[t].load());
}

#[kernel(contract)]
pub(super) fn csr(starts: &[u32], columns: &[u32], values: &[f32], x: &[f32], y: &mut [f32]) {
    let row = thread::global_x();
    if row < y.len() {
        let mut sum = 0.0;
        for k in starts[row] as usize..starts[row + 1] as usize {
            sum += values[k] * x[columns[k] as usize];
        }
        y[row] = sum;
    }
}

#[device]
fn normal_cdf(x: f32) -> f32 {
    0.5 * erfc(-x * std::f32::consts::FRAC_1_SQRT_2)
}

/// Each option gets the price of its call, then that of its put.
#[kernel(contract)]
pub(super) fn black_scholes(
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    rate: f32,
    volatility: f32,
    prices: &mut [f32],
) {
    let i = thread::global_x();
    if i < spots.len() {
        let (spot, strike, time) = (spots[i], strikes[i], years[i]);
        let spread = volatility * time.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * time) / spread;
        let (first, second) = (normal_cdf(d1), normal_cdf(d1 - spread));
        let discounted = strike * (-rate * time).exp();
        prices[2 * i] = spot * first - discounted * second;
        prices[2 * i + 1] = discounted * (1.0 - second) - spot * (1.0 - first);
    }
}

#[device]
#[derive(Clone, Copy)]
pub(super) struct Point<T>(pub(super) T, pub(super) T, pub(super) T);

#[device]
impl<T: Float> Add for Point<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0, self.1 + other.1, self.2 + other.2)
    }
}

#[device]
impl<T: Float> Mul<T> for Point<T> {
    type Output = Self;
    fn mul(self, by: T) -> Self {
        Self(self.0 * by, self.1 * by, self.2 * by)
    }
}

#[device]
pub(super) fn lorenz<T: Float>(mut p: Point<T>, dt: T, steps: usize) -> Point<T> {
    let slope = |Point(x, y, z): Point<T>| {
        Point(T::of(10.0) * (y - x), x * (T::of(28.0) - z) - y, x * y - T::of(2.5) * z)
    };
    for _ in 0..steps {
        let a = slope(p);
        let b = slope(p + a * (dt * T::of(0.5)));
        let c = slope(p + b * (dt * T::of(0.5)));
        let d = slope(p + c * dt);
        p = p + (a + (b + c) * T::of(2.0) + d) * (dt / T::of(6.0));
    }
    p
}

/// Classical Runge-Kutta on Lorenz's equations, from each thread's own start.
#[kernel(contract)]
pub(super) fn ode(starts: &[f32], dt: f32, steps: usize, ends: &mut [f32]) {
    let i = thread::global_x();
    if 3 * i < ends.len() {
        let start = Point(starts[3 * i], starts[3 * i + 1], starts[3 * i + 2]);
        let Point(x, y, z) = lorenz(start, dt, steps);
        ends[3 * i..][..3].copy_from_slice(&[x, y, z]);
    }
}

#[kernel(contract)]
pub(super) fn block_reduce(x: &[f32], sums: &mut [f32]) {
    let mine: f32 = x.iter().skip(thread::global_x()).step_by(thread::count_x()).sum();
    let total = block::sum(mine);
    if thread::local_x() == 0 {
        sums[block::index_x()] = total;
    }
}
