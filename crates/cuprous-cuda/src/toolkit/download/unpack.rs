//! Takes the libraries and their licence out of a wheel.

use std::fs::{self, File};
use std::io::{self, BufReader, Write};
use std::path::Path;

use zip::ZipArchive;

use crate::Finding;
use crate::toolkit::cache::{CONTENTS, unwritable};

/// They all go straight into the new `folder`, whatever paths the archive gives them, and never as links.
pub(super) fn unpack(archive: &Path, folder: &Path) -> Result<(), Finding> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Finding::new(
            "bad-archive",
            format!("cannot unpack {}: {cause}", archive.display()),
            "report this as a bug in cuprous",
        )
    };
    let file = File::open(archive).map_err(unwritable(folder))?;
    let mut wheel = ZipArchive::new(BufReader::new(file)).map_err(|cause| damaged(&cause))?;
    fs::create_dir(folder).map_err(unwritable(folder))?;
    let mut contents = String::new();
    for n in 0..wheel.len() {
        let mut member = wheel.by_index(n).map_err(|cause| damaged(&cause))?;
        let path = member.name().map_err(|cause| damaged(&cause))?.into_owned();
        let name = path.rsplit('/').next().unwrap_or_default();
        if is_wanted(name) {
            let size =
                write(&folder.join(name), |file| io::copy(&mut member, file)).map_err(unwritable(folder))?;
            contents += &format!("{size} {name}\n");
        }
    }
    write(&folder.join(CONTENTS), |file| file.write_all(contents.as_bytes())).map_err(unwritable(folder))
}

/// With only these characters, a name cannot lead out of its folder on any system.
fn is_wanted(name: &str) -> bool {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    let is_library = name.ends_with(".dll") || name.starts_with("lib") && name.contains(".so");
    is_plain && (is_library && !name.contains(".alt.") || name == "License.txt")
}

/// The data are on the disk before the folder gets its name.
fn write<T>(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
    let mut file = File::create(path)?;
    let filled = fill(&mut file)?;
    file.sync_all().map(|()| filled)
}
