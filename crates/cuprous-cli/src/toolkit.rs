//! `cuprous toolkit`.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use cuprous::toolkit::{self, Library, Platform, Selection};

#[derive(Subcommand)]
pub(crate) enum Task {
    /// Downloads libraries to the cache, with those that they need, and prints their folders
    Fetch {
        /// nvjitlink, nvrtc, cublas, cusparse, cusolver, cufft, curand, cupti, cudnn or nccl [default: all]
        libraries: Vec<Library>,
        #[command(flatten)]
        machine: Machine,
    },
    /// Lists the sets of libraries on this machine, in the order of preference
    List,
    /// Deletes libraries from the cache
    Remove {
        /// As for `fetch`
        #[arg(required_unless_present = "all")]
        libraries: Vec<Library>,
        /// Every library
        #[arg(long, conflicts_with = "libraries")]
        all: bool,
        #[command(flatten)]
        machine: Machine,
    },
}

#[derive(Args)]
pub(crate) struct Machine {
    /// The major version: 11, 12 or 13 [default: to fetch, what suits the GPUs here; to remove, any]
    #[arg(long, value_name = "MAJOR", value_parser = major)]
    cuda: Option<u32>,
    /// linux-x86_64, linux-aarch64 or windows-x86_64 [default: to fetch, this one; to remove, any]
    #[arg(long)]
    platform: Option<Platform>,
}

/// People copy `12.4` from `nvidia-smi`.
fn major(text: &str) -> Result<u32> {
    Ok(text.split_once('.').map_or(text, |(major, _)| major).parse()?)
}

impl Machine {
    fn select(self, libraries: Vec<Library>) -> Selection {
        let selection =
            if libraries.is_empty() { Selection::new() } else { Selection::new().libraries(libraries) };
        let selection = self.cuda.into_iter().fold(selection, Selection::cuda);
        self.platform.into_iter().fold(selection, Selection::platform)
    }
}

impl Task {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let (lines, if_none): (Vec<String>, _) = match self {
            Self::Fetch { libraries, machine } => {
                let folders = toolkit::fetch(&machine.select(libraries))?;
                (folders.iter().map(|folder| folder.display().to_string()).collect(), "nothing to fetch")
            }
            Self::List => (toolkit::list().iter().map(describe).collect(), "no CUDA libraries were found"),
            Self::Remove { libraries, machine, .. } => {
                let folders = toolkit::remove(&machine.select(libraries))?;
                (
                    folders.iter().map(|folder| format!("removed {}", folder.display())).collect(),
                    "nothing to remove",
                )
            }
        };
        writeln!(stdout(), "{}", if lines.is_empty() { if_none.into() } else { lines.join("\n") })?;
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(set: &toolkit::Set) -> String {
    format!("{set}\n  {}", set.libraries().iter().map(Library::to_string).collect::<Vec<_>>().join(" "))
}
