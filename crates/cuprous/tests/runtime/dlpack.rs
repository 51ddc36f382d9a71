//! DLPack, against structs that are declared here from its header.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use cuprous::dlpack::Tensor;
use cuprous::prelude::*;
use cuprous::{Complex, Result, Scalar, bf16, f16};

use crate::message;
use crate::support::{delay, spoilt};

crate::cases![
    every_type_is_described_and_comes_back,
    any_strides_are_taken,
    a_bad_tensor_is_refused_and_deleted
];

#[repr(C)]
struct Managed {
    version: [u32; 2],
    context: *const AtomicUsize,
    deleter: unsafe extern "C" fn(*mut Managed),
    flags: u64,
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    /// The code, the bits, and two bytes of lanes.
    ty: [u8; 4],
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

fn place(dev: &Device) -> [i32; 2] {
    dev.ordinal().map_or([1, 0], |ordinal| [2, ordinal as i32])
}

fn every_type_is_described_and_comes_back(dev: &Device) -> Result<()> {
    fn check<T: Scalar>(dev: &Device, code: u8) -> Result<()> {
        delay(dev)?;
        let x = Array::<i32>::arange(dev, 0..6)?.cast::<T>().reshape([2, 3]).eval()?;
        let (address, expected) = (dev.with_ptr(&x, <*const T>::addr)?, x.download()?);
        let raw = Tensor::from(x).into_raw()?;
        assert!(expected.is_done()?);
        // SAFETY: it is valid, and each step takes it over from the last.
        let tensor = unsafe {
            let own = &*raw.cast::<Managed>();
            assert_eq!((own.version[0], own.flags, own.data.addr(), own.byte_offset), (1, 0, address, 0));
            assert_eq!(
                (own.device, own.rank, own.ty),
                (place(dev), 2, [code, 8 * size_of::<T>() as u8, 1, 0])
            );
            assert_eq!([own.shape, own.strides].map(|list| *list.cast::<[i64; 2]>()), [[2, 3], [3, 1]]);
            Tensor::from_raw_legacy(dev, Tensor::from_raw(dev, raw)?.into_raw_legacy()?)?
        };
        assert_eq!((tensor.view::<T>()?.to_vec()?, tensor.shape()), (expected.wait()?, &[2, 3][..]));
        assert_eq!(dev.with_ptr(&tensor.view::<T>()?, <*const T>::addr)?, address);
        assert!(tensor.holds::<T>() && message(tensor.view::<u32>()).contains("not u32"));
        Ok(())
    }
    let before = dev.memory()?.used();
    [check::<i8>(dev, 0), check::<u64>(dev, 1), check::<f16>(dev, 2), check::<bf16>(dev, 4)]
        .into_iter()
        .collect::<Result<()>>()?;
    check::<Complex<f64>>(dev, 5).and(check::<bool>(dev, 6))?;
    assert_eq!(dev.memory()?.used(), before);
    assert!(message(Tensor::from(spoilt(dev)?).into_raw()).contains("is spent"));
    Ok(())
}

/// Lends `take` a tensor over the numbers 0 to 11, and checks that its deleter is called once.
fn with_tensor(
    dev: &Device,
    change: impl FnOnce(&mut Managed),
    take: impl FnOnce(Result<Tensor>) -> Result<()>,
) -> Result<Vec<i32>> {
    unsafe extern "C" fn count(managed: *mut Managed) {
        // SAFETY: both outlive the tensor.
        unsafe { (*(*managed).context).fetch_add(1, SeqCst) };
    }
    let (mut numbers, deletions) = (Array::<i32>::arange(dev, 0..12)?, AtomicUsize::new(0));
    let data = dev.with_mut_ptr(&mut numbers, <*mut i32>::cast)?;
    let (shape, strides, device) = (const { &[2i64, 3] }.as_ptr(), std::ptr::null(), place(dev));
    let mut managed = Managed {
        version: [1, 1],
        context: &deletions,
        deleter: count,
        flags: 0,
        data,
        device,
        rank: 2,
        ty: [0, 32, 1, 0],
        shape,
        strides,
        byte_offset: 0,
    };
    change(&mut managed);
    // SAFETY: it is valid or else refused, and `numbers` is left alone meanwhile.
    take(unsafe { Tensor::from_raw(dev, (&raw mut managed).cast()) })?;
    assert_eq!(deletions.load(SeqCst), 1);
    numbers.to_vec()
}

fn any_strides_are_taken(dev: &Device) -> Result<()> {
    let cases: [(&[i64; 2], u64, [i32; 6], bool); 4] = [
        (&[3, 1], 4, [1, 2, 3, 4, 5, 6], true),
        (&[-1, 4], 4, [1, 5, 9, 0, 4, 8], true),
        (&[0, -2], 44, [11, 9, 7, 11, 9, 7], false),
        (&[2, 1], 0, [0, 1, 2, 2, 3, 4], false),
    ];
    for (strides, byte_offset, expected, is_writable) in cases {
        let after = with_tensor(
            dev,
            |own| (own.strides, own.byte_offset) = (strides.as_ptr(), byte_offset),
            |tensor| {
                // SAFETY: it was just made.
                let mut tensor = unsafe { Tensor::from_raw(dev, tensor?.into_raw()?) }?;
                assert_eq!(tensor.view::<i32>()?.to_vec()?, expected);
                assert_eq!(
                    tensor.view_mut::<i32>().and_then(|mut view| view.assign(-1)).is_ok(),
                    is_writable
                );
                Ok(())
            },
        )?;
        assert!((0..12).map(|n| if is_writable && expected.contains(&n) { -1 } else { n }).eq(after));
    }
    let read_only = |tensor: Result<Tensor>| {
        let mut tensor = tensor?;
        assert!(
            message(tensor.view_mut::<i32>()).contains("read-only")
                && tensor.view::<i32>()?.sum().item()? == 15
        );
        assert!(tensor.into_raw_legacy().is_err());
        Ok(())
    };
    with_tensor(dev, |own| own.flags = 1, read_only)?;
    let empty =
        |own: &mut Managed| (own.data, own.shape) = (std::ptr::null_mut(), const { &[0i64, 3] }.as_ptr());
    with_tensor(dev, empty, |tensor| tensor?.view::<i32>()?.to_vec().map(|all| assert!(all.is_empty())))?;
    let scalar = |own: &mut Managed| (own.rank, own.shape, own.byte_offset) = (0, std::ptr::null(), 8);
    with_tensor(dev, scalar, |tensor| tensor?.view::<i32>()?.item().map(|only| assert_eq!(only, 2))).map(drop)
}

fn a_bad_tensor_is_refused_and_deleted(dev: &Device) -> Result<()> {
    type Change = fn(&mut Managed);
    let cases: [(Change, &str); 9] = [
        (|own| own.version = [2, 0], "version 2.0"),
        (|own| own.device = [2, 99], "on cuda:99"),
        (|own| own.device = [10, 0], "type 10"),
        (|own| own.ty = [2, 32, 4, 0], "4 lanes"),
        (|own| own.rank = -1, "-1 axes"),
        (|own| own.shape = const { &[2i64, -3] }.as_ptr(), "negative"),
        (|own| own.strides = const { &[i64::MIN, 1] }.as_ptr(), "beyond any memory"),
        (|own| own.byte_offset = 2, "no address for i32"),
        (|own| own.data = std::ptr::null_mut(), "no address"),
    ];
    for (change, cause) in cases {
        with_tensor(dev, change, |tensor| {
            assert!(message(tensor).contains(cause), "{cause}");
            Ok(())
        })?;
    }
    // SAFETY: null is allowed.
    assert!(unsafe {
        Tensor::from_raw(dev, std::ptr::null_mut()).is_err()
            && Tensor::from_raw_legacy(dev, std::ptr::null_mut()).is_err()
    });
    Ok(())
}
