//! Triangular systems, and the incomplete factorisation that makes two of them.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use cuprous_cuda::libraries::sparse::{self, Analysis, Format};

use super::entries::{Entries, describe};
use super::product::by_columns;
use super::{Csr, host};
use crate::array::exact;
use crate::device::{Argument, Mode, Touch, typed};
use crate::graph::{Edge, LibraryCall};
use crate::linalg::{Diagonal, Triangle};
use crate::parallel::each_chunk;
use crate::{Array, Device, Error, Expr, Inexact, Operand, Result};

/// One triangle of a sparse matrix, analysed for solving with it: see [`Csr::triangular`].
///
/// ```
/// use cuprous::linalg::{Diagonal, Triangle};
/// use cuprous::prelude::*;
///
/// # let dev = Device::auto()?;
/// let a = sparse::Csr::from_triplets(&dev, [2, 2], &[(0, 0, 2.0f64), (1, 0, 1.0), (1, 1, 4.0)])?;
/// let lower = a.triangular(Triangle::Lower, Diagonal::Stored)?;
/// let b = Array::from_slice(&dev, [2, 2], &[2.0, 4.0, 9.0, 2.0])?; // A right side in each column.
/// assert_eq!(lower.solve(&b).to_vec()?, [1.0, 2.0, 2.0, 0.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct Triangular<T> {
    substitution: Substitution,
    element: PhantomData<T>,
}

/// The node. Its inputs are the three lists, and a row for each right side.
#[derive(Clone)]
struct Substitution(Arc<System>);

struct System {
    /// On a GPU, with the memory that each solve writes.
    analysis: Option<Mutex<(Analysis, Array<u8>)>>,
    /// They also keep alive what the analysis points at.
    lists: Vec<Edge>,
    order: usize,
    triangle: Triangle,
    diagonal: Diagonal,
}

/// The incomplete LU factors of a sparse matrix: see [`Csr::ilu0`].
///
/// ```
/// # use cuprous::prelude::*;
/// # let dev = Device::auto()?;
/// let a = sparse::Csr::from_dense(Array::from_slice(&dev, [2, 2], &[2.0f64, 2.0, 1.0, 5.0])?)?;
/// let ilu = a.ilu0()?;
/// assert_eq!(ilu.factors().to_dense().to_vec()?, [2.0, 2.0, 0.5, 4.0]);
/// assert_eq!(ilu.solve(Array::from_slice(&dev, 2, &[6.0, 11.0])?).to_vec()?, [1.0, 2.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct Ilu<T: Inexact> {
    factors: Csr<T::Wide>,
    triangles: [Triangular<T::Wide>; 2],
}

#[track_caller]
fn order<T>(a: &Entries<T>) -> Result<usize> {
    match a.shape {
        [rows, columns] if rows == columns => Ok(rows),
        shape => {
            Err(Error::mismatch(format_args!("expected a square sparse matrix, but the shape is {shape:?}")))
        }
    }
}

/// Waits, and fails if any row `is_unfit`.
#[track_caller]
fn require(is_unfit: Expr<bool>, action: &str, fault: &str) -> Result<()> {
    if !is_unfit.any().item()? {
        return Ok(());
    }
    Err(Error::numerical(format_args!("cannot {action}: row {} {fault}", is_unfit.argmax().item()?)))
}

impl<T: Inexact> Csr<T> {
    /// Prepares to solve with that `triangle` of a square matrix, whose other entries do not count. It waits.
    ///
    /// ```
    /// use cuprous::linalg::{Diagonal, Triangle};
    /// use cuprous::prelude::*;
    ///
    /// # let dev = Device::auto()?;
    /// let a = sparse::Csr::from_triplets(&dev, [2, 2], &[(0, 1, 3.0f64), (1, 0, 99.0)])?;
    /// assert!(a.triangular(Triangle::Upper, Diagonal::Stored).is_err());
    /// let upper = a.triangular(Triangle::Upper, Diagonal::Unit)?;
    /// assert_eq!(upper.solve(Array::ones(&dev, 2)?).to_vec()?, [-2.0, 1.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    ///
    /// # Errors
    /// With [`Diagonal::Stored`], a zero on the diagonal.
    #[track_caller]
    pub fn triangular(&self, triangle: Triangle, diagonal: Diagonal) -> Result<Triangular<T>> {
        order(&self.0)?;
        if diagonal == Diagonal::Stored {
            require(self.diagonal().eq(T::default()), "solve with a triangle", "has a zero on the diagonal")?;
        }
        Triangular::new(&self.0.cast::<T::Wide>()?, triangle, diagonal)
    }

