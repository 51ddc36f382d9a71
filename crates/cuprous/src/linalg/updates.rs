//! BLAS's routines that add a product to an array.

use std::fmt;

use cuprous_cuda::libraries::blas::{self, Symmetry};
use cuprous_cuda::libraries::{Factor, Matrices};

use super::product::{Factors, Product, matmul};
use super::{Precision, Triangle};
use crate::array::{exact, positions};
use crate::device::{Argument, Touch};
use crate::element::{from_parts, parts_of};
use crate::graph::{self, Edge, LibraryCall};
use crate::{Device, Error, Expr, Inexact, IntoExpr, NewAxis, Operand, Result, StoredMut, s};

fn factor<T: Inexact>(value: T) -> Factor {
    let [re, im] = parts_of(value);
    Factor { re, im }
}

fn contents<T: Inexact>(array: &impl StoredMut<T>) -> Expr<'_, T> {
    Expr::new(Ok(Edge::read(array.storage().shared(), T::LAYOUT)))
}

/// `beta c`, which for a `beta` of zero does not read `c`.
#[track_caller]
fn scaled<'a, T: Inexact>(beta: T, c: &Expr<'a, T>) -> Expr<'a, T> {
    if beta == T::default() { beta.into_expr() } else { c * beta }
}

/// `c = alpha a b + beta c`, where `c` has the shape of [`a.matmul(b)`](Expr::matmul). With a `beta` of zero, `c` is
/// not read, so a NaN in it does no harm.
///
/// ```
/// use cuprous::prelude::*;
///
/// let a = Array::from_slice(&Device::auto()?, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let mut c = Array::ones_like(&a)?;
/// linalg::gemm(2.0, &a, &a, -1.0, &mut c)?;
/// assert_eq!(c.to_vec()?, [13.0, 19.0, 29.0, 43.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn gemm<'a, T: Inexact>(
    alpha: T,
    a: impl Operand<'a, T>,
    b: impl Operand<'a, T>,
    beta: T,
    c: &mut impl StoredMut<T>,
) -> Result<()> {
    add_product([alpha, beta], Factors::new(exact(a)?, exact(b)?)?, c)
}

#[track_caller]
fn add_product<T: Inexact>([alpha, beta]: [T; 2], factors: Factors, c: &mut impl StoredMut<T>) -> Result<()> {
    let old = contents(c);
    let (own, shape) = (old.shape()?, &factors.final_shape[..]);
    if own != shape {
        return Err(Error::mismatch(format_args!(
            "cannot add a product of shape {shape:?} to an array of shape {own:?}"
        )));
    }
    if factors.depth() == 0 {
        return graph::update(c.storage(), scaled(beta, &old).edge()?);
    }
    let beta = (beta != T::default()).then(|| factor(beta));
    let start = beta.map(|_| old.reshape(&factors.shape[..]).edge()).transpose()?;
    let (call, inputs) = (
        Product { alpha: factor(alpha), beta, ..Product::plain(Precision::Full) },
        start.into_iter().chain([factors.a, factors.b]),
    );
    let [sum] = Edge::library(call, inputs.collect(), [(T::LAYOUT, factors.shape)])?;
    graph::update(c.storage(), Edge::reshape(Ok(sum), shape)?)
}

/// `y = alpha a x + beta y`, where `x` and `y` hold vectors in their last axis. Otherwise it is as [`gemm`].
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let (x, mut y) = (Array::from_slice(&dev, 2, &[1.0, 10.0])?, Array::ones(&dev, 2)?);
/// linalg::gemv(2.0, &a, &x, -1.0, &mut y)?;
/// assert_eq!(y.to_vec()?, [41.0, 85.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn gemv<'a, T: Inexact>(
    alpha: T,
    a: impl Operand<'a, T>,
    x: impl Operand<'a, T>,
    beta: T,
    y: &mut impl StoredMut<T>,
) -> Result<()> {
    let mut factors = Factors::new(exact(a)?, Expr::<T>::new(exact(x)).expand_dims(-1).edge()?)?;
    factors.final_shape.pop();
    add_product([alpha, beta], factors, y)
}

