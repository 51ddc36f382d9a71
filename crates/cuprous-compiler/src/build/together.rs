//! What threads do together, and statements that the builder passes on as they are.

use super::Builder;
use crate::ir::{Binary, Scope, Shuffle, Stmt, Type, Value, Values};

impl Builder {
    /// Reads a scalar of any type from another lane of the warp.
    pub fn shuffle(&mut self, mode: Shuffle, value: Value, lane: Value) -> Value {
        let ty = self.ty(value);
        let exchange = |b: &mut Self, part: Value| {
            let value = b.convert(Type::U32, part);
            let result = b.defined_by(Type::U32, |result| Stmt::Shuffle { result, mode, value, lane });
            b.convert(b.ty(part), result)
        };
        if ty == Type::Bool {
            return exchange(self, value);
        }
        let bits = self.bitcast(ty.unsigned(), value);
        let mut received = exchange(self, bits);
        if ty.bits() == 64 {
            let half = self.constant(32u32);
            let high = self.binary(Binary::Shr, bits, half);
            let high = exchange(self, high);
            let high = self.binary(Binary::Shl, high, half);
            received = self.or(received, high);
        }
        self.bitcast(ty, received)
    }

    /// One bit for each lane's `condition`.
    pub fn ballot(&mut self, condition: Value) -> Value {
        self.defined_by(Type::U32, |result| Stmt::Ballot { result, condition })
    }

    /// Combines a 32-bit integer over a whole warp.
    pub fn reduce(&mut self, op: Binary, value: Value) -> Value {
        self.defined_by(self.ty(value), |result| Stmt::Reduce { result, op, value })
    }

    /// Waits for the whole block.
    pub fn barrier(&mut self) {
        self.barrier_of(Scope::Block);
    }

    /// Waits for the whole `scope`.
    pub fn barrier_of(&mut self, scope: Scope) {
        self.emit(Stmt::Barrier(scope));
    }

    /// Waits for the whole block or grid, and counts its threads whose `condition` holds.
    pub fn count_at_barrier(&mut self, scope: Scope, condition: Value) -> Value {
        self.defined_by(Type::U32, |result| Stmt::Count { result, scope, condition })
    }

    /// Orders this thread's memory accesses, as its block or the grid sees them.
    pub fn fence(&mut self, scope: Scope) {
        self.emit(Stmt::Fence(scope));
    }

    /// Vouches that the whole `scope` gets here together.
    pub fn converged(&mut self, scope: Scope) {
        self.emit(Stmt::Converged(scope));
    }

    /// Vouches that `value` is the same throughout `scope`.
    pub fn uniform(&mut self, scope: Scope, value: Value) -> Value {
        if self.kernel.constant(value).is_some() {
            return value;
        }
        self.defined_by(self.ty(value), |result| Stmt::Uniform { result, scope, value })
    }

    /// Inline PTX, with results of these types.
    pub fn asm(&mut self, results: impl IntoIterator<Item = Type>, text: &str, operands: &[Value]) -> Values {
        let results: Values = results.into_iter().map(|ty| self.fresh(ty)).collect();
        self.emit(Stmt::Asm { results: results.clone(), text: text.to_owned(), operands: operands.into() });
        results
    }

    fn defined_by(&mut self, ty: Type, stmt: impl FnOnce(Value) -> Stmt) -> Value {
        let result = self.fresh(ty);
        self.emit(stmt(result));
        result
    }
}
