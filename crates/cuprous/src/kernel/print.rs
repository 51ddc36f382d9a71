//! The code of `print!`: it appends a record to the device's log, which the kernel gets as a last parameter.

use std::cell::Cell;

use cuprous_compiler::ir::{Access, Address, AtomicOp, Compare, Formatter, Type, Value};
use cuprous_compiler::trace::Tracer;

use super::to_bits;
use crate::device::log::{self, Output};

/// What the kernel that is being traced knows of the log.
#[derive(Clone, Copy)]
enum Log {
    /// No launcher is waiting to pass it.
    Unavailable,
    Unused,
    Parameter(Value),
}

thread_local!(static LOG: Cell<Log> = const { Cell::new(Log::Unavailable) });

/// Runs `trace`, and tells whether it added the parameter.
pub(super) fn with_printing<R>(trace: impl FnOnce() -> R) -> (R, bool) {
    let outer = LOG.replace(Log::Unused);
    let result = trace();
    (result, matches!(LOG.replace(outer), Log::Parameter(_)))
}

pub(crate) fn print(t: &mut Tracer, output: Output, formatter: Formatter, values: &[Value]) -> Option<()> {
    let start = match LOG.get() {
        Log::Unavailable => return t.refuse("only a `#[kernel]` can print, so remove the call"),
        Log::Unused => t.b.param(Type::GlobalPtr),
        Log::Parameter(start) => start,
    };
    LOG.set(Log::Parameter(start));
    let b = &mut t.b;
    let word = |pointer: Value, index: usize| Address::from(pointer).plus(8 * index as u32);
    let [kind, len, capacity, one] =
        [log::register(output, formatter, values.len()), 1 + values.len(), log::CAPACITY, 1]
            .map(|n| b.constant(n as u64));
    let position = b.atomic(AtomicOp::Add, word(start, log::USED), &[len]);
    let has_room = b.compare(Compare::Lt, position, capacity);
    b.either(
        has_room,
        |b| {
            let record = b.offset(start, position, 8);
            for (n, &value) in [kind].iter().chain(values).enumerate() {
                let bits = to_bits(b, value);
                let bits = b.convert(Type::U64, bits);
                b.store(word(record, log::RECORDS + n), bits, Access::Plain);
            }
        },
        |b| _ = b.atomic(AtomicOp::Add, word(start, log::LOST), &[one]),
    );
    Some(())
}
