//! How a loop repeats and ends.

use crate::ir::{Access, Instr, Kernel, Label, Op, Stmt, Type, Value, Values, walk};

pub(super) struct LoopShape<'k> {
    /// The arguments of each jump that repeats it.
    pub(super) repeats: Vec<&'k Values>,
    /// The branches that a turn must pass if it is to repeat.
    pub(super) exits: Vec<Exit>,
    pub(super) is_innermost: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Exit {
    /// In the loop's body.
    pub(super) position: usize,
    pub(super) condition: Value,
    pub(super) goes_on_if: bool,
    /// Whether a turn may load read-only memory before it.
    pub(super) follows_load: bool,
}

impl<'k> LoopShape<'k> {
    pub(super) fn of(label: Label, body: &'k [Instr]) -> Self {
        let mut shape = Self { repeats: Vec::new(), exits: Vec::new(), is_innermost: true };
        // The branch that holds every repeat so far.
        let mut enclosing = None;
        let mut has_loaded = false;
        for (position, instr) in body.iter().enumerate() {
            let (before, follows_load) = (shape.repeats.len(), has_loaded);
            walk(std::slice::from_ref(instr), &mut |inner| match &inner.stmt {
                Stmt::Jump { label: target, args } if *target == label => shape.repeats.push(args),
                Stmt::Loop { .. } => shape.is_innermost = false,
                Stmt::Load { access: Access::ReadOnly, .. } => has_loaded = true,
                _ => {}
            });
            let repeats_here = shape.repeats.len() > before;
            match instr.stmt {
                Stmt::If { condition, .. } if before == 0 => {
                    let exit = Exit { position, condition, goes_on_if: repeats_here, follows_load };
                    if repeats_here { enclosing = Some(exit) } else { shape.exits.push(exit) }
                }
                _ if repeats_here => enclosing = None,
                _ => {}
            }
        }
        shape.exits.extend(enclosing);
        shape
    }
}

/// Whether some loop carries a flag or a chosen integer, as `..=` and `step_by` do in case they wrap.
pub(super) fn has_guarded_counter(kernel: &Kernel) -> bool {
    let definitions = kernel.definitions();
    let is_guarded = |&next: &Value| {
        let is_chosen = matches!(definitions[next.index()], Some(Op::Select(..)));
        kernel.ty(next) == Type::Bool || is_chosen && kernel.ty(next).is_integer()
    };
    has_loop(kernel, |shape| shape.repeats.into_iter().flatten().any(is_guarded))
}

pub(super) fn has_exit_after_load(kernel: &Kernel) -> bool {
    has_loop(kernel, |shape| shape.exits.iter().any(|exit| exit.follows_load))
}

fn has_loop(kernel: &Kernel, is_wanted: impl Fn(LoopShape) -> bool) -> bool {
    kernel
        .has(|stmt| matches!(stmt, Stmt::Loop { label, body, .. } if is_wanted(LoopShape::of(*label, body))))
}
