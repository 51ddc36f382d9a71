//! Which device to use, and which PTX to write for it.

use std::env;
use std::ffi::OsStr;
use std::sync::Once;

use cuprous_compiler::ptx::Target;
use cuprous_cuda::{CudaVersion, Driver, Gpu, Properties};

use super::queue::Hardware;
use super::{Device, notify};
use crate::error::driver;
use crate::{Error, ErrorKind, Result};

pub(super) const DEVICE_VARIABLE: &str = "CUPROUS_DEVICE";
pub(super) const TARGET_VARIABLE: &str = "CUPROUS_PTX_TARGET";

#[derive(Debug, PartialEq)]
enum Request {
    Cpu,
    Checked,
    Cuda(usize),
}

/// The value of a variable. An empty one counts as unset.
pub(super) fn setting(name: &str) -> Option<std::ffi::OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

pub(super) fn auto() -> Result<Device> {
    match setting(DEVICE_VARIABLE).as_deref().map(parse).transpose()? {
        Some(Request::Cpu) => Ok(Device::cpu()),
        Some(Request::Checked) => Ok(Device::checked()),
        Some(Request::Cuda(ordinal)) => Device::cuda(ordinal),
        None => Device::cuda(0).or_else(|cause| {
            static NOTICE: Once = Once::new();
            if cause.kind() == ErrorKind::InvalidSetting {
                return Err(cause);
            }
            NOTICE.call_once(|| notify(format_args!("running on the CPU, since {cause}")));
            Ok(Device::cpu())
        }),
    }
}

fn parse(value: &OsStr) -> Result<Request> {
    let request = match value.to_string_lossy().trim().to_ascii_lowercase().as_str() {
        "cpu" => Some(Request::Cpu),
        "checked" => Some(Request::Checked),
        "cuda" => Some(Request::Cuda(0)),
        other => other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(Request::Cuda),
    };
    let message = || {
        format!(
            "{DEVICE_VARIABLE} is {value:?}, which is no device: set it to cuda, cuda:N, cpu or checked, or unset it"
        )
    };
    request.ok_or_else(|| Error::new(ErrorKind::InvalidSetting, message()))
}

pub(super) fn gpu(ordinal: usize) -> Result<Hardware> {
    let loaded = Driver::get().map_err(driver)?;
    let target = target(loaded.version(), &loaded.properties(ordinal).map_err(driver)?)?;
    Ok(Hardware::Cuda { gpu: Gpu::open(ordinal).map_err(driver)?, target })
}

pub(super) fn target(cuda: CudaVersion, gpu: &Properties) -> Result<Target> {
    let newest = |capability| Target::choose((cuda.major, cuda.minor), capability);
    let best = newest(gpu.capability).ok_or_else(|| {
        let (name, (major, minor)) = (&gpu.name, gpu.capability);
        let message =
            format!("the {name} has compute capability {major}.{minor}, and cuprous needs 3.5 or later");
        Error::new(ErrorKind::Driver, message)
    })?;
    let Some(name) = setting(TARGET_VARIABLE) else { return Ok(best) };
    let runs = |target: &Target| {
        target.capability() <= gpu.capability && newest(target.capability()) == Some(*target)
    };
    name.to_str().and_then(Target::from_name).filter(runs).ok_or_else(|| {
        let message = format!(
            "{TARGET_VARIABLE} is {name:?}, but this GPU and driver run targets from sm_35 to {best}"
        );
        Error::new(ErrorKind::InvalidSetting, message)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variable_names_a_device_or_is_refused() {
        let parsed = |text: &str| parse(text.as_ref()).map_err(|error| error.to_string());
        assert_eq!(parsed("cpu"), Ok(Request::Cpu));
        assert_eq!(parsed("checked"), Ok(Request::Checked));
        assert_eq!(parsed("CUDA "), Ok(Request::Cuda(0)));
        assert_eq!(parsed("cuda:3"), Ok(Request::Cuda(3)));
        let refusal = r#"CUPROUS_DEVICE is "cuda:-1", which is no device: set it to cuda, cuda:N, cpu or checked, or unset it"#;
        assert_eq!(parsed("cuda:-1"), Err(refusal.into()));
    }
}
