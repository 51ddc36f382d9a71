//! Reading and writing `.npy` files. `tests/numpy.rs` checks them against NumPy itself.

use std::fs;

use cuprous::prelude::*;
use cuprous::{Complex, ErrorKind, Result, Scalar, bf16, f16};
use tempfile::{NamedTempFile, TempPath, tempdir};

use crate::message;

crate::cases! {
    arrays_views_and_expressions_come_back,
    every_order_and_version_is_read,
    any_byte_but_zero_is_true,
    another_type_needs_a_cast,
    a_file_cut_anywhere_is_refused,
    other_contents_are_named,
    absurd_headers_are_refused,
    bad_paths_are_named,
    a_failed_write_leaves_the_old_file,
    permissions_are_ordinary,
}

pub(crate) fn npy_bytes(version: u8, descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    let len = (text.len() as u32).to_le_bytes();
    [b"\x93NUMPY", &[version, 0][..], &len[..if version == 1 { 2 } else { 4 }], text.as_bytes(), data]
        .concat()
}

fn file_of(bytes: &[u8]) -> TempPath {
    let file = NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&file, bytes).unwrap();
    file
}

#[track_caller]
fn assert_refused(dev: &Device, bytes: &[u8], expected: &str) {
    let file = file_of(bytes);
    let error = npy::read_as::<f32>(dev, &file).unwrap_err();
    let text = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Format, "{text}");
    assert!(text.contains(expected) && text.contains(file.to_str().unwrap()), "{text}");
    assert!(!text.contains('\n'), "{text}");
}

fn arrays_views_and_expressions_come_back(dev: &Device) -> Result<()> {
    fn check<T: Scalar>(dev: &Device, x: Expr<T>) -> Result<()> {
        let file = file_of(b"old");
        npy::write(&file, &x)?;
        let copy = npy::read::<T>(dev, &file)?;
        assert_eq!((copy.shape(), copy.to_vec()?), (x.shape()?, x.to_vec()?));
        Ok(())
    }

    let x = Array::<i32>::arange(dev, -2..22)?.reshape([2, 3, 4]).eval()?;
    check(dev, x.expr())?;
    check(dev, x.t().flip(0)?.expr())?;
    check(dev, x.sum())?;
    check(dev, x.slice(s![.., ..0])?.expr())?;
    check(dev, x.gt(3))?;
    check(dev, x.cast::<usize>())?;
    check(dev, x.cast::<f16>())?;
    check(dev, x.cast::<Complex<f64>>() * Complex::new(1.0, 0.5))
}

fn every_order_and_version_is_read(dev: &Device) -> Result<()> {
    for version in 1..=3 {
        let file =
            file_of(&npy_bytes(version, "'>i2'", "True", "(2, 3)", &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 1, 0]));
        let x = npy::read::<i16>(dev, &file)?;
        assert_eq!((x.dims()?, x.to_vec()?), ([2, 3], vec![1, 2, 3, 4, 5, 256]));
    }
    let parts = [1f32.to_be_bytes(), 2f32.to_be_bytes()].concat();
    let from_python_2 = file_of(&npy_bytes(1, "'>c8'", "False", "(1L,)", &parts));
    assert_eq!(npy::read::<Complex<f32>>(dev, &from_python_2)?.item()?, Complex::new(1.0, 2.0));
    Ok(())
}

fn any_byte_but_zero_is_true(dev: &Device) -> Result<()> {
    let file = file_of(&npy_bytes(1, "'|b1'", "False", "(4,)", &[0, 1, 2, 255]));
    assert_eq!(npy::read::<bool>(dev, &file)?.to_vec()?, [false, true, true, true]);
    assert_eq!(npy::read_as::<u8>(dev, &file)?.to_vec()?, [0, 1, 1, 1]);
    Ok(())
}

fn another_type_needs_a_cast(dev: &Device) -> Result<()> {
    let file = file_of(b"");
    npy::write(&file, Array::from_slice(dev, 3, &[-1.5f64, 2.5, 300.0])?)?;
    let expected = "it holds f64, not u8: use `npy::read::<f64>`, or cast it with `npy::read_as::<u8>`";
    assert!(message(npy::read::<u8>(dev, &file)).ends_with(expected));
    assert_eq!(npy::read_as::<u8>(dev, &file)?.to_vec()?, [0, 2, 255]);
    assert_eq!(npy::read_as::<bf16>(dev, &file)?.cast::<f32>().to_vec()?, [-1.5, 2.5, 300.0]);
    assert_refused(dev, &npy_bytes(1, "'<c8'", "False", "()", &[0; 8]), "imaginary parts");
    Ok(())
}

