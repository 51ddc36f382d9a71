//! Loads modules, through the driver's JIT if they are PTX, and finds their kernels.

use std::ffi::{CString, c_int, c_uint};
use std::ops::Range;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, Gpu, Result, Status, diagnosis, image, lock, sys};

const JIT_LOG_BYTES: usize = 16 * 1024;

/// Ample for the code of any kernel.
const ROOM_FOR_CODE: usize = 64 << 20;

/// A compiled kernel. Its module is never unloaded, so it may be dropped while a launch runs.
#[derive(Debug)]
pub struct Function {
    gpu: &'static Gpu,
    pub(crate) handle: sys::Function,
    pub(crate) entry: String,
    /// The dynamic shared memory that a launch is known to be allowed.
    shared_limit: AtomicU32,
    /// Keeps a thread from lowering the limit that another has just raised.
    raising_limit: Mutex<()>,
}

/// Loaded code. It is never unloaded.
#[derive(Debug)]
pub struct Module {
    gpu: &'static Gpu,
    handle: sys::Module,
    /// Whether a kernel has found no room. Asked again, the driver may give one that can never be launched.
    is_spoilt: Mutex<bool>,
}

impl Gpu {
    /// Compiles `ptx` and gives its kernel named `entry`.
    pub fn load(&'static self, ptx: &str, entry: &str) -> Result<Function> {
        if ptx.contains('\0') || entry.contains('\0') {
            return Err(Error::NulInPtx { entry: entry.to_owned() });
        }
        // Each attempt needs a module of its own.
        self.with_room(|| {
            // An old driver lacks the first way, and only the second explains a failure.
            // SAFETY: the driver reads text no further than its terminator.
            load_as_library(self, ptx).or_else(|_| unsafe { load(self, ptx.as_bytes(), entry) })?.find(entry)
        })
    }

    /// One of this crate's own kernels, which is compiled once for each GPU.
    pub(crate) fn built_in(&'static self, ptx: &str, entry: &str) -> Result<&'static Function> {
        static LOADED: Mutex<Vec<&Function>> = Mutex::new(Vec::new());
        let mut loaded = lock(&LOADED);
        if let Some(function) = loaded.iter().find(|own| std::ptr::eq(own.gpu, self) && own.entry == entry) {
            return Ok(function);
        }
        let function = Box::leak(Box::new(self.load(ptx, entry)?));
        loaded.push(function);
        Ok(function)
    }

    /// Loads PTX, a cubin or a fatbin from another compiler.
    ///
    /// # Safety
    /// Beyond its length, nothing checks that a binary is well formed.
    pub unsafe fn load_module(&'static self, image: &[u8]) -> Result<Module> {
        if let Some(defect) = image::defect(image) {
            return Err(Error::BadImage { cause: defect.into() });
        }
        // SAFETY: the caller vouches for the image.
        unsafe { load(self, image, "") }.map_err(|error| match error {
            Error::JitFailed { status, log, .. } => Error::BadImage {
                cause: format!("the driver refused the image: {status}\n{log}").trim_end().into(),
            },
            _ => error,
        })
    }
}

impl Module {
    fn new(gpu: &'static Gpu, handle: sys::Module) -> Self {
        Self { gpu, handle, is_spoilt: Mutex::new(false) }
    }

    /// Its kernel named `entry`.
    pub fn function(&self, entry: &str) -> Result<Function> {
        // There is only one attempt, since a second module would not share this one's variables.
        if self.gpu.free_and_total()?.0 < ROOM_FOR_CODE {
            self.gpu.reclaim()?;
        }
        self.find(entry)
    }

