//! Matrix Market files.

use std::io::Write;

use cuprous::prelude::*;
use cuprous::sparse::{Coo, mmread, mmwrite};
use cuprous::{ErrorKind, Number, Result};

use crate::support::{C64, random};

crate::cases! {
    a_file_reads_alike_however_it_was_saved,
    every_kind_of_matrix_is_read,
    what_is_written_reads_back_exactly,
    a_bad_file_is_explained,
}

const CLEAN: &str =
    "%%MatrixMarket matrix coordinate real general\n% a comment\n2 3 3\n1 1 1.5\n2 3 -2e-100\n1 2 30\n";

fn read<T: Number>(dev: &Device, bytes: impl AsRef<[u8]>) -> Result<Vec<T>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    mmread::<T>(dev, file.path())?.to_dense().to_vec()
}

fn a_file_reads_alike_however_it_was_saved(dev: &Device) -> Result<()> {
    let edits = [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \n\n"),
        (" ", "\t  "),
        (" ", "\u{a0}"),
        ("%%MatrixMarket matrix", "\u{feff}\n%% matrixmarket MATRIX"),
        ("%%", "%"),
        ("real general", "Double"),
        ("30\n", "+3.D+01"),
        ("30\n", "30 % the last\n# the end\n\x1a"),
        ("-2e-100", "-20.-101"),
        ("1 2 30", "% one more\n1.0 2.000e+00 30"),
        ("3 3\n1 1 1.5", "3 4\n1 1 1\n1 1 .5"),
    ];
    let mut files: Vec<Vec<u8>> = edits.iter().map(|(from, to)| CLEAN.replace(from, to).into()).collect();
    files.push(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    files.push(CLEAN.into());
    files.push([&CLEAN.as_bytes()[..50], b"\xe9", &CLEAN.as_bytes()[50..]].concat());
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(CLEAN.as_bytes()).unwrap();
    files.push(packed.finish().unwrap());
    for file in files {
        assert_eq!(read::<f64>(dev, &file)?, [1.5, 30.0, 0.0, 0.0, 0.0, -2e-100], "{}", file.escape_ascii());
    }
    Ok(())
}

fn every_kind_of_matrix_is_read(dev: &Device) -> Result<()> {
    let files: [(&str, &[i64]); 9] = [
        ("matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1", &[1, 1, 1, 0]),
        (
            "matrix coordinate real symmetric\n2 2 1\n1 2 9007199254740993",
            &[0, 9007199254740993, 9007199254740993, 0],
        ),
        ("matrix coordinate real skew-symmetric\n2 2 1\n2 1 3.0", &[0, -3, 3, 0]),
        ("matrix coordinate real general\n1 2 0", &[0, 0]),
        ("matrix array integer general\n2 2\n1\n2\n0\n4", &[1, 0, 2, 4]),
        ("matrix array real symmetric\n2 2\n1\n2\n3", &[1, 2, 2, 3]),
        ("matrix array real skew-symmetric\n3 3\n1\n2\n3", &[0, -1, -2, 1, 0, -3, 2, 3, 0]),
        ("vector coordinate real general\n3 1\n2 5", &[0, 5, 0]),
        ("vector array real general\n2\n7\n8", &[7, 8]),
    ];
    for (text, wanted) in files {
        assert_eq!(read::<i64>(dev, format!("%%MatrixMarket {text}"))?, wanted, "{text}");
    }
    let hermitian = read::<C64>(dev, "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 1 2")?;
    assert_eq!(hermitian, [C64::default(), C64::new(1.0, -2.0), C64::new(1.0, 2.0), C64::default()]);
    Ok(())
}

fn what_is_written_reads_back_exactly(dev: &Device) -> Result<()> {
    fn again<T: Number>(dense: Array<T>) -> Result<()> {
        let folder = tempfile::tempdir().unwrap();
        mmwrite(folder.path().join("a.mtx"), &Coo::from_dense(&dense)?)?;
        assert_eq!(
            mmread::<T>(&dense.device(), folder.path().join("a.mtx"))?.to_dense().to_vec()?,
            dense.to_vec()?
        );
        Ok(())
    }
    again(random::<C64>(dev, &[3, 4], 1)?)?;
    again(Array::from_slice(dev, [2, 2], &[f32::MAX, 1e-45, f32::NEG_INFINITY, 0.1])?)?;
    again(Array::from_slice(dev, [1, 3], &[i64::MIN, 0, i64::MAX])?)?;
    again(Array::from_slice(dev, [1, 2], &[u64::MAX, 1])?)
}

fn a_bad_file_is_explained(dev: &Device) -> Result<()> {
    let edits = [
        (CLEAN, "", "it is empty"),
        ("%%MatrixMarket", "<html>", "no Matrix Market file"),
        ("general", "diagonal", "`diagonal` is no word"),
        ("general", "symmetric", "line 3: a matrix of 2 by 3 can have no symmetry"),
        ("general\n% a comment\n2 3 3\n1 1", "symmetric\n3 3 3\n2 1", "lists both 2 1 and 1 2"),
        ("2 3 3", "2 3", "line 3: expected 3 sizes"),
        ("2 3 3", "2 3 99999999999", "line 3: a size must be from 0 to 2147483647"),
        ("2 3 3", "2 3 2000000000", "it has 3 of the 2000000000 entries"),
        ("2 3 3", "2 3 2", "line 6: there are more than the 2 entries"),
        ("1 1 1.5", "0 1 1.5", "line 4: there is no row 0: they go from 1 to 2"),
        ("1 1 1.5", "1 1 1,5", "line 4: `1,5` is no number: the decimal mark is a point"),
        ("1 1 1.5", "1,1,1.5", "line 4: by the banner, an entry has 3 numbers"),
        ("1 1 1.5", "1 1 1-2", "line 4: `1-2` is no number"),
        ("1 1 1.5", "1 1 1e300", "line 4: f32 cannot hold 1e300"),
        (
            "general\n% a comment\n2 3",
            "skew-symmetric\n3 3",
            "line 3: a skew-symmetric matrix has only zeros",
        ),
        ("1 1 1.5", "1.5 1 1", "line 4: `1.5` is no whole number"),
    ];
    let mut errors: Vec<_> = edits
        .iter()
        .map(|&(from, to, cause)| (read::<f32>(dev, CLEAN.replace(from, to)).unwrap_err(), cause))
        .collect();
    errors.extend([
        (read::<i32>(dev, CLEAN).unwrap_err(), "line 4: `1.5` is no whole number"),
        (
            read::<u8>(dev, "%%MatrixMarket matrix array integer general\n1 1\n-1").unwrap_err(),
            "line 3: u8 cannot hold -1",
        ),
        (
            read::<f32>(dev, "%%MatrixMarket matrix array complex general\n1 1\n1 2").unwrap_err(),
            "complex numbers, which f32",
        ),
        (read::<f32>(dev, [&[0; 257][..], b"ustar"].concat()).unwrap_err(), "tar archive"),
        (read::<f32>(dev, b"\x1f\x8b\x08").unwrap_err(), "truncated"),
    ]);
    for (error, cause) in errors {
        assert!(error.kind() == ErrorKind::Format && error.to_string().contains(cause), "{error}");
    }
    assert_eq!(mmread::<f32>(dev, std::env::temp_dir()).unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}
