//! The arrays of a program, as bytes. Their contents follow from its seed, so no record holds them.

use cuprous_compiler::ir::Constant;
use fastrand::Rng;

use crate::inputs::{Arg, POOL_LEN, POOL_SHAPE, Run};
use crate::signature::{MAX_COUNT, Param, Role, Signature};

/// As a device aligns its allocations.
pub const ALIGNMENT: usize = 256;
const POOL_BYTES: usize = POOL_LEN * size_of::<u64>();
/// Items after the end of an output, which must stay as they are.
const MARGIN: usize = 8;

#[derive(Clone, Copy)]
#[repr(C, align(256))]
struct Page([u8; ALIGNMENT]);

/// Aligned bytes.
#[derive(Clone, Default)]
pub struct Memory(Vec<Page>);

impl Memory {
    /// Appends `bytes`, and zeros up to the next aligned address.
    pub fn push(&mut self, bytes: &[u8]) {
        let start = self.bytes().len();
        self.0.resize(self.0.len() + bytes.len().div_ceil(ALIGNMENT), Page([0; ALIGNMENT]));
        self.bytes_mut()[start..][..bytes.len()].copy_from_slice(bytes);
    }

    /// All of it.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: a page is only bytes.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr().cast(), self.0.len() * ALIGNMENT) }
    }

    /// All of it.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: a page is only bytes.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), self.0.len() * ALIGNMENT) }
    }
}

/// A pool of values for each parameter. Inputs are parts of it, and outputs start as copies.
pub struct Pools<'s> {
    /// Whose they are.
    pub signature: &'s Signature,
    /// One after another.
    pub memory: Memory,
}

impl<'s> Pools<'s> {
    /// A change to how they are filled spoils every record.
    pub fn new(signature: &'s Signature) -> Self {
        let (mut rng, mut memory) = (Rng::with_seed(signature.seed), Memory::default());
        for Param { ty, role, .. } in &signature.params {
            let mut bytes = Vec::with_capacity(POOL_BYTES);
            for _ in 0..if matches!(role, Role::Count | Role::Wild) { 0 } else { POOL_LEN } {
                let bits = if *role == Role::Counts {
                    rng.u64(..=MAX_COUNT) >> rng.u8(..3)
                } else {
                    ty.any(&mut rng).bits()
                };
                bytes.extend_from_slice(&bits.to_le_bytes()[..ty.bytes()]);
            }
            bytes.resize(POOL_BYTES, 0);
            memory.push(&bytes);
        }
        Self { signature, memory }
    }

    /// The pool of a parameter, or for an output as much as `arg` needs, with its margins.
    pub fn initial(&self, position: usize, arg: Arg) -> &[u8] {
        let param = &self.signature.params[position];
        let len = match (param.role, arg) {
            (Role::Output(_), Arg::Slice(start, len)) => start + len + MARGIN,
            _ => POOL_LEN,
        };
        &self.memory.bytes()[position * POOL_BYTES..][..len * param.ty.bytes()]
    }

    fn each_output<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = (&'a Param, &'a [u8])> {
        let params = self.signature.params.iter().enumerate();
        let outputs = params.filter(|(_, param)| matches!(param.role, Role::Output(_)));
        outputs.map(|(position, param)| (param, self.initial(position, run.args[position])))
    }

    /// The outputs of `run` before it starts.
    pub fn outputs(&self, run: &Run) -> Memory {
        let mut memory = Memory::default();
        self.each_output(run).for_each(|(_, bytes)| memory.push(bytes));
        memory
    }

    /// The kernel's parameters, given where the pools and the outputs are.
    pub fn words(&self, run: &Run, pools: u64, mut outputs: u64) -> Vec<u64> {
        let mut words = Vec::new();
        for (position, (param, &arg)) in self.signature.params.iter().zip(&run.args).enumerate() {
            let mut base = pools + (position * POOL_BYTES) as u64;
            if let Role::Output(_) = param.role {
                base = outputs;
                outputs += self.initial(position, arg).len().next_multiple_of(ALIGNMENT) as u64;
            }
            let address = |item: usize| base + (item * param.ty.bytes()) as u64;
            match arg {
                Arg::Scalar(bits) => words.push(bits),
                Arg::Slice(start, len) => words.extend([address(start), len as u64]),
                Arg::View(rows, columns, step) => {
                    words.push(address(if step < 0 { columns - 1 } else { 0 }));
                    words.extend([rows, columns, POOL_SHAPE[1], step as usize].map(|word| word as u64));
                }
            }
        }
        words
    }

    /// The items of each output, margins included, with every NaN made the same.
    pub fn results(&self, run: &Run, mut outputs: &[u8]) -> Vec<(String, Vec<Constant>)> {
        let read = |(param, initial): (&Param, &[u8])| {
            let (ty, size) = (param.ty.ir(), param.ty.bytes());
            let items = outputs[..initial.len()].chunks(size).map(|bytes| {
                let mut word = [0; 8];
                word[..size].copy_from_slice(bytes);
                let item = Constant::from_bits(ty, u64::from_le_bytes(word));
                if ty.is_float() && item.as_f64().is_nan() { Constant::from_f64(ty, f64::NAN) } else { item }
            });
            let items = items.collect();
            outputs = &outputs[initial.len().next_multiple_of(ALIGNMENT)..];
            (param.name.clone(), items)
        };
        self.each_output(run).map(read).collect()
    }
}
