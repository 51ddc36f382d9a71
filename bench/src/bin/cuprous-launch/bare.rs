//! The floor: the driver's own calls, with nothing around them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

use anyhow::{Result, ensure};
use libloading::Library;

type Handle = *mut c_void;

/// `empty` does nothing, and `saxpy` is the same as cuprous's but for its checks.
const PTX: &CStr = c".version 7.0
.target sm_35
.address_size 64
.visible .entry empty() { ret; }
.visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y) {
    .reg .u32 i;
    .reg .u64 from, to;
    .reg .f32 scale, term, sum;
    mov.u32 i, %tid.x;
    ld.param.f32 scale, [a];
    ld.param.u64 from, [x];
    ld.param.u64 to, [y];
    mad.wide.u32 from, i, 4, from;
    mad.wide.u32 to, i, 4, to;
    ld.global.nc.f32 term, [from];
    ld.global.f32 sum, [to];
    fma.rn.f32 sum, scale, term, sum;
    st.global.f32 [to], sum;
    ret;
}";

type LaunchKernel = unsafe extern "system" fn(
    Handle,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    c_uint,
    Handle,
    *mut Handle,
    *mut Handle,
) -> c_int;

pub(crate) struct Bare {
    launch: LaunchKernel,
    sync: unsafe extern "system" fn(Handle) -> c_int,
    stream: Handle,
    empty: Handle,
    saxpy: Handle,
    arrays: [u64; 2],
    threads: u32,
    _driver: Library,
}

fn check(status: c_int) -> Result<()> {
    ensure!(status == 0, "the driver gave error {status}");
    Ok(())
}

impl Bare {
    /// For one block of `threads`, in the context that cuprous has made current on this thread.
    pub(crate) fn new(threads: u32) -> Result<Self> {
        let (mut stream, mut module, mut empty, mut saxpy) = (null_mut(), null_mut(), null_mut(), null_mut());
        let (mut arrays, bytes) = ([0; 2], 4 * threads as usize);
        // SAFETY: each signature is that of `cuda.h`, and each output is a live local.
        unsafe {
            let driver = Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" })?;
            macro_rules! call {
                ($name:ident($($arg:expr => $ty:ty),*)) => {
                    check(driver.get::<unsafe extern "system" fn($($ty),*) -> c_int>(stringify!($name))?($($arg),*))?
                };
            }
            call!(cuStreamCreate(&mut stream => *mut Handle, 1 => c_uint));
            call!(cuModuleLoadData(&mut module => *mut Handle, PTX.as_ptr() => *const c_char));
            for (kernel, name) in [(&mut empty, c"empty"), (&mut saxpy, c"saxpy")] {
                call!(cuModuleGetFunction(kernel => *mut Handle, module => Handle, name.as_ptr() => *const c_char));
            }
            for array in &mut arrays {
                call!(cuMemAlloc_v2(array => *mut u64, bytes => usize));
                call!(cuMemsetD8Async(*array => u64, 0 => u8, bytes => usize, stream => Handle));
            }
            let (launch, sync) = (*driver.get("cuLaunchKernel")?, *driver.get("cuStreamSynchronize")?);
            Ok(Self { launch, sync, stream, empty, saxpy, arrays, threads, _driver: driver })
        }
    }

    pub(crate) fn empty(&self) -> Result<()> {
        self.launch(self.empty, null_mut())
    }

    pub(crate) fn saxpy(&self, mut a: f32) -> Result<()> {
        let [mut x, mut y] = self.arrays;
        self.launch(self.saxpy, [(&raw mut a).cast(), (&raw mut x).cast(), (&raw mut y).cast()].as_mut_ptr())
    }

    fn launch(&self, kernel: Handle, params: *mut Handle) -> Result<()> {
        // SAFETY: both callers pass their kernel's parameters, and the arrays have an element for each thread.
        check(unsafe {
            (self.launch)(kernel, 1, 1, 1, self.threads, 1, 1, 0, self.stream, params, null_mut())
        })
    }

    pub(crate) fn sync(&self) -> Result<()> {
        // SAFETY: the stream is live.
        check(unsafe { (self.sync)(self.stream) })
    }
}
