//! Exchanges between two ranks.

use cuprous_cuda::libraries::nccl::{Exchange, Message};

use super::agreement::Intent;
use super::link::Lane;
use super::{Communicator, Packed};
use crate::array::Storage;
use crate::device::Mode;
use crate::graph::Edge;
use crate::profile::Place;
use crate::{Element, Error, IntoExpr, Result, StoredMut};

impl Communicator<'_> {
    /// Sends `x` to another rank. It blocks until that calls [`recv`](Self::recv), so two ranks that send to each other
    /// need [`send_recv`](Self::send_recv).
    #[track_caller]
    pub fn send<'a, T: Element>(&mut self, x: impl IntoExpr<'a, Elem = T>, to: usize) -> Result<()> {
        self.swap(Some((x.into_expr().edge(), to)), None)
    }

    /// Overwrites `y` with what another rank sends, which must have its shape and type.
    #[track_caller]
    pub fn recv<T: Element>(&mut self, y: &mut impl StoredMut<T>, from: usize) -> Result<()> {
        let y = y.storage();
        self.swap(None, Some((y, Edge::read(y.shared(), T::LAYOUT), from)))
    }

    /// Sends and receives in one step, as each rank of a ring does. `to` and `from` may be one rank, even this one, which
    /// must then call this too: its own `send` and `recv` in turn would block for ever.
    ///
    /// ```
    /// # use cuprous::prelude::*;
    /// # let mut comm = cuprous::comm::Communicator::for_devices(&[Device::auto()?])?.remove(0);
    /// let (rank, size) = (comm.rank(), comm.size());
    /// let (next, previous) = ((rank + 1) % size, (rank + size - 1) % size);
    /// let (x, mut y) = (Array::full(comm.device(), 2, 100 + rank as u32)?, Array::<u32>::zeros(comm.device(), 2)?);
    /// comm.send_recv(&x, next, &mut y, previous)?;
    /// assert_eq!(y.to_vec()?, [100 + previous as u32; 2]);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    #[track_caller]
    pub fn send_recv<'a, T: Element, U: Element>(
        &mut self,
        x: impl IntoExpr<'a, Elem = T>,
        to: usize,
        y: &mut impl StoredMut<U>,
        from: usize,
    ) -> Result<()> {
        let y = y.storage();
        self.swap(Some((x.into_expr().edge(), to)), Some((y, Edge::read(y.shared(), U::LAYOUT), from)))
    }

    #[track_caller]
    fn check_peer(&self, peer: usize, [to, from]: [Option<usize>; 2]) -> Result<()> {
        if peer == self.rank && to != from {
            return Err(Error::mismatch(
                "a rank can only reach itself by a `send_recv` both to and from itself",
            ));
        }
        self.check_rank(peer)
    }

    #[track_caller]
    fn swap(
        &mut self,
        send: Option<(Result<Edge>, usize)>,
        receive: Option<(Storage, Edge, usize)>,
    ) -> Result<()> {
        let (peers, _place) =
            ([send.as_ref().map(|own| own.1), receive.as_ref().map(|own| own.2)], Place::enter());
        let (mut outgoing, mut incoming) = (None, None);
        if let Some((x, to)) = send {
            outgoing = Some(match self.check_peer(to, peers).and(x) {
                Ok(x) => self.packed(&x, Mode::Read),
                Err(error) => Err(error),
            });
        }
        if let Some((_, y, from)) = &receive {
            incoming = Some(self.check_peer(*from, peers).and(self.packed(y, Mode::Overwrite)));
        }
        let [to, from] = peers.map(|peer| peer.filter(|&peer| self.check_peer(peer, peers).is_ok()));

        let [offer, request] = [&outgoing, &incoming].map(|side| {
            side.as_ref().map(|own| Intent::of(own, |own| format!("a message with {}", own.describe())))
        });
        let offered = self.link.swap(Lane::Offer, to.zip(offer), from);
        let requested = self.link.swap(Lane::Request, from.zip(request), to);
        for (side, own, peer, theirs) in
            [(&mut outgoing, offer, to, requested), (&mut incoming, request, from, offered)]
        {
            let refusal = match (own, peer, theirs) {
                (Some(own), Some(peer), Ok(Some(theirs))) => own.check(self.rank, peer, theirs).err(),
                (.., theirs) => theirs.err(),
            };
            if let (Some(own @ Ok(_)), Some(refusal)) = (side, refusal) {
                *own = Err(refusal);
            }
        }

        // One message may be refused while the peer of the other counts on it.
        let [sent, received] =
            [&outgoing, &incoming].map(|side| side.as_ref().and_then(|own| own.as_ref().ok()));
        let message = |own: Option<&Packed>, peer| {
            own.map(Packed::stretch).zip(peer).map(|(own, peer)| Message {
                data: own.start(),
                bytes: own.bytes,
                peer,
            })
        };
        let touches: Vec<_> = sent
            .map(|own| own.stretch().touch(Mode::Read))
            .into_iter()
            .chain(received.map(Packed::overwritten))
            .collect();
        let name = if to.is_none() {
            "recv"
        } else if from.is_none() {
            "send"
        } else {
            "send_recv"
        };
        // SAFETY: that is their memory, and each peer has as much.
        unsafe {
            self.carry(
                name,
                &touches,
                Exchange::Swap { send: message(sent, to), receive: message(received, from) },
            )
        }?;
        if let Some((own, (target, y, _))) = received.zip(receive) {
            own.unpack(target, y.element())?;
        }
        outgoing.transpose().and(incoming.transpose()).map(drop)
    }
}
