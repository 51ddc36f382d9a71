//! Finds the locals that only ever hold constants, of which a GPU needs one copy and not one for each thread.

use super::{Kernel, Stmt, walk};

impl Kernel {
    /// For each local that is such a table, the bits of its cells.
    pub fn tables(&self) -> Vec<Option<Vec<u64>>> {
        let mut tables: Vec<_> =
            self.locals.iter().map(|local| Some(vec![None; local.len.max(1) as usize])).collect();
        walk(&self.body, &mut |instr| {
            if let Stmt::Set { local, index, value } = instr.stmt {
                let (table, constants) =
                    (&mut tables[local.index()], self.constant(index).zip(self.constant(value)));
                let agrees = table.as_mut().zip(constants).is_some_and(|(cells, (index, value))| {
                    *cells[index.bits() as usize].get_or_insert(value.bits()) == value.bits()
                });
                table.take_if(|_| !agrees);
            }
        });
        let filled = |cells: Vec<Option<u64>>| cells.into_iter().map(Option::unwrap_or_default).collect();
        tables.into_iter().map(|table| table.map(filled)).collect()
    }

    /// The size of the other locals.
    pub fn local_bytes(&self) -> u64 {
        let private = self.locals.iter().zip(self.tables()).filter(|(_, table)| table.is_none());
        private.map(|(local, _)| u64::from(local.len) * u64::from(local.ty.bytes())).sum()
    }
}