    /// ILU(0): the triangular factors that have entries only where this square matrix does, and whose product agrees
    /// with it there. It does not pivot. It waits.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let dev = Device::auto()?;
    /// // The factors of a tridiagonal matrix lose nothing, so one step is enough.
    /// let a = Array::from_slice(&dev, [3, 3], &[4.0f64, 1.0, 0.0, 2.0, 4.0, 1.0, 0.0, 2.0, 4.0])?;
    /// let (a, b, mut x) = (sparse::Csr::from_dense(&a)?, Array::ones(&dev, 3)?, Array::zeros(&dev, 3)?);
    /// let end = sparse::gmres(&a, &b, &mut x, &sparse::Options::new().preconditioner(&a.ilu0()?))?;
    /// assert_eq!(end.iterations, 1);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    ///
    /// # Errors
    /// A row with no entry on the diagonal, or whose pivot is zero or not finite.
    #[track_caller]
    pub fn ilu0(&self) -> Result<Ilu<T>> {
        const ACTION: &str = "find ILU(0)";
        order(&self.0)?;
        require(!self.0.diagonal().0, ACTION, "has no entry on the diagonal")?;
        let factors = self.0.cast::<T::Wide>()?;
        let lists @ [starts, columns, values] = factors.arguments();
        if values.len() > 0 {
            let touches = [starts.touch(Mode::Read), columns.touch(Mode::Read), values.touch(Mode::Write)];
            // SAFETY: the matrix is valid and has its diagonal, and these values are a copy that nothing else has.
            unsafe {
                let on_gpu = |stream: &_| sparse::ilu0(stream, &describe(Format::Csr, factors.shape, &lists));
                self.device().dispatch(&"ilu0", &touches, on_gpu, || {
                    host::ilu0::<T::Wide>(starts.slice(), columns.slice(), values.slice_mut())
                })?;
            }
        }
        let (_, pivots) = factors.diagonal();
        require(
            pivots.eq(T::Wide::default()) | !pivots.is_finite(),
            ACTION,
            "has a pivot that is zero or not finite",
        )?;
        let triangles = [
            Triangular::new(&factors, Triangle::Lower, Diagonal::Unit)?,
            Triangular::new(&factors, Triangle::Upper, Diagonal::Stored)?,
        ];
        Ok(Ilu { factors: Csr(factors.clone()), triangles })
    }
}

impl<T: Inexact> Triangular<T> {
    fn new(a: &Entries<T::Wide>, triangle: Triangle, diagonal: Diagonal) -> Result<Self> {
        let (device, lists, mut analysis, mut memory) = (a.major.device(), a.arguments(), None, None);
        if device.is_gpu() && a.len() > 0 {
            let allocate = |bytes: usize| {
                let made = memory.insert(Array::<u8>::unwritten(&device, &[bytes.max(1)]));
                made.as_ref().ok().map(|memory| Argument::of(memory).start())
            };
            let on_gpu = |stream: &_| {
                let matrix = describe(Format::Csr, a.shape, &lists);
                // SAFETY: the matrix is valid and square, and the system keeps it and the memory.
                unsafe { Analysis::new(stream, &matrix, triangle.inner(), diagonal.inner(), allocate) }
                    .map(|made| analysis = made)
            };
            device.dispatch(
                &"sparse triangular analysis",
                &lists.map(|list| list.touch(Mode::Read)),
                on_gpu,
                || (),
            )?;
        }
        let analysis = analysis.zip(memory.transpose()?).map(Mutex::new);
        let system = System { analysis, lists: a.edges()?, order: a.shape[0], triangle, diagonal };
        Ok(Self { substitution: Substitution(system.into()), element: PhantomData })
    }

