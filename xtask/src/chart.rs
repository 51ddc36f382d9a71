//! Draws the benchmark's results for the manual.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::workspace_root;

const CHART: &str = "docs/speed.svg";

/// Each column's panels, with their workloads. First calls and copies are left out, as their ratios are far smaller.
const COLUMNS: [&[(&str, &str)]; 3] = [
    &[(
        "Arrays",
        "axpy chain sum distance sum_axis0 sum_axis1 sum_skinny0 argmax transpose softmax layernorm stencil7 cumsum sort tiny",
    )],
    &[
        (
            "Kernels in Rust",
            "stencil naive_mm tiled_mm nbody mandel histogram csr black_scholes ode block_reduce",
        ),
        ("Tensor cores from Rust", "gemm_bf16 attention"),
    ],
    &[
        ("Libraries", "matmul_bf16 matmul_f32 matmul_32 solve fft2 spmv conv2d conv2d_bf16"),
        ("Whole functions", "mlp_step sinkhorn cg_dense"),
    ],
];

// In pixels.
const ROW: usize = 18;
const COLUMN: usize = 350;
const LABEL: usize = 100;
/// The length of a bar whose ratio is 1.
const UNIT: f64 = 100.0;

pub(crate) fn draw(csv: &Path) -> Result<()> {
    let results = fs::read_to_string(csv).with_context(|| format!("cannot read {}", csv.display()))?;
    let (mut body, mut height) = (String::new(), 0);
    for (left, panels) in (10..).step_by(COLUMN).zip(COLUMNS) {
        let (start, mut y) = (left + LABEL, 3 * ROW);
        for (title, workloads) in panels {
            writeln!(body, r#"<text x="{left}" y="{y}" font-weight="bold">{title}</text>"#)?;
            let top = y + 6;
            for name in workloads.split(' ') {
                let (ratio, peer) =
                    ratio(&results, name).with_context(|| format!("{name} lacks our time or a peer's"))?;
                let (width, after) = (ratio * UNIT, start as f64 + ratio.max(1.0) * UNIT + 6.0);
                y += ROW;
                writeln!(body, r#"<text x="{left}" y="{y}">{name}</text>"#)?;
                writeln!(
                    body,
                    r##"<rect x="{start}" y="{}" width="{width:.0}" height="12" fill="#b87333"/>"##,
                    y - 10
                )?;
                writeln!(
                    body,
                    r##"<text x="{after:.0}" y="{y}">{ratio:.2} <tspan fill="#666">{peer}</tspan></text>"##
                )?;
            }
            writeln!(body, r#"<path d="M{} {top}V{}" stroke="black"/>"#, start as f64 + UNIT, y + 5)?;
            y += 2 * ROW;
        }
        height = height.max(y - ROW);
    }
    let svg = format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {} {height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="10" y="22" font-size="14">cuprous's time over that of the fastest peer, which is named. Shorter is faster, and the line is the peer.</text>
{body}</svg>
"#,
        COLUMNS.len() * COLUMN + 10
    );
    Ok(fs::write(workspace_root().join(CHART), svg)?)
}

/// Our time over that of the fastest peer, and its name.
fn ratio<'r>(results: &'r str, workload: &str) -> Option<(f64, &'r str)> {
    let rows =
        results.lines().filter_map(|line| line.strip_prefix(workload)?.strip_prefix(',')?.split_once(','));
    let times = rows.filter_map(|(system, micros)| Some((micros.parse::<f64>().ok()?, system)));
    let (ours, peers): (Vec<_>, Vec<_>) = times.partition(|&(_, system)| system == "cuprous");
    let (best, peer) = peers.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    Some((ours.first()?.0 / best, peer))
}
