//! `.npz` and safetensors files. `tests/numpy.rs` exchanges them with Python.

use std::fs;
use std::path::Path;

use cuprous::archive::{Archive, Contents};
use cuprous::prelude::*;
use cuprous::{Complex, Result, bf16, npz, safetensors};

use crate::message;

crate::cases![
    arrays_of_several_types_come_back,
    a_refused_write_leaves_the_old_file,
    a_cut_or_changed_file_is_an_error,
    a_header_that_claims_too_much_is_refused,
];

type Format = (fn(&Path, &Contents) -> Result<()>, fn(&Path) -> Result<Archive>);

const FORMATS: [Format; 2] = [
    (|path, contents| npz::write(path, contents), |path| npz::open(path)),
    (|path, contents| safetensors::write(path, contents), |path| safetensors::open(path)),
];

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
    assert!(message(npz::write(&path, &halves)).contains("NumPy has no bf16"));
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
    assert!(message(safetensors::open(&path)).contains("it is a zip archive"));
    let mut bytes = fs::read(&path).unwrap();
    let first = bytes.windows(9).position(|run| run == [b'!'; 9]).unwrap();
    bytes[first] = b'?';
    fs::write(&path, bytes).unwrap();
    assert!(message(npz::open(&path)?.read::<u8>(dev, "x")).contains("checksum"));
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
