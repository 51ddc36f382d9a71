//! The grid and the arguments of one launch.

use cuprous_compiler::ir::Constant;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::signature::{MAX_COUNT, Param, Role, Signature, Width};
use crate::ty::{COUNTS, pick};

/// Each array argument is a part of its parameter's pool, which has this shape.
pub const POOL_SHAPE: [usize; 2] = [128, 64];
pub(crate) const POOL_LEN: usize = POOL_SHAPE[0] * POOL_SHAPE[1];

/// One launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// Along x and y.
    pub blocks: [u32; 2],
    /// One for each parameter.
    pub args: Vec<Arg>,
}

/// An argument.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Arg {
    /// Its bits.
    Scalar(u64),
    /// A start in the pool, and a length.
    Slice(usize, usize),
    /// Of the pool's first so many rows, so many columns, with this step. A step of -1 takes all columns.
    View(usize, usize, isize),
}

impl Run {
    /// Most have only small integers, which is what a kernel's fast variant needs.
    pub fn random(signature: &Signature, rng: &mut Rng) -> Self {
        let most = (128 / signature.block_len() as u32).clamp(1, 4);
        let across = rng.u32(1..=most);
        let blocks = [across, if signature.is_planar { rng.u32(1..=most / across) } else { 1 }];
        let threads = signature.block_len() * (blocks[0] * blocks[1]) as usize;
        let (has_edges, is_aligned) = (rng.u8(..3) == 0, rng.bool());

        let mut args = Vec::new();
        for param in &signature.params {
            let start = if is_aligned { pick(rng, &[0, 0, 16]) } else { rng.usize(..9) };
            let count = if rng.u8(..4) == 0 { rng.u64(..=MAX_COUNT) } else { pick(rng, COUNTS) };
            args.push(match param.role {
                Role::Wild if param.ty.is_float() => Arg::Scalar(param.ty.any(rng).bits()),
                Role::Wild if has_edges && rng.u8(..3) > 0 => Arg::Scalar(param.ty.edge(rng).bits()),
                Role::Wild if param.ty.is_signed() && rng.u8(..6) == 0 => {
                    Arg::Scalar(Constant::whole(param.ty.ir(), -(count as i64)).bits())
                }
                Role::Count | Role::Wild => Arg::Scalar(count),
                Role::Short => Arg::Slice(start, count as usize),
                Role::Long | Role::Counts if rng.u8(..8) == 0 => Arg::Slice(start, rng.usize(..200)),
                Role::Long | Role::Counts => Arg::Slice(start, POOL_LEN - 16 - rng.usize(..4)),
                Role::View => {
                    let ([rows, columns], step) = (POOL_SHAPE, pick(rng, &[1, 1, 2, -1]));
                    let mut most_of = |len| if rng.u8(..4) == 0 { rng.usize(..len) } else { len };
                    Arg::View(
                        most_of(rows),
                        if step < 0 { columns } else { most_of(columns / step as usize) },
                        step,
                    )
                }
                Role::Output(Width::Fixed(width)) => Arg::Slice(start, threads * width),
                Role::Output(Width::Argument) => match args[0] {
                    Arg::Scalar(width) => Arg::Slice(start, threads * width as usize),
                    _ => unreachable!("the first parameter is a count"),
                },
            });
        }
        Self { blocks, args }
    }

    /// The blocks along all three axes.
    pub fn grid(&self) -> [u32; 3] {
        [self.blocks[0], self.blocks[1], 1]
    }

    /// For a report.
    pub fn describe(&self, signature: &Signature) -> String {
        let args = signature.params.iter().zip(&self.args).map(|(Param { name, ty, .. }, arg)| match *arg {
            Arg::Scalar(bits) => format!(", {name} = {}", Constant::from_bits(ty.ir(), bits)),
            Arg::Slice(start, len) => format!(", {name} = {len} items from {start}"),
            Arg::View(rows, columns, step) => format!(", {name} = {rows} by {columns} with step {step}"),
        });
        format!("{:?} blocks of {:?}{}", self.blocks, signature.threads, args.collect::<String>())
    }

    /// The place of a thread among all of the launch, block by block.
    pub fn rank(&self, signature: &Signature, block: [u32; 3], thread: [u32; 3]) -> usize {
        let flat = |[x, y, _]: [u32; 3], width: u32| y as usize * width as usize + x as usize;
        flat(block, self.blocks[0]) * signature.block_len() + flat(thread, signature.threads[0])
    }
}
