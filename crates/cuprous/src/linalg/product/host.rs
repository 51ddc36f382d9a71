//! Products of floats on the CPU.

use crate::parallel::each_index;
use cuprous_cuda::libraries::{DataType, Factor};
use matrixmultiply::CGemmOption::Standard;

/// A thread takes at least this many multiplications.
const MIN_WORK: usize = 1 << 18;

/// A matrix in the host's memory, with the strides of its rows and columns in elements.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    address: usize,
    strides: [isize; 2],
}

impl Matrix {
    pub(crate) fn at<T>(start: *const T, strides: [isize; 2]) -> Self {
        Self { address: start.expose_provenance(), strides }
    }

    fn row<T>(self, row: usize) -> *mut T {
        std::ptr::with_exposed_provenance_mut::<T>(self.address)
            .wrapping_offset(row as isize * self.strides[0])
    }
}

/// `c = alpha a b + beta c`. With a `beta` of zero, `c` is not read.
///
/// # Safety
/// The three are live and `m` by `k`, `k` by `n` and `m` by `n`. `c` is writable, and overlaps nothing. `ty` is no
/// half.
pub(crate) unsafe fn gemm(
    ty: DataType,
    [m, k, n]: [usize; 3],
    [alpha, beta]: [Factor; 2],
    [a, b, c]: [Matrix; 3],
) {
    let rows = m.div_ceil(rayon::current_num_threads()).max(MIN_WORK.div_ceil((k * n).max(1)));
    each_index(m.div_ceil(rows), 1, |share| {
        let top = share * rows;
        macro_rules! call {
            ($function:ident($($option:expr),*), |$factor:ident| $encoded:expr) => {{
                let [alpha, beta] = [alpha, beta].map(|$factor| $encoded);
                // SAFETY: the caller vouches for the matrices, and these rows of `c` are this thread's.
                unsafe {
                    matrixmultiply::$function(
                        $($option,)* rows.min(m - top), k, n, alpha, a.row(top), a.strides[0], a.strides[1],
                        b.row(0), b.strides[0], b.strides[1], beta, c.row(top), c.strides[0], c.strides[1],
                    )
                }
            }};
        }
        match ty {
            DataType::F32 => call!(sgemm(), |factor| factor.re as f32),
            DataType::F64 => call!(dgemm(), |factor| factor.re),
            DataType::C32 => call!(cgemm(Standard, Standard), |factor| [factor.re as f32, factor.im as f32]),
            DataType::C64 => call!(zgemm(Standard, Standard), |factor| [factor.re, factor.im]),
            DataType::F16 | DataType::BF16 => unreachable!("halves are widened for the CPU"),
        }
    });
}

/// Adds `bias` to each row of `product`, and then perhaps raises what is negative to zero.
pub(super) fn finish(product: &mut [f32], bias: Option<&[f32]>, has_relu: bool) {
    if let Some(bias) = bias {
        product.iter_mut().zip(bias.iter().cycle()).for_each(|(own, bias)| *own += bias);
    }
    product.iter_mut().filter(|own| has_relu && **own <= 0.0).for_each(|own| *own = 0.0);
}
