//! The driver's status codes.

use std::ffi::{CStr, c_char};
use std::{fmt, ptr};

use crate::Result;
use crate::api::Api;

/// A `CUresult`. It is an integer, as a newer driver may return codes that are unknown here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Status(pub i32);

impl Status {
    pub(crate) const SUCCESS: Self = Self(0);
    pub(crate) const INVALID_VALUE: Self = Self(1);
    pub(crate) const OUT_OF_MEMORY: Self = Self(2);
    pub(crate) const DEINITIALIZED: Self = Self(4);
    pub(crate) const STUB_LIBRARY: Self = Self(34);
    pub(crate) const DEVICE_UNAVAILABLE: Self = Self(46);
    pub(crate) const NO_DEVICE: Self = Self(100);
    pub(crate) const JIT_COMPILER_NOT_FOUND: Self = Self(221);
    pub(crate) const UNSUPPORTED_PTX_VERSION: Self = Self(222);
    pub(crate) const JIT_COMPILATION_DISABLED: Self = Self(223);
    pub(crate) const NOT_FOUND: Self = Self(500);
    pub(crate) const NOT_READY: Self = Self(600);
    pub(crate) const PEER_ACCESS_ALREADY_ENABLED: Self = Self(704);
    pub(crate) const TOO_MANY_PEERS: Self = Self(711);
    pub(crate) const NOT_SUPPORTED: Self = Self(801);
    pub(crate) const SYSTEM_NOT_READY: Self = Self(802);
    pub(crate) const SYSTEM_DRIVER_MISMATCH: Self = Self(803);
    pub(crate) const COMPAT_NOT_SUPPORTED_ON_DEVICE: Self = Self(804);
    pub(crate) const UNKNOWN: Self = Self(999);

    /// Whether the context is lost, so that every later call fails in the same way.
    pub fn is_sticky(self) -> bool {
        matches!(self.0, 214 | 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911)
    }

    fn ask_driver(self, query: unsafe fn(&Api, Status, *mut *const c_char) -> Result<()>) -> Option<String> {
        let mut text = ptr::null();
        // SAFETY: both queries take any code, and work before `cuInit`.
        unsafe { query(Api::if_loaded()?, self, &mut text) }.ok()?;
        // SAFETY: the driver returns a static, terminated string.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
    }

    fn describe(self, name: Option<String>, text: Option<String>) -> String {
        let code = self.0;
        let mut description = match (name, text) {
            (Some(name), Some(text)) => format!("{name} ({code}): {text}"),
            (Some(name), None) => format!("{name} ({code})"),
            (None, _) => format!("CUDA error {code}"),
        };
        if self.is_sticky() {
            description +=
                "; earlier work on the GPU may be the cause, and the process must restart to use it again";
        }
        description
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.describe(self.ask_driver(Api::cuGetErrorName), self.ask_driver(Api::cuGetErrorString)),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_code_has_the_drivers_words() {
        assert_eq!(
            Status(1).describe(Some("CUDA_ERROR_INVALID_VALUE".into()), Some("invalid argument".into())),
            "CUDA_ERROR_INVALID_VALUE (1): invalid argument"
        );
    }

    #[test]
    fn an_unknown_code_is_shown() {
        assert_eq!(Status(54321).to_string(), "CUDA error 54321");
        assert_eq!(Status(-1).to_string(), "CUDA error -1");
    }

    #[test]
    fn a_sticky_code_asks_for_a_restart() {
        assert_eq!(
            Status(700).describe(None, None),
            "CUDA error 700; earlier work on the GPU may be the cause, and the process must restart to use it again"
        );
        assert!([2, 218, 222, 701, 720].iter().all(|&code| !Status(code).is_sticky()));
    }
}
