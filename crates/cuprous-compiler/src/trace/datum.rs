//! Values that describe their own shape.

use super::Tracer;
use super::closure::Body;
use super::variable::NodeId;
use crate::build::{Layout, Shape};
use crate::ir::{Access, Space, Value};

/// A Rust value during tracing.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// A number or a `bool`.
    Scalar(Value),
    /// An array.
    Array(Vec<Datum>),
    /// A struct or tuple.
    Record(Record),
    /// An enum, a reference or a closure.
    Choice(Choice),
}

/// A struct or tuple.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// What the tracer itself knows about the type.
    pub kind: Kind,
    /// A tuple's are named by their numbers.
    pub fields: Vec<(&'static str, Datum)>,
}

/// The types from `core` and cuprous that the tracer implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any other.
    Plain,
    /// Has `start`, `end`, both or neither.
    Range,
    /// Has `end`, `done` and perhaps `start`.
    RangeInclusive,
    /// Has `items`, as an array or a reference, and the `range` of indices still to come.
    Items,
    /// As `Items`, but gives slices of `size` items that start `stride` apart.
    Windows,
    /// As `Windows`, but the last may be shorter.
    Chunks,
    /// Has the `item` that it gives for ever.
    Repeat,
    /// Has `inner`.
    Rev,
    /// Has `inner`, which gives references.
    Copied,
    /// Has `inner`, `step`, and the `count` that is still to be skipped.
    StepBy,
    /// Has `inner` and `count`.
    Enumerate,
    /// Has `inner` and `other`.
    Zip,
    /// Has `inner` and the `function` to apply.
    Map,
    /// Has `inner` and the `function` that accepts items.
    Filter,
    /// Has `inner`, and the `count` that may still be taken.
    Take,
    /// Has `inner`, and the `count` that is still to be skipped.
    Skip,
    /// Has `inner`, then `other`, and whether each is `inner_done` or `other_done`.
    Chain,
    /// Has `inner`, and the code of its `next`.
    Custom(Body),
    /// A strided array: a reference to its `first` element, its `shape` and its `strides`.
    Strided,
}

/// One of several cases, chosen at run time.
#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub(super) tag: Value,
    /// Only those that can occur.
    pub(super) cases: Vec<(Case, Datum)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Case {
    Variant(Variant),
    /// Its datum is the list of its captures.
    Closure(Body),
    /// Its datum is a record: the position, then the length if it is a slice.
    Reference {
        target: Target,
        extent: Extent,
    },
}

/// How many of its target a reference covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    One,
    Slice,
    /// A slice of this length, whose type is an array's.
    Array(usize),
}

/// A variant of an enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Its own name.
    pub name: &'static str,
    /// The names of all the enum's variants.
    pub family: &'static [&'static str],
}

/// The part of a reference that is known while tracing. For a slice, it describes one item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// The position is a `u32`: which of the node's copies.
    Variable(NodeId),
    /// The position is a pointer.
    Memory { layout: &'static Layout, space: Space, access: Access },
}

/// Somewhere that holds a value. A reference is a place used as a datum.
#[derive(Clone, Debug)]
pub struct Place(pub(super) Choice);

/// A place with one target.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) target: Target,
    pub(super) at: Value,
    /// Present in a slice.
    pub(super) len: Option<Value>,
}

impl From<Place> for Datum {
    fn from(place: Place) -> Self {
        Self::Choice(place.0)
    }
}

impl From<Value> for Datum {
    fn from(value: Value) -> Self {
        Self::Scalar(value)
    }
}

impl Datum {
    /// `()`.
    pub const UNIT: Self = Self::Record(Record { kind: Kind::Plain, fields: Vec::new() });

