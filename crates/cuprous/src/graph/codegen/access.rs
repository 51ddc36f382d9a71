//! From a position in a kernel's spaces to the operands' elements there.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Access, Binary, Type, Value};
use smallvec::SmallVec;

use super::Operand;
use super::params::{Param, Params};
use super::space::{Pattern, Space};
use crate::device::Mode;

/// The scalars of one element.
pub(crate) type Leaves = Vec<Value>;

/// All that a kernel knows about its operands when it is generated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Addressing {
    /// Positions and offsets have 32 bits.
    is_narrow: bool,
    /// The rank of each space.
    ranks: SmallVec<[usize; 2]>,
    /// The space along whose innermost axis a thread takes several neighbours, and how many.
    vector_space: usize,
    pub(crate) vector_len: usize,
    operands: SmallVec<[Known; 5]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Known {
    element: &'static Layout,
    /// `None` if it has no buffer.
    access: Option<Access>,
    /// For each space.
    patterns: SmallVec<[Pattern; 2]>,
    /// Of the first of a thread's neighbours, if they are contiguous.
    align: usize,
}

/// For each operand, a pointer; or, if it has no buffer, the `i64` that is its element.
#[derive(Clone)]
pub(crate) struct Cursor(Vec<Value>);

impl Cursor {
    pub(crate) fn place(&self, operand: usize) -> Value {
        self.0[operand]
    }
}

impl Addressing {
    /// A thread takes `vector_len` neighbours along the innermost axis of that one of `spaces`.
    pub(crate) fn new(
        operands: &[Operand],
        spaces: &[&Space],
        vector_space: usize,
        vector_len: usize,
    ) -> Self {
        let mut across = SmallVec::<[&Space; 3]>::from(spaces);
        let along = across.remove(vector_space);
        let know = |(n, operand): (usize, &Operand)| {
            let is_written = |buffer| {
                let is_same = |other: &&Operand| other.buffer.is_some_and(|own| std::ptr::eq(own, buffer));
                operands.iter().filter(is_same).any(|other| other.mode != Mode::Read)
            };
            let vector_bytes = vector_len * operand.element.bytes;
            let is_contiguous = along.inner_stride(n).is_none_or(|stride| stride == 1);
            let found = if is_contiguous { along.alignment(operands, n, &across) | vector_bytes } else { 1 };
            Known {
                element: operand.element,
                access: operand
                    .buffer
                    .map(|buffer| if is_written(buffer) { Access::Plain } else { Access::ReadOnly }),
                patterns: spaces.iter().map(|space| space.pattern(n)).collect(),
                align: (1 << found.trailing_zeros()).max(operand.element.align),
            }
        };
        Self {
            is_narrow: spaces.iter().all(|space| space.is_narrow()),
            ranks: spaces.iter().map(|space| space.lens.len()).collect(),
            vector_space,
            vector_len,
            operands: operands.iter().enumerate().map(know).collect(),
        }
    }

    /// The type of positions.
    pub(crate) fn index_type(&self) -> Type {
        if self.is_narrow { Type::U32 } else { Type::U64 }
    }

    /// A constant position.
    pub(crate) fn index(&self, b: &mut Builder, n: usize) -> Value {
        b.whole(self.index_type(), n as i64)
    }

    /// `a * scale + c`, on positions.
    pub(crate) fn scaled_sum(&self, b: &mut Builder, a: Value, scale: usize, c: Value) -> Value {
        let scale = self.index(b, scale);
        let product = b.mul(a, scale);
        b.add(product, c)
    }

