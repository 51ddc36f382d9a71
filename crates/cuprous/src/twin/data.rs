//! Making values and taking them apart.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Constant;
use cuprous_compiler::trace::{Datum, Kind, Variant};

use super::handle::{Place, Val, hole, never};
use super::markers::{Composite, Convertible, Indexable, Position, Reference};
use super::session::{Data, Id, step};
use crate::kernel::arguments::{Argument, Arguments};

/// A literal or a constant.
pub fn constant<T: Argument>(value: T) -> Val<T> {
    let mut description = Arguments::default();
    value.describe(&mut description);
    hole().with(described(&description))
}

fn described(description: &Arguments) -> Id {
    step(|t, _| description.data(t, &mut |b, ty, bits| b.constant(Constant::from_bits(ty, bits))).pop())
}

/// `()`.
pub fn unit() -> Val<()> {
    hole().with(tuple(&[]))
}

/// `value as T`.
pub fn cast<V: Convertible, T: Convertible>(value: Val<V>) -> Val<T> {
    hole().with(convert(value.id, T::LAYOUT))
}

fn convert(value: Id, to: &Layout) -> Id {
    step(|t, data| t.scalar(data.get(value)?).and_then(|value| Some(t.b.convert(to.scalar()?, value))))
}

fn named(data: &Data, fields: &[(&'static str, Id)]) -> Option<Vec<(&'static str, Datum)>> {
    fields.iter().map(|&(name, id)| Some((name, data.get(id)?.clone()))).collect()
}

/// A tuple.
pub fn tuple(fields: &[(&'static str, Id)]) -> Id {
    step(|_, data| Some(Datum::record(Kind::Plain, named(data, fields)?)))
}

/// An array.
pub fn array(items: &[Id]) -> Id {
    step(|_, data| data.all(items).map(Datum::Array))
}

/// `[item; len]`.
pub fn repeat(item: Id, len: usize) -> Id {
    step(|t, data| {
        let item = data.get(item)?;
        t.array_len(len.saturating_mul(item.nested_len()))?;
        Some(Datum::Array(vec![item.clone(); len]))
    })
}

/// For witnesses: `[item; N]`, even if the item is not `Copy`.
pub fn fake_array<T, const N: usize>(_: T) -> [T; N] {
    never()
}

/// A range.
pub fn range(start: Option<Id>, end: Option<Id>, is_inclusive: bool) -> Id {
    let bounds: Vec<_> =
        [("start", start), ("end", end)].into_iter().filter_map(|(name, id)| Some((name, id?))).collect();
    step(|t, data| {
        let mut fields = named(data, &bounds)?;
        fields.extend(is_inclusive.then(|| ("done", t.b.constant(false).into())));
        Some(Datum::record(if is_inclusive { Kind::RangeInclusive } else { Kind::Range }, fields))
    })
}

/// A struct, with the rest of its fields from `base`; or the variant `name` of an enum.
pub fn construct<T: Composite>(
    ty: Val<T>,
    name: &'static str,
    fields: &[(&'static str, Id)],
    base: Option<Id>,
) -> Val<T> {
    ty.with(build(Variant { name, family: T::VARIANTS }, fields, base))
}

fn build(variant: Variant, fields: &[(&'static str, Id)], base: Option<Id>) -> Id {
    step(|t, data| {
        let mut all = named(data, fields)?;
        if let Some(Datum::Record(base)) = base.and_then(|base| data.get(base)) {
            all.extend(
                base.fields.iter().filter(|(name, _)| fields.iter().all(|(own, _)| own != name)).cloned(),
            );
        }
        let record = Datum::record(Kind::Plain, all);
        if variant.family.is_empty() { Some(record) } else { t.variant(variant, record) }
    })
}

/// `place.name`.
pub fn field<T: Composite + ?Sized>(place: Place<T>, name: &str) -> Id {
    field_of(place.id, name)
}

fn field_of(place: Id, name: &str) -> Id {
    step(|t, data| t.peel(&data.place(place)?).and_then(|place| t.field(&place, name)))
}

/// `place[index]`.
pub fn index<T: Indexable + ?Sized, I: Position>(place: Place<T>, index: Val<I>) -> Id {
    item_of(place.id, index.id)
}

fn item_of(place: Id, index: Id) -> Id {
    step(|t, data| t.index(&data.place(place)?, data.get(index)?))
}

/// `*reference`.
pub fn deref<T: Reference>(reference: Val<T>) -> Id {
    reference.id
}
