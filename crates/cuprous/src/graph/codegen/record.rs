//! A note of the launches that a job came to. Its pointers only tell things apart.

use std::cell::RefCell;
use std::sync::Arc;

use crate::device::{Buffer, Executable, LaunchShape, Mode};

pub(crate) type Record = RefCell<Vec<Launched>>;

pub(crate) struct Launched {
    pub(crate) executable: Arc<Executable>,
    pub(crate) shape: LaunchShape,
    pub(crate) args: Vec<(u64, Provenance)>,
    /// With their bytes.
    pub(crate) touches: Vec<(*const Buffer, Mode, usize)>,
}

/// What decides the bits of an argument.
#[derive(Clone, Copy)]
pub(crate) enum Provenance {
    /// Shapes and strides alone.
    Layout,
    /// That word of a node.
    Given(*const u64),
    /// It is an address, at some offset from that buffer's.
    Inside(*const Buffer),
}
