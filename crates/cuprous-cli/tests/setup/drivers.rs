//! Drivers and GPUs of every age and state, on any system.

use std::fs;

use crate::cases;
use crate::machine::{CARD, DRIVER, DRIVER_FOLDER, MOCK, Machine};

cases! {
    [] {
        a_gpu_works_natively,
        a_newer_gpu_runs_through_the_newest_known_target,
        an_old_gpu_gets_one_warning,
        too_old_a_driver_or_gpu,
        one_gpu_of_several_is_enough,
        a_missing_function_costs_only_its_feature,
        an_unknown_status_is_shown,
        a_card_without_a_driver_and_no_card,
        a_damaged_driver,
        hidden_gpus,
        fabric_modes_and_mig,
        a_missing_or_disabled_compiler,
        only_a_launch_proves_a_gpu,
        a_driver_that_crashes,
        a_driver_that_hangs,
        settings_that_lead_away_from_the_gpu,
    }
    [Wheels] { listing_opens_no_gpu }
}

pub(crate) fn without_driver(machine: &mut Machine) -> &mut Machine {
    if cfg!(unix) {
        machine.delete("proc").delete("dev").delete(&format!("{CARD}/driver"));
    }
    machine.delete(DRIVER_FOLDER)
}

fn a_gpu_works_natively(machine: &mut Machine) {
    machine.doctor("", true, &[]);
    machine.run("doctor --json");
    machine.program("devices");
    machine.program("kernels");
}

fn a_newer_gpu_runs_through_the_newest_known_target(machine: &mut Machine) {
    machine.set("MOCK_GPUS", "120").doctor("", true, &[]);
    machine.set("MOCK_CUDA", "12060").doctor("", true, &["partly-supported"]);
    machine.set("MOCK_GPUS", "140,140").set("MOCK_CUDA", "15020").doctor("", true, &["partly-supported"]);
    assert_eq!(machine.program("devices").matches("partly supported").count(), 1);
}

fn an_old_gpu_gets_one_warning(machine: &mut Machine) {
    machine.set("MOCK_GPUS", "35").set("MOCK_CUDA", "11040");
    assert_eq!(machine.program("devices").matches("partly supported").count(), 1);
}

fn too_old_a_driver_or_gpu(machine: &mut Machine) {
    machine.set("MOCK_CUDA", "10020").fails_with("driver-too-old");
    machine.set("MOCK_CUDA", "11000").set("MOCK_GPUS", "30").fails_with("gpu-too-old");
}

fn one_gpu_of_several_is_enough(machine: &mut Machine) {
    machine.set("MOCK_GPUS", "30,80,80,80,80,80,80,80").doctor("", true, &["gpu-too-old"]);
    machine.program("devices");
}

fn a_missing_function_costs_only_its_feature(machine: &mut Machine) {
    let mut driver = MOCK.clone();
    for (name, works) in [("cuMemPoolCreate", true), ("cuStreamCreate", false)] {
        // Changing the last letter keeps a DLL's exports in order.
        while let Some(start) = driver.windows(name.len()).position(|bytes| bytes == name.as_bytes()) {
            driver[start + name.len() - 1] += 1;
        }
        machine.write(&format!("{DRIVER_FOLDER}/{DRIVER}"), &driver);
        assert_eq!(machine.program("kernels").contains("launched"), works);
    }
}

fn an_unknown_status_is_shown(machine: &mut Machine) {
    machine.set("MOCK_cuInit", "12345").fails_with("driver-failed");
}

fn a_card_without_a_driver_and_no_card(machine: &mut Machine) {
    // A laptop may have turned its card off.
    let mut laptop = Machine::working();
    if cfg!(unix) {
        laptop.delete("proc");
    }
    machine.note(&laptop.delete(CARD).set("MOCK_cuInit", "100").fails_with("no-card").transcript());
    without_driver(machine).fails_with("no-driver");
    // The sound function of a card is no GPU.
    machine.write(&format!("{CARD}/class"), "0x040300").fails_with("no-card");
    machine.delete("sys").fails_with("no-driver");
}

