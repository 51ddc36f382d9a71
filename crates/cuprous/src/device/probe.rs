//! The smallest kernel that shows that a GPU works.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Access, Type};

use super::{Device, Executable, KernelCache, LaunchShape, Mode, Touch};
use crate::{Array, Error, ErrorKind, Result, Stored};

impl Device {
    /// A driver starts without its compiler, and would only fail at the first launch.
    pub(super) fn try_compiler(&self) -> Result<()> {
        static CACHE: KernelCache<(), ()> = KernelCache::new();
        CACHE.get(self, &(), || self.compile_probe("probe".into()).map(drop))
    }

    /// Compiles, runs and reads back a kernel that the driver's cache cannot have.
    pub(crate) fn try_kernel(&self) -> Result<()> {
        let number = RandomState::new().hash_one(());
        let (kernel, out) =
            (self.compile_probe(format!("probe_{number:x}"))?, Array::from_slice(self, 1, &[!number])?);
        let (buffer, shape) = (out.storage().buffer, LaunchShape { blocks: [1; 3], shared_bytes: 0 });
        // SAFETY: it writes only the array's one element.
        unsafe {
            kernel.launch(self, shape, &[buffer.address(), number], &[Touch::whole(buffer, Mode::Write)])
        }?;
        if out.item()? != number {
            return Err(Error::new(
                ErrorKind::Driver,
                format!("a kernel on {self} did not write its result"),
            ));
        }
        Ok(())
    }

    fn compile_probe(&self, name: String) -> Result<Arc<Executable>> {
        let mut b = Builder::new(name, [1; 3]);
        let (out, number) = (b.param(Type::GlobalPtr), b.param(Type::U64));
        b.store(out.into(), number, Access::Plain);
        Executable::compile(self, b.finish(), "")
    }
}
