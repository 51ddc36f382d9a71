//! The integer arithmetic that all the sorting kernels spell often.

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{
    Access, Axis, Binary, Compare, Coordinate, SharedArray, Shuffle, Type, Value, WARP_SIZE,
};

use crate::graph::codegen::split_index;

pub(super) const WARP: usize = WARP_SIZE as usize;

pub(super) trait Shorthands {
    /// `op` on `value` and a constant of its type.
    fn with(&mut self, op: Binary, value: Value, constant: usize) -> Value;
    /// Compares `value` with a constant of its type.
    fn is(&mut self, op: Compare, value: Value, constant: usize) -> Value;
    fn thread(&mut self) -> Value;
    fn shared_array(&mut self, ty: Type, len: usize) -> Value;
    /// The address of `array[index]`.
    fn cell(&mut self, array: Value, ty: Type, index: Value) -> Value;
    fn load_cell(&mut self, array: Value, ty: Type, index: Value) -> Value;
    fn store_cell(&mut self, array: Value, index: Value, value: Value);
    /// The sum of `value` over the block's earlier threads. All must get here.
    fn sum_before(&mut self, value: Value) -> Value;
}

impl Shorthands for Builder {
    fn with(&mut self, op: Binary, value: Value, constant: usize) -> Value {
        let constant = self.whole(self.ty(value), constant as i64);
        self.binary(op, value, constant)
    }

    fn is(&mut self, op: Compare, value: Value, constant: usize) -> Value {
        let constant = self.whole(self.ty(value), constant as i64);
        self.compare(op, value, constant)
    }

    fn thread(&mut self) -> Value {
        self.coordinate(Coordinate::Thread, Axis::X)
    }

    fn shared_array(&mut self, ty: Type, len: usize) -> Value {
        self.shared(SharedArray { bytes: ty.bytes() * len as u32, align: 16 })
    }

    fn cell(&mut self, array: Value, ty: Type, index: Value) -> Value {
        self.offset(array, index, ty.bytes() as usize)
    }

    fn load_cell(&mut self, array: Value, ty: Type, index: Value) -> Value {
        let cell = self.cell(array, ty, index);
        self.load(ty, cell.into(), Access::Plain)
    }

    fn store_cell(&mut self, array: Value, index: Value, value: Value) {
        let cell = self.cell(array, self.ty(value), index);
        self.store(cell.into(), value, Access::Plain);
    }

    fn sum_before(&mut self, value: Value) -> Value {
        let (ty, thread, warps) = (self.ty(value), self.thread(), self.kernel().block_len() / WARP_SIZE);
        let (warp, lane) = split_index(self, thread, WARP);
        let add_if_below = |b: &mut Self, sum, term, source: u32, own| {
            let (source, more) = (b.constant(source), b.add(sum, term));
            let is_below = b.compare(Compare::Lt, source, own);
            b.select(is_below, more, sum)
        };
        let through = (0..WARP_SIZE.ilog2()).fold(value, |sum, step| {
            let distance = self.constant(1u32 << step);
            let earlier = self.shuffle(Shuffle::Up, sum, distance);
            add_if_below(self, sum, earlier, (1 << step) - 1, lane)
        });
        let before = self.sub(through, value);
        if warps == 1 {
            return before;
        }
        let (totals, is_last) = (self.shared_array(ty, warps as usize), self.is(Compare::Eq, lane, WARP - 1));
        self.when(is_last, |b| b.store_cell(totals, warp, through));
        self.barrier();
        (0..warps - 1).fold(before, |sum, other| {
            let index = self.constant(other);
            let total = self.load_cell(totals, ty, index);
            add_if_below(self, sum, total, other, warp)
        })
    }
}
