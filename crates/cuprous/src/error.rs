use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use cuprous_cuda::Finding;

use crate::doctor;

/// The result of anything in cuprous that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. The message names what was tried, the cause and, where there is one, the fix.
///
/// `Debug` prints the message too, so that `fn main() -> cuprous::Result<()>` reads well.
///
/// ```
/// use cuprous::prelude::*;
///
/// let x = Array::<f32>::zeros(&Device::auto()?, [2, 3])?;
/// let message = (&x + x.t()).eval().unwrap_err().to_string();
/// assert!(message.contains("[2, 3]") && message.contains("[3, 2]"));
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Arc<Report>);

struct Report {
    kind: ErrorKind,
    message: String,
    finding: Option<doctor::Finding>,
}

/// The broad class of an [`Error`], for programs that react to some of them.
///
/// ```
/// use cuprous::{ErrorKind, prelude::*};
///
/// let x = Array::from_slice(&Device::auto()?, 2, &[4i32, 0])?;
/// let quotients = match (8 / &x).to_vec() {
///     Err(error) if error.kind() == ErrorKind::KernelFailed => (8 / x.maximum(1)).to_vec()?,
///     other => other?,
/// };
/// assert_eq!(quotients, [2, 8]);
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no usable GPU, or the driver reported a failure.
    Driver,
    /// The device has too little memory. It still works.
    OutOfMemory,
    /// Shapes, axes, slices or devices do not fit together, or a count, a step or a range is impossible.
    Mismatch,
    /// A grid or a setting is not valid.
    InvalidSetting,
    /// A kernel was refused at its first launch.
    Compile,
    /// A check in a kernel failed, or it panicked. The device still works.
    KernelFailed,
    /// A file could not be read or written.
    Io,
    /// A file does not hold what was asked for.
    Format,
    /// One of NVIDIA's libraries could not be found, downloaded or loaded.
    Toolkit,
    /// One of NVIDIA's libraries refused a call, or failed in it.
    Library,
    /// A matrix is singular or otherwise unfit for a method, or an iteration did not converge.
    Numerical,
    /// Ranks disagree about an exchange, or one has gone.
    Communication,
    /// An operation has no rule for its derivative.
    NoDerivative,
    /// It was made by [`Error::other`].
    Other,
}

impl Error {
    /// An error of your own with the message of `cause`, for a closure that cuprous calls.
    ///
    /// ```
    /// use cuprous::{Error, ErrorKind};
    ///
    /// let error = "many".parse::<usize>().map_err(Error::other).unwrap_err();
    /// assert_eq!((error.kind(), &*error.to_string()), (ErrorKind::Other, "invalid digit found in string"));
    /// ```
    pub fn other(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Other, cause.to_string())
    }

    pub(crate) fn uncompilable(kernel: &str, cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Compile, format!("cannot compile kernel `{kernel}`: {cause}"))
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Report { kind, message: message.into(), finding: None }))
    }

    pub(crate) fn diagnosed(kind: ErrorKind, finding: Finding) -> Self {
        Self(Arc::new(Report { kind, message: finding.to_string(), finding: Some(doctor::Finding(finding)) }))
    }

    /// As a fault of the set-up.
    pub(crate) fn diagnosis(&self) -> Finding {
        self.finding()
            .map_or_else(|| cuprous_cuda::diagnosis::failed(self.to_string()), |finding| finding.0.clone())
    }

    /// A mismatch that names the line which called into cuprous.
    #[track_caller]
    pub(crate) fn mismatch(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Mismatch, format!("{message}, at {}", Location::caller()))
    }

    /// As [`Self::mismatch`], for a fault in the numbers.
    #[track_caller]
    pub(crate) fn numerical(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Numerical, format!("{message}, at {}", Location::caller()))
    }

    /// As [`Self::mismatch`], for an option.
    #[track_caller]
    pub(crate) fn setting(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidSetting, format!("{message}, at {}", Location::caller()))
    }

    /// If it is [`Self::numerical`], names `line` in place of the caller, which ran later and inside cuprous.
    pub(crate) fn blaming(self, line: &Location) -> Self {
        match self.0.message.rsplit_once(", at ").filter(|_| self.kind() == ErrorKind::Numerical) {
            Some((fault, _)) => Self::new(ErrorKind::Numerical, format!("{fault}, at {line}")),
            None => self,
        }
    }

    /// The class of this error.
    ///
    /// ```
    /// use cuprous::{ErrorKind, prelude::*};
    ///
    /// let error = Array::from_slice(&Device::auto()?, 3, &[1, 2]).unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Mismatch);
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The code, the cause and the fix, if this is a fault of the set-up that cuprous knows.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// if let Some(finding) = Device::cuda(0).err().as_ref().and_then(cuprous::Error::finding) {
    ///     eprintln!("{}: {}", finding.code(), finding.fix());
    /// }
    /// let mismatch = Array::from_slice(&Device::cpu(), 3, &[1, 2]).unwrap_err();
    /// assert!(mismatch.finding().is_none());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn finding(&self) -> Option<&doctor::Finding> {
        self.0.finding.as_ref()
    }
}

/// A `From` impl would put the internal type into the public API.
pub(crate) fn driver(error: cuprous_cuda::Error) -> Error {
    use cuprous_cuda::Error::*;
    let kind = match error {
        Setup(finding) => return Error::diagnosed(ErrorKind::Driver, *finding),
        Toolkit(finding) => return Error::diagnosed(ErrorKind::Toolkit, *finding),
        _ if error.is_out_of_memory() => ErrorKind::OutOfMemory,
        Library { .. } | Unsupported { .. } | TooLarge { .. } => ErrorKind::Library,
        _ => ErrorKind::Driver,
    };
    Error::new(kind, error.to_string())
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
