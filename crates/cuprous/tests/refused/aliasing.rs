use cuprous::prelude::*;

#[kernel]
fn copy(x: &[f32], y: &mut [f32]) {
    y[0] = x[0];
}

fn main() -> cuprous::Result<()> {
    let mut x = Array::<f32>::zeros(&Device::cpu(), 4)?;
    copy(Grid::cover(1), &x, &mut x)?;

    let stale = &x + 1.0;
    x.assign(2.0)?;
    stale.eval()?;
    Ok(())
}
