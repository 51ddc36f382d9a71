//! NVIDIA's wheels, pinned by hash. `tools/pins.py` writes the table.

use std::env::consts::{ARCH, OS};
use std::sync::LazyLock;

use super::{Library, Major};
use crate::system;

/// Each row has a library, a major version, a platform, a file's name, and the SHA-256s that the file may have.
static TABLE: LazyLock<String> = LazyLock::new(|| {
    let fake = system::fake_root().and_then(|root| system::text(root.join("wheels.txt")));
    fake.unwrap_or_else(|| include_str!("wheels.txt").into())
});

/// A kind of machine that NVIDIA makes wheels for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Platform {
    LinuxX86_64,
    LinuxAarch64,
    WindowsX86_64,
}

impl Platform {
    /// All that there are.
    pub const ALL: [Self; 3] = [Self::LinuxX86_64, Self::LinuxAarch64, Self::WindowsX86_64];

    /// As in `linux-x86_64`.
    pub fn name(self) -> &'static str {
        match self {
            Self::LinuxX86_64 => "linux-x86_64",
            Self::LinuxAarch64 => "linux-aarch64",
            Self::WindowsX86_64 => "windows-x86_64",
        }
    }

    /// The wheels for ARM are built for servers, and not for Jetson.
    pub(super) fn here() -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|platform| platform.name() == format!("{OS}-{ARCH}") && !system::is_jetson())
    }
}

/// One version of a library for one platform.
#[cfg_attr(not(feature = "download"), allow(dead_code))]
pub(super) struct Wheel {
    pub(super) library: Library,
    /// As an index names it.
    pub(super) project: String,
    pub(super) version: &'static str,
    /// An index may have any of these files, with any of a file's hashes.
    pub(super) files: Vec<(&'static str, Vec<&'static str>)>,
}

impl Wheel {
    pub(super) fn pinned(library: Library, major: Major, platform: Platform) -> Option<Self> {
        let key = format!("{} {} {} ", library.name(), major.number(), platform.name());
        let rows = TABLE.lines().filter_map(|row| row.strip_prefix(&key)?.split_once(' '));
        let files: Vec<_> = rows.map(|(name, hashes)| (name, hashes.split(' ').collect())).collect();
        let mut parts = files.first()?.0.split('-');
        Some(Self { library, project: parts.next()?.replace('_', "-"), version: parts.next()?, files })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_nvidia_never_built_lacks_a_pin() {
        let mut lacking = Vec::new();
        for (library, major) in
            Library::ALL.into_iter().flat_map(|library| Major::ALL.map(|major| (library, major)))
        {
            for platform in Platform::ALL.into_iter().filter(|_| library.exists_in(major)) {
                match Wheel::pinned(library, major, platform) {
                    Some(wheel) => {
                        assert!(wheel.files.iter().flat_map(|file| &file.1).all(|hash| hash.len() == 64))
                    }
                    None => {
                        lacking.push(format!("{} {} {}", library.name(), major.number(), platform.name()))
                    }
                }
            }
        }
        let expected = "cudnn 11 linux-aarch64, nccl 13 windows-x86_64, nccl 12 windows-x86_64, nccl 11 linux-aarch64, \
                        nccl 11 windows-x86_64";
        assert_eq!(lacking.join(", "), expected);
    }
}
