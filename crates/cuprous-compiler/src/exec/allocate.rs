//! Lets registers share a column when their lifetimes do not overlap, so that a block stays in cache.
//!
//! A lifetime is a range of steps. That protects waiting lanes too: they wait further on, so whatever they
//! still need is live at the running step. Only registers of one width share, which keeps each lane's
//! bytes its own when writes are masked.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::code::{Code, Format, Register, Step};

#[derive(Clone, Copy)]
pub(super) enum Lifetime {
    /// Filled from outside the code.
    Launch,
    /// From this step to its last use. These never decrease from one register to the next.
    From(usize),
}

pub(super) fn allocate(code: &mut Code, lifetimes: Vec<Lifetime>) {
    let ends = last_uses(&mut code.steps, &lifetimes);
    let mut formats = Vec::new();
    let mut busy = BinaryHeap::<Reverse<(usize, u32)>>::new();
    let mut free = FxHashMap::<Format, Vec<u32>>::default();
    let mut assigned = Vec::new();
    for ((&format, lifetime), end) in code.formats.iter().zip(lifetimes).zip(ends) {
        // A uniform column is never masked, so sharing it would harm lanes that are out of step.
        let (Lifetime::From(start), false) = (lifetime, format.uniform && code.polls) else {
            assigned.push(Register(add(&mut formats, format)));
            continue;
        };
        while let Some(&Reverse((_, column))) = busy.peek().filter(|Reverse((end, _))| *end < start) {
            free.entry(formats[column as usize]).or_default().push(column);
            busy.pop();
        }
        let column = free.get_mut(&format).and_then(Vec::pop).unwrap_or_else(|| add(&mut formats, format));
        busy.push(Reverse((end.max(start), column)));
        assigned.push(Register(column));
    }
    let rename = |register: &mut Register| *register = assigned[register.index()];
    code.steps.iter_mut().for_each(|step| step.each_register(rename));
    code.inputs.iter_mut().for_each(|(register, _)| rename(register));
    code.formats = formats;
}

fn add(formats: &mut Vec<Format>, format: Format) -> u32 {
    formats.push(format);
    formats.len() as u32 - 1
}

/// A use inside a loop that began after the register did lasts until that loop's end.
fn last_uses(steps: &mut [Step], lifetimes: &[Lifetime]) -> Vec<usize> {
    let mut ends = vec![0; lifetimes.len()];
    let mut enclosing = Vec::<(usize, usize)>::new();
    for (at, step) in steps.iter_mut().enumerate().rev() {
        while enclosing.pop_if(|(start, _)| *start > at).is_some() {}
        if let Step::Repeat { start, .. } = *step {
            enclosing.push((start, at));
        }
        step.each_register(|register| {
            if let Lifetime::From(born) = lifetimes[register.index()] {
                let outermost = enclosing.iter().find(|&&(start, _)| start > born);
                let end = &mut ends[register.index()];
                *end = outermost.map_or(at, |&(_, last)| last).max(*end);
            }
        });
    }
    ends
}
