//! Kernels from other compilers.
//!
//! ```
//! use cuprous::foreign::{Call, Module};
//! use cuprous::prelude::*;
//!
//! // extern "C" __global__ void scale(int a, const int *x, int *y) { y[threadIdx.x] = a * x[threadIdx.x]; }
//! const PTX: &str = "
//!     .version 7.0
//!     .target sm_35
//!     .address_size 64
//!     .visible .entry scale(.param .s32 a, .param .u64 x, .param .u64 y) {
//!         .reg .u32 t;
//!         .reg .s32 factor, value;
//!         .reg .u64 from, to;
//!         mov.u32 t, %tid.x;
//!         ld.param.s32 factor, [a];
//!         ld.param.u64 from, [x];
//!         ld.param.u64 to, [y];
//!         mad.wide.u32 from, t, 4, from;
//!         mad.wide.u32 to, t, 4, to;
//!         ld.s32 value, [from];
//!         mul.lo.s32 value, value, factor;
//!         st.s32 [to], value;
//!         ret;
//!     }";
//!
//! let dev = Device::auto()?;
//! if dev.is_gpu() {
//!     let (x, mut y) = (Array::<i32>::arange(&dev, 0..4)?, Array::<i32>::zeros(&dev, 4)?);
//!     // SAFETY: it is PTX, which the driver checks.
//!     let module = unsafe { Module::load(&dev, PTX) }?;
//!     let call: Call = module.kernel("scale")?.value(-3i32).slice(&x).slice_mut(&mut y);
//!     // SAFETY: the types are the kernel's, and each array has an element for each thread.
//!     unsafe { call.launch(Grid::new(1, 4)) }?;
//!     assert_eq!(y.to_vec()?, [0, -3, -6, -9]);
//! }
//! # Ok::<(), cuprous::Error>(())
//! ```

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use cuprous_cuda::Function;

use super::launch::{Request, queue_for};
use crate::array::Storage;
use crate::device::{KernelCache, Mode, Touch};
use crate::element::for_each_word;
use crate::error::driver;
use crate::{Device, Element, Error, ErrorKind, Launch, Result, Stored, StoredMut};

/// PTX, a cubin or a fatbin from another compiler, loaded on a GPU for the rest of the process.
///
/// ```no_run
/// use cuprous::prelude::*;
///
/// // extern "C" __global__ void saxpy(int n, float a, const float *x, float *y)
/// let dev = Device::cuda(0)?;
/// let (x, mut y) = (Array::<f32>::ones(&dev, 1000)?, Array::<f32>::ones(&dev, 1000)?);
/// // SAFETY: the file is nvcc's output, and the kernel touches the first `n` elements of each array.
/// unsafe {
///     let module = cuprous::foreign::Module::load(&dev, std::fs::read("saxpy.cubin")?)?;
///     let call = module.kernel("saxpy")?.value(1000i32).value(2.0f32).slice(&x).slice_mut(&mut y);
///     call.launch(Grid::cover(1000))?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Module {
    device: Device,
    module: cuprous_cuda::Module,
    entries: KernelCache<String, Arc<Entry>>,
}

struct Entry {
    name: String,
    function: Function,
    /// Where each parameter lies, if the driver can tell.
    params: Option<Vec<Range<usize>>>,
}

impl Module {
    /// Loads `image` on the GPU of `device`. The driver compiles it first if it is PTX.
    ///
    /// # Safety
    /// A cubin or fatbin must be as its compiler wrote it. A short one is an error, but the driver trusts the rest.
    pub unsafe fn load(device: &Device, image: impl AsRef<[u8]>) -> Result<Self> {
        // SAFETY: the caller vouches for the image.
        let module = unsafe { device.load_module(image.as_ref()) }?;
        Ok(Self { device: device.clone(), module, entries: KernelCache::new() })
    }

    /// Starts a call of the kernel `name`. C++ mangles the name unless the kernel is `extern "C"`.
    ///
    /// The driver tries only once to find room for a kernel's code. After [`ErrorKind::OutOfMemory`], this module gives no
    /// new kernel: load it again, which also gives it new variables.
    pub fn kernel(&self, name: &str) -> Result<Call<'_>> {
        let name = name.to_owned();
        let entry = self.entries.get(&self.device, &name, || {
            let function = self.module.function(&name).map_err(|error| match error {
                cuprous_cuda::Error::NoSuchEntry { .. } => {
                    Error::new(ErrorKind::InvalidSetting, error.to_string())
                }
                _ => driver(error),
            })?;
            Ok(Arc::new(Entry { name: name.clone(), params: function.params().map_err(driver)?, function }))
        })?;
        let (packed, sizes, touches, misfit) = Default::default();
        Ok(Call { home: &self.device, entry, packed, sizes, touches, misfit })
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Module(on {})", self.device)
    }
}

