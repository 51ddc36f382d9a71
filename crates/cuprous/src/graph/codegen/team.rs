//! Combining the states of the threads that share a result.

use std::ops::Range;

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Binary, Compare, SharedArray, Shuffle, Value};

use super::WARP;
use super::access::Leaves;
use super::accumulate::{Accumulator, Order};
use super::params::Params;

/// The quotient and the remainder of a `u32`.
pub(crate) fn split_index(b: &mut Builder, index: Value, by: usize) -> (Value, Value) {
    let by = b.constant(by as u32);
    (b.binary(Binary::Div, index, by), b.binary(Binary::Rem, index, by))
}

/// Combines each of `states` with those of the lanes at each power of two among the `distances`.
pub(super) fn xor_shuffled(
    b: &mut Builder,
    params: &mut Params,
    accumulator: Accumulator,
    mut states: Vec<Leaves>,
    distances: Range<usize>,
) -> Option<Vec<Leaves>> {
    let powers = std::iter::successors(Some(distances.start), |distance| Some(distance * 2));
    for distance in powers.take_while(|distance| distances.contains(distance)) {
        let distance = b.constant(distance as u32);
        for state in &mut states {
            let other: Leaves = state.iter().map(|&part| b.shuffle(Shuffle::Xor, part, distance)).collect();
            *state = accumulator.combine(b, params, state, &other, Order::Unknown)?;
        }
    }
    Some(states)
}

/// Neighbouring threads of a block, a power of two of them.
#[derive(Clone, Copy)]
pub(super) struct Team {
    pub(super) size: usize,
    pub(super) threads_in_block: usize,
    /// This thread's index in the block.
    pub(super) thread: Value,
}

impl Team {
    /// Gives every member the states of the whole team.
    pub(super) fn combined(
        self,
        b: &mut Builder,
        params: &mut Params,
        accumulator: Accumulator,
        states: Vec<Leaves>,
    ) -> Option<Vec<Leaves>> {
        let states = xor_shuffled(b, params, accumulator, states, 1..self.size.min(WARP))?;
        if self.size <= WARP {
            return Some(self.agreed(b, accumulator, states));
        }
        // Each warp posts its state. Then each lane fetches one of its team's, and the warp combines those.
        let (warps, (warp, lane)) = (self.size / WARP, split_index(b, self.thread, WARP));
        let ((_, own), (_, theirs)) = (split_index(b, warp, warps), split_index(b, lane, warps));
        let first = b.sub(warp, own);
        let (fetched, zero) = (b.add(first, theirs), b.constant(0u32));
        let mailbox = |&part: &Value| {
            let size = b.ty(part).bytes();
            b.shared(SharedArray { bytes: size * (self.threads_in_block / WARP) as u32, align: size })
        };
        let mailboxes: Vec<Value> = states.iter().flatten().map(mailbox).collect();
        let place = |b: &mut Builder, mailbox, part, index| {
            b.offset(mailbox, index, b.ty(part).bytes() as usize).into()
        };
        let posts = b.compare(Compare::Eq, lane, zero);
        b.when(posts, |b| {
            for (&mailbox, &part) in mailboxes.iter().zip(states.iter().flatten()) {
                let place = place(b, mailbox, part, warp);
                b.store(place, part, Access::Plain);
            }
        });
        b.barrier();
        let mut mailboxes = mailboxes.into_iter();
        let mut fetch = |(&part, mailbox): (&Value, Value)| {
            let place = place(b, mailbox, part, fetched);
            b.load(b.ty(part), place, Access::Plain)
        };
        let states =
            states.iter().map(|state| state.iter().zip(&mut mailboxes).map(&mut fetch).collect()).collect();
        xor_shuffled(b, params, accumulator, states, 1..warps)
            .map(|states| self.agreed(b, accumulator, states))
    }

    /// Each lane has combined the states in an order of its own, which may matter to the user's function, as when it
    /// breaks a tie. So all take what the first of them found.
    fn agreed(self, b: &mut Builder, accumulator: Accumulator, mut states: Vec<Leaves>) -> Vec<Leaves> {
        if accumulator.calls_user() && self.size > 1 {
            let ((_, lane), (_, member)) =
                (split_index(b, self.thread, WARP), split_index(b, self.thread, self.size.min(WARP)));
            let first = b.sub(lane, member);
            states.iter_mut().flatten().for_each(|part| *part = b.shuffle(Shuffle::Index, *part, first));
        }
        states
    }
}
