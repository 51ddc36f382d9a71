//! CUDA's major versions, and which of them suit a machine.

use std::fmt;

use crate::{CudaVersion, Driver};

/// A compute capability.
type Capability = (u32, u32);

/// A generation of the libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Major {
    Cuda11,
    Cuda12,
    Cuda13,
}

impl Major {
    /// The newest first.
    pub const ALL: [Self; 3] = [Self::Cuda13, Self::Cuda12, Self::Cuda11];

    /// The 12 of CUDA 12.
    pub fn number(self) -> u32 {
        self.pinned().major
    }

    /// The release that the pinned wheels are from.
    pub(super) fn pinned(self) -> CudaVersion {
        let (major, minor) = match self {
            Self::Cuda11 => (11, 8),
            Self::Cuda12 => (12, 9),
            Self::Cuda13 => (13, 0),
        };
        CudaVersion { major, minor }
    }

    fn oldest_gpu(self) -> Capability {
        match self {
            Self::Cuda11 => (3, 5),
            Self::Cuda12 => (5, 0),
            Self::Cuda13 => (7, 5),
        }
    }
}

/// What the libraries have to run on.
pub(super) struct Hardware {
    driver: CudaVersion,
    oldest: Capability,
    newest: Capability,
}

impl Hardware {
    /// The driver, and all the GPUs that cuprous can use.
    pub(super) fn here() -> Option<Self> {
        let driver = Driver::get().ok()?;
        let gpus = (0..driver.gpu_count().ok()?).filter_map(|ordinal| driver.properties(ordinal).ok());
        let gpus: Vec<_> =
            gpus.map(|gpu| gpu.capability).filter(|&gpu| gpu >= Major::Cuda11.oldest_gpu()).collect();
        Some(Self { driver: driver.version(), oldest: *gpus.iter().min()?, newest: *gpus.iter().max()? })
    }

    /// The newest that the driver and every GPU can run.
    pub(super) fn best(&self) -> Major {
        Major::ALL.into_iter().find(|&major| self.runs(major)).unwrap_or(Major::Cuda11)
    }

    fn runs(&self, major: Major) -> bool {
        major.number() <= self.driver.major && major.oldest_gpu() <= self.oldest
    }

    /// Whether that `release` runs here, and knows the newest GPU as well as our own wheels do.
    pub(super) fn accepts(&self, major: Major, release: CudaVersion) -> bool {
        let (first_major, minor) = match self.newest.0 {
            // Earlier libraries lack routines that we call, and have faults in others.
            ..=8 => (11, 3),
            9 => (11, 8),
            10 | 12 => (12, 8),
            _ => (13, 0),
        };
        self.runs(major) && release >= CudaVersion { major: first_major, minor }.min(self.best().pinned())
    }
}

impl fmt::Display for Hardware {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { driver, oldest, newest } = self;
        write!(f, "a driver for CUDA {driver} with compute capability {}.{}", oldest.0, oldest.1)?;
        if newest == oldest { Ok(()) } else { write!(f, " to {}.{}", newest.0, newest.1) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn driver_and_gpus_choose_together() {
        let version = |(major, minor)| CudaVersion { major, minor };
        // The driver, the oldest and newest GPU, the best major, and the releases that are accepted.
        let cases = [
            ((11, 4), (3, 5), (3, 5), 11, "11.4 11.8"),
            ((12, 2), (8, 6), (8, 6), 12, "11.4 11.8 12.2 12.8"),
            ((13, 0), (7, 0), (7, 0), 12, "11.4 11.8 12.2 12.8"),
            ((13, 0), (9, 0), (9, 0), 13, "11.8 12.2 12.8 13.0"),
            ((13, 0), (6, 1), (12, 0), 12, "12.8"),
            ((15, 0), (14, 0), (14, 0), 13, "13.0"),
        ];
        for (driver, oldest, newest, best, accepted) in cases {
            let hardware = Hardware { driver: version(driver), oldest, newest };
            let releases = [(11, 2), (11, 4), (11, 8), (12, 2), (12, 8), (13, 0)].map(version).into_iter();
            let suits =
                |release: &CudaVersion| hardware.accepts(Major::ALL[13 - release.major as usize], *release);
            let found: Vec<String> = releases.filter(suits).map(|release| release.to_string()).collect();
            assert_eq!((hardware.best().number(), found.join(" ").as_str()), (best, accepted), "{hardware}");
        }
    }
}
