//! Runs a plan, freeing each temporary after its last reader.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::codegen::{self, Job, Operand};
use super::fuse::Fusion;
use super::node::{Edge, EdgeId, apart};
use super::op::Op;
use super::plan::{Plan, Task};
use crate::array::{AxisMap, Geometry, Storage, Strided};
use crate::device::Buffer;
use crate::{Device, Error, Result};

/// The result of `edge`, in new memory. It runs on `queue`, or else on that of its first array.
#[track_caller]
pub(crate) fn evaluate(edge: &Edge, queue: Option<&Device>) -> Result<Strided> {
    let mut run = Run::new(device_for(edge, queue)?);
    run.compute_all(std::slice::from_ref(edge))?;
    run.take_result(edge)
}

/// The results of `edges`, each in new memory of its own.
#[track_caller]
pub(crate) fn evaluate_all(edges: &[Edge], queue: Option<&Device>) -> Result<Vec<Strided>> {
    let Some(first) = edges.iter().find(|edge| edge.device().is_some()).or(edges.first()) else {
        return Ok(Vec::new());
    };
    let mut run = Run::new(device_for(first, queue)?);
    for edge in edges {
        device_for(edge, Some(run.device))?;
    }
    run.compute_all(edges)?;
    edges.iter().map(|edge| run.take_result(edge)).collect()
}

/// Overwrites `target` with the result of `edge`, which may read it.
#[track_caller]
pub(crate) fn assign(target: Storage, edge: &Edge) -> Result<()> {
    let mut run = Run::new(device_for(edge, Some(target.buffer.device()))?);
    // As in NumPy, the value may have extra leading axes of length 1.
    let shape = &target.geometry.shape;
    let extra =
        edge.shape().iter().take(edge.shape().len().saturating_sub(shape.len())).take_while(|&&len| len == 1);
    let padded = AxisMap::stretch(shape, &extra.chain(shape).copied().collect::<SmallVec<[usize; 4]>>());
    AxisMap::broadcast(edge.shape(), &padded.shape)?;
    let target = Storage { buffer: target.buffer, geometry: &target.geometry.view(&padded) };

    let mut plan = Plan::default();
    let fusion = plan.fuse(edge, &padded.shape, None);
    let reads_elsewhere = fusion.inputs.iter().any(|input| {
        let is_target = input.edge.stored().is_some_and(|stored| Arc::ptr_eq(&stored.buffer, target.buffer));
        is_target && !input.geometry.coincides_with(target.geometry)
    });
    if reads_elsewhere {
        return assign(target, &Edge::read(evaluate(edge, Some(run.device))?, edge.element()));
    }
    run.execute(plan)?;
    run.launch(&fusion, |job| codegen::elementwise(job, target))
}

#[track_caller]
fn device_for<'a>(edge: &'a Edge, queue: Option<&'a Device>) -> Result<&'a Device> {
    match (queue, edge.device()) {
        (Some(queue), Some(own)) if !queue.shares_memory_with(own) => Err(apart(queue, own)),
        (Some(device), _) | (None, Some(device)) => Ok(device),
        (None, None) => {
            Err(Error::mismatch("this expression has no array to take a device from: use `eval_on`"))
        }
    }
}

struct Run<'d> {
    device: &'d Device,
    /// Each edge in memory, and how many readers it still has.
    computed: FxHashMap<EdgeId, (Arc<Buffer>, usize)>,
}

impl<'d> Run<'d> {
    fn new(device: &'d Device) -> Self {
        Self { device, computed: FxHashMap::default() }
    }

    fn compute_all(&mut self, edges: &[Edge]) -> Result<()> {
        let mut plan = Plan::default();
        edges.iter().for_each(|edge| plan.require(edge));
        self.execute(plan)
    }

    fn execute(&mut self, mut plan: Plan) -> Result<()> {
        for Task { edge, fusion } in plan.tasks() {
            // Kernels do not write padding, and what was there before should not reach the host.
            let allocate = if edge.element().has_padding() { Buffer::zeroed } else { Buffer::new };
            let buffer = Arc::new(allocate(self.device, edge.element(), edge.shape().iter().product())?);
            self.launch(&fusion, |job| match edge.node.op {
                Op::Reduce { reducer, axes } => codegen::reduce(job, reducer, axes, edge.result, &buffer),
                _ => codegen::elementwise(
                    job,
                    Storage { buffer: &buffer, geometry: &Geometry::contiguous(fusion.shape) },
                ),
            })?;
            self.computed.insert(edge.id(), (buffer, plan.readers[&edge.id()]));
        }
        Ok(())
    }

    fn launch(&mut self, fusion: &Fusion, kernel: impl FnOnce(Job) -> Result<()>) -> Result<()> {
        let held: SmallVec<[_; 4]> = fusion
            .inputs
            .iter()
            .map(|input| input.needs_computing().then(|| self.read(input.edge)))
            .collect();
        let operands = fusion.inputs.iter().zip(&held).map(|(input, held)| Operand {
            buffer: input
                .edge
                .stored()
                .map(|stored| &stored.buffer)
                .or(held.as_ref())
                .map(|buffer| &**buffer),
            element: input.edge.element(),
            geometry: &input.geometry,
        });
        let Fusion { shape, program, words, .. } = fusion;
        kernel(Job { device: self.device, shape, program, words, operands: operands.collect() })
    }

    /// The plan puts every edge in memory before its readers, and counts them.
    fn read(&mut self, edge: &Edge) -> Arc<Buffer> {
        let (buffer, readers) = self.computed[&edge.id()].clone();
        if readers == 1 {
            self.computed.remove(&edge.id());
        } else {
            self.computed.insert(edge.id(), (buffer.clone(), readers - 1));
        }
        buffer
    }

    /// An edge that was asked for twice is copied, since each array owns its memory.
    fn take_result(&mut self, edge: &Edge) -> Result<Strided> {
        let result = Strided { buffer: self.read(edge), geometry: Geometry::contiguous(edge.shape()) };
        if self.computed.contains_key(&edge.id()) {
            return evaluate(&Edge::read(result, edge.element()), Some(self.device));
        }
        Ok(result)
    }
}
