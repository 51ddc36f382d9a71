//! Keeps pointers as a uniform base and an index, so that most never need a column of addresses.

use super::Lowering;
use crate::exec::address::{Address, IndexType};
use crate::exec::code::{Format, Input, Register};
use crate::exec::compute;
use crate::ir::{self, Value};

impl Lowering<'_> {
    pub(super) fn address(&mut self, address: ir::Address) -> Address {
        Address { offset: address.offset, ..self.parts(address.pointer) }
    }

    pub(super) fn offset(&mut self, result: Value, pointer: Value, index: Value, stride: u32) {
        let index_type = IndexType::of(self.kernel.ty(index));
        let uniform = [pointer, index].map(|value| self.analysis.is_uniform(value));
        let index = self.read(index);
        let from = |base| Address { base, index, index_type, stride, offset: 0 };
        let parts = match uniform {
            [true, false] => from(self.read(pointer)),
            [false, true] => {
                let parts = self.parts(pointer);
                let base = self.fresh(Format { width: 8, uniform: true });
                self.add_up(base, from(parts.base));
                Address { base, ..parts }
            }
            _ => {
                let (base, result) = (self.read(pointer), self.define(result));
                return self.add_up(result, from(base));
            }
        };
        self.addresses.insert(result, parts);
        if self.analysis.needs_column(result) {
            let result = self.define(result);
            self.add_up(result, parts);
        }
    }

    fn parts(&mut self, pointer: Value) -> Address {
        if let Some(&parts) = self.addresses.get(&pointer) {
            return parts;
        }
        let (base, index) = (self.input(Input::Constant(0), 8), self.read(pointer));
        Address { base, index, index_type: IndexType::Wide, stride: 1, offset: 0 }
    }

    fn add_up(&mut self, result: Register, Address { base, index, index_type, stride, .. }: Address) {
        if index_type == IndexType::Wide && stride == 1 {
            return self.compute(result, &[index, base], compute::add_bytes());
        }
        let stride = self.input(Input::Constant(stride.into()), 8);
        self.compute(result, &[index, base, stride], compute::offset(index_type));
    }
}
