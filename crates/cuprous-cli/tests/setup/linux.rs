//! What goes wrong between a Linux kernel and the driver's library.

use crate::cases;
use crate::drivers::without_driver;
use crate::machine::{CARD, DRIVER_FOLDER, MOCK, Machine};

cases! {
    [Linux] {
        the_module_is_not_loaded,
        another_driver_owns_the_card,
        the_module_lacks_its_library,
        an_upgrade_without_a_reboot,
        a_compat_library_comes_first,
        the_stub_comes_first,
        containers_without_gpus,
        a_container_without_compute,
        a_container_that_lost_its_devices,
        wsl_uses_its_own_library,
        unified_memory_is_missing_or_broken,
        closed_device_nodes,
        a_fork_after_the_start,
    }
}

const EPERM: &str = "1";
const EACCES: &str = "13";

fn the_module_is_not_loaded(machine: &mut Machine) {
    let secure_boot = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";
    machine.delete("proc").delete(&format!("{CARD}/driver")).set("MOCK_cuInit", "100");
    machine.write(secure_boot, [6, 0, 0, 0, 0]).fails_with("module-not-loaded");
    machine.write(secure_boot, [6, 0, 0, 0, 1]).fails_with("module-not-loaded");
}

fn another_driver_owns_the_card(machine: &mut Machine) {
    machine.delete("proc").set("MOCK_cuInit", "100");
    for owner in ["nouveau", "NovaCore", "vfio-pci"] {
        machine.link(&format!("../drivers/{owner}"), &format!("{CARD}/driver")).fails_with("other-driver");
    }
}

fn the_module_lacks_its_library(machine: &mut Machine) {
    machine.delete(DRIVER_FOLDER).fails_with("no-driver-library");
    // As on NixOS, where the loader does not know the folder.
    machine.install_driver("run/opengl-driver/lib", "580.65.06").unset("LD_LIBRARY_PATH").doctor(
        "",
        true,
        &[],
    );
}

fn an_upgrade_without_a_reboot(machine: &mut Machine) {
    machine
        .install_driver(DRIVER_FOLDER, "580.95.05")
        .set("MOCK_cuInit", "803")
        .fails_with("driver-mismatch");
    // On a GeForce card the same cause gives another status.
    machine.set("MOCK_cuInit", "804").fails_with("driver-mismatch");
    machine
        .install_driver("run/opengl-driver/lib", "580.95.05")
        .unset("LD_LIBRARY_PATH")
        .fails_with("driver-mismatch");
    machine.write(".dockerenv", "").fails_with("driver-mismatch");
    machine.unset("MOCK_cuInit").set("CUDA_VISIBLE_DEVICES", "").fails_with("gpus-hidden");
}

fn a_compat_library_comes_first(machine: &mut Machine) {
    machine.install_driver("usr/local/cuda/compat", "590.44.01").doctor("", true, &[]);
    for status in ["803", "804"] {
        machine.set("MOCK_cuInit", status).fails_with("compat-library");
    }
    machine.install_driver("conda/cuda-compat", "590.44.01").fails_with("compat-library");
}

fn the_stub_comes_first(machine: &mut Machine) {
    let stub = "usr/local/cuda/lib64/stubs/libcuda.so.1";
    machine.write(stub, &*MOCK).put_first("usr/local/cuda/lib64/stubs").set("MOCK_cuDriverGetVersion", "34");
    machine.fails_with("stub-library").set_path("LD_PRELOAD", stub).fails_with("stub-library");
}

fn containers_without_gpus(machine: &mut Machine) {
    machine.delete("dev").delete(DRIVER_FOLDER);
    for marker in [".dockerenv", "run/.containerenv"] {
        machine.write(marker, "").fails_with("container-without-gpus");
    }
    machine.set("KUBERNETES_SERVICE_HOST", "cluster.invalid").fails_with("container-without-gpus");
    // Apptainer shows the host's devices either way.
    machine.write(".singularity.d/env", "").write("dev/nvidiactl", "").fails_with("container-without-gpus");
    machine.delete("proc").fails_with("no-driver");
}

fn a_container_without_compute(machine: &mut Machine) {
    machine
        .write(".dockerenv", "")
        .delete(DRIVER_FOLDER)
        .set("NVIDIA_DRIVER_CAPABILITIES", "graphics,utility");
    machine.fails_with("container-without-compute");
}

fn a_container_that_lost_its_devices(machine: &mut Machine) {
    machine
        .write(".dockerenv", "")
        .write("dev/nvidiactl", EPERM)
        .set("MOCK_cuInit", "100")
        .fails_with("container-lost-gpus");
}

fn wsl_uses_its_own_library(machine: &mut Machine) {
    without_driver(machine)
        .delete(CARD)
        .write("proc/sys/kernel/osrelease", "6.6.87.2-microsoft-standard-WSL2");
    machine.fails_with("wsl-without-driver");
    machine.write("dev/dxg", "").install_driver("usr/lib/linux", "580.65.06").set("MOCK_cuInit", "100");
    machine.fails_with("wsl-without-driver");
    machine.write("usr/lib/wsl/lib/libcuda.so.1", &*MOCK).unset("MOCK_cuInit").doctor("", true, &[]);
}

fn unified_memory_is_missing_or_broken(machine: &mut Machine) {
    machine
        .set("MOCK_cuInit", "999")
        .fails_with("uvm-broken")
        .delete("dev/nvidia-uvm")
        .fails_with("uvm-missing");
    machine.delete("dev").fails_with("no-device-nodes");
}

fn closed_device_nodes(machine: &mut Machine) {
    machine.set("MOCK_cuInit", "100").write("dev/nvidia0", EPERM).fails_with("gpus-withheld");
    #[cfg(unix)]
    let group = std::os::unix::fs::MetadataExt::gid(&machine.path("dev/nvidiactl").metadata().unwrap());
    #[cfg(not(unix))]
    let group = 0;
    machine.write("dev/nvidiactl", EACCES);
    for name in ["video", "root"] {
        machine
            .write("etc/group", format!("audio:x:{}:\n{name}:x:{group}:", group + 1))
            .fails_with("no-permission");
    }
}

fn a_fork_after_the_start(machine: &mut Machine) {
    machine.program("fork");
}
