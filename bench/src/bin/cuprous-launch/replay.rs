//! Times tiny kernels as they are launched, and as a graph.

use anyhow::{Result, ensure};
use cuprous::prelude::*;

use crate::{LEN, ROUNDS, guarded_saxpy, saxpy, seconds};

const KERNELS: usize = 100;
/// A round is this many times all the kernels.
const REPEATS: usize = 20;

type Step = fn(&Array<f32>, &mut Array<f32>) -> cuprous::Result<()>;

pub(crate) fn report(dev: &Device) -> Result<()> {
    let steps: [(&str, Step); 3] = [
        ("saxpy", |x, y| saxpy(Grid::cover(LEN), 1.0, x, y)),
        ("saxpy with an assertion", |x, y| guarded_saxpy(Grid::cover(LEN), 1.0, x, y)),
        ("y = (y + x).eval()", |x, y| (&*y + x).eval().map(|sum| *y = sum)),
    ];
    println!("\n{KERNELS} kernels and a wait: launched, replayed, and the ratio:");
    for (name, step) in steps {
        let x = Array::<f32>::ones(dev, LEN)?;
        let (mut launched, mut replayed) = (Array::zeros(dev, LEN)?, Array::zeros(dev, LEN)?);
        let all = |y: &mut Array<f32>| (0..KERNELS).try_for_each(|_| step(&x, y));
        let mut graph = dev.capture(&mut replayed, all)?;
        let round = |work: &mut dyn FnMut() -> cuprous::Result<()>| {
            seconds(|| Ok((0..REPEATS).try_for_each(|_| work().and_then(|()| dev.sync()))?))
        };
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            times[0].push(round(&mut || all(&mut launched))?);
            times[1].push(round(&mut || graph.replay(&mut replayed))?);
        }
        let [launch, replay] = times.map(|mut own| {
            own.sort_by(f64::total_cmp);
            own[ROUNDS / 2] * 1e6 / REPEATS as f64
        });
        let expected = [(ROUNDS * REPEATS * KERNELS) as f32; LEN];
        ensure!(
            launched.to_vec()? == expected && replayed.to_vec()? == expected,
            "the kernels gave wrong results"
        );
        println!("  {name:<32}{launch:8.1} µs {replay:8.1} µs {:6.2}", replay / launch);
    }
    Ok(())
}