fn a_damaged_driver(machine: &mut Machine) {
    machine.write(&format!("{DRIVER_FOLDER}/{DRIVER}"), "").fails_with("driver-broken");
}

fn hidden_gpus(machine: &mut Machine) {
    for (gpus, value) in [("90", ""), ("90", "-1"), ("90,90", "\"0,1\""), ("90,90", "2,0")] {
        machine.set("MOCK_GPUS", gpus).set("CUDA_VISIBLE_DEVICES", value).fails_with("gpus-hidden");
    }
    // A good value is not to blame.
    machine.set("CUDA_VISIBLE_DEVICES", "1").set("MOCK_cuInit", "100").fails_with("no-gpu");
    machine.set("MOCK_nvmlInit_v2", "9").set("CUDA_VISIBLE_DEVICES", "0").fails_with("no-gpu");
}

fn fabric_modes_and_mig(machine: &mut Machine) {
    machine.set("MOCK_cuDevicePrimaryCtxRetain", "2").fails_with("gpu-full");
    machine.set("MOCK_cuDevicePrimaryCtxRetain", "46").fails_with("gpu-busy");
    machine.set("MOCK_MODE", "exclusive").fails_with("gpu-exclusive");
    machine.set("MOCK_MODE", "prohibited").fails_with("gpu-prohibited");
    machine.set("MOCK_MODE", "mig").set("MOCK_cuInit", "100").fails_with("mig-without-instance");
    machine.set("CUDA_VISIBLE_DEVICES", "GPU-8932f937").fails_with("mig-without-instance");
    machine.set("MOCK_cuInit", "802").fails_with("no-fabric-manager");
}

fn listing_opens_no_gpu(machine: &mut Machine) {
    machine
        .set("MOCK_GPUS", "90,30")
        .set_path("MOCK_LOG", "log")
        .set("HTTPS_PROXY", "http://me:secret@proxy.invalid:3128");
    machine.run("info");
    assert!(!machine.path("log").exists());
    machine.doctor("", true, &["gpu-too-old"]);
    assert!(fs::read_to_string(machine.path("log")).unwrap().starts_with("context"));
    without_driver(machine).run("info");
}

fn a_missing_or_disabled_compiler(machine: &mut Machine) {
    machine.set("CUDA_DISABLE_PTX_JIT", "1").fails_with("jit-disabled");
    machine.unset("CUDA_DISABLE_PTX_JIT").set("MOCK_cuModuleLoadDataEx", "221").fails_with("jit-missing");
}

fn only_a_launch_proves_a_gpu(machine: &mut Machine) {
    machine.set("MOCK_cuLaunchKernel", "skip").doctor("", false, &["driver-failed"]);
    machine.program("devices");
}

fn a_driver_that_crashes(machine: &mut Machine) {
    // Whether a core is dumped, and what an emulator adds, depend on the real machine.
    let quiet = |text: &[u8]| String::from_utf8_lossy(text).replace(" (core dumped)", "");
    let second_fails =
        machine.set("MOCK_GPUS", "90,90").set("MOCK_CRASH_ON", "1").command("doctor --").output().unwrap();
    assert!(
        machine.note(&quiet(&second_fails.stdout)).transcript().contains("A GPU works")
            && second_fails.status.success()
    );
    for (function, arguments, status) in
        [("cuLaunchKernel", "doctor --json", 1), ("cuInit", "doctor", 1), ("cuInit", "info", 0)]
    {
        let output = machine.set(&format!("MOCK_{function}"), "crash").command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        machine.note(&quiet(&output.stdout));
    }
}

fn a_driver_that_hangs(machine: &mut Machine) {
    machine.set("MOCK_cuInit", "hang").doctor(" --timeout 6", false, &["driver-hung"]);
}

fn settings_that_lead_away_from_the_gpu(machine: &mut Machine) {
    for (value, code) in [("cpu", "cpu-chosen"), ("gpu", "bad-setting"), ("cuda:1", "bad-setting")] {
        machine.set("CUPROUS_DEVICE", value).doctor("", true, &[code]);
    }
    machine.set("CUPROUS_PTX_TARGET", "sm_100").doctor("", false, &["bad-setting"]);
}
