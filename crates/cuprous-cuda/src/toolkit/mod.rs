//! NVIDIA's libraries: finding one consistent set of them, downloading what is missing, and loading them.

mod cache;
mod choice;
#[cfg(feature = "download")]
mod download;
mod library;
mod loaded;
mod major;
mod places;
mod set;
mod wheel;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};

use cache::Shelf;
pub use library::Library;
pub use loaded::Loaded;
use major::Hardware;
pub use major::Major;
pub use set::Set;
use set::Source;
pub use wheel::Platform;

use crate::Finding;
use crate::system::{self, LIBRARY_PATH};

const FOLDER_VARIABLE: &str = "CUPROUS_TOOLKIT_DIR";
const CACHE_VARIABLE: &str = "CUPROUS_CACHE_DIR";
const INDEX_VARIABLE: &str = "CUPROUS_INDEX_URL";
const OFFLINE_VARIABLE: &str = "CUPROUS_OFFLINE";

/// Those that steer the search and the downloads.
pub const VARIABLES: [&str; 4] = [FOLDER_VARIABLE, CACHE_VARIABLE, INDEX_VARIABLE, OFFLINE_VARIABLE];

/// Those that may name a proxy.
pub const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "all_proxy", "https_proxy", "http_proxy"];

/// What to do about a library that the machine lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum IfAbsent {
    /// Fetch it into the cache.
    Download,
    /// Give `None`, if it could be downloaded.
    Leave,
}

/// What the process has loaded, and from which set.
struct Process {
    set: Option<Set>,
    loaded: Vec<&'static Loaded>,
}

fn process() -> MutexGuard<'static, Process> {
    static PROCESS: Mutex<Process> = Mutex::new(Process { set: None, loaded: Vec::new() });
    crate::lock(&PROCESS)
}

/// The set that this process uses, or else would.
pub fn current_set() -> Result<Set, Finding> {
    let set = process().set.clone();
    set.map_or_else(|| choice::choose(None), Ok)
}

/// Loads `library` and what it needs. The first that is loaded settles the set.
pub fn load(library: Library, if_absent: IfAbsent) -> Result<Option<&'static Loaded>, Finding> {
    let mut process = process();
    let find =
        |process: &Process, library| process.loaded.iter().copied().find(|loaded| loaded.library == library);
    let wants = Some(library).filter(|_| if_absent == IfAbsent::Download);
    let set = process.set.clone().map_or_else(|| choice::choose(wants), Ok)?;
    let lacking: Vec<Library> =
        library.with_needs(set.major).filter(|&need| find(&process, need).is_none()).collect();
    // The one that was asked for goes first, so that an error names it.
    let files = lacking
        .iter()
        .rev()
        .map(|&need| locate(&set, need, if_absent))
        .collect::<Result<Option<Vec<_>>, _>>()?;
    for (need, file) in lacking.into_iter().zip(files.unwrap_or_default().into_iter().rev()) {
        let loaded = Loaded::open(need, set.major, &file)?;
        process.loaded.push(Box::leak(Box::new(loaded)));
        process.set = Some(set.clone());
    }
    Ok(find(&process, library))
}

/// As [`load`], downloading if need be.
pub fn require(library: Library) -> Result<&'static Loaded, Finding> {
    let cause = || format!("{} is not there after its download", library.title());
    load(library, IfAbsent::Download)?
        .ok_or_else(|| Finding::new("library-broken", cause(), "report this as a bug in cuprous"))
}

/// The main file of `library` for a process that uses `set`.
fn locate(set: &Set, library: Library, if_absent: IfAbsent) -> Result<Option<PathBuf>, Finding> {
    let elsewhere =
        || Set::all().iter().filter(|other| other.major == set.major).find_map(|other| other.file(library));
    if let Some(file) = set.file(library).or_else(|| if library.is_core() { None } else { elsewhere() }) {
        return Ok(Some(file));
    }
    if !library.exists_in(set.major) {
        return Err(no_wheel(library, set.major, None));
    }
    if library.is_core() && set.shelf().is_none() {
        let fix = match set.source {
            Source::Named => format!("install it there, or unset {FOLDER_VARIABLE}"),
            _ => format!("install it there, or run `cuprous toolkit fetch --cuda {}`", set.major.number()),
        };
        return Err(Finding::new("toolkit-incomplete", format!("{set} has no {}", library.title()), fix));
    }
    let shelf = match choice::shelf_to_fill(Some(library), Hardware::here().map(|_| set.major)) {
        // The system's is the last resort, as nothing tells which major version it was built for.
        Err(refusal) if !library.is_core() => {
            return places::in_system(library, set.major).map(Some).ok_or(refusal);
        }
        shelf => shelf?,
    };
    if if_absent == IfAbsent::Leave {
        return shelf
            .wheel(library)
            .map(|_| None)
            .ok_or_else(|| no_wheel(library, set.major, Some(shelf.platform)));
    }
    let folder = install(&shelf, library)?;
    let cause = || format!("the download in {} has no {}", folder.display(), library.file(set.major));
    Set::on(shelf)
        .file(library)
        .map(Some)
        .ok_or_else(|| Finding::new("library-broken", cause(), "report this as a bug in cuprous"))
}

