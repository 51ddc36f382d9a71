//! Methods of `Option`, `Result`, `Ordering` and `bool`.

use std::cmp::Ordering;
use std::mem;
use std::ops::Deref;

use cuprous_macros::{foreign, library};

use super::Is;
use crate::twin::markers::Reference;
use crate::twin::never;
use crate::twin::propagate::payload;

/// The value of an option that is known to have one.
#[library]
#[intrinsic(|t, args| t.variable(&args[0]).and_then(|place| payload(t, &place, "Some", None)))]
pub(super) fn held<T>(_: Option<T>) -> T {
    never()
}

#[foreign]
pub trait OptionTwins<T>: Is<Option<T>> + Sized {
    fn is_some(&self) -> bool {
        matches!(self.exactly(), Some(_))
    }
    fn is_none(&self) -> bool {
        !self.is_some()
    }
    fn is_some_and(self, function: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, function)
    }
    fn is_none_or(self, function: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, function)
    }
    fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self.exactly() { Some(value) } else { None }
    }
    fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self.exactly_mut() { Some(value) } else { None }
    }

    /// The macro adds the message.
    fn expect(self) -> Option<T> {
        self.itself()
    }
    fn unwrap(self) -> T {
        let Some(value) = self.itself() else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }
    unsafe fn unwrap_unchecked(self) -> T {
        held(self.itself())
    }
    fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }
    fn unwrap_or_else<F: FnOnce() -> T>(self, function: F) -> T {
        self.map_or_else(function, |value| value)
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|| T::default())
    }

    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, function: F) -> U {
        if let Some(value) = self.itself() { function(value) } else { default }
    }
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, function: F) -> U {
        if let Some(value) = self.itself() { function(value) } else { default() }
    }
    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Option<U> {
        Some(function(self.itself()?))
    }
    fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.ok_or_else(|| error)
    }
    fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self.itself() { Ok(value) } else { Err(error()) }
    }
    fn and<U>(self, other: Option<U>) -> Option<U> {
        self.and_then(|_| other)
    }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        function(self.itself()?)
    }
    fn filter<F: FnOnce(&T) -> bool>(self, function: F) -> Option<T> {
        self.and_then(|value| function(&value).then_some(value))
    }
    fn or(self, other: Option<T>) -> Option<T> {
        self.map_or(other, |value| Some(value))
    }
    fn or_else<F: FnOnce() -> Option<T>>(self, function: F) -> Option<T> {
        self.map_or_else(function, |value| Some(value))
    }
    fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() & other.is_some() { None } else { self.or(other) }
    }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self.itself()?, other?))
    }
    fn flatten<U>(self) -> Option<U>
    where
        T: Is<Option<U>>,
    {
        self.and_then(|inner| inner.itself())
    }
    fn copied<U>(self) -> Option<U>
    where
        T: Deref<Target = U> + Reference,
    {
        self.map(|value| *value)
    }
    fn cloned<U>(self) -> Option<U>
    where
        T: Deref<Target = U> + Reference,
    {
        self.copied()
    }

    fn take(&mut self) -> Option<T> {
        mem::replace(self.exactly_mut(), None)
    }
    fn replace(&mut self, value: T) -> Option<T> {
        mem::replace(self.exactly_mut(), Some(value))
    }
    fn insert(&mut self, value: T) -> &mut T {
        self.replace(value);
        held(self.as_mut())
    }
    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }
    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, function: F) -> &mut T {
        if self.is_none() {
            self.replace(function());
        }
        held(self.as_mut())
    }
}

impl<T> Is<Option<T>> for Option<T> {}
impl<T> OptionTwins<T> for Option<T> {}

#[foreign]
pub trait ResultTwins<T, E>: Is<Result<T, E>> + Sized {
    fn is_ok(&self) -> bool {
        matches!(self.exactly(), Ok(_))
    }
    fn is_err(&self) -> bool {
        !self.is_ok()
    }
    fn ok(self) -> Option<T> {
        if let Ok(value) = self.itself() { Some(value) } else { None }
    }
    fn err(self) -> Option<E> {
        if let Err(error) = self.itself() { Some(error) } else { None }
    }

    /// The macro adds the message.
    fn expect(self) -> Option<T> {
        self.ok()
    }
    fn unwrap(self) -> T {
        let Ok(value) = self.itself() else { panic!("called `Result::unwrap()` on an `Err` value") };
        value
    }
    fn unwrap_or(self, default: T) -> T {
        self.unwrap_or_else(|_| default)
    }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, function: F) -> T {
        match self.itself() {
            Ok(value) => value,
            Err(error) => function(error),
        }
    }
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }

    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Result<U, E> {
        self.and_then(|value| Ok(function(value)))
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, function: F) -> U {
        self.ok().map_or(default, function)
    }
    fn map_err<F, O: FnOnce(E) -> F>(self, function: O) -> Result<T, F> {
        match self.itself() {
            Ok(value) => Ok(value),
            Err(error) => Err(function(error)),
        }
    }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, function: F) -> Result<U, E> {
        match self.itself() {
            Ok(value) => function(value),
            Err(error) => Err(error),
        }
    }
}

impl<T, E> Is<Result<T, E>> for Result<T, E> {}
impl<T, E> ResultTwins<T, E> for Result<T, E> {}

#[foreign]
pub trait OrderingTwins: Is<Ordering> + Sized {
    fn is_lt(self) -> bool {
        matches!(self.itself(), Ordering::Less)
    }
    fn is_eq(self) -> bool {
        matches!(self.itself(), Ordering::Equal)
    }
    fn is_gt(self) -> bool {
        matches!(self.itself(), Ordering::Greater)
    }
    fn is_ge(self) -> bool {
        !self.is_lt()
    }
    fn is_ne(self) -> bool {
        !self.is_eq()
    }
    fn is_le(self) -> bool {
        !self.is_gt()
    }
    fn reverse(self) -> Ordering {
        Ordering::Equal.cmp(&self.itself())
    }
    fn then(self, other: Ordering) -> Ordering {
        self.then_with(|| other)
    }
    fn then_with<F: FnOnce() -> Ordering>(self, function: F) -> Ordering {
        if self.is_eq() { function() } else { self.itself() }
    }
}

impl Is<Ordering> for Ordering {}
impl OrderingTwins for Ordering {}

#[foreign]
pub trait BoolTwins: Is<bool> + Sized {
    fn then<T, F: FnOnce() -> T>(self, function: F) -> Option<T> {
        if self.itself() { Some(function()) } else { None }
    }
    fn then_some<T>(self, value: T) -> Option<T> {
        if self.itself() { Some(value) } else { None }
    }
}

impl Is<bool> for bool {}
impl BoolTwins for bool {}
