//! Whether there is a card, and NVIDIA's kernel module runs it.

use super::{INSTALL, pci};
use crate::{Finding, system};

const SECURE_BOOT: &str = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";

pub(super) fn has_module() -> bool {
    system::exists("/proc/driver/nvidia") || system::exists("/sys/module/nvidia")
}

/// That of NVIDIA's module in the Linux kernel, such as `580.65.06`.
pub fn module_release() -> Option<String> {
    let text = system::text(system::path("/proc/driver/nvidia/version"))?;
    let is_release = |word: &&str| word.contains('.') && word.chars().all(|c| c == '.' || c.is_ascii_digit());
    text.lines().next()?.split_whitespace().find(is_release).map(Into::into)
}

/// With `has_library`, the rest of a driver is installed.
pub(super) fn fault(has_library: bool, is_in_container: bool) -> Option<Finding> {
    let (cards, has_module) = (pci::cards(), has_module());
    if cards.as_ref().is_some_and(Vec::is_empty) && !has_module {
        let fix = if has_library {
            "on a laptop, switch its graphics from integrated to hybrid; on a cluster, use a GPU node"
        } else {
            "use a machine that has one, or on a cluster a GPU node; CUPROUS_DEVICE=cpu chooses the CPU"
        };
        return Some(Finding::new("no-card", "this machine has no NVIDIA GPU on its PCI bus", fix));
    }
    let cards = cards.unwrap_or_default();
    let owners: Option<Vec<&str>> =
        cards.iter().map(|card| card.owner.as_deref().filter(|&own| own != "nvidia")).collect();
    let mut finding = match (owners.as_deref(), cards.first()) {
        (Some([owner, ..]), _) => owned_by(owner),
        _ if has_module || (cfg!(windows) && has_library) => return None,
        _ if has_library => module_not_loaded(),
        (_, Some(_)) => {
            Finding::new("no-driver", "this machine has an NVIDIA GPU, but no NVIDIA driver", INSTALL)
        }
        (_, None) => return None,
    };
    if is_in_container {
        finding.fix.insert_str(0, "outside this container, ");
    }
    Some(finding)
}

fn owned_by(owner: &str) -> Finding {
    let fix = if owner.starts_with("nouveau") || owner.to_ascii_lowercase().starts_with("nova") {
        "install your distribution's NVIDIA driver, which turns that one off, and reboot"
    } else {
        "release the card from it, since it is kept for a virtual machine; look in /etc/modprobe.d and /proc/cmdline"
    };
    Finding::new("other-driver", format!("the kernel's {owner} driver holds the GPU, and has no CUDA"), fix)
}

fn module_not_loaded() -> Finding {
    // Four bytes of attributes come before the value.
    if std::fs::read(system::path(SECURE_BOOT)).is_ok_and(|bytes| bytes.get(4) == Some(&1)) {
        return Finding::new(
            "module-not-loaded",
            "the NVIDIA kernel module is not loaded, and Secure Boot, which refuses unsigned modules, is on",
            "run `sudo modprobe nvidia`; if the key is rejected, enrol it with `mokutil --import`, or install your \
             distribution's signed module",
        );
    }
    Finding::new(
        "module-not-loaded",
        "the NVIDIA driver is installed, but its kernel module is not loaded",
        "run `sudo modprobe nvidia`; if it is not found, as after a kernel upgrade, install this kernel's headers and \
         run `sudo dkms autoinstall`",
    )
}
