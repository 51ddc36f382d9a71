//! A program as a corpus keeps it: all that is needed to test it again without rustc.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::inputs::Run;
use crate::outcome::Expected;
use crate::signature::Signature;

/// A file of a corpus: one line of JSON, and then the IR.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// How to launch it.
    pub signature: Signature,
    /// Each launch, and what native Rust made of it.
    pub runs: Vec<(Run, Expected)>,
    /// The kernel as it was traced.
    #[serde(skip)]
    pub ir: String,
}

impl Record {
    /// The extension of its file, whose stem is the seed.
    pub const EXTENSION: &str = "program";

    /// Where a corpus keeps a program.
    pub fn path(corpus: &Path, seed: u64) -> PathBuf {
        corpus.join(format!("{seed}.{}", Self::EXTENSION))
    }

    /// Adds it to a corpus.
    pub fn write(&self, corpus: &Path) -> Result<()> {
        let (path, json) = (Self::path(corpus, self.signature.seed), serde_json::to_string(self)?);
        fs::write(&path, format!("{json}\n{}", self.ir))
            .with_context(|| format!("cannot write {}", path.display()))
    }

    /// Takes it from a corpus.
    pub fn read(corpus: &Path, seed: u64) -> Result<Self> {
        let path = Self::path(corpus, seed);
        let read = || -> Result<Self> {
            let text = fs::read_to_string(&path)?;
            let (json, ir) = text.split_once('\n').context("it has only one line")?;
            Ok(Self { ir: ir.to_owned(), ..serde_json::from_str(json)? })
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
