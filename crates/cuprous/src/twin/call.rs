//! Calls between twins. Every call is inlined.

use std::any::{type_name, type_name_of_val};
use std::cell::RefCell;
use std::marker::PhantomData;

use cuprous_compiler::trace::{Code, Datum, Tracer};

use super::handle::{Place, Val, depth, follow, hole, never};
use super::session::{Id, effect, step, with};

/// A twin without its types: it takes its arguments and gives its result.
pub type Entry = fn(&[Id]) -> Id;

/// The linker may merge twins that differ only in their types, so meeting one twice is not yet recursion.
const MAX_REENTRIES: usize = 16;

/// A twin, as a type.
pub trait Build {
    /// The name of its first parameter's type.
    fn receiver() -> &'static str;
    /// Runs it.
    fn build(args: &[Id]) -> Id;
}

/// What a sibling returns: the twin `B`, and the function's result type.
pub struct Twin<R, B>(PhantomData<(*mut R, B)>);

impl<R, B: Build> Twin<R, B> {
    /// The twin without its types.
    pub fn entry(self) -> Entry {
        B::build
    }

    /// The twin, for the tracer to call.
    pub fn code(self) -> Code {
        super::closure::run::<B>
    }
}

/// A list of handles, nested as `(first, rest)`.
pub trait Handles {
    /// The name of the first one's type.
    fn first() -> &'static str;
    /// The handles of `ids`.
    fn of(ids: &[Id]) -> Self;
}

impl Handles for () {
    fn first() -> &'static str {
        ""
    }
    fn of(_: &[Id]) {}
}

impl<T, Rest: Handles> Handles for (Val<T>, Rest) {
    fn first() -> &'static str {
        type_name::<T>()
    }
    fn of(ids: &[Id]) -> Self {
        (hole().with(ids[0]), Rest::of(&ids[1..]))
    }
}

/// The closure `F`, which takes the handles `H`. Only [`twin`] names this type.
pub struct Closure<H, R, F>(PhantomData<(H, R, F)>);

impl<H: Handles, R, F: Copy + Fn(H) -> Val<R>> Build for Closure<H, R, F> {
    fn receiver() -> &'static str {
        H::first()
    }

    fn build(args: &[Id]) -> Id {
        const { assert!(size_of::<F>() == 0, "a twin captures nothing") };
        // SAFETY: the macros pass only closures that capture nothing, which have no state to be invalid.
        let closure: F = unsafe { std::mem::zeroed() };
        closure(H::of(args)).id
    }
}

/// Makes a closure the twin of a function whose parameters have the types of `H`.
pub fn twin<H: Handles, R, F: Copy + Fn(H) -> Val<R>>(_: H, _: F) -> Twin<R, Closure<H, R, F>> {
    Twin(PhantomData)
}

/// Runs the twin that a witness found.
pub fn call<R, B: Build>(_: Val<Twin<R, B>>, args: &[Id]) -> Val<R> {
    hole().with(enter(B::build, args))
}

pub(super) fn enter(entry: Entry, args: &[Id]) -> Id {
    // The twins that are running, over all nested sessions.
    thread_local!(static CALLS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });
    if CALLS.with_borrow(|calls| calls.iter().filter(|&&open| open == entry as usize).count())
        == MAX_REENTRIES
    {
        effect(|t, _| t.refuse("device code cannot recurse, so use a loop instead of the call"));
    }
    let caller = with(|session| session.tracer.is_live().then(|| session.tracer.b.source()));
    let Some(Some(caller)) = caller else { return Id::NOTHING };
    CALLS.with_borrow_mut(|calls| calls.push(entry as usize));
    let result = entry(args);
    CALLS.with_borrow_mut(Vec::pop);
    with(|session| session.tracer.b.set_source(caller));
    result
}

/// The receiver in `place`, borrowed or dereferenced to suit the method that a witness found.
pub fn receiver<R, B: Build, T: ?Sized>(_: Val<Twin<R, B>>, place: Place<T>) -> Id {
    follow(place.id, (depth(type_name::<T>()) + 1).saturating_sub(depth(B::receiver())))
}

/// Whether the method that a witness found takes `&mut self`.
pub fn takes_mut<R, B: Build>(_: Val<Twin<R, B>>) -> bool {
    B::receiver().starts_with("&mut ")
}

/// For witnesses: the result of the function.
pub fn fake_result<R, B>(_: Val<Twin<R, B>>) -> R {
    never()
}

/// The twin of a function that the tracer implements.
pub fn intrinsic<R>(args: &[Id], operation: fn(&mut Tracer, &[Datum]) -> Option<Datum>) -> Val<R> {
    hole().with(apply(args, operation))
}

fn apply(args: &[Id], operation: fn(&mut Tracer, &[Datum]) -> Option<Datum>) -> Id {
    step(|t, data| operation(t, &data.all(args)?))
}

/// The type that shares its name with a `#[device]` function, and holds its sibling.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called from device code",
    label = "has no device version",
    note = "if the function is yours, put `#[device]` on it"
)]
pub trait Callee {}

/// Nothing implements this. When rustc finds no sibling, it shows the message, or at least the name.
#[diagnostic::on_unimplemented(
    message = "this method cannot be called from device code",
    label = "has no device version",
    note = "if it is yours, put `#[device]` on its `impl`, and on its trait if it has one",
    note = "cuprous's language reference lists the standard methods that device code has"
)]
pub trait ThisMethodNeedsTheDeviceAttribute {}

/// What the name of a function of `N` arguments means as a type, if it has no twin. It has all that a
/// call site needs but [`Callee`], so that there is one clear error.
pub enum NoTwin<const N: usize> {}

/// The twin that is missing.
type Missing<R> = Twin<R, Closure<(), R, fn(()) -> Val<R>>>;

macro_rules! no_twins {
    ($count:expr;) => {
        no_twins!(@one $count;);
    };
    ($count:expr; $first:ident $($rest:ident)*) => {
        no_twins!(@one $count; $first $($rest)*);
        no_twins!($count - 1; $($rest)*);
    };
    (@one $count:expr; $($arg:ident)*) => {
        #[allow(missing_docs, clippy::too_many_arguments)]
        impl NoTwin<{ $count }> {
            pub fn on_device<R>($($arg: impl Sized),*) -> Missing<R> {
                $(drop($arg);)*
                never()
            }
            pub fn agree<R>(_: R, _: R) {}
        }
    };
}

no_twins!(16; a b c d e f g h i j k l m n o p);

/// For witnesses: settles a function's generics by a call of its path. A call of a variable would not
/// give closures their signatures.
pub fn same<F>(_: &F, function: F) -> F {
    function
}

/// Refuses a call in which an unmarked function hides a marked one, but not its type.
pub fn check_callee<Twins: Callee, F>(function: &F) {
    compare_names(type_name::<Twins>(), type_name_of_val(function));
}

fn compare_names(twins: &str, function: &str) {
    if function.strip_prefix(twins).is_some_and(|rest| rest.is_empty() || rest.starts_with('<')) {
        return;
    }
    let standard = twins.strip_prefix("cuprous::__twin::functions::").and_then(|path| path.split_once("::"));
    let complaint = match standard {
        Some((module, name))
            if function.starts_with(&format!("core::{module}::")) && function.contains(name) =>
        {
            return;
        }
        Some((module, name)) => {
            format!("`{function}` needs `#[device]`, or its whole path: it was taken for `{module}::{name}`")
        }
        None => format!("`{function}` needs `#[device]`: it hides `{twins}` in the call"),
    };
    effect(|t, _| t.refuse(complaint));
}
