//! Checks the rules on the crate's front page. Back ends accept only the result.
//!
//! - Each value is defined once, and used only where it is visible.
//! - Operand and result types suit each operation; jumps give what their label takes.
//! - Each body ends in its only terminator, and a jump names an enclosing label.
//! - Memory accesses have a power of two of numbers of one type, in 16 bytes at most.
//! - Every handle is in its table, and a constant index is inside its local.
//! - `reduce` occurs only where blocks are whole warps.

use std::ops::Deref;

use crate::eval::result_type;
use crate::ir::{
    Access, Address, AtomicOp, Binary, Body, FailureId, Kernel, Label, Local, MAX_FAILURE_VALUES, Op, Scope,
    Space, Stmt, Type, Value, WARP_SIZE,
};

/// A kernel that keeps the rules.
#[derive(Clone, Debug)]
pub struct Verified(Kernel);

impl Deref for Verified {
    type Target = Kernel;
    fn deref(&self) -> &Kernel {
        &self.0
    }
}

/// The rule that a kernel breaks, and the statement that breaks it.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    rule: &'static str,
    statement: String,
}

impl std::error::Error for Invalid {}

impl std::fmt::Display for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "invalid IR: {}, in `{}`", self.rule, self.statement)
    }
}

/// Checks `kernel`.
pub fn verify(kernel: Kernel) -> Result<Verified, Invalid> {
    let mut verifier = Verifier {
        kernel: &kernel,
        states: vec![State::Undefined; kernel.values.len()],
        visible: Vec::new(),
        labels: Vec::new(),
        labels_seen: vec![false; kernel.labels],
    };
    verifier.header().map_err(|rule| Invalid { rule, statement: format!("kernel {}", kernel.name) })?;
    verifier.body(&kernel.body, &[])?;
    Ok(Verified(kernel))
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Undefined,
    Visible,
    OutOfScope,
}

struct Verifier<'k> {
    kernel: &'k Kernel,
    states: Vec<State>,
    visible: Vec<Value>,
    /// Enclosing labels, with the values that a jump to each defines.
    labels: Vec<(Label, &'k [Value])>,
    labels_seen: Vec<bool>,
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(rule) }
}

impl<'k> Verifier<'k> {
    fn header(&mut self) -> Verdict {
        let kernel = self.kernel;
        let threads = kernel.threads.iter().try_fold(1u32, |all, &n| all.checked_mul(n));
        require(matches!(threads, Some(1..=1024)), "a block has 1 to 1024 threads")?;
        require(
            kernel.shared.iter().all(|array| array.align.is_power_of_two()),
            "alignment is a power of two",
        )?;
        self.define(&kernel.params)?;
        let passable = |&param: &Value| kernel.ty(param).is_number() || kernel.ty(param) == Type::GlobalPtr;
        require(kernel.params.iter().all(passable), "a parameter is a number or a global pointer")
    }

    fn define(&mut self, values: &[Value]) -> Verdict {
        for &value in values {
            let fresh = self.states.get(value.index()) == Some(&State::Undefined);
            require(fresh && self.kernel.constant(value).is_none(), "a value is defined once")?;
            self.states[value.index()] = State::Visible;
            self.visible.push(value);
        }
        Ok(())
    }

    fn body(&mut self, body: &'k Body, params: &[Value]) -> Result<(), Invalid> {
        let whole = |rule| Invalid { rule, statement: "a body".into() };
        let outer = self.visible.len();
        self.define(params).map_err(whole)?;
        require(!body.is_empty(), "a body ends in its only terminator").map_err(whole)?;
        for (position, instr) in body.iter().enumerate() {
            let stmt = &instr.stmt;
            let blame = |rule| Invalid { rule, statement: summary(stmt) };
            let is_last = position + 1 == body.len();
            require(stmt.is_terminator() == is_last, "a body ends in its only terminator").map_err(blame)?;
            let sources = self.kernel.sources.len();
            require(instr.source.is_none_or(|id| id.index() < sources), "a source exists").map_err(blame)?;
            self.statement(stmt).map_err(blame)?;
            match stmt {
                Stmt::If { body, .. } => self.body(body, &[])?,
                Stmt::Block { label, results, body } => self.labelled(*label, results, body, &[])?,
                Stmt::Loop { label, params, body, .. } => self.labelled(*label, params, body, params)?,
                _ => {}
            }
            if !stmt.is_terminator() {
                self.define(stmt.results()).map_err(blame)?;
            }
        }
        for value in self.visible.drain(outer..) {
            self.states[value.index()] = State::OutOfScope;
        }
        Ok(())
    }

