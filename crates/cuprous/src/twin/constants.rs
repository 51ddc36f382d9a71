//! The standard types that can be constants in device code, and arguments of kernels.

use std::cmp::Ordering;
use std::marker::PhantomData;
use std::ops::Range;

use half::{bf16, f16};
use num_complex::Complex;

use crate::kernel::arguments::{Argument, Arguments};

macro_rules! numbers {
    ($($t:ty)*) => { $(
        #[diagnostic::do_not_recommend]
        impl Argument for $t {
            fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
                to.element(self);
            }

            fn describe_array<'host, const N: usize>(items: &'host [Self; N], to: &mut Arguments<'host>) {
                to.element(items);
            }
        }
    )* };
}

numbers!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize f16 bf16 f32 f64 Complex<f32> Complex<f64>);

/// Implements [`Argument`] for each `[generics] type => description`.
macro_rules! arguments {
    ($([$($generics:tt)*] $ty:ty => |$value:ident, $to:ident| $body:expr;)*) => { $(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Argument for $ty {
            fn describe<'host>(&'host self, $to: &mut Arguments<'host>) {
                let $value = self;
                $body
            }
        }
    )* };
}

arguments! {
    [T: Argument, const N: usize] [T; N] => |items, to| T::describe_array(items, to);
    [T: Argument] [T] => |items, to| to.items(items);
    [T: Argument + ?Sized] &'static T => |reference, to| to.reference(*reference);
    [T: ?Sized] PhantomData<T> => |_marker, to| to.record(&[]);
    [T: Argument] Range<T> => |range, to| to.range(range);
    [] Ordering => |order, to| {
        to.variant::<Self>(cuprous_compiler::trace::ORDERING[(*order as i8 + 1) as usize]);
        to.record(&[]);
    };
}
