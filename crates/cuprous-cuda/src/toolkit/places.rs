//! Where a machine may have sets of libraries.

use std::path::{Path, PathBuf};

use super::set::find;
use super::{FOLDER_VARIABLE, Library, Major};
use crate::system::{self, entries, folders_in};

/// Where Linux distributions put a toolkit, cuDNN or NCCL.
const SYSTEM_FOLDERS: [&str; 5] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib/powerpc64le-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
];

/// The main file of a `library` that the distribution has installed, for whichever major version.
pub(super) fn in_system(library: Library, major: Major) -> Option<PathBuf> {
    SYSTEM_FOLDERS.iter().find_map(|folder| find(&system::path(folder), &library.file(major)))
}

/// The user may also name a Python environment, or the folder `nvidia` in its packages.
pub(super) fn named() -> Vec<PathBuf> {
    let Some(folder) = system::folder_setting(FOLDER_VARIABLE) else { return Vec::new() };
    let above = folder.parent().filter(|_| folder.ends_with("nvidia")).map(PathBuf::from);
    [folder.clone()].into_iter().chain(above).chain(site_packages(&folder)).collect()
}

/// The folders on the `PATH` that have `program`.
fn homes_of(program: &str) -> Vec<PathBuf> {
    let mut folders = folders_in("PATH");
    folders.retain(|folder| folder.join(program).with_extension(std::env::consts::EXE_EXTENSION).is_file());
    folders
}

pub(super) fn toolkits() -> Vec<PathBuf> {
    let mut roots = [folders_in("CUDA_HOME"), folders_in("CUDA_PATH")].concat();
    roots.extend(homes_of("nvcc").iter().filter_map(|bin| bin.parent().map(PathBuf::from)));
    let newest_first = |folder: PathBuf, prefix| entries(folder, prefix).into_iter().rev();
    if cfg!(windows) {
        let installed = folders_in("ProgramFiles")
            .into_iter()
            .map(|all| all.join("NVIDIA GPU Computing Toolkit").join("CUDA"));
        roots.extend(installed.flat_map(|folder| newest_first(folder, "v")));
    } else {
        roots.extend(["/usr/local/cuda", "/opt/cuda"].map(system::path));
        roots.extend(newest_first(system::path("/usr/local"), "cuda-"));
        roots.extend(SYSTEM_FOLDERS.map(system::path));
    }
    roots
}

/// Those of the active environment, of each Python on the `PATH`, and of the user.
pub(super) fn python_packages() -> Vec<PathBuf> {
    let mut prefixes = [folders_in("VIRTUAL_ENV"), folders_in("CONDA_PREFIX")].concat();
    for bin in homes_of(if cfg!(windows) { "python" } else { "python3" }) {
        prefixes.extend(bin.ancestors().take(2).map(PathBuf::from));
    }
    prefixes.extend(std::env::home_dir().map(|home| home.join(".local")));
    prefixes.push(system::path("/usr/local"));

    let of_user = folders_in("APPDATA").into_iter().flat_map(|data| entries(data.join("Python"), "Python3"));
    let packages = prefixes
        .iter()
        .flat_map(|prefix| site_packages(prefix))
        .chain(of_user.map(|own| own.join("site-packages")));
    packages.chain(folders_in("PYTHONPATH")).filter(|folder| folder.join("nvidia").is_dir()).collect()
}

fn site_packages(prefix: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let libraries = [prefix.join("Lib")].into_iter().chain(entries(prefix.join("lib"), "python3"));
    libraries.flat_map(|lib| [lib.join("site-packages"), lib.join("dist-packages")])
}
