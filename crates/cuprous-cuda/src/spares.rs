//! Small blocks that a stream keeps for itself, since the driver's pool costs a third of a launch.

use crate::DevicePtr;

/// A kernel on a larger block takes long enough to hide the driver's work.
const MAX_BYTES: usize = 1 << 20;
const MAX_BLOCKS: usize = 16;

/// Freed blocks with their sizes, oldest first. A block serves only its exact size: loops ask for the same sizes
/// again, and compute-sanitizer still sees where an array ends.
#[derive(Debug, Default)]
pub(crate) struct Spares(Vec<(usize, DevicePtr)>);

impl Spares {
    /// The latest block of that size, which is the likeliest to be in cache.
    pub(crate) fn take(&mut self, bytes: usize) -> Option<DevicePtr> {
        self.0.iter().rposition(|&(own, _)| own == bytes).map(|position| self.0.remove(position).1)
    }

    /// Offers a block, and gives the one that must go back to the driver, if any.
    pub(crate) fn keep(&mut self, ptr: DevicePtr, bytes: usize) -> Option<DevicePtr> {
        if bytes > MAX_BYTES {
            return Some(ptr);
        }
        let oldest = (self.0.len() == MAX_BLOCKS).then(|| self.0.remove(0).1);
        self.0.push((bytes, ptr));
        oldest
    }

    pub(crate) fn take_all(&mut self) -> impl Iterator<Item = DevicePtr> + use<> {
        std::mem::take(&mut self.0).into_iter().map(|(_, ptr)| ptr)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_block_leaves_once_and_only_for_its_own_size() {
        let mut spares = Spares::default();
        assert_eq!(spares.keep(DevicePtr(99), MAX_BYTES + 1), Some(DevicePtr(99)));
        for n in 0..MAX_BLOCKS {
            assert_eq!(spares.keep(DevicePtr(n as u64), 4 + n % 2 * 4), None);
        }
        assert_eq!(spares.keep(DevicePtr(100), MAX_BYTES), Some(DevicePtr(0)));
        assert_eq!([spares.take(6), spares.take(4)], [None, Some(DevicePtr(14))]);
        assert_eq!([spares.take(MAX_BYTES), spares.take(MAX_BYTES)], [Some(DevicePtr(100)), None]);
        assert!(spares.take_all().eq((1..14).chain([15]).map(DevicePtr)));
        assert_eq!(spares.take(8), None);
    }
}
