//! Typed handles, and the fake values from which rustc infers their types.

use std::any::type_name;
use std::marker::PhantomData;

use super::class::{Floats, Inherent};
use super::session::{Id, effect, step};

/// A value of type `T`. It is invariant, so that rustc equates unknown types at once.
pub struct Val<T> {
    /// The untyped handle.
    pub id: Id,
    ty: PhantomData<fn(&T) -> &T>,
}

/// A variable, field or item of type `T`.
pub struct Place<T: ?Sized> {
    /// The untyped handle.
    pub id: Id,
    ty: PhantomData<fn(&T) -> &T>,
}

impl<T> Copy for Val<T> {}
impl<T> Clone for Val<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Place<T> {}
impl<T: ?Sized> Clone for Place<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Opens a witness.
pub fn never() -> ! {
    unreachable!("witnesses never run")
}

/// A handle that only carries a type.
pub fn hole<T>() -> Val<T> {
    Val { id: Id::NOTHING, ty: PhantomData }
}

/// A place that only carries a type.
pub fn nowhere<T: ?Sized>() -> Place<T> {
    Place { id: Id::NOTHING, ty: PhantomData }
}

/// A place that only carries the type of a variable on the host.
pub fn place_like<T>(_: &T) -> Place<T> {
    nowhere()
}

/// A hole for the type of a sibling's parameter.
pub fn type_of<T>(_: T) -> Val<T> {
    hole()
}

/// A variable that holds nothing yet.
pub fn declare<T>() -> Place<T> {
    nowhere().with(new_variable())
}

/// A variable that holds `value`.
pub fn local<T>(value: Val<T>) -> Place<T> {
    let place = declare();
    store(place.id, value.id);
    place
}

impl<T> Val<T> {
    /// For witnesses: a value of the type.
    pub fn fake(self) -> T {
        never()
    }

    /// For witnesses: coerces the argument to the type, or settles the type as the argument's.
    pub fn tie(self, _: T) {}

    /// The datum `id`, at this type.
    pub fn with(self, id: Id) -> Self {
        Self { id, ..self }
    }

    /// The place that a closure's twin was given for a capture of this type.
    pub fn as_place(self) -> Place<T> {
        nowhere().with(self.id)
    }

    /// An empty variable of this type.
    pub fn declare(self) -> Place<T> {
        declare()
    }

    /// `value` at this type. Of Rust's coercions, only dereferencing changes a datum.
    pub fn coerce<V>(self, value: Val<V>) -> Self {
        self.with(follow(value.id, depth(type_name::<V>()).saturating_sub(depth(type_name::<T>()))))
    }
}

impl<T: ?Sized> Place<T> {
    /// For witnesses: a place of the type.
    pub fn fake_mut<'a>(self) -> &'a mut T {
        never()
    }

    /// For witnesses: a receiver on which numbers' own methods come first.
    pub fn fake_inherent(self) -> Inherent<T, Floats> {
        never()
    }

    /// For witnesses: settles the type.
    pub fn tie(self, _: &T) {}

    /// The place `id`, at this type.
    pub fn with(self, id: Id) -> Self {
        Self { id, ..self }
    }

    /// `&place`.
    pub fn borrow<'a>(self) -> Val<&'a T> {
        hole().with(self.id)
    }

    /// `&mut place`.
    pub fn borrow_mut<'a>(self) -> Val<&'a mut T> {
        hole().with(self.id)
    }
}

impl<T> Place<T> {
    /// A hole of this type.
    pub fn hole(self) -> Val<T> {
        hole()
    }

    /// Reads it.
    pub fn get(self) -> Val<T> {
        hole().with(follow(self.id, 1))
    }

    /// Overwrites it.
    pub fn set(self, value: Val<T>) {
        store(self.id, value.id);
    }
}

fn new_variable() -> Id {
    step(|t, _| Some(t.declare()))
}

pub(super) fn store(place: Id, value: Id) {
    effect(|t, data| t.store(&data.place(place)?, data.get(value)?));
}

/// Reads through that many references.
pub(super) fn follow(id: Id, references: usize) -> Id {
    (0..references).fold(id, |id, _| step(|t, data| t.load(&data.place(id)?)))
}

/// How many references the type with this name starts with. Generic code has no other way to tell.
pub(super) fn depth(type_name: &str) -> usize {
    std::iter::successors(Some(type_name), |name| {
        name.strip_prefix("&mut ").or_else(|| name.strip_prefix('&'))
    })
    .count()
        - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The spelling of `type_name` is not guaranteed, so a new rustc could break this.
    #[test]
    fn depth_counts_leading_references() {
        assert_eq!(depth(type_name::<[&f32; 2]>()), 0);
        assert_eq!(depth(type_name::<&'static [&f32]>()), 1);
        assert_eq!(depth(type_name::<&mut &&mut (&u8,)>()), 3);
    }
}
