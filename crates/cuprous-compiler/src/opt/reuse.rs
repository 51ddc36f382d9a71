//! Spares the loads and stores that a run of straight code repeats.
//!
//! Another thread's write could make a difference only through a race, as no run has a barrier, a fence or an
//! atomic.

use super::accesses::{Accesses, Span};
use crate::ir::{Access, Body, Instr, Op, Stmt, Values};

/// How many places are remembered at once.
const MAX_REMEMBERED: usize = 64;

/// What some memory holds.
struct Content {
    span: Span,
    values: Values,
    /// The position of the store that put it there, until something may have seen it.
    unseen_store: Option<usize>,
}

pub(super) fn reuse(body: &mut Body, accesses: &mut Accesses) {
    let mut contents = Vec::<Content>::new();
    let mut kept = Vec::<Option<Instr>>::with_capacity(body.len());
    for mut instr in body.drain(..) {
        if let Some(nested) = instr.stmt.body_mut() {
            reuse(nested, accesses);
        }
        match (&instr.stmt, accesses.span(&instr.stmt)) {
            (
                Stmt::Let { .. }
                | Stmt::Get { .. }
                | Stmt::Set { .. }
                | Stmt::Load { access: Access::ReadOnly, .. },
                _,
            ) => {}
            (Stmt::Load { results, .. }, Some(span)) => {
                if let Some(content) = contents.iter().find(|content| content.span.is_same(&span)) {
                    let copies = results.iter().zip(&content.values);
                    let copies =
                        copies.map(|(&result, &value)| Stmt::Let { result, op: Op::Bitcast(span.ty, value) });
                    kept.extend(copies.map(|stmt| Some(Instr { stmt, source: instr.source })));
                    continue;
                }
                for content in contents.iter_mut().filter(|content| content.span.may_overlap(&span)) {
                    content.unseen_store = None;
                }
                contents.push(Content { span, values: results.clone(), unseen_store: None });
            }
            (Stmt::Store { values, .. }, Some(span)) => {
                let same = contents.iter().find(|content| content.span.is_same(&span));
                if let Some(position) = same.and_then(|content| content.unseen_store) {
                    kept[position] = None;
                }
                contents.retain(|content| !content.span.may_overlap(&span));
                contents.push(Content { span, values: values.clone(), unseen_store: Some(kept.len()) });
            }
            // A branch that is taken does not come back here.
            (Stmt::Check { .. } | Stmt::If { .. }, _) => {
                contents.iter_mut().for_each(|content| content.unseen_store = None)
            }
            _ => contents.clear(),
        }
        if contents.len() > MAX_REMEMBERED {
            contents.remove(0);
        }
        kept.push(Some(instr));
    }
    body.extend(kept.into_iter().flatten());
}
