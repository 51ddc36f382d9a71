//! Finds the shared libraries that come with the driver.

use std::path::PathBuf;

use libloading::Library;

use crate::{loader, system};

pub(crate) const WSL_FOLDER: &str = "/usr/lib/wsl/lib";

/// Where Jetson, NixOS and containers put the driver, not always telling the loader.
const LINUX_FOLDERS: [&str; 4] = [
    "/usr/lib/aarch64-linux-gnu/nvidia",
    "/usr/lib/aarch64-linux-gnu/tegra",
    "/run/opengl-driver/lib",
    "/usr/local/nvidia/lib64",
];

/// One of the driver's libraries.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub(crate) name: &'static str,
    symbol: &'static str,
}

/// The bare `libcuda.so` is left out: it is usually the toolkit's stub.
pub(crate) const CUDA: Part =
    Part { name: if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }, symbol: "cuInit" };
pub(crate) const NVML: Part =
    Part { name: if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" }, symbol: "nvmlInit_v2" };

/// Why a library was not loaded.
#[derive(Debug)]
pub(crate) enum Unloadable {
    Absent,
    /// With the loader's complaint.
    Broken(String),
}

impl Part {
    /// The library, and the file that the loader chose, which gives away a stub or a `compat` copy.
    pub(crate) fn load(self) -> Result<(&'static Library, PathBuf), Unloadable> {
        let mut failure = Unloadable::Absent;
        // A bare name leaves the search to the loader.
        for file in self.candidates().into_iter().filter(|file| file.is_relative() || file.exists()) {
            match loader::open(&file) {
                Ok(library) => {
                    let file = loader::file_of(library, self.symbol).unwrap_or(file);
                    if system::fake_root().is_none_or(|root| file.starts_with(root)) {
                        return Ok((library, file));
                    }
                }
                Err(complaint) if complaint.starts_with(self.name) && complaint.contains("No such file") => {}
                Err(complaint) => failure = Unloadable::Broken(complaint),
            }
        }
        Err(failure)
    }

    fn candidates(self) -> Vec<PathBuf> {
        let mut folders = vec![loader::driver_folder()];
        if cfg!(target_os = "linux") {
            // A Linux driver that is installed in WSL comes first in the loader's search, and finds no GPU.
            folders.splice(..0, system::is_wsl().then(|| system::path(WSL_FOLDER)));
            folders.extend(LINUX_FOLDERS.map(system::path));
        }
        folders.into_iter().map(|folder| folder.join(self.name)).collect()
    }
}
