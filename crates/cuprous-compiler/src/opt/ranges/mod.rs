//! What is known of integers at each point of a kernel.
//!
//! Each integer and pointer has a *form*: a polynomial that equals it modulo its width, whatever wraps.
//! Where the form is proved to be within the type it is *exact*, and branches and checks then give
//! *facts*: polynomials that are not negative. A proof that comes down to the launch's own numbers
//! becomes a condition of the [`Guard`].

mod conditions;
mod facts;
mod forms;
mod guard;
mod induction;
mod materialise;
mod oracle;
mod poly;
mod prover;

use facts::Facts;
pub use guard::{Fit, Guard, Launch};
pub(super) use induction::{Counter, Induction, Outlook};
pub(super) use materialise::{Point, Precondition};
pub(super) use oracle::Oracle;
use poly::Interval;
pub(super) use poly::{Atom, Poly};
pub(super) use prover::Basis;
use rustc_hash::FxHashMap;

use crate::ir::{Constant, Kernel, Label, Op, Stmt, Type, Value};

/// A block with more ways out than this is not analysed case by case.
const MAX_ARRIVALS: usize = 4;
/// And no more of its facts than this outlive it.
const MAX_COMMON_FACTS: usize = 64;

/// Follows a walk over a kernel, which calls [`Self::enter`] and [`Self::leave`] round each statement.
pub(super) struct Ranges<'k, 'l> {
    kernel: &'k Kernel,
    oracle: &'k mut Oracle<'l>,
    /// On the loops that the walk enters. It is never hopeful.
    pub(super) outlook: Outlook,
    definitions: Vec<Option<Op>>,
    /// For each value that the walk has passed.
    known: Vec<Option<Known>>,
    /// [`Atom::Varying`] numbers these.
    atoms: Vec<Varying>,
    /// The atoms of coordinates and of shared arrays.
    fixed: FxHashMap<Op, Atom>,
    facts: Facts,
    scopes: Vec<Scope>,
    /// For each `bool` that a block gives: what each jump passed for it, and the facts there.
    sources: FxHashMap<Value, Vec<(Value, Vec<Poly>)>>,
}

#[derive(Clone)]
struct Known {
    /// Absent if it is the value's own atom.
    form: Option<Poly>,
    /// Absent for a value that the host can compute, whose atom is made when it is needed.
    atom: Option<Atom>,
}

struct Varying {
    origin: Origin,
    interval: Interval,
    /// Facts that hold wherever it exists.
    bounds: Vec<Poly>,
    /// If there are any, all the facts of one of these hold.
    cases: Vec<Vec<Poly>>,
    is_visible: bool,
}

#[derive(Clone, Copy)]
enum Origin {
    Value(Value),
    /// Any part of the kernel can compute it.
    Fixed(Op),
    /// No value of the kernel holds it.
    Imagined,
}

/// An open body.
struct Scope {
    first_fact: usize,
    /// The atoms that its own statements made.
    atoms: Vec<u32>,
    block: Option<Merge>,
}

/// What the jumps to a block have brought.
struct Merge {
    label: Label,
    count: usize,
    common: Vec<Poly>,
    arrivals: Vec<Arrival>,
}

struct Arrival {
    facts: Vec<Poly>,
    args: Vec<(Value, Option<Poly>)>,
}

impl<'k, 'l> Ranges<'k, 'l> {
    pub(super) fn new(kernel: &'k Kernel, oracle: &'k mut Oracle<'l>) -> Self {
        let (atoms, fixed, facts, scopes, sources) = Default::default();
        let (definitions, known) = (kernel.definitions(), vec![None; kernel.values.len()]);
        let mut ranges = Self {
            kernel,
            oracle,
            outlook: Outlook::Certain,
            definitions,
            known,
            atoms,
            fixed,
            facts,
            scopes,
            sources,
        };
        ranges.define_launch();
        ranges
    }

