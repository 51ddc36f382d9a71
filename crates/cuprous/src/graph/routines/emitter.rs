//! The IR builder with Rust's operators, for generators that are mostly arithmetic on positions.

use std::cell::RefCell;
use std::ops;

use cuprous_compiler::build::{Builder, Layout, Variable};
use cuprous_compiler::ir::{
    Access, Address, AtomicOp, Axis, Binary, Compare, Coordinate, SharedArray, Shuffle, Type, Unary, Value,
};

use crate::graph::codegen::{
    Addressing, CACHE_LINE_BYTES, Cursor, Leaves, Param, Params, VECTOR_BYTES, WARP,
};

pub(super) struct Emitter<'b>(RefCell<(&'b mut Builder, &'b mut Params)>);

/// An integer or a condition in the kernel. The right side of an operator is converted to the type of the left.
#[derive(Clone, Copy)]
pub(super) struct Int<'e, 'b> {
    e: &'e Emitter<'b>,
    pub(super) value: Value,
}

/// Scalars that loops and branches may change.
pub(super) struct Cells<'e, 'b>(&'e Emitter<'b>, Vec<Variable>);

/// Elements in global or shared memory. The first is aligned for any access.
#[derive(Clone, Copy)]
pub(super) struct Table<'e, 'b> {
    start: Int<'e, 'b>,
    element: &'static Layout,
    access: Access,
}

impl<'b> Emitter<'b> {
    pub(super) fn new(b: &'b mut Builder, params: &'b mut Params) -> Self {
        Self(RefCell::new((b, params)))
    }

    /// Lends out the builder. `work` must not use the emitter.
    pub(super) fn with<R>(&self, work: impl FnOnce(&mut Builder, &mut Params) -> R) -> R {
        let (b, params) = &mut *self.0.borrow_mut();
        work(b, params)
    }

    pub(super) fn of(&self, value: Value) -> Int<'_, 'b> {
        Int { e: self, value }
    }

    pub(super) fn make(&self, value: impl FnOnce(&mut Builder) -> Value) -> Int<'_, 'b> {
        self.of(self.with(|b, _| value(b)))
    }

    pub(super) fn whole(&self, ty: Type, n: usize) -> Int<'_, 'b> {
        self.make(|b| b.whole(ty, n as i64))
    }

    pub(super) fn truth(&self, holds: bool) -> Int<'_, 'b> {
        self.make(|b| b.constant(holds))
    }

    pub(super) fn coordinate(&self, coordinate: Coordinate) -> Int<'_, 'b> {
        self.make(|b| b.coordinate(coordinate, Axis::X))
    }

    pub(super) fn thread(&self) -> Int<'_, 'b> {
        self.coordinate(Coordinate::Thread)
    }

    /// In a block.
    pub(super) fn threads(&self) -> usize {
        self.with(|b, _| b.kernel().block_len()) as usize
    }

    /// Numbers the blocks in the order in which they get here, with a `u32` counter. It has a barrier.
    pub(super) fn ticket(&self, counter: Address) -> Int<'_, 'b> {
        let ([zero, one], mailbox) =
            ([0, 1].map(|n| self.whole(Type::U32, n)), self.shared(Layout::of(Type::U32), 1));
        self.when(self.thread().eq(0), || {
            mailbox.set(zero, &[self.with(|b, _| b.atomic(AtomicOp::Add, counter, &[one.value]))])
        });
        self.barrier();
        mailbox.int(zero)
    }

    pub(super) fn param(&self, param: Param, ty: Type) -> Int<'_, 'b> {
        self.of(self.with(|b, params| params.get(b, param, ty)))
    }

    /// The cursor at these positions, one for each space.
    pub(super) fn seek(&self, addressing: &Addressing, positions: &[Int]) -> Cursor {
        let positions: Vec<Value> =
            positions.iter().map(|position| position.to(addressing.index_type()).value).collect();
        self.with(|b, params| {
            let start = addressing.start(b, params);
            (0..)
                .zip(positions)
                .fold(start, |at, (space, position)| addressing.seek(b, params, &at, space, position))
        })
    }

    pub(super) fn scratch(&self, n: usize, element: &'static Layout, access: Access) -> Table<'_, 'b> {
        Table { start: self.param(Param::Scratch(n), Type::GlobalPtr), element, access }
    }

