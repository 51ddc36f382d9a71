//! Going through some work without doing or recording it, to find its kernels and compile them side by side.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Recorder, Temporaries};
use crate::device::Buffer;
use crate::parallel::each_item;
use crate::{Device, Result};

/// It fills a cache. If it fails, so will the launch that finds the cache empty.
type Compilation = Box<dyn FnOnce() + Send>;

/// Each compilation, by a hash of its kernel. If two share one, the second is only compiled later.
#[derive(Default)]
pub(super) struct Rehearsal(RefCell<FxHashMap<u64, Compilation>>);

/// Tells whether this thread rehearses, and has taken on what `make` gives.
pub(crate) fn compile_later(key: impl FnOnce() -> u64, make: impl FnOnce() -> Compilation) -> bool {
    let Some(recorder) = Recorder::current() else { return false };
    recorder
        .rehearsal
        .as_ref()
        .inspect(|own| _ = own.0.borrow_mut().entry(key()).or_insert_with(make))
        .is_some()
}

impl Device {
    /// Takes the same arguments as [`record`](Self::record), and fails as that would if a graph cannot hold the work.
    #[track_caller]
    pub(crate) fn rehearse(
        &self,
        state: &[Arc<Buffer>],
        temporaries: &Arc<Temporaries>,
        work: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let recorder = Recorder::new(self, state.to_vec(), temporaries.clone(), Some(Rehearsal::default()))?
            .during(work)?;
        let compilations: Vec<_> =
            recorder.rehearsal.into_iter().flat_map(|own| own.0.into_inner().into_values()).collect();
        let mut compilations: Vec<_> = compilations.into_iter().map(Some).collect();
        each_item(&mut compilations, |_, compile| compile.take().into_iter().for_each(|compile| compile()));
        Ok(())
    }
}
