//! `.npz` and safetensors files. `tests/numpy.rs` exchanges them with Python.

use std::fs;
use std::io::Write;
use std::path::Path;

use cuprous::archive::{Archive, Contents};
use cuprous::prelude::*;
use cuprous::{Complex, ErrorKind, Result, bf16, npz, safetensors};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::files::npy_bytes;
use crate::message;

crate::cases![
    arrays_of_several_types_come_back,
    a_refused_write_leaves_the_old_file,
    a_cut_or_changed_file_is_an_error,
    a_header_that_claims_too_much_is_refused,
    a_compressed_array_takes_only_the_memory_that_it_fills,
    each_reader_names_the_format_that_it_was_given,
    a_name_is_never_tidied_as_a_path,
    other_tools_archives_are_read_or_explained,
];

type Format = (fn(&Path, &Contents) -> Result<()>, fn(&Path) -> Result<Archive>);

const FORMATS: [Format; 2] = [
    (|path, contents| npz::write(path, contents), |path| npz::open(path)),
    (|path, contents| safetensors::write(path, contents), |path| safetensors::open(path)),
];

#[track_caller]
fn assert_malformed<T: std::fmt::Debug>(result: Result<T>, expected: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Format && error.to_string().contains(expected), "{error:?}");
}

/// A zip archive of one compressed file, with sizes of 64 bits.
fn zipped(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::default().large_file(true)).unwrap();
    zip.write_all(bytes).unwrap();
    zip.finish().unwrap().into_inner()
}

fn arrays_of_several_types_come_back(dev: &Device) -> Result<()> {
    let (directory, x) = (tempfile::tempdir().unwrap(), Array::<f64>::arange(dev, 0..6)?);
    let (path, odd) = (directory.path().join("Çağrı"), "a/\"b\"\n.npy é");
    let contents = Contents::new().with("x", x.reshaped([2, 3])?.t())?.with(odd, x.gt(3.0))?;
    let contents = contents.with("none", x.slice(s![..0])?)?.with("z", x.sum().cast::<Complex<f32>>())?;
    for (write, open) in FORMATS {
        write(&path, &contents)?;
        let mut saved = open(&path)?;
        assert_eq!(saved.names(), [odd, "none", "x", "z"]);
        let back = saved.read::<f64>(dev, "x")?;
        assert_eq!((back.shape(), back.to_vec()?), (&[3, 2][..], vec![0.0, 3.0, 1.0, 4.0, 2.0, 5.0]));
        assert_eq!(saved.read_as::<u8>(dev, odd)?.to_vec()?, [0, 0, 0, 0, 1, 1]);
        assert_eq!(saved.read::<f64>(dev, "none")?.shape(), [0]);
        assert_eq!(saved.read::<Complex<f32>>(dev, "z")?.item()?, Complex::new(15.0, 0.0));
        assert!(message(saved.read::<f32>(dev, "x")).contains("it holds f64, not f32: use `read::<f64>`"));
        assert!(message(saved.read::<f32>(dev, "y")).ends_with("\"none\", \"x\", \"z\"]"));
        // Wine cannot replace a file that is open.
        if cfg!(windows) {
            drop(saved);
        }
        write(&path, &Contents::new())?;
        assert!(open(&path)?.names().is_empty());
    }
    assert!(message(contents.with("x", &x)).contains("both be called \"x\""));
    Ok(())
}

fn a_refused_write_leaves_the_old_file(dev: &Device) -> Result<()> {
    let (directory, x) = (tempfile::tempdir().unwrap(), Array::<bf16>::ones(dev, 3)?);
    let (path, halves) = (directory.path().join("old"), Contents::new().with("x", &x)?);
    safetensors::write(&path, &halves)?;
    assert!(message(npz::write(&path, &halves)).contains("for \"x\", NumPy has no bf16"));
    let complex = Contents::new().with("z", x.cast::<Complex<f64>>())?;
    assert!(message(safetensors::write(&path, &complex)).contains("has no Complex<f64>"));
    assert!(
        message(safetensors::write(&path, &Contents::new().with("__metadata__", &x)?)).contains("for itself")
    );
    assert_eq!(safetensors::open(&path)?.read_as::<f32>(dev, "x")?.to_vec()?, [1.0; 3]);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    Ok(())
}

fn a_cut_or_changed_file_is_an_error(dev: &Device) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let (path, contents) =
        (directory.path().join("cut"), Contents::new().with("x", Array::full(dev, 9, b'!')?)?);
    for (write, open) in FORMATS {
        write(&path, &contents)?;
        let whole = fs::read(&path).unwrap();
        for len in 0..whole.len() {
            fs::write(&path, &whole[..len]).unwrap();
            assert!(open(&path).is_err(), "{len} of {} bytes", whole.len());
        }
    }
    npz::write(&path, &contents)?;
    let mut bytes = fs::read(&path).unwrap();
    let first = bytes.windows(9).position(|run| run == [b'!'; 9]).unwrap();
    bytes[first] = b'?';
    fs::write(&path, bytes).unwrap();
    assert_malformed(npz::open(&path)?.read::<u8>(dev, "x"), "checksum");
    Ok(())
}