    pub(super) fn shared(&self, element: &'static Layout, len: usize) -> Table<'_, 'b> {
        let array = SharedArray { bytes: (element.bytes * len) as u32, align: VECTOR_BYTES as u32 };
        Table { start: self.make(|b| b.shared(array)), element, access: Access::Plain }
    }

    pub(super) fn dynamic_shared(&self, element: &'static Layout) -> Table<'_, 'b> {
        let start = self.make(|b| b.pure(cuprous_compiler::ir::Op::DynamicShared));
        Table { start, element, access: Access::Plain }
    }

    pub(super) fn barrier(&self) {
        self.with(|b, _| b.barrier());
    }

    pub(super) fn cells(&self, initial: &[Value]) -> Cells<'_, 'b> {
        Cells(self, self.with(|b, _| initial.iter().map(|&value| b.variable(value)).collect()))
    }

    /// Emits `body` to run only if `condition` holds. No value may leave it but through cells.
    pub(super) fn when<R>(&self, condition: Int, body: impl FnOnce() -> R) -> R {
        self.with(|b, _| {
            let after = b.begin_block();
            b.jump_unless(condition.value, after);
        });
        let outcome = body();
        self.with(|b, _| b.end());
        outcome
    }

    /// Emits one body for where `condition` holds, and one for elsewhere.
    pub(super) fn either(&self, condition: Int, yes: impl FnOnce(), no: impl FnOnce()) {
        let after = self.with(|b, _| b.begin_block());
        self.when(condition, || {
            yes();
            self.with(|b, _| b.jump(after, &[]));
        });
        no();
        self.with(|b, _| b.end());
    }

    /// Emits `body` to run for as long as `condition` holds.
    pub(super) fn repeat_while<R>(&self, condition: impl FnOnce() -> Value, body: impl FnOnce() -> R) -> R {
        let after = self.with(|b, _| b.begin_block());
        self.with(|b, _| b.begin_loop(&[]));
        let goes_on = condition();
        self.with(|b, _| b.jump_unless(goes_on, after));
        let outcome = body();
        self.with(|b, _| [b.end(), b.end()]);
        outcome
    }

    /// Emits `body` to run on `start`, `start + step` and so on, below `end`. The sum must not wrap.
    pub(super) fn count<'e, R>(
        &'e self,
        start: Int<'e, 'b>,
        end: impl Term,
        step: impl Term,
        body: impl FnOnce(Int<'e, 'b>) -> R,
    ) -> R {
        let counter = self.cells(&[start.value]);
        let turn = || {
            let n = counter.int();
            let outcome = body(n);
            counter.set(&[(n + step).value]);
            outcome
        };
        self.repeat_while(|| counter.int().lt(end).value, turn)
    }
}

impl<'e, 'b> Cells<'e, 'b> {
    pub(super) fn get(&self) -> Leaves {
        self.0.with(|b, _| self.1.iter().map(|&variable| b.read(variable)).collect())
    }

    /// The only one.
    pub(super) fn int(&self) -> Int<'e, 'b> {
        self.0.make(|b| b.read(self.1[0]))
    }

    pub(super) fn set(&self, values: &[Value]) {
        self.0
            .with(|b, _| self.1.iter().zip(values).for_each(|(&variable, &value)| b.write(variable, value)));
    }
}

impl<'e, 'b> Table<'e, 'b> {
    /// The elements from `index` on. Unlike a sum of indices, a constant index into them costs no instruction.
    pub(super) fn skip(self, index: Int) -> Self {
        Self { start: self.start.e.of(self.address(index).pointer), ..self }
    }

    /// An element that is one integer.
    pub(super) fn int(self, index: Int) -> Int<'e, 'b> {
        self.start.e.of(self.get(index)[0])
    }

    /// Has the block start to bring the first `len` elements into the cache.
    pub(super) fn prefetch(self, len: Int<'e, 'b>) {
        let (e, line) = (self.start.e, CACHE_LINE_BYTES.div_ceil(self.element.bytes));
        e.count(e.thread() * line, len, e.threads() * line, |index| {
            let address = self.address(index);
            e.with(|b, _| b.prefetch(address));
        });
    }

    /// Adds atomically, and gives what was there.
    pub(super) fn fetch_add(self, index: Int, term: Int) -> Int<'e, 'b> {
        let address = self.address(index);
        self.start.e.make(|b| b.atomic(AtomicOp::Add, address, &[term.value]))
    }

