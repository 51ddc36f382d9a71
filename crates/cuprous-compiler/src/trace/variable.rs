//! Variables: trees of IR locals that take their shape from what is stored in them.
//!
//! An array of structs is one local for each field, so nothing here needs a type's layout.

use super::Tracer;
use super::datum::{Case, Choice, Datum, Kind, Place, Record, Spot, Target};
use crate::ir::{Local, Type, Value};

/// The most items in a thread's own array, nested arrays multiplied out.
const MAX_ITEMS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeId(usize);

impl NodeId {
    pub(super) fn index(self) -> usize {
        self.0
    }
}

pub(super) struct Node {
    pub(super) form: Form,
    /// The product of the lengths of the arrays around it.
    copies: u32,
    /// The variable that it is part of.
    root: usize,
    /// The clock when something last relied on its set of cases.
    read_at: u32,
    /// As the root of a variable: it holds a promoted constant.
    pub(super) is_promoted: bool,
}

#[derive(Clone)]
pub(super) enum Form {
    Unset,
    Scalar(Local),
    Array { item: NodeId, len: usize },
    Record { kind: Kind, fields: Vec<(&'static str, NodeId)> },
    Choice { tag: Local, cases: Vec<(Case, NodeId)> },
}

impl Tracer {
    /// A new variable that holds nothing yet.
    pub fn declare(&mut self) -> Place {
        let node = self.add_node(self.nodes.len(), 1);
        let at = self.b.constant(0u32);
        self.place(Spot { target: Target::Variable(node), at, len: None })
    }

    /// A new variable that holds `datum`.
    pub fn variable(&mut self, datum: &Datum) -> Option<Place> {
        let place = self.declare();
        self.store(&place, datum).map(|()| place)
    }

    pub(super) fn is_promoted(&self, node: NodeId) -> bool {
        self.nodes[self.root(node)].is_promoted
    }

    /// A variable for `len` items, which holds none yet.
    pub fn declare_array(&mut self, len: usize) -> Option<Place> {
        let (root, place, copies) = (self.nodes.len(), self.declare(), self.array_len(len)?);
        self.nodes[root].form = Form::Array { item: self.add_node(root, copies as u32), len };
        Some(place)
    }

    fn add_node(&mut self, root: usize, copies: u32) -> NodeId {
        self.nodes.push(Node { form: Form::Unset, copies, root, read_at: 0, is_promoted: false });
        NodeId(self.nodes.len() - 1)
    }

    /// The node's form so far. Code that relies on it is traced again if a later turn of a loop adds to it.
    pub(super) fn form(&mut self, node: NodeId) -> Form {
        self.nodes[node.0].read_at = self.clock;
        self.nodes[node.0].form.clone()
    }

    /// The variable that `node` is part of.
    pub(super) fn root(&self, node: NodeId) -> usize {
        self.nodes[node.0].root
    }

    /// The position of the first item of the array at position `at`.
    pub(super) fn first_item(&mut self, at: Value, len: usize) -> Value {
        let len = self.b.constant(len as u32);
        self.b.mul(at, len)
    }

    fn item_position(&mut self, at: Value, len: usize, n: usize) -> Value {
        let (first, n) = (self.first_item(at, len), self.b.constant(n as u32));
        self.b.add(first, n)
    }

    pub(super) fn read_node(&mut self, node: NodeId, at: Value) -> Option<Datum> {
        self.note_use(node, false)?;
        Some(match self.form(node) {
            Form::Unset => return self.unreachable(),
            Form::Scalar(local) => Datum::Scalar(self.b.get(local, at)),
            Form::Array { item, len } => {
                let read = |n| {
                    let position = self.item_position(at, len, n);
                    self.read_node(item, position)
                };
                Datum::Array((0..len).map(read).collect::<Option<_>>()?)
            }
            Form::Record { kind, fields } => {
                let read = |(name, field)| Some((name, self.read_node(field, at)?));
                Datum::Record(Record { kind, fields: fields.into_iter().map(read).collect::<Option<_>>()? })
            }
            Form::Choice { tag, cases } => {
                let tag = self.read_tag(tag, &cases, at);
                let read = |(case, payload)| Some((case, self.read_node(payload, at)?));
                Datum::Choice(Choice { tag, cases: cases.into_iter().map(read).collect::<Option<_>>()? })
            }
        })
    }

    pub(super) fn read_tag(&mut self, tag: Local, cases: &[(Case, NodeId)], at: Value) -> Value {
        match cases {
            [(only, _)] => self.tag(*only),
            _ => self.b.get(tag, at),
        }
    }

    /// Rust lets no path read what was never written, so no thread takes this one.
    pub(super) fn unreachable<T>(&mut self) -> Option<T> {
        self.b.fail(&["entered unreachable code"], &[]);
        None
    }

    pub(super) fn write_node(&mut self, node: NodeId, at: Value, datum: &Datum) -> Option<()> {
        self.note_use(node, true)?;
        if matches!(self.nodes[node.0].form, Form::Unset) {
            self.nodes[node.0].form = self.form_for(node, datum)?;
            self.note_growth(node, None);
        }
        match (self.nodes[node.0].form.clone(), datum) {
            (Form::Scalar(local), Datum::Scalar(value)) => self.b.set(local, at, *value),
            (Form::Array { item, len }, Datum::Array(items)) => {
                for (n, datum) in items.iter().enumerate() {
                    let position = self.item_position(at, len, n);
                    self.write_node(item, position, datum)?;
                }
            }
            (Form::Record { fields, .. }, Datum::Record(record)) => {
                for (name, field) in fields {
                    let datum = record.field(name).or_else(|| self.mismatch("the same fields"))?;
                    self.write_node(field, at, datum)?;
                }
            }
            (Form::Choice { tag, .. }, Datum::Choice(choice)) => {
                self.b.set(tag, at, choice.tag);
                for (case, datum) in &choice.cases {
                    if let Case::Closure(body) = *case {
                        self.note_kept(node, body)?;
                    }
                    let payload = self.payload_node(node, *case);
                    self.write_node(payload, at, datum)?;
                }
            }
            _ => return self.mismatch("a value of the variable's type"),
        }
        Some(())
    }

    fn form_for(&mut self, node: NodeId, datum: &Datum) -> Option<Form> {
        let Node { copies, root, .. } = self.nodes[node.0];
        Some(match datum {
            Datum::Scalar(value) => Form::Scalar(self.b.local(self.b.ty(*value), copies)),
            Datum::Array(items) => {
                let total = self.array_len(items.len() * copies as usize)?;
                Form::Array { item: self.add_node(root, total as u32), len: items.len() }
            }
            Datum::Record(record) => {
                let fields = record.fields.iter().map(|(name, _)| (*name, self.add_node(root, copies)));
                Form::Record { kind: record.kind, fields: fields.collect() }
            }
            Datum::Choice(_) => Form::Choice { tag: self.b.local(Type::U32, copies), cases: Vec::new() },
        })
    }

    /// `len`, unless a thread cannot hold an array so long.
    pub fn array_len(&mut self, len: usize) -> Option<usize> {
        if len <= MAX_ITEMS {
            return Some(len);
        }
        self.refuse(format!(
            "a thread's own array can have {MAX_ITEMS} items; pass a slice instead of the {len}"
        ))
    }

    fn payload_node(&mut self, node: NodeId, case: Case) -> NodeId {
        let fresh = NodeId(self.nodes.len());
        let Node { form: Form::Choice { cases, .. }, copies, root, .. } = &mut self.nodes[node.0] else {
            return node;
        };
        if let Some(&(_, payload)) = cases.iter().find(|(own, _)| *own == case) {
            return payload;
        }
        cases.push((case, fresh));
        let (root, copies) = (*root, *copies);
        self.note_growth(node, Some(case));
        self.add_node(root, copies)
    }

    /// Marks each loop whose next turn could see the new case in code that was traced without it.
    fn note_growth(&mut self, node: NodeId, case: Option<Case>) {
        let Node { root, read_at, .. } = self.nodes[node.0];
        // A reference to one of a loop's own variables cannot last until its next turn.
        let youngest = match case {
            Some(Case::Reference { target: Target::Variable(target), .. }) if !self.is_promoted(target) => {
                root.max(self.nodes[target.0].root)
            }
            _ => root,
        };
        for open in &mut self.loops {
            open.is_stale |= youngest < open.first_node && read_at >= open.started_at;
        }
    }
}
