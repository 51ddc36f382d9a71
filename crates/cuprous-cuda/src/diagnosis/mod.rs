//! Works out why the driver does not start, from the PCI bus upward.
//!
//! One status has many causes, so this looks at the machine too. It runs only after a failure.

mod container;
mod kernel;
mod nodes;
mod pci;

use std::env::{self, consts::OS};
use std::path::Path;

use container::Container;
pub use kernel::module_release;
pub use pci::count_cards;

use crate::nvml::{Nvml, Restriction};
use crate::search::{CUDA, Unloadable, WSL_FOLDER};
use crate::system::{self, LIBRARY_PATH};
use crate::{CudaVersion, Finding, Status};

/// The variable with which CUDA hides and reorders GPUs.
pub const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";

/// The variables that turn the driver's compiler off.
pub const JIT_SWITCHES: [&str; 2] = ["CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT"];

const INSTALL: &str = if cfg!(windows) {
    "install the driver from nvidia.com/drivers, and restart; no CUDA toolkit is needed"
} else {
    "install your distribution's NVIDIA driver, and reboot; no CUDA toolkit is needed"
};

const READ_LOG: &str = if cfg!(windows) {
    "check that `nvidia-smi` works, and that Device Manager shows no warning on the card"
} else {
    "check that `nvidia-smi` works for this user; `sudo dmesg | grep NVRM` shows the driver's own complaints"
};

/// Why the driver's library could not be loaded.
pub(crate) fn unloadable(failure: &Unloadable) -> Finding {
    if !cfg!(any(windows, target_os = "linux")) {
        let cause = format!("NVIDIA has no CUDA driver for {OS}");
        return Finding::new("unsupported-system", cause, "use Linux or Windows for a GPU");
    }
    if cfg!(all(target_os = "linux", target_feature = "crt-static")) {
        let cause = "this program is linked statically, so it cannot load the NVIDIA driver";
        return Finding::new("static-program", cause, "build it for a `-gnu` target, without `crt-static`");
    }
    below_the_library(matches!(failure, Unloadable::Broken(_))).unwrap_or_else(|| match (failure, Container::detect()) {
        (Unloadable::Broken(complaint), _) => Finding::new(
            "driver-broken",
            format!("the NVIDIA driver's {} cannot be loaded ({complaint})", CUDA.name),
            "reinstall the driver",
        ),
        (_, Some(container)) => container.lacks_library(),
        _ if system::is_wsl() => wsl_lacks_driver(),
        _ if kernel::has_module() => Finding::new(
            "no-driver-library",
            format!("the NVIDIA kernel module is loaded, but the driver's {} is not installed", CUDA.name),
            "install the driver's compute package: `libcuda1` on Debian, `libnvidia-compute-*` on Ubuntu, \
             `xorg-x11-drv-nvidia-cuda-libs` on Fedora",
        ),
        _ if system::is_jetson() => Finding::new(
            "no-driver",
            "this Jetson has no CUDA driver",
            "install the `nvidia-jetpack` package",
        ),
        _ => Finding::new(
            "no-driver",
            "no NVIDIA driver was found",
            format!("if this machine has an NVIDIA GPU, {INSTALL}"),
        ),
    })
}

pub(crate) fn too_old(file: &Path, version: CudaVersion) -> Finding {
    let (file, oldest) = (file.display(), CudaVersion::OLDEST_SUPPORTED);
    let cause =
        format!("the NVIDIA driver at {file} supports CUDA {version}, and cuprous needs {oldest} or later");
    Finding::new("driver-too-old", cause, "update the driver to release 450 or later")
}

/// Why the library in `file` refused to start, or found no GPU.
pub(crate) fn refused(file: &Path, status: Status) -> Finding {
    below_the_library(status != Status::STUB_LIBRARY)
        .or_else(|| wrong_library(file, status))
        .or_else(nodes::denied)
        .or_else(nodes::absent)
        .or_else(|| match status {
            Status::NO_DEVICE => Some(no_gpu()),
            Status::SYSTEM_NOT_READY => Some(Finding::new(
                "no-fabric-manager",
                "the GPUs wait for NVSwitch's fabric manager (CUDA error 802)",
                "install nvidia-fabricmanager in exactly the driver's version, and run \
                 `sudo systemctl start nvidia-fabricmanager`",
            )),
            Status::DEVICE_UNAVAILABLE => Some(unavailable()),
            Status::UNKNOWN => nodes::unified_memory(),
            _ => None,
        })
        .unwrap_or_else(|| {
            failed(format!("the NVIDIA driver at {} failed to start: {status}", file.display()))
        })
}

