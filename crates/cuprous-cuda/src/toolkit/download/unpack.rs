//! Takes the libraries and their licence out of a wheel.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive};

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
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let wheel = ZipArchive::from_file(file, &mut buffer).map_err(|cause| damaged(&cause))?;
    fs::create_dir(folder).map_err(unwritable(folder))?;
    let (mut contents, mut records) = (String::new(), wheel.entries(&mut buffer));
    while let Some(record) = records.next_entry().map_err(|cause| damaged(&cause))? {
        let path = String::from_utf8_lossy(record.file_path().as_bytes());
        let name = path.rsplit('/').next().unwrap_or_default();
        if is_wanted(name) {
            let entry = wheel.get_entry(record.wayfinder()).map_err(|cause| damaged(&cause))?;
            let bytes: Box<dyn Read> = match record.compression_method() {
                CompressionMethod::STORE => Box::new(entry.reader()),
                _ => Box::new(DeflateDecoder::new(entry.reader())),
            };
            let mut member = entry.verifying_reader(bytes);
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
