//! What a GPU that works may still lack.

use std::sync::Mutex;

use cuprous_compiler::ptx::Target;
use cuprous_cuda::Finding;

use super::{Device, lock, notify};

/// If the device is a GPU that is only partly supported.
pub(crate) fn limits(device: &Device) -> Option<Finding> {
    let gpu = device.0.hardware.gpu()?;
    let (properties, cuda) = (gpu.properties(), gpu.driver().version());
    let (name, capability) = (&properties.name, properties.capability);
    let target = Target::choose((cuda.major, cuda.minor), capability)?;
    let is_known = Target::all().any(|target| target.capability() == capability);
    let newer = if is_known { "its driver" } else { "this version of cuprous" };
    let behind = format!(
        "it is newer than {newer}, so kernels are written for {target}, and NVIDIA's libraries may fail"
    );
    let limits = [
        (target.capability() != capability, behind.as_str()),
        (capability < (5, 0), "cuDNN does not run on it"),
        (!properties.has_cooperative_launch, "kernels cannot call `grid::sync`"),
        (!gpu.has_pool(), "it has no memory pool, so freeing an array waits for the GPU"),
    ];
    let limits: Vec<&str> = limits.into_iter().filter_map(|(holds, limit)| holds.then_some(limit)).collect();
    let fix = match () {
        _ if limits.is_empty() => return None,
        _ if !is_known => "all else works, and a later cuprous may know it",
        _ if capability >= (6, 0) => "all else works, and a newer driver may help",
        _ => "all else works",
    };
    let (major, minor) = capability;
    let cause = format!(
        "the {name}, of compute capability {major}.{minor}, is only partly supported: {}",
        limits.join("; ")
    );
    Some(Finding::new("partly-supported", cause, fix))
}

/// Several GPUs of one kind share a warning.
pub(super) fn warn_once(device: &Device) {
    static SAID: Mutex<Vec<Finding>> = Mutex::new(Vec::new());
    let mut said = lock(&SAID);
    if let Some(finding) = limits(device).filter(|finding| !said.contains(finding)) {
        notify(format_args!("{finding}"));
        said.push(finding);
    }
}