/// A failure of which no more is known.
pub fn failed(cause: String) -> Finding {
    Finding::new("driver-failed", cause, READ_LOG)
}

/// The first fault in the card, the kernel or the container.
fn below_the_library(has_library: bool) -> Option<Finding> {
    let container = Container::detect();
    if system::is_wsl() {
        return (!system::exists("/dev/dxg"))
            .then(|| container.map_or_else(wsl_lacks_driver, Container::lacks_gpus));
    }
    if system::is_jetson() {
        return None;
    }
    kernel::fault(has_library, container.is_some())
        .or_else(|| container.filter(|_| !system::exists(nodes::CONTROL)).map(Container::lacks_gpus))
}

fn wsl_lacks_driver() -> Finding {
    Finding::new(
        "wsl-without-driver",
        "WSL has no NVIDIA driver from Windows",
        "install the driver in Windows and none in Linux, check that `wsl -l -v` shows version 2, and run `wsl --shutdown`",
    )
}

fn wrong_library(file: &Path, status: Status) -> Option<Finding> {
    let (real, shown) = (system::real(file), file.display());
    if status == Status::STUB_LIBRARY {
        let cause = format!("{shown} is the CUDA toolkit's stub, and not a driver (CUDA error 34)");
        return Some(Finding::new("stub-library", cause, avoid(file)));
    }
    if system::is_wsl() && Container::detect().is_none() && !file.starts_with(system::path(WSL_FOLDER)) {
        let cause =
            format!("{shown} is a driver for Linux, which cannot work in WSL, and {WSL_FOLDER} has none");
        return Some(Finding { cause, ..wsl_lacks_driver() });
    }
    let releases = library_release(file).zip(module_release()).filter(|(library, module)| library != module);
    let is_mismatch =
        [Status::SYSTEM_DRIVER_MISMATCH, Status::COMPAT_NOT_SUPPORTED_ON_DEVICE].contains(&status);
    if [file, &real]
        .iter()
        .any(|path| path.parent().is_some_and(|folder| system::name_of(folder).contains("compat")))
    {
        let cause = format!(
            "{shown} is a `compat` copy of the driver, which does not work here (CUDA error {})",
            status.0
        );
        return is_mismatch.then(|| Finding::new("compat-library", cause, avoid(file)));
    }
    let cause = match releases {
        // A copy of another release may work, so it is not to blame if the variable may be.
        Some(_) if status == Status::NO_DEVICE && env::var_os(VISIBLE_DEVICES).is_some() => return None,
        Some((library, module)) => {
            format!("{shown} is of release {library}, but the kernel runs NVIDIA's {module}")
        }
        None if is_mismatch => format!("{shown} does not match the NVIDIA driver in the kernel"),
        None => return None,
    };
    let fix = if Container::detect().is_some() {
        "if the host's driver was just upgraded, reboot the host; otherwise remove the driver from the container's image".into()
    } else if is_on_library_path(file) {
        format!("if the driver was just upgraded, reboot; otherwise this is a stray copy, so {}", avoid(file))
    } else {
        "reboot, since the driver was probably upgraded; or stop all that uses the GPU, and reload its kernel modules".into()
    };
    Some(Finding::new("driver-mismatch", format!("{cause} (CUDA error {})", status.0), fix))
}

/// The driver's real file is named for its release, as in `libcuda.so.580.65.06`.
fn library_release(file: &Path) -> Option<String> {
    let name = system::name_of(&system::real(file));
    // On Jetson and in WSL it is `libcuda.so.1.1`.
    name.strip_prefix("libcuda.so.").filter(|release| release.find('.') >= Some(3)).map(Into::into)
}

fn is_listed(variable: &str, path: &Path) -> bool {
    system::folders_in(variable).iter().any(|own| system::is_same_file(own, path))
}

fn is_on_library_path(file: &Path) -> bool {
    cfg!(unix) && file.parent().is_some_and(|folder| is_listed(LIBRARY_PATH, folder))
}

