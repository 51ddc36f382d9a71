//! The arrays that a graph may write, and that may change between its replays.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use cuprous_compiler::build::Layout;
use rustc_hash::FxHashMap;

use crate::array::{Lens, Strided};
use crate::device::Buffer;
use crate::{Array, Element, Error, Result};

/// An [`Array`], or a tuple, array or `Vec` of states, or `&mut` of one: see [`Device::capture`](crate::Device::capture).
pub trait GraphState: Arrays {}

impl<S: Arrays> GraphState for S {}

type Visitor<'v> = dyn FnMut(&mut Strided, &'static Layout) + 'v;

/// It also seals [`GraphState`].
pub trait Arrays {
    fn visit(&mut self, visitor: &mut Visitor);
}

/// What one place in a state holds.
pub(super) struct Slot {
    pub(super) buffer: Arc<Buffer>,
    element: &'static Layout,
    shape: Lens,
}

pub(super) fn arrays(state: &mut dyn Arrays) -> Vec<Slot> {
    let mut slots = Vec::new();
    state.visit(&mut |array, element| {
        slots.push(Slot { buffer: array.buffer.clone(), element, shape: array.geometry.shape.clone() })
    });
    slots
}

/// Gives each place its `original` array back, since a replay cannot change which array is where. If `records`, the
/// graph copies into it from the array that had taken its place.
#[track_caller]
pub(super) fn restore(state: &mut dyn Arrays, originals: &[Slot], records: bool) -> Result<()> {
    let present = arrays(state);
    if present.len() != originals.len()
        || present
            .iter()
            .zip(originals)
            .any(|(new, old)| new.element != old.element || new.shape != old.shape)
    {
        return Err(Error::mismatch(
            "the arrays of a graph's state must keep their number, types and shapes",
        ));
    }
    let mut places = FxHashMap::<*const Buffer, usize>::default();
    present.iter().for_each(|slot| *places.entry(Arc::as_ptr(&slot.buffer)).or_default() += 1);
    let moved: Vec<_> =
        present.iter().zip(originals).filter(|(new, old)| !Arc::ptr_eq(&new.buffer, &old.buffer)).collect();
    for (_, Slot { buffer, .. }) in &moved {
        // Beside `originals` and graphs, a place holds it once and `present` again. Any other holder is an array, which
        // would then share its memory. In this order of loads, a graph that is being dropped can only add to the count.
        let holders =
            Arc::strong_count(buffer).saturating_sub(buffer.history.freezes.load(Ordering::Acquire));
        if holders != 1 + 2 * places.get(&Arc::as_ptr(buffer)).unwrap_or(&0) {
            return Err(Error::mismatch("an array was moved out of a graph's state during its capture"));
        }
    }

    let copy_back = || {
        // Two arrays may have been swapped, so the state's own are put aside before any is overwritten.
        let aside = |&(new, _): &(&Slot, _)| match originals
            .iter()
            .any(|old| Arc::ptr_eq(&old.buffer, &new.buffer))
        {
            true => new.buffer.all().copy_to(new.buffer.device(), new.element),
            false => Ok(new.buffer.clone()),
        };
        let sources = moved.iter().map(aside).collect::<Result<Vec<_>>>()?;
        // SAFETY: they have the same shapes and elements, and no source is one of the originals.
        moved
            .iter()
            .zip(sources)
            .try_for_each(|((_, old), source)| unsafe { old.buffer.all().copy_from(source.all()) })
    };
    let (copied, mut originals) = (if records { copy_back() } else { Ok(()) }, originals.iter());
    state.visit(&mut |array, _| {
        originals.next().into_iter().for_each(|old| array.buffer = old.buffer.clone())
    });
    copied
}

impl<T: Element> Arrays for Array<T> {
    fn visit(&mut self, visitor: &mut Visitor) {
        visitor(self.elements_mut(), T::LAYOUT);
    }
}

impl<S: Arrays> Arrays for &mut S {
    fn visit(&mut self, visitor: &mut Visitor) {
        S::visit(self, visitor);
    }
}

impl<S: Arrays> Arrays for Vec<S> {
    fn visit(&mut self, visitor: &mut Visitor) {
        self.iter_mut().for_each(|part| part.visit(visitor));
    }
}

impl<S: Arrays, const N: usize> Arrays for [S; N] {
    fn visit(&mut self, visitor: &mut Visitor) {
        self.iter_mut().for_each(|part| part.visit(visitor));
    }
}

macro_rules! tuples {
    ($(($($S:ident $n:tt)*))*) => { $(
        impl<$($S: Arrays),*> Arrays for ($($S,)*) {
            fn visit(&mut self, visitor: &mut Visitor) {
                $(self.$n.visit(visitor);)*
            }
        }
    )* };
}

tuples! {
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
