//! Choosing one set of libraries, and loading it.

use std::env;
use std::process::Command;

use crate::cases;
use crate::drivers::without_driver;
use crate::machine::{HOME, MOCK, Machine};
use crate::server::Server;

cases! {
    [Wheels] {
        sources_are_tried_in_order,
        volta_gets_cuda_12,
        a_toolkit_too_old_for_the_gpu_is_passed_over,
        an_incomplete_set_is_a_last_resort,
        a_toolkit_gets_what_it_does_not_ship,
        a_named_folder_is_used_or_refused,
        other_layouts_can_be_named,
        a_damaged_library_is_named,
    }
    [Linux, Wheels] {
        jetson_uses_the_systems_libraries,
        a_call_fetches_only_its_library,
        a_toolkit_takes_pips_cudnn,
        a_wheel_that_is_no_archive_is_named,
    }
    [Linux] { an_older_nvjitlink_on_the_path_is_not_mixed_in }
    [Power] { power_uses_the_systems_libraries }
}

/// Those of a toolkit come first.
pub(crate) const NAMES: [&str; 9] =
    ["nvjitlink", "nvrtc", "cublas", "cusparse", "cusolver", "cufft", "curand", "cupti", "cudnn"];
const IN_A_TOOLKIT: usize = 8;

const LIB: &str = if cfg!(windows) { "bin" } else { "lib64" };
const PACKAGES: &str =
    if cfg!(windows) { "venv/Lib/site-packages" } else { "venv/lib/python3.12/site-packages" };

/// As in NVIDIA's wheels for CUDA 12.9 and 13.0.
pub(crate) fn files(library: &str, cuda: u32) -> Vec<&'static str> {
    let [linux_12, linux_13, windows_12, windows_13] = match library {
        "nvjitlink" => {
            ["libnvJitLink.so.12", "libnvJitLink.so.13", "nvJitLink_120_0.dll", "nvJitLink_130_0.dll"]
        }
        "nvrtc" => [
            "libnvrtc.so.12 libnvrtc-builtins.so.12.9",
            "libnvrtc.so.13 libnvrtc-builtins.so.13.0",
            "nvrtc64_120_0.dll nvrtc-builtins64_129.dll",
            "nvrtc64_130_0.dll nvrtc-builtins64_130.dll",
        ],
        "cublas" => [
            "libcublas.so.12",
            "libcublas.so.13 libcublasLt.so.13",
            "cublas64_12.dll",
            "cublas64_13.dll cublasLt64_13.dll",
        ],
        "cusparse" => ["libcusparse.so.12", "libcusparse.so.12", "cusparse64_12.dll", "cusparse64_12.dll"],
        "cusolver" => ["libcusolver.so.11", "libcusolver.so.12", "cusolver64_11.dll", "cusolver64_12.dll"],
        "cufft" => ["libcufft.so.11", "libcufft.so.12", "cufft64_11.dll", "cufft64_12.dll"],
        "curand" => ["libcurand.so.10", "libcurand.so.10", "curand64_10.dll", "curand64_10.dll"],
        "cupti" => ["libcupti.so.12", "libcupti.so.13", "cupti64_2025.2.1.dll", "cupti64_2025.3.1.dll"],
        _ => ["libcudnn.so.9", "libcudnn.so.9", "cudnn64_9.dll", "cudnn64_9.dll"],
    };
    let [twelve, thirteen] = if cfg!(windows) { [windows_12, windows_13] } else { [linux_12, linux_13] };
    if cuda == 12 { twelve } else { thirteen }.split(' ').collect()
}

fn install(machine: &mut Machine, folder: &str, names: &[&str], cuda: u32) {
    for (name, file) in
        names.iter().flat_map(|name| files(name, cuda).into_iter().map(move |file| (name, file)))
    {
        machine.write(&format!("{}/{file}", folder.replace("NAME", name)), &*MOCK);
    }
}

fn install_toolkit(machine: &mut Machine, root: &str, cuda: u32) {
    install(machine, &format!("{root}/{LIB}"), &NAMES[..IN_A_TOOLKIT], cuda);
}

/// Where NVIDIA's installer puts it.
fn usual_toolkit(machine: &mut Machine, cuda: u32) -> String {
    machine.set_path("ProgramFiles", "Programs");
    let root = if cfg!(windows) { "Programs/NVIDIA GPU Computing Toolkit/CUDA/v" } else { "usr/local/cuda-" };
    install_toolkit(machine, &format!("{root}{cuda}.0"), cuda);
    format!("{root}{cuda}.0")
}

