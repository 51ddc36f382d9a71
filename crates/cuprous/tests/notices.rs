//! What cuprous says on stderr. Each test runs this binary again, and reads what that process says.

use std::env;
use std::process::Command;

use cuprous::prelude::*;

/// Runs `body` in a process of its own, with `CUPROUS_DEVICE` set so, and gives cuprous's lines there.
/// In that process it gives nothing. `test` is the name of the caller.
fn notices(test: &str, device: &str, body: fn() -> cuprous::Result<()>) -> Option<Vec<String>> {
    if env::var_os("IS_CHILD").is_some() {
        body().unwrap();
        return None;
    }
    let variables = [("IS_CHILD", "1"), ("CUPROUS_DEVICE", device), ("CUDA_VISIBLE_DEVICES", "-1")];
    let output =
        Command::new(env::current_exe().unwrap()).args(["--exact", test]).envs(variables).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    Some(String::from_utf8_lossy(&output.stderr).lines().map(str::to_owned).collect())
}

#[test]
fn a_move_to_the_cpu_is_announced_once_with_its_cause() {
    let twice = || Device::auto().and(Device::auto()).map(|dev| assert!(!dev.is_gpu()));
    let Some(lines) = notices("a_move_to_the_cpu_is_announced_once_with_its_cause", "", twice) else {
        return;
    };
    let [line] = &lines[..] else { panic!("{lines:?}") };
    assert!(line.starts_with("cuprous: running on the CPU, since ") && line.contains("; "), "{line}");
}

#[test]
fn a_gpu_that_was_asked_for_is_not_replaced() {
    let refused = || {
        assert_eq!(Device::auto().unwrap_err().kind(), cuprous::ErrorKind::Driver);
        assert!(cuprous::versioninfo().contains("\nno GPU: "));
        Ok(())
    };
    assert!(
        notices("a_gpu_that_was_asked_for_is_not_replaced", "cuda", refused)
            .is_none_or(|lines| lines.is_empty())
    );
}

#[test]
fn only_an_error_that_nobody_collects_is_printed() {
    let fail_twice = || {
        let zero = Array::<i32>::zeros(&Device::auto()?, 1)?;
        assert!((1 / &zero).item().is_err());
        (2 / &zero).eval().map(drop)
    };
    let Some(lines) = notices("only_an_error_that_nobody_collects_is_printed", "cpu", fail_twice) else {
        return;
    };
    let [line] = &lines[..] else { panic!("{lines:?}") };
    assert!(
        line.starts_with("cuprous: an error was never collected: ") && line.contains("divide 2 by zero"),
        "{line}"
    );
}
