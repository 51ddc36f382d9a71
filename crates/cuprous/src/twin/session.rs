//! The tracer that this thread's twins are writing to.

use std::cell::Cell;

use cuprous_compiler::build::Builder;
use cuprous_compiler::trace::{Datum, Place, Refusal, Tracer};

use super::Entry;

/// A datum of the current session. A place is kept as the reference to it.
#[derive(Clone, Copy, Debug)]
pub struct Id(u32);

impl Id {
    /// What unreachable code computes.
    pub(super) const NOTHING: Self = Self(u32::MAX);
}

pub(super) struct Session {
    pub(super) tracer: Tracer,
    pub(super) data: Data,
}

#[derive(Default)]
pub(super) struct Data(Vec<Datum>);

impl Data {
    pub(super) fn get(&self, id: Id) -> Option<&Datum> {
        self.0.get(id.0 as usize)
    }

    pub(super) fn all(&self, ids: &[Id]) -> Option<Vec<Datum>> {
        ids.iter().map(|&id| self.get(id).cloned()).collect()
    }

    pub(super) fn place(&self, id: Id) -> Option<Place> {
        self.get(id)?.referent()
    }

    fn add(&mut self, datum: Datum) -> Id {
        self.0.push(datum);
        Id(self.0.len() as u32 - 1)
    }
}

thread_local!(static CURRENT: Cell<Option<Box<Session>>> = const { Cell::new(None) });

/// Runs the twin `entry` on `args`, appending its IR to `b`. It may be called while another twin runs.
pub(crate) fn trace(
    b: &mut Builder,
    entry: Entry,
    args: impl FnOnce(&mut Tracer) -> Vec<Datum>,
) -> Result<Option<Datum>, Refusal> {
    with_tracer(b, |tracer| {
        let args = args(tracer);
        resume(tracer, &args, &entry)
    })
}

/// Lends `action` a new tracer that appends to `b`.
pub(crate) fn with_tracer<R>(b: &mut Builder, action: impl FnOnce(&mut Tracer) -> R) -> Result<R, Refusal> {
    let mut tracer = Tracer::new(std::mem::replace(b, Builder::new("", [1; 3])));
    let result = action(&mut tracer);
    let refusal;
    (*b, refusal) = tracer.finish();
    refusal.map_or(Ok(result), Err)
}

/// Runs `twin` on `args`, in a session of its own that writes to `tracer`.
pub(super) fn resume(tracer: &mut Tracer, args: &[Datum], twin: &dyn Fn(&[Id]) -> Id) -> Option<Datum> {
    let lent = std::mem::replace(tracer, Tracer::new(Builder::new("", [1; 3])));
    let mut data = Data::default();
    let args: Vec<Id> = args.iter().map(|arg| data.add(arg.clone())).collect();
    let outer = CURRENT.replace(Some(Box::new(Session { tracer: lent, data })));
    let result = twin(&args);
    let session = CURRENT.replace(outer)?;
    *tracer = session.tracer;
    session.data.get(result).cloned()
}

/// Lends the session to `action`. It is taken out meanwhile, so that `action` can start another.
pub(super) fn with<R>(action: impl FnOnce(&mut Session) -> R) -> Option<R> {
    let mut session = CURRENT.take()?;
    let result = action(&mut session);
    CURRENT.set(Some(session));
    Some(result)
}

/// Traces one operation, if control can reach it.
pub(super) fn step<D: Into<Datum>>(operation: impl FnOnce(&mut Tracer, &Data) -> Option<D>) -> Id {
    let traced = with(|Session { tracer, data, .. }| {
        let result = tracer.is_live().then(|| operation(tracer, data)).flatten();
        if result.is_none() && tracer.is_live() {
            tracer.refuse::<()>("internal error in cuprous: an operation could not be traced");
        }
        result.map(|datum| data.add(datum.into()))
    });
    traced.flatten().unwrap_or(Id::NOTHING)
}

/// Traces an operation that has no result.
pub(super) fn effect(operation: impl FnOnce(&mut Tracer, &Data) -> Option<()>) {
    step(|tracer, data| operation(tracer, data).map(|()| Datum::UNIT));
}
