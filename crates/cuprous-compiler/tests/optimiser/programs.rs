//! Random integer programs, whose every access is checked.

use cuprous_compiler::build::{Builder, Variable};
use cuprous_compiler::ir::Binary::{self, Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
use cuprous_compiler::ir::Type::{self, Bool, GlobalPtr, I8, I16, I32, I64, U8, U16, U32, U64};
use cuprous_compiler::ir::{Access, Axis, Compare, Constant, Coordinate, Kernel, Label, Unary, Value};
use fastrand::Rng;

pub(super) const THREADS: u32 = 96;
const INTEGERS: [Type; 12] = [U64, U64, U64, U32, U32, I32, I32, I64, U8, I8, U16, I16];
const MAX_DEPTH: u32 = 3;

/// Mostly small, or else near a power of two.
pub(super) fn number(rng: &mut Rng) -> u64 {
    match rng.u32(..10) {
        0 => rng.u64(..5).wrapping_neg(),
        1 => (1u64 << rng.choice([7, 8, 15, 16, 31, 32, 63]).unwrap()).wrapping_add_signed(rng.i64(-4..4)),
        2 => rng.u64(..70),
        _ => rng.u64(..6),
    }
}

#[derive(Clone)]
enum Target {
    /// It takes a value of this type, and a `bool`.
    Block(Label, Type),
    /// With its counters, and how each moves.
    Loop(Label, Vec<(Value, Binary, Value)>),
}

struct Generator {
    b: Builder,
    rng: Rng,
    /// The type of most values.
    usual: Type,
    /// One to read and one to write, with their lengths.
    arrays: [[Value; 2]; 2],
    /// Takes in values and the paths taken, and is stored at the end.
    digest: Variable,
    visible: Vec<Value>,
    targets: Vec<Target>,
}

/// Its parameters are three arrays with their lengths, the first for its result, and then three integers.
pub(super) fn program(seed: u64) -> Kernel {
    let (mut b, mut rng) = (Builder::new("random", [THREADS, 1, 1]), Rng::with_seed(seed));
    let usual = rng.choice(INTEGERS).unwrap();
    let [[result, _], arrays @ ..] = [(); 3].map(|()| [b.param(GlobalPtr), b.param(U64)]);
    let mut visible = [usual, usual, rng.choice(INTEGERS).unwrap()].map(|ty| b.param(ty)).to_vec();
    let [thread, block, blocks] =
        [Coordinate::Thread, Coordinate::Block, Coordinate::Blocks].map(|coordinate| {
            let narrow = b.coordinate(coordinate, Axis::X);
            b.convert(usual, narrow)
        });
    let (width, zero) = (b.whole(usual, THREADS.into()), b.constant(0u64));
    let (start, all) = (b.mul(block, width), b.mul(blocks, width));
    visible.extend([arrays[0][1], arrays[1][1], all, block, thread, b.add(start, thread)]);
    let (digest, end) = (b.variable(zero), b.begin_block());
    let targets = vec![Target::Block(end, usual)];
    let mut g = Generator { b, rng, usual, arrays, digest, visible, targets };
    g.statements(0);
    g.statements(0);
    g.jump(0);
    g.b.end();
    let digest = g.b.read(digest);
    let (half, low) = (g.b.constant(32u32), g.b.convert(U32, digest));
    let high = g.b.binary(Shr, digest, half);
    let high = g.b.convert(U32, high);
    let both = g.b.binary(Xor, low, high);
    g.b.store(result.into(), both, Access::Plain);
    g.b.finish()
}

impl Generator {
    fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    fn ty(&mut self) -> Type {
        if self.one_in(5) { self.rng.choice(INTEGERS).unwrap() } else { self.usual }
    }

    fn variable(&mut self, ty: Type) -> Value {
        let reach = if self.rng.bool() { 3 } else { self.visible.len() };
        let value = self.visible[self.visible.len() - 1 - self.rng.usize(..reach)];
        self.b.convert(ty, value)
    }

    fn constant(&mut self, ty: Type) -> Value {
        self.b.constant(Constant::from_bits(ty, number(&mut self.rng)))
    }

    fn operand(&mut self, ty: Type) -> Value {
        if self.one_in(3) { self.constant(ty) } else { self.variable(ty) }
    }

    fn comparison(&mut self, a: Value, b: Value) -> Value {
        let op = self.rng.choice([Compare::Lt, Compare::Lt, Compare::Le, Compare::Le, Compare::Ne]).unwrap();
        self.b.compare(op, a, b)
    }

    fn condition(&mut self) -> Value {
        let ty = self.ty();
        let (a, b) = (self.variable(ty), self.operand(ty));
        let plain = self.comparison(a, b);
        match self.rng.u32(..8) {
            0 | 1 => self.b.not(plain),
            2 => {
                let (op, other) = (self.rng.choice([And, Or]).unwrap(), self.condition());
                self.b.binary(op, plain, other)
            }
            _ => plain,
        }
    }

    fn note(&mut self, value: Value) {
        let (before, odd) = (self.b.read(self.digest), self.b.constant(0x9e37_79b9u64));
        let (mixed, wide) = (self.b.mul(before, odd), self.b.convert(U64, value));
        let after = self.b.binary(Xor, mixed, wide);
        self.b.write(self.digest, after);
    }

    /// Notes whether `value` is below something, and if so, whether it is below something else.
    fn probe(&mut self, value: Value) {
        let (ty, after) = (self.b.ty(value), self.b.begin_block());
        for is_branch in [true, false] {
            let bound = self.operand(ty);
            let is_below = self.comparison(value, bound);
            let (yes, no) = (self.b.constant(3u64), self.b.constant(5u64));
            let chosen = self.b.select(is_below, yes, no);
            self.note(chosen);
            if is_branch {
                self.b.jump_unless(is_below, after);
            }
        }
        self.b.end();
    }

    fn arithmetic(&mut self) -> Value {
        let ops = [Add, Add, Add, Add, Sub, Sub, Mul, Mul, Div, Rem, Rem, And, Or, Xor, Shl, Shr, Min, Max];
        let (ty, op) = (self.ty(), self.rng.choice(ops).unwrap());
        let (a, b) = (self.variable(ty), self.operand(if matches!(op, Shl | Shr) { U32 } else { ty }));
        if matches!(op, Div | Rem) {
            let zero = self.b.whole(ty, 0);
            let divides = self.b.compare(Compare::Ne, b, zero);
            self.b.check(divides, &["divided by zero"], &[]);
        }
        match self.rng.u32(..12) {
            0 => self.b.unary(self.rng.choice([Unary::Neg, Unary::Not]).unwrap(), a),
            1 | 2 => {
                let (condition, b) = (self.condition(), self.operand(ty));
                self.b.select(condition, a, b)
            }
            _ => self.b.binary(op, a, b),
        }
    }

    /// Reads or writes some neighbours.
    fn access(&mut self) {
        let (array, first) = (self.rng.usize(..2), self.variable(U64));
        let [pointer, len] = self.arrays[array];
        let count = self.rng.choice([1, 1, 2, 4]).unwrap();
        let scale = self.b.constant(if self.rng.bool() { count } else { 1u64 });
        for n in 0..count {
            let (start, n) = (self.b.mul(first, scale), self.b.constant(n));
            let index = self.b.add(start, n);
            let is_inside = self.b.compare(Compare::Lt, index, len);
            self.b.check(is_inside, &["index ", " of ", ""], &[index, len]);
            let place = self.b.offset(pointer, index, 4).into();
            if array == 1 && self.rng.bool() {
                let value = self.variable(U32);
                self.b.store(place, value, Access::Plain);
            } else {
                let loaded = self.b.load(U32, place, [Access::ReadOnly, Access::Plain][array]);
                self.note(loaded);
                self.visible.push(loaded);
            }
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..7) {
            match self.rng.u32(..if depth < MAX_DEPTH { 16 } else { 12 }) {
                0..6 => {
                    let value = self.arithmetic();
                    self.visible.push(value);
                    self.probe(value);
                }
                6 | 7 => {
                    let condition = self.condition();
                    let [yes, no] = [(); 2].map(|()| self.operand(self.usual));
                    let chosen = self.b.select(condition, yes, no);
                    self.note(chosen);
                }
                8 | 9 => self.access(),
                10 => {
                    let (holds, shown) = (self.condition(), self.variable(self.usual));
                    let digest = self.b.read(self.digest);
                    self.b.check(holds, &["saw ", " after ", ""], &[shown, digest]);
                }
                11 => {
                    let (goes_on, target) = (self.condition(), self.rng.usize(..self.targets.len()));
                    self.leave_unless(goes_on, target);
                }
                12 => self.block(|g| {
                    let (condition, visible) = (g.condition(), g.visible.len());
                    g.b.begin_if(condition);
                    g.statements(depth + 1);
                    g.jump(g.targets.len() - 1);
                    g.b.end();
                    g.visible.truncate(visible);
                    g.statements(MAX_DEPTH);
                }),
                13 => self.block(|g| g.statements(depth + 1)),
                _ => self.block(|g| g.repeat(depth + 2)),
            }
        }
    }

    fn block(&mut self, body: impl FnOnce(&mut Self)) {
        let (visible, own) = (self.visible.len(), self.targets.len());
        let target = Target::Block(self.b.begin_block(), self.ty());
        self.targets.push(target);
        body(self);
        self.jump(own);
        self.visible.truncate(visible);
        self.targets.truncate(own);
        if let [value, flag] = self.b.end()[..] {
            self.visible.push(value);
            self.note(value);
            if self.one_in(3) {
                self.leave_unless(flag, own - 1);
            }
        }
    }

    /// A loop whose counters are each tested at its top, at its bottom, or not at all.
    fn repeat(&mut self, depth: u32) {
        let (own, mut moves, mut initial) = (self.targets.len(), Vec::new(), Vec::new());
        for _ in 0..self.rng.u32(1..4) {
            let ty = self.ty();
            let step = if self.rng.bool() { self.b.whole(ty, 1) } else { self.operand(ty) };
            initial.push(if self.one_in(3) { self.b.whole(ty, 0) } else { self.operand(ty) });
            moves.push((if self.one_in(4) { Sub } else { Add }, step, self.operand(ty)));
        }
        let (label, params) = self.b.begin_loop(&initial);
        let counters = params.iter().zip(&moves).map(|(&param, &(op, step, _))| (param, op, step));
        self.targets.push(Target::Loop(label, counters.collect()));
        self.visible.extend(&params);
        let mut late = Vec::new();
        for (n, (&param, &(op, step, bound))) in params.iter().zip(&moves).enumerate() {
            let compared = if self.one_in(3) { self.b.binary(op, param, step) } else { param };
            let (low, high) = if op == Add { (compared, bound) } else { (bound, compared) };
            let goes_on = self.comparison(low, high);
            match self.rng.u32(..4) {
                0 => late.push(goes_on),
                1 | 2 if n > 0 => {}
                _ => self.leave_unless(goes_on, own - 1),
            }
        }
        self.statements(depth);
        for goes_on in late {
            if self.rng.bool() {
                self.leave_unless(goes_on, own - 1);
            } else {
                self.b.begin_if(goes_on);
                self.jump(own);
                self.b.end();
                self.b.fail(&["ran out"], &[]);
            }
        }
        self.jump(own);
        self.b.end();
    }

    fn leave_unless(&mut self, condition: Value, target: usize) {
        let opposite = self.b.not(condition);
        self.b.begin_if(opposite);
        self.jump(target);
        self.b.end();
    }

    fn jump(&mut self, target: usize) {
        let shown = self.variable(self.usual);
        self.note(shown);
        let (label, args): (Label, Vec<Value>) = match self.targets[target].clone() {
            Target::Block(label, ty) => {
                let flag =
                    if self.one_in(3) { self.condition() } else { self.b.whole(Bool, self.rng.i64(..)) };
                (label, vec![self.operand(ty), flag])
            }
            Target::Loop(label, counters) => (
                label,
                counters.into_iter().map(|(param, op, step)| self.b.binary(op, param, step)).collect(),
            ),
        };
        self.b.jump(label, &args);
    }
}
