//! The text so far, and what it has in scope.

use std::fmt::{self, Write};

use fastrand::Rng;

use crate::signature::{Param, Role, Width};
use crate::ty::{Ty, pick};

/// An expression that is safe beside any operator.
#[derive(Clone)]
pub(super) struct Term {
    pub(super) text: String,
    pub(super) ty: Ty,
}

impl Term {
    pub(super) fn new(text: impl Into<String>, ty: Ty) -> Self {
        Self { text: text.into(), ty }
    }

    pub(super) fn cast(&self, ty: Ty) -> String {
        if ty == self.ty { self.text.clone() } else { format!("({self} as {ty})") }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A slice or an array.
#[derive(Clone)]
pub(super) struct Sequence {
    pub(super) name: String,
    pub(super) ty: Ty,
    pub(super) length: Length,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Length {
    /// Usually enough for any linear index.
    Long,
    /// Always short enough to loop over.
    Short,
    /// Too short for a linear index, and too long to loop over.
    Unknown,
    /// A mutable local array.
    Array(usize),
}

impl Sequence {
    pub(super) fn new(name: impl Into<String>, ty: Ty, length: Length) -> Self {
        Self { name: name.into(), ty, length }
    }
}

/// The thread's own part of `out`.
#[derive(Clone)]
pub(super) struct Own {
    pub(super) ty: Ty,
    pub(super) width: Width,
    pub(super) layout: Layout,
    /// Places in it that the enclosing loops give.
    pub(super) cells: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// `out[t * width + k]`
    Rows,
    /// `out[k * all + t]`
    Columns,
    /// `mine[k]`, where `mine` is the thread's row.
    Slice,
}

/// What `break` may name.
#[derive(Clone)]
pub(super) struct Exit {
    pub(super) label: String,
    /// Not if that would skip the step.
    pub(super) may_continue: bool,
}

#[derive(Clone, Default)]
pub(super) struct Scope {
    /// Numbers of any size.
    pub(super) values: Vec<Term>,
    /// Variables that may be assigned anything.
    pub(super) variables: Vec<Term>,
    /// Integers that are usually small and not negative. Indices are made of these.
    pub(super) smalls: Vec<Term>,
    /// Integers that always are, and so may bound a loop.
    pub(super) counts: Vec<Term>,
    /// Index variables, which only step.
    pub(super) cursors: Vec<Term>,
    pub(super) sequences: Vec<Sequence>,
    /// Loads that were made, so that they can be made again.
    pub(super) loads: Vec<Term>,
    /// The item type of `counts`, and of `view`.
    pub(super) loaded_counts: Option<Ty>,
    pub(super) view: Option<Ty>,
    pub(super) own: Option<Own>,
    /// Closures from a type to itself.
    pub(super) closures: Vec<Term>,
    /// A call, and the types of `given` and `at` in it.
    pub(super) helper: Option<(String, Ty, Ty)>,
    pub(super) exits: Vec<Exit>,
    pub(super) loop_depth: usize,
    pub(super) has_thread: bool,
}

impl Scope {
    pub(super) fn of_kernel(params: &[Param], is_planar: bool, has_rounds: bool, rng: &mut Rng) -> Self {
        let mut scope = Self { has_thread: true, ..Self::default() };
        let mut indices = if is_planar { vec!["i", "j", "i", "j"] } else { vec!["t", "t", "t"] };
        indices.extend(has_rounds.then_some("lap"));
        indices.extend((has_rounds || rng.u8(..4) == 0).then_some("l"));
        for Param { name, ty, role } in params {
            let term = Term::new(name, *ty);
            match role {
                Role::Count => scope.counts.push(term),
                Role::Wild => scope.values.push(term),
                Role::Long => scope.sequences.extend(vec![Sequence::new(name, *ty, Length::Long); 2]),
                Role::Short => scope.sequences.push(Sequence::new(name, *ty, Length::Short)),
                Role::Counts => scope.loaded_counts = Some(*ty),
                Role::View => {
                    scope.view = Some(*ty);
                    indices.push(pick(rng, &["rows", "columns"]));
                }
                Role::Output(_) => {}
            }
        }
        scope.smalls.extend(scope.values.first().cloned());
        scope.smalls.extend(scope.counts.clone());
        scope.smalls.extend(indices.into_iter().map(|name| Term::new(name, Ty::Usize)));
        scope
    }
}

pub(super) struct Writer {
    pub(super) rng: Rng,
    pub(super) scope: Scope,
    pub(super) text: String,
    /// How many more operations to write.
    pub(super) budget: i32,
    /// Whether indices and loops are as people write them, which lets more of the optimiser's rules apply.
    pub(super) is_plain: bool,
    indent: usize,
    names: usize,
}

impl Writer {
    pub(super) fn new(mut rng: Rng, scope: Scope) -> Self {
        let is_plain = rng.u8(..3) == 0;
        Self { rng, scope, text: String::new(), budget: 0, is_plain, indent: 1, names: 0 }
    }

    pub(super) fn below(&mut self, limit: usize) -> usize {
        self.rng.u32(..limit as u32) as usize
    }

    pub(super) fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub(super) fn plainly(&mut self) -> bool {
        self.is_plain && !self.one_in(8)
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(&mut self.rng, choices)
    }

    /// One of a list in scope, more often a recent one.
    pub(super) fn recent<T: Clone>(&mut self, list: impl Fn(&Scope) -> &Vec<T>) -> Option<T> {
        let list = list(&self.scope);
        let reach = if self.rng.bool() { list.len().min(3) } else { list.len() };
        (reach > 0).then(|| pick(&mut self.rng, &list[list.len() - reach..]))
    }

    pub(super) fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub(super) fn line(&mut self, line: impl fmt::Display) {
        self.budget -= 1;
        writeln!(self.text, "{:1$}{line}", "", 4 * self.indent).expect("a `String` takes anything");
    }

    /// Declares `value`, so that it is computed once.
    pub(super) fn bind(&mut self, stem: &str, ty: Ty, value: impl fmt::Display) -> Term {
        let name = self.name(stem);
        self.line(format!("let {name} = {value};"));
        Term::new(name, ty)
    }

    /// Forgets afterwards what `inside` declares.
    pub(super) fn within<R>(&mut self, inside: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.scope.clone();
        let result = inside(self);
        self.scope = outer;
        result
    }

    /// As [`Self::within`], for statements. The last values of their variables go into the hash.
    pub(super) fn scoped(&mut self, inside: impl FnOnce(&mut Self)) {
        self.within(|w| {
            let (variables, sequences) = (w.scope.variables.len(), w.scope.sequences.len());
            inside(w);
            for variable in w.scope.variables.split_off(variables) {
                w.observe(&variable);
            }
            for array in w.scope.sequences.split_off(sequences) {
                if let Length::Array(len) = array.length {
                    let index = w.small(Ty::Usize);
                    w.observe(&Term::new(format!("{}[{index} % {len}]", array.name), array.ty));
                }
            }
        });
    }

    /// Writes `opening {`, what `inside` writes, and `closing`.
    pub(super) fn block(
        &mut self,
        opening: impl fmt::Display,
        closing: &str,
        inside: impl FnOnce(&mut Self),
    ) {
        self.line(format!("{opening} {{"));
        self.indent += 1;
        self.scoped(inside);
        self.indent -= 1;
        self.line(closing);
    }

    /// Mixes `value` into the hash.
    pub(super) fn observe(&mut self, value: &Term) {
        let bits =
            if value.ty.is_float() { format!("bits({})", value.cast(Ty::F64)) } else { value.cast(Ty::U64) };
        self.budget -= 2;
        self.line(format!("h = h * 31 + {bits};"));
    }
}
