//! Finds the cells of locals that can become plain values, and the labels that must carry each.

use rustc_hash::FxHashMap;

use crate::ir::{Body, Kernel, Local, Stmt, Type, Value, walk};

/// A cell of a local that is only ever indexed by constants.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cell(pub(super) usize);

pub(super) struct Cells<'k> {
    kernel: &'k Kernel,
    /// For each local.
    is_promotable: Vec<bool>,
    by_position: FxHashMap<(Local, u64), Cell>,
    extents: Vec<Extent>,
    /// For each label: the cells set inside its body whose values may be read after a jump to it.
    pub(super) carried: Vec<Vec<Cell>>,
}

/// Where a cell is used. Positions count statements in the order of the text.
struct Extent {
    ty: Type,
    first: usize,
    last: usize,
    /// If the first use is a write, the end of the body that holds it.
    written_until: Option<usize>,
}

impl<'k> Cells<'k> {
    pub(super) fn find(kernel: &'k Kernel) -> Self {
        let mut is_promotable = vec![true; kernel.locals.len()];
        walk(&kernel.body, &mut |instr| {
            if let Stmt::Get { local, index, .. } | Stmt::Set { local, index, .. } = instr.stmt {
                is_promotable[local.index()] &= kernel.constant(index).is_some();
            }
        });
        let (by_position, extents) = Default::default();
        let mut cells =
            Self { kernel, is_promotable, by_position, extents, carried: vec![Vec::new(); kernel.labels] };
        cells.measure(&kernel.body, &mut 0);
        cells.find_carried(&kernel.body, &mut 0);
        cells
    }

    pub(super) fn len(&self) -> usize {
        self.extents.len()
    }

    pub(super) fn ty(&self, cell: Cell) -> Type {
        self.extents[cell.0].ty
    }

    /// The cell that an access names, if it can become a plain value.
    pub(super) fn at(&self, local: Local, index: Value) -> Option<Cell> {
        self.by_position.get(&self.key(local, index)?).copied()
    }

    fn key(&self, local: Local, index: Value) -> Option<(Local, u64)> {
        let number = self.kernel.constant(index).filter(|_| self.is_promotable[local.index()])?;
        Some((local, number.bits()))
    }

    fn measure(&mut self, body: &Body, position: &mut usize) {
        let mut first_written_here = Vec::new();
        for instr in body {
            *position += 1;
            if let Stmt::Get { local, index, .. } | Stmt::Set { local, index, .. } = instr.stmt
                && let Some(key) = self.key(local, index)
            {
                let fresh = Cell(self.extents.len());
                let cell = *self.by_position.entry(key).or_insert(fresh);
                if cell == fresh {
                    let ty = self.kernel.locals[local.index()].ty;
                    self.extents.push(Extent { ty, first: *position, last: 0, written_until: None });
                    if matches!(instr.stmt, Stmt::Set { .. }) {
                        first_written_here.push(cell);
                    }
                }
                self.extents[cell.0].last = *position;
            }
            if let Some(nested) = instr.stmt.body() {
                self.measure(nested, position);
            }
        }
        for cell in first_written_here {
            self.extents[cell.0].written_until = Some(*position);
        }
    }

    /// Gives the cells that `body` sets, less those whose whole life is inside it.
    fn find_carried(&mut self, body: &Body, position: &mut usize) -> Vec<Cell> {
        let start = *position;
        let mut set = Vec::new();
        for instr in body {
            *position += 1;
            if let Stmt::Set { local, index, .. } = instr.stmt {
                set.extend(self.at(local, index));
            }
            if let Some(nested) = instr.stmt.body() {
                let inside = self.find_carried(nested, position);
                set.extend(&inside);
                if let Stmt::Block { label, .. } | Stmt::Loop { label, .. } = instr.stmt {
                    self.carried[label.index()] = inside;
                }
            }
        }
        set.retain(|cell| {
            let extent = &self.extents[cell.0];
            extent.first <= start || extent.written_until.is_none_or(|end| extent.last > end)
        });
        set.sort_unstable();
        set.dedup();
        set
    }
}
