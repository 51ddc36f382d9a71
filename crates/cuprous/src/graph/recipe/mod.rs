//! Remembers the launch that a small graph came to, since planning it again would take as long as launching it.
//!
//! A graph with the same [`Signature`] gets the same launch, on its own buffers and with its own scalars.

mod signature;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
pub(super) use signature::Signature;
use smallvec::SmallVec;

use super::codegen::{Launched, Provenance};
use crate::device::{Buffer, Executable, LaunchShape, Mode, Touch};
use crate::{Device, Result};

/// Each shape has its own, so a thread forgets them all when it has this many.
const MAX_RECIPES: usize = 1024;

thread_local! {
    static RECIPES: RefCell<FxHashMap<Box<[u64]>, Arc<Recipe>>> = RefCell::default();
}

/// Buffers and words are named by their positions in the signature. A fresh result comes after its buffers.
pub(super) struct Recipe {
    executable: Arc<Executable>,
    shape: LaunchShape,
    args: Vec<Argument>,
    touches: Vec<(usize, Mode, usize)>,
}

#[derive(Clone, Copy)]
enum Argument {
    Fixed(u64),
    Word(usize),
    Address { buffer: usize, offset: u64 },
}

impl Recipe {
    pub(super) fn find(signature: &Signature) -> Option<Arc<Self>> {
        // A destructor may evaluate something after the thread's recipes are gone.
        RECIPES.try_with(|recipes| recipes.borrow().get(signature.key()).cloned()).ok()?
    }

    /// Keeps `launched`, which was all the work for a graph with that `signature`, unless it needed other memory.
    pub(super) fn remember(signature: &Signature, fresh: Option<&Buffer>, launched: Launched) {
        let Some(recipe) = Self::new(signature, fresh, launched) else { return };
        _ = RECIPES.try_with(|recipes| {
            let mut recipes = recipes.borrow_mut();
            if recipes.len() == MAX_RECIPES {
                recipes.clear();
            }
            recipes.insert(signature.key().into(), Arc::new(recipe));
        });
    }

    fn new(signature: &Signature, fresh: Option<&Buffer>, launched: Launched) -> Option<Self> {
        let buffers: SmallVec<[&Buffer; 8]> = signature.buffers().iter().copied().chain(fresh).collect();
        let number = |wanted: *const Buffer| buffers.iter().position(|&own| std::ptr::eq(own, wanted));
        let argument = |&(bits, provenance): &(u64, Provenance)| match provenance {
            Provenance::Layout => Some(Argument::Fixed(bits)),
            Provenance::Given(word) => {
                signature.words().iter().position(|&own| std::ptr::eq(own, word)).map(Argument::Word)
            }
            Provenance::Inside(buffer) => number(buffer).map(|buffer| Argument::Address {
                buffer,
                offset: bits.wrapping_sub(buffers[buffer].address()),
            }),
        };
        let touch = |&(buffer, mode, bytes)| Some((number(buffer)?, mode, bytes));
        Some(Self {
            args: launched.args.iter().map(argument).collect::<Option<_>>()?,
            touches: launched.touches.iter().map(touch).collect::<Option<_>>()?,
            executable: launched.executable,
            shape: launched.shape,
        })
    }

    /// # Safety
    /// It was found by `signature`, which was made for `device`. With no targets, `fresh` has room for the result.
    pub(super) unsafe fn follow(
        &self,
        device: &Device,
        signature: &Signature,
        fresh: Option<&Buffer>,
    ) -> Result<()> {
        let mut buffers = SmallVec::<[&Buffer; 8]>::from_slice(signature.buffers());
        buffers.extend(fresh);
        let bits = |&argument: &Argument| match argument {
            Argument::Fixed(bits) => bits,
            Argument::Word(n) => *signature.words()[n],
            Argument::Address { buffer, offset } => buffers[buffer].address().wrapping_add(offset),
        };
        let args: SmallVec<[u64; 24]> = self.args.iter().map(bits).collect();
        let touches: SmallVec<[Touch; 6]> = self
            .touches
            .iter()
            .map(|&(buffer, mode, bytes)| Touch { buffer: buffers[buffer], mode, bytes })
            .collect();
        // SAFETY: these are the arguments that planning would give, as the signature holds all that it looks at.
        unsafe { self.executable.launch(device, self.shape, &args, &touches) }
    }
}
