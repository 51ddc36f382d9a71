//! The whole command, on small arrays.

use std::process::Command;

#[test]
fn every_workload_is_right_and_a_missing_peer_stops_nothing() -> anyhow::Result<()> {
    let out = tempfile::tempdir()?;
    let output = Command::new(env!("CARGO_BIN_EXE_cuprous-bench"))
        .args(["--scale", "16000", "--systems", "cuprous,nvcc,jax", "--out"])
        .arg(out.path())
        .env("PATH", out.path())
        .output()?;
    let table = String::from_utf8(output.stdout)?;
    assert!(output.status.success(), "{table}{}", String::from_utf8_lossy(&output.stderr));
    assert!(table.contains("jax: cannot run python3") && table.contains("nvcc: cannot run nvcc"), "{table}");
    let csv = std::fs::read_to_string(out.path().join("bench.csv"))?;
    assert!(csv.starts_with("workload,system,median_us\n") && csv.contains("\nsoftmax,cuprous,"), "{csv}");
    Ok(())
}
