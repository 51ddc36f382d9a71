//! From a launcher's arguments to a launch. Finding a kernel again takes no lock.

use std::cell::Cell;
use std::hash::BuildHasher;

use cuprous_compiler::build::Builder;
use rustc_hash::FxBuildHasher;

use super::arguments::{Arguments, Token};
use super::launch::{Request, queue_for};
use super::print::with_printing;
use crate::device::{CodeId, KernelCache, Variants};
use crate::profile::Place;
use crate::twin::{Entry, trace};
use crate::{Device, Error, Launch, Result};

/// With the tokens, it tells kernels apart. Twins with the same code may share an address, so the name matters too.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    entry: usize,
    name: usize,
    threads: [u32; 3],
    hardware: CodeId,
}

/// A kernel that has been traced. It lasts as long as the process.
struct Traced {
    key: Key,
    tokens: Vec<Token>,
    variants: Variants,
    prints: bool,
}

static CACHE: KernelCache<(Key, Vec<Token>), &Traced> = KernelCache::new();

thread_local! {
    /// The last kernel that this thread launched for each hash of a key.
    static RECENT: [Cell<Option<&'static Traced>>; 64] = const { [const { Cell::new(None) }; 64] };
}

impl Arguments<'_> {
    /// Launches the kernel whose twin is `entry`, compiling it if this is the first time.
    #[track_caller]
    pub fn launch(&self, name: &str, entry: Entry, grid: impl Launch) -> Result<()> {
        self.dispatch(name, entry, &grid.request())
    }

    #[track_caller]
    fn dispatch(&self, name: &str, entry: Entry, request: &Request) -> Result<()> {
        let device = match (&queue_for(request.queue, &self.touches), &self.misfit) {
            (&Ok(device), None) => device,
            (Err(cause), _) | (_, Some(cause)) => {
                return Err(Error::mismatch(format_args!("cannot launch kernel `{name}`: {cause}")));
            }
        };
        let (threads, shape) = request.grid.checked(name)?;
        let traced = self.traced(name, entry, threads, device)?;
        let _place = Place::enter();
        let launch = |words: &[u64]| {
            let executable = traced.variants.choose(device, shape, words)?;
            if let Some(found) = request.inspection {
                return executable.inspect(device, shape).map(|info| _ = found.set(info));
            }
            // SAFETY: the parameters were declared from the same tokens as the words, each address comes with
            // the true extent of its view, and the tracer checks every index against that. The variant's
            // guard has admitted these words.
            unsafe { executable.launch(device, shape, words, &self.touches) }
        };
        if traced.prints {
            device.with_log(|log| launch(&[&self.words, &[log][..]].concat()))
        } else {
            launch(&self.words)
        }
    }

    fn traced(
        &self,
        name: &str,
        entry: Entry,
        threads: [u32; 3],
        device: &Device,
    ) -> Result<&'static Traced> {
        let key =
            Key { entry: entry as usize, name: name.as_ptr().addr(), threads, hardware: device.code_id() };
        RECENT.with(|recent| {
            // Hashing the block as an array would read it back before its parts have been stored, which stalls.
            let hash = FxBuildHasher.hash_one((key.entry, threads[0], key.hardware));
            let slot = &recent[hash as usize % recent.len()];
            if let Some(traced) = slot.get().filter(|last| last.key == key && *last.tokens == *self.tokens) {
                return Ok(traced);
            }
            let traced =
                CACHE.get(device, &(key, self.tokens.to_vec()), || self.trace(name, entry, key, device))?;
            slot.set(Some(traced));
            Ok(traced)
        })
    }

    #[cold]
    fn trace(&self, name: &str, entry: Entry, key: Key, device: &Device) -> Result<&'static Traced> {
        let mut b = Builder::new(name, key.threads);
        b.set_features(device.features());
        let (outcome, prints) =
            with_printing(|| trace(&mut b, entry, |t| self.data(t, &mut |b, ty, _| b.param(ty))));
        outcome.map_err(|refusal| Error::uncompilable(name, refusal))?;
        let variants = Variants::new(b.finish())?;
        Ok(Box::leak(Box::new(Traced { key, tokens: self.tokens.to_vec(), variants, prints })))
    }
}
