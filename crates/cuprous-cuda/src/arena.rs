//! The memory of a graph. Its addresses are fixed, so each block lasts as long as the graph, and serves one temporary
//! after another.

/// Blocks, each of which a `B` keeps alive.
#[derive(Debug)]
pub struct Arena<B>(Vec<Block<B>>);

#[derive(Debug)]
struct Block<B> {
    address: u64,
    bytes: usize,
    is_free: bool,
    owner: B,
}

impl<B> Default for Arena<B> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<B> Arena<B> {
    /// The address of the smallest free block that suits, or else of one from `allocate`.
    pub fn take<E>(
        &mut self,
        bytes: usize,
        align: usize,
        allocate: impl FnOnce() -> Result<(u64, B), E>,
    ) -> Result<u64, E> {
        // A small temporary that lives long must not take the place of a large one.
        let suits = |block: &&mut Block<B>| {
            block.is_free
                && (block.bytes / 4..=block.bytes).contains(&bytes)
                && block.address.is_multiple_of(align as u64)
        };
        if let Some(block) = self.0.iter_mut().filter(suits).min_by_key(|block| block.bytes) {
            block.is_free = false;
            return Ok(block.address);
        }
        let (address, owner) = allocate()?;
        self.0.push(Block { address, bytes, is_free: false, owner });
        Ok(address)
    }

    /// Frees a block for later temporaries.
    pub fn give_back(&mut self, address: u64) {
        if let Some(block) = self.0.iter_mut().find(|block| block.address == address && !block.is_free) {
            block.is_free = true;
        }
    }

    /// The owner of each block.
    pub fn into_owners(self) -> impl Iterator<Item = B> {
        self.0.into_iter().map(|block| block.owner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_serves_one_temporary_at_a_time() {
        let mut arena = Arena::default();
        let mut take = |bytes, new| arena.take(bytes, 16, || Ok::<_, ()>((new, ()))).unwrap();
        assert_eq!([take(400, 16), take(200, 32), take(200, 40)], [16, 32, 40]);
        [16, 32, 40].into_iter().for_each(|address| arena.give_back(address));
        let mut take = |bytes, new| arena.take(bytes, 16, || Ok::<_, ()>((new, ()))).unwrap();
        assert_eq!([take(8, 64), take(150, 80), take(150, 80), take(150, 80)], [64, 32, 16, 80]);
    }
}
