//! NVIDIA's libraries, such as cuBLAS. Arrays and kernels need none of them.
//!
//! A process uses one consistent set, chosen for its driver and GPUs when the first library is loaded: from the folder
//! that `CUPROUS_TOOLKIT_DIR` names, cuprous's cache, a local toolkit, or pip's or conda's packages. Failing those,
//! NVIDIA's own wheels are downloaded to the cache, under NVIDIA's licence.
//!
//! ```no_run
//! use cuprous::toolkit::{self, Library, Selection};
//!
//! // On a login node, for compute nodes that have no network.
//! toolkit::fetch(&Selection::new().cuda(12).libraries([Library::Cublas, Library::Cufft]))?;
//! // On a compute node.
//! println!("{}", toolkit::load(Library::Cublas)?.path().display());
//! # Ok::<(), cuprous::Error>(())
//! ```
//!
//! A library and a platform parse from their names, as on a command line:
//!
//! ```
//! use cuprous::toolkit::{Library, Platform};
//!
//! assert_eq!("cuBLAS".parse::<Library>()?, Library::Cublas);
//! assert_eq!("linux-aarch64".parse::<Platform>()?, Platform::LinuxAarch64);
//! # Ok::<(), cuprous::Error>(())
//! ```

mod call;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use call::Call;
use cuprous_cuda::Finding;
use cuprous_cuda::toolkit::{self as inner, Major};

use crate::{Error, ErrorKind, Result};

/// Declares a public enum for one of `cuprous_cuda`'s, which prints and parses as its name.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident $noun:literal { $($(#[$variant_doc:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $name {
            fn inner(self) -> inner::$name {
                match self {
                    $(Self::$variant => inner::$name::$variant,)*
                }
            }

            fn all() -> impl Iterator<Item = Self> {
                [$(Self::$variant),*].into_iter()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(&self.inner().name())
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                Self::all().find(|own| own.to_string().eq_ignore_ascii_case(text)).ok_or_else(|| {
                    let names = Self::all().map(|own| own.to_string()).collect::<Vec<_>>().join(", ");
                    Error::new(ErrorKind::InvalidSetting, format!("there is no {} {text:?}; choose from {names}", $noun))
                })
            }
        }
    };
}

named! {
    /// One of NVIDIA's libraries. It prints and parses as its name in lower case.
    Library "library" {
        /// Links kernels for the other libraries, from CUDA 12 on.
        NvJitLink,
        /// Compiles kernels for the other libraries.
        Nvrtc,
        /// Dense products, with cuBLASLt.
        Cublas,
        /// Sparse matrices.
        Cusparse,
        /// Factorisations.
        Cusolver,
        /// Fourier transforms.
        Cufft,
        /// Random numbers.
        Curand,
        /// Profiling.
        Cupti,
        /// Neural networks.
        Cudnn,
        /// Collectives over several GPUs, on Linux.
        Nccl,
    }
}

named! {
    /// A kind of machine that NVIDIA has downloads for.
    Platform "platform" {
        /// `linux-x86_64`, with WSL.
        LinuxX86_64,
        /// `linux-aarch64`: servers, and not Jetson.
        LinuxAarch64,
        /// `windows-x86_64`.
        WindowsX86_64,
    }
}

fn failure(finding: Finding) -> Error {
    Error::diagnosed(ErrorKind::Toolkit, finding)
}

