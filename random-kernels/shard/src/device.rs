//! Runs a program through cuprous's public API.

use std::any::Any;

use anyhow::{Context, Result};
use cuprous::prelude::*;
use cuprous::{ErrorKind, Slice};
use random_kernels::inputs::{Arg, POOL_SHAPE, Run};
use random_kernels::memory::{Memory, Pools};
use random_kernels::outcome::{Failure, Outcome};
use random_kernels::signature::Role;
use random_kernels::ty::Ty;

use crate::{Launcher, Number};

/// An argument on its way to a launcher. Each method is for one kind.
pub struct Slot {
    arg: Arg,
    array: Option<Box<dyn AnyArray>>,
}

trait AnyArray: Any {
    fn bytes(&self) -> cuprous::Result<Vec<u8>>;
}

impl<T: Number + Element> AnyArray for Array<T> {
    fn bytes(&self) -> cuprous::Result<Vec<u8>> {
        let bytes = |item: T| item.to_word().to_le_bytes().into_iter().take(size_of::<T>());
        Ok(self.to_vec()?.into_iter().flat_map(bytes).collect())
    }
}

fn upload(device: &Device, ty: Ty, shape: &[usize], bytes: &[u8]) -> Result<Box<dyn AnyArray>> {
    fn typed<T: Number + Element>(
        device: &Device,
        shape: &[usize],
        bytes: &[u8],
    ) -> Result<Box<dyn AnyArray>> {
        // SAFETY: a pool is aligned, and a number takes any bits.
        let (_, items, _) = unsafe { bytes.align_to::<T>() };
        Ok(Box::new(Array::from_slice(device, shape, items)?))
    }
    let typed = match ty {
        Ty::U8 => typed::<u8>,
        Ty::I8 => typed::<i8>,
        Ty::U16 => typed::<u16>,
        Ty::I16 => typed::<i16>,
        Ty::U32 => typed::<u32>,
        Ty::I32 => typed::<i32>,
        Ty::U64 | Ty::Usize => typed::<u64>,
        Ty::I64 | Ty::Isize => typed::<i64>,
        Ty::F32 => typed::<f32>,
        Ty::F64 => typed::<f64>,
    };
    typed(device, shape, bytes)
}

const MISFIT: &str = "the program takes what its signature says";

impl Slot {
    fn array<T: Element>(&mut self) -> &mut Array<T> {
        self.array.as_deref_mut().and_then(|array| (array as &mut dyn Any).downcast_mut()).expect(MISFIT)
    }

    /// A number.
    pub fn scalar<T: Number>(&self) -> T {
        let Arg::Scalar(bits) = self.arg else { panic!("{MISFIT}") };
        T::from_word(bits)
    }

    /// A slice to read.
    pub fn slice<T: Element>(&mut self) -> View<'_, T> {
        let Arg::Slice(start, len) = self.arg else { panic!("{MISFIT}") };
        self.array().slice(s![start..start + len]).expect(MISFIT)
    }

    /// A slice to write.
    pub fn output<T: Element>(&mut self) -> ViewMut<'_, T> {
        let Arg::Slice(start, len) = self.arg else { panic!("{MISFIT}") };
        self.array().slice_mut(s![start..start + len]).expect(MISFIT)
    }

    /// A view with two axes.
    pub fn view<T: Element>(&mut self) -> View<'_, T> {
        let Arg::View(rows, columns, step) = self.arg else { panic!("{MISFIT}") };
        let across = if step < 0 { Slice::from(..) } else { Slice::from(..columns * step as usize) };
        self.array().slice([Slice::from(..rows), across.step(step)]).expect(MISFIT)
    }
}

pub(crate) fn run(device: &Device, launch: Launcher, pools: &Pools, run: &Run) -> Result<Outcome> {
    let signature = pools.signature;
    let mut slots = Vec::new();
    for (position, (param, &arg)) in signature.params.iter().zip(&run.args).enumerate() {
        let bytes = pools.initial(position, arg);
        let array = match arg {
            Arg::Scalar(_) => None,
            Arg::Slice(..) => Some(upload(device, param.ty, &[bytes.len() / param.ty.bytes()], bytes)?),
            Arg::View(..) => Some(upload(device, param.ty, &POOL_SHAPE, bytes)?),
        };
        slots.push(Slot { arg, array });
    }
    launch(Grid::new(run.blocks.map(|n| n as usize), signature.threads.map(|n| n as usize)), &mut slots)?;
    match device.sync() {
        Err(error) if error.kind() == ErrorKind::KernelFailed => {
            let failure =
                parse_failure(&error.to_string(), |block, thread| run.rank(signature, block, thread));
            return Ok(Outcome::Failed(failure.with_context(|| format!("cannot read the error: {error}"))?));
        }
        other => other?,
    }
    let mut outputs = Memory::default();
    for (param, slot) in signature.params.iter().zip(slots) {
        if let (Role::Output(_), Some(array)) = (param.role, slot.array) {
            outputs.push(&array.bytes()?);
        }
    }
    Ok(Outcome::Finished(pools.results(run, outputs.bytes())))
}

/// Reads ``kernel `k` failed at FILE:LINE:COLUMN: MESSAGE (block [X, Y, Z], thread [X, Y, Z])``.
fn parse_failure(error: &str, rank: impl Fn([u32; 3], [u32; 3]) -> usize) -> Option<Failure> {
    let (place, rest) = error.split_once(": ")?;
    let (message, who) = rest.rsplit_once(" (block ")?;
    let numbers: Vec<u32> =
        who.split(|c: char| !c.is_ascii_digit()).filter_map(|word| word.parse().ok()).collect();
    let thread = rank(*numbers.first_chunk()?, *numbers.last_chunk()?);
    Some(Failure { thread, line: Some(place.rsplit(':').nth(1)?.parse().ok()?), message: message.to_owned() })
}