fn a_file_cut_anywhere_is_refused(dev: &Device) -> Result<()> {
    for version in [1, 2] {
        let whole = npy_bytes(version, "'<f4'", "False", "(2,)", &[0; 8]);
        (1..whole.len()).for_each(|len| assert_refused(dev, &whole[..len], "truncated"));
    }
    Ok(())
}

fn other_contents_are_named(dev: &Device) -> Result<()> {
    assert_refused(dev, b"", "empty");
    assert_refused(dev, b"x,y\n1,2\n", "CSV");
    assert_refused(dev, b"PK\x03\x04\x14\0", ".npz");
    assert_refused(dev, b"\x80\x04\x95\0", "pickle");
    assert_refused(dev, b"\x89HDF\0", "not a .npy file");
    for (descr, expected) in [
        ("'|O'", "pickled Python objects"),
        ("'<U3'", "strings"),
        ("'|S3'", "strings"),
        ("'<M8[ns]'", "dates"),
        ("'<f16'", "long doubles"),
        ("[('x', '<f4'), ('y', '<i4')]", "structured"),
    ] {
        assert_refused(dev, &npy_bytes(1, descr, "False", "(1,)", &[0; 16]), expected);
    }
    Ok(())
}

fn absurd_headers_are_refused(dev: &Device) -> Result<()> {
    assert_refused(dev, b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "claims 4294967295 bytes");
    assert_refused(dev, &npy_bytes(9, "'<f4'", "False", "()", &[]), "version 9.0");
    assert_refused(dev, &npy_bytes(1, "'<f4'", "maybe", "()", &[]), "damaged");
    for (shape, expected) in [
        ("(1000000000000,)", "needs 4000000000000 bytes"),
        ("(4294967296, 4294967296, 0)", "more elements than can be counted"),
        ("(-1,)", "not a shape"),
        ("None", "no shape"),
        (&format!("({})", "1,".repeat(33)), "32 axes at most, not 33"),
        ("(1,,2)", "not a shape"),
        (&"(".repeat(4000), "no shape"),
        (&"[ ".repeat(4000), "no shape"),
    ] {
        assert_refused(dev, &npy_bytes(1, "'<f4'", "False", shape, &[0; 4]), expected);
    }
    Ok(())
}

fn bad_paths_are_named(dev: &Device) -> Result<()> {
    let (directory, x) = (tempdir().unwrap(), Array::<f32>::ones(dev, 2)?);
    for path in [directory.path(), &directory.path().join("missing/x.npy")] {
        for error in [npy::read::<f32>(dev, path).unwrap_err(), npy::write(path, &x).unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::Io);
            assert!(error.to_string().contains(path.to_str().unwrap()), "{error}");
        }
    }
    assert!(message(npy::read::<f32>(dev, &directory)).ends_with("it is a directory"));
    Ok(())
}

fn a_failed_write_leaves_the_old_file(dev: &Device) -> Result<()> {
    let (file, x) = (file_of(b"old"), Array::<i32>::zeros(dev, 2)?);
    assert!(message(npy::write(&file, x.cast::<bf16>())).contains("NumPy has no bf16"));
    assert_eq!(npy::write(&file, &x / 0).unwrap_err().kind(), ErrorKind::KernelFailed);
    assert_eq!(fs::read(&file).unwrap(), b"old");
    Ok(())
}

fn permissions_are_ordinary(dev: &Device) -> Result<()> {
    let (directory, x) = (tempdir().unwrap(), Array::<u8>::zeros(dev, 1)?);
    let permissions = |path: &std::path::Path| fs::metadata(path).unwrap().permissions();
    let (plain, saved) = (directory.path().join("plain"), directory.path().join("saved.npy"));
    fs::write(&plain, b"").unwrap();
    npy::write(&saved, &x)?;
    assert_eq!(permissions(&saved), permissions(&plain));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);

    let private = file_of(b"old");
    let before = permissions(&private);
    npy::write(&private, &x)?;
    assert_eq!(permissions(&private), before);
    Ok(())
}
