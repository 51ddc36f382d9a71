//! What kernels print. They append records of raw values to a log, and the host words them.
//!
//! The log is an array of `u64`: two counts, then records. A record is the number of its kind, then its values.

use std::io::Write;
use std::sync::Mutex;

use cuprous_compiler::ir::Formatter;
use cuprous_cuda::{DevicePtr, Stream};

use super::capture::Recorder;
use super::{Device, lock, notify};
use crate::Result;
use crate::error::driver;

/// The position of the count of words that records have asked for.
pub(crate) const USED: usize = 0;
/// The position of the count of records that found no room.
pub(crate) const LOST: usize = 1;
/// The position of the first record.
pub(crate) const RECORDS: usize = 2;
/// A record is written if it starts within this many words.
pub(crate) const CAPACITY: usize = 1 << 20;
/// The most in one record.
pub(crate) const MAX_VALUES: usize = 1024;
const WORDS: usize = RECORDS + CAPACITY + MAX_VALUES;

/// Where text goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// For `print!`.
    Stdout,
    /// For `eprint!`.
    Stderr,
}

#[derive(Clone, Copy, PartialEq)]
struct Kind {
    output: Output,
    formatter: Formatter,
    values: usize,
}

static KINDS: Mutex<Vec<Kind>> = Mutex::new(Vec::new());

/// The number for records of this kind.
pub(crate) fn register(output: Output, formatter: Formatter, values: usize) -> usize {
    let (kind, mut kinds) = (Kind { output, formatter, values }, lock(&KINDS));
    kinds.iter().position(|known| *known == kind).unwrap_or_else(|| {
        kinds.push(kind);
        kinds.len() - 1
    })
}

impl Device {
    /// Calls `launch` with the address of a log. By the end of the next wait, what it gets has been written out.
    pub(crate) fn with_log(&self, launch: impl FnOnce(u64) -> Result<()>) -> Result<()> {
        if let Some(recorder) = Recorder::current() {
            return launch(recorder.log_address()?);
        }
        if self.is_gpu() { self.with_gpu_log(launch) } else { HostLog::new().during(launch) }
    }

    /// The address is always the same.
    pub(super) fn with_gpu_log<R>(&self, launch: impl FnOnce(u64) -> Result<R>) -> Result<R> {
        let Some(stream) = &self.0.stream else { return launch(0) };
        // Held throughout, so that the launch cannot come between another thread's reading and emptying.
        let mut log = lock(&self.0.log);
        let start = log.memory(stream)?;
        log.is_pending = true;
        launch(start.address())
    }
}

/// A log for kernels on the CPU.
pub(super) struct HostLog(Vec<u64>);

impl HostLog {
    pub(super) fn new() -> Self {
        Self(vec![0; WORDS])
    }

    /// It is always the same.
    pub(super) fn address(&mut self) -> u64 {
        self.0.as_mut_ptr().expose_provenance() as u64
    }

    /// Writes out what `launch` prints.
    pub(super) fn during(&mut self, launch: impl FnOnce(u64) -> Result<()>) -> Result<()> {
        self.0[..RECORDS].fill(0);
        launch(self.address()).map(|()| write_out(&self.0))
    }
}

/// The log of a GPU's queue.
#[derive(Default)]
pub(super) struct Log {
    /// Made when first needed.
    memory: Option<DevicePtr>,
    is_pending: bool,
}

impl Log {
    fn memory(&mut self, stream: &Stream) -> Result<DevicePtr> {
        if let Some(start) = self.memory {
            return Ok(start);
        }
        let start = stream.alloc(8 * WORDS).map_err(driver)?;
        // SAFETY: the range is the new allocation.
        unsafe { stream.fill_zero(start, 8 * WORDS) }.map_err(driver)?;
        Ok(*self.memory.insert(start))
    }

    /// Waits for the kernels that print, if there are any, and empties it for [`write_out`].
    pub(super) fn take(&mut self, stream: &Stream) -> Result<Option<Vec<u64>>> {
        let Some(start) = self.memory.filter(|_| std::mem::take(&mut self.is_pending)) else {
            return Ok(None);
        };
        let read = |words: usize| {
            let mut copy = vec![0u64; words];
            // SAFETY: both sides have that many words, and only this stream's kernels write the log.
            unsafe { stream.download(copy.as_mut_ptr().cast(), start, 8 * words) }
                .map_err(driver)
                .map(|()| copy)
        };
        let used = read(RECORDS)?[USED] as usize;
        let words = read(WORDS.min(RECORDS.saturating_add(used)))?;
        // SAFETY: the counts are inside the allocation.
        unsafe { stream.fill_zero(start, 8 * RECORDS) }.map(|()| Some(words)).map_err(driver)
    }

    pub(super) fn close(&mut self, stream: &Stream) -> Result<()> {
        self.take(stream)?.iter().for_each(|words| write_out(words));
        // SAFETY: only this stream's kernels use the log.
        self.memory.take().map_or(Ok(()), |start| unsafe { stream.free(start, 8 * WORDS) }.map_err(driver))
    }
}

pub(super) fn write_out(log: &[u64]) {
    let (kinds, records, lost) = (lock(&KINDS).clone(), &log[RECORDS..], log[LOST]);
    let (mut position, mut runs) = (0, Vec::<(Output, String)>::new());
    while position < CAPACITY.min(log[USED] as usize)
        && let Some(kind) = kinds.get(records[position] as usize)
        && let Some(values) = records[position + 1..].get(..kind.values)
    {
        let text = (kind.formatter.0)(values);
        match runs.last_mut() {
            Some((output, run)) if *output == kind.output => run.push_str(&text),
            _ => runs.push((kind.output, text)),
        }
        position += 1 + kind.values;
    }
    for (output, text) in runs {
        let written = match output {
            Output::Stdout => std::io::stdout().write_all(text.as_bytes()),
            Output::Stderr => std::io::stderr().write_all(text.as_bytes()),
        };
        if let Err(cause) = written {
            notify(format_args!("cannot write what a kernel printed: {cause}"));
        }
    }
    if lost > 0 {
        notify(format_args!(
            "{lost} lines that kernels printed were lost, as the buffer was full: print less between waits"
        ));
    }
}
