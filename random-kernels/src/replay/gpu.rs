//! Launches on a GPU. All runs of a program share one allocation, since each wait costs a switch of context.

use std::fmt;

use anyhow::{Context, Result, ensure};
use cuprous_compiler::ir::Type;
use cuprous_compiler::ptx::{self, FaultRecord, Target};
use cuprous_cuda::{Gpu, Priority, Stream};
use random_kernels::memory::{ALIGNMENT, Pools};
use random_kernels::outcome::Outcome;

use super::program::{Plan, outcome};

/// Each launch has a claim word of its own, so one ticket serves all.
const TICKET: u64 = 1;

pub(super) struct Runner {
    stream: std::sync::Arc<Stream>,
    target: Target,
}

/// Where a launch's own memory starts.
struct Offsets {
    claim: usize,
    record: usize,
    outputs: usize,
}

impl Runner {
    pub(super) fn new(forced: Option<Target>) -> Result<Self> {
        let gpu = Gpu::open(0)?;
        let version = gpu.driver().version();
        let newest = Target::choose((version.major, version.minor), gpu.properties().capability);
        Ok(Self {
            stream: Stream::new(gpu, Priority::Normal)?,
            target: forced.or(newest).context("the GPU or its driver is too old")?,
        })
    }

    pub(super) fn run(&self, plan: &Plan, pools: &Pools) -> Result<Vec<Outcome>> {
        let mut functions = Vec::new();
        for kernel in &plan.kernels {
            let ptx = ptx::write(kernel, self.target);
            functions.push((self.stream.gpu().load(&ptx.text, &ptx.entry)?, ptx.params));
        }
        let mut image = pools.memory.clone();
        let mut append = |bytes: &[u8]| {
            let start = image.bytes().len();
            image.push(bytes);
            start
        };
        let offsets = plan.launches.iter().map(|(run, _)| Offsets {
            claim: append(&[0; size_of::<u64>()]),
            record: append(&[0; size_of::<FaultRecord>()]),
            outputs: append(pools.outputs(run).bytes()),
        });
        let offsets: Vec<_> = offsets.collect();

        let image = image.bytes_mut();
        let base = self.stream.alloc(image.len())?;
        ensure!(base.address() % ALIGNMENT as u64 == 0, "the driver's allocation is not aligned");
        // SAFETY: the allocation is as long as the image.
        unsafe { self.stream.upload(base, image.as_ptr(), image.len()) }?;
        for (&(run, kernel), at) in plan.launches.iter().zip(&offsets) {
            let (address, (function, types)) = (|offset| base.add(offset).address(), &functions[kernel]);
            let mut words = pools.words(run, base.address(), address(at.outputs));
            words.extend([address(at.claim), address(at.record), TICKET]);
            let threads = plan.kernels[kernel].threads;
            // SAFETY: the words give each array's true extent in the allocation, which outlives the launch.
            unsafe { self.stream.launch(function, run.grid(), threads, 0, &pack(types, &words)) }?;
        }
        // SAFETY: the allocation is as long as the image, and the download is its last use.
        unsafe {
            self.stream.download(image.as_mut_ptr(), base, image.len())?;
            self.stream.free(base, image.len())?;
        }

        let outcomes = plan.launches.iter().zip(offsets).map(|(&(run, kernel), at)| {
            // SAFETY: the record is aligned, inside the image, and only integers.
            let record = unsafe { image[at.record..].as_ptr().cast::<FaultRecord>().read() };
            outcome(&plan.kernels[kernel], pools, run, record.fault(TICKET), &image[at.outputs..])
        });
        Ok(outcomes.collect())
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} as {}", self.stream.gpu().properties().name, self.target)
    }
}

/// A kernel that cannot fail has fewer types than there are words.
fn pack(types: &[Type], words: &[u64]) -> Vec<u8> {
    let mut packed = Vec::new();
    for (ty, word) in types.iter().zip(words) {
        let size = ty.bytes() as usize;
        packed.resize(packed.len().next_multiple_of(size), 0);
        packed.extend_from_slice(&word.to_le_bytes()[..size]);
    }
    packed
}
