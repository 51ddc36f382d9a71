//! Inline PTX.

use cuprous_compiler::ir::{Type, Value};
use cuprous_compiler::trace::{Datum, Tracer};
use half::{bf16, f16};

use super::handle::{Place, Val};
use super::session::{Id, effect};
use crate::kernel::outside_kernel;
use crate::{Atomic, Element};

/// A type that PTX has registers for.
#[diagnostic::on_unimplemented(
    message = "PTX has no register for `{Self}`",
    note = "it has them for `bool` and numbers of 16, 32 and 64 bits"
)]
pub trait Register: Element {}

/// A [`Register`], or a reference that gives an address.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be passed to PTX",
    note = "pass `bool`, a number of 16, 32 or 64 bits, or a reference to an element"
)]
pub trait Input {}

macro_rules! registers {
    ($($t:ty)*) => { $(
        impl Register for $t {}
        impl Input for $t {}
    )* };
}

registers!(bool i16 i32 i64 isize u16 u32 u64 usize f16 bf16 f32 f64);

impl<T: Element> Input for &T {}
impl<T: Element> Input for &mut T {}
impl<T> Input for &Atomic<T> {}

/// What `ptx!` does on the host.
///
/// # Safety
/// It only panics. It is unsafe so that the macro is.
#[track_caller]
pub unsafe fn on_host() {
    outside_kernel()
}

/// An input, on the host.
pub fn read(_: impl Input) {}

/// An output, on the host.
pub fn written<T: Register>() -> T {
    outside_kernel()
}

/// An operand of [`run`].
#[derive(Clone, Copy)]
pub enum Operand {
    /// A value.
    In(Id),
    /// A variable to write.
    Out(Id, Option<Type>),
    /// A variable to read and write.
    InOut(Id),
}

/// An input, in a twin.
pub fn input<T: Input>(value: Val<T>) -> Operand {
    Operand::In(value.id)
}

/// An output, in a twin.
pub fn output<T: Register>(variable: Place<T>) -> Operand {
    Operand::Out(variable.id, T::LAYOUT.scalar())
}

/// An operand that is both, in a twin.
pub fn both<T: Register>(variable: Place<T>) -> Operand {
    Operand::InOut(variable.id)
}

/// Emits the `pieces`, with the operands that `uses` numbers between them.
pub fn run(pieces: &[&str], uses: &[usize], operands: &[Operand]) {
    effect(|t, data| {
        let is_result = |operand: &&Operand| !matches!(operand, Operand::In(_));
        let first_input = operands.iter().filter(is_result).count();
        let (mut results, mut inputs, mut numbers, mut text) =
            (Vec::new(), Vec::new(), Vec::new(), String::new());
        for operand in operands {
            let (result, input) = (results.len(), first_input + inputs.len());
            numbers.push(if is_result(&operand) { result } else { input });
            match *operand {
                Operand::In(id) => inputs.push(value_or_address(t, data.get(id)?)?),
                Operand::Out(id, ty) => results.push((id, ty?)),
                Operand::InOut(id) => {
                    let value = t.scalar(data.get(id)?)?;
                    let ty = t.b.ty(value);
                    let kind = if ty == Type::Bool { "pred".into() } else { format!("b{}", ty.bits()) };
                    text += &format!("mov.{kind} %{result}, %{input};\n");
                    results.push((id, ty));
                    inputs.push(value);
                }
            }
        }
        for (n, piece) in pieces.iter().enumerate() {
            text += &piece.replace('%', "%%");
            text.extend(uses.get(n).map(|&operand| format!("%{}", numbers[operand])));
        }
        let values = t.b.asm(results.iter().map(|&(_, ty)| ty), &text, &inputs);
        results.iter().zip(values).try_for_each(|(&(id, _), value)| t.store(&data.place(id)?, &value.into()))
    });
}

fn value_or_address(t: &mut Tracer, datum: &Datum) -> Option<Value> {
    let Some(place) = datum.referent() else { return t.scalar(datum) };
    t.address(&place).or_else(|| {
        t.refuse("a reference for PTX must be to global memory or to shared memory, unlike the one")
    })
}
