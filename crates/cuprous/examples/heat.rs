//! Heat spreads through a periodic cube, which is cut into a slab for each rank:
//!
//! ```sh
//! cargo build --release --features mpi --example heat
//! mpirun -n 4 target/release/examples/heat --out field.npy
//! ```
//!
//! Every number of ranks gives the same field, to the last bit.

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use cuprous::comm::{Communicator, Reduction, World};
use cuprous::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// The diffusivity times the time step, over the square of the spacing. Beyond 1/6 the scheme is unstable.
const RATE: f64 = 0.125;

/// Diffuses a hot ball through a periodic cube.
#[derive(Parser)]
struct Options {
    /// Points along each side
    #[arg(long, default_value_t = 128)]
    side: usize,
    /// How many time steps to take
    #[arg(long, default_value_t = 200)]
    steps: usize,
    /// Where rank 0 writes the last field
    #[arg(long, value_name = "FILE.npy")]
    out: Option<PathBuf>,
}

/// The first and last planes of both arrays are the neighbours' halos.
#[kernel]
fn diffuse(u: NdRef<f64, 3>, mut next: NdMut<f64, 3>) {
    let ([z, y, x], [planes, rows, columns]) =
        ([thread::global_z() + 1, thread::global_y(), thread::global_x()], u.shape());
    if z + 1 < planes && y < rows && x < columns {
        let across = u[[z, y, (x + 1) % columns]] + u[[z, y, (x + columns - 1) % columns]];
        let along = u[[z, (y + 1) % rows, x]] + u[[z, (y + rows - 1) % rows, x]];
        let through = u[[z + 1, y, x]] + u[[z - 1, y, x]];
        next[[z, y, x]] = u[[z, y, x]] + RATE * (across + along + through - 6.0 * u[[z, y, x]]);
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    World::run(|world| simulate(&mut world.communicator(&world.device()?)?, &options))
}

fn simulate(comm: &mut Communicator, &Options { side, steps, ref out }: &Options) -> Result<()> {
    let (dev, ranks) = (comm.device().clone(), comm.size());
    if side < ranks {
        return Err(format!("a side of {side} is too short for {ranks} ranks").into());
    }
    let planes = |rank: usize| side * rank / ranks..side * (rank + 1) / ranks;
    let own = planes(comm.rank());
    let mut u = Array::<f64>::zeros(&dev, [own.len() + 2, side, side])?;
    let mut next = Array::zeros_like(&u)?;

    // The ball is off the centre, so that a halo from the wrong side would show.
    let (z, line) = (Array::<f64>::arange(&dev, own.clone())?, Array::<f64>::arange(&dev, 0..side)?);
    let squared = |places: View<f64>, centre: f64| (places / side as f64 - centre).powi(2).eval();
    let distance = squared(z.slice(s![.., NewAxis, NewAxis])?, 0.3)?
        + squared(line.slice(s![.., NewAxis])?, 0.5)?
        + squared(line.view(), 0.6)?;
    u.slice_mut(s![1..-1])?.assign(distance.lt(0.08).cast::<f64>())?;

    let (before, start) = (heat(comm, &u)?, Instant::now());
    for _ in 0..steps {
        exchange_halos(comm, &mut u)?;
        diffuse(Grid::cover([side, side, own.len()]), &u, &mut next)?;
        std::mem::swap(&mut u, &mut next);
    }
    let after = heat(comm, &u)?;
    if comm.rank() == 0 {
        println!(
            "{ranks} ranks on {dev}: {steps} steps in {:.2?}, heat {before:.6} before and {after:.6} after",
            start.elapsed()
        );
    }
    if (after - before).abs() > 1e-9 * before {
        return Err("heat was lost".into());
    }

    let Some(out) = out else { return Ok(()) };
    if comm.rank() > 0 {
        return Ok(comm.send(u.slice(s![1..-1])?, 0)?);
    }
    let mut field = Array::zeros(&dev, [side; 3])?;
    field.slice_mut(s![own])?.assign(u.slice(s![1..-1])?)?;
    for rank in 1..ranks {
        comm.recv(&mut field.slice_mut(s![planes(rank)])?, rank)?;
    }
    Ok(npy::write(out, &field)?)
}

fn exchange_halos(comm: &mut Communicator, u: &mut Array<f64>) -> Result<()> {
    let [below, above] = [comm.size() - 1, 1].map(|step| (comm.rank() + step) % comm.size());
    let (mut halo, rest) = u.split_at_mut(0, 1)?;
    comm.send_recv(rest.slice(s![-2..-1])?, above, &mut halo, below)?;
    let (rest, mut halo) = u.split_at_mut(0, -1)?;
    Ok(comm.send_recv(rest.slice(s![1..2])?, below, &mut halo, above)?)
}

/// In the whole cube.
fn heat(comm: &mut Communicator, u: &Array<f64>) -> Result<f64> {
    let mut total = u.slice(s![1..-1])?.sum().eval()?;
    comm.all_reduce(&mut total, Reduction::Sum)?;
    Ok(total.item()?)
}