fn sources_are_tried_in_order(machine: &mut Machine) {
    Server::start(machine, 13);
    install(machine, if cfg!(windows) { "conda/Library/bin" } else { "conda/lib" }, &NAMES, 13);
    machine.set_path("CONDA_PREFIX", "conda").program("load cublas");

    // pip may have two major versions side by side, and one cuDNN.
    let lib = if cfg!(windows) { "bin" } else { "lib" };
    install(machine, &format!("{PACKAGES}/nvidia/NAME/{lib}"), &NAMES, 12);
    install(machine, &format!("{PACKAGES}/nvidia/cu13/{lib}"), &NAMES[..IN_A_TOOLKIT], 13);
    machine.write(&format!("{PACKAGES}/nvidia_cudnn_cu12-9.10.2.21.dist-info/RECORD"), "");
    machine.write(&format!("{PACKAGES}/nvidia_cusolver_cu12-11.7.5.82.dist-info/RECORD"), "");
    machine.set_path("VIRTUAL_ENV", "venv").program("load cublas curand");

    usual_toolkit(machine, 12);
    machine.program("load cublas");
    // Part of a set would need more downloads.
    machine.run("toolkit fetch nvjitlink");
    machine.program("describe-and-load cublas");
    assert!(machine.command("toolkit fetch").output().unwrap().status.success());
    machine.program("load cublas");
    install_toolkit(machine, &format!("{HOME}/own"), 12);
    machine.set_path("CUPROUS_TOOLKIT_DIR", &format!("{HOME}/own")).program("load cublas");
    machine.run("toolkit list");
    machine.run("info");
}

fn volta_gets_cuda_12(machine: &mut Machine) {
    Server::start(machine, 12);
    usual_toolkit(machine, 13);
    machine.set("MOCK_GPUS", "90,70").program("load curand");
    machine.set("MOCK_GPUS", "61").program("load curand");
}

fn a_toolkit_too_old_for_the_gpu_is_passed_over(machine: &mut Machine) {
    Server::start(machine, 13);
    let builtins = format!("{}/{LIB}/{}", usual_toolkit(machine, 12), files("nvrtc", 12)[1]);
    machine.delete(&builtins).write(&builtins.replace("9.dll", "2.dll").replace(".9", ".2"), &*MOCK);
    machine.program("load curand");
    machine.set("MOCK_GPUS", "120").program("load curand");
}

fn an_incomplete_set_is_a_last_resort(machine: &mut Machine) {
    Server::start(machine, 13);
    install(machine, "part/lib", &["nvrtc", "cublas"], 13);
    machine.set_path("CUDA_HOME", "part").set("CUPROUS_OFFLINE", "1").program("load cublas curand");
    machine.set("CUPROUS_OFFLINE", "0").program("load cublas curand");
    machine.set("CUPROUS_OFFLINE", "yes").program("load curand cufft");
}

fn a_toolkit_gets_what_it_does_not_ship(machine: &mut Machine) {
    let server = Server::start(machine, 12);
    usual_toolkit(machine, 12);
    install(machine, "usr/lib64", &["cudnn"], 13);
    machine.set("CUPROUS_OFFLINE", "1").program("load cudnn");
    machine.unset("CUPROUS_OFFLINE").program("load cudnn cublas");
    machine.program("load cudnn cublas nccl");
    assert_eq!(server.requests().len(), 1);
}

fn a_named_folder_is_used_or_refused(machine: &mut Machine) {
    machine.set_path("CUPROUS_TOOLKIT_DIR", "own").doctor("", true, &["toolkit-unsuitable"]);
    install(machine, "own", &["nvrtc", "cublas"], 13);
    machine.program("load cublas cufft");
    machine.set("MOCK_CUDA", "12040").program("load cublas");
    without_driver(machine).program("load cublas");
}

