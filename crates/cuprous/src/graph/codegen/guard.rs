//! Code that runs only where a condition holds. With no condition, that is everywhere.

use cuprous_compiler::build::{Builder, Layout, Variable};
use cuprous_compiler::ir::Value;

use super::access::Leaves;

pub(crate) fn when(b: &mut Builder, condition: Option<Value>, body: impl FnOnce(&mut Builder)) {
    match condition {
        Some(condition) => b.when(condition, body),
        None => body(b),
    }
}

/// What `body` gives where the condition holds, and `otherwise` elsewhere.
pub(crate) fn when_or(
    b: &mut Builder,
    condition: Option<Value>,
    otherwise: &[Value],
    body: impl FnOnce(&mut Builder) -> Option<Leaves>,
) -> Option<Leaves> {
    let Some(condition) = condition else { return body(b) };
    let (variables, mut outcome): (Vec<Variable>, _) =
        (otherwise.iter().map(|&value| b.variable(value)).collect(), None);
    b.when(condition, |b| {
        outcome = body(b).map(|values| {
            variables.iter().zip(values).for_each(|(&variable, value)| b.write(variable, value))
        });
    });
    outcome.map(|()| variables.iter().map(|&variable| b.read(variable)).collect())
}

/// Both conditions.
pub(crate) fn both(b: &mut Builder, first: Option<Value>, second: Option<Value>) -> Option<Value> {
    first.into_iter().chain(second).reduce(|first, second| b.and(first, second))
}

/// The scalars of these elements, all zero.
pub(crate) fn zeros<'a>(b: &mut Builder, elements: impl IntoIterator<Item = &'a Layout>) -> Leaves {
    elements.into_iter().flat_map(Layout::leaves).map(|leaf| b.whole(leaf.ty, 0)).collect()
}