    fn find(&self, entry: &str) -> Result<Function> {
        let missing = || Error::NoSuchEntry { entry: entry.to_owned() };
        let (name, mut handle) = (CString::new(entry).map_err(|_| missing())?, sys::Function::NULL);
        let mut is_spoilt = lock(&self.is_spoilt);
        if *is_spoilt {
            return Err(Error::NoRoomForKernel { entry: entry.to_owned() });
        }
        // SAFETY: the output is a live local, the module is loaded, and the name is terminated.
        match unsafe { self.gpu.bind()?.cuModuleGetFunction(&mut handle, self.handle, name.as_ptr()) } {
            Err(Error::Call { status: Status::NOT_FOUND | Status::INVALID_VALUE, .. }) => {
                return Err(missing());
            }
            Err(error) if error.is_out_of_memory() => {
                *is_spoilt = true;
                return Err(Error::NoRoomForKernel { entry: entry.to_owned() });
            }
            found => found?,
        }
        Ok(Function {
            gpu: self.gpu,
            handle,
            entry: entry.to_owned(),
            shared_limit: AtomicU32::new(0),
            raising_limit: Mutex::new(()),
        })
    }
}

/// Threads compile libraries side by side, but modules one at a time.
fn load_as_library(gpu: &'static Gpu, ptx: &str) -> Result<Module> {
    let (api, text) = (gpu.bind()?, [ptx.as_bytes(), &[0]].concat());
    let (mut option, mut value) = (sys::JIT_GENERATE_LINE_INFO, ptr::without_provenance_mut(1));
    let (mut library, mut handle) = (sys::KernelLibrary::NULL, sys::Module::NULL);
    // SAFETY: the text is terminated, the driver copies it and the option, and the outputs are live locals.
    unsafe {
        let (text, none) = (text.as_ptr().cast(), ptr::null_mut());
        api.cuLibraryLoadData(&mut library, text, &mut option, &mut value, 1, none, none.cast(), 0)?;
        api.cuLibraryGetModule(&mut handle, library).inspect_err(|_| _ = api.cuLibraryUnload(library))?;
    }
    Ok(Module::new(gpu, handle))
}

/// # Safety
/// `image` is text, or a well-formed binary.
unsafe fn load(gpu: &'static Gpu, image: &[u8], entry: &str) -> Result<Module> {
    // Text needs a terminator, and a binary needs alignment.
    let mut copy = vec![0u64; image.len() / 8 + 1];
    // SAFETY: the copy is the longer.
    unsafe { image.as_ptr().copy_to_nonoverlapping(copy.as_mut_ptr().cast(), image.len()) };
    let api = gpu.bind()?;
    let mut log = vec![0u8; JIT_LOG_BYTES];
    let mut options =
        [sys::JIT_ERROR_LOG_BUFFER, sys::JIT_ERROR_LOG_BUFFER_SIZE_BYTES, sys::JIT_GENERATE_LINE_INFO];
    // An integer option goes in the pointer itself.
    let mut values =
        [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len()), ptr::without_provenance_mut(1)];
    let count = options.len() as c_uint;
    let mut module = sys::Module::NULL;
    // SAFETY: the caller vouches for the image, each option has its value, and the log has its size.
    let loaded = gpu.with_room(|| unsafe {
        api.cuModuleLoadDataEx(
            &mut module,
            copy.as_ptr().cast(),
            count,
            options.as_mut_ptr(),
            values.as_mut_ptr(),
        )
    });
    loaded.map(|()| Module::new(gpu, module)).map_err(|error| diagnose_jit(error, entry, &log))
}

fn diagnose_jit(error: Error, entry: &str, log: &[u8]) -> Error {
    match error.status() {
        Some(Status::JIT_COMPILER_NOT_FOUND) => diagnosis::jit_missing().into(),
        Some(Status::JIT_COMPILATION_DISABLED) => diagnosis::jit_disabled().into(),
        // A lost context or a full GPU is no fault of the PTX.
        Some(status) if !status.is_sticky() && !error.is_out_of_memory() => {
            Error::JitFailed { entry: entry.to_owned(), status, log: sys::text_in(log) }
        }
        _ => error,
    }
}

impl Function {
    /// Its name in its module.
    pub fn entry(&self) -> &str {
        &self.entry
    }

