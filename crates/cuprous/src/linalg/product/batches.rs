//! Splits a product with any batch axes into runs of matrices that are evenly spaced.

use smallvec::SmallVec;

use crate::array::Geometry;

/// An axis of the batch, with the stride of `a`, `b` and `c` along it.
type Axis = (usize, [isize; 3]);

/// `c = a b`. Everything counts elements.
#[derive(Debug, PartialEq)]
pub(super) struct Batches {
    /// `m`, `k` and `n`.
    pub(super) sizes: [usize; 3],
    /// For each operand, the strides of its rows and its columns.
    pub(super) strides: [[isize; 2]; 3],
    /// The axis that one run covers.
    pub(super) run: Axis,
    others: SmallVec<[Axis; 2]>,
}

impl Batches {
    /// The batch axes of `a` and `b` broadcast to those of `c`, which is contiguous and not empty.
    pub(super) fn new(operands: [&Geometry; 3]) -> Self {
        let from_end = |geometry: &Geometry, back: usize| match geometry.shape.len().checked_sub(back) {
            Some(axis) if geometry.shape[axis] > 1 => (geometry.shape[axis], geometry.strides[axis]),
            _ => (1, 0),
        };
        let along = |back| (from_end(operands[2], back).0, operands.map(|own| from_end(own, back).1));
        let ((rows, down), (n, across), (k, _)) = (along(2), along(1), from_end(operands[0], 1));
        // As the rows of `c` go, `b` stays where it is. So a batch that shares `b` may be more rows.
        let mut axes = SmallVec::<[Axis; 2]>::from_slice(&[(rows, [down[0], 0, down[2]])]);
        for (len, strides) in (3..=operands[2].shape.len()).map(along).filter(|&(len, _)| len > 1) {
            match axes.last_mut() {
                Some(inner @ (1, _)) if strides[1] == 0 && strides[0] >= k as isize && across[0] <= 1 => {
                    *inner = (len, strides)
                }
                Some((inner_len, inner))
                    if *inner_len > 1 && inner.map(|stride| stride * *inner_len as isize) == strides =>
                {
                    *inner_len *= len
                }
                _ => axes.push((len, strides)),
            }
        }
        let (m, [of_a, _, of_c]) = axes.remove(0);
        let longest = (0..axes.len()).max_by_key(|&n| axes[n].0);
        Self {
            sizes: [m, k, n],
            strides: [[of_a, across[0]], [down[1], across[1]], [of_c, across[2]]],
            run: longest.map_or((1, [0; 3]), |n| axes.remove(n)),
            others: axes,
        }
    }

    pub(super) fn runs(&self) -> usize {
        self.others.iter().map(|&(len, _)| len).product()
    }

    /// Where that run starts in each operand.
    pub(super) fn offsets(&self, mut run: usize) -> [isize; 3] {
        self.others.iter().fold([0; 3], |offsets, &(len, strides)| {
            let index = (run % len) as isize;
            run /= len;
            [0, 1, 2].map(|own| offsets[own] + index * strides[own])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(shapes: [&[usize]; 3]) -> ([usize; 3], usize, usize) {
        let batches = Batches::new(shapes.map(Geometry::contiguous).each_ref());
        (batches.sizes, batches.run.0, batches.runs())
    }

    #[test]
    fn a_batch_takes_as_few_calls_as_its_strides_allow() {
        assert_eq!(of([&[7, 6, 2, 3], &[3, 4], &[7, 6, 2, 4]]), ([84, 3, 4], 1, 1));
        assert_eq!(of([&[7, 1, 3], &[3, 4], &[7, 1, 4]]), ([7, 3, 4], 1, 1));
        assert_eq!(of([&[7, 6, 2, 3], &[7, 6, 3, 4], &[7, 6, 2, 4]]), ([2, 3, 4], 42, 1));
        assert_eq!(of([&[2, 3], &[7, 6, 3, 4], &[7, 6, 2, 4]]), ([2, 3, 4], 42, 1));
        assert_eq!(of([&[7, 1, 2, 3], &[6, 3, 4], &[7, 6, 2, 4]]), ([2, 3, 4], 7, 6));
    }
}
