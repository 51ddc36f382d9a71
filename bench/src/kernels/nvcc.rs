//! Compiles the kernels' CUDA C++ twins.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use cuprous::Device;
use cuprous::foreign::Module;

const SOURCE: &str = include_str!("peers.cu");

pub(crate) fn compile(dev: &Device) -> Result<Module> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("peers.cu"), SOURCE)?;
    let mut nvcc = Command::new("nvcc");
    nvcc.args(["-O3", "-arch=native", "-cubin", "peers.cu"]).current_dir(&folder);
    let output = nvcc.output().context("cannot run nvcc")?;
    ensure!(output.status.success(), "nvcc failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    // SAFETY: the file is as nvcc wrote it.
    Ok(unsafe { Module::load(dev, std::fs::read(folder.path().join("peers.cubin"))?) }?)
}
