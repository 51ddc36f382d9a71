//! A generated kernel's parameters. The generator asks for each by what it means, and a launch fills
//! them in from the same list, so the two cannot disagree.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Type, Value};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::record::{Launched, Provenance};
use super::space::Space;
use super::{Job, THREADS};
use crate::device::capture::compile_later;
use crate::device::{Executable, KernelCache, LaunchShape, Mode, Touch};
use crate::graph::program::Call;
use crate::{Device, Error, ErrorKind, Result};

/// Operands and spaces are named by their positions in the launch's lists.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Param {
    Start {
        operand: usize,
    },
    Word(usize),
    /// The number of positions in the space.
    Total {
        space: usize,
    },
    Len {
        space: usize,
        axis: usize,
    },
    /// With the shift, divides by the axis's length.
    Multiplier {
        space: usize,
        axis: usize,
    },
    Shift {
        space: usize,
        axis: usize,
    },
    Stride {
        space: usize,
        axis: usize,
        operand: usize,
    },
    /// A number that only one kind of kernel has.
    Extra(usize),
    /// The address of that scratch buffer.
    Scratch(usize),
}

/// The parameters that a generator has asked for.
#[derive(Default)]
pub(crate) struct Params(Vec<(Param, Value)>);

impl Params {
    pub(crate) fn get(&mut self, b: &mut Builder, param: Param, ty: Type) -> Value {
        if let Some(&(_, value)) = self.0.iter().find(|(known, _)| *known == param) {
            return value;
        }
        self.0.push((param, b.param(ty)));
        self.0[self.0.len() - 1].1
    }

    /// The program's word with that number.
    pub(crate) fn word(&mut self, b: &mut Builder, word: usize, ty: Type) -> Value {
        // A `bool` is decoded at each use, as the first may be in a body that has ended.
        let stored = self.get(b, Param::Word(word), if ty == Type::Bool { Type::U8 } else { ty });
        b.convert(ty, stored)
    }

    /// Appends a call of the user's function, and gives the scalars of its results.
    pub(crate) fn call(&mut self, b: &mut Builder, call: Call, args: &[Value]) -> Option<Vec<Value>> {
        call.code.call(b, &mut |b, ty, word| self.word(b, call.first_word + word, ty), args)
    }
}

/// Everything that a kind of kernel is generated from.
pub(crate) trait Specification: Hash + Eq + Clone + Send + 'static {
    fn name(&self) -> String;
    /// In a block.
    fn threads(&self) -> usize {
        THREADS
    }
    /// `None` is a fault of ours.
    fn generate(&self, b: &mut Builder, params: &mut Params) -> Option<()>;
}

pub(crate) type Cache<S> = KernelCache<S, Compiled>;
type Compiled = Arc<(Arc<Executable>, Vec<Param>)>;

/// The sizes of one launch.
#[derive(Default)]
pub(crate) struct Sizes<'a> {
    pub(crate) blocks: [usize; 2],
    pub(crate) spaces: &'a [&'a Space],
    pub(crate) extras: &'a [usize],
    /// Buffers that the kernel addresses by itself.
    pub(crate) scratch: &'a [Touch<'a>],
    /// Of dynamic shared memory, for each block.
    pub(crate) shared_bytes: usize,
}

/// Launches the kernel for `specification`, which a schedule made from `job` and `sizes`.
pub(crate) fn launch<S: Specification>(
    cache: &'static Cache<S>,
    specification: &S,
    job: &Job,
    sizes: &Sizes,
) -> Result<()> {
    if i32::try_from(sizes.blocks[0]).is_err() {
        let message = format!("shape {:?} is too large for one kernel: evaluate it in slices", job.shape);
        return Err(Error::new(ErrorKind::InvalidSetting, message));
    }
    let compiled = match cache.find(job.device, specification) {
        Some(compiled) => compiled,
        None => {
            let (device, own, outline) = (job.device.clone(), specification.clone(), job.program.outline());
            let compile = move || cache.get(&device, &own, || compile(&device, &own, &outline));
            let key = || FxBuildHasher.hash_one((std::ptr::from_ref(cache), specification));
            if compile_later(key, || {
                Box::new({
                    let compile = compile.clone();
                    move || _ = compile()
                })
            }) {
                return Ok(());
            }
            compile()?
        }
    };
    submit(&compiled, job, sizes)
}