    /// A struct of the given kind.
    pub fn record(kind: Kind, fields: impl IntoIterator<Item = (&'static str, Datum)>) -> Self {
        Self::Record(Record { kind, fields: fields.into_iter().collect() })
    }

    /// `(first, second)`.
    pub fn pair(first: Self, second: Self) -> Self {
        Self::record(Kind::Plain, [("0", first), ("1", second)])
    }

    /// An element made of `leaves`, in the order of [`Layout::leaves`].
    pub fn from_leaves(layout: &Layout, leaves: &mut impl Iterator<Item = Value>) -> Option<Self> {
        Some(match layout.shape {
            Shape::Scalar(_) => Self::Scalar(leaves.next()?),
            Shape::Array { item, len } => {
                Self::Array((0..len).map(|_| Self::from_leaves(item, leaves)).collect::<Option<_>>()?)
            }
            Shape::Struct { fields, .. } => {
                let fields =
                    fields.iter().map(|field| Some((field.name, Self::from_leaves(field.layout, leaves)?)));
                Self::record(Kind::Plain, fields.collect::<Option<Vec<_>>>()?)
            }
        })
    }

    /// Appends this element's scalars to `leaves`, in the order of [`Layout::leaves`].
    pub fn push_leaves(&self, layout: &Layout, leaves: &mut Vec<Value>) -> Option<()> {
        match (self, &layout.shape) {
            (Self::Scalar(value), Shape::Scalar(_)) => leaves.push(*value),
            (Self::Array(items), Shape::Array { item, .. }) => {
                items.iter().try_for_each(|datum| datum.push_leaves(item, leaves))?;
            }
            (Self::Record(record), Shape::Struct { fields, .. }) => {
                fields
                    .iter()
                    .try_for_each(|field| record.field(field.name)?.push_leaves(field.layout, leaves))?;
            }
            _ => return None,
        }
        Some(())
    }

    /// The number of items in this array, nested arrays multiplied out. Anything else counts as one.
    pub fn nested_len(&self) -> usize {
        match self {
            Self::Array(items) => items.len() * items.first().map_or(1, Self::nested_len),
            Self::Record(record) => {
                record.fields.iter().map(|(_, field)| field.nested_len()).max().unwrap_or(1)
            }
            _ => 1,
        }
    }

    /// The field called `name`, if this is a struct that has it.
    pub fn field(&self, name: &str) -> Option<&Datum> {
        if let Self::Record(record) = self { record.field(name) } else { None }
    }

    /// What this refers to, if it is a reference.
    pub fn referent(&self) -> Option<Place> {
        match self {
            Self::Choice(choice) if matches!(choice.cases[0].0, Case::Reference { .. }) => {
                Some(Place(choice.clone()))
            }
            _ => None,
        }
    }
}

impl Record {
    /// The field called `name`.
    pub fn field(&self, name: &str) -> Option<&Datum> {
        self.fields.iter().find(|(own, _)| *own == name).map(|(_, datum)| datum)
    }
}

impl Place {
    /// The length, if this is an array that is part of something longer.
    pub(super) fn subarray_len(&self) -> Option<usize> {
        self.0.cases.iter().find_map(|(case, _)| match case {
            Case::Reference { extent: Extent::Array(len), .. } => Some(*len),
            _ => None,
        })
    }

    pub(super) fn spots(&self) -> impl Iterator<Item = Spot> {
        self.0.cases.iter().filter_map(|case| match case {
            (Case::Reference { target, .. }, Datum::Record(parts)) => match parts.fields[..] {
                [(_, Datum::Scalar(at))] => Some(Spot { target: *target, at, len: None }),
                [(_, Datum::Scalar(at)), (_, Datum::Scalar(len))] => {
                    Some(Spot { target: *target, at, len: Some(len) })
                }
                _ => None,
            },
            _ => None,
        })
    }
}

impl Tracer {
    /// An enum that holds `variant`.
    pub fn variant(&mut self, variant: Variant, payload: Datum) -> Option<Datum> {
        self.check_variant(variant)?;
        Some(Datum::Choice(self.choice(Case::Variant(variant), payload)))
    }

    /// Variants are told apart by name, so one that was renamed on import cannot be.
    pub(super) fn check_variant(&mut self, Variant { name, family }: Variant) -> Option<()> {
        if family.contains(&name) {
            return Some(());
        }
        self.refuse(format!(
            "device code must call a variant by its own name ({}), not `{name}`",
            family.join(", ")
        ))
    }

    /// The element at `pointer`, or a slice of `len` elements from there.
    pub fn memory(
        &mut self,
        layout: &'static Layout,
        access: Access,
        pointer: Value,
        len: Option<Value>,
    ) -> Place {
        let space = self.b.ty(pointer).space().unwrap_or(Space::Global);
        self.place(Spot { target: Target::Memory { layout, space, access }, at: pointer, len })
    }

    pub(super) fn place(&mut self, spot: Spot) -> Place {
        self.covering(spot, if spot.len.is_some() { Extent::Slice } else { Extent::One })
    }

    pub(super) fn covering(&mut self, spot: Spot, extent: Extent) -> Place {
        let parts = [("at", spot.at.into())].into_iter().chain(spot.len.map(|len| ("len", len.into())));
        let case = Case::Reference { target: spot.target, extent };
        Place(self.choice(case, Datum::record(Kind::Plain, parts)))
    }

    pub(super) fn choice(&mut self, case: Case, payload: Datum) -> Choice {
        Choice { tag: self.tag(case), cases: vec![(case, payload)] }
    }

    pub(super) fn tag(&mut self, case: Case) -> Value {
        let next = self.cases.len() as u32;
        let number = *self.cases.entry(case).or_insert(next);
        self.b.constant(number)
    }

    /// The scalar that `datum` is, or refers to.
    pub fn scalar(&mut self, datum: &Datum) -> Option<Value> {
        match self.owned(datum)? {
            Datum::Scalar(value) => Some(value),
            _ => self.mismatch("a scalar"),
        }
    }

    /// `datum`, read through all its references.
    pub fn owned(&mut self, datum: &Datum) -> Option<Datum> {
        match datum.referent() {
            Some(place) => self.load(&place).and_then(|inner| self.owned(&inner)),
            None => Some(datum.clone()),
        }
    }
}