    pub(super) fn address(self, index: Int) -> Address {
        self.start.e.make(|b| b.offset(self.start.value, index.value, self.element.bytes)).value.into()
    }

    pub(super) fn get(self, index: Int) -> Leaves {
        self.load(index, 1).concat()
    }

    pub(super) fn set(self, index: Int, element: &[Value]) {
        self.store(index, &[element.to_vec()]);
    }

    /// Reads `count` elements. `index` is a multiple of that.
    pub(super) fn load(self, index: Int, count: usize) -> Vec<Leaves> {
        let (address, align) = (self.address(index), self.element.bytes * count);
        let scalars =
            self.start.e.with(|b, _| b.load_elements(self.element, count, address, align, self.access));
        let each = scalars.len() / count;
        (0..count).map(|n| scalars[n * each..][..each].to_vec()).collect()
    }

    /// Writes `elements`. `index` is a multiple of their number.
    pub(super) fn store(self, index: Int, elements: &[Leaves]) {
        let (address, count) = (self.address(index), elements.len());
        let align = self.element.bytes * count;
        self.start.e.with(|b, _| b.store_elements(self.element, count, address, align, &elements.concat()));
    }
}

/// The right side of an operator.
pub(super) trait Term: Copy {
    fn as_type(self, b: &mut Builder, ty: Type) -> Value;
}

impl Term for usize {
    fn as_type(self, b: &mut Builder, ty: Type) -> Value {
        b.whole(ty, self as i64)
    }
}

impl Term for Int<'_, '_> {
    fn as_type(self, b: &mut Builder, ty: Type) -> Value {
        b.convert(ty, self.value)
    }
}

impl Int<'_, '_> {
    fn beside(self, other: impl Term, op: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Self {
        self.e.make(|b| {
            let other = other.as_type(b, b.ty(self.value));
            op(b, self.value, other)
        })
    }

    pub(super) fn to(self, ty: Type) -> Self {
        self.e.make(|b| b.convert(ty, self.value))
    }

    pub(super) fn unary(self, op: Unary) -> Self {
        self.e.make(|b| b.unary(op, self.value))
    }

    /// That of another lane.
    pub(super) fn shuffle(self, mode: Shuffle, lane: impl Term) -> Self {
        self.e.make(|b| {
            let lane = lane.as_type(b, Type::U32);
            b.shuffle(mode, self.value, lane)
        })
    }

    /// The sum over the warp's lanes, up to and including this one.
    pub(super) fn sum_through_lane(self) -> Self {
        let (lane, distances) = (self.e.thread() % WARP, (0..WARP.ilog2()).map(|bit| 1usize << bit));
        distances.fold(self, |sum, distance| {
            lane.lt(distance).select(sum, sum + sum.shuffle(Shuffle::Up, distance))
        })
    }

    pub(super) fn min(self, other: impl Term) -> Self {
        self.beside(other, |b, x, y| b.binary(Binary::Min, x, y))
    }

    pub(super) fn lt(self, other: impl Term) -> Self {
        self.beside(other, |b, x, y| b.compare(Compare::Lt, x, y))
    }

    pub(super) fn le(self, other: impl Term) -> Self {
        self.beside(other, |b, x, y| b.compare(Compare::Le, x, y))
    }

    pub(super) fn eq(self, other: impl Term) -> Self {
        self.beside(other, |b, x, y| b.compare(Compare::Eq, x, y))
    }

    pub(super) fn ne(self, other: impl Term) -> Self {
        self.beside(other, |b, x, y| b.compare(Compare::Ne, x, y))
    }

    pub(super) fn select(self, yes: Self, no: impl Term) -> Self {
        yes.beside(no, |b, yes, no| b.select(self.value, yes, no))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident;)*) => { $(
        impl<R: Term> ops::$trait<R> for Int<'_, '_> {
            type Output = Self;
            fn $method(self, other: R) -> Self {
                self.beside(other, |b, x, y| b.binary(Binary::$op, x, y))
            }
        }
    )* };
}

operators! {
    Add add Add; Sub sub Sub; Mul mul Mul; Div div Div; Rem rem Rem;
    BitAnd bitand And; BitOr bitor Or; BitXor bitxor Xor; Shl shl Shl; Shr shr Shr;
}