/// A library that is in this process.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::toolkit::{self, Library};
///
/// if Device::auto()?.is_gpu() {
///     let cublas = toolkit::load(Library::Cublas)?;
///     assert!(cublas.path().is_file());
///     assert!(cublas.version().is_some_and(|version| version.split('.').count() == 3));
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Loaded(&'static inner::Loaded);

impl Loaded {
    /// Its main file, with links followed.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// What it says that its version is, as in `12.9.1`, if it can.
    pub fn version(&self) -> Option<String> {
        self.0.version()
    }
}

/// Finds or downloads `library` and those that it needs, and loads them, as its first use does.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::toolkit::{self, Library};
///
/// // At the start of a program, so that a missing library does not stop it halfway.
/// if Device::auto()?.is_gpu() {
///     assert!(toolkit::load(Library::Cufft)?.path().is_file());
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
pub fn load(library: Library) -> Result<Loaded> {
    inner::require(library.inner()).map(Loaded).map_err(failure)
}

/// A part of the cache, for [`fetch`] and [`remove`].
///
/// ```
/// use cuprous::toolkit::{self, Library, Platform, Selection};
///
/// let selection = Selection::new().libraries([Library::Cufft]).platform(Platform::LinuxAarch64);
/// // It is checked when it is used.
/// let error = toolkit::fetch(&selection.cuda(9)).unwrap_err();
/// assert!(error.to_string().contains("there are no libraries for CUDA 9"));
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Selection {
    libraries: Option<Vec<Library>>,
    cuda: Option<u32>,
    platform: Option<Platform>,
}

impl Selection {
    /// All the libraries. To `fetch`, it means those that suit this machine; to `remove`, those of any.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only these. A fetch adds those that they need.
    pub fn libraries(self, libraries: impl IntoIterator<Item = Library>) -> Self {
        Self { libraries: Some(libraries.into_iter().collect()), ..self }
    }

    /// Only for that major version of CUDA: 11, 12 or 13. With it, a fetch needs no GPU.
    pub fn cuda(self, major: u32) -> Self {
        Self { cuda: Some(major), ..self }
    }

    /// Only for that kind of machine.
    pub fn platform(self, platform: Platform) -> Self {
        Self { platform: Some(platform), ..self }
    }

    fn inner(&self) -> Result<inner::Selection> {
        let major = |number| {
            let message = format!("there are no libraries for CUDA {number}; choose 11, 12 or 13");
            Major::ALL
                .into_iter()
                .find(|major| major.number() == number)
                .ok_or(Error::new(ErrorKind::InvalidSetting, message))
        };
        Ok(inner::Selection {
            libraries: self
                .libraries
                .as_ref()
                .map(|libraries| libraries.iter().map(|own| own.inner()).collect()),
            major: self.cuda.map(major).transpose()?,
            platform: self.platform.map(Platform::inner),
        })
    }
}

/// Downloads to the cache what it lacks of `selection`, with progress on stderr. Gives the folder of each library.
///
/// ```no_run
/// use cuprous::toolkit::{self, Library, Selection};
///
/// for folder in toolkit::fetch(&Selection::new().libraries([Library::Cusolver]))? {
///     println!("{}", folder.display());
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// A version that has no libraries is refused before any download:
///
/// ```
/// # use cuprous::{ErrorKind, toolkit::{self, Selection}};
/// assert_eq!(toolkit::fetch(&Selection::new().cuda(9)).unwrap_err().kind(), ErrorKind::InvalidSetting);
/// ```
pub fn fetch(selection: &Selection) -> Result<Vec<PathBuf>> {
    selection.inner()?.fetch().map_err(failure)
}

/// Deletes `selection` from the cache, and touches nothing else. Gives the folders that are gone.
///
/// ```no_run
/// use cuprous::toolkit::{self, Selection};
///
/// let gone = toolkit::remove(&Selection::new().cuda(11))?;
/// println!("removed {} folders", gone.len());
/// # Ok::<(), cuprous::Error>(())
/// ```
///
/// A version that has no libraries is refused, and nothing is deleted:
///
/// ```
/// # use cuprous::{ErrorKind, toolkit::{self, Selection}};
/// assert_eq!(toolkit::remove(&Selection::new().cuda(9)).unwrap_err().kind(), ErrorKind::InvalidSetting);
/// ```
pub fn remove(selection: &Selection) -> Result<Vec<PathBuf>> {
    selection.inner()?.remove().map_err(failure)
}

/// The libraries of one major version of CUDA in one place. It prints as a line that says whose they are.
///
/// ```
/// for set in cuprous::toolkit::list() {
///     println!("CUDA {} in {} has {:?}", set.cuda(), set.folder().display(), set.libraries());
///     assert!(set.folder().is_dir() && !set.libraries().is_empty());
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Set(inner::Set);

impl Set {
    /// The toolkit, the environment, or that part of the cache.
    pub fn folder(&self) -> &Path {
        &self.0.root
    }

    /// The major version.
    pub fn cuda(&self) -> u32 {
        self.0.major.number()
    }

    /// Those that it has.
    pub fn libraries(&self) -> Vec<Library> {
        let own = self.0.libraries();
        Library::all().filter(|library| own.contains(&library.inner())).collect()
    }
}

impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The sets on this machine in the order of preference, whether or not they suit its GPU; and then those that were
/// fetched for other platforms. It loads nothing.
///
/// ```
/// use cuprous::toolkit::{self, Library};
///
/// match toolkit::list().iter().find(|set| set.libraries().contains(&Library::Cudnn)) {
///     Some(set) => println!("cuDNN is in {set}"),
///     None => println!("no set has cuDNN yet"),
/// }
/// ```
pub fn list() -> Vec<Set> {
    inner::sets().into_iter().map(Set).collect()
}
