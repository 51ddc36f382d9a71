//! How the hosts of the ranks reach each other.

use std::sync::mpsc::{Receiver, Sender, channel};

use cuprous_cuda::libraries::nccl::Exchange;

use super::agreement::Intent;
use crate::device::{copy_on_host, host_pointer};
use crate::{Error, ErrorKind, Result};

/// Intents in one lane keep their order, and are not mixed up with those in another.
#[derive(Clone, Copy)]
pub(super) enum Lane {
    /// From a sender.
    Offer,
    /// From a receiver.
    Request,
    Collective,
}

pub(super) trait Link: Send {
    /// The intent of each rank, in order.
    fn gather(&mut self, own: Intent) -> Result<Vec<Intent>>;

    /// Tells one rank, and hears from one. Neither waits for the other.
    fn swap(
        &mut self,
        lane: Lane,
        tell: Option<(usize, Intent)>,
        hear: Option<usize>,
    ) -> Result<Option<Intent>>;

    /// Does an exchange on the CPU.
    ///
    /// # Safety
    /// Its memory is the host's, is as large as it says, and is this call's alone. The ranks have agreed on it.
    unsafe fn carry(&mut self, exchange: Exchange);
}

/// Ranks in one process. Its lists have a channel in each lane for each rank.
pub(super) struct Threads {
    outboxes: Vec<[Sender<Intent>; 3]>,
    inboxes: Vec<[Receiver<Intent>; 3]>,
}

impl Threads {
    pub(super) fn linked(size: usize) -> Vec<Self> {
        let mut ranks: Vec<_> =
            (0..size).map(|_| Self { outboxes: Vec::new(), inboxes: Vec::new() }).collect();
        for (from, to) in (0..size * size).map(|n| (n / size, n % size)) {
            let [a, b, c] = [(); 3].map(|()| channel());
            ranks[from].outboxes.push([a.0, b.0, c.0]);
            ranks[to].inboxes.push([a.1, b.1, c.1]);
        }
        ranks
    }

    fn tell(&self, lane: Lane, peer: usize, intent: Intent) {
        // Every call that tells a rank also hears from it, and finds out then if it has gone.
        _ = self.outboxes[peer][lane as usize].send(intent);
    }

    fn hear(&self, lane: Lane, peer: usize) -> Result<Intent> {
        let gone =
            |_| Error::new(ErrorKind::Communication, format!("rank {peer} has dropped its communicator"));
        self.inboxes[peer][lane as usize].recv().map_err(gone)
    }
}

impl Link for Threads {
    fn gather(&mut self, own: Intent) -> Result<Vec<Intent>> {
        let peers = 0..self.inboxes.len();
        peers.clone().for_each(|peer| self.tell(Lane::Collective, peer, own));
        peers.map(|peer| self.hear(Lane::Collective, peer)).collect()
    }

    fn swap(
        &mut self,
        lane: Lane,
        tell: Option<(usize, Intent)>,
        hear: Option<usize>,
    ) -> Result<Option<Intent>> {
        tell.inspect(|&(peer, intent)| self.tell(lane, peer, intent));
        hear.map(|peer| self.hear(lane, peer)).transpose()
    }

    /// On the CPU, a process has only one rank.
    unsafe fn carry(&mut self, exchange: Exchange) {
        let (input, output, bytes) = match exchange {
            Exchange::ReduceScatter { input, output, len, ty, .. } => (input, output, len * ty.bytes()),
            Exchange::AllGather { input, output, bytes } => (input, output, bytes),
            Exchange::Swap { send: Some(send), receive: Some(receive) } => {
                (send.data, receive.data, send.bytes)
            }
            Exchange::AllReduce { .. } | Exchange::Broadcast { .. } | Exchange::Swap { .. } => return,
        };
        // SAFETY: the caller vouches for both ranges.
        unsafe { copy_on_host(host_pointer(output), host_pointer(input), bytes) };
    }
}

#[cfg(test)]
mod tests {
    use super::super::agreement::agree;
    use super::*;

    #[test]
    fn every_thread_learns_of_a_disagreement_and_of_a_departure() {
        let run = |(rank, mut link): (usize, Threads)| {
            let mut call = |text: &str| {
                agree(&mut link, rank, Ok(()), |()| text.into()).map_err(|error| error.to_string())
            };
            call("a barrier").unwrap();
            assert!(call(if rank == 2 { "this" } else { "that" }).unwrap_err().contains("rank 2 has this"));
            assert!(rank == 0 || call("more").unwrap_err() == "rank 0 has dropped its communicator");
        };
        std::thread::scope(|scope| {
            Threads::linked(3).into_iter().enumerate().for_each(|own| _ = scope.spawn(move || run(own)))
        });
    }
}
