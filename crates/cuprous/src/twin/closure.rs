//! Closures and functions as values: a record of what they capture, whose kind holds their code.

use cuprous_compiler::trace::{Capture, Code, Datum, Tracer};

use super::call::{Build, Twin, enter};
use super::handle::{Val, hole};
use super::session::{Id, resume, step};
use crate::Closure;
use crate::kernel::arguments::Argument;

/// A closure. Its twin takes the place of each capture, the arguments, and a hole for the result.
pub fn closure<R, B: Build>(captures: &[(Id, Capture)], _: Val<Twin<R, B>>) -> Id {
    close(captures, run::<B>)
}

fn close(captures: &[(Id, Capture)], code: Code) -> Id {
    step(|t, data| {
        let captures = captures.iter().map(|&(id, mode)| Some((data.place(id)?, mode)));
        t.closure(code, &captures.collect::<Option<Vec<_>>>()?)
    })
}

pub(super) fn run<B: Build>(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    resume(t, args, &|ids| enter(B::build, &[ids, &[Id::NOTHING]].concat()))
}

/// Calls the closure in `place`.
pub fn invoke(place: Id, args: &[Id]) -> Id {
    step(|t, data| t.invoke(&data.place(place)?, &data.all(args)?))
}

/// Something that can be called with the tuple `Args`.
pub trait Function<Args> {
    /// What it returns.
    type Output;
}

macro_rules! functions {
    ($(($($A:ident)*))*) => { $(
        impl<$($A,)* R, F: Fn($($A),*) -> R> Function<($($A,)*)> for F {
            type Output = R;
        }
    )* };
}

functions!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E G) (A B C D E G H) (A B C D E G H I));

/// A function as a value, given its sibling.
pub fn function<Args, F, S, B: Build>(_: F, _: S) -> Val<F>
where
    F: Function<Args>,
    S: Function<Args, Output = Twin<F::Output, B>>,
{
    hole().with(close(&[], run::<B>))
}

/// The result of `closure!`. Only its expansion may call this: `host` must capture a `C` and nothing else.
pub fn host_closure<F, C: Argument + Copy, R, B: Build>(host: F, _: C, _: Twin<R, B>) -> Closure<F> {
    Closure::new::<C>(host, run::<B>)
}

/// The result of `closure!` for a function, given its sibling.
pub fn host_function<Args, F, S, B: Build>(host: F, _: S) -> Closure<F>
where
    F: Function<Args>,
    S: Function<Args, Output = Twin<F::Output, B>>,
{
    Closure::new::<()>(host, run::<B>)
}
