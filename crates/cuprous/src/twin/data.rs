//! Making values and taking them apart.

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Constant;
use cuprous_compiler::trace::{Datum, Kind, Recipe, Variant};

use super::handle::{Place, Val, hole, never, nowhere};
use super::markers::{Castable, Composite, Convertible, Reference};
use super::op::Operand;
use super::session::{Data, Id, step};
use super::standard::{DeviceImpl, of};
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
pub fn cast<V: Castable, T: Convertible>(value: Val<V>) -> Val<T> {
    hole().with(convert(value.id, V::DISCRIMINANTS, T::LAYOUT))
}

fn convert(value: Id, discriminants: &[(&str, i128)], to: &Layout) -> Id {
    step(|t, data| match (data.get(value)?, to.scalar()?) {
        (&Datum::Scalar(value), to) => Some(t.b.convert(to, value)),
        (variant, to) => t.number_of_variant(variant, |t, name| {
            let &(_, discriminant) = discriminants.iter().find(|(own, _)| *own == name)?;
            Some(t.b.constant(Constant::from_bits(to, discriminant as u64)))
        }),
    })
}

/// A variable for `value`, which is only borrowed unless `is_changed`.
pub fn temporary<T>(value: Val<T>, is_changed: bool) -> Place<T> {
    nowhere().with(hold(value.id, is_changed))
}

fn hold(value: Id, is_changed: bool) -> Id {
    step(|t, data| if is_changed { t.variable(data.get(value)?) } else { t.temporary(data.get(value)?) })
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
        // Numbered fields are compared in the record's order, however they were written.
        all.sort_by_key(|(name, _)| name.parse::<usize>().ok());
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

/// `place[index]`, where the item may be changed only if `is_changed`.
pub fn index<T: DeviceImpl<of::Index, I::Same> + ?Sized, I: Operand>(
    place: Place<T>,
    index: Val<I>,
    is_changed: bool,
) -> Id {
    item_of(&T::recipe(), place.id, index.id, is_changed)
}

/// `place[index]`, to be changed.
pub fn index_mut<T: DeviceImpl<of::IndexMut, I::Same> + ?Sized, I: Operand>(
    place: Place<T>,
    index: Val<I>,
) -> Id {
    item_of(&T::recipe(), place.id, index.id, true)
}

fn item_of(recipe: &Recipe, place: Id, index: Id, is_changed: bool) -> Id {
    step(|t, data| {
        let (place, index) = (data.place(place)?, data.get(index)?);
        if let Recipe::Builtin = recipe {
            return t.index(&place, index);
        }
        let method = recipe.method(if is_changed { "index_mut" } else { "index" }).or_else(|| {
            t.refuse(
                "this needs an `IndexMut` impl with `#[device]`, and with no more bounds than `Index` has,",
            )
        })?;
        let owner = t.peel(&place)?;
        method(t, &[owner.into(), index.clone()])?.referent()
    })
}

/// `*reference`.
pub fn deref<T: Reference>(reference: Val<T>) -> Id {
    reference.id
}
