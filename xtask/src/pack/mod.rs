//! One archive with everything that is worth running on a GPU.

mod executables;

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{run, workspace_root};

const NAME: &str = "cuprous-gpu";
const MAX_MEBIBYTES: f64 = 56.0;

pub(crate) fn pack() -> Result<()> {
    let staging = tempfile::tempdir()?;
    let folder = staging.path().join(NAME);
    for executable in executables::build()? {
        let packed = folder.join(&executable.packed_as);
        fs::create_dir_all(packed.parent().context("a packed file is in a folder")?)?;
        run(Command::new("strip").arg("-o").arg(packed).arg(&executable.path))?;
        println!("packed {}", executable.packed_as);
    }
    for script in ["run", "sanitize"] {
        fs::copy(workspace_root().join("xtask/src/pack").join(script), folder.join(script))?;
    }

    let dist = workspace_root().join("dist");
    fs::create_dir_all(&dist)?;
    let archive = dist.join(format!("{NAME}.tar.xz"));
    let mut tar = Command::new("tar");
    // The programs have most of their code in common, which only a dictionary of their size can see.
    run(tar
        .env("XZ_OPT", "-T1 --x86 --lzma2=preset=4,dict=128MiB")
        .arg("-cJf")
        .arg(&archive)
        .arg("-C")
        .arg(staging.path())
        .arg(NAME))?;

    let mebibytes = fs::metadata(&archive)?.len() as f64 / f64::from(1 << 20);
    println!("{}: {mebibytes:.1} MiB", archive.display());
    ensure!(mebibytes < MAX_MEBIBYTES, "the archive must be under {MAX_MEBIBYTES} MiB");
    Ok(())
}
