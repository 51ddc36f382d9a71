//! Neighbouring threads visit neighbouring positions, each with several reads in flight.

use super::emitter::{Emitter, Int, Term};
use crate::graph::codegen::Leaves;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sweep {
    pub(super) threads: usize,
    /// How many neighbours make a vector.
    pub(super) width: usize,
    /// How many vectors a thread reads before it uses any.
    pub(super) vectors: usize,
}

/// Which batches of the positions `0..len` these threads take.
#[derive(Clone, Copy)]
pub(super) struct Share<'e, 'b, S> {
    /// Among them.
    pub(super) thread: Int<'e, 'b>,
    pub(super) first: Int<'e, 'b>,
    pub(super) step: S,
    pub(super) len: Int<'e, 'b>,
}

impl Sweep {
    /// The positions that all threads together read at once.
    pub(super) fn batch(self) -> usize {
        self.threads * self.width * self.vectors
    }

    /// `read` gives the elements at that many neighbours from each position, and `write` gets those of one.
    pub(super) fn run<'e, 'b>(
        self,
        e: &'e Emitter<'b>,
        Share { thread, first, step, len }: Share<'e, 'b, impl Term>,
        read: impl Fn(&[Int<'e, 'b>], usize) -> Option<Vec<Leaves>>,
        write: impl Fn(Int<'e, 'b>, &[Leaves]),
    ) -> Option<()> {
        let Self { threads, width, vectors } = self;
        let end = len - len % width;
        e.count(first + thread * width, end, step, |start| {
            let positions: Vec<Int> = (0..vectors).map(|n| start + n * threads * width).collect();
            // Reading the last vector again, in place of a branch, keeps all the loads together.
            let inside: Vec<Int> = positions.iter().map(|position| position.min(end - width)).collect();
            for (&position, elements) in positions.iter().zip(read(&inside, width)?.chunks(width)) {
                e.when(position.lt(end), || write(position, elements));
            }
            Some(())
        })?;
        if width == 1 {
            return Some(());
        }
        e.when((first + thread).lt(len - end), || {
            read(&[end + thread], 1).map(|elements| write(end + thread, &elements))
        })
    }
}
