//! What all the libraries share: queues, threads, memory, and calls of one's own.

use std::ffi::{c_int, c_void};

use cuprous::prelude::*;
use cuprous::toolkit::{Call, Library};
use cuprous::{ErrorKind, Result};

use crate::message;

crate::cases! {
    a_routine_that_is_not_wrapped_can_be_called,
    libraries_keep_the_order_between_queues,
    threads_share_a_queues_handles,
    arrays_of_another_device_are_refused,
}

fn a_routine_that_is_not_wrapped_can_be_called(dev: &Device) -> Result<()> {
    type Axpy = unsafe extern "system" fn(
        *mut c_void,
        c_int,
        *const f32,
        *const f32,
        c_int,
        *mut f32,
        c_int,
    ) -> c_int;
    if !dev.is_gpu() {
        assert!(message(Call::new(dev, Library::Cublas)).contains("needs a GPU"));
        return Ok(());
    }
    let (other, len) = (dev.new_stream()?, 1 << 24);
    let (x, mut y) = (Array::full(&other, len, 2.0f32)?, Array::ones(&other, len + 1)?);
    let (mut tail, spaced) = (y.slice_mut(s![1..])?, x.slice(s![..;2])?);
    let mut call = Call::new(dev, Library::Cublas)?;
    assert!(message(call.reads(&spaced)).contains("contiguous"));
    let (handle, from, to) = (call.handle()?, call.reads(&x)?, call.writes(&mut tail)?);
    // SAFETY: that is the signature in `cublas_api.h`, and both arrays have `len` elements.
    unsafe {
        assert!(message(call.function::<Axpy>("cublasNothing")).contains("has no function cublasNothing"));
        let axpy: Axpy = call.function("cublasSaxpy_v2")?;
        assert_eq!(call.run(|| axpy(handle, len as c_int, &3.0, from, 1, to, 1))?, 0);
    }
    assert_eq!((y.slice(s![0])?.item()?, y.slice(s![1..])?.eq(7.0).all().item()?), (1.0, true));
    for library in [Library::Cusolver, Library::Cusparse, Library::Cudnn] {
        assert!(!Call::new(dev, library)?.handle()?.is_null());
    }
    assert!(message(Call::new(dev, Library::Cufft)?.handle()).contains("no handle"));
    Ok(())
}

fn libraries_keep_the_order_between_queues(dev: &Device) -> Result<()> {
    let (other, order) = (dev.new_stream()?, if dev.is_gpu() { 2048 } else { 32 });
    let mut a = Array::<f32>::ones(dev, [order, order])?;
    let products = (0..8).map(|_| a.matmul(&a).eval_on(&other)).collect::<Result<Vec<_>>>()?;
    a.assign(0.0)?;
    for product in products {
        assert_eq!(product.min().eval_on(dev)?.item()?, order as f32);
    }
    Ok(())
}

fn threads_share_a_queues_handles(dev: &Device) -> Result<()> {
    let work = |scale: f64| -> Result<()> {
        let a = (Array::<f64>::eye(dev, [70, 70], 0)? * scale).eval()?;
        let b = fft::irfft(fft::rfft(linalg::inv(a.matmul(&a))?, 0)?, 0, 70)?;
        assert!((linalg::trace(b, 0).item()? * scale * scale - 70.0).abs() < 1e-10);
        Ok(())
    };
    std::thread::scope(|scope| {
        [2.0, 3.0, 4.0]
            .map(|scale| scope.spawn(move || work(scale)))
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap())
    })
}

fn arrays_of_another_device_are_refused(dev: &Device) -> Result<()> {
    let (own, other) = (Array::<f32>::eye(dev, [80, 80], 0)?, Array::eye(&Device::cpu(), [80, 80], 0)?);
    let (sparse, far) = (sparse::Csr::from_dense(&own)?, sparse::Csr::from_dense(&other)?);
    let results = [
        own.matmul(&other).eval(),
        linalg::solve(&own, &other),
        sparse.matmul(&other).eval(),
        sparse.ilu0()?.solve(&other).eval(),
        sparse.matmul_sparse(&far).and_then(|product| product.to_dense().eval()),
    ];
    for result in results {
        assert_eq!(result.err().map(|error| error.kind()), dev.is_gpu().then_some(ErrorKind::Mismatch));
    }
    Ok(())
}
