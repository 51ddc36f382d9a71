//! The handles that a stream keeps, and the life of a library's objects.

use std::ffi::c_void;
use std::sync::Mutex;

use super::{blas, dnn, fft, solver, sparse};
use crate::error::report_from_drop;
use crate::toolkit::Library;
use crate::{Error, Result, Stream, lock};

/// Destroys an object of a library when it is dropped.
pub(super) struct Owned<T: Copy> {
    pub(super) raw: T,
    destroy: unsafe fn(T) -> Result<()>,
}

impl<T: Copy + Default> Owned<T> {
    /// # Safety
    /// `create` writes a new object, which `destroy` takes. Its context is bound when it is dropped, if it needs one.
    pub(super) unsafe fn new(
        create: impl FnOnce(*mut T) -> Result<()>,
        destroy: unsafe fn(T) -> Result<()>,
    ) -> Result<Self> {
        let mut raw = T::default();
        create(&mut raw)?;
        Ok(Self { raw, destroy })
    }

    /// # Safety
    /// As for `new`, with an object that has been made already.
    pub(super) unsafe fn adopt(raw: T, destroy: unsafe fn(T) -> Result<()>) -> Self {
        Self { raw, destroy }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` has its caller's word, and the object is not used again.
        report_from_drop("destroy an object of a library", unsafe { (self.destroy)(self.raw) });
    }
}

/// What a library needs to put work on one stream.
pub(super) trait Handle: Sized {
    /// The stream's context is bound.
    fn create(stream: &Stream) -> Result<Self>;
    fn raw(&self) -> *mut c_void;
}

/// A handle that is made when it is first needed, and that one thread uses at a time.
pub(super) struct Slot<H>(Mutex<Option<H>>);

impl<H> Default for Slot<H> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<H: Handle> Slot<H> {
    /// Calls `work` with the stream's context bound.
    pub(super) fn with<R>(&self, stream: &Stream, work: impl FnOnce(&mut H) -> Result<R>) -> Result<R> {
        stream.gpu().bind()?;
        work(match &mut *lock(&self.0) {
            Some(handle) => handle,
            empty => empty.insert(with_room(stream, || H::create(stream))?),
        })
    }
}

/// Makes something that allocates outside our pool, which may be holding all the free memory. The libraries report a
/// lack of memory under several codes, so any failure gets a second try.
pub(super) fn with_room<R>(stream: &Stream, make: impl Fn() -> Result<R>) -> Result<R> {
    match make() {
        Err(Error::Library { .. }) => stream.reclaim().and_then(|()| make()),
        made => made,
    }
}

#[derive(Default)]
pub(super) struct Slots {
    pub(super) blas: Slot<blas::Blas>,
    pub(super) solver: Slot<solver::Solver>,
    pub(super) sparse: Slot<sparse::Sparse>,
    pub(super) dnn: Slot<dnn::Dnn>,
}

/// All that the libraries keep for one stream. Its context is bound when it is dropped.
#[derive(Default)]
pub(crate) struct Handles {
    pub(super) own: Slots,
    /// For users' own calls, which may change a handle's settings.
    lent: Slots,
    pub(super) plans: fft::Plans,
}

impl Handles {
    /// Frees the GPU's memory that plans hold.
    pub(crate) fn forget_plans(&self) {
        self.plans.forget();
    }
}

impl std::fmt::Debug for Handles {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Handles")
    }
}

impl Stream {
    /// How many plans to keep, where `usual` would do. A graph needs all of its own.
    pub(super) fn plan_capacity(&self, usual: usize) -> usize {
        if self.capture().is_some() { usize::MAX } else { usual }
    }

    /// A handle of `library` that puts its work on this stream, and lives as long; or `None` if the library has no
    /// such thing.
    pub fn lend_handle(&self, library: Library) -> Result<Option<*mut c_void>> {
        let Slots { blas, solver, sparse, dnn } = &self.handles.lent;
        match library {
            Library::Cublas => blas.with(self, |handle| Ok(Some(handle.raw()))),
            Library::Cusolver => solver.with(self, |handle| Ok(Some(handle.raw()))),
            Library::Cusparse => sparse.with(self, |handle| Ok(Some(handle.raw()))),
            Library::Cudnn => dnn.with(self, |handle| Ok(Some(handle.raw()))),
            _ => Ok(None),
        }
    }
}

/// The most recently used of some plans.
pub(super) struct Recent<K, V>(Vec<(K, V)>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq + Clone, V> Recent<K, V> {
    /// Keeps `capacity` at most.
    pub(super) fn get(
        &mut self,
        key: &K,
        capacity: usize,
        make: impl FnOnce() -> Result<V>,
    ) -> Result<&mut V> {
        match self.0.iter().rposition(|(own, _)| own == key) {
            Some(position) => self.0[position..].rotate_left(1),
            None => {
                self.0.drain(..(self.0.len() + 1).saturating_sub(capacity));
                self.0.push((key.clone(), make()?));
            }
        }
        let last = self.0.len() - 1;
        Ok(&mut self.0[last].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_plan_that_was_used_longest_ago_goes_first() {
        let (mut recent, mut made) = (Recent::default(), String::new());
        for key in "abacab".chars() {
            assert_eq!(*recent.get(&key, 2, || Ok((made.push(key), key).1)).unwrap(), key);
        }
        assert_eq!(made, "abcb");
    }
}
