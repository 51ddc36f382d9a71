//! Builds what goes into the archive, and finds it in cargo's messages.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{run, workspace_root};

pub(super) struct Executable {
    pub(super) path: PathBuf,
    pub(super) packed_as: String,
}

pub(super) fn build() -> Result<Vec<Executable>> {
    let mut executables = Vec::new();
    // The same selection as plain `cargo test`, so that its artefacts are reused.
    for artefact in cargo(&["test", "--no-run"])? {
        if artefact.is_test && artefact.runs_anywhere()? {
            let package = artefact.package.file_name().unwrap_or_default().to_string_lossy();
            let packed_as = format!("tests/{package}.{}", artefact.name);
            executables.push(Executable { path: artefact.path, packed_as });
        }
    }
    for artefact in cargo(&["build", "--release", "--examples", "--bin=cuprous*"])? {
        let folder = if artefact.kind == "example" { "examples" } else { "bin" };
        executables
            .push(Executable { path: artefact.path, packed_as: format!("{folder}/{}", artefact.name) });
    }
    Ok(executables)
}

/// An executable that cargo built.
struct Artefact {
    path: PathBuf,
    name: String,
    kind: String,
    is_test: bool,
    /// The folder of its package.
    package: PathBuf,
    root_source: PathBuf,
}

impl Artefact {
    fn from_message(message: &Value) -> Option<Self> {
        let text = |pointer| message.pointer(pointer)?.as_str();
        let (path, name) = match text("/executable") {
            Some(path) => (path.into(), text("/target/name")?.into()),
            // An example that is a library.
            None => {
                let path =
                    Path::new(text("/filenames/0").filter(|_| text("/target/kind/0") == Some("example"))?);
                (path.into(), path.file_name()?.to_str()?.into())
            }
        };
        Some(Self {
            path,
            name,
            kind: text("/target/kind/0")?.into(),
            is_test: message.pointer("/profile/test")?.as_bool()?,
            package: Path::new(text("/manifest_path")?).parent()?.into(),
            root_source: text("/target/src_path")?.into(),
        })
    }

    /// Whether this tests the library, and needs neither Rust nor the checkout.
    fn runs_anywhere(&self) -> Result<bool> {
        let is_library = self.package.starts_with(workspace_root().join("crates"));
        // The tests of a procedural macro load the toolchain's shared libraries.
        let needs_rust =
            self.kind == "proc-macro" || fs::read_to_string(&self.root_source)?.contains("trybuild::");
        Ok(is_library && !needs_rust && !self.has_snapshot_files())
    }

    /// insta names each file after the crate that made it.
    fn has_snapshot_files(&self) -> bool {
        let prefix = format!("{}__", self.name.replace('-', "_"));
        let folders = [
            self.root_source.with_file_name("snapshots"),
            self.root_source.with_extension("").join("snapshots"),
        ];
        let mut files = folders.iter().flat_map(fs::read_dir).flatten().flatten();
        files.any(|file| file.file_name().to_string_lossy().starts_with(&prefix))
    }
}

fn cargo(arguments: &[&str]) -> Result<Vec<Artefact>> {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.current_dir(workspace_root()).args(arguments).arg("--message-format=json-render-diagnostics");
    let messages = run(&mut cargo)?;
    let messages = messages.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>();
    Ok(messages.context("cannot read cargo's messages")?.iter().filter_map(Artefact::from_message).collect())
}
