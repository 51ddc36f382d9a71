//! Each case is written once, and runs on the CPU, the checked CPU and the GPU. With no GPU, its third shows
//! as ignored.

use cuprous::{Device, Result};
use libtest_mimic::{Arguments, Trial};

/// A test, with its name.
pub(crate) type Case = (&'static str, fn(&Device) -> Result<()>);

/// Lists a module's cases. One that is left out is a `dead_code` warning.
macro_rules! cases {
    ($($name:ident),* $(,)?) => {
        pub(crate) const CASES: &[crate::harness::Case] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
pub(crate) use cases;

pub(crate) fn run(modules: &[&[Case]]) {
    let gpu = Device::cuda(0);
    if let Err(cause) = &gpu {
        eprintln!("The GPU's tests are ignored, since {cause}");
    }
    let mut trials = Vec::new();
    for &(path, case) in modules.iter().copied().flatten() {
        let name = path.split_once("::").map_or(path, |(_, name)| name);
        // Each gets a queue of its own, so that one's failed kernel is not another's error.
        let run = move |dev: Result<Device>| Ok(dev.and_then(|dev| case(&dev).and_then(|()| dev.sync()))?);
        trials.push(Trial::test(format!("cpu::{name}"), move || run(Ok(Device::cpu()))));
        trials.push(Trial::test(format!("checked::{name}"), move || run(Ok(Device::checked()))));
        trials.push(
            Trial::test(format!("cuda::{name}"), move || run(Device::cuda(0)))
                .with_ignored_flag(gpu.is_err()),
        );
    }
    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    drop(gpu);
    conclusion.exit();
}

/// The message of the error that `result` must be.
#[track_caller]
pub(crate) fn message<T>(result: Result<T>) -> String {
    result.err().expect("expected an error").to_string()
}