    /// The `x` for which the triangle times `x` is `b`, which is one vector or some matrices.
    #[track_caller]
    pub fn solve<'a>(&self, b: impl Operand<'a, T>) -> Expr<'a, T> {
        Expr::<T::Wide>::new(self.substitution.solve(&Expr::<T>::new(exact(b)).cast::<T::Wide>())).cast()
    }
}

impl Substitution {
    #[track_caller]
    fn solve<W: Inexact>(&self, b: &Expr<W>) -> Result<Edge> {
        let System { lists, order, .. } = &*self.0;
        lists[0].require_beside(&b.edge()?)?;
        by_columns([*order; 2], b, |b, count| {
            // With no entries, it can only be the identity.
            if lists[2].len() == 0 {
                return b.edge();
            }
            let [rows] = Edge::library(
                self.clone(),
                [&lists[..], &[b.t().edge()?]].concat(),
                [(W::LAYOUT, [count, *order][..].into())],
            )?;
            Expr::<W>::new(Ok(rows)).t().edge()
        })
    }
}

impl PartialEq for Substitution {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl LibraryCall for Substitution {
    fn is_repeatable(&self) -> bool {
        false
    }

    fn run(
        &self,
        device: &Device,
        inputs: &[Argument],
        results: &[Argument],
        touches: &[Touch],
    ) -> Result<()> {
        let (&System { order, triangle, diagonal, .. }, b, x) = (&*self.0, inputs[3], results[0]);
        let Some(analysis) = &self.0.analysis else {
            return device.run_on_host(self, touches, || {
                // SAFETY: the lists are those of a valid matrix, and the dense ones are contiguous and apart.
                typed!(x.ty(), T => unsafe {
                    let a = host::Lists::<T>::of(inputs);
                    let b = b.slice();
                    each_chunk(x.slice_mut(), order, 1, |n, x| a.substitute(triangle, diagonal, &b[n * order..][..order], x));
                })
            });
        };
        let (analysis, memory) = &mut *analysis.lock().unwrap_or_else(PoisonError::into_inner);
        // As an overwrite, this orders the solves without passing one's failure to the next.
        let touches = [touches, &[Argument::of(memory).touch(Mode::Overwrite)]].concat();
        let on_gpu = |stream: &_| {
            (0..x.len() as isize)
                .step_by(order)
                // SAFETY: as on the CPU, and the touches put the queue behind all other work with the analysis.
                .try_for_each(|row| unsafe { analysis.solve(stream, b.at(row), x.at(row)) })
        };
        device.dispatch(self, &touches, on_gpu, || ())
    }
}

impl<T: Inexact> Ilu<T> {
    /// The `x` for which `l u x = b`, which is one vector or some matrices.
    #[track_caller]
    pub fn solve<'a>(&self, b: impl Operand<'a, T>) -> Expr<'a, T> {
        let [lower, upper] = &self.triangles;
        upper.solve(lower.solve(Expr::<T>::new(exact(b)).cast::<T::Wide>())).cast()
    }

    /// `u`, with `l` below the diagonal. The diagonal of `l` is ones.
    pub fn factors(&self) -> &Csr<T::Wide> {
        &self.factors
    }
}

impl fmt::Display for Substitution {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("sparse triangular solve")
    }
}

impl<T> fmt::Debug for Triangular<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let System { order, triangle, diagonal, .. } = *self.substitution.0;
        write!(f, "Triangular({triangle:?} of order {order}, {diagonal:?} diagonal)")
    }
}

impl<T: Inexact> fmt::Debug for Ilu<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Ilu").field(&self.factors).finish()
    }
}
