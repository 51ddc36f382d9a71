//! Operators: a marker type for each, and the choice between the tracer's own and a user's.

use cuprous_compiler::ir::{Binary, Compare, Unary};
use cuprous_compiler::trace::{Moment, Operator, Recipe};

use super::call::{Entry, enter};
use super::handle::{Place, Val, follow, store};
use super::markers::Numeric;
use super::session::{Id, effect, step, with};
use super::standard::{DeviceImpl, of};

/// A type that can be an operand.
///
/// Bounds go on `Same`, which stays unknown until the type itself is settled. So they can refuse the
/// type that rustc gives a literal, but never choose another.
#[diagnostic::on_unimplemented(
    message = "device code cannot operate on `{Self}`",
    note = "if the type is yours, put `#[device]` on it and on its operators' impls"
)]
pub trait Operand {
    /// The type itself.
    type Same: ?Sized;
}

/// The operator `K`, with `B` on the right.
#[diagnostic::on_unimplemented(
    message = "this operator on `{Self}` and `{B}` has no device version",
    note = "if its impl is yours, put `#[device]` on it"
)]
pub trait Op<K, B: ?Sized>: Operand<Same = Self> {
    /// The twin of the user's impl, unless the tracer implements the operator.
    fn overload() -> Option<Entry> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<K, A: Numeric, B: Numeric> Op<K, B> for A {}

/// The marker of an operator.
pub trait Marker {
    /// What the tracer does for it.
    const OPERATOR: Operator;
}

macro_rules! markers {
    ($($($name:ident)+ = $kind:ident($op:expr);)*) => { $($(
        #[doc = concat!("The marker of `", stringify!($name), "`.")]
        pub struct $name;

        impl Marker for $name {
            const OPERATOR: Operator = Operator::$kind($op);
        }
    )+)* };
}

markers! {
    Neg = Unary(Unary::Neg);
    Not = Unary(Unary::Not);
    Add AddAssign = Binary(Binary::Add);
    Sub SubAssign = Binary(Binary::Sub);
    Mul MulAssign = Binary(Binary::Mul);
    Div DivAssign = Binary(Binary::Div);
    Rem RemAssign = Binary(Binary::Rem);
    BitAnd BitAndAssign = Binary(Binary::And);
    BitOr BitOrAssign = Binary(Binary::Or);
    BitXor BitXorAssign = Binary(Binary::Xor);
    Shl ShlAssign = Binary(Binary::Shl);
    Shr ShrAssign = Binary(Binary::Shr);
    Eq = Compare(Compare::Eq);
    Ne = Compare(Compare::Ne);
    Lt = Compare(Compare::Lt);
    Le = Compare(Compare::Le);
    Gt = Mirrored(Compare::Lt);
    Ge = Mirrored(Compare::Le);
}

/// The marker of a comparison.
pub trait Relation: Marker {
    /// The marker of its trait.
    type Trait;
}

macro_rules! relations {
    ($($owner:ident: $($name:ident)*;)*) => { $($(impl Relation for $name { type Trait = of::$owner; })*)* };
}

relations!(PartialEq: Eq Ne; PartialOrd: Lt Le Gt Ge;);

/// `a op b`, for a comparison.
pub fn relate<K: Relation, A: Operand<Same: DeviceImpl<K::Trait, B::Same>>, B: Operand>(
    _: K,
    a: Val<A>,
    b: Val<B>,
) -> Id {
    compare(K::OPERATOR, &A::Same::recipe(), a.id, b.id)
}

fn compare(operator: Operator, recipe: &Recipe, a: Id, b: Id) -> Id {
    step(|t, data| t.relate(recipe, operator, data.get(a)?, data.get(b)?))
}

/// `a op b`. A unary operator is given its operand twice.
pub fn operate<K: Marker, A: Operand<Same: Op<K, B::Same>>, B: Operand>(_: K, a: Val<A>, b: Val<B>) -> Id {
    apply(K::OPERATOR, A::Same::overload(), a.id, b.id)
}

/// When the twin evaluated the right side of a compound assignment, which it does first.
#[derive(Clone, Copy)]
pub struct Sequence {
    /// Before the right side, and between the two sides.
    pub moments: [Moment; 2],
    /// The function has type parameters.
    pub is_generic: bool,
}

/// The present moment, for a [`Sequence`].
pub fn now() -> Moment {
    with(|session| session.tracer.now()).unwrap_or_default()
}

/// `a op= b`.
pub fn update<K: Marker, A: Operand<Same: Op<K, B::Same>>, B: Operand>(
    _: K,
    a: Place<A>,
    b: Val<B>,
    sequence: Sequence,
) -> Val<()> {
    assign(K::OPERATOR, A::Same::overload(), a.id, b.id, sequence);
    super::unit()
}

fn apply(operator: Operator, overload: Option<Entry>, a: Id, b: Id) -> Id {
    match overload {
        Some(entry) => enter(entry, &[a, b]),
        None => step(|t, data| t.operate(operator, data.get(a)?, data.get(b)?)),
    }
}

fn assign(operator: Operator, overload: Option<Entry>, place: Id, b: Id, sequence: Sequence) {
    // Rust evaluates the right side first only where it sees two primitives, which generic code may not.
    if overload.is_some() || sequence.is_generic {
        let [start, middle] = sequence.moments;
        let advice =
            "one side changes what the other uses, so put the right side in a `let` before the assignment";
        effect(|t, _| if t.commutes(start, middle) { Some(()) } else { t.refuse(advice) });
    }
    match overload {
        Some(entry) => _ = enter(entry, &[place, b]),
        None => store(place, apply(operator, None, follow(place, 1), b)),
    }
}
