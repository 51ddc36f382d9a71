//! The versions of a user's kernel, each as fast as it can be for the launches that its guard admits.

use std::sync::{Arc, OnceLock};

use cuprous_compiler::ir::Kernel;
use cuprous_compiler::opt::{self, Fit, Guard, Launch};
use cuprous_compiler::verify::Verified;

use super::executable::internal_error;
use super::queue::Hardware;
use super::{Device, Executable, LaunchShape};
use crate::Result;

/// After this many, a launch makes do with one of them, or with the general version.
const MAX_VARIANTS: usize = 6;
/// A loop mostly repeats a few launches, and this many are recognised without testing a guard.
const MAX_REMEMBERED: usize = 4;

/// All for one piece of hardware. Finding one takes no lock.
pub(crate) struct Variants {
    kernel: Verified,
    made: [OnceLock<(Guard, Arc<Executable>)>; MAX_VARIANTS],
    general: OnceLock<Arc<Executable>>,
    remembered: [OnceLock<Choice>; MAX_REMEMBERED],
}

/// The version that one launch got.
struct Choice {
    shape: LaunchShape,
    /// The position and bits of each argument that a guard can depend on: all but floats.
    args: Vec<(usize, u64)>,
    executable: Arc<Executable>,
}

impl Variants {
    pub(crate) fn new(kernel: Kernel) -> Result<Self> {
        let (made, general, remembered) = Default::default();
        Ok(Self { kernel: Executable::prepare(kernel)?, made, general, remembered })
    }

    /// A version that is right for this launch. It is compiled now, if none so far suits it well.
    #[inline]
    pub(crate) fn choose(
        &self,
        device: &Device,
        shape: LaunchShape,
        args: &[u64],
    ) -> Result<&Arc<Executable>> {
        let is_same =
            |choice: &&Choice| choice.shape == shape && choice.args.iter().all(|&(n, bits)| args[n] == bits);
        if let Some(choice) = self.remembered.iter().map_while(OnceLock::get).find(is_same) {
            return Ok(&choice.executable);
        }
        let executable = self.test_guards(device, shape, args)?;
        if let Some(free) = self.remembered.iter().find(|slot| slot.get().is_none()) {
            let is_float = |n: usize| self.kernel.ty(self.kernel.params[n]).is_float();
            let args = args.iter().copied().enumerate().filter(|&(n, _)| !is_float(n)).collect();
            let _ = free.set(Choice { shape, args, executable: executable.clone() });
        }
        Ok(executable)
    }

    fn test_guards(&self, device: &Device, shape: LaunchShape, args: &[u64]) -> Result<&Arc<Executable>> {
        // The checker must see every access as it was written.
        if matches!(device.0.hardware, Hardware::Checked) {
            return self.general(|| Executable::load(device, self.kernel.clone()));
        }
        let shared_bytes = u32::try_from(shape.shared_bytes).unwrap_or(u32::MAX);
        let launch = Launch { blocks: shape.blocks.map(|count| count.max(1)), shared_bytes, args };
        let mut usable = None;
        for slot in &self.made {
            if slot.get().is_none() {
                // If another thread fills the slot meanwhile, its version gets the same test.
                let _ = slot.set(self.specialise(device, Some(launch))?);
            }
            match slot.get().map(|(guard, executable)| (guard.fit(launch), executable)) {
                Some((Fit::Best, executable)) => return Ok(executable),
                Some((Fit::Usable, executable)) => usable = usable.or(Some(executable)),
                Some((Fit::Wrong, _)) | None => {}
            }
        }
        usable.map_or_else(|| self.general(|| Ok(self.specialise(device, None)?.1)), Ok)
    }

    fn general(&self, compile: impl FnOnce() -> Result<Arc<Executable>>) -> Result<&Arc<Executable>> {
        match self.general.get() {
            Some(general) => Ok(general),
            None => compile().map(|compiled| self.general.get_or_init(|| compiled)),
        }
    }

    fn specialise(&self, device: &Device, launch: Option<Launch>) -> Result<(Guard, Arc<Executable>)> {
        let (kernel, guard) = opt::specialise(&self.kernel, launch)
            .map_err(|fault| internal_error(&self.kernel.name, &fault))?;
        Ok((guard, Executable::load(device, kernel)?))
    }
}
