//! What each reducer keeps while it runs, and how it combines two of those.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Binary, Compare, Constant, Type, Value};

use super::access::Leaves;
use super::guard::when_or;
use super::params::Params;
use crate::graph::elementwise::arithmetic;
use crate::graph::program::{Call, Constants};
use crate::graph::reduction::{Combiner, Reducer};

/// A combiner on one element type. Its running state is an element, and then perhaps one more scalar: that
/// element's position; or for the user's function, which has no neutral element, whether there is an element at all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Accumulator {
    rule: Rule,
    pub(crate) element: &'static Layout,
    /// The type of that scalar.
    extra: Option<Type>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Rule {
    Builtin(Reducer),
    User(Call),
}

/// What is known of the two states to combine.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// All of the first one's elements come before the second's.
    Sorted,
    Unknown,
}

impl Accumulator {
    /// For up to `count` elements. What the user's function captures is added to `constants`.
    pub(crate) fn new<'a>(
        combiner: &'a Combiner,
        element: &'static Layout,
        count: usize,
        constants: &mut Constants<'a>,
    ) -> Self {
        let position = if u32::try_from(count).is_ok() { Type::U32 } else { Type::U64 };
        let (rule, extra) = match combiner {
            &Combiner::Builtin(reducer) => {
                (Rule::Builtin(reducer), reducer.finds_position().then_some(position))
            }
            Combiner::User(callable) => (Rule::User(constants.add_callable(callable)), Some(Type::Bool)),
        };
        Self { rule, element, extra }
    }

    pub(crate) fn name(self) -> &'static str {
        if let Rule::Builtin(reducer) = self.rule { reducer.name() } else { "reduce" }
    }

    pub(crate) fn finds_position(self) -> bool {
        matches!(self.rule, Rule::Builtin(reducer) if reducer.finds_position())
    }

    pub(crate) fn calls_user(self) -> bool {
        matches!(self.rule, Rule::User(_))
    }

    /// Roughly how much code one combination is, in simple steps.
    pub(crate) fn size(self) -> usize {
        if let Rule::User(call) = self.rule {
            call.code.size().div_ceil(4) + self.element.bytes / 4
        } else {
            1
        }
    }

    fn widens(self) -> bool {
        matches!(self.rule, Rule::Builtin(_)) && self.element.scalar().is_some_and(Type::is_half)
    }

    /// The parts of the state, as they are stored between two kernels.
    pub(crate) fn parts(self) -> impl Iterator<Item = &'static Layout> {
        [if self.widens() { Layout::of(Type::F32) } else { self.element }]
            .into_iter()
            .chain(self.extra.map(Layout::of))
    }

    pub(crate) fn state_bytes(self) -> usize {
        self.parts().map(|part| part.bytes).sum()
    }

    /// The state of no elements. Position 0 is right whenever this value is still the extreme at the end.
    pub(crate) fn identity(self, b: &mut Builder) -> Leaves {
        let first = |ty| match self.rule {
            Rule::User(_) | Rule::Builtin(Reducer::Sum | Reducer::Mean | Reducer::Any) => {
                Constant::whole(ty, 0)
            }
            Rule::Builtin(Reducer::Product | Reducer::All) => Constant::whole(ty, 1),
            Rule::Builtin(Reducer::Min | Reducer::ArgMin) => Constant::highest(ty),
            Rule::Builtin(Reducer::Max | Reducer::ArgMax) => Constant::lowest(ty),
        };
        let leaves = self.parts().flat_map(Layout::leaves).enumerate();
        leaves
            .map(|(n, leaf)| b.constant(if n == 0 { first(leaf.ty) } else { Constant::whole(leaf.ty, 0) }))
            .collect()
    }

    /// The state of one element.
    pub(crate) fn lift(self, b: &mut Builder, element: &[Value], position: Value) -> Leaves {
        let extra =
            self.extra.map(|ty| if ty == Type::Bool { b.constant(true) } else { b.convert(ty, position) });
        element.iter().map(|&part| if self.widens() { b.widened(part) } else { part }).chain(extra).collect()
    }

    /// The state of all of `states`, which are at least one. A tree has less rounding error than a chain, and its
    /// steps overlap.
    pub(crate) fn combine_all(
        self,
        b: &mut Builder,
        params: &mut Params,
        mut states: Vec<Leaves>,
        order: Order,
    ) -> Option<Leaves> {
        while states.len() > 1 {
            let combine = |pair: &[Leaves]| match pair {
                [first, second] => self.combine(b, params, first, second, order),
                odd => odd.first().cloned(),
            };
            states = states.chunks(2).map(combine).collect::<Option<_>>()?;
        }
        states.pop()
    }

    pub(crate) fn combine(
        self,
        b: &mut Builder,
        params: &mut Params,
        first: &[Value],
        second: &[Value],
        order: Order,
    ) -> Option<Leaves> {
        let reducer = match self.rule {
            Rule::Builtin(reducer) => reducer,
            Rule::User(call) => return combine_present(b, params, call, first, second),
        };
        let op = match reducer {
            Reducer::Sum | Reducer::Mean => Binary::Add,
            Reducer::Product => Binary::Mul,
            Reducer::Min | Reducer::All => Binary::Minimum,
            Reducer::Max | Reducer::Any => Binary::Maximum,
            Reducer::ArgMin | Reducer::ArgMax => {
                let mut second_wins = self.beats(b, second[0], first[0]);
                if order == Order::Unknown {
                    let (first_wins, is_earlier) =
                        (self.beats(b, first[0], second[0]), b.compare(Compare::Lt, second[1], first[1]));
                    let holds_out = b.not(first_wins);
                    let wins_a_tie = b.and(holds_out, is_earlier);
                    second_wins = b.or(second_wins, wins_a_tie);
                }
                return Some(
                    first
                        .iter()
                        .zip(second)
                        .map(|(&first, &second)| b.select(second_wins, second, first))
                        .collect(),
                );
            }
        };
        arithmetic(b, op, first, second)
    }

    /// Whether `challenger` is strictly more extreme. A NaN is more so than any number.
    fn beats(self, b: &mut Builder, challenger: Value, holder: Value) -> Value {
        let (low, high) = if self.rule == Rule::Builtin(Reducer::ArgMax) {
            (challenger, holder)
        } else {
            (holder, challenger)
        };
        let (is_no_better, is_number) =
            (b.compare(Compare::Le, low, high), b.compare(Compare::Eq, holder, holder));
        let is_better = b.not(is_no_better);
        b.and(is_better, is_number)
    }

    /// The result, from the state of `count` elements.
    pub(crate) fn finish(self, b: &mut Builder, mut state: Leaves, count: Value) -> Leaves {
        if self.finds_position() {
            return vec![b.convert(Type::I64, state[1])];
        }
        if self.rule == Rule::Builtin(Reducer::Mean) {
            let count = b.convert(b.ty(state[0]), count);
            state.iter_mut().for_each(|part| *part = b.binary(Binary::Div, *part, count));
        }
        self.element.leaves().iter().zip(state).map(|(leaf, part)| b.convert(leaf.ty, part)).collect()
    }
}

/// Calls the user's function if both states have an element, and otherwise takes whichever has.
fn combine_present(
    b: &mut Builder,
    params: &mut Params,
    call: Call,
    first: &[Value],
    second: &[Value],
) -> Option<Leaves> {
    let ((&has_first, first), (&has_second, second)) = (first.split_last()?, second.split_last()?);
    let either: Leaves =
        first.iter().zip(second).map(|(&first, &second)| b.select(has_first, first, second)).collect();
    let has_both = b.and(has_first, has_second);
    let mut state = when_or(b, Some(has_both), &either, |b| params.call(b, call, &[first, second].concat()))?;
    state.push(b.or(has_first, has_second));
    Some(state)
}
