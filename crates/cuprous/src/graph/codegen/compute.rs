//! The IR of a program's steps.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Binary, Compare, Type, Value};

use super::access::{Addressing, Cursor, Leaves};
use super::params::{Param, Params};
use crate::graph::fuse::{Action, Program};
use crate::graph::op::Elementwise;

impl Program {
    pub(super) fn input_count(&self) -> usize {
        self.steps
            .iter()
            .filter_map(|step| if let Action::Input(n) = step.action { Some(n + 1) } else { None })
            .max()
            .unwrap_or(0)
    }

    /// Roughly how much code one copy of the program is, in simple steps.
    pub(super) fn size(&self) -> usize {
        let size = |action| match action {
            Action::Apply(Elementwise::Function(function), ..) => function.size(),
            _ => 1,
        };
        self.steps.iter().map(|step| size(step.action) * step.element.bytes.div_ceil(8).max(1)).sum()
    }

    /// The program's outputs at `count` neighbouring positions from each cursor, in order.
    /// All loads come first, so that they are in flight together.
    pub(super) fn at(
        &self,
        b: &mut Builder,
        params: &mut Params,
        addressing: &Addressing,
        cursors: &[Cursor],
        count: usize,
    ) -> Option<Vec<Leaves>> {
        let mut load = |cursor| {
            (0..self.input_count()).map(|input| addressing.load(b, params, cursor, input, count)).collect()
        };
        let loaded: Vec<Vec<Vec<Leaves>>> = cursors.iter().map(&mut load).collect();
        let positions = loaded
            .iter()
            .flat_map(|inputs| (0..count).map(move |n| move |input: usize| inputs[input][n].clone()));
        positions.map(|input| self.compute(b, params, input)).collect()
    }

    /// The scalars of all the outputs, for one position.
    fn compute(
        &self,
        b: &mut Builder,
        params: &mut Params,
        input: impl Fn(usize) -> Leaves,
    ) -> Option<Leaves> {
        let mut results: Vec<Leaves> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            results.push(match step.action {
                Action::Input(n) => input(n),
                Action::Scalar(first) => {
                    // A `bool` is decoded at each use, as the first may be in a body that has ended.
                    let mut scalar = |word, ty| {
                        let stored =
                            params.get(b, Param::Word(word), if ty == Type::Bool { Type::U8 } else { ty });
                        b.convert(ty, stored)
                    };
                    step.element
                        .leaves()
                        .iter()
                        .zip(first..)
                        .map(|(leaf, word)| scalar(word, leaf.ty))
                        .collect()
                }
                Action::Apply(op, args, count) => {
                    let args: Vec<&[Value]> =
                        args[..count.into()].iter().map(|&arg| &results[usize::from(arg)][..]).collect();
                    apply(b, op, &args, step.element)?
                }
            });
        }
        Some(self.outputs.iter().flat_map(|&output| results[usize::from(output)].clone()).collect())
    }
}

/// Arithmetic on numbers, which are complex if either has two scalars.
pub(super) fn arithmetic(b: &mut Builder, op: Binary, x: &[Value], y: &[Value]) -> Option<Leaves> {
    match (x, y) {
        (&[x], &[y]) => Some(vec![b.binary(op, x, y)]),
        _ => b.complex_binary(op, x, y).map(Vec::from),
    }
}

fn apply(b: &mut Builder, op: Elementwise, args: &[&[Value]], result: &Layout) -> Option<Leaves> {
    Some(match (op, args) {
        (Elementwise::Unary(op), [x]) => x.iter().map(|&part| b.unary(op, part)).collect(),
        (Elementwise::Binary(op), [x, y]) => arithmetic(b, op, x, y)?,
        (Elementwise::Checked(op, location), [[x], [y]]) => {
            b.locate(location.into());
            vec![b.checked_binary(op, *x, *y)]
        }
        (Elementwise::Compare(op), [x, y]) | (Elementwise::Mirrored(op), [y, x]) => {
            let parts: Leaves = x.iter().zip(*y).map(|(&x, &y)| b.compare(op, x, y)).collect();
            vec![
                parts
                    .into_iter()
                    .reduce(|re, im| if op == Compare::Ne { b.or(re, im) } else { b.and(re, im) })?,
            ]
        }
        (Elementwise::Select, [[condition], yes, no]) => {
            yes.iter().zip(*no).map(|(&yes, &no)| b.select(*condition, yes, no)).collect()
        }
        (Elementwise::Cast, [[re, im]]) if result.scalar() == Some(Type::Bool) => {
            let [re, im] = [re, im].map(|&part| b.convert(Type::Bool, part));
            vec![b.or(re, im)]
        }
        (Elementwise::Cast, [x]) => {
            let part = |(n, ty)| match x.get(n) {
                Some(&part) => b.convert(ty, part),
                None => b.whole(ty, 0),
            };
            result.leaves().iter().map(|leaf| leaf.ty).enumerate().map(part).collect()
        }
        (Elementwise::Function(function), _) => function.apply(b, &args.concat())?,
        _ => return None,
    })
}
