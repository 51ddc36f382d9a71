//! Counts the memory that is in use, against a limit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Error;

/// The bytes in use on one device.
#[derive(Debug)]
pub struct Budget {
    /// Also has the allocations that are under way, and may yet fail.
    promised: AtomicUsize,
    used: AtomicUsize,
    peak: AtomicUsize,
    limit: AtomicUsize,
}

impl Budget {
    /// With nothing used, and no limit.
    pub const fn new() -> Self {
        Self {
            promised: AtomicUsize::new(0),
            used: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            limit: AtomicUsize::new(usize::MAX),
        }
    }

    /// Counts `bytes` as used, if they fit the limit and `allocate` then succeeds.
    #[inline]
    pub fn spend<T, E>(&self, bytes: usize, allocate: impl FnOnce() -> Result<T, E>) -> Option<Result<T, E>> {
        let limit = self.limit.load(Relaxed);
        let add = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= limit || bytes == 0);
        self.promised.fetch_update(Relaxed, Relaxed, add).ok()?;
        let allocated = allocate();
        if allocated.is_err() {
            self.promised.fetch_sub(bytes, Relaxed);
            return Some(allocated);
        }
        let used = self.used.fetch_add(bytes, Relaxed) + bytes;
        if used > self.peak() {
            self.peak.fetch_max(used, Relaxed);
        }
        Some(allocated)
    }

    /// The error for `bytes` that did not fit the limit, if there is one.
    pub fn refusal(&self, bytes: usize) -> Option<Error> {
        self.limit().map(|limit| Error::OverLimit { requested: bytes, used: self.used(), limit })
    }

    /// Counts `bytes` that were spent as free again.
    #[inline]
    pub fn refund(&self, bytes: usize) {
        self.used.fetch_sub(bytes, Relaxed);
        self.promised.fetch_sub(bytes, Relaxed);
    }

    /// Now.
    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// The most that has been used at once.
    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    /// The most that may be used.
    pub fn limit(&self) -> Option<usize> {
        Some(self.limit.load(Relaxed)).filter(|&limit| limit != usize::MAX)
    }

    /// It applies to later allocations.
    pub fn set_limit(&self, limit: Option<usize>) {
        self.limit.store(limit.unwrap_or(usize::MAX), Relaxed);
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_allocations_that_succeed_are_counted() {
        let (budget, works, fails) = (Budget::new(), || Ok::<_, ()>(()), || Err::<(), _>(()));
        budget.set_limit(Some(64));
        assert_eq!([budget.spend(40, works), budget.spend(25, works)], [Some(Ok(())), None]);
        assert_eq!([budget.spend(24, fails), budget.spend(usize::MAX, works)], [Some(Err(())), None]);
        budget.refund(30);
        assert_eq!((budget.used(), budget.peak()), (10, 40));
        budget.spend(50, || budget.spend(4, works).and_then(Result::ok).map_or(Ok(()), Err));
        assert_eq!((budget.used(), budget.peak()), (14, 40));
    }
}