fn other_layouts_can_be_named(machine: &mut Machine) {
    install(machine, "sdk/cuda/13.0/lib64", &NAMES[..2], 13);
    install(machine, "sdk/math_libs/13.0/lib64", &NAMES[2..7], 13);
    install(machine, &format!("{PACKAGES}/nvidia/cu13/lib"), &NAMES[..3], 13);
    Server::start(machine, 13);
    machine.set("CUPROUS_CACHE_DIR", "~/big").run("toolkit fetch cublas");
    let shelf = format!("{HOME}/big/toolkit/{}-{}/cuda13", env::consts::OS, env::consts::ARCH);
    for folder in ["sdk/cuda/13.0", "venv", &format!("{PACKAGES}/nvidia"), &shelf, "sdk"] {
        machine.set_path("CUPROUS_TOOLKIT_DIR", folder).program("load cublas");
    }
}

fn a_damaged_library_is_named(machine: &mut Machine) {
    let root = usual_toolkit(machine, 13);
    machine.write(&format!("{root}/{LIB}/{}", files("cublas", 13)[1]), "").program("load curand cublas");
}

fn uses_the_systems_libraries(machine: &mut Machine) {
    machine.set("MOCK_CUDA", "12020").program("load cublas");
    machine.run("toolkit fetch");
    usual_toolkit(machine, 12);
    install(machine, "usr/lib/aarch64-linux-gnu", &["cudnn"], 12);
    machine.program("load cublas cudnn");
}

fn jetson_uses_the_systems_libraries(machine: &mut Machine) {
    // Its GPU is not on the PCI bus.
    without_driver(machine)
        .delete(crate::machine::CARD)
        .write("etc/nv_tegra_release", "# R36")
        .fails_with("no-driver");
    machine.write("usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1", &*MOCK).set("MOCK_GPUS", "87").doctor(
        "",
        true,
        &[],
    );
    uses_the_systems_libraries(machine);
}

fn power_uses_the_systems_libraries(machine: &mut Machine) {
    uses_the_systems_libraries(machine.set("MOCK_GPUS", "70"));
}

/// A C compiler gives these libraries the names and the needs that real ones have.
fn an_older_nvjitlink_on_the_path_is_not_mixed_in(machine: &mut Machine) {
    let root = usual_toolkit(machine, 12);
    let [old, new, cusparse] =
        ["old/libnvJitLink.so.12", "ROOT/libnvJitLink.so.12", "ROOT/libcusparse.so.12"]
            .map(|file| file.replace("ROOT", &format!("{root}/lib64")));
    let version =
        |minor| format!("int nvJitLinkVersion(int *a, int *b) {{ *a = 12; *b = {minor}; return 0; }}");
    let user =
        "extern int since_12_9; int cusparseGetProperty(int part, int *n) { *n = since_12_9; return 0; }";
    for (file, source, needs) in [
        (&old, version(1), None),
        (&new, version(9) + "int since_12_9 = 7;", None),
        (&cusparse, user.into(), Some(&new)),
    ] {
        machine.write("library.c", source).write(file, "");
        let mut cc = Command::new(env::var_os("CUPROUS_TEST_CC").unwrap_or_else(|| "cc".into()));
        cc.current_dir(machine.path("")).args(["-shared", "-fPIC", "library.c", "-o", file]).args(needs);
        assert!(
            cc.arg(format!("-Wl,-soname,{}", file.rsplit('/').next().unwrap())).status().unwrap().success()
        );
    }
    machine.put_first("old").program("load cusparse nvjitlink");
    machine.doctor("", true, &["library-mix"]);
    // As when another framework in the process has got there first.
    machine.set_path("LD_PRELOAD", &old).program("load cusparse");
}

/// The mock has none of the routines, as if it were too old.
fn a_call_fetches_only_its_library(machine: &mut Machine) {
    Server::start(machine, 13);
    machine.set("CUPROUS_OFFLINE", "1").program("transform");
    machine.unset("CUPROUS_OFFLINE").program("transform");
}

fn a_toolkit_takes_pips_cudnn(machine: &mut Machine) {
    usual_toolkit(machine, 13);
    install(machine, &format!("{PACKAGES}/nvidia/cu13/lib"), &["cublas"], 13);
    install(machine, &format!("{PACKAGES}/nvidia/NAME/lib"), &["cudnn"], 13);
    machine.write(&format!("{PACKAGES}/nvidia_cudnn_cu13-9.13.1.26.dist-info/RECORD"), "");
    machine.set_path("VIRTUAL_ENV", "venv").set("CUPROUS_OFFLINE", "1").program("load cudnn cublas");
}

fn a_wheel_that_is_no_archive_is_named(machine: &mut Machine) {
    Server::start(machine, 13).publish(machine, "curand", 13, b"no archive".into());
    machine.program("load curand");
}
