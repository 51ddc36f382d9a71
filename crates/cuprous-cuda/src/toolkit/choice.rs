//! Chooses the one set that a process uses.

use std::env::consts::{ARCH, OS};

use super::cache::Shelf;
use super::major::Hardware;
use super::set::{Set, Source};
use super::{FOLDER_VARIABLE, Library, Major, OFFLINE_VARIABLE, Platform};
use crate::Finding;
use crate::system::{self, setting};

/// The set for a process that first `wants` that library. It may be a shelf of the cache that is still to be filled.
pub(super) fn choose(wants: Option<Library>) -> Result<Set, Finding> {
    let (hardware, mut sets) = (Hardware::here(), Set::all());
    let named = sets.iter().find(|set| set.source == Source::Named).cloned();
    sets.retain(|set| hardware.as_ref().is_none_or(|hardware| hardware.accepts(set.major, set.release())));
    if let Some(folder) = system::folder_setting(FOLDER_VARIABLE) {
        let cause = match named.zip(hardware.as_ref()) {
            Some((set, hardware)) => {
                format!("has the libraries of CUDA {}, which do not suit {hardware}", set.release())
            }
            None if !folder.is_dir() => "is no folder".into(),
            None => "has none of cuBLAS, cuFFT, NVRTC and nvJitLink for CUDA 11, 12 or 13".into(),
        };
        let cause = format!("{FOLDER_VARIABLE} is \"{}\", which {cause}", folder.display());
        let refusal = Finding::new("toolkit-unsuitable", cause, "name another toolkit's folder, or unset it");
        return sets.into_iter().find(|set| set.source == Source::Named).ok_or(refusal);
    }

    let shelf = shelf_to_fill(wants, hardware.as_ref().map(Hardware::best));
    let can_grow = |set: &Set| set.shelf().is_some() && shelf.is_ok();
    let needs =
        |set: &Set| wants.iter().flat_map(|library| library.with_needs(set.major)).collect::<Vec<_>>();
    let serves = |set: &Set| needs(set).into_iter().all(|need| set.has(need));
    // A set that lacks some library would fail later or need a download, as no other can then be mixed in.
    let found = sets
        .iter()
        .find(|set| set.has_all_core())
        .or_else(|| {
            sets.iter().find(|set| (can_grow(set) || shelf.is_err()) && set.has_any_core() && serves(set))
        })
        .or_else(|| {
            sets.iter()
                .find(|set| if shelf.is_ok() { can_grow(set) && set.has_any_core() } else { serves(set) })
        });
    found.cloned().map_or_else(|| shelf.map(Set::on), Ok)
}

/// Where a `library` that was not found can be downloaded to, or why it cannot be.
pub(super) fn shelf_to_fill(library: Option<Library>, major: Option<Major>) -> Result<Shelf, Finding> {
    let absent = library
        .map_or("no CUDA library was found".into(), |library| format!("{} was not found", library.title()));
    let explain = |refusal: Finding| Finding { cause: format!("{absent}, and {}", refusal.cause), ..refusal };
    let (platform, major) = (platform_here().map_err(explain)?, major.ok_or_else(|| explain(no_gpu()))?);
    may_download(library, major).map_err(explain)?;
    Shelf::new(platform, major)
}

pub(super) fn no_gpu() -> Finding {
    let fix = "name the GPU machine's version, as in `cuprous toolkit fetch --cuda 12`; `cuprous info` there shows it";
    Finding::new("cuda-version-unknown", "there is no working GPU here to choose a CUDA version by", fix)
}

pub(super) fn platform_here() -> Result<Platform, Finding> {
    let (machine, install) = match system::is_jetson() {
        true => ("Jetson".into(), "JetPack's CUDA libraries"),
        false => (format!("{OS} on {ARCH}"), "a CUDA toolkit"),
    };
    let fix = format!("install {install}; if they are in an unusual folder, name it in {FOLDER_VARIABLE}");
    Platform::here()
        .ok_or_else(|| Finding::new("no-wheel", format!("NVIDIA has no downloads for {machine}"), fix))
}

pub(super) fn may_download(library: Option<Library>, major: Major) -> Result<(), Finding> {
    let name = library.map_or(String::new(), |library| format!(" {}", library.name()));
    let fetch = format!("`cuprous toolkit fetch --cuda {}{name}`", major.number());
    if !cfg!(feature = "download") {
        let cause = "this program was built without cuprous's Cargo feature `download`";
        return Err(Finding::new(
            "download-left-out",
            cause,
            format!("turn that feature on, or run {fetch}"),
        ));
    }
    let is_on = |value: &std::ffi::OsString| {
        !["0", "false", "no", "off"].iter().any(|off| value.eq_ignore_ascii_case(off))
    };
    if setting(OFFLINE_VARIABLE).is_some_and(|value| is_on(&value)) {
        let fix = format!("unset it, or run {fetch} on a machine that is online and shares this cache");
        return Err(Finding::new("offline", format!("{OFFLINE_VARIABLE} forbids downloads"), fix));
    }
    Ok(())
}

#[cfg(all(test, not(feature = "download")))]
mod tests {
    use super::*;

    #[test]
    fn a_feature_that_was_left_out_is_named() {
        assert_eq!(
            may_download(Some(Library::Cufft), Major::Cuda12).unwrap_err().to_string(),
            "this program was built without cuprous's Cargo feature `download`; turn that feature on, or run \
             `cuprous toolkit fetch --cuda 12 cufft`"
        );
    }
}
