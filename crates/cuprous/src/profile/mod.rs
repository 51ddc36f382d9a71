//! Where the time goes.
//!
//! [`Device::profile`] prints a table and writes a trace. [`Profile::record`] gives the same to the program.
//!
//! ```
//! use cuprous::prelude::*;
//! use cuprous::profile::{self, Profile};
//!
//! let dev = Device::auto()?;
//! let x = Array::<f32>::ones(&dev, 1000)?;
//! let (_, profile) = Profile::record(&dev, || {
//!     let _range = profile::range("step");
//!     (2.0 * &x + 1.0).eval()
//! })?;
//! assert_eq!((profile.rows()[0].calls(), profile.rows()[0].bytes()), (1, 8000));
//! println!("{profile}");
//! # Ok::<(), cuprous::Error>(())
//! ```

mod recording;
mod table;
mod trace;
mod watch;

use std::panic::Location;
use std::path::Path;
use std::time::Duration;

pub(crate) use recording::TIMER_VARIABLE;
pub(crate) use recording::is_on;
pub use watch::{ActiveRange, range};
pub(crate) use watch::{Place, Watch};

use crate::{Device, Error, ErrorKind, Result};

/// What a device did while a closure ran. Printing it gives a table, which is for people and may change.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::profile::Profile;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("trace.json");
/// let dev = Device::auto()?;
/// let (total, profile) = Profile::record(&dev, || Array::<i32>::arange(&dev, 0..5)?.sum().item())?;
/// assert_eq!(total, 10);
/// println!("{:?} in all, with the work timed by {:?}", profile.elapsed(), profile.timer());
/// profile.write_trace(&path)?;
/// assert!(std::fs::read_to_string(&path)?.contains("traceEvents"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    timer: Timer,
    elapsed: Duration,
    rows: Vec<Row>,
    spans: Vec<trace::Span>,
    /// Work that came after the limit.
    lost: usize,
}

/// Where a profile's times come from.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::profile::{Profile, Timer};
///
/// let dev = Device::auto()?;
/// let (_, profile) = Profile::record(&dev, || Array::<f32>::ones(&dev, 1000))?;
/// assert_eq!(matches!(profile.timer(), Timer::Cupti | Timer::Events), dev.is_gpu());
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Timer {
    /// NVIDIA's CUPTI, which gives the start and end of each kernel on the GPU, also within library calls and graphs.
    Cupti,
    /// An event before and after each piece of work. That adds a few microseconds to each.
    Events,
    /// The host's clock, for the CPU.
    Clock,
}

/// The work with one name that came from one line of the program.
///
/// ```
/// use cuprous::prelude::*;
/// use cuprous::profile::Profile;
///
/// #[kernel]
/// fn double(x: &mut [f32]) {
///     x[thread::global_x()] *= 2.0;
/// }
///
/// let dev = Device::auto()?;
/// let mut x = Array::ones(&dev, 100)?;
/// let (_, profile) = Profile::record(&dev, || (0..3).try_for_each(|_| double(Grid::new(1, 100), &mut x)))?;
/// let row = &profile.rows()[0];
/// assert_eq!((row.name(), row.calls(), row.bytes()), ("double", 3, 3 * 400));
/// println!("{:?} at {:?}", row.time(), row.location());
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Row {
    name: String,
    location: Option<&'static Location<'static>>,
    calls: usize,
    time: Duration,
    bytes: u64,
}

impl Row {
    /// A kernel's own name, a routine's, or for an expression the kind of its kernel with the operations in it. It is for
    /// people, and may change.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The line that queued it, where that is known.
    pub fn location(&self) -> Option<&'static Location<'static>> {
        self.location
    }

    /// How many times it ran.
    pub fn calls(&self) -> usize {
        self.calls
    }

    /// For all of those together.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The bytes of the arrays and views that they were given, or zero where that is not known. An argument that a kernel
    /// both reads and writes counts once.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }
}

impl Profile {
    /// Calls `work`, and notes all that any thread gives to any queue on the hardware of `dev` meanwhile. It waits before
    /// and after. A process records one profile at a time.
    pub fn record<R>(dev: &Device, work: impl FnOnce() -> Result<R>) -> Result<(R, Self)> {
        let recording = recording::Recording::start(dev)?;
        let result = work()?;
        recording.finish().map(|profile| (result, profile))
    }

    /// With the longest time first.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Where the times come from.
    pub fn timer(&self) -> Timer {
        self.timer
    }

    /// The host's time, from the start to the end of the last wait.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// Writes a timeline in Chrome's trace format, which <https://ui.perfetto.dev> opens.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        std::fs::File::create(path)
            .and_then(|file| trace::write(self, file))
            .map_err(|cause| unwritable(path, cause))
    }
}

fn unwritable(path: &Path, cause: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write a trace to {}: {cause}", path.display()))
}

impl Device {
    /// Calls `work`, and prints a table of its kernels and copies. It also writes a trace for Perfetto to the folder for
    /// temporary files, and prints its path. See [`Profile::record`].
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// # let folder = tempfile::tempdir().unwrap();
    /// # tempfile::env::override_temp_dir(folder.path()).unwrap();
    /// let dev = Device::auto()?;
    /// let x = Array::<i32>::arange(&dev, 0..4)?;
    /// assert_eq!(dev.profile(|| (&x * &x).sum().item())?, 14);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn profile<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let (result, profile) = Profile::record(self, work)?;
        println!("{profile}");
        let file = tempfile::Builder::new()
            .prefix("cuprous-trace-")
            .suffix(".json")
            .disable_cleanup(true)
            .tempfile();
        // The result may have taken hours.
        match file.and_then(|file| trace::write(&profile, file.as_file()).map(|()| file)) {
            Ok(file) => {
                println!("Open {} at https://ui.perfetto.dev for the timeline.", file.path().display())
            }
            Err(cause) => cuprous_cuda::notify(format_args!("{}", unwritable(&std::env::temp_dir(), cause))),
        }
        Ok(result)
    }
}
