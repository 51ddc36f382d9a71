//! The queue that a buffer belongs to.

use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex};

use super::{Device, lock};

/// It may change while an expression that has ended, or a graph, still holds the buffer. Every launch reads it, so that
/// takes no lock, and the former queues stay for whoever may be looking at one.
pub(super) struct Home {
    first: Device,
    /// Null, or one of `later`.
    present: AtomicPtr<Device>,
    later: Mutex<Vec<Arc<Device>>>,
}

impl Home {
    pub(super) fn new(device: &Device) -> Self {
        Self { first: device.clone(), present: AtomicPtr::default(), later: Mutex::default() }
    }

    #[inline]
    pub(super) fn get(&self) -> &Device {
        // SAFETY: a queue only leaves `later` while nothing refers to it.
        unsafe { self.present.load(Ordering::Acquire).as_ref() }.unwrap_or(&self.first)
    }

    /// # Safety
    /// If `is_alone`, no result of [`get`](Self::get) is in use, and no other thread has this.
    pub(super) unsafe fn set(&self, device: &Device, is_alone: bool) {
        let (mut later, device) = (lock(&self.later), device.clone());
        if is_alone {
            later.retain(|own| own.queue_id() == device.queue_id());
        }
        let position =
            later.iter().position(|own| own.queue_id() == device.queue_id()).unwrap_or_else(|| {
                later.push(Arc::new(device));
                later.len() - 1
            });
        self.present.store(Arc::as_ptr(&later[position]).cast_mut(), Ordering::Release);
    }
}
