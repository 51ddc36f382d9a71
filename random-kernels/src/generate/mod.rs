//! From a seed to Rust source.
//!
//! A program is well typed, ends and has no race by construction. It may panic. Each statement has a line
//! to itself, so that a line tells one failure from another. The bits of a NaN, and which zero `min`
//! picks, never reach an integer.

mod expression;
mod index;
mod iterators;
mod launchers;
mod loops;
mod methods;
mod probes;
mod scope;
mod statement;

use fastrand::Rng;

use crate::signature::{Param, Role, Signature, Width};
use crate::ty::{ELEMENTS, INDICES, INTEGERS, NUMBERS, Ty, pick};
use scope::{Layout, Length, Own, Scope, Sequence, Term, Writer};

/// About how many operations a program has. rustc's time grows with it.
const BUDGET: i32 = 55;

/// A module with a kernel, and with `native` and `launch`, which a shard calls.
pub struct Program {
    /// How to launch it.
    pub signature: Signature,
    /// The text of its file.
    pub source: String,
}

/// A `#[device]` function that the kernel calls.
struct Function {
    text: String,
    /// With arguments named as its parameters.
    call: String,
}

impl Program {
    /// The same for the same seed.
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let is_planar = rng.u8(..4) == 0;
        let shapes: &[_] = if is_planar {
            &[[8, 4], [4, 2], [3, 5], [16, 1], [32, 2]]
        } else {
            &[[32, 1], [32, 1], [64, 1], [40, 1], [7, 1], [1, 1]]
        };
        let threads = pick(&mut rng, shapes);
        let rounds = if rng.u8(..8) == 0 { rng.usize(1..=3) } else { 0 };
        let width = if rng.u8(..5) == 0 {
            Width::Argument
        } else {
            Width::Fixed(pick(&mut rng, &[1, 2, 3, 4, 4, 8]))
        };
        let mut params = params(&mut rng, width);
        let ty_of = |name| params.iter().find(|param| param.name == name).expect("it is declared").ty;
        let (tile, x, out) = (pick(&mut rng, ELEMENTS), ty_of("x"), ty_of("out"));

        let mut declared = launchers::declarations(&params, tile, is_planar);
        let scope = Scope::of_kernel(&params, is_planar, rounds > 0, &mut rng);
        let mut w = Writer::new(rng, scope);
        let mut items = String::new();
        let fill = (rounds > 0).then(|| {
            w.budget = BUDGET / 5;
            let item = w.value(tile, 2);
            w.line(item);
            w.scope.sequences.extend(vec![Sequence::new("tile", tile, Length::Unknown); 4]);
            w.function("fill", &declared, tile)
        });
        if w.one_in(5) {
            items = w.helper(x, &mut declared);
        }

        w.budget = BUDGET - (items.len() / 16) as i32;
        let layout = w.pick(&[Layout::Rows, Layout::Rows, Layout::Columns, Layout::Slice]);
        w.claim(Own { ty: out, width, layout, cells: Vec::new() });
        w.hashing_body();
        let body = w.function("body", &declared, Ty::U64);

        let calls = format!("{} {}", body.call, fill.as_ref().map_or("", |fill| &fill.call));
        params.retain(|param| {
            ["n", "sum"].contains(&&*param.name)
                || mentions(&calls, &param.name)
                || param.role == Role::View && (mentions(&calls, "rows") || mentions(&calls, "columns"))
        });
        let signature = Signature { seed, threads, is_planar, rounds, params };
        let launchers = launchers::write(&signature, tile, &body, fill.as_ref());
        let fill = fill.map(|fill| fill.text).unwrap_or_default();
        let source =
            format!("use random_kernels_shard::prelude::*;\n\n{items}{fill}{}{launchers}", body.text);
        Self { signature, source }
    }

    /// The name of its module, of its file's stem and of its kernel.
    pub fn name(seed: u64) -> String {
        format!("p{seed}")
    }
}

fn params(rng: &mut Rng, width: Width) -> Vec<Param> {
    let mut all = vec![
        ("n", Ty::Usize, Role::Count),
        ("m", pick(rng, INDICES), Role::Count),
        ("a", pick(rng, INDICES), Role::Wild),
        ("b", pick(rng, NUMBERS), Role::Wild),
        ("x", pick(rng, ELEMENTS), Role::Long),
        ("y", pick(rng, ELEMENTS), Role::Long),
        ("short", pick(rng, ELEMENTS), Role::Short),
        ("counts", pick(rng, &[Ty::U32, Ty::I32, Ty::U8, Ty::I64]), Role::Counts),
        ("out", pick(rng, ELEMENTS), Role::Output(width)),
        ("sum", Ty::U64, Role::Output(Width::Fixed(1))),
    ];
    if rng.u8(..6) == 0 {
        all.push(("view", pick(rng, ELEMENTS), Role::View));
    }
    all.into_iter().map(|(name, ty, role)| Param { name: name.to_owned(), ty, role }).collect()
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').any(|word| word == name)
}

impl Writer {
    /// Statements that mix what they compute into `h`, which is the result.
    fn hashing_body(&mut self) {
        self.line("let mut h = 0u64;");
        self.scoped(|w| {
            while w.budget > 0 {
                w.statement();
            }
            w.probe();
        });
        self.line("h");
    }

    /// A function that later code may call. Its text is the result.
    fn helper(&mut self, x: Ty, declared: &mut Vec<(String, String)>) -> String {
        let (ty, index) = (self.pick(INTEGERS), self.pick(INDICES));
        declared.extend([("given".to_owned(), ty.to_string()), ("at".to_owned(), index.to_string())]);
        let inner = Scope {
            values: vec![Term::new("given", ty)],
            smalls: vec![Term::new("at", index), Term::new("n", Ty::Usize)],
            counts: vec![Term::new("n", Ty::Usize)],
            sequences: vec![Sequence::new("x", x, Length::Long)],
            ..Scope::default()
        };
        let outer = std::mem::replace(&mut self.scope, inner);
        self.budget = BUDGET / 4;
        self.hashing_body();
        let Function { text, call } = self.function("helper", declared, Ty::U64);
        self.scope = Scope { helper: Some((call, ty, index)), ..outer };
        text
    }

    /// Makes a function of the lines so far, which takes whatever they mention.
    fn function(&mut self, name: &str, declared: &[(String, String)], result: Ty) -> Function {
        let body = std::mem::take(&mut self.text);
        let used = declared.iter().filter(|(name, _)| mentions(&body, name));
        let (names, params): (Vec<_>, Vec<_>) =
            used.map(|(name, ty)| (&**name, format!("{name}: {ty}"))).unzip();
        Function {
            text: format!("#[device]\nfn {name}({}) -> {result} {{\n{body}}}\n\n", params.join(", ")),
            call: format!("{name}({})", names.join(", ")),
        }
    }
}
