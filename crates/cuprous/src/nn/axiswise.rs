//! Pooling as an expression, one axis after another: for the CPU, and for what cuDNN cannot do.

use crate::array::positions;
use crate::{Expr, Float, IntoExpr};

/// What pooling takes from each window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Statistic {
    Max,
    Mean,
}

/// The windows along one axis of the array, which has that `len`.
pub(super) struct Along {
    pub(super) axis: usize,
    pub(super) len: usize,
    pub(super) places: usize,
    pub(super) window: usize,
    pub(super) stride: usize,
    pub(super) padding: usize,
}

pub(super) struct Axiswise {
    pub(super) statistic: Statistic,
    /// From the last on, so that of equal maxima the first in row-major order wins.
    pub(super) axes: Vec<Along>,
}

impl Along {
    /// Where those `taps` of each window read. Padding stands for the nearest element, which is in the window too.
    fn reads<'a>(&self, places: Expr<'a, i64>, taps: Expr<'a, i64>) -> (Expr<'a, i64>, Expr<'a, bool>) {
        let wanted = places * self.stride as i64 + taps - self.padding as i64;
        let nearest = wanted.clamp(0, self.len as i64 - 1);
        (nearest.clone(), nearest.eq(wanted))
    }

    fn windows(&self) -> (Expr<'static, i64>, Expr<'static, bool>) {
        self.reads(positions(self.places).expand_dims(1), positions(self.window))
    }
}

impl Axiswise {
    /// The result; or with its gradient `dy`, that for `x`.
    pub(super) fn apply<'a, T: Float>(&self, x: Expr<'a, T>, dy: Option<Expr<'a, T>>) -> Expr<'a, T> {
        self.over(&self.axes, x, dy.as_ref())
    }

    fn over<'a, T: Float>(&self, axes: &[Along], x: Expr<'a, T>, dy: Option<&Expr<'a, T>>) -> Expr<'a, T> {
        let Some((along, rest)) = axes.split_first() else { return dy.cloned().unwrap_or(x) };
        let (x, (reads, is_inside), share) =
            (x.moveaxis(along.axis, -1), along.windows(), T::of(1.0 / along.window as f64));
        let windows = x.take(&reads, -1);
        let y = match self.statistic {
            Statistic::Max => windows.max_axis(-1),
            Statistic::Mean => is_inside.select(&windows, T::default()).sum_axis(-1) * share,
        };
        let inner = self.over(rest, y.moveaxis(-1, along.axis), dy);
        let (Some(_), Ok(shape)) = (dy, x.shape()) else { return inner };
        let (dy, zeros) = (inner.moveaxis(along.axis, -1), T::default().into_expr().broadcast_to(shape));
        let dx = match self.statistic {
            Statistic::Max => zeros.scatter_add_along_axis(
                along.reads(positions(along.places), windows.argmax_axis(-1)).0,
                -1,
                dy,
            ),
            Statistic::Mean => {
                zeros.scatter_add(reads, -1, is_inside.select(dy.expand_dims(-1) * share, T::default()))
            }
        };
        dx.moveaxis(-1, along.axis)
    }
}
