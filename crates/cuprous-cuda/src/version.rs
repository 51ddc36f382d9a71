//! CUDA version numbers.

use std::fmt;

/// The newest CUDA release that a driver supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CudaVersion {
    /// The 12 of 12.4.
    pub major: u32,
    /// The 4 of 12.4.
    pub minor: u32,
}

impl CudaVersion {
    pub(crate) const OLDEST_SUPPORTED: Self = Self { major: 11, minor: 0 };

    /// The driver reports `1000 * major + 10 * minor`.
    pub(crate) fn decode(encoded: i32) -> Self {
        let encoded = u32::try_from(encoded).unwrap_or(0);
        Self { major: encoded / 1000, minor: encoded % 1000 / 10 }
    }
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_the_drivers_number() {
        for (encoded, text) in
            [(10020, "10.2"), (11080, "11.8"), (13000, "13.0"), (14110, "14.11"), (-1, "0.0")]
        {
            assert_eq!(CudaVersion::decode(encoded).to_string(), text);
        }
    }

    #[test]
    fn orders_by_major_then_minor() {
        assert!(CudaVersion::decode(10020) < CudaVersion::OLDEST_SUPPORTED);
        assert!(CudaVersion::decode(12090) < CudaVersion::decode(12100));
    }
}
