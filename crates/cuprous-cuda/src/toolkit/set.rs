//! A set of libraries, and where its files are.

use std::fmt;
use std::path::{Path, PathBuf};

use super::cache::{CONTENTS, Shelf};
use super::places::{named, python_packages, toolkits};
use super::{FOLDER_VARIABLE, Library, Major, Platform};
use crate::CudaVersion;
use crate::system::{self, entries, folders_in};

/// Where a toolkit or a conda environment has its libraries, on Linux and on Windows.
const SUBFOLDERS: [&[&str]; 9] = [
    &[],
    &["lib64"],
    &["lib"],
    &["bin"],
    &["bin", "x64"],
    &["bin", "x86_64"],
    &["Library", "bin"],
    &["Library", "bin", "x64"],
    &["extras", "CUPTI", "lib64"],
];

/// Who put a set there. They are tried in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Named,
    Cache(Platform),
    Toolkit,
    Pip,
    Conda,
}

/// The libraries of one major version in one place.
#[derive(Clone, Debug)]
pub struct Set {
    pub(super) source: Source,
    /// The place.
    pub root: PathBuf,
    /// The version.
    pub major: Major,
}

impl Set {
    /// Those that have any library and are for this platform, in the order of preference.
    pub(super) fn all() -> Vec<Self> {
        let places = [
            (Source::Named, named()),
            (Source::Toolkit, toolkits()),
            (Source::Pip, python_packages()),
            (Source::Conda, folders_in("CONDA_PREFIX")),
        ];
        let mut sets = Vec::<Self>::new();
        for (source, root) in
            places.into_iter().flat_map(|(source, roots)| roots.into_iter().map(move |root| (source, root)))
        {
            if root.is_dir() && !sets.iter().any(|set| system::is_same_file(&set.root, &root)) {
                let root = std::path::absolute(&root).unwrap_or(root);
                let is_there =
                    |set: &Self| Library::ALL.iter().any(|&own| own.tells_major() && set.file(own).is_some());
                sets.extend(
                    Major::ALL
                        .map(|major| Self { source, root: root.clone(), major })
                        .into_iter()
                        .filter(is_there),
                );
            }
        }
        let after_named = sets.iter().take_while(|set| set.source == Source::Named).count();
        sets.splice(after_named..after_named, Platform::here().into_iter().flat_map(Self::cached));
        sets
    }

    /// Those in the cache that have any library.
    pub(super) fn cached(platform: Platform) -> impl Iterator<Item = Self> {
        let shelves = Major::ALL.into_iter().filter_map(move |major| Shelf::new(platform, major).ok());
        shelves.map(Self::on).filter(|set| !set.libraries().is_empty())
    }

    pub(super) fn on(shelf: Shelf) -> Self {
        Self { source: Source::Cache(shelf.platform), root: shelf.folder, major: shelf.major }
    }

    pub(super) fn shelf(&self) -> Option<Shelf> {
        let Source::Cache(platform) = self.source else { return None };
        Some(Shelf { folder: self.root.clone(), platform, major: self.major })
    }

    /// Those that it has.
    pub fn libraries(&self) -> Vec<Library> {
        Library::ALL.into_iter().filter(|&library| self.has(library)).collect()
    }

    pub(super) fn has(&self, library: Library) -> bool {
        self.shelf().map_or_else(|| self.file(library), |shelf| shelf.intact(library)).is_some()
    }

    pub(super) fn has_any_core(&self) -> bool {
        Library::ALL.into_iter().any(|library| library.is_core() && self.has(library))
    }

    pub(super) fn has_all_core(&self) -> bool {
        Library::ALL
            .into_iter()
            .filter(|own| own.is_core() && own.exists_in(self.major))
            .all(|own| self.has(own))
    }

    /// The main file of `library`.
    pub(super) fn file(&self, library: Library) -> Option<PathBuf> {
        self.folders(library).iter().find_map(|folder| find(folder, &library.file(self.major)))
    }

    fn folders(&self, library: Library) -> Vec<PathBuf> {
        if let Some(shelf) = self.shelf() {
            return shelf.intact(library).into_iter().collect();
        }
        let below = |root: &Path| {
            SUBFOLDERS.map(|parts| parts.iter().fold(root.to_owned(), |path, part| path.join(part)))
        };
        let mut roots = vec![self.root.clone()];
        roots.extend(entries(self.root.join("targets"), ""));
        roots.extend(entries(self.root.join("nvidia"), "").into_iter().filter(|package| self.owns(package)));
        // A copy of a shelf of the cache.
        roots.extend(
            entries(&self.root, &(library.name() + "-"))
                .into_iter()
                .filter(|own| own.join(CONTENTS).exists()),
        );
        roots.extend(self.maths_folder());
        roots.iter().flat_map(|root| below(root)).collect()
    }

    /// NVIDIA's HPC SDK has `math_libs/12.4` beside `cuda/12.4`, and links to the newest in both parents.
    fn maths_folder(&self) -> Option<PathBuf> {
        let cuda = self.root.ancestors().take(2).find(|folder| folder.ends_with("cuda"))?;
        Some(cuda.with_file_name("math_libs").join(self.root.strip_prefix(cuda).ok()?))
    }

    /// Whether that folder of pip's is for this major version, which the names of some files do not tell.
    fn owns(&self, package: &Path) -> bool {
        match system::name_of(package).as_str() {
            // If two are installed, the later has overwritten the other.
            name @ ("cusolver" | "cudnn" | "nccl") => {
                let installed =
                    |ending: &str| entries(&self.root, &format!("nvidia_{name}_cu{ending}")).len();
                installed("") == 1 && installed(&format!("{}-", self.major.number())) == 1
            }
            name => (name == "cu13") == (self.major == Major::Cuda13),
        }
    }

    /// Of the libraries' files, only NVRTC's second has the minor version in its name.
    pub(super) fn release(&self) -> CudaVersion {
        let minor = || {
            let prefix = Library::Nvrtc.companions(self.major).pop()?;
            let name = system::name_of(&find(self.file(Library::Nvrtc)?.parent()?, &prefix)?);
            name[prefix.len()..].split('.').find(|part| !part.is_empty())?.parse().ok()
        };
        let pinned = self.major.pinned();
        CudaVersion { minor: minor().unwrap_or(pinned.minor), ..pinned }
    }
}

/// As in `CUDA 12 in /usr/local/cuda (a toolkit)`.
impl fmt::Display for Set {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let source = match self.source {
            Source::Named => FOLDER_VARIABLE,
            Source::Cache(_) => "the cache",
            Source::Toolkit => "a toolkit",
            Source::Pip => "pip",
            Source::Conda => "conda",
        };
        write!(f, "CUDA {} in {} ({source})", self.major.number(), self.root.display())
    }
}

/// The shortest name is the one that other libraries ask for. The others are the files behind links, or variants.
pub(super) fn find(folder: &Path, prefix: &str) -> Option<PathBuf> {
    entries(folder, prefix)
        .into_iter()
        .filter(|file| file.is_file())
        .min_by_key(|file| file.as_os_str().len())
}
