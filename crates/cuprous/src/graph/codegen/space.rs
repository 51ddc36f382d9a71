//! The axes that a kernel runs over, as few as the operands' strides allow.

use smallvec::SmallVec;

use super::{Operand, VECTOR_BYTES};
use crate::array::{Lens, Strides};

/// Positions and offsets below this are counted in 32 bits. The margin is for a last block that sticks out.
const NARROW_LIMIT: usize = (1 << 31) - (1 << 20);

/// Some axes of a job, outermost first. None has length 1.
pub(crate) struct Space {
    pub(crate) lens: Lens,
    /// For each operand.
    pub(crate) strides: SmallVec<[Strides; 5]>,
}

/// What a kernel is told about an operand's strides in a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pattern {
    /// Bit `n` is set if the stride of axis `n` is 0, or 1. The others are parameters.
    pub(crate) zeros: u32,
    pub(crate) ones: u32,
    /// The offset is the position in the space itself.
    pub(crate) is_linear: bool,
    /// The first operand with the same strides. They share parameters, and so the arithmetic on them.
    pub(crate) like: usize,
}

impl Space {
    /// Takes `axes` in order, merging neighbours that every operand steps through as one.
    pub(crate) fn new(shape: &[usize], axes: &[usize], operands: &[Operand]) -> Self {
        let mut space =
            Self { lens: Lens::new(), strides: operands.iter().map(|_| Strides::new()).collect() };
        for &axis in axes.iter().filter(|&&axis| shape[axis] != 1) {
            let (mut len, own) = (shape[axis], operands.iter().map(|operand| operand.geometry.strides[axis]));
            let continues =
                |(outer, stride): (&Strides, isize)| outer.last() == Some(&stride.wrapping_mul(len as isize));
            if space.strides.iter().zip(own.clone()).all(continues) {
                len *= space.lens.pop().unwrap_or(1);
                space.strides.iter_mut().for_each(|strides| _ = strides.pop());
            }
            space.lens.push(len);
            space.strides.iter_mut().zip(own).for_each(|(strides, stride)| strides.push(stride));
        }
        space
    }

    /// Only these of its own `axes`.
    pub(crate) fn only(&self, axes: &[usize]) -> Self {
        let strides = self.strides.iter().map(|strides| axes.iter().map(|&axis| strides[axis]).collect());
        Self { lens: axes.iter().map(|&axis| self.lens[axis]).collect(), strides: strides.collect() }
    }

    pub(crate) fn len(&self) -> usize {
        self.lens.iter().product()
    }

    /// Whether positions, and every operand's offsets, fit in 32 bits.
    pub(crate) fn is_narrow(&self) -> bool {
        let reach = |strides: &Strides| -> usize {
            self.lens
                .iter()
                .zip(strides)
                .map(|(len, stride)| len.saturating_sub(1).saturating_mul(stride.unsigned_abs()))
                .fold(0, usize::saturating_add)
        };
        self.len() < NARROW_LIMIT && self.strides.iter().all(|strides| reach(strides) < NARROW_LIMIT)
    }

    pub(crate) fn inner_stride(&self, operand: usize) -> Option<isize> {
        self.strides[operand].last().copied()
    }

    pub(crate) fn pattern(&self, operand: usize) -> Pattern {
        let strides = &self.strides[operand];
        let mask = |wanted| {
            strides.iter().enumerate().map(|(axis, &stride)| u32::from(stride == wanted) << axis).sum()
        };
        let follows =
            |inner: isize, (&len, &stride): (&usize, &isize)| (stride == inner).then(|| inner * len as isize);
        Pattern {
            zeros: mask(0),
            ones: mask(1),
            is_linear: self.lens.iter().zip(strides).rev().try_fold(1, follows).is_some(),
            like: self.strides.iter().position(|other| other == strides).unwrap_or(operand),
        }
    }

    /// The [longest vector](Self::longest_vector) for which `lead` is aligned.
    pub(crate) fn vector_len(&self, operands: &[Operand], lead: usize, others: &[&Self]) -> usize {
        let aligned = self.alignment(operands, lead, others) / operands[lead].element.bytes.max(1);
        self.longest_vector(operands, lead).min(super::power_of_two_below(aligned))
    }

    /// How many neighbours along the innermost axis a thread can take at once: as many as make 16 bytes of
    /// the widest contiguous operand, if `lead` is contiguous and no group straddles two rows.
    pub(crate) fn longest_vector(&self, operands: &[Operand], lead: usize) -> usize {
        if self.inner_stride(lead) != Some(1) {
            return 1;
        }
        let contiguous =
            (0..operands.len()).filter(|&n| self.inner_stride(n) == Some(1) && operands[n].buffer.is_some());
        let widest = contiguous.map(|n| operands[n].element.bytes).max().unwrap_or(1).max(1);
        let row =
            if let [_, .., inner] = self.lens[..] { 1 << inner.trailing_zeros().min(8) } else { usize::MAX };
        super::power_of_two_below((VECTOR_BYTES / widest).min(row))
    }

    /// The power of two, up to 16, that divides the address of the start of every innermost row.
    pub(crate) fn alignment(&self, operands: &[Operand], operand: usize, others: &[&Self]) -> usize {
        let outer = self.strides[operand]
            .iter()
            .rev()
            .skip(1)
            .chain(others.iter().flat_map(|other| &other.strides[operand]));
        let Operand { element, jumps, .. } = operands[operand];
        let steps = outer
            .fold(jumps.unwrap_or(0), |bits, stride| bits | stride.unsigned_abs())
            .wrapping_mul(element.bytes);
        1 << (operands[operand].start() as usize | steps | VECTOR_BYTES).trailing_zeros()
    }
}

/// Orders `axes` so that `lead` moves least along the last.
pub(crate) fn in_memory_order(axes: impl Iterator<Item = usize>, lead: &Operand) -> Lens {
    let mut axes: Lens = axes.collect();
    axes.sort_by_key(|&axis| std::cmp::Reverse(lead.pace(lead.geometry.strides[axis])));
    axes
}