fn no_wheel(library: Library, major: Major, platform: Option<Platform>) -> Finding {
    let place = platform.map_or(String::new(), |platform| format!(" on {}", platform.name()));
    let cause = format!("NVIDIA has no download of {} for CUDA {}{place}", library.title(), major.number());
    Finding::new("no-wheel", cause, "do without it, or use another version or platform")
}

/// Gives the folder of `library` on the `shelf`, where it is downloaded if need be.
fn install(shelf: &Shelf, library: Library) -> Result<PathBuf, Finding> {
    let wheel = shelf.wheel(library).ok_or_else(|| no_wheel(library, shelf.major, Some(shelf.platform)))?;
    if shelf.intact(library).is_none() {
        choice::may_download(Some(library), shelf.major)?;
        #[cfg(feature = "download")]
        download::install(shelf, &wheel)?;
    }
    Ok(shelf.place(&wheel))
}

/// A part of the cache. What is left out stands for all, or in a fetch for what suits this machine.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs, reason = "the types say it")]
pub struct Selection {
    pub libraries: Option<Vec<Library>>,
    pub major: Option<Major>,
    pub platform: Option<Platform>,
}

impl Selection {
    /// Puts the libraries in the cache, with what they need. Gives the folder of each.
    pub fn fetch(&self) -> Result<Vec<PathBuf>, Finding> {
        let platform = self.platform.map_or_else(choice::platform_here, Ok)?;
        let major = self.major.or_else(|| Some(Hardware::here()?.best())).ok_or_else(choice::no_gpu)?;
        let shelf = Shelf::new(platform, major)?;
        let wanted: BTreeSet<Library> = match &self.libraries {
            None => Library::ALL.into_iter().filter(|&library| shelf.wheel(library).is_some()).collect(),
            Some(named) => named.iter().flat_map(|library| library.with_needs(major)).collect(),
        };
        wanted.into_iter().map(|library| install(&shelf, library)).collect()
    }

    /// Deletes the libraries from the cache. Gives the folders that they had.
    pub fn remove(&self) -> Result<Vec<PathBuf>, Finding> {
        let mut removed = Vec::new();
        for platform in self.platform.map_or(Platform::ALL.into(), |only| vec![only]) {
            for major in self.major.map_or(Major::ALL.into(), |only| vec![only]) {
                for &library in self.libraries.as_deref().unwrap_or(&Library::ALL) {
                    removed.extend(Shelf::new(platform, major)?.remove(library)?);
                }
            }
        }
        Ok(removed)
    }
}

/// Every set on this machine in the order of preference, and then what the cache has for other platforms.
pub fn sets() -> Vec<Set> {
    let others = Platform::ALL.into_iter().filter(|&platform| Some(platform) != Platform::here());
    Set::all().into_iter().chain(others.flat_map(Set::cached)).collect()
}

/// What would go wrong with the libraries, as far as can be seen without loading any.
pub fn warning() -> Option<Finding> {
    let set = match current_set() {
        Ok(set) => set,
        Err(finding) => return Some(finding).filter(|_| system::setting(FOLDER_VARIABLE).is_some()),
    };
    let folders = system::folders_in(LIBRARY_PATH);
    Library::ALL.into_iter().filter_map(|library| set.file(library)).find_map(|ours| {
        let first = folders.iter().filter_map(|folder| Some(folder.join(ours.file_name()?))).find(|file| file.is_file());
        let first = first.filter(|first| !system::is_same_file(first, &ours))?;
        let cause = format!("{LIBRARY_PATH} leads to {}, while cuprous loads {} by its full path", first.display(), ours.display());
        let fix = format!("if other CUDA code shares the process, take that folder out of {LIBRARY_PATH}, or name it in {FOLDER_VARIABLE}");
        Some(Finding::new("library-mix", cause, fix))
    })
}
