//! Closures that the host passes to kernels.

use cuprous_compiler::trace::Code;

use super::arguments::{Argument, Arguments};

/// A function that a kernel's `F: Fn(..)` parameter can take. [`closure!`](crate::closure!) makes one.
///
/// It has copies of its captures, which are passed as parameters, just as the kernel's arguments are.
///
/// ```
/// use cuprous::prelude::*;
///
/// #[kernel]
/// fn apply<F: Fn(f32) -> f32>(f: F, x: &mut [f32]) {
///     let i = thread::global_x();
///     if i < x.len() {
///         x[i] = f(x[i]);
///     }
/// }
///
/// let mut x = Array::from_slice(&Device::auto()?, 2, &[1.0, 2.0])?;
/// for scale in [2.0, 10.0] {
///     apply(Grid::cover(2), closure!(|v: f32| v * scale + 1.0), &mut x)?;
/// }
/// assert_eq!(x.to_vec()?, [31.0, 51.0]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Closure<F> {
    /// It carries the type, and the lifetimes of the captures.
    host: F,
    code: Code,
    describe: for<'host> fn(&'host F, &mut Arguments<'host>),
}

impl<F> Closure<F> {
    /// `host` is a closure whose only capture is a `C`, or a function, for which `C` is `()`.
    pub(crate) fn new<C: Argument + Copy>(host: F, code: Code) -> Self {
        const { assert!(size_of::<F>() == size_of::<C>() && align_of::<F>() == align_of::<C>()) };
        fn describe<'host, F, C: Argument>(host: &'host F, to: &mut Arguments<'host>) {
            // SAFETY: `host` holds a `C` and has room for nothing else, so the two start at one address. That
            // `C` lives for `'host`, so what it lends to `to` does too, though rustc cannot see it.
            unsafe {
                let captures = &*std::ptr::from_ref(host).cast::<C>();
                captures.describe(&mut *std::ptr::from_mut(to).cast());
            }
        }
        Self { host, code, describe: describe::<F, C> }
    }
}

impl<F> Argument for Closure<F> {
    fn describe<'host>(&'host self, to: &mut Arguments<'host>) {
        to.closure(self.code);
        (self.describe)(&self.host, to);
    }
}

impl<F> std::fmt::Debug for Closure<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Closure").finish_non_exhaustive()
    }
}