/// Sets that `triangle` of `c` to the same of `alpha a aᵀ + beta c`, for half the work of [`gemm`]. The rest of `c`
/// stays.
///
/// ```
/// use cuprous::linalg::Triangle;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// let mut c = Array::full(&dev, [2, 2], -1.0)?;
/// linalg::syrk(1.0, &a, 0.0, &mut c, Triangle::Lower)?;
/// assert_eq!(c.to_vec()?, [5.0, -1.0, 11.0, 25.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn syrk<'a, T: Inexact>(
    alpha: T,
    a: impl Operand<'a, T>,
    beta: T,
    c: &mut impl StoredMut<T>,
    triangle: Triangle,
) -> Result<()> {
    rank_k(Symmetry::Symmetric, [alpha, beta], Expr::new(exact(a)), c, triangle)
}

/// As [`syrk`], with the conjugate transpose of `a`. The diagonal comes out real.
///
/// ```
/// use cuprous::Complex;
/// use cuprous::linalg::Triangle;
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = Array::from_slice(&dev, [2, 1], &[Complex::new(1.0f32, 0.0), Complex::new(0.0, 2.0)])?;
/// let mut c = Array::<Complex<f32>>::zeros(&dev, [2, 2])?;
/// linalg::herk(1.0, &a, 0.0, &mut c, Triangle::Upper)?;
/// assert_eq!(c.re().to_vec()?, [1.0, 0.0, 0.0, 4.0]);
/// assert_eq!(c.im().to_vec()?, [0.0, -2.0, 0.0, 0.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[track_caller]
pub fn herk<'a, T: Inexact>(
    alpha: T::Real,
    a: impl Operand<'a, T>,
    beta: T::Real,
    c: &mut impl StoredMut<T>,
    triangle: Triangle,
) -> Result<()> {
    rank_k(
        Symmetry::Hermitian,
        [alpha, beta].map(|real| from_parts(parts_of(real))),
        Expr::new(exact(a)),
        c,
        triangle,
    )
}

#[track_caller]
fn rank_k<T: Inexact>(
    symmetry: Symmetry,
    [alpha, beta]: [T; 2],
    a: Expr<T>,
    c: &mut impl StoredMut<T>,
    triangle: Triangle,
) -> Result<()> {
    let old = contents(c);
    let (n, k) = match (a.shape()?, old.shape()?) {
        ([batch @ .., n, k], [own @ .., rows, columns]) if batch == own && [rows, columns] == [n, n] => {
            (*n, *k)
        }
        (of_a, of_c) => {
            return Err(Error::mismatch(format_args!(
                "shape {of_a:?} times its transpose does not have the shape {of_c:?}"
            )));
        }
    };
    // cuBLAS has a call for each matrix, and the CPU has none.
    if k > 0 && old.edge()?.len() == n * n && c.storage().buffer.device().is_gpu() {
        let call = RankK { symmetry, factors: [alpha, beta].map(factor), triangle };
        let [sum] = Edge::library(call, vec![old.edge()?, a.edge()?], [(T::LAYOUT, old.shape()?.into())])?;
        return graph::update(c.storage(), sum);
    }
    let (row, column) = (positions(n).slice(s![.., NewAxis]), positions(n));
    let other = if symmetry == Symmetry::Hermitian { a.conj() } else { a.clone() };
    let mut sum = Expr::<T>::new(matmul(a.edge(), other.matrix_transpose().edge(), Precision::Full)) * alpha
        + scaled(beta, &old);
    if symmetry == Symmetry::Hermitian {
        sum = row.eq(&column).select(sum.cast::<T::Real>().cast::<T>(), &sum);
    }
    let is_inside = if triangle == Triangle::Lower { column.le(row) } else { column.ge(row) };
    graph::update(c.storage(), is_inside.select(sum, &old).edge()?)
}

/// Its inputs are `c` and `a`, which are one matrix each, on a GPU.
#[derive(PartialEq)]
struct RankK {
    symmetry: Symmetry,
    factors: [Factor; 2],
    triangle: Triangle,
}

impl LibraryCall for RankK {
    fn accumulates(&self) -> bool {
        true
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        // Column-major, both are transposed.
        let [a, c]: [Matrices; 2] = [inputs[0], results[0]].map(super::dense::matrices);
        // SAFETY: both are contiguous and apart, and `rank_k` has compared their shapes.
        let on_gpu = |stream: &_| unsafe {
            blas::rank_k(stream, self.symmetry, self.factors, &a, &c, self.triangle.inner().transposed())
        };
        device.dispatch(self, touches, on_gpu, || unreachable!("only an array on a GPU gets this node"))
    }
}

impl fmt::Display for RankK {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("rank-k update")
    }
}