fn submit(compiled: &Compiled, job: &Job, sizes: &Sizes) -> Result<()> {
    let (executable, params) = &**compiled;
    let args: SmallVec<[u64; 24]> = params.iter().map(|&param| word(param, job, sizes)).collect();

    let operands = job.operands.iter().filter_map(|operand| operand.touch());
    let captured = job.constants.captured.iter().map(|&buffer| Touch::whole(buffer, Mode::Read));
    let touches: SmallVec<[Touch; 6]> =
        captured.chain(operands).chain(sizes.scratch.iter().copied()).collect();
    let blocks = [sizes.blocks[0] as u32, sizes.blocks[1] as u32, 1];
    let shape = LaunchShape { blocks, shared_bytes: sizes.shared_bytes };
    if let Some(record) = job.record {
        let provenances = params.iter().map(|&param| provenance(param, job, sizes));
        record.borrow_mut().push(Launched {
            executable: executable.clone(),
            shape,
            args: args.iter().copied().zip(provenances).collect(),
            touches: touches
                .iter()
                .map(|touch| (std::ptr::from_ref(touch.buffer), touch.mode, touch.bytes))
                .collect(),
        });
    }
    // SAFETY: generators touch only the positions of their spaces, at the strides of geometries that stay
    // inside their buffers wherever their guards hold, and with no more alignment than the specification found.
    // They check every index that comes from data, and closures check theirs.
    unsafe { executable.launch(job.device, shape, &args, &touches) }
}

fn compile(device: &Device, specification: &impl Specification, outline: &str) -> Result<Compiled> {
    let (mut b, mut params) =
        (Builder::new(specification.name(), [specification.threads() as u32, 1, 1]), Params::default());
    specification.generate(&mut b, &mut params).ok_or_else(|| {
        Error::new(
            ErrorKind::Compile,
            format!("internal error in cuprous: cannot generate `{}`", specification.name()),
        )
    })?;
    Ok(Arc::new((
        Executable::compile(device, b.finish(), outline)?,
        params.0.into_iter().map(|(param, _)| param).collect(),
    )))
}

fn word(param: Param, job: &Job, Sizes { spaces, extras, scratch, .. }: &Sizes) -> u64 {
    match param {
        Param::Start { operand } => job.operands[operand].start(),
        Param::Word(n) => job.constants.words[n],
        Param::Total { space } => spaces[space].len() as u64,
        Param::Len { space, axis } => spaces[space].lens[axis] as u64,
        Param::Multiplier { space, axis } => divider(spaces[space].lens[axis]).0,
        Param::Shift { space, axis } => divider(spaces[space].lens[axis]).1.into(),
        Param::Stride { space, axis, operand } => spaces[space].strides[operand][axis] as u64,
        Param::Extra(n) => extras[n] as u64,
        Param::Scratch(n) => scratch[n].buffer.address(),
    }
}

fn provenance(param: Param, job: &Job, sizes: &Sizes) -> Provenance {
    let found = match param {
        Param::Start { operand } => job.operands[operand].buffer.map(|buffer| Provenance::Inside(buffer)),
        Param::Scratch(n) => Some(Provenance::Inside(sizes.scratch[n].buffer)),
        Param::Word(n) => job.constants.original(n).map(|word| Provenance::Given(word)),
        _ => None,
    };
    found.unwrap_or(Provenance::Layout)
}

/// `m` and `s` such that `n / divisor == (mul_high(n, m) + n) >> s` for all `n` below 2^31.
fn divider(divisor: usize) -> (u64, u32) {
    let divisor = divisor.max(1) as u64;
    let power = divisor.next_power_of_two();
    (((power - divisor) << 32) / divisor + 1, power.trailing_zeros())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_divider_is_exact_at_the_edges() {
        let top = (1u64 << 31) - 1;
        for divisor in [1, 2, 3, 7, 10, 641, 65_535, 65_537, (1 << 30) - 1, (1 << 30) + 1, top] {
            let (multiplier, shift) = divider(divisor as usize);
            assert!(multiplier < 1 << 32);
            let last_multiple = top / divisor * divisor;
            for n in [0, divisor - 1, divisor, last_multiple - 1, last_multiple, top] {
                assert_eq!((((n * multiplier) >> 32) + n) >> shift, n / divisor, "{n} / {divisor}");
            }
        }
    }
}
