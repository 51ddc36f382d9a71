//! Joins the loads, or the stores, of neighbouring numbers into accesses of up to 16 bytes.

use super::accesses::{Accesses, Span};
use crate::ir::{Body, Instr, Stmt, Values};

/// How many accesses wait for their neighbours at once.
const MAX_WAITING: usize = 128;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    span: Span,
    is_store: bool,
}

impl Member {
    fn kind(&self) -> impl Ord + use<> {
        (self.is_store, self.span.base, self.span.ty as u8, self.span.access as u8)
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        (self.is_store || other.is_store) && self.span.may_overlap(&other.span)
    }
}

/// A joined load goes where the first of its parts was, and a joined store where the last was.
pub(super) fn vectorise(body: &mut Body, accesses: &mut Accesses) {
    let mut instrs: Vec<Option<Instr>> = body.drain(..).map(Some).collect();
    // These can be reordered freely among those of their kind.
    let mut waiting = Vec::<Member>::new();
    // What was stored since the loads that wait began to.
    let mut stored = Vec::<Member>::new();
    for position in 0..instrs.len() {
        let Some(Instr { stmt, .. }) = &mut instrs[position] else { continue };
        if let Some(nested) = stmt.body_mut() {
            vectorise(nested, accesses);
        }
        let (is_store, is_inert) = (
            matches!(stmt, Stmt::Store { .. }),
            matches!(stmt, Stmt::Let { .. } | Stmt::Get { .. } | Stmt::Set { .. }),
        );
        let member = accesses.span(stmt).map(|span| Member { position, span, is_store });
        let must_wait_no_longer = match &member {
            // A load moves up past the stores before it, and a store down past everything after it.
            Some(new) => waiting.len() == MAX_WAITING || stored.iter().any(|store| store.conflicts_with(new)),
            None => !is_inert,
        };
        if must_wait_no_longer {
            join_all(&mut instrs, std::mem::take(&mut waiting), accesses);
            stored.clear();
        }
        waiting.extend(member);
        stored.extend(member.filter(|member| member.is_store));
    }
    body.extend(instrs.into_iter().flatten());
}

fn join_all(instrs: &mut [Option<Instr>], mut members: Vec<Member>, accesses: &mut Accesses) {
    members.sort_by_key(|member| (member.kind(), member.span.start));
    for mut alike in members.chunk_by(|a, b| a.kind() == b.kind()) {
        while !alike.is_empty() {
            let count =
                [16, 8, 4, 2].into_iter().find_map(|bytes| filling(alike, bytes, accesses)).unwrap_or(1);
            if count > 1 {
                join(instrs, &alike[..count]);
            }
            alike = &alike[count..];
        }
    }
}

/// How many of the first `members` make one aligned access of `bytes`, if several do.
fn filling(members: &[Member], bytes: u32, accesses: &mut Accesses) -> Option<usize> {
    let Span { base, start, .. } = members[0].span;
    let mut end = start;
    let follows = |member: &&Member| {
        let follows = member.span.start == end && end - start < bytes.into();
        end += if follows { member.span.bytes } else { 0 };
        follows
    };
    let count = members.iter().take_while(follows).count();
    let fills = count > 1 && end - start == bytes.into() && start % i64::from(bytes) == 0;
    (fills && accesses.is_aligned(base, bytes)).then_some(count)
}

/// `parts` are in the order of their addresses.
fn join(instrs: &mut [Option<Instr>], parts: &[Member]) -> Option<()> {
    let order = |part: &&Member| part.position;
    let host =
        if parts[0].is_store { parts.iter().max_by_key(order) } else { parts.iter().min_by_key(order) }?;
    let (mut joined, mut all) = (instrs[host.position].clone()?, Values::new());
    for part in parts {
        if let Stmt::Load { results: values, .. } | Stmt::Store { values, .. } =
            instrs[part.position].take()?.stmt
        {
            all.extend(values);
        }
    }
    if let Stmt::Load { results: values, address, .. } | Stmt::Store { values, address, .. } =
        &mut joined.stmt
    {
        *values = all;
        address.offset -= (host.span.start - parts[0].span.start) as i32;
    }
    instrs[host.position] = Some(joined);
    Some(())
}
