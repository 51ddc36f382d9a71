//! Writes a file beside its target, and renames it once it is whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use npyz::{DType, WriteOptions, WriterBuilder};

use super::{Dtype, require_file};

pub(super) fn replace(path: &Path, dtype: Dtype, shape: &[usize], data: &[u8]) -> io::Result<()> {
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
    write_header(file, dtype, shape)?;
    file.write_all(data)?;
    file.sync_all()?;
    temporary.persist(&target)?;
    Ok(())
}

fn write_header(file: &mut File, dtype: Dtype, shape: &[usize]) -> io::Result<()> {
    let dtype = DType::Plain(dtype.native_name().parse().map_err(io::Error::other)?);
    let shape: Vec<u64> = shape.iter().map(|&len| len as u64).collect();
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(file).write_header_only()?;
    Ok(())
}
