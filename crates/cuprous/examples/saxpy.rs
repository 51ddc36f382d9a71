//! A kernel written in Rust, then a softmax written as an array expression.

use cuprous::prelude::*;

#[kernel]
fn saxpy<T: Float>(a: T, x: &[T], y: &mut [T]) {
    let i = thread::global_x();
    if i < y.len() {
        y[i] += a * x[i];
    }
}

fn main() -> cuprous::Result<()> {
    let dev = Device::auto()?;
    let x = Array::from_slice(&dev, [2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
    let mut y = Array::<f32>::ones(&dev, [2, 2])?;

    saxpy(Grid::cover(y.len()), 2.0, &x, &mut y)?;

    let e = (&y - y.max_axis(keep(1))).exp(); // an Expr: nothing has run
    let softmax = (&e / e.sum_axis(keep(1))).eval()?;
    println!("{softmax}");
    Ok(())
}