    fn labelled(
        &mut self,
        label: Label,
        takes: &'k [Value],
        body: &'k Body,
        params: &[Value],
    ) -> Result<(), Invalid> {
        self.labels.push((label, takes));
        self.body(body, params)?;
        self.labels.pop();
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt) -> Verdict {
        let kernel = self.kernel;
        let operands = stmt.operands();
        let exists = |value: &Value| value.index() < kernel.values.len();
        require(operands.iter().chain(stmt.results()).all(exists), "a value exists")?;
        let usable =
            |&value: &Value| self.states[value.index()] == State::Visible || kernel.constant(value).is_some();
        require(operands.iter().all(usable), "a value is used only where it is visible")?;

        let ty = |value: &Value| kernel.ty(*value);
        let typed = |holds| require(holds, "types suit the operation");
        match stmt {
            Stmt::Let { result, op } => {
                if let Op::Shared(array) = op {
                    require(array.index() < kernel.shared.len(), "a shared array exists")?;
                }
                typed(result_type(*op, |value| kernel.ty(value)) == Some(ty(result)))
            }
            Stmt::Get { result: value, local, index } | Stmt::Set { local, index, value } => {
                self.cell(*local, *index, ty(value))
            }
            Stmt::Load { results, address, access } => self.access(*address, results, *access),
            Stmt::Store { address, values, access } => {
                require(*access != Access::ReadOnly, "read-only memory is not written")?;
                self.access(*address, values, *access)
            }
            Stmt::Prefetch { address } => typed(ty(&address.pointer) == Type::GlobalPtr),
            Stmt::Atomic { result, op, address, operands } => {
                self.access(*address, &[*result], Access::Volatile)?;
                let count = if *op == AtomicOp::CompareSwap { 2 } else { 1 };
                let suits = ty(result).is_integer() || matches!(op, AtomicOp::Add | AtomicOp::Swap);
                let alike =
                    operands.len() == count && operands.iter().all(|operand| ty(operand) == ty(result));
                typed(suits && alike)
            }
            Stmt::Shuffle { result, value, lane, .. } => {
                typed([result, value, lane].map(ty) == [Type::U32; 3])
            }
            Stmt::Ballot { result, condition } => {
                typed([result, condition].map(ty) == [Type::U32, Type::Bool])
            }
            Stmt::Reduce { result, op, value } => {
                require(kernel.block_len().is_multiple_of(WARP_SIZE), "a reduction needs whole warps")?;
                let suits = matches!(op, Binary::Add | Binary::Min | Binary::Max);
                typed(suits && matches!(ty(value), Type::I32 | Type::U32) && ty(result) == ty(value))
            }
            Stmt::Count { scope: Scope::Warp, .. } | Stmt::Fence(Scope::Warp) => {
                Err("the scope is a block or the grid")
            }
            Stmt::Count { result, condition, .. } => {
                typed([result, condition].map(ty) == [Type::U32, Type::Bool])
            }
            Stmt::Uniform { result, value, .. } => typed(ty(result) == ty(value)),
            Stmt::Tensor { results, op, ty: factor, operands } => {
                let [operands, results] =
                    [operands, results].map(|list| list.iter().map(ty).collect::<Vec<_>>());
                typed(op.suits(*factor, &operands, &results))
            }
            Stmt::Asm { text, .. } => require(text.is_ascii() && !text.contains('\0'), "PTX is ASCII"),
            Stmt::Check { holds, failure, values } => {
                typed(ty(holds) == Type::Bool)?;
                self.failure(*failure, values)
            }
            Stmt::Fail { failure, values } => self.failure(*failure, values),
            Stmt::If { condition, .. } => typed(ty(condition) == Type::Bool),
            Stmt::Block { label, .. } => self.new_label(*label),
            Stmt::Loop { label, params, initial, .. } => {
                self.new_label(*label)?;
                self.passes(initial, params)
            }
            Stmt::Jump { label, args } => {
                let target = self.labels.iter().rev().find(|(enclosing, _)| enclosing == label);
                self.passes(args, target.ok_or("a jump names an enclosing label")?.1)
            }
            Stmt::Barrier(_) | Stmt::Fence(_) | Stmt::Converged(_) | Stmt::LeaveIfFailed | Stmt::Return => {
                Ok(())
            }
        }
    }

    fn new_label(&mut self, label: Label) -> Verdict {
        let seen = self.labels_seen.get_mut(label.index()).ok_or("a label exists")?;
        require(!std::mem::replace(seen, true), "a label is defined once")
    }

    fn passes(&self, args: &[Value], takes: &[Value]) -> Verdict {
        let ty = |&value: &Value| self.kernel.ty(value);
        require(args.iter().map(ty).eq(takes.iter().map(ty)), "a label is given what it takes")
    }

    fn cell(&self, local: Local, index: Value, ty: Type) -> Verdict {
        let array = self.kernel.locals.get(local.index()).ok_or("a local exists")?;
        require(array.ty == ty && self.kernel.ty(index) == Type::U32, "types suit the operation")?;
        let inside = self.kernel.constant(index).is_none_or(|index| index.bits() < array.len.into());
        require(inside, "a constant index is inside its local")
    }

    fn access(&self, address: Address, values: &[Value], access: Access) -> Verdict {
        let space = self.kernel.ty(address.pointer).space().ok_or("an address is a pointer")?;
        require(values.len().is_power_of_two(), "an access has a power of two of values")?;
        let ty = self.kernel.ty(values[0]);
        let alike = values.iter().all(|&value| self.kernel.ty(value) == ty);
        require(ty.is_number() && alike, "an access has numbers of one type")?;
        require(values.len() * ty.bytes() as usize <= 16, "an access has 16 bytes at most")?;
        match access {
            Access::ReadOnly => require(space == Space::Global, "only global memory is read-only"),
            Access::Volatile => require(values.len() == 1, "a volatile access has one value"),
            Access::Plain => Ok(()),
        }
    }

    fn failure(&self, failure: FailureId, values: &[Value]) -> Verdict {
        let failure = self.kernel.failures.get(failure.index()).ok_or("a failure exists")?;
        require(failure.source.is_none_or(|id| id.index() < self.kernel.sources.len()), "a source exists")?;
        let types = values.iter().map(|&value| self.kernel.ty(value));
        let fits = values.len() <= MAX_FAILURE_VALUES && failure.pieces.len() == values.len() + 1;
        let printable = failure.types.iter().all(|ty| ty.space().is_none());
        require(
            fits && printable && types.eq(failure.types.iter().copied()),
            "a message is given what it shows",
        )
    }
}

/// The statement without its nested body, which may be long.
fn summary(stmt: &Stmt) -> String {
    let mut head = stmt.clone();
    if let Some(body) = head.body_mut() {
        body.clear();
    }
    format!("{head:?}")
}
