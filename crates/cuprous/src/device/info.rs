use std::env::consts::{ARCH, OS};

use cuprous_cuda::Driver;

use super::choice::{self, DEVICE_VARIABLE, TARGET_VARIABLE};
use super::executable::DUMP_VARIABLE;

/// Describes the installation: cuprous, the driver, each GPU, and the variables that matter.
/// Where something is missing or broken, it says why.
///
/// ```
/// println!("{}", cuprous::versioninfo());
/// ```
pub fn versioninfo() -> String {
    let mut lines = vec![format!("cuprous {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION"))];
    if let Err(cause) = describe_driver(&mut lines) {
        lines.push(format!("no GPU: {cause}"));
    }
    for name in [DEVICE_VARIABLE, TARGET_VARIABLE, DUMP_VARIABLE, "CUDA_VISIBLE_DEVICES"] {
        lines.extend(std::env::var_os(name).map(|value| format!("{name}={value:?}")));
    }
    lines.join("\n")
}

fn describe_driver(lines: &mut Vec<String>) -> cuprous_cuda::Result<()> {
    let driver = Driver::get()?;
    lines.push(format!("driver: CUDA {}, from {}", driver.version(), driver.location().display()));
    for ordinal in 0..driver.gpu_count()? {
        let gpu = driver.properties(ordinal)?;
        let ((major, minor), gibibytes) = (gpu.capability, gpu.memory_bytes as f64 / f64::from(1 << 30));
        let target = match choice::target(driver.version(), &gpu) {
            Ok(target) => format!("PTX {}.{} for {target}", target.isa().0, target.isa().1),
            Err(cause) => cause.to_string(),
        };
        lines.push(format!(
            "cuda:{ordinal}: {}, capability {major}.{minor}, {gibibytes:.1} GiB, {target}",
            gpu.name
        ));
    }
    Ok(())
}