/// A kernel of a [`Module`], and its arguments so far. Give them in order, then [`launch`](Self::launch).
#[must_use = "nothing runs until `launch`"]
pub struct Call<'a> {
    home: &'a Device,
    entry: Arc<Entry>,
    packed: Vec<u8>,
    sizes: Vec<usize>,
    touches: Vec<Touch<'a>>,
    /// Why the first array that cannot be passed cannot.
    misfit: Option<String>,
}

impl<'a> Call<'a> {
    /// Passes a value. To match a struct in C, a Rust one needs `#[repr(C)]`.
    pub fn value<T: Element>(mut self, value: T) -> Self {
        let known = self.entry.params.as_ref().and_then(|params| params.get(self.sizes.len()));
        let start = known.map_or(self.packed.len().next_multiple_of(align_of::<T>()), |param| param.start);
        self.packed.resize(start + size_of::<T>(), 0);
        self.sizes.push(size_of::<T>());
        let mut words = Vec::new();
        for_each_word(&value, |word| words.push(word));
        for (leaf, word) in T::LAYOUT.leaves().into_iter().zip(words) {
            let size = leaf.ty.bytes() as usize;
            self.packed[start + leaf.offset..][..size].copy_from_slice(&word.to_le_bytes()[..size]);
        }
        self
    }

    /// Passes a pointer to a contiguous array or view that the kernel only reads. Its length is not passed.
    pub fn slice<T: Element>(self, array: &'a impl Stored<T>) -> Self {
        self.pointer(array.storage(), size_of::<T>(), Mode::Read)
    }

    /// As [`slice`](Self::slice), for one that the kernel may write.
    pub fn slice_mut<T: Element>(self, array: &'a mut impl StoredMut<T>) -> Self {
        self.pointer((*array).storage(), size_of::<T>(), Mode::Write)
    }

    fn pointer(
        mut self,
        Storage { buffer, geometry }: Storage<'a, '_>,
        element_bytes: usize,
        mode: Mode,
    ) -> Self {
        if !geometry.is_contiguous() {
            let number = self.sizes.len() + 1;
            self.misfit
                .get_or_insert(format!("argument {number} is not contiguous: copy it with `.eval()?`"));
        }
        self.touches.push(Touch { buffer, mode, bytes: geometry.len() * element_bytes });
        self.value(buffer.address() + (geometry.offset * element_bytes) as u64)
    }

    /// Queues the kernel as a launcher would. From CUDA 12.4 on, the arguments' number and sizes are checked.
    ///
    /// # Safety
    /// The arguments have the types that the kernel expects. On this grid it stays inside their arrays, writes
    /// only those passed by [`slice_mut`](Self::slice_mut), and writes only 0 or 1 to a `bool`.
    #[track_caller]
    pub unsafe fn launch(self, grid: impl Launch) -> Result<()> {
        let (request, name) = (grid.request(), &self.entry.name);
        let device = match self.device(request) {
            Ok(device) => device,
            Err(cause) => {
                return Err(Error::mismatch(format_args!("cannot launch kernel `{name}`: {cause}")));
            }
        };
        let (threads, shape) = request.grid.checked(name)?;
        let _place = crate::profile::Place::enter();
        // SAFETY: the module is on this GPU, and the caller vouches for the rest.
        unsafe { device.launch_foreign(&self.entry.function, threads, shape, &self.packed, &self.touches) }
    }

    /// The queue to launch on, if the arguments are all right.
    fn device<'r>(&'r self, request: Request<'r>) -> Result<&'r Device, String> {
        let device =
            queue_for(request.queue.or(self.touches.is_empty().then_some(self.home)), &self.touches)?;
        if !device.shares_memory_with(self.home) {
            return Err(format!("it would run on {device}, but its module is on {}", self.home));
        }
        if request.inspection.is_some() {
            return Err("only a `#[kernel]` can be inspected".into());
        }
        let sizes = |params: &Vec<Range<usize>>| params.iter().map(Range::len).collect::<Vec<_>>();
        match self.entry.params.as_ref().map(sizes).filter(|expected| *expected != self.sizes) {
            Some(expected) => {
                Err(format!("it takes arguments of {expected:?} bytes, but was given {:?}", self.sizes))
            }
            None => self.misfit.clone().map_or(Ok(device), Err),
        }
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Call({} with {} arguments)", self.entry.name, self.sizes.len())
    }
}
