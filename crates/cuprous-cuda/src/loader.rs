//! The system's loader of shared libraries. Nothing is ever unloaded.

use std::error::Error as _;
use std::ffi::{OsStr, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;

pub(crate) use platform::driver_folder;

/// Loads one of NVIDIA's libraries, or gives the loader's complaint.
pub(crate) fn open(file: &Path) -> Result<&'static Library, String> {
    match platform::open(file) {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(error.source().map_or_else(|| error.to_string(), ToString::to_string)),
    }
}

/// The file in which `library` has that `symbol`.
pub(crate) fn file_of(library: &Library, symbol: &str) -> Option<PathBuf> {
    // SAFETY: the symbol is only used as an address.
    platform::file_at(*unsafe { library.get::<*const c_void>(symbol) }.ok()?)
}

/// The file that the process has already loaded under that `name`, if it has the `symbol`.
pub(crate) fn already_loaded(name: &OsStr, symbol: &str) -> Option<PathBuf> {
    file_of(&platform::already_loaded(name)?, symbol)
}

#[cfg(unix)]
mod platform {
    use std::ffi::{CStr, OsStr, c_void};
    use std::mem::MaybeUninit;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use libloading::Library;
    use libloading::os::unix;

    pub(super) fn open(file: &Path) -> Result<Library, libloading::Error> {
        // SAFETY: the initialisers of NVIDIA's libraries ask nothing of the program that loads them.
        unsafe { Library::new(file) }
    }

    pub(super) fn already_loaded(name: &OsStr) -> Option<Library> {
        // SAFETY: with this flag nothing is loaded, so no initialiser runs.
        unsafe { unix::Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }.ok().map(Into::into)
    }

    pub(super) fn file_at(address: *const c_void) -> Option<PathBuf> {
        let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
        // SAFETY: the output is a live local, whose fields are pointers and so may be zeros.
        let name =
            unsafe { (libc::dladdr(address, info.as_mut_ptr()) != 0).then(|| info.assume_init().dli_fname) }?;
        // SAFETY: the loader keeps this terminated string for as long as the library is loaded.
        (!name.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()).into())
    }

    /// The loader's own search finds the driver.
    pub(crate) fn driver_folder() -> PathBuf {
        PathBuf::new()
    }
}

#[cfg(windows)]
mod platform {
    use std::ffi::{OsStr, OsString, c_void};
    use std::os::windows::ffi::OsStringExt;
    use std::path::{Path, PathBuf};
    use std::ptr;

    use libloading::Library;
    use libloading::os::windows::{self, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR};

    const LONGEST_PATH: u32 = 32_768;
    const FROM_ADDRESS_WITHOUT_REFERENCE: u32 = 4 | 2;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleExW(flags: u32, address: *const c_void, module: *mut *mut c_void) -> i32;
        fn GetModuleFileNameW(module: *mut c_void, path: *mut u16, capacity: u32) -> u32;
        fn GetSystemDirectoryW(path: *mut u16, capacity: u32) -> u32;
    }

    /// What it needs is looked for beside it, and never in the working folder or on the `PATH`.
    pub(super) fn open(file: &Path) -> Result<Library, libloading::Error> {
        // The loader wants a full path with backslashes.
        let file = std::path::absolute(file).unwrap_or_else(|_| file.into());
        let flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
        // SAFETY: the initialisers of NVIDIA's libraries ask nothing of the program that loads them.
        unsafe { windows::Library::load_with_flags(&file, flags) }.map(Into::into)
    }

    pub(super) fn already_loaded(name: &OsStr) -> Option<Library> {
        windows::Library::open_already_loaded(name).ok().map(Into::into)
    }

    pub(super) fn file_at(address: *const c_void) -> Option<PathBuf> {
        let mut module = ptr::null_mut();
        // SAFETY: the output is a live local, and the address is only compared.
        if unsafe { GetModuleHandleExW(FROM_ADDRESS_WITHOUT_REFERENCE, address, &mut module) } == 0 {
            return None;
        }
        // SAFETY: the module stays loaded, and the buffer has the stated capacity.
        written_path(|path| unsafe { GetModuleFileNameW(module, path, LONGEST_PATH) })
    }

    /// System32 alone, so that no other DLL can pose as the driver.
    pub(crate) fn driver_folder() -> PathBuf {
        let fake = crate::system::fake_root().map(|root| root.join("System32"));
        // SAFETY: the buffer has the stated capacity.
        let real = || written_path(|path| unsafe { GetSystemDirectoryW(path, LONGEST_PATH) });
        fake.or_else(real).unwrap_or_else(|| r"C:\Windows\System32".into())
    }

    fn written_path(write: impl FnOnce(*mut u16) -> u32) -> Option<PathBuf> {
        let mut path = vec![0; LONGEST_PATH as usize];
        let len = write(path.as_mut_ptr()) as usize;
        path.get(..len).filter(|path| !path.is_empty()).map(|path| OsString::from_wide(path).into())
    }
}
