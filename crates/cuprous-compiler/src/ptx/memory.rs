//! Loads, stores and locals.

use super::{Class, Register, Writer, arithmetic, emit, storage};
use crate::ir::{Access, Address, Local, Space, Type, Value};

impl Writer<'_> {
    pub(super) fn load(&mut self, results: &[Value], address: Address, access: Access) {
        let ty = self.kernel.ty(results[0]);
        let (space, at) = self.address(address);
        let mode = match access {
            Access::ReadOnly => format!("{space}.nc"),
            Access::Plain => space.to_string(),
            Access::Volatile => format!("volatile.{space}"),
        };
        let registers: Vec<Register> = results.iter().map(|&result| self.register(result)).collect();
        let Some(per_word) = packing(ty, results.len()) else {
            let (shape, operand) = vector(&registers);
            return emit!(self, "ld.{mode}{shape}.{} {operand}, {at}", storage(ty));
        };
        let words: Vec<Register> = registers.chunks(per_word).map(|_| self.temporary(Class::Word)).collect();
        let (shape, operand) = vector(&words);
        emit!(self, "ld.{mode}{shape}.b32 {operand}, {at}");
        for (n, d) in registers.iter().enumerate() {
            let (word, start) = (words[n / per_word], (n % per_word) as u32 * ty.bits());
            emit!(self, "bfe.{} {d}, {word}, {start}, {}", arithmetic(ty), ty.bits());
        }
    }

    pub(super) fn store(&mut self, address: Address, values: &[Value], access: Access) {
        let mut ty = self.kernel.ty(values[0]);
        let (space, at) = self.address(address);
        let mut registers: Vec<Register> = values.iter().map(|&value| self.register(value)).collect();
        if let Some(per_word) = packing(ty, values.len()) {
            registers = registers.chunks(per_word).map(|parts| self.pack(parts)).collect();
            ty = Type::U32;
        }
        let volatile = if access == Access::Volatile { ".volatile" } else { "" };
        let (shape, operand) = vector(&registers);
        emit!(self, "st{volatile}.{space}{shape}.{} {at}, {operand}", storage(ty));
    }

    pub(super) fn prefetch(&mut self, address: Address) {
        let (_, at) = self.address(address);
        emit!(self, "prefetch.global.L2 {at}");
    }

    /// Joins the low parts of two or four registers into a word.
    fn pack(&mut self, parts: &[Register]) -> Register {
        let mut join = |low: Register, high: Register, selector: u32| {
            let joined = self.temporary(Class::Word);
            emit!(self, "prmt.b32 {joined}, {low}, {high}, {selector:#x}");
            joined
        };
        let (low, high) = match *parts {
            [a, b, c, d] => (join(a, b, 0x40), join(c, d, 0x40)),
            _ => (parts[0], parts[1]),
        };
        join(low, high, 0x5410)
    }

    pub(super) fn get(&mut self, result: Value, local: Local, index: Value) {
        let (ty, at, d) = (self.kernel.ty(result), self.cell(local, index), self.register(result));
        let space = if self.tables[local.index()].is_some() { "global.nc" } else { "local" };
        if ty != Type::Bool {
            return emit!(self, "ld.{space}.{} {d}, [{at}]", storage(ty));
        }
        let byte = self.temporary(Class::Word);
        emit!(self, "ld.{space}.u8 {byte}, [{at}]");
        emit!(self, "setp.ne.u32 {d}, {byte}, 0");
    }

    pub(super) fn set(&mut self, local: Local, index: Value, value: Value) {
        if self.tables[local.index()].is_some() {
            return;
        }
        let (ty, at, mut a) = (self.kernel.ty(value), self.cell(local, index), self.register(value));
        if ty == Type::Bool {
            let flag = std::mem::replace(&mut a, self.temporary(Class::Word));
            self.convert(Type::U32, ty, a, flag);
        }
        emit!(self, "st.local.{} [{at}], {a}", storage(ty));
    }

    fn cell(&mut self, local: Local, index: Value) -> Register {
        let (at, index) = (self.temporary(Class::Wide), self.register(index));
        emit!(self, "mov.u64 {at}, local{}", local.index());
        emit!(self, "mad.wide.u32 {at}, {index}, {}, {at}", self.kernel.locals[local.index()].ty.bytes());
        at
    }

    pub(super) fn address(&mut self, Address { pointer, offset }: Address) -> (Space, String) {
        let space = self.kernel.ty(pointer).space().unwrap_or(Space::Global);
        let base = self.register(pointer);
        (space, if offset == 0 { format!("[{base}]") } else { format!("[{base}+{offset}]") })
    }
}

/// How many values go in each word, if an access of `count` narrow values is made of whole words.
fn packing(ty: Type, count: usize) -> Option<usize> {
    let per_word = (4 / ty.bytes()) as usize;
    (per_word > 1 && count >= per_word).then_some(per_word)
}

/// The instruction suffix and the operand for one, two or four registers.
fn vector(registers: &[Register]) -> (String, String) {
    let names: Vec<String> = registers.iter().map(Register::to_string).collect();
    match names.len() {
        1 => (String::new(), names.concat()),
        count => (format!(".v{count}"), format!("{{{}}}", names.join(", "))),
    }
}
