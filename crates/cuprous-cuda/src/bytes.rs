//! Sizes, as people read them.

use std::fmt;

/// Prints as `512 bytes` or `1.50 GiB`.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub usize);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let power = self.0.max(1).ilog(1024);
        match power.checked_sub(1).map(|n| ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][n as usize]) {
            Some(unit) => write!(f, "{:.2} {unit}", self.0 as f64 / 1024f64.powi(power as i32)),
            None => write!(f, "{} bytes", self.0),
        }
    }
}
