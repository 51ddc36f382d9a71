//! Writes a file beside its target, and renames it once it is whole.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use super::{io_error, require_file};
use crate::Result;

pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    write_beside(path, write).map_err(io_error)
}

fn write_beside(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    // A symbolic link stays, and the file behind it is replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&target).ok();
    if let Some(old) = &old {
        require_file(old)?;
        if old.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
    }
    // `tempfile`'s own way to create a file would let only its owner read it.
    let directory = target.parent().unwrap_or(&target);
    let mut temporary = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    let file = temporary.as_file_mut();
    if let Some(old) = old {
        file.set_permissions(old.permissions())?;
    }
    write(file)?;
    file.sync_all()?;
    // Unlike `persist`, this can replace a file that is open on Windows.
    fs::rename(temporary.path(), &target)?;
    temporary.disable_cleanup(true);
    Ok(())
}
