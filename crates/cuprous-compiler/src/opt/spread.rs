//! Finds all that some nodes of a graph lead to.

use smallvec::SmallVec;

pub(super) struct Spread {
    links: Vec<SmallVec<[u32; 4]>>,
    pending: Vec<u32>,
}

impl Spread {
    pub(super) fn new(nodes: usize) -> Self {
        Self { links: vec![SmallVec::new(); nodes], pending: Vec::new() }
    }

    pub(super) fn link(&mut self, from: usize, to: usize) {
        self.links[from].push(to as u32);
    }

    pub(super) fn start(&mut self, node: usize) {
        self.pending.push(node as u32);
    }

    pub(super) fn reached(mut self) -> Vec<bool> {
        let mut is_reached = vec![false; self.links.len()];
        while let Some(node) = self.pending.pop() {
            if !std::mem::replace(&mut is_reached[node as usize], true) {
                self.pending.extend(&self.links[node as usize]);
            }
        }
        is_reached
    }
}
