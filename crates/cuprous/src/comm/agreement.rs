//! Before an exchange, the ranks tell each other what they mean to do. Left to NCCL or MPI, a mismatch would hang, or
//! overrun an array.

use std::fmt;
use std::hash::BuildHasher;
use std::panic::Location;

use rustc_hash::FxBuildHasher;

use super::link::Link;
use crate::{Error, ErrorKind, Result};

const HASH_BYTES: usize = 8;

/// The hash of a call's description, and then as much of that as fits.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Intent(pub(super) [u8; 128]);

impl Intent {
    pub(super) const BLANK: Self = Self([0; 128]);

    /// A rank whose own call is at fault must still say so, or the others would wait for it.
    pub(super) fn of<T>(call: &Result<T>, describe: impl FnOnce(&T) -> String) -> Self {
        let (text, mut own) =
            (call.as_ref().map_or_else(|_| "a call that failed there".into(), describe), Self::BLANK);
        let (hash, rest) = own.0.split_at_mut(HASH_BYTES);
        hash.copy_from_slice(&FxBuildHasher.hash_one(&text).to_le_bytes());
        rest.iter_mut().zip(text.bytes()).for_each(|(byte, own)| *byte = own);
        own
    }

    /// Fails unless it is the same as that of `peer`.
    #[track_caller]
    pub(super) fn check(self, rank: usize, peer: usize, theirs: Self) -> Result<()> {
        if self == theirs {
            return Ok(());
        }
        let message = format!(
            "the ranks disagree: rank {rank} has {self}, but rank {peer} has {theirs}, at {}",
            Location::caller()
        );
        Err(Error::new(ErrorKind::Communication, message))
    }
}

impl fmt::Display for Intent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(String::from_utf8_lossy(&self.0[HASH_BYTES..]).trim_end_matches('\0'))
    }
}

/// Gives `call` back if every rank describes its own in the same words. Otherwise they all fail.
#[track_caller]
pub(super) fn agree<T>(
    link: &mut dyn Link,
    rank: usize,
    call: Result<T>,
    describe: impl FnOnce(&T) -> String,
) -> Result<T> {
    let own = Intent::of(&call, describe);
    let (all, call) = (link.gather(own), call?);
    for (peer, theirs) in all?.into_iter().enumerate() {
        own.check(rank, peer, theirs)?;
    }
    Ok(call)
}
