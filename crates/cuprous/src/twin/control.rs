//! Control flow and patterns.

use std::panic::Location;

use cuprous_compiler::ir::Label;
use cuprous_compiler::trace::Pattern;

use super::handle::Val;
use super::session::{Id, effect, with};

/// Blames what follows on the caller's line.
#[track_caller]
pub fn at() {
    let location = Location::caller();
    with(|session| session.tracer.b.locate(location.into()));
}

/// Opens a block that [`jump`] can leave.
pub fn begin_block() -> Label {
    with(|session| session.tracer.b.begin_block()).unwrap_or(Label::new(0))
}

/// Closes a block.
pub fn end() {
    with(|session| session.tracer.b.end());
}

/// Opens a loop.
pub fn begin_loop() {
    with(|session| session.tracer.begin_loop());
}

/// Closes a loop, unless its body must be traced again.
pub fn end_loop() -> bool {
    with(|session| session.tracer.end_loop()).unwrap_or(true)
}

/// Leaves a block.
pub fn jump(label: Label) {
    with(|session| session.tracer.b.jump(label, &[]));
}

/// Leaves a block unless `condition` holds.
pub fn continue_if(condition: Val<bool>, otherwise: Label) {
    effect(|t, data| {
        t.scalar(data.get(condition.id)?).and_then(|condition| t.continue_if(condition, otherwise))
    });
}

/// Binds the pattern's variables, or leaves the block `otherwise`.
pub fn matches(place: Id, pattern: &Pattern<Id>, otherwise: Option<Label>) {
    effect(|t, data| t.match_pattern(&data.place(place)?, pattern, otherwise, &|id| data.get(id).cloned()));
}
