//! Sums that a block keeps in shared memory, when many updates go to few elements.
//!
//! A block has several replicas of the result, and neighbouring threads use different ones. Each scalar of an element
//! has a plane of its own, in which replicas lie side by side, so those threads also use different banks.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::{AtomicOp, Constant, Type, Value};

use super::kernel::{Number, number};
use crate::Device;
use crate::device::MAX_STATIC_SHARED_BYTES;
use crate::graph::codegen::{THREADS, power_of_two_below};
use crate::graph::routines::emitter::{Emitter, Int, Table};

/// The most shared memory for several replicas. Six such blocks fit a multiprocessor of an H100.
const MAX_REPLICATED_BYTES: usize = 32 << 10;

/// With fewer updates for each element, global atomics seldom wait for each other.
const MIN_UPDATES_PER_ELEMENT: usize = 256;

/// How many updates a block takes, at least, for each sum that it clears and flushes.
const MIN_UPDATES_PER_SUM: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Replicas {
    /// In a block: a power of two.
    pub(super) count: usize,
    pub(super) bytes: usize,
    /// The most blocks.
    pub(super) blocks: usize,
}

impl Replicas {
    /// For that many `updates` of `len` elements, if it pays.
    pub(super) fn new(device: &Device, element: &Layout, len: usize, updates: usize) -> Option<Self> {
        let each = len
            .checked_mul(element.bytes.max(size_of::<u32>()))
            .filter(|each| (1..=MAX_STATIC_SHARED_BYTES).contains(each))?;
        if updates / len < MIN_UPDATES_PER_ELEMENT {
            return None;
        }
        let blocks = (updates / (len.max(THREADS) * MIN_UPDATES_PER_SUM)).clamp(1, device.resident_blocks());
        let affordable = updates / blocks / (len * MIN_UPDATES_PER_SUM);
        let count = power_of_two_below((MAX_REPLICATED_BYTES / each).min(affordable).min(THREADS));
        Some(Self { count, bytes: count * each, blocks })
    }
}

pub(super) struct Private<'e, 'b> {
    e: &'e Emitter<'b>,
    element: &'static Layout,
    /// The type of all sums. GPUs add only 32-bit integers in shared memory without a loop, so one of 64 bits has two.
    ty: Type,
    sums: Table<'e, 'b>,
    len: Int<'e, 'b>,
    replicas: Int<'e, 'b>,
}

impl<'e, 'b> Private<'e, 'b> {
    pub(super) fn cleared(e: &'e Emitter<'b>, element: &'static Layout) -> Self {
        let ty = element.leaves().first().map(|leaf| leaf.ty).filter(|ty| ty.is_float()).unwrap_or(Type::U32);
        let [len, replicas] = [Number::ResultLen, Number::Replicas].map(|n| number(e, n).to(Type::U32));
        let own = Self { e, element, ty, sums: e.dynamic_shared(Layout::of(ty)), len, replicas };
        e.count(e.thread(), len * replicas * own.planes(), THREADS, |n| {
            own.sums.set(n, &[own.nothing().value])
        });
        e.barrier();
        own
    }

    fn planes(&self) -> usize {
        self.element.bytes.div_ceil(self.ty.bytes() as usize)
    }

    fn is_split(&self) -> bool {
        self.ty == Type::U32 && self.planes() == 2
    }

    /// Adding it changes no number, not even `-0.0`.
    fn nothing(&self) -> Int<'e, 'b> {
        let ty = self.ty;
        self.e.make(|b| b.constant(if ty.is_float() { Constant::from_f64(ty, -0.0) } else { 0u32.into() }))
    }

    fn slot(&self, plane: usize, offset: Int<'e, 'b>, replica: Int<'e, 'b>) -> Int<'e, 'b> {
        (self.len * plane + offset) * self.replicas + (replica & (self.replicas - 1))
    }

    pub(super) fn add(&self, offset: Int<'e, 'b>, value: &[Value]) {
        let e = self.e;
        let add = |plane, part: Int| {
            let address = self.sums.address(self.slot(plane, offset, e.thread()));
            e.make(|b| b.atomic(AtomicOp::Add, address, &[part.value]))
        };
        for (plane, &scalar) in value.iter().enumerate() {
            let part = e.of(scalar).to(self.ty);
            let before = add(plane, part);
            if self.is_split() {
                let high = (e.of(scalar) >> 32).to(Type::U32) + (before + part).lt(part);
                e.when(high.ne(0), || add(1, high));
            }
        }
    }

    /// Adds the block's sums to `result`.
    pub(super) fn flush(&self, result: Table) {
        let e = self.e;
        e.barrier();
        e.count(e.thread(), self.len, THREADS, |offset| {
            for (plane, leaf) in self.element.leaves().into_iter().enumerate() {
                let nothing = self.nothing().to(leaf.ty);
                let total = e.cells(&[nothing.value]);
                // Each thread starts at another replica, and so in another bank.
                e.count(offset, offset + self.replicas, 1, |replica| {
                    let part = |plane| e.of(self.sums.get(self.slot(plane, offset, replica))[0]).to(leaf.ty);
                    let sum = if self.is_split() { part(0) | (part(1) << 32) } else { part(plane) };
                    total.set(&[(total.int() + sum).value]);
                });
                let [bits, unchanged] =
                    [total.int(), nothing].map(|sum| e.make(|b| b.bitcast(leaf.ty.unsigned(), sum.value)));
                let (address, total) = (result.address(offset).plus(leaf.offset as u32), total.get());
                e.when(bits.ne(unchanged), || e.make(|b| b.atomic(AtomicOp::Add, address, &total)));
            }
        });
    }
}
