//! The memory behind an array on the CPU.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use cuprous_compiler::build;
use cuprous_cuda::{Budget, Bytes, DevicePtr};
use memmap2::MmapMut;

use crate::error::driver;
use crate::{Error, ErrorKind, Result};

/// On the CPU device, an address is the host's own.
pub(crate) fn host_pointer<T>(address: DevicePtr) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address.address() as usize)
}

/// For all arrays on the CPU.
pub(super) static BUDGET: Budget = Budget::new();

/// From this size on, the system gives the pages itself: they come zeroed, and may be huge ones, which spare a new
/// array a fault for every 4 KiB.
const MAPPED_BYTES: usize = 4 << 20;
const SMALLEST_PAGE: usize = 4096;
/// As much as a kernel's widest access needs.
const LEAST_ALIGN: usize = 16;

pub(super) struct HostMemory {
    /// It has exposed provenance, as the CPU executor takes it.
    address: usize,
    bytes: usize,
    owner: Owner,
}

enum Owner {
    Heap(Layout),
    Map { _pages: MmapMut },
}

impl HostMemory {
    /// For `len` elements, which take `bytes`.
    pub(super) fn zeroed(element: &build::Layout, len: usize, bytes: usize) -> Result<Self> {
        let exhausted = || {
            let (asked, used) = (Bytes(bytes), Bytes(BUDGET.used()));
            let message = format!(
                "the host has too little memory for {len} elements of {element} ({asked}), while arrays use {used}"
            );
            Error::new(ErrorKind::OutOfMemory, message)
        };
        let allocated = BUDGET.spend(bytes, || Self::allocate(bytes, element.align).ok_or_else(exhausted));
        allocated.unwrap_or_else(|| Err(BUDGET.refusal(bytes).map_or_else(exhausted, driver)))
    }

    fn allocate(bytes: usize, align: usize) -> Option<Self> {
        if bytes >= MAPPED_BYTES && align <= SMALLEST_PAGE {
            let mut pages = MmapMut::map_anon(bytes).ok()?;
            // It is only advice, which a system without huge pages refuses.
            #[cfg(target_os = "linux")]
            let _ = pages.advise(memmap2::Advice::HugePage);
            let address = pages.as_mut_ptr().expose_provenance();
            return Some(Self { address, bytes, owner: Owner::Map { _pages: pages } });
        }
        let layout = Layout::from_size_align(bytes.max(1), align.max(LEAST_ALIGN)).ok()?;
        // SAFETY: the size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self { address: start.as_ptr().expose_provenance(), bytes, owner: Owner::Heap(layout) })
    }

    pub(super) fn address(&self) -> usize {
        self.address
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        BUDGET.refund(self.bytes);
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: this is the allocation, with its own layout.
            unsafe { alloc::dealloc(std::ptr::with_exposed_provenance_mut(self.address), layout) };
        }
    }
}
