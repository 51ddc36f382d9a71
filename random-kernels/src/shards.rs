//! Builds programs into binaries with rustc, and runs them.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use random_kernels::generate::Program;
use rayon::prelude::*;
use serde_json::Value;

/// Enough to repay linking, and few enough to share a small sample between cores.
const PROGRAMS_PER_SHARD: usize = 50;
const LIBRARIES: [&str; 2] = ["cuprous", "random_kernels_shard"];

pub(crate) fn record(seeds: Range<u64>, corpus: &Path) -> Result<()> {
    fs::create_dir_all(corpus).with_context(|| format!("cannot create {}", corpus.display()))?;
    let (links, start) = (build_libraries()?, Instant::now());
    let seeds: Vec<u64> = seeds.collect();
    let shards =
        seeds.par_chunks(PROGRAMS_PER_SHARD).with_max_len(1).map(|seeds| shard(seeds, &links, corpus));
    let bad: usize = shards.sum::<Result<_>>()?;
    println!("{} programs end to end, {bad} bad, in {:.0} s", seeds.len(), start.elapsed().as_secs_f64());
    ensure!(bad == 0, "`cargo random-kernels show SEED` prints a program");
    Ok(())
}

fn tool(variable: &str, usual: &str) -> Command {
    Command::new(env::var_os(variable).unwrap_or_else(|| usual.into()))
}

/// Gives the arguments with which rustc finds them.
fn build_libraries() -> Result<Vec<OsString>> {
    let mut cargo = tool("CARGO", "cargo");
    // `cargo run` has set these, and `ring`'s build script would take that for a change and rebuild all above it.
    for part in [
        "MANIFEST_DIR",
        "PKG_NAME",
        "PKG_VERSION_MAJOR",
        "PKG_VERSION_MINOR",
        "PKG_VERSION_PATCH",
        "PKG_VERSION_PRE",
    ] {
        cargo.env_remove(format!("CARGO_{part}"));
    }
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    cargo.args(["build", "--lib", "--message-format=json-render-diagnostics"]).stderr(Stdio::inherit());
    let output = cargo.output().context("cannot run cargo")?;
    ensure!(output.status.success(), "cargo could not build the libraries");
    let messages = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter()
        .collect::<Result<Vec<Value>, _>>()?;

    let mut links = Vec::new();
    for name in LIBRARIES {
        let file = messages
            .iter()
            .find(|message| message["target"]["name"] == name)
            .and_then(|message| message["filenames"][0].as_str());
        let file = PathBuf::from(file.with_context(|| format!("cargo did not build {name}"))?);
        links.push(format!("--extern={name}={}", file.display()).into());
        links.push(format!("-Ldependency={}", file.with_file_name("deps").display()).into());
    }
    Ok(links)
}

/// Prints each bad program, and counts them.
fn shard(seeds: &[u64], links: &[OsString], corpus: &Path) -> Result<usize> {
    let folder = tempfile::tempdir()?;
    let built = build(seeds, links, folder.path())?;
    let mut bad = seeds.len() - built.len();
    for seed in built {
        // A process for each, since a miscompiled kernel may crash.
        let mut command = Command::new(folder.path().join("shard"));
        command
            .arg(seed.to_string())
            .arg(corpus)
            .env("CUPROUS_DUMP_DIR", folder.path().join(seed.to_string()));
        let output = command.output().context("cannot run a shard")?;
        let (said, logged) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        if !output.status.success() {
            println!("seed {seed}: its process ended with {}\n{logged}", output.status);
        } else if !said.is_empty() {
            print!("seed {seed}: {said}");
        }
        bad += usize::from(!output.status.success() || !said.is_empty());
    }
    Ok(bad)
}

/// Gives the seeds that are in the binary. It prints the errors of the others.
fn build(seeds: &[u64], links: &[OsString], folder: &Path) -> Result<Vec<u64>> {
    let (mut modules, mut table) = (String::new(), String::new());
    for &seed in seeds {
        let name = Program::name(seed);
        fs::write(folder.join(format!("{name}.rs")), Program::new(seed).source)?;
        modules += &format!("mod {name};\n");
        table += &format!("({seed}, {name}::native, {name}::launch),\n");
    }
    fs::write(
        folder.join("shard.rs"),
        format!("{modules}fn main() {{ random_kernels_shard::main(&[{table}]) }}\n"),
    )?;

    let mut rustc = tool("RUSTC", "rustc");
    rustc.current_dir(folder).args(links).args(["shard.rs", "--edition=2024", "--error-format=short"]);
    // Kernels mean what a release build means, and these overflow on purpose.
    rustc.args(["--cap-lints=allow", "-Cdebug-assertions=off", "-Cstrip=debuginfo", "-Ccodegen-units=1"]);
    let output = rustc.output().context("cannot run rustc")?;
    if output.status.success() {
        return Ok(seeds.to_vec());
    }
    let (errors, mut rest) = (String::from_utf8_lossy(&output.stderr), Vec::new());
    for &seed in seeds {
        match errors.lines().find(|line| line.starts_with(&format!("{}.rs:", Program::name(seed)))) {
            Some(error) => println!("seed {seed}: {error}"),
            None => rest.push(seed),
        }
    }
    ensure!(rest.len() < seeds.len(), "rustc failed:\n{errors}");
    build(&rest, links, folder)
}
