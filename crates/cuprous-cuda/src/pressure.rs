//! How much of a GPU's memory is in use, and getting back what is only kept for later.

use std::sync::Weak;

use crate::stream::Origin;
use crate::{Budget, Error, Gpu, Result, Stream, lock};

impl Gpu {
    /// What the allocations of its streams use.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Limits those allocations, and what the pool keeps.
    pub fn set_limit(&self, limit: Option<usize>) -> Result<()> {
        if let Some(pool) = &self.pool {
            pool.keep_at_most(self.bind()?, limit.unwrap_or(usize::MAX))?;
        }
        self.budget.set_limit(limit);
        Ok(())
    }

    /// The bytes that the pool holds, used or not, if that is known.
    pub fn reserved(&self) -> Result<Option<usize>> {
        self.pool.as_ref().map_or(Ok(None), |pool| pool.reserved(self.bind()?))
    }

    /// The bytes that no process has, and all that there are.
    pub fn free_and_total(&self) -> Result<(usize, usize)> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: the outputs are live locals.
        unsafe { self.bind()?.cuMemGetInfo_v2(&mut free, &mut total) }.map(|()| (free, total))
    }

    #[cold]
    pub(crate) fn exhausted(&self, requested: usize) -> Error {
        match self.free_and_total() {
            Ok((free, total)) => Error::OutOfMemory { requested, used: self.budget.used(), free, total },
            Err(error) => error,
        }
    }

    /// Empties the caches of our streams, lets their frees finish, and gives the pool's spare memory to the driver.
    pub(crate) fn reclaim(&self) -> Result<()> {
        // Waiting for the whole context instead would spoil every capture in the process.
        let streams: Vec<_> = lock(&self.streams).iter().filter_map(Weak::upgrade).collect();
        streams.iter().try_for_each(|stream| stream.empty_caches())?;
        match &self.pool {
            // SAFETY: the pool is never destroyed, and trimming spares live allocations.
            Some(pool) => unsafe { self.bind()?.cuMemPoolTrimTo(pool.handle, 0) },
            None => Ok(()),
        }
    }

    /// Does something for which the driver needs memory, all of which the pool may be holding.
    #[inline]
    pub(crate) fn with_room<R>(&self, mut attempt: impl FnMut() -> Result<R>) -> Result<R> {
        match attempt() {
            Err(error) if error.is_out_of_memory() => self.reclaim().and_then(|()| attempt()),
            done => done,
        }
    }
}

impl Stream {
    /// Waits for this stream and all that we made on its GPU, and gives the driver all memory that is not in use.
    pub fn reclaim(&self) -> Result<()> {
        if matches!(self.origin, Origin::Foreign) {
            self.empty_caches()?;
        }
        self.gpu().reclaim()
    }

    fn empty_caches(&self) -> Result<()> {
        self.handles.forget_plans();
        self.free_spares().and_then(|()| self.sync())
    }
}