    /// Walks `body`, and shows each statement to `visit` with what is known before it.
    pub(super) fn walk(&mut self, body: &'k [crate::ir::Instr], visit: &mut impl FnMut(&mut Self, &'k Stmt)) {
        for instr in body {
            visit(self, &instr.stmt);
            self.enter(&instr.stmt);
            if let Some(nested) = instr.stmt.body() {
                self.walk(nested, visit);
            }
            self.leave(&instr.stmt);
        }
    }

    /// Notes what holds in the nested body of `stmt`.
    pub(super) fn enter(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::If { condition, .. } => {
                self.open(None);
                self.assume(condition, true);
            }
            Stmt::Block { label, .. } => {
                self.open(Some(Merge { label, count: 0, common: Vec::new(), arrivals: Vec::new() }));
            }
            Stmt::Loop { .. } => {
                let induction = self.induction(stmt, self.outlook);
                self.open(None);
                self.define_turns(stmt, induction);
            }
            _ => {}
        }
    }

    /// Notes what holds after `stmt`.
    pub(super) fn leave(&mut self, stmt: &Stmt) {
        let merge = stmt.body().and_then(|_| self.close());
        match *stmt {
            Stmt::Let { result, op } => self.define(result, op),
            Stmt::If { condition, .. } => self.assume(condition, false),
            Stmt::Check { holds, .. } => self.assume(holds, true),
            Stmt::Jump { label, ref args } => self.arrive(label, args),
            Stmt::Loop { .. } => {}
            _ => stmt.results().iter().for_each(|&result| _ = self.define_opaque(result)),
        }
        if let Some(merge) = merge {
            self.merge(merge, stmt.results());
        }
    }

    pub(super) fn definition(&self, value: Value) -> Option<Op> {
        self.definitions[value.index()]
    }

    fn open(&mut self, block: Option<Merge>) {
        self.scopes.push(Scope { first_fact: self.facts.len(), atoms: Vec::new(), block });
    }

    fn close(&mut self) -> Option<Merge> {
        let scope = self.scopes.pop()?;
        self.facts.truncate(scope.first_fact);
        scope.atoms.iter().for_each(|&n| self.atoms[n as usize].is_visible = false);
        scope.block
    }

    fn arrive(&mut self, label: Label, args: &[Value]) {
        let is_target = |scope: &Scope| scope.block.as_ref().is_some_and(|merge| merge.label == label);
        let Some(depth) = self.scopes.iter().rposition(is_target) else { return };
        let is_detailed = !args.is_empty()
            && self.scopes[depth].block.as_ref().is_some_and(|merge| merge.count < MAX_ARRIVALS);
        let detail = |&arg: &Value| (arg, self.kernel.ty(arg).is_integer().then(|| self.exact(arg)));
        let args = is_detailed.then(|| args.iter().map(detail).collect());

        let Scope { first_fact, block: Some(merge), .. } = &mut self.scopes[depth] else { return };
        let facts = self.facts.since(*first_fact);
        match merge.count {
            0 => merge.common = facts.iter().take(MAX_COMMON_FACTS).cloned().collect(),
            _ => merge.common.retain(|fact| facts.contains(fact)),
        }
        merge.count += 1;
        merge.arrivals.extend(args.map(|args| Arrival { facts: facts.to_vec(), args }));
    }

    fn merge(&mut self, merge: Merge, results: &[Value]) {
        merge.common.into_iter().for_each(|fact| self.facts.push(fact));
        if merge.arrivals.len() != merge.count {
            return;
        }
        for (n, &result) in results.iter().enumerate() {
            if self.kernel.ty(result) == Type::Bool {
                let source = |arrival: &Arrival| (arrival.args[n].0, arrival.facts.clone());
                self.sources.insert(result, merge.arrivals.iter().map(source).collect());
            }
            let case = |arrival: &Arrival| Some((arrival.facts.clone(), arrival.args[n].1.clone()?));
            if let Some(cases) = merge.arrivals.iter().map(case).collect() {
                self.choose_among(result, cases);
            }
        }
    }

    fn new_atom(&mut self, origin: Origin, interval: Interval) -> Atom {
        let number = self.atoms.len() as u32;
        self.atoms.push(Varying {
            origin,
            interval,
            bounds: Vec::new(),
            cases: Vec::new(),
            is_visible: true,
        });
        if let (Some(scope), Origin::Value(_)) = (self.scopes.last_mut(), origin) {
            scope.atoms.push(number);
        }
        Atom::Varying(number)
    }

    fn varying(&mut self, atom: Atom) -> Option<&mut Varying> {
        match atom {
            Atom::Varying(n) => Some(&mut self.atoms[n as usize]),
            Atom::Launch(_) => None,
        }
    }

    fn interval_of(&self, atom: Atom) -> Interval {
        match atom {
            Atom::Launch(n) => self.oracle.interval(n as usize),
            Atom::Varying(n) => self.atoms[n as usize].interval,
        }
    }

    fn interval(&self, poly: &Poly) -> Interval {
        poly.interval(|atom| self.interval_of(atom))
    }
}

/// The values of an integer type, of `bool`, or of an address.
fn type_interval(ty: Type) -> Interval {
    Interval::new(Constant::lowest(ty).as_integer(), Constant::highest(ty).as_integer())
}