    pub(crate) fn element(&self, operand: usize) -> &'static Layout {
        self.operands[operand].element
    }

    /// Whether it is in memory, where a thread's neighbours lie side by side.
    pub(crate) fn is_contiguous(&self, operand: usize) -> bool {
        let (known, inner) = (&self.operands[operand], self.ranks[self.vector_space].checked_sub(1));
        known.access.is_some()
            && inner.is_some_and(|inner| known.patterns[self.vector_space].ones >> inner == 1)
    }

    pub(crate) fn operand_count(&self) -> usize {
        self.operands.len()
    }

    /// The cursor at the first position of every space.
    pub(crate) fn start(&self, b: &mut Builder, params: &mut Params) -> Cursor {
        let start = |(operand, known): (usize, &Known)| {
            params.get(
                b,
                Param::Start { operand },
                if known.access.is_some() { Type::GlobalPtr } else { Type::I64 },
            )
        };
        Cursor(self.operands.iter().enumerate().map(start).collect())
    }

    /// `from`, moved to that `position` of `space`.
    pub(crate) fn seek(
        &self,
        b: &mut Builder,
        params: &mut Params,
        from: &Cursor,
        space: usize,
        position: Value,
    ) -> Cursor {
        let coordinates = self.coordinates(b, params, space, position);
        let mut seek = |operand: usize| {
            let mut offset = position;
            if !self.operands[operand].patterns[space].is_linear {
                offset = self.index(b, 0);
                for (axis, &coordinate) in coordinates.iter().enumerate() {
                    let stride = self.stride(b, params, space, axis, operand);
                    let step = b.mul(coordinate, stride);
                    offset = b.add(offset, step);
                }
            }
            self.moved(b, operand, from.0[operand], offset)
        };
        Cursor((0..self.operands.len()).map(&mut seek).collect())
    }

    /// Moves one operand of `at` by a `u64` number of elements, which is a multiple of the vector's length.
    pub(crate) fn skip(&self, b: &mut Builder, at: &mut Cursor, operand: usize, elements: Value) {
        at.0[operand] = b.offset(at.0[operand], elements, self.operands[operand].element.bytes);
    }

    fn coordinates(&self, b: &mut Builder, params: &mut Params, space: usize, position: Value) -> Vec<Value> {
        let mut coordinates = vec![position; self.ranks[space]];
        for axis in (1..self.ranks[space]).rev() {
            let (rest, len) =
                (coordinates[axis], params.get(b, Param::Len { space, axis }, self.index_type()));
            let quotient = if self.is_narrow {
                let [multiplier, shift] = [Param::Multiplier { space, axis }, Param::Shift { space, axis }]
                    .map(|param| params.get(b, param, Type::U32));
                let high = b.binary(Binary::MulHigh, rest, multiplier);
                let sum = b.add(high, rest);
                b.binary(Binary::Shr, sum, shift)
            } else {
                b.binary(Binary::Div, rest, len)
            };
            let whole_rows = b.mul(quotient, len);
            (coordinates[axis - 1], coordinates[axis]) = (quotient, b.sub(rest, whole_rows));
        }
        coordinates
    }

    fn stride(
        &self,
        b: &mut Builder,
        params: &mut Params,
        space: usize,
        axis: usize,
        operand: usize,
    ) -> Value {
        let Pattern { zeros, ones, like, .. } = self.operands[operand].patterns[space];
        match (zeros >> axis & 1, ones >> axis & 1) {
            (0, 0) => params.get(b, Param::Stride { space, axis, operand: like }, self.index_type()),
            (_, is_one) => self.index(b, is_one as usize),
        }
    }

    /// Offsets wrap, and are read as signed, since strides may be negative.
    fn moved(&self, b: &mut Builder, operand: usize, from: Value, offset: Value) -> Value {
        let offset = b.convert(if self.is_narrow { Type::I32 } else { Type::I64 }, offset);
        if self.operands[operand].access.is_some() {
            return b.offset(from, offset, self.operands[operand].element.bytes);
        }
        let offset = b.convert(Type::I64, offset);
        b.add(from, offset)
    }

    /// Where each of `count` neighbours is, with its alignment; or only the first, if they are contiguous.
    fn neighbours(
        &self,
        b: &mut Builder,
        params: &mut Params,
        first: Value,
        operand: usize,
        count: usize,
    ) -> (Vec<Value>, usize) {
        let known = &self.operands[operand];
        let align = if count == self.vector_len { known.align } else { known.element.align };
        if self.ranks[self.vector_space] == 0 || self.is_contiguous(operand) {
            return (vec![first], align);
        }
        ((0..count).map(|n| self.neighbour(b, params, first, operand, n)).collect(), align)
    }

    /// The place of `operand` that is `n` neighbours after `first`.
    pub(crate) fn neighbour(
        &self,
        b: &mut Builder,
        params: &mut Params,
        first: Value,
        operand: usize,
        n: usize,
    ) -> Value {
        let Some(inner) = self.ranks[self.vector_space].checked_sub(1) else { return first };
        let (stride, n) = (self.stride(b, params, self.vector_space, inner, operand), self.index(b, n));
        let offset = b.mul(stride, n);
        self.moved(b, operand, first, offset)
    }

    /// The elements of `operand` at `count` neighbouring positions: one, or a whole vector.
    pub(crate) fn load(
        &self,
        b: &mut Builder,
        params: &mut Params,
        at: &Cursor,
        operand: usize,
        count: usize,
    ) -> Vec<Leaves> {
        self.load_from(b, params, at.place(operand), operand, count)
    }

    /// As [`Self::load`], from the place `first` on.
    pub(crate) fn load_from(
        &self,
        b: &mut Builder,
        params: &mut Params,
        first: Value,
        operand: usize,
        count: usize,
    ) -> Vec<Leaves> {
        let (mut places, align) = self.neighbours(b, params, first, operand, count);
        let Known { element, access: Some(access), .. } = self.operands[operand] else {
            return places.into_iter().map(|position| vec![position]).collect();
        };
        let each = count / places.len();
        // A broadcast operand's neighbours are all one element.
        places.dedup();
        let leaves: Leaves =
            places.iter().flat_map(|&at| b.load_elements(element, each, at.into(), align, access)).collect();
        let size = leaves.len() / (each * places.len());
        (0..count).map(|n| leaves.iter().cycle().skip(n * size).take(size).copied().collect()).collect()
    }

    /// Writes `elements` to neighbouring positions of `operand`: one, or a whole vector.
    pub(crate) fn store(
        &self,
        b: &mut Builder,
        params: &mut Params,
        at: &Cursor,
        operand: usize,
        elements: &[Leaves],
    ) {
        let (places, align) = self.neighbours(b, params, at.place(operand), operand, elements.len());
        for (at, run) in places.iter().zip(elements.chunks(elements.len() / places.len())) {
            b.store_elements(self.operands[operand].element, run.len(), (*at).into(), align, &run.concat());
        }
    }
}