/// How to keep the loader from choosing `file`.
fn avoid(file: &Path) -> String {
    let folder = file.parent().unwrap_or(file);
    if cfg!(windows) {
        "reinstall the driver".into()
    } else if is_listed("LD_PRELOAD", file) {
        "take it out of LD_PRELOAD".into()
    } else if is_on_library_path(file) {
        format!("take {} out of {LIBRARY_PATH}", folder.display())
    } else {
        format!(
            "take {} out of /etc/ld.so.conf.d or the program's RPATH, and run `sudo ldconfig`",
            folder.display()
        )
    }
}

fn restrictions() -> Vec<Option<Restriction>> {
    Nvml::get().and_then(Nvml::restrictions).unwrap_or_default()
}

fn no_gpu() -> Finding {
    let (gpus, visible) = (restrictions(), env::var_os(VISIBLE_DEVICES));
    // CUDA stops at the first entry that names no GPU.
    let first = visible
        .as_ref()
        .map(|value| value.to_string_lossy().split(',').next().unwrap_or("").trim().to_owned());
    let number = first.as_ref().and_then(|first| first.parse::<usize>().ok());
    let lacks_instance = |gpu: &Option<Restriction>| *gpu == Some(Restriction::MigWithoutInstance);
    let is_bare_mig =
        number.and_then(|n| gpus.get(n)).map_or_else(|| gpus.iter().any(lacks_instance), lacks_instance);
    let is_uuid = first.is_some_and(|first| first.starts_with("GPU-") || first.starts_with("MIG-"));
    let is_to_blame = if is_uuid {
        !gpus.is_empty() && !is_bare_mig
    } else {
        number.is_none_or(|n| n >= gpus.len().max(1))
    };
    match visible {
        Some(value) if is_to_blame => {
            let fix = match gpus.len() {
                0 => "unset it, or set it to a number from `nvidia-smi -L`, with no quotes".into(),
                1 => "unset it, or set it to 0, with no quotes".into(),
                count => format!("unset it, or set it to numbers from 0 to {}, with no quotes", count - 1),
            };
            Finding::new("gpus-hidden", format!("{VISIBLE_DEVICES} is {value:?}, which hides every GPU"), fix)
        }
        _ if is_bare_mig => Finding::new(
            "mig-without-instance",
            "the GPU is in MIG mode, and has no instance to run on",
            "make one with `sudo nvidia-smi mig -cgi 0 -C`, or leave the mode with `sudo nvidia-smi -mig 0`",
        ),
        _ => Finding::new(
            "no-gpu",
            "the NVIDIA driver runs, but finds no GPU (CUDA error 100), as when its release has dropped an old card",
            READ_LOG,
        ),
    }
}

/// Why a GPU refused a context.
pub(crate) fn unavailable() -> Finding {
    let gpus = restrictions();
    if gpus.contains(&Some(Restriction::Exclusive)) {
        let cause = "the GPU is in exclusive mode, and another process holds it (CUDA error 46)";
        let fix = "wait for the process that `nvidia-smi` lists, choose another GPU, or run `sudo nvidia-smi -c DEFAULT`";
        Finding::new("gpu-exclusive", cause, fix)
    } else if gpus.contains(&Some(Restriction::Prohibited)) {
        let cause = "the GPU's compute mode forbids all use (CUDA error 46)";
        Finding::new("gpu-prohibited", cause, "run `sudo nvidia-smi -c DEFAULT`")
    } else {
        Finding::new("gpu-busy", "the GPU is busy or unavailable (CUDA error 46)", READ_LOG)
    }
}

pub(crate) fn full() -> Finding {
    let cause = "the GPU's memory is too full to start on it (CUDA error 2)";
    Finding::new("gpu-full", cause, "wait for the processes that `nvidia-smi` lists, or choose another GPU")
}

pub(crate) fn jit_missing() -> Finding {
    let fix = if cfg!(windows) {
        "reinstall the driver"
    } else {
        "install the driver's libnvidia-ptxjitcompiler.so.1 beside its libcuda.so.1; a container must mount both"
    };
    Finding::new("jit-missing", "the driver's compiler of kernels is missing (CUDA error 221)", fix)
}

pub(crate) fn jit_disabled() -> Finding {
    let set: Vec<&str> = JIT_SWITCHES.into_iter().filter(|name| env::var_os(name).is_some()).collect();
    let fix =
        format!("unset {}", if set.is_empty() { JIT_SWITCHES.join(" and ") } else { set.join(" and ") });
    Finding::new("jit-disabled", "the driver's compiler of kernels is disabled (CUDA error 223)", fix)
}
