//! Chooses the elements to print.

use crate::array::Geometry;

/// An array of up to this many elements is printed whole.
const WHOLE_LIMIT: usize = 1000;
/// Three items from each end of four axes. Further axes show less, or the text would grow with the rank.
const EXCERPT_LIMIT: usize = 6 * 6 * 6 * 6;

pub(super) struct Excerpt {
    pub(super) axes: Vec<Shown>,
    /// The chosen elements, in the order of printing.
    pub(super) geometry: Geometry,
}

/// What is printed of one axis.
pub(super) struct Shown {
    pub(super) count: usize,
    /// How many items come before the `...`, if there is one.
    pub(super) gap: Option<usize>,
}

impl Excerpt {
    /// `whole` is not empty.
    pub(super) fn of(whole: &Geometry) -> Self {
        let is_small = whole.len() <= WHOLE_LIMIT;
        let (mut axes, mut steps, mut room) = (Vec::new(), Vec::new(), EXCERPT_LIMIT);
        for (&len, &stride) in whole.shape.iter().zip(&whole.strides).rev() {
            let (ends, per_end) = match room {
                _ if is_small || len <= room.min(6) => (1, len),
                6.. => (2, 3),
                2.. => (2, 1),
                _ => (1, 1),
            };
            let count = ends * per_end;
            room /= count;
            axes.push(Shown { count, gap: (count < len).then_some(per_end) });
            // The two ends are an axis of their own, so one strided copy fetches everything.
            steps.extend([(per_end, stride), (ends, stride * (len - per_end) as isize)]);
        }
        axes.reverse();
        let (shape, strides) = steps.into_iter().rev().filter(|&(len, _)| len > 1).unzip();
        Self { axes, geometry: Geometry { offset: whole.offset, shape, strides } }
    }
}
