//! Named ranges for NVIDIA's tools, such as Nsight Systems.
//!
//! NVTX has no library. A tool names its own in a variable, and that fills in the tables of functions that it is given.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::ptr::{from_ref, null, null_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::{loader, notify, system};

const TOOL_VARIABLE: &str = "NVTX_INJECTION64_PATH";
const VERSION: u32 = 3;
const CALLBACKS_TABLE: u32 = 1;
const VERSION_TABLE: u32 = 3;

/// How many functions each module has, from module 1 on: core, CUDA, OpenCL, the runtime, domains and locks.
const MODULE_LENS: [usize; 6] = [16, 9, 15, 7, 16, 7];
const MAX_LEN: usize = 16;
/// In the first module.
const RANGE_PUSH: usize = 9;
const RANGE_POP: usize = 11;

type Slot = AtomicPtr<c_void>;

static SLOTS: [[Slot; MAX_LEN]; MODULE_LENS.len()] =
    [const { [const { Slot::new(null_mut()) }; MAX_LEN] }; MODULE_LENS.len()];

/// For each module, the addresses of its slots and then a null.
static TABLES: LazyLock<[[Option<&Slot>; MAX_LEN + 1]; MODULE_LENS.len()]> = LazyLock::new(|| {
    std::array::from_fn(|module| std::array::from_fn(|n| SLOTS[module][..MODULE_LENS[module]].get(n)))
});

#[repr(C)]
struct Callbacks {
    bytes: usize,
    module_table: unsafe extern "system" fn(c_int, *mut *const c_void, *mut c_uint) -> c_int,
}

#[repr(C)]
struct VersionInfo {
    bytes: usize,
    version: u32,
    reserved: u32,
    note_tool_version: extern "system" fn(u32),
}

/// # Safety
/// Each output is null or writable.
unsafe extern "system" fn module_table(module: c_int, table: *mut *const c_void, len: *mut c_uint) -> c_int {
    let module = (module as usize).wrapping_sub(1);
    let Some(own) = TABLES.get(module) else { return 0 };
    // SAFETY: the tool vouches for the outputs.
    unsafe {
        table.as_mut().into_iter().for_each(|table| *table = own.as_ptr().cast());
        len.as_mut().into_iter().for_each(|len| *len = MODULE_LENS[module] as c_uint);
    }
    1
}

extern "system" fn export_table(id: u32) -> *const c_void {
    extern "system" fn ignore(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks { bytes: size_of::<Callbacks>(), module_table };
    static INFO: VersionInfo = VersionInfo {
        bytes: size_of::<VersionInfo>(),
        version: VERSION,
        reserved: 0,
        note_tool_version: ignore,
    };
    match id {
        CALLBACKS_TABLE => from_ref(&CALLBACKS).cast(),
        VERSION_TABLE => from_ref(&INFO).cast(),
        _ => null(),
    }
}

/// A tool that is watching this process.
#[derive(Debug)]
pub struct Tool {
    push: unsafe extern "system" fn(*const c_char) -> c_int,
    pop: unsafe extern "system" fn() -> c_int,
}

impl Tool {
    /// The one that started this process, if any.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        static TOOL: LazyLock<Option<Tool>> = LazyLock::new(|| {
            let path = system::setting(TOOL_VARIABLE)?;
            let path = Path::new(&path);
            let complain = |cause| notify(format_args!("{} gets no NVTX ranges: {cause}", path.display()));
            Tool::attach(path).map_err(complain).ok()?
        });
        TOOL.as_ref()
    }

    /// `None` if it wants no ranges.
    fn attach(path: &Path) -> Result<Option<Self>, String> {
        type Initialise = unsafe extern "system" fn(extern "system" fn(u32) -> *const c_void) -> c_int;
        let library = loader::open(path)?;
        // SAFETY: these are the signatures in `nvtxTypes.h`, the tables are static, and the library is never unloaded.
        unsafe {
            let initialise =
                library.get::<Initialise>("InitializeInjectionNvtx2").map_err(|error| error.to_string())?;
            let is_attached = initialise(export_table) != 0;
            let [push, pop] = [RANGE_PUSH, RANGE_POP].map(|n| SLOTS[0][n].load(Ordering::Acquire));
            if !is_attached || push.is_null() || pop.is_null() {
                return Ok(None);
            }
            #[allow(clippy::missing_transmute_annotations, reason = "the fields have the types")]
            Ok(Some(Self { push: std::mem::transmute(push), pop: std::mem::transmute(pop) }))
        }
    }

    /// Opens a range on this thread.
    pub fn push(&self, name: &str) {
        let name = CString::new(name.replace('\0', " ")).unwrap_or_default();
        // SAFETY: the name is terminated, and the tool copies it.
        unsafe { (self.push)(name.as_ptr()) };
    }

    /// Closes this thread's innermost range.
    pub fn pop(&self) {
        // SAFETY: it takes nothing.
        unsafe { (self.pop)() };
    }
}
