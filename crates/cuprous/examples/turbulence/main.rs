//! Decaying turbulence in two dimensions: `cargo run --release --example turbulence`.

mod flow;

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use cuprous::prelude::*;
use flow::Flow;
use indicatif::{ProgressBar, ProgressStyle};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// The flow changes little in this many steps, so they share one length.
const STEPS_BETWEEN_WAITS: u32 = 10;

/// Lets random eddies merge into vortices, and draws the vorticity.
#[derive(Parser)]
struct Options {
    /// Points along each side [default: 1024 on a GPU, 128 on the CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(16..=16384))]
    side: Option<u16>,
    /// How long the flow lasts
    #[arg(long, default_value_t = 4.0)]
    time: f32,
    /// The picture to write
    #[arg(long, value_name = "FILE.png", default_value = "turbulence.png")]
    out: PathBuf,
}

fn main() -> ExitCode {
    run(&Options::parse()).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(&Options { side, time, ref out }: &Options) -> Result<()> {
    if !(time.is_finite() && time >= 0.0) {
        return Err("--time must be a number from 0 on".into());
    }
    let dev = Device::auto()?;
    let side = side.map_or(if dev.is_gpu() { 1024 } else { 128 }, usize::from);
    let file = File::create(out).map_err(|cause| format!("cannot write {}: {cause}", out.display()))?;
    println!("device: {dev}\ngrid: {side} by {side}");

    // Just enough viscosity to smooth what the grid cannot hold.
    let mut flow = Flow::random(&dev, side, 3.0 / (side as f32).powf(1.5), 1)?;
    let bar = ProgressBar::new(1000)
        .with_style(ProgressStyle::with_template("{bar:40} {percent}%, {eta} left, {msg}")?);
    let (mut left, mut steps) = (f64::from(time), 0);
    while left > 0.0 {
        let span = left.min(f64::from(flow.longest_step()?) * f64::from(STEPS_BETWEEN_WAITS));
        (0..STEPS_BETWEEN_WAITS)
            .try_for_each(|_| flow.step((span / f64::from(STEPS_BETWEEN_WAITS)) as f32))?;
        (left, steps) = (left - span, steps + STEPS_BETWEEN_WAITS);
        bar.set_position((1000.0 * (1.0 - left / f64::from(time))) as u64);
        bar.set_message(format!("step {steps}"));
    }
    bar.finish_and_clear();
    println!(
        "steps: {steps}\nenergy: from 0.5 to {:.4}\ntime: {:.1} s",
        flow.energy()?,
        bar.elapsed().as_secs_f64()
    );

    let mut encoder = png::Encoder::new(BufWriter::new(file), side as u32, side as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&colours(&flow.vorticity().eval()?).to_vec()?)?;
    writer.finish()?;
    println!("picture: {}", out.display());
    Ok(())
}

/// Blue for clockwise, through white, to red.
fn colours(vorticity: &Array<f32>) -> Expr<'_, u8> {
    let level = (vorticity / (3.0 * vorticity.std(0.0))).tanh();
    let [warm, cool] = [level.maximum(0.0), (-level).maximum(0.0)];
    let channels = [[0.3, 0.95], [0.95, 0.75], [0.85, 0.4]]
        .map(|[by_warm, by_cool]| 1.0 - by_warm * &warm - by_cool * &cool);
    (255.0 * stack(channels, -1)).cast()
}
