//! Which device to use, and which PTX to write for it.

use std::ffi::OsStr;
use std::sync::Once;

use cuprous_compiler::ptx::Target;
use cuprous_cuda::system::setting;
use cuprous_cuda::{CudaVersion, Driver, Finding, Gpu, Properties};

use super::queue::Hardware;
use super::{Device, notify};
use crate::error::driver;
use crate::{Error, ErrorKind, Result};

pub(crate) const DEVICE_VARIABLE: &str = "CUPROUS_DEVICE";
pub(crate) const TARGET_VARIABLE: &str = "CUPROUS_PTX_TARGET";

#[derive(Debug, PartialEq)]
enum Request {
    Cpu,
    Checked,
    Cuda(usize),
}

fn request() -> Result<Option<Request>> {
    setting(DEVICE_VARIABLE).as_deref().map(parse).transpose()
}

pub(super) fn auto() -> Result<Device> {
    match request()? {
        Some(Request::Cpu) => Ok(Device::cpu()),
        Some(Request::Checked) => Ok(Device::checked()),
        Some(Request::Cuda(ordinal)) => Device::cuda(ordinal),
        None => {
            static NOTICE: Once = Once::new();
            let cause = match Device::cuda(0) {
                Err(cause) if matches!(cause.kind(), ErrorKind::Driver | ErrorKind::OutOfMemory) => cause,
                first => return first,
            };
            let other = later_ordinals().find_map(|ordinal| Device::cuda(ordinal).ok());
            let place = other.as_ref().map_or("the CPU".into(), Device::to_string);
            NOTICE.call_once(|| notify(format_args!("running on {place}, since {cause}")));
            Ok(other.unwrap_or_else(Device::cpu))
        }
    }
}

/// The first GPU may be an old one for the screen, or another job's.
fn later_ordinals() -> std::ops::Range<usize> {
    1..Driver::get().and_then(Driver::gpu_count).unwrap_or(0)
}

/// Whether a GPU works, or the reason why not. It compiles and runs a small kernel on the GPU that `CUPROUS_DEVICE`
/// names, or else on each until one works.
///
/// ```
/// if let Err(reason) = cuprous::functional() {
///     eprintln!("no GPU: {reason}");
/// }
/// ```
pub fn functional() -> Result<()> {
    let works = |ordinal| Device::quiet_cuda(ordinal)?.try_kernel();
    match request()? {
        Some(Request::Cuda(ordinal)) => works(ordinal),
        _ => works(0).or_else(|cause| later_ordinals().find_map(|ordinal| works(ordinal).ok()).ok_or(cause)),
    }
}

/// Why [`Device::auto`] would not take one of that many `gpus`.
pub(crate) fn diversion(gpus: usize) -> Option<Finding> {
    let cause =
        |effect| format!("{DEVICE_VARIABLE} is {:?}, {effect}", setting(DEVICE_VARIABLE).unwrap_or_default());
    match request() {
        Err(error) => Some(error.diagnosis()),
        Ok(Some(Request::Cpu | Request::Checked)) => Some(Finding::new(
            "cpu-chosen",
            cause("so programs run on the CPU".into()),
            "unset it to use the GPU",
        )),
        Ok(Some(Request::Cuda(ordinal))) if ordinal >= gpus => Some(Finding::new(
            "bad-setting",
            cause(format!("but the last GPU is cuda:{}", gpus - 1)),
            "name that, or unset it",
        )),
        Ok(_) => None,
    }
}

fn bad_setting(cause: String, fix: impl Into<String>) -> Error {
    Error::diagnosed(ErrorKind::InvalidSetting, Finding::new("bad-setting", cause, fix))
}

fn parse(value: &OsStr) -> Result<Request> {
    let request = match value.to_string_lossy().trim().to_ascii_lowercase().as_str() {
        "cpu" => Some(Request::Cpu),
        "checked" => Some(Request::Checked),
        "cuda" => Some(Request::Cuda(0)),
        other => other.strip_prefix("cuda:").and_then(|ordinal| ordinal.parse().ok()).map(Request::Cuda),
    };
    let cause = || format!("{DEVICE_VARIABLE} is {value:?}, which is no device");
    request.ok_or_else(|| bad_setting(cause(), "set it to cuda, cuda:N, cpu or checked, or unset it"))
}

pub(super) fn gpu(ordinal: usize) -> Result<Hardware> {
    let loaded = Driver::get().map_err(driver)?;
    let target = target(loaded.version(), &loaded.properties(ordinal).map_err(driver)?)?;
    Ok(Hardware::Cuda { gpu: Gpu::open(ordinal).map_err(driver)?, target })
}

pub(crate) fn target(cuda: CudaVersion, gpu: &Properties) -> Result<Target> {
    let newest = |capability| Target::choose((cuda.major, cuda.minor), capability);
    let best = newest(gpu.capability).ok_or_else(|| {
        let (name, (major, minor)) = (&gpu.name, gpu.capability);
        let cause = format!(
            "the {name} has compute capability {major}.{minor} (CUDA {cuda}), and cuprous needs 3.5 or later"
        );
        let fix = "use a newer GPU";
        Error::diagnosed(ErrorKind::Driver, Finding::new("gpu-too-old", cause, fix))
    })?;
    let Some(name) = setting(TARGET_VARIABLE) else { return Ok(best) };
    let runs = |target: &Target| {
        target.capability() <= gpu.capability && newest(target.capability()) == Some(*target)
    };
    name.to_str().and_then(Target::from_name).filter(runs).ok_or_else(|| {
        let cause = format!(
            "{TARGET_VARIABLE} is {name:?}, but this GPU and driver run targets from sm_35 to {best}"
        );
        bad_setting(cause, "name one of those, or unset it")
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
        let refusal = r#"CUPROUS_DEVICE is "cuda:-1", which is no device; set it to cuda, cuda:N, cpu or checked, or unset it"#;
        assert_eq!(parsed("cuda:-1"), Err(refusal.into()));
    }
}
