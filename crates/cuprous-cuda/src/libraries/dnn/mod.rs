//! cuDNN.

mod convolution;
mod descriptor;
mod layers;
pub(super) mod sys;

use std::ffi::{c_char, c_void};

pub use convolution::{Convolution, Unknown, convolve};
pub use layers::{Pooling, normalise, normalise_backward, pool, pool_backward};
use sys::*;

use super::handles::{Handle, Owned, Recent};
use super::{DataType, declare};
use crate::toolkit::Library;
use crate::{CudaVersion, Error, Finding, Result, Stream};

pub(super) struct Dnn {
    version: usize,
    plans: Recent<Convolution, convolution::Plan>,
    handle: Owned<cudnnHandle_t>,
}

impl Handle for Dnn {
    fn create(stream: &Stream) -> Result<Self> {
        let (loaded, gpu) = (declare::load(Library::Cudnn)?, stream.gpu());
        // SAFETY: both have this signature in the header.
        let ask = |name| unsafe {
            loaded.function::<unsafe extern "system" fn() -> usize>(name).map_or(0, |call| call())
        };
        let (version, cuda) = (ask("cudnnGetVersion"), ask("cudnnGetCudartVersion"));
        if let Some(lack) = unsuitable(version, cuda, gpu.driver().version(), gpu.properties().capability) {
            let fix = "run `cuprous toolkit fetch`, whose libraries then come first";
            let finding =
                Finding::new("toolkit-unsuitable", format!("{} {lack}", loaded.path.display()), fix);
            return Err(Error::Toolkit(finding.into()));
        }
        // SAFETY: these make and destroy a handle, which does not outlive the stream.
        unsafe {
            let handle = Owned::new(|new| cudnnCreate(new), cudnnDestroy)?;
            cudnnSetStream(handle.raw, stream.handle)?;
            Ok(Self { version, plans: Recent::default(), handle })
        }
    }

    fn raw(&self) -> *mut c_void {
        self.handle.raw.0
    }
}

/// cuDNN's files have the same names in every release of version 9, so only a loaded one tells what it is for.
fn unsuitable(
    version: usize,
    cuda: usize,
    driver: CudaVersion,
    (major, minor): (u32, u32),
) -> Option<String> {
    if cuda / 1000 > driver.major as usize {
        return Some(format!("is for CUDA {}, but the driver is for CUDA {driver}", cuda / 1000));
    }
    let release = format!("{}.{}", version / 10_000, version / 100 % 100);
    (version >= 91_100 && (major, minor) < (7, 5))
        .then(|| format!("is cuDNN {release}, which no longer runs on compute capability {major}.{minor}"))
}

/// Adds cuDNN's own account to a failure.
fn with_dnn(stream: &Stream, work: impl FnOnce(&mut Dnn) -> Result<()>) -> Result<()> {
    stream.handles.own.dnn.with(stream, work).map_err(|mut error| {
        if let Error::Library { detail, .. } = &mut error
            && let Ok(loaded) = declare::load(Library::Cudnn)
        {
            let mut text = [0u8; 512];
            // SAFETY: that is its signature in the header, and the size of the buffer.
            unsafe {
                if let Some(ask) = loaded
                    .function::<unsafe extern "system" fn(*mut c_char, usize)>("cudnnGetLastErrorString")
                {
                    ask(text.as_mut_ptr().cast(), text.len());
                }
            }
            *detail = crate::sys::text_in(&text);
        }
        error
    })
}

/// An array with no gaps. Its axes are the batch, the channels, and two or three of space, in any order in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// None is zero.
    pub lens: Vec<usize>,
    /// In elements.
    pub strides: Vec<usize>,
}

/// How a window moves along each axis of space.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Steps {
    pub stride: Vec<usize>,
    pub padding: Vec<usize>,
    pub dilation: Vec<usize>,
}

fn code(ty: DataType) -> Result<cudnnDataType_t> {
    match ty {
        DataType::F16 => Ok(CUDNN_DATA_HALF),
        DataType::BF16 => Ok(CUDNN_DATA_BFLOAT16),
        DataType::F32 => Ok(CUDNN_DATA_FLOAT),
        DataType::F64 => Ok(CUDNN_DATA_DOUBLE),
        DataType::C32 | DataType::C64 => Err(Error::Unsupported { what: "layers of complex numbers" }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_release_for_a_newer_driver_or_gpu_is_named() {
        let driver = CudaVersion { major: 12, minor: 4 };
        assert_eq!(unsuitable(91_002, 12_090, driver, (7, 0)), None);
        assert_eq!(unsuitable(91_900, 12_090, driver, (7, 5)), None);
        assert_eq!(
            unsuitable(91_301, 13_000, driver, (9, 0)).unwrap(),
            "is for CUDA 13, but the driver is for CUDA 12.4"
        );
        assert_eq!(
            unsuitable(91_100, 12_090, driver, (7, 0)).unwrap(),
            "is cuDNN 9.11, which no longer runs on compute capability 7.0"
        );
    }
}
