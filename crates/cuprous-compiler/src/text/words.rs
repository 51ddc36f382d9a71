//! The parts of a line that mean the same in every kernel.

use super::constant;
use super::line::{Line, Parsed};
use crate::ir::{Access, Scope, Stmt, Type};

/// A value about to be defined, with its type if the text gives one.
pub(super) type Name<'t> = (&'t str, Option<Type>);

pub(super) fn ty(line: &mut Line) -> Parsed<Type> {
    line.word("a type", Type::from_name)
}

/// The statement that `word` is, if it has a scope and nothing else.
pub(super) fn scoped(word: &str) -> Option<Stmt> {
    let (verb, scope) = word.split_once('.')?;
    let stmt = match verb {
        "barrier" => Stmt::Barrier,
        "fence" => Stmt::Fence,
        "converged" => Stmt::Converged,
        _ => return None,
    };
    Scope::from_name(scope).map(stmt)
}

/// The kind of access, if `word` is `verb` with an optional suffix.
pub(super) fn access(word: &str, verb: &str) -> Option<Access> {
    match word.strip_prefix(verb)? {
        "" => Some(Access::Plain),
        suffix => Access::from_name(suffix.strip_prefix('.')?),
    }
}

pub(super) fn name<'t>(line: &mut Line<'t>) -> Parsed<Name<'t>> {
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && constant::parse(word).is_none()
    };
    let name = line.word("a name", |word| Some(word).filter(is_name))?;
    Ok((name, line.eat(':').then(|| ty(line)).transpose()?))
}

pub(super) fn names<'t>(line: &mut Line<'t>) -> Parsed<Vec<Name<'t>>> {
    let mut names: Vec<Name> = line.list(name)?;
    let mut following = None;
    for (_, ty) in names.iter_mut().rev() {
        *ty = ty.or(following);
        following = *ty;
    }
    Ok(names)
}