fn a_header_that_claims_too_much_is_refused(dev: &Device) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("claims");
    let header = br#"{"x":{"dtype":"U8","shape":[1099511627776],"data_offsets":[0,1099511627776]}}"#;
    for (length, cause) in
        [(header.len() as u64, "need 1099511627776 bytes, but it has 0"), (1 << 60, "its header claims")]
    {
        fs::write(&path, [&length.to_le_bytes()[..], header].concat()).unwrap();
        assert!(message(safetensors::open(&path)).contains(cause));
    }

    // A header is read before the checksum of a long entry is reached.
    npz::write(&path, &Contents::new().with("x", Array::<u8>::zeros(dev, 100_000)?)?)?;
    let mut bytes = fs::read(&path).unwrap();
    let length = bytes.windows(7).position(|run| run == b"(100000").unwrap();
    bytes[length + 1] = b'9';
    fs::write(&path, bytes).unwrap();
    assert!(
        message(npz::open(&path)?.read::<u8>(dev, "x"))
            .contains("needs 900000 bytes of data, but it has 100000")
    );
    Ok(())
}

fn a_compressed_array_takes_only_the_memory_that_it_fills(dev: &Device) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let (path, values) = (directory.path().join("packed"), Vec::from_iter((0..30_001u32).map(|n| n % 7)));
    let data: Vec<u8> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
    let claiming = |len: usize| npy_bytes(1, "'>u4'", "False", &format!("({len},)"), &data);
    fs::write(&path, zipped("x.npy", &claiming(values.len()))).unwrap();
    assert_eq!(npz::open(&path)?.read::<u32>(dev, "x")?.to_vec()?, values);

    // The archive backs the lie, and no host has that much memory.
    let entry = claiming(1 << 58);
    let (mut bytes, size) = (zipped("x.npy", &entry), entry.len().to_le_bytes());
    while let Some(start) = bytes.windows(8).position(|run| run == size) {
        bytes[start + 7] = 0x20;
    }
    fs::write(&path, bytes).unwrap();
    assert_malformed(npz::open(&path)?.read::<u32>(dev, "x"), "it has less data than it claims");
    Ok(())
}

fn a_name_is_never_tidied_as_a_path(dev: &Device) -> Result<()> {
    let (directory, x) = (tempfile::tempdir().unwrap(), Array::<u8>::ones(dev, 1)?);
    let (path, odd) = (directory.path().join("x.npz"), "/a//../c:\\b");
    npz::write(&path, &Contents::new().with(odd, &x)?)?;
    assert!(
        message(npz::write(&path, &Contents::new().with("é/../b", &x)?))
            .contains("must be a plain relative path")
    );
    assert_eq!(npz::open(&path)?.names(), [odd]);
    Ok(())
}

fn other_tools_archives_are_read_or_explained(dev: &Device) -> Result<()> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("x.npz");
    let mut bytes = zipped("Ex.npy", &npy_bytes(1, "'<i8', 'descr':u'|u1'", "False", "(1L,)", &[7]));
    while let Some(start) = bytes.windows(6).position(|run| run == b"Ex.npy") {
        // An accented letter in code page 437.
        bytes[start] = 0x82;
    }
    fs::write(&path, &bytes).unwrap();
    assert_eq!(npz::open(&path)?.names(), ["\\x82x"]);
    assert_eq!(npz::open(&path)?.read::<u8>(dev, "\\x82x")?.to_vec()?, [7]);

    let record = bytes.windows(4).position(|run| run == b"PK\x01\x02").unwrap();
    bytes[record + 8] |= 1;
    fs::write(&path, bytes).unwrap();
    assert!(message(npz::open(&path)).contains("it is encrypted"));
    Ok(())
}

fn each_reader_names_the_format_that_it_was_given(dev: &Device) -> Result<()> {
    let (directory, x) = (tempfile::tempdir().unwrap(), Array::<f32>::ones(dev, 2)?);
    let (path, contents) = (directory.path().join("unknown"), Contents::new().with("x", &x)?);
    let readers_but = |own: Option<usize>, expected: &str| {
        let results = [
            npy::read::<f32>(dev, &path).map(drop),
            npz::open(&path).map(drop),
            safetensors::open(&path).map(drop),
        ];
        for (n, result) in results.into_iter().enumerate() {
            if Some(n) == own { result.unwrap() } else { assert_malformed(result, expected) }
        }
    };
    npy::write(&path, &x)?;
    readers_but(Some(0), "use `npy::read`");
    npz::write(&path, &contents)?;
    readers_but(Some(1), "use `npz::open`");
    safetensors::write(&path, &contents)?;
    readers_but(Some(2), "use `safetensors::open`");
    for (bytes, expected) in [
        (&b""[..], "it is empty"),
        (b"x,y\n1,2\n", "CSV"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"\x80\x04\x95\0", "pickle"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ] {
        fs::write(&path, bytes).unwrap();
        readers_but(None, expected);
    }
    fs::write(&path, zipped("model/data.pkl", b"\x80\x02")).unwrap();
    assert_malformed(npz::open(&path), "other files than .npy, such as \"model/data.pkl\"");
    Ok(())
}
