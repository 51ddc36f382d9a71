//! Runs one thread of any grid, on arrays of any length, none of which need exist.

use std::collections::BTreeMap;
use std::ops::Range;

use cuprous_compiler::eval::fold;
use cuprous_compiler::ir::{Address, Body, Constant, Coordinate, Kernel, Label, Op, Stmt, Type, Value};
use cuprous_compiler::opt::Launch;
use cuprous_compiler::ptx::register_owners;

#[derive(Debug, PartialEq)]
pub(super) enum Outcome {
    /// The `u32` at each address that it wrote.
    Wrote(BTreeMap<u64, u64>),
    Failed(String),
    /// An access was out of range, or not aligned.
    Strayed(u64),
    TookTooLong,
}

enum Stop {
    Jump(Label, Vec<u64>),
    End(Outcome),
}

struct Thread<'a> {
    kernel: &'a Kernel,
    launch: Launch<'a>,
    block: u32,
    index: u32,
    /// The register of each value. A variant shares them as its PTX would.
    owners: Vec<Value>,
    values: Vec<u64>,
    cells: BTreeMap<(usize, u64), u64>,
    written: BTreeMap<u64, u64>,
    turns_left: u32,
}

/// Each pointer parameter is to `u32`s, and the next parameter is their number. Only x is above 1.
pub(super) fn run(kernel: &Kernel, launch: Launch, [block, index]: [u32; 2], turns_left: u32) -> Outcome {
    let (values, (cells, written)) = (vec![0; kernel.values.len()], Default::default());
    let owners = if kernel.is_unrolled {
        register_owners(kernel)
    } else {
        (0..kernel.values.len()).map(Value::new).collect()
    };
    let mut thread = Thread { kernel, launch, block, index, owners, values, cells, written, turns_left };
    thread.bind(&kernel.params, launch.args);
    match thread.body(&kernel.body) {
        Err(Stop::End(outcome)) => outcome,
        _ => unreachable!("a kernel ends by returning or failing"),
    }
}

impl Thread<'_> {
    fn read(&self, value: Value) -> Constant {
        let computed =
            || Constant::from_bits(self.kernel.ty(value), self.values[self.owners[value.index()].index()]);
        self.kernel.constant(value).unwrap_or_else(computed)
    }

    fn bind(&mut self, names: &[Value], words: &[u64]) {
        names
            .iter()
            .zip(words)
            .for_each(|(name, &word)| self.values[self.owners[name.index()].index()] = word);
    }

    fn arrays(&self) -> impl Iterator<Item = Range<u64>> {
        let pairs = self.kernel.params.iter().zip(self.launch.args.windows(2));
        let arrays = pairs.filter(|(param, _)| self.kernel.ty(**param) == Type::GlobalPtr);
        arrays.map(|(_, args)| args[0]..args[0] + 4 * args[1])
    }

    fn places(&self, address: Address, count: usize) -> Result<impl Iterator<Item = u64> + use<>, Stop> {
        let start = self.read(address.pointer).bits().wrapping_add_signed(address.offset.into());
        let bytes = 4 * count as u64;
        let is_inside = self.arrays().any(|array| array.contains(&start) && start + bytes <= array.end);
        if is_inside && start.is_multiple_of(bytes) {
            Ok((start..start + bytes).step_by(4))
        } else {
            Err(Stop::End(Outcome::Strayed(start)))
        }
    }

    fn compute(&self, op: Op) -> u64 {
        match op {
            Op::Coordinate(Coordinate::Thread, _) => self.index.into(),
            Op::Coordinate(Coordinate::Block, _) => self.block.into(),
            Op::Coordinate(Coordinate::Blocks, _) => self.launch.blocks[0].into(),
            Op::Offset { pointer, index, stride } => {
                (self.read(pointer).as_integer() + self.read(index).as_integer() * i128::from(stride)) as u64
            }
            _ => fold(op, |value| Some(self.read(value))).unwrap().bits(),
        }
    }

    fn body(&mut self, body: &Body) -> Result<(), Stop> {
        body.iter().try_for_each(|instr| self.statement(&instr.stmt))
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<(), Stop> {
        if let Stmt::Let { result, op } = *stmt {
            self.bind(&[result], &[self.compute(op)]);
            return Ok(());
        }
        let mut words: Vec<u64> = stmt.operands().iter().map(|&value| self.read(value).bits()).collect();
        match stmt {
            Stmt::Get { result, local, .. } => {
                self.bind(&[*result], &[self.cells[&(local.index(), words[0])]])
            }
            Stmt::Set { local, .. } => _ = self.cells.insert((local.index(), words[0]), words[1]),
            Stmt::Load { results, address, .. } => {
                let content = |place: u64| self.written.get(&place).copied().unwrap_or(place / 4 * 7 % 23);
                let loaded: Vec<u64> = self.places(*address, results.len())?.map(content).collect();
                self.bind(results, &loaded);
            }
            Stmt::Store { address, values, .. } => {
                let places = self.places(*address, values.len())?;
                self.written.extend(places.zip(words.split_off(1)));
            }
            Stmt::Check { .. } if words[0] == 1 => {}
            Stmt::Check { failure, values, .. } | Stmt::Fail { failure, values } => {
                let message =
                    self.kernel.failures[failure.index()].message(&words[words.len() - values.len()..]);
                return Err(Stop::End(Outcome::Failed(message)));
            }
            Stmt::If { body, .. } if words[0] == 1 => self.body(body)?,
            Stmt::If { .. } | Stmt::LeaveIfFailed => {}
            Stmt::Block { label, results, body } => match self.body(body) {
                Err(Stop::Jump(target, args)) if target == *label => self.bind(results, &args),
                outer => outer?,
            },
            Stmt::Loop { label, params, body, .. } => loop {
                self.turns_left = self.turns_left.checked_sub(1).ok_or(Stop::End(Outcome::TookTooLong))?;
                self.bind(params, &words);
                match self.body(body) {
                    Err(Stop::Jump(target, args)) if target == *label => words = args,
                    outer => return outer,
                }
            },
            Stmt::Jump { label, .. } => return Err(Stop::Jump(*label, words)),
            Stmt::Return => return Err(Stop::End(Outcome::Wrote(std::mem::take(&mut self.written)))),
            _ => unreachable!("no program here has {stmt:?}"),
        }
        Ok(())
    }
}
