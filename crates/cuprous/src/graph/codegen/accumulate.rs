//! What each reducer keeps while it runs, and how it combines two of those.

use cuprous_compiler::build::{Builder, Layout};
use cuprous_compiler::ir::{Binary, Compare, Constant, Type, Value};

use super::access::Leaves;
use super::compute::arithmetic;
use crate::graph::op::Reducer;

/// A reducer on one element type. Its running state is a number, then perhaps that number's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Accumulator {
    pub(super) reducer: Reducer,
    pub(super) element: &'static Layout,
    /// The type of positions.
    pub(super) position: Type,
}

/// What is known of the two states to combine.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// All of the first one's elements come before the second's.
    Sorted,
    Unknown,
}

impl Accumulator {
    /// The parts of the state, as they are stored between two kernels.
    pub(super) fn parts(self) -> impl Iterator<Item = &'static Layout> {
        let number = if self.element.scalar().is_some_and(Type::is_half) {
            Layout::of(Type::F32)
        } else {
            self.element
        };
        [number].into_iter().chain(self.reducer.finds_position().then_some(Layout::of(self.position)))
    }

    /// The state of no elements. Position 0 is right whenever this value is still the extreme at the end.
    pub(super) fn identity(self, b: &mut Builder) -> Leaves {
        let first = |ty| match self.reducer {
            Reducer::Sum | Reducer::Mean | Reducer::Any => Constant::whole(ty, 0),
            Reducer::Product | Reducer::All => Constant::whole(ty, 1),
            Reducer::Min | Reducer::ArgMin => Constant::highest(ty),
            Reducer::Max | Reducer::ArgMax => Constant::lowest(ty),
        };
        let leaves = self.parts().flat_map(Layout::leaves).enumerate();
        leaves
            .map(|(n, leaf)| b.constant(if n == 0 { first(leaf.ty) } else { Constant::whole(leaf.ty, 0) }))
            .collect()
    }

    /// The state of one element.
    pub(super) fn lift(self, b: &mut Builder, element: &[Value], position: Value) -> Leaves {
        let position = self.reducer.finds_position().then(|| b.convert(self.position, position));
        element.iter().map(|&part| b.widened(part)).chain(position).collect()
    }

    pub(super) fn combine(
        self,
        b: &mut Builder,
        first: &[Value],
        second: &[Value],
        order: Order,
    ) -> Option<Leaves> {
        let op = match self.reducer {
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
        let (low, high) =
            if self.reducer == Reducer::ArgMax { (challenger, holder) } else { (holder, challenger) };
        let (is_no_better, is_number) =
            (b.compare(Compare::Le, low, high), b.compare(Compare::Eq, holder, holder));
        let is_better = b.not(is_no_better);
        b.and(is_better, is_number)
    }

    /// The node's result with that number, from the state of `count` elements.
    pub(super) fn finish(self, b: &mut Builder, mut state: Leaves, count: Value, result: usize) -> Leaves {
        if result == 1 {
            return vec![b.convert(Type::I64, state[1])];
        }
        if self.reducer == Reducer::Mean {
            let count = b.convert(b.ty(state[0]), count);
            state[0] = b.binary(Binary::Div, state[0], count);
        }
        self.element.leaves().iter().zip(state).map(|(leaf, part)| b.convert(leaf.ty, part)).collect()
    }
}
