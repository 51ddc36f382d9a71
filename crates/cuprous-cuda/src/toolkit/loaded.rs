//! Loads a library by its full path, after all that it needs, so that the loader never searches.

use std::ffi::c_int;
use std::path::{Path, PathBuf};

use super::library::VersionCall;
use super::set::find;
use super::{FOLDER_VARIABLE, Library, Major};
use crate::{Finding, loader, notify, system};

/// A library in this process, for good.
#[derive(Debug)]
pub struct Loaded {
    /// Which it is.
    pub library: Library,
    /// The real file.
    pub path: PathBuf,
    handle: &'static libloading::Library,
}

impl Loaded {
    /// `file` is its main one.
    pub(super) fn open(library: Library, major: Major, file: &Path) -> Result<Self, Finding> {
        let earlier =
            file.file_name().and_then(|name| loader::already_loaded(name, library.version_call().0));
        if let Some(earlier) = earlier.filter(|earlier| !system::is_same_file(earlier, file)) {
            let cause = format!(
                "other code has loaded {}, which may get mixed with our {}",
                earlier.display(),
                file.display()
            );
            let fix = format!("to use the same libraries, name their folder in {FOLDER_VARIABLE}");
            notify(format_args!("{}", Finding::new("library-mix", cause, fix)));
        }
        let open = |file: &Path| {
            loader::open(file).map_err(|complaint| {
                let fix = format!(
                    "install any system library that this names; if the file is damaged, reinstall it, or for the cache run \
                     `cuprous toolkit remove {}`",
                    library.name()
                );
                Finding::new("library-broken", format!("cannot load {} ({complaint})", file.display()), fix)
            })
        };
        let companions =
            library.companions(major).into_iter().filter_map(|prefix| find(file.parent()?, &prefix));
        companions.into_iter().try_for_each(|companion| open(&companion).map(drop))?;
        Ok(Self { library, path: system::real(file), handle: open(file)? })
    }

    /// The function with that name, if it has one.
    ///
    /// # Safety
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        unsafe { self.handle.get::<F>(name) }.ok().map(|function| *function)
    }

    /// For when it has no function named `symbol`.
    pub fn lacks(&self, symbol: &str) -> Finding {
        let cause = format!("{} has no function {symbol}", self.path.display());
        Finding::new(
            "library-old",
            cause,
            "update it, or run `cuprous toolkit fetch`, whose libraries then come first",
        )
    }

    /// What the library says that its version is. CUPTI gives that of its API.
    pub fn version(&self) -> Option<String> {
        let ((name, call), mut parts) = (self.library.version_call(), [0; 3]);
        let [major, minor, patch] = parts.each_mut().map(std::ptr::from_mut);
        // SAFETY: these are the signatures in the libraries' headers, and the outputs are live locals.
        let status = unsafe {
            match call {
                VersionCall::Property => {
                    let get = self.function::<unsafe extern "C" fn(c_int, *mut c_int) -> c_int>(name)?;
                    get(0, major) | get(1, minor) | get(2, patch)
                }
                VersionCall::Pair => self
                    .function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int>(name)?(
                    major, minor
                ),
                VersionCall::Packed => {
                    self.function::<unsafe extern "C" fn(*mut c_int) -> c_int>(name)?(major)
                }
            }
        };
        (status == 0).then(|| match (call, parts) {
            (VersionCall::Property, [major, minor, patch]) => format!("{major}.{minor}.{patch}"),
            (VersionCall::Pair, [major, minor, _]) => format!("{major}.{minor}"),
            (VersionCall::Packed, [small @ ..10_000, ..]) => small.to_string(),
            (VersionCall::Packed, [all, ..]) => format!("{}.{}.{}", all / 10_000, all / 100 % 100, all % 100),
        })
    }
}
