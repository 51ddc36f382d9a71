//! The files in `/dev` through which Linux reaches the GPUs.

use std::fs::File;
use std::io;
use std::path::Path;

use super::container::Container;
use super::kernel;
use crate::{Finding, system};

pub(super) const CONTROL: &str = "/dev/nvidiactl";
const UNIFIED_MEMORY: &str = "/dev/nvidia-uvm";

/// A file's mode gives `EACCES`, and a control group's rules `EPERM`.
const EPERM: i32 = 1;
const EACCES: i32 = 13;

/// Whether this process is kept from a node that CUDA needs, or from those of all the GPUs.
pub(super) fn denied() -> Option<Finding> {
    let mut gpus = system::entries(system::path("/dev"), "nvidia");
    gpus.retain(|node| system::name_of(node)["nvidia".len()..].parse::<u32>().is_ok());
    let of_gpus = || gpus.iter().map(|node| refusal(node)).collect::<Option<Vec<_>>>()?.into_iter().next();
    [CONTROL, UNIFIED_MEMORY].into_iter().find_map(|node| refusal(&system::path(node))).or_else(of_gpus)
}

/// The first use of a GPU makes the nodes, through a helper that may be missing.
pub(super) fn absent() -> Option<Finding> {
    let cause = format!("the NVIDIA kernel module is loaded, but {CONTROL} is missing");
    let fix = "run `sudo nvidia-modprobe -u -c 0`, and install that program if there is none";
    (kernel::has_module() && !system::exists(CONTROL)).then(|| Finding::new("no-device-nodes", cause, fix))
}

fn refusal(node: &Path) -> Option<Finding> {
    let shown = node.display();
    Some(match open(node).err()?.raw_os_error()? {
        EACCES => Finding::new(
            "no-permission",
            format!("this user may not open {shown}"),
            match group(node).filter(|group| group != "root") {
                Some(group) => {
                    format!("join its group with `sudo usermod -aG {group} $USER`, and log in again")
                }
                None => {
                    "have an administrator open /dev/nvidia* to you, with the module's NVreg_DeviceFileMode"
                        .into()
                }
            },
        ),
        EPERM
            if matches!(
                Container::detect(),
                Some(Container::Docker | Container::Podman | Container::Kubernetes)
            ) =>
        {
            Finding::new(
                "container-lost-gpus",
                format!(
                    "this container has lost its right to {shown}, as happens after `systemctl daemon-reload` on the host"
                ),
                "recreate it; `sudo nvidia-ctk system create-dev-char-symlinks --create-all` on the host prevents this",
            )
        }
        EPERM => Finding::new(
            "gpus-withheld",
            format!("this process's control group may not open {shown}"),
            "ask the scheduler for a GPU, as with Slurm's `--gres=gpu:1`; in a systemd unit, allow it with `DeviceAllow`",
        ),
        _ => return None,
    })
}

fn open(node: &Path) -> io::Result<File> {
    // No mode stops root, so a fake node holds the number of its error.
    match system::fake_root().and_then(|_| system::text(node)?.parse().ok()) {
        Some(number) => Err(io::Error::from_raw_os_error(number)),
        None => File::options().read(true).write(true).open(node),
    }
}

#[cfg(unix)]
fn group(node: &Path) -> Option<String> {
    let id = std::os::unix::fs::MetadataExt::gid(&node.metadata().ok()?).to_string();
    let groups = system::text(system::path("/etc/group")).unwrap_or_default();
    let name = groups
        .lines()
        .find_map(|line| line.split(':').next().filter(|_| line.split(':').nth(2) == Some(&id)));
    Some(name.map_or(id.clone(), Into::into))
}

#[cfg(not(unix))]
fn group(_: &Path) -> Option<String> {
    None
}

/// The usual causes of CUDA's "unknown error" at its start.
pub(super) fn unified_memory() -> Option<Finding> {
    kernel::has_module().then(|| {
        if system::exists(UNIFIED_MEMORY) {
            let cause = "the driver's nvidia_uvm module does not answer (CUDA error 999), as happens after a suspend";
            let fix = "stop all that uses CUDA and run `sudo rmmod nvidia_uvm && sudo modprobe nvidia_uvm`, or reboot";
            Finding::new("uvm-broken", cause, fix)
        } else {
            let fix = "run `sudo nvidia-modprobe -u -c 0`; for a container, do that on the host and then start it again";
            Finding::new("uvm-missing", format!("{UNIFIED_MEMORY} is missing (CUDA error 999)"), fix)
        }
    })
}
