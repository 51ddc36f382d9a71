//! Where downloaded libraries are kept: `toolkit/PLATFORM/cudaMAJOR/LIBRARY-VERSION/` in the cache.
//!
//! A library's folder is filled under another name and then renamed, so it is whole or absent. Those who write hold a
//! lock for that library. Those who read need none, so a cache may be read-only.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::wheel::Wheel;
use super::{CACHE_VARIABLE, Library, Major, Platform};
use crate::system::{self, setting};
use crate::{Finding, notify};

/// It lists the size and name of each other file in a library's folder.
pub(super) const CONTENTS: &str = "contents.txt";

/// The folder for one platform and major version.
#[derive(Clone, Debug)]
pub(super) struct Shelf {
    pub(super) folder: PathBuf,
    pub(super) platform: Platform,
    pub(super) major: Major,
}

/// The right to change what a shelf has of one library. It ends with the process, however that does.
pub(super) struct Lock {
    _file: File,
    /// A folder for work in progress, which may hold that of a process that was killed.
    pub(super) scratch: PathBuf,
}

impl Shelf {
    pub(super) fn new(platform: Platform, major: Major) -> Result<Self, Finding> {
        let usual = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" };
        let of_user =
            || setting(usual).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let cache = system::folder_setting(CACHE_VARIABLE).or_else(|| Some(of_user()?.join("cuprous")));
        let cache = cache.and_then(|cache| std::path::absolute(cache).ok()).ok_or_else(|| {
            Finding::new(
                "cache-unwritable",
                "this user has no home folder for libraries",
                format!("set {CACHE_VARIABLE}"),
            )
        })?;
        let folder = cache.join("toolkit").join(platform.name()).join(format!("cuda{}", major.number()));
        Ok(Self { folder, platform, major })
    }

    pub(super) fn wheel(&self, library: Library) -> Option<Wheel> {
        Wheel::pinned(library, self.major, self.platform)
    }

    pub(super) fn place(&self, wheel: &Wheel) -> PathBuf {
        self.folder.join(format!("{}-{}", wheel.library.name(), wheel.version))
    }

    /// The folder of the pinned version, unless a file there is missing or cut short, as scratch disks are swept.
    pub(super) fn intact(&self, library: Library) -> Option<PathBuf> {
        let folder = self.place(&self.wheel(library)?);
        let is_whole = |row: &str| {
            let has = |(size, name): (&str, &str)| {
                folder.join(name).metadata().is_ok_and(|file| size.parse() == Ok(file.len()))
            };
            row.split_once(' ').is_some_and(has)
        };
        let contents = system::text(folder.join(CONTENTS))?;
        (!contents.is_empty() && contents.lines().all(is_whole)).then_some(folder)
    }

    pub(super) fn lock(&self, library: Library) -> Result<Lock, Finding> {
        let (path, scratch) =
            [".lock", ".partial"].map(|ending| self.folder.join(library.name() + ending)).into();
        let lock = || {
            fs::create_dir_all(&self.folder)?;
            // Another user's file can be locked without the right to write it, but on NFS.
            let file = File::options().create(true).truncate(false).write(true).open(&path);
            let file = file.or_else(|refusal| File::open(&path).map_err(|_| refusal))?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    notify(format_args!("waiting for another process that is fetching {}", library.title()));
                    file.lock()?;
                }
                locked => locked?,
            }
            Ok(Lock { _file: file, scratch })
        };
        lock().map_err(unwritable(&self.folder))
    }

    /// Deletes every version of `library`, and any part of a download. Gives the folders that it had.
    pub(super) fn remove(&self, library: Library) -> Result<Vec<PathBuf>, Finding> {
        let versions = || system::entries(&self.folder, &(library.name() + "-"));
        if versions().is_empty() && system::entries(&self.folder, &(library.name() + ".partial")).is_empty() {
            return Ok(Vec::new());
        }
        let (lock, folders) = (self.lock(library)?, versions());
        folders.iter().try_for_each(|folder| lock.discard(folder).map_err(unwritable(folder)))?;
        delete(&lock.scratch).map_err(unwritable(&lock.scratch))?;
        Ok(folders)
    }
}

impl Lock {
    /// Deletes a library's `folder`, which readers see whole until it is gone.
    pub(super) fn discard(&self, folder: &Path) -> io::Result<()> {
        let bin = self.scratch.join("discarded");
        fs::create_dir_all(&self.scratch)?;
        delete(&bin)?;
        fs::rename(folder, &bin)?;
        delete(&bin)
    }
}

pub(super) fn delete(folder: &Path) -> io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}

pub(super) fn unwritable(place: &Path) -> impl Fn(io::Error) -> Finding {
    move |cause| {
        let fix = format!(
            "mend that, or set {CACHE_VARIABLE} to a writable folder with some gigabytes free, on a file system with locks"
        );
        Finding::new("cache-unwritable", format!("cannot write to {}: {cause}", place.display()), fix)
    }
}
