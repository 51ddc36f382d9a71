//! Finds the driver's shared library.

use std::error::Error as _;
use std::ffi::{OsStr, OsString};

use libloading::Library;

use crate::{Error, Result};

/// The bare `libcuda.so` is left out: it is usually the toolkit's stub.
const LINUX_NAME: &str = "libcuda.so.1";

/// Where WSL, Jetson, NixOS and containers put the driver, not always telling the loader.
const LINUX_FOLDERS: [&str; 5] = [
    "/usr/lib/wsl/lib",
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/usr/lib/aarch64-linux-gnu/tegra",
    "/run/opengl-driver/lib",
    "/usr/local/nvidia/lib64",
];

/// The library, which stays loaded for good, and where it came from.
pub(crate) fn load_driver() -> Result<(&'static Library, OsString)> {
    let (library, name) = open_first(candidates(std::env::consts::OS))?;
    let library = Box::leak(Box::new(library));
    Ok((library, platform::loaded_path(library).unwrap_or(name)))
}

fn candidates(os: &str) -> Vec<OsString> {
    let mut names = vec![OsString::from(if os == "windows" { "nvcuda.dll" } else { LINUX_NAME })];
    if os == "linux" {
        names.extend(LINUX_FOLDERS.map(|folder| format!("{folder}/{LINUX_NAME}").into()));
    }
    names
}

fn open_first(names: Vec<OsString>) -> Result<(Library, OsString)> {
    let mut reason = String::new();
    for name in &names {
        match platform::open(name) {
            Ok(library) => return Ok((library, name.clone())),
            // A file that is there but does not load says more than one that is absent.
            Err(error) if reason.is_empty() || is_existing_path(name) => {
                reason = error.source().map_or_else(|| error.to_string(), ToString::to_string);
            }
            Err(_) => {}
        }
    }
    Err(Error::DriverNotFound { tried: names, reason })
}

fn is_existing_path(name: &OsStr) -> bool {
    let path = std::path::Path::new(name);
    path.is_absolute() && path.exists()
}

#[cfg(unix)]
mod platform {
    use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;
    use std::ptr;

    use libloading::Library;

    #[repr(C)]
    struct DlInfo {
        file_name: *const c_char,
        base_and_symbol: [*const c_void; 3],
    }

    unsafe extern "C" {
        fn dladdr(address: *const c_void, info: *mut DlInfo) -> c_int;
    }

    pub(super) fn open(name: &OsStr) -> Result<Library, libloading::Error> {
        // SAFETY: the driver's initialisers ask nothing of the program that loads it.
        unsafe { Library::new(name) }
    }

    /// The file that the loader chose, which gives away a stub or a `compat` copy.
    pub(super) fn loaded_path(library: &Library) -> Option<OsString> {
        // SAFETY: the symbol is only used as an address.
        let address = *unsafe { library.get::<*const c_void>("cuInit") }.ok()?;
        let mut info = DlInfo { file_name: ptr::null(), base_and_symbol: [ptr::null(); 3] };
        // SAFETY: `info` has the layout of `Dl_info`.
        if unsafe { dladdr(address, &mut info) } == 0 || info.file_name.is_null() {
            return None;
        }
        // SAFETY: the loader keeps this terminated string for as long as the library is loaded.
        let path = unsafe { CStr::from_ptr(info.file_name) };
        Some(OsStr::from_bytes(path.to_bytes()).to_owned())
    }
}

#[cfg(windows)]
mod platform {
    use std::ffi::{OsStr, OsString, c_void};
    use std::os::windows::ffi::OsStringExt;

    use libloading::Library;
    use libloading::os::windows;

    const LONGEST_PATH: u32 = 32_768;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleW(name: *const u16) -> *mut c_void;
        fn GetModuleFileNameW(module: *mut c_void, path: *mut u16, capacity: u32) -> u32;
    }

    /// Looks in System32 alone, so that a DLL in the working folder cannot pose as the driver.
    pub(super) fn open(name: &OsStr) -> Result<Library, libloading::Error> {
        // SAFETY: the driver's initialisers ask nothing of the program that loads it.
        unsafe { windows::Library::load_with_flags(name, windows::LOAD_LIBRARY_SEARCH_SYSTEM32) }
            .map(Into::into)
    }

    pub(super) fn loaded_path(_: &Library) -> Option<OsString> {
        let name: Vec<u16> = "nvcuda.dll\0".encode_utf16().collect();
        // SAFETY: the name is terminated.
        let module = unsafe { GetModuleHandleW(name.as_ptr()) };
        if module.is_null() {
            return None;
        }
        let mut path = vec![0; LONGEST_PATH as usize];
        // SAFETY: the module stays loaded, and the buffer has the stated capacity.
        let length = unsafe { GetModuleFileNameW(module, path.as_mut_ptr(), LONGEST_PATH) };
        path.truncate(length as usize);
        (length > 0).then(|| OsString::from_wide(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn linux_asks_the_loader_before_the_known_folders() {
        assert_eq!(
            candidates("linux"),
            [
                "libcuda.so.1",
                "/usr/lib/wsl/lib/libcuda.so.1",
                "/usr/lib/aarch64-linux-gnu/nvidia/libcuda.so.1",
                "/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1",
                "/run/opengl-driver/lib/libcuda.so.1",
                "/usr/local/nvidia/lib64/libcuda.so.1",
            ]
        );
    }

    #[test]
    fn other_systems_have_one_name() {
        assert_eq!(candidates("windows"), ["nvcuda.dll"]);
        assert_eq!(candidates("freebsd"), ["libcuda.so.1"]);
    }

    #[test]
    fn a_failed_search_lists_every_name() {
        let error = open_first(vec!["cuprous-absent-1".into(), "cuprous-absent-2".into()]).unwrap_err();
        assert!(error.to_string().contains("cuprous-absent-1, cuprous-absent-2"), "{error}");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_broken_file_is_the_reason_rather_than_an_absent_one() {
        let not_a_library = "/proc/version";
        let names = ["cuprous-absent-1", not_a_library, "cuprous-absent-2"].map(OsString::from);
        let error = open_first(names.into()).unwrap_err();
        assert!(
            matches!(&error, Error::DriverNotFound { reason, .. } if reason.contains(not_a_library)),
            "{error}"
        );
    }
}
