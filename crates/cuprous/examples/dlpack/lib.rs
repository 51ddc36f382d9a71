//! A library that Python can load, and that works on PyTorch's or NumPy's arrays where they lie.
//!
//! ```sh
//! cargo build --release --example dlpack
//! python3 crates/cuprous/examples/dlpack/round_trip.py target/release/examples/libdlpack.so
//! ```

use std::ffi::c_void;

use cuprous::dlpack::Tensor;
use cuprous::prelude::*;

#[kernel]
fn add_row_numbers(mut x: NdMut<f32, 2>) {
    let ([row, column], [rows, columns]) = ([thread::global_y(), thread::global_x()], x.shape());
    if row < rows && column < columns {
        x[[row, column]] += row as f32;
    }
}

/// Adds to each element of a matrix the number of its row, and gives the matrix back.
///
/// # Safety
/// As for [`Tensor::from_raw`]. `gpu` is the tensor's, or negative for the CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn number_rows(gpu: i32, managed: *mut c_void) -> *mut c_void {
    answer(gpu, |dev| {
        // SAFETY: the caller vouches for it.
        let mut tensor = unsafe { Tensor::from_raw(dev, managed) }?;
        let mut x = tensor.view_mut::<f32>()?;
        let [rows, columns] = x.dims()?;
        add_row_numbers(Grid::cover([columns, rows]), &mut x)?;
        Ok(tensor)
    })
}

/// The sums of a matrix's rows, in a new tensor.
///
/// # Safety
/// As for [`number_rows`].
#[unsafe(no_mangle)]
pub unsafe extern "C" fn row_sums(gpu: i32, managed: *mut c_void) -> *mut c_void {
    answer(gpu, |dev| {
        // SAFETY: the caller vouches for it.
        let tensor = unsafe { Tensor::from_raw(dev, managed) }?;
        tensor.view::<f32>()?.sum_axis(1).eval().map(Tensor::from)
    })
}

/// Null stands for an error, which is printed.
fn answer(gpu: i32, work: impl FnOnce(&Device) -> cuprous::Result<Tensor>) -> *mut c_void {
    let dev = usize::try_from(gpu).map_or(Ok(Device::cpu()), Device::cuda);
    dev.and_then(|dev| work(&dev)?.into_raw()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        std::ptr::null_mut()
    })
}