    /// The largest block that it can be launched with, given the registers that it uses.
    pub fn max_threads_per_block(&self) -> Result<u32> {
        self.attribute(sys::FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    }

    /// How many registers each thread uses.
    pub fn registers(&self) -> Result<u32> {
        self.attribute(sys::FUNC_ATTRIBUTE_NUM_REGS)
    }

    /// How much local memory each thread uses.
    pub fn local_bytes(&self) -> Result<u32> {
        self.attribute(sys::FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
    }

    /// How many blocks of `threads`, each with that much dynamic shared memory, fit on a multiprocessor.
    pub fn blocks_per_multiprocessor(&self, threads: u32, shared_bytes: u32) -> Result<u32> {
        self.allow_shared_bytes(shared_bytes)?;
        let (api, mut blocks, threads, bytes) =
            (self.gpu.bind()?, 0, threads as c_int, shared_bytes as usize);
        // SAFETY: the output is a live local, and the module is never unloaded.
        unsafe { api.cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, self.handle, threads, bytes) }?;
        Ok(u32::try_from(blocks).unwrap_or(0))
    }

    /// The bytes that each parameter takes in a launch, or `None` if the driver is too old to tell.
    pub fn params(&self) -> Result<Option<Vec<Range<usize>>>> {
        let (api, mut params) = (self.gpu.bind()?, Vec::new());
        loop {
            let (mut start, mut bytes) = (0, 0);
            // SAFETY: the outputs are live locals, and the module is never unloaded.
            match unsafe { api.cuFuncGetParamInfo(self.handle, params.len(), &mut start, &mut bytes) } {
                Ok(()) => params.push(start..start + bytes),
                Err(Error::Call { status: Status::INVALID_VALUE, .. }) => return Ok(Some(params)),
                Err(Error::MissingSymbol { .. }) => return Ok(None),
                Err(error) => return Err(error),
            }
        }
    }

    fn attribute(&self, attribute: c_int) -> Result<u32> {
        let mut value = 0;
        // SAFETY: the output is a live local, and the module is never unloaded.
        unsafe { self.gpu.bind()?.cuFuncGetAttribute(&mut value, attribute, self.handle) }?;
        Ok(u32::try_from(value).unwrap_or(0))
    }

    /// Lets launches use `bytes` of dynamic shared memory. Past 48 KiB, a kernel has to opt in.
    #[inline]
    pub(crate) fn allow_shared_bytes(&self, bytes: u32) -> Result<()> {
        if bytes <= self.shared_limit.load(Ordering::Acquire) {
            Ok(())
        } else {
            self.raise_shared_limit(bytes)
        }
    }

    #[cold]
    fn raise_shared_limit(&self, bytes: u32) -> Result<()> {
        const LIMIT: c_int = sys::FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let _raising = lock(&self.raising_limit);
        let limit = self.attribute(LIMIT)?;
        if bytes > limit {
            let static_bytes = self.attribute(sys::FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            let available = self.gpu.properties().max_shared_bytes_per_block.saturating_sub(static_bytes);
            if bytes > available {
                return Err(Error::TooMuchSharedMemory {
                    entry: self.entry.clone(),
                    requested: bytes,
                    available,
                });
            }
            // SAFETY: the module is never unloaded.
            unsafe { self.gpu.bind()?.cuFuncSetAttribute(self.handle, LIMIT, bytes as c_int) }?;
        }
        self.shared_limit.store(limit.max(bytes), Ordering::Release);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fault_of_the_ptx_is_blamed_on_it() {
        let diagnose = |code| {
            diagnose_jit(
                Error::Call { function: "cuModuleLoadDataEx", status: Status(code) },
                "k",
                b"bad\n\0\0",
            )
        };
        assert!(matches!(diagnose(218), Error::JitFailed { log, .. } if log == "bad"));
        assert!(matches!(diagnose(221), Error::Setup(finding) if finding.code == "jit-missing"));
        assert!(matches!(diagnose(223), Error::Setup(finding) if finding.code == "jit-disabled"));
        assert!(matches!(diagnose(700), Error::Call { .. }));
        assert!(matches!(diagnose(2), Error::Call { .. }));
    }
}
