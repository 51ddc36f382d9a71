//! Loading and launching code that cuprous did not compile.

use cuprous_cuda::{Function, Module, Stream};

use super::{Device, LaunchShape, Touch, Work};
use crate::error::driver;
use crate::{Error, ErrorKind, Result};

impl Device {
    /// # Safety
    /// The driver trusts what a binary image holds.
    pub(crate) unsafe fn load_module(&self, image: &[u8]) -> Result<Module> {
        let refuse = |kind, cause: &str| Error::new(kind, format!("cannot load a module on {self}: {cause}"));
        let Some(gpu) = self.0.hardware.gpu() else {
            return Err(refuse(ErrorKind::InvalidSetting, "only a GPU can run PTX or a cubin"));
        };
        // SAFETY: the caller vouches for the image.
        unsafe { gpu.load_module(image) }.map_err(|error| match error {
            cuprous_cuda::Error::BadImage { cause } => refuse(ErrorKind::Format, &cause),
            _ => driver(error),
        })
    }

    /// # Safety
    /// `function` is on this GPU, `params` suit it, and with them it stays inside the `touches`.
    pub(crate) unsafe fn launch_foreign(
        &self,
        function: &Function,
        threads: [u32; 3],
        shape: LaunchShape,
        params: &[u8],
        touches: &[Touch],
    ) -> Result<()> {
        if shape.blocks.contains(&0) {
            return Ok(());
        }
        let shared_bytes = u32::try_from(shape.shared_bytes).unwrap_or(u32::MAX);
        // SAFETY: the caller vouches for the arguments, and the queue for the order.
        let on_gpu =
            |stream: &Stream| unsafe { stream.launch(function, shape.blocks, threads, shared_bytes, params) };
        self.repeatable(Work::Named(&function.entry()), touches, on_gpu, || ())
    }
}
