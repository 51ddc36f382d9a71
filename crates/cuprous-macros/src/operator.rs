//! The names that go with each operator.

use syn::BinOp;

/// The traits of `core::ops` that device code supports. `cuprous::__twin::op` has a marker for each.
const TRAITS: &[&str] = &["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr"];

/// How many operands the trait with this name takes, if it is an operator's.
pub(crate) fn arity(name: &str) -> Option<usize> {
    match name {
        "Neg" | "Not" => Some(1),
        _ => TRAITS.contains(&name.strip_suffix("Assign").unwrap_or(name)).then_some(2),
    }
}

/// The marker of `op`. `&&` and `||` have none: they are control flow.
pub(crate) fn marker(op: BinOp) -> Option<&'static str> {
    macro_rules! names {
        ($($name:ident)*) => {
            match op {
                $(BinOp::$name(_) => Some(stringify!($name)),)*
                _ => None,
            }
        };
    }
    names!(Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Eq Ne Lt Le Gt Ge
        AddAssign SubAssign MulAssign DivAssign RemAssign BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign)
}
