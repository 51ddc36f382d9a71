//! Puts a wheel's libraries in the cache.

mod index;
mod transfer;
mod unpack;

use std::fs;

use index::Index;

use super::cache::{Shelf, delete, unwritable};
use super::wheel::Wheel;
use crate::Finding;

pub(super) fn install(shelf: &Shelf, wheel: &Wheel) -> Result<(), Finding> {
    let (lock, place) = (shelf.lock(wheel.library)?, shelf.place(wheel));
    // Another process may have done it while we waited.
    if shelf.intact(wheel.library).is_some() {
        return Ok(());
    }
    let (scratch, staged) = (&lock.scratch, lock.scratch.join("unpacked"));
    fs::create_dir_all(scratch).and_then(|()| delete(&staged)).map_err(unwritable(scratch))?;
    let archive = transfer::download(&Index::chosen()?, wheel, &shelf.folder, scratch)?;
    // What is unpacked must not fill a disk. The archive stays for the next try.
    unpack::unpack(&archive, &staged).inspect_err(|_| _ = delete(&staged))?;
    let damaged = if place.exists() { lock.discard(&place) } else { Ok(()) };
    damaged
        .and_then(|()| fs::rename(&staged, &place))
        .and_then(|()| delete(scratch))
        .map_err(unwritable(&place))
}
