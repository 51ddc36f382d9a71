//! The harness of a shard, which is a binary with a few dozen random programs.
//!
//! `SHARD SEED CORPUS` runs one program natively and on a device, records it, and prints the first difference.
//! `CUPROUS_DUMP_DIR` must name an empty folder, from which it takes the kernel's IR.

mod choose;
mod device;
mod items;
mod native;

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use cuprous::{Device, Grid};
use random_kernels::generate::Program;
use random_kernels::memory::Pools;
use random_kernels::record::Record;
use random_kernels::watchdog::watch;

use native::Reference;
use prelude::{Slot, Thread, Words};

/// What a program imports.
pub mod prelude {
    pub use cuprous::prelude::*;

    pub use crate::device::Slot;
    pub use crate::items::*;
    pub use crate::native::{Matrix, Thread, Words};
}

/// Runs one phase of one thread. The words must suit the program's signature.
pub type Native = unsafe fn(&Thread, Words);
/// Launches the kernel.
pub type Launcher = fn(Grid, &mut [Slot]) -> cuprous::Result<()>;

/// A number, as the low bits of a word.
pub trait Number: Copy + 'static {
    /// Drops the high bits.
    fn from_word(word: u64) -> Self;
    /// The high bits are zero.
    fn to_word(self) -> u64;
}

macro_rules! numbers {
    ($($ty:ty)*) => { $(
        impl Number for $ty {
            fn from_word(word: u64) -> Self {
                Self::from_le_bytes(*word.to_le_bytes().first_chunk().expect("no number is wider"))
            }
            fn to_word(self) -> u64 {
                let mut word = [0; 8];
                word[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
                u64::from_le_bytes(word)
            }
        }
    )* };
}

numbers!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize f32 f64);

/// The `main` of a shard with these seeds and programs.
pub fn main(programs: &[(u64, Native, Launcher)]) {
    if let Err(error) = watch(|| test(programs)) {
        println!("{error:#}");
    }
}

fn test(programs: &[(u64, Native, Launcher)]) -> Result<()> {
    let [_, seed, corpus] = &env::args().collect::<Vec<_>>()[..] else { bail!("give a seed and a folder") };
    let &(seed, native, launch) = programs
        .iter()
        .find(|program| program.0.to_string() == *seed)
        .context("this shard lacks that seed")?;
    native::catch_panics();
    let (signature, device) = (Program::new(seed).signature, Device::auto()?);
    let pools = Pools::new(&signature);
    let reference = Reference { native, pools: &pools };

    let (mut runs, mut first_difference) = (Vec::new(), None);
    for (number, run) in choose::runs(&reference).into_iter().enumerate() {
        let (expected, outputs) = reference.expected(&run);
        if first_difference.is_none() {
            let difference = match device::run(&device, launch, &pools, &run) {
                Ok(found) => expected.difference(&found, outputs.as_ref()),
                Err(error) => Some(format!("{error:#}")),
            };
            first_difference = difference.map(|difference| {
                format!("{device}, run {number} ({}): {difference}", run.describe(&signature))
            });
        }
        runs.push((run, expected));
    }
    let recorded = dumped_ir().and_then(|ir| Record { signature, runs, ir }.write(Path::new(corpus)));
    first_difference.map_or(recorded, |difference| bail!(difference))
}

fn dumped_ir() -> Result<String> {
    let folder = env::var_os("CUPROUS_DUMP_DIR").context("CUPROUS_DUMP_DIR is not set")?;
    let mut paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let path = paths.find(|path| path.extension().is_some_and(|extension| extension == "unoptimised"));
    Ok(fs::read_to_string(path.context("the kernel was not dumped")?)?)
}
