//! Methods of `Option`.

use cuprous_macros::foreign;

#[foreign]
pub trait OptionTwins<T>: Sized {
    /// Lets the other methods see that `Self` is an `Option`.
    #[intrinsic(|_, args| args.first().cloned())]
    fn into_option(self) -> Option<T>;
    #[intrinsic(|_, args| args.first().cloned())]
    fn as_option(&self) -> &Option<T>;

    fn is_some(&self) -> bool {
        matches!(self.as_option(), Some(_))
    }
    fn is_none(&self) -> bool {
        !self.is_some()
    }
    fn is_some_and(self, function: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, function)
    }
    fn unwrap(self) -> T {
        let Some(value) = self.into_option() else { panic!("called `Option::unwrap()` on a `None` value") };
        value
    }
    fn unwrap_or(self, default: T) -> T {
        self.map_or(default, |value| value)
    }
    fn unwrap_or_else<F: FnOnce() -> T>(self, function: F) -> T {
        if let Some(value) = self.into_option() { value } else { function() }
    }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, function: F) -> U {
        if let Some(value) = self.into_option() { function(value) } else { default }
    }
    fn map<U, F: FnOnce(T) -> U>(self, function: F) -> Option<U> {
        Some(function(self.into_option()?))
    }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, function: F) -> Option<U> {
        function(self.into_option()?)
    }
    fn filter<F: FnOnce(&T) -> bool>(self, function: F) -> Option<T> {
        self.and_then(|value| if function(&value) { Some(value) } else { None })
    }
    fn or(self, other: Option<T>) -> Option<T> {
        self.map_or(other, |value| Some(value))
    }
    fn copied<U>(self) -> Option<U>
    where
        T: std::ops::Deref<Target = U> + crate::twin::markers::Reference,
    {
        self.map(|value| *value)
    }
}

impl<T> OptionTwins<T> for Option<T> {}
