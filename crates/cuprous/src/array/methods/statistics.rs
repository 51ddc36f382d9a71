//! Variances and standard deviations.
//!
//! A guess at the mean is taken off each element. The sum of what is left then says how far out the guess was, which
//! corrects the sum of its squares. Both sums take one pass, as the parts of a complex number.

use cuprous_macros::for_arrays;

use crate::array::{AxisMap, Lens, resolve_reduced};
use crate::element::layout_of;
use crate::graph::{Edge, Reducer, SHORT_ROW};
use crate::{Axes, Complex, Element, Expr, Float, Number, Result, complex, keep};

/// The guess is the mean of one element in so many. Whichever those are, the square of its error is less than this
/// many variances, so the correction cancels four bits at worst.
const THINNING: usize = 16;

/// One generic block would give an associated type, which rustc cannot infer for an array of plain literals.
macro_rules! spreads {
    ($($(#[$about:meta])* $t:ty),*) => { $(
        $(#[$about])*
        #[for_arrays]
        impl<'a, T: Float> Expr<'a, $t> where $t: Element {
            /// The variance: the sum of squared distances from the mean, over the count less `correction`.
            ///
            /// `correction` is NumPy's `ddof`: 0 for a whole population, and 1 for a sample. A large mean costs no
            /// accuracy. Halves are computed in `f32`.
            #[track_caller]
            pub fn var(&self, correction: f64) -> Expr<'a, T> {
                Spread { axes: None, correction, is_root: false }.of(self.edge())
            }

            /// As [`var`](Self::var), along `axes` only.
            #[track_caller]
            pub fn var_axis(&self, axes: impl Axes, correction: f64) -> Expr<'a, T> {
                Spread { axes: Some(&axes), correction, is_root: false }.of(self.edge())
            }

            /// The standard deviation: the square root of [`var`](Self::var).
            #[track_caller]
            pub fn std(&self, correction: f64) -> Expr<'a, T> {
                Spread { axes: None, correction, is_root: true }.of(self.edge())
            }

            /// As [`std`](Self::std), along `axes` only.
            #[track_caller]
            pub fn std_axis(&self, axes: impl Axes, correction: f64) -> Expr<'a, T> {
                Spread { axes: Some(&axes), correction, is_root: true }.of(self.edge())
            }
        }
    )* };
}

spreads! {
    /// The spread of floats.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// let x = Array::from_slice(&Device::auto()?, [2, 2], &[1.0f64, 3.0, 7.0, 13.0])?;
    /// assert_eq!((x.var(0.0).item()?, x.var(1.0).item()?), (21.0, 28.0));
    /// assert_eq!(x.std(0.0).item()?, 21f64.sqrt());
    /// assert_eq!(x.var_axis(1, 1.0).to_vec()?, [2.0, 18.0]);
    /// assert_eq!(x.std_axis(0, 0.0).to_vec()?, [3.0, 5.0]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    T,
    /// The spread of complex numbers is real: it is that of their distances in the plane.
    ///
    /// ```
    /// use cuprous::{Complex, prelude::*};
    ///
    /// let z = Array::from_slice(&Device::auto()?, [2, 1], &[Complex::new(0.0f64, 0.0), Complex::new(6.0, 8.0)])?;
    /// assert_eq!((z.var(0.0).item()?, z.std(0.0).item()?), (25.0, 5.0));
    /// assert_eq!((z.var_axis(0, 1.0).to_vec()?, z.std_axis(1, 0.0).to_vec()?), (vec![50.0], vec![0.0, 0.0]));
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    Complex<T>
}

struct Spread<'x> {
    axes: Option<&'x dyn Axes>,
    correction: f64,
    is_root: bool,
}

impl Spread<'_> {
    #[track_caller]
    fn of<'a, T: Float>(&self, input: Result<Edge>) -> Expr<'a, T> {
        let spread = if size_of::<T>() == size_of::<f64>() {
            self.computed_in::<f64>(input)
        } else {
            self.computed_in::<f32>(input)
        };
        Expr::new(spread.map(|edge| edge.cast(layout_of::<T>())))
    }

    #[track_caller]
    fn computed_in<W: Float>(&self, input: Result<Edge>) -> Result<Edge>
    where
        Complex<W>: Number,
    {
        let input = input?;
        let variance = if input.element().scalar().is_some() {
            self.variance::<W>(Expr::new(Ok(input.cast(layout_of::<W>()))))?
        } else {
            let z = Expr::<Complex<W>>::new(Ok(input));
            self.variance(z.re())? + self.variance(z.im())?
        };
        if self.is_root { variance.sqrt().edge } else { variance.edge }
    }

    #[track_caller]
    fn variance<'a, W: Float>(&self, x: Expr<'a, W>) -> Result<Expr<'a, W>>
    where
        Complex<W>: Number,
    {
        let input = x.edge()?;
        let reduced = match self.axes {
            Some(axes) => resolve_reduced(axes, input.shape())?,
            None => (0..input.shape().len()).collect(),
        };
        let count: f64 = reduced.iter().map(|&axis| input.shape()[axis] as f64).product();
        let left = &x - Expr::<W>::new(Ok(sample(&input, &reduced))).mean_axis(keep(&reduced[..]));
        let terms = complex(&left, &left * &left).edge;
        let sums = Expr::<Complex<W>>::new(Edge::reduce(Reducer::Sum.into(), terms, self.axes));
        let (sum, squares) = (sums.re(), sums.im());
        let excess = &sum / W::of(count) * &sum;
        // Squares that overflow give infinity, and elements that are infinite give NaN.
        let total = (squares.is_infinite() & sum.is_finite()).select(&squares, &squares - excess);
        Ok(total.maximum(W::of(0.0)) / W::of((count - self.correction).clamp(0.0, f64::INFINITY)))
    }
}

/// The elements to guess the means from. A short row is read once however often it is reduced, so all of it counts.
fn sample(input: &Edge, reduced: &[usize]) -> Edge {
    let shape = input.shape();
    let long: Lens = (0..shape.len()).filter(|&axis| shape[axis] > 1).collect();
    let is_held = long.last().is_some_and(|last| reduced.contains(last))
        && reduced.iter().fold(1usize, |len, &axis| len.saturating_mul(shape[axis])) <= SHORT_ROW;
    match long.iter().find(|&&axis| reduced.contains(&axis) && shape[axis] >= THINNING) {
        Some(&axis) if !is_held => input.view(AxisMap::part(shape, axis, 0..shape[axis].div_ceil(THINNING))),
        _ => input.clone(),
    }
}
