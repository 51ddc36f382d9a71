//! Loads, stores and atomics.

use super::{Builder, Known, Layout, Leaf};
use crate::ir::{Access, Address, AtomicOp, Op, Stmt, Type, Value, Values};

/// The most bytes that one access moves.
const WIDEST: usize = 16;

/// The type that stands for `ty` in memory.
pub(super) fn stored(ty: Type) -> Type {
    if ty == Type::Bool { Type::U8 } else { ty }
}

impl Builder {
    /// `pointer + index * stride` bytes.
    pub fn offset(&mut self, pointer: Value, index: Value, stride: usize) -> Value {
        self.pure(Op::Offset { pointer, index, stride: u32::try_from(stride).unwrap_or(u32::MAX) })
    }

    /// Reads one scalar.
    pub fn load(&mut self, ty: Type, address: Address, access: Access) -> Value {
        let loaded = self.load_run(stored(ty), 1, address, access)[0];
        self.decode(loaded, ty)
    }

    /// Writes one scalar.
    pub fn store(&mut self, address: Address, value: Value, access: Access) {
        let encoded = self.convert(stored(self.ty(value)), value);
        self.store_run(address, &[encoded], access);
    }

    /// Reads the scalars of `count` consecutive elements, in accesses as wide as `align` allows.
    pub fn load_elements(
        &mut self,
        layout: &Layout,
        count: usize,
        address: Address,
        align: usize,
        access: Access,
    ) -> Vec<Value> {
        let leaves = repeated_leaves(layout, count);
        let mut values = Vec::with_capacity(leaves.len());
        for run in runs(&leaves, align) {
            let Leaf { offset, ty } = run[0];
            for loaded in self.load_run(stored(ty), run.len(), address.plus(offset as u32), access) {
                values.push(self.decode(loaded, ty));
            }
        }
        values
    }

    /// Writes the scalars of consecutive elements, in accesses as wide as `align` allows.
    pub fn store_elements(
        &mut self,
        layout: &Layout,
        count: usize,
        address: Address,
        align: usize,
        values: &[Value],
    ) {
        let leaves = repeated_leaves(layout, count);
        let mut values = values.iter();
        for run in runs(&leaves, align) {
            let Leaf { offset, ty } = run[0];
            let encoded: Values =
                values.by_ref().take(run.len()).map(|&value| self.convert(stored(ty), value)).collect();
            self.store_run(address.plus(offset as u32), &encoded, Access::Plain);
        }
    }

    pub(crate) fn load_run(&mut self, ty: Type, count: usize, address: Address, access: Access) -> Values {
        let address = self.simplest(address);
        let parts = (0..count as u32).map(|n| Known::Loaded(address.plus(n * ty.bytes()), ty));
        if access == Access::ReadOnly
            && let Some(earlier) = parts.clone().map(|part| self.known.get(&part).copied()).collect()
        {
            return earlier;
        }
        let results: Values = (0..count).map(|_| self.fresh(ty)).collect();
        self.emit(Stmt::Load { results: results.clone(), address, access });
        if access == Access::ReadOnly {
            parts.zip(&results).for_each(|(part, &result)| self.learn(part, result));
        }
        results
    }

    pub(crate) fn store_run(&mut self, address: Address, values: &[Value], access: Access) {
        let address = self.simplest(address);
        self.emit(Stmt::Store { address, values: values.into(), access });
    }

    pub(super) fn decode(&mut self, loaded: Value, ty: Type) -> Value {
        if ty == Type::Bool { self.convert(ty, loaded) } else { loaded }
    }

    /// Moves constant steps from the pointer into the instruction, where they are free.
    pub(crate) fn simplest(&self, mut address: Address) -> Address {
        while let Some(Op::Offset { pointer, index, stride }) = self.definition(address.pointer) {
            let total =
                self.integer(index).map(|index| index * i128::from(stride) + i128::from(address.offset));
            match total.and_then(|total| i32::try_from(total).ok()) {
                Some(offset) => address = Address { pointer, offset },
                None => break,
            }
        }
        address
    }

    /// Starts to bring the global memory at `address` into the cache.
    pub fn prefetch(&mut self, address: Address) {
        self.emit(Stmt::Prefetch { address: self.simplest(address) });
    }

    /// Updates memory in one step, and gives what it held before.
    pub fn atomic(&mut self, op: AtomicOp, address: Address, operands: &[Value]) -> Value {
        let (result, address) = (self.fresh(self.ty(operands[0])), self.simplest(address));
        self.emit(Stmt::Atomic { result, op, address, operands: operands.into() });
        result
    }
}

fn repeated_leaves(layout: &Layout, count: usize) -> Vec<Leaf> {
    let one = layout.leaves();
    let nth =
        |n: usize| one.iter().map(move |leaf| Leaf { offset: n * layout.bytes + leaf.offset, ty: leaf.ty });
    (0..count).flat_map(nth).collect()
}

/// Splits `leaves` into the longest runs that one aligned access can move.
fn runs(mut leaves: &[Leaf], align: usize) -> impl Iterator<Item = &[Leaf]> {
    std::iter::from_fn(move || {
        let &Leaf { offset, ty } = leaves.first()?;
        let size = ty.bytes() as usize;
        let aligned_to = 1 << (offset | align | WIDEST).trailing_zeros();
        let follows = |&(n, leaf): &(usize, &Leaf)| *leaf == Leaf { offset: offset + n * size, ty };
        let longest = leaves.iter().take((aligned_to / size).max(1)).enumerate().take_while(follows).count();
        leaves.split_off(..1 << longest.ilog2())
    })
}
