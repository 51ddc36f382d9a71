//! A GPU's sensors.

use std::fmt;

use cuprous_cuda::{Bytes, Readings};

use super::Device;
use crate::error::driver;
use crate::{Error, ErrorKind, Result};

/// What NVML measured on a GPU, for all processes together: see [`Device::telemetry`]. A figure is `None` where the GPU
/// or the system does not give it.
///
/// ```
/// use cuprous::prelude::*;
///
/// if let Ok(sensors) = Device::auto()?.telemetry() {
///     assert!(sensors.memory_used() <= sensors.memory_total());
///     assert!(sensors.utilisation() <= Some(1.0) && sensors.memory_utilisation() <= Some(1.0));
///     println!("{:?} of {:?} W, at {:?} °C", sensors.watts(), sensors.limit_watts(), sensors.celsius());
///     println!("{:?} and {:?} MHz", sensors.core_megahertz(), sensors.memory_megahertz());
/// }
/// # Ok::<(), cuprous::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Telemetry(Readings);

impl Device {
    /// Reads this GPU's sensors. It does not wait. The CPU gives an error, and so does a driver without NVML.
    ///
    /// ```
    /// use cuprous::prelude::*;
    ///
    /// match Device::auto()?.telemetry() {
    ///     Ok(sensors) => println!("{sensors}"),
    ///     Err(reason) => println!("{reason}"),
    /// }
    /// assert!(Device::cpu().telemetry().is_err());
    /// # Ok::<(), cuprous::Error>(())
    /// ```
    pub fn telemetry(&self) -> Result<Telemetry> {
        let refuse = |kind, cause| Error::new(kind, format!("cannot read the sensors of {self}: {cause}"));
        let gpu =
            self.0.hardware.gpu().ok_or_else(|| refuse(ErrorKind::InvalidSetting, "it is not a GPU"))?;
        let missing =
            || refuse(ErrorKind::Driver, "NVML, which comes with the driver, is missing or does not list it");
        gpu.readings().map_err(driver)?.map(Telemetry).ok_or_else(missing)
    }
}

impl Telemetry {
    /// In bytes.
    pub fn memory_used(&self) -> Option<usize> {
        self.0.used_bytes.map(|bytes| bytes as usize)
    }

    /// In bytes.
    pub fn memory_total(&self) -> Option<usize> {
        self.0.total_bytes.map(|bytes| bytes as usize)
    }

    /// The power that it draws.
    pub fn watts(&self) -> Option<f64> {
        self.0.milliwatts.map(|power| f64::from(power) / 1e3)
    }

    /// The power at which it slows down.
    pub fn limit_watts(&self) -> Option<f64> {
        self.0.limit_milliwatts.map(|power| f64::from(power) / 1e3)
    }

    /// The clock of its multiprocessors.
    pub fn core_megahertz(&self) -> Option<u32> {
        self.0.core_megahertz
    }

    /// The clock of its memory.
    pub fn memory_megahertz(&self) -> Option<u32> {
        self.0.memory_megahertz
    }

    /// For how much of about the last second any kernel ran, from 0 to 1.
    pub fn utilisation(&self) -> Option<f64> {
        self.0.kernel_percent.map(|percent| f64::from(percent) / 100.0)
    }

    /// For how much of that time its memory was read or written.
    pub fn memory_utilisation(&self) -> Option<f64> {
        self.0.memory_percent.map(|percent| f64::from(percent) / 100.0)
    }

    /// The temperature of its chip.
    pub fn celsius(&self) -> Option<u32> {
        self.0.celsius
    }
}

/// One line, of the figures that there are.
impl fmt::Display for Telemetry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let memory = self.memory_used().zip(self.memory_total());
        let parts = [
            self.0.kernel_percent.map(|percent| format!("{percent}% busy")),
            memory.map(|(used, total)| format!("{} of {} used", Bytes(used), Bytes(total))),
            self.watts().map(|watts| format!("{watts:.0} W")),
            self.core_megahertz().map(|clock| format!("{clock} MHz")),
            self.celsius().map(|celsius| format!("{celsius} °C")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
