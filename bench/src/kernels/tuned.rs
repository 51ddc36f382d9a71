//! The kernels that the optimiser was tuned on, as a user would write them.

use cuprous::prelude::*;
use cuprous::special::rsqrt;

#[kernel(contract)]
pub(super) fn stencil(a: &[f32], out: &mut [f32], n: usize) {
    let (x, y) = (thread::global_x(), thread::global_y());
    if x + 2 >= n || y + 2 >= n {
        return;
    }
    let i = (y + 1) * n + x + 1;
    out[i] = (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) * 0.25 - a[i];
}

#[kernel(contract)]
pub(super) fn naive_mm(a: &[f32], b: &[f32], out: &mut [f32], n: usize) {
    let (x, y) = (thread::global_x(), thread::global_y());
    let mut sum = 0.0;
    for k in 0..n {
        sum += a[y * n + k] * b[k * n + x];
    }
    out[y * n + x] = sum;
}

/// A block of 256 threads makes 128 × 128 of the product, and each thread 8 × 8.
#[kernel(contract)]
pub(super) fn tiled_mm(a: &[f32], b: &[f32], out: &mut [f32], n: usize) {
    let (left, right) = (block::shared::<f32, 1024>(), block::shared::<f32, 1024>());
    let t = thread::local_x();
    let (tx, ty) = (t % 16, t / 16);
    let (top, first) = (block::index_y() * 128, block::index_x() * 128);
    let mut sums = [0.0f32; 64];
    for k in (0..n).step_by(8) {
        for part in 0..4 {
            let e = t + part * 256;
            left[e % 8 * 128 + e / 8] = a[(top + e / 8) * n + k + e % 8];
            right[e] = b[(k + e / 128) * n + first + e % 128];
        }
        block::sync();
        for p in 0..8 {
            let (mut u, mut v) = ([0.0f32; 8], [0.0f32; 8]);
            for i in 0..8 {
                u[i] = left[p * 128 + ty * 8 + i];
                v[i] = right[p * 128 + tx * 8 + i];
            }
            for i in 0..64 {
                sums[i] += u[i / 8] * v[i % 8];
            }
        }
        block::sync();
    }
    for i in 0..64 {
        out[(top + ty * 8 + i / 8) * n + first + tx * 8 + i % 8] = sums[i];
    }
}

/// A body is its position and its mass, and so is four numbers of `bodies` and of `forces`.
#[kernel(contract)]
pub(super) fn nbody(bodies: &[f32], forces: &mut [f32], n: usize) {
    let tile = block::shared::<f32, 1024>();
    let (me, t) = (thread::global_x(), thread::local_x());
    let here = [bodies[me * 4], bodies[me * 4 + 1], bodies[me * 4 + 2]];
    let mut force = [0.0f32; 3];
    for first in (0..n).step_by(256) {
        for c in 0..4 {
            tile[t * 4 + c] = bodies[(first + t) * 4 + c];
        }
        block::sync();
        for other in 0..256 {
            let mut d = [0.0f32; 3];
            for c in 0..3 {
                d[c] = tile[other * 4 + c] - here[c];
            }
            let r = rsqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 0.01);
            let pull = tile[other * 4 + 3] * r * r * r;
            for c in 0..3 {
                force[c] += d[c] * pull;
            }
        }
        block::sync();
    }
    for c in 0..3 {
        forces[me * 4 + c] = force[c];
    }
}

#[kernel(contract)]
pub(super) fn mandel(out: &mut [f32], n: usize, step: f32) {
    let (x, y) = (thread::global_x(), thread::global_y());
    let (cx, cy) = (x as f32 * step - 2.0, y as f32 * step - 1.5);
    let (mut u, mut v, mut count) = (0.0f32, 0.0f32, 0.0f32);
    for _ in 0..512 {
        if u * u + v * v > 4.0 {
            break;
        }
        (u, v) = (u * u - v * v + cx, u * v * 2.0 + cy);
        count += 1.0;
    }
    out[y * n + x] = count;
}
