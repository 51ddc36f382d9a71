//! Each case is written once, and runs on the CPU, the checked CPU and the GPU. With no GPU, its third shows
//! as ignored.

mod archives;
mod arrays;
mod assembler;
mod cooperation;
mod failures;
mod files;
mod kernels;
mod language;
mod maths;
mod optimiser;
mod printing;
mod properties;
mod reductions;

use cuprous::{Device, Result};
use libtest_mimic::{Arguments, Trial};

/// A test, with its name.
type Case = (&'static str, fn(&Device) -> Result<()>);

/// Lists a module's cases. One that is left out is a `dead_code` warning.
macro_rules! cases {
    ($($name:ident),* $(,)?) => {
        pub(crate) const CASES: &[crate::Case] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
use cases;

const MODULES: &[&[Case]] = &[
    archives::CASES,
    arrays::assignment::CASES,
    arrays::casts::CASES,
    arrays::creation::CASES,
    arrays::errors::CASES,
    arrays::fusion::CASES,
    arrays::operators::CASES,
    arrays::views::CASES,
    assembler::CASES,
    cooperation::CASES,
    cooperation::atomics::CASES,
    cooperation::collectives::CASES,
    cooperation::meetings::CASES,
    failures::CASES,
    files::CASES,
    kernels::CASES,
    kernels::inspection::CASES,
    kernels::messages::CASES,
    kernels::raw::CASES,
    language::CASES,
    language::closures::CASES,
    language::crates::CASES,
    language::lookup::CASES,
    language::standard::CASES,
    language::traits::CASES,
    language::types::CASES,
    language::numbers::CASES,
    maths::CASES,
    maths::complex::CASES,
    maths::fast::CASES,
    optimiser::CASES,
    printing::CASES,
    properties::CASES,
    reductions::schedules::CASES,
    reductions::values::CASES,
];

fn main() {
    let gpu = Device::cuda(0);
    if let Err(cause) = &gpu {
        eprintln!("The GPU's tests are ignored, since {cause}");
    }
    let mut trials = Vec::new();
    for &(path, case) in MODULES.iter().copied().flatten() {
        let name = path.trim_start_matches("devices::");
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
fn message<T>(result: Result<T>) -> String {
    result.err().expect("expected an error").to_string()
}
