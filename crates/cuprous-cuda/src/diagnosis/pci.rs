//! NVIDIA's cards on the PCI bus, which shows them with or without a driver.

use crate::system;

const VENDOR: &str = "0x10de";
/// A card also has functions for sound and USB.
const DISPLAY_CLASS: &str = "0x03";

pub(super) struct Card {
    /// The Linux driver that holds it.
    pub(super) owner: Option<String>,
}

/// How many NVIDIA GPUs the bus has, if they can be counted.
pub fn count_cards() -> Option<usize> {
    cards().filter(|_| !cfg!(windows)).map(|cards| cards.len())
}

pub(super) fn cards() -> Option<Vec<Card>> {
    #[cfg(windows)]
    if system::fake_root().is_none() {
        return windows::cards();
    }
    let bus = Some(system::path("/sys/bus/pci/devices")).filter(|bus| bus.is_dir())?;
    let card = |device: std::path::PathBuf| {
        let is_gpu = system::text(device.join("vendor"))? == VENDOR
            && system::text(device.join("class"))?.starts_with(DISPLAY_CLASS);
        is_gpu.then(|| Card {
            owner: device.join("driver").read_link().ok().map(|driver| system::name_of(&driver)),
        })
    };
    Some(system::entries(bus, "").into_iter().filter_map(card).collect())
}

#[cfg(windows)]
mod windows {
    use super::Card;

    const PRESENT_OF_ENUMERATOR: u32 = 0x100 | 1;

    #[link(name = "cfgmgr32")]
    unsafe extern "system" {
        fn CM_Get_Device_ID_List_SizeW(len: *mut u32, filter: *const u16, flags: u32) -> u32;
        fn CM_Get_Device_ID_ListW(filter: *const u16, list: *mut u16, len: u32, flags: u32) -> u32;
    }

    /// A card without its driver has no class, so each of its functions counts.
    pub(super) fn cards() -> Option<Vec<Card>> {
        let (filter, mut len) = (b"PCI\0".map(u16::from), 0);
        // SAFETY: the filter is terminated, and the output is a live local.
        let sized = unsafe { CM_Get_Device_ID_List_SizeW(&mut len, filter.as_ptr(), PRESENT_OF_ENUMERATOR) };
        let mut list = vec![0; len as usize + 1];
        // SAFETY: the buffer has the stated capacity.
        let listed =
            unsafe { CM_Get_Device_ID_ListW(filter.as_ptr(), list.as_mut_ptr(), len, PRESENT_OF_ENUMERATOR) };
        let ids = String::from_utf16_lossy(&list).to_ascii_uppercase();
        let cards =
            ids.split('\0').filter(|id| id.starts_with(r"PCI\VEN_10DE")).map(|_| Card { owner: None });
        (sized == 0 && listed == 0).then(|| cards.collect())
    }
}
