//! Index arithmetic: mostly in range, often by way of values that are not.

use super::scope::{Layout, Length, Own, Sequence, Term, Writer};
use crate::signature::Width;
use crate::ty::{COUNTS, INDICES, INTEGERS, Ty};

impl Writer {
    /// One of the terms that are usually small.
    pub(super) fn small_term(&mut self) -> Term {
        self.recent(|scope| &scope.smalls).expect("every function has one")
    }

    pub(super) fn small(&mut self, ty: Ty) -> String {
        self.small_term().cast(ty)
    }

    pub(super) fn edge(&mut self, ty: Ty) -> String {
        ty.literal(ty.edge(&mut self.rng))
    }

    /// From 0 to about [`MAX_COUNT`](crate::signature::MAX_COUNT), whatever the arguments are.
    pub(super) fn count(&mut self, ty: Ty) -> String {
        match (self.below(12), self.scope.loaded_counts) {
            (0..3, _) => format!("{}{ty}", self.pick(COUNTS)),
            (3, Some(item)) => Term::new(format!("counts[{}]", self.small(Ty::Usize)), item).cast(ty),
            (4, _) => {
                let (any, bound) = (self.atom(Ty::Usize), self.pick(&[" % 5", " & 7", ".min(9)", " % 18"]));
                Term::new(format!("({any}{bound})"), Ty::Usize).cast(ty)
            }
            _ => self.recent(|scope| &scope.counts).expect("every function has one").cast(ty),
        }
    }

    /// Something that may be far from zero: a constant or an argument.
    pub(super) fn far(&mut self, ty: Ty) -> String {
        match self.recent(|scope| &scope.values).filter(|value| !value.ty.is_float()) {
            Some(value) if self.one_in(2) => value.cast(ty),
            _ => self.edge(ty),
        }
    }

    /// A sum of small terms and products.
    pub(super) fn linear(&mut self, ty: Ty) -> String {
        let (first, second, constant) = (self.small(ty), self.small(ty), self.below(5));
        let factor = if self.one_in(2) { self.count(ty) } else { self.pick(&[2, 2, 3, 4, 4, 8]).to_string() };
        let (cost, text) = match self.below(14) {
            0..3 => return first,
            3 | 4 => (1, format!("({first} + {constant})")),
            5 | 6 => (1, format!("({first} + {second})")),
            7 => (1, format!("({first} * {factor})")),
            8..11 => (2, format!("({first} * {factor} + {second})")),
            11 => (3, format!("({first} * {factor} + {second} + {constant})")),
            12 => (2, format!("({first} + {} - {second})", self.pick(&[40, 127, 128]))),
            _ if self.one_in(4) => (2, format!("({first} - {constant} + {second})")),
            _ => (3, format!("({first} - {constant} + {second} + 4)")),
        };
        self.budget -= cost;
        text
    }

    /// A linear form, perhaps divided, or taken across an edge and back.
    pub(super) fn index_in(&mut self, ty: Ty) -> String {
        let linear = self.linear(ty);
        let choice = self.below(24);
        self.budget -= if choice < 11 { 2 } else { 0 };
        match choice {
            0 | 1 => {
                let far = self.far(ty);
                format!("({linear} + {far} + {} - {far})", self.small(ty))
            }
            2 => {
                let far = self.far(ty);
                format!("({far} - ({far} - {linear}))")
            }
            3 => {
                // Right only while the narrow sum does not wrap.
                let (narrow, wide) = (self.pick(&[Ty::U32, Ty::I32]), self.pick(&[Ty::I64, Ty::Usize]));
                let (far, linear) = (self.far(narrow), Term::new(linear, ty).cast(narrow));
                Term::new(format!("(({far} + {linear}) as {wide} - {far} as {wide})"), wide).cast(ty)
            }
            4 => {
                let high = self.pick(&["(1 << 32)", "(1 << 63)", "0xffff_ffff_0000_0000"]);
                format!("(({linear} as u64 + {high}) as {} as {ty})", self.pick(&[Ty::U32, Ty::I32]))
            }
            5 => format!("({linear} as {} as {ty})", self.pick(INTEGERS)),
            6 | 7 => format!("({linear} {} {})", self.pick(&["/", "%"]), self.divisor(ty)),
            8 => {
                let divisor = self.divisor(ty);
                format!("({linear} / {divisor} * {} + {linear} % {divisor})", self.count(ty))
            }
            9 => format!("({linear} {})", self.pick(&[">> 1", "<< 1", "<< 2", "^ 1", "| 3", "& 31", "& !3"])),
            10 => format!("{linear}.{}({})", self.pick(&["min", "max", "saturating_sub"]), self.small(ty)),
            _ => linear,
        }
    }

    /// Seldom zero.
    pub(super) fn divisor(&mut self, ty: Ty) -> String {
        match self.below(8) {
            0 => self
                .recent(|scope| &scope.counts)
                .filter(|count| count.text.len() == 1)
                .map_or(format!("7{ty}"), |count| count.cast(ty)),
            1 => format!("({} + 1)", self.count(ty)),
            2 => format!("({} | 1)", self.far(ty)),
            3 if ty.is_signed() => format!("(-{}{ty})", self.pick(&[1, 2, 3, 8])),
            _ => format!("{}{ty}", self.pick(&[1, 2, 3, 4, 5, 7, 8, 10, 32, 100])),
        }
    }

    pub(super) fn index(&mut self) -> String {
        if self.plainly() {
            return self.linear(Ty::Usize);
        }
        let ty = self.pick(INDICES);
        Term::new(self.index_in(ty), ty).cast(Ty::Usize)
    }

    /// An index that is likely to fit `sequence`.
    pub(super) fn index_into(&mut self, Sequence { name, length, .. }: &Sequence) -> String {
        let index = self.index();
        match (*length, self.below(12)) {
            (Length::Long, 0) => format!("{name}.len() - 1 - {index}"),
            (Length::Long, 1) => format!("{} % {name}.len()", self.atom(Ty::Usize)),
            (Length::Long, _) => index,
            (_, 0) => self.count(Ty::Usize),
            (Length::Array(len), 1..4) => self.below(len).to_string(),
            (Length::Array(len), _) => format!("{index} % {len}"),
            (_, 1..6) => format!("{index}.min({name}.len() - 1)"),
            _ => format!("{index} % {name}.len()"),
        }
    }

    pub(super) fn sequence(&mut self) -> Sequence {
        self.recent(|scope| &scope.sequences).expect("every function has one")
    }

    pub(super) fn long_sequence(&mut self) -> Sequence {
        let long: Vec<_> =
            self.scope.sequences.iter().filter(|each| each.length == Length::Long).cloned().collect();
        self.pick(&long)
    }

    pub(super) fn load(&mut self) -> Term {
        self.budget -= 1;
        match (self.below(8), self.scope.view, self.recent(|scope| &scope.loads)) {
            (0 | 1, _, Some(again)) => return again,
            (2..6, Some(ty), _) => {
                let mut row = self.small(Ty::Usize);
                if self.one_in(2) {
                    row += self.pick(&[" % rows", ".min(rows - 1)", " / 2"]);
                }
                return Term::new(format!("view({row}, {})", self.count(Ty::Usize)), ty);
            }
            (6, ..) => {
                if let Some(cell) = self.own_cell() {
                    return cell;
                }
            }
            _ => {}
        }
        let sequence = self.sequence();
        let load = Term::new(format!("{}[{}]", sequence.name, self.index_into(&sequence)), sequence.ty);
        self.scope.loads.push(load.clone());
        load
    }

    /// Takes the thread's part of the output.
    pub(super) fn claim(&mut self, own: Own) {
        if own.layout == Layout::Slice {
            let width = own.width_text();
            let range = if self.one_in(2) {
                format!("t * {width}..(t + 1) * {width}")
            } else {
                format!("t * {width}..][..{width}")
            };
            self.line(format!("let mine = &mut out[{range}];"));
        }
        self.scope.own = Some(own);
    }

    /// A place that no other thread touches.
    pub(super) fn own_cell(&mut self) -> Option<Term> {
        let own = self.scope.own.clone()?;
        self.budget -= 2;
        let place = match own.width {
            _ if !own.cells.is_empty() && !self.one_in(4) => self.pick(&own.cells),
            Width::Fixed(width) if !self.one_in(3) => own.cell(&self.below(width).to_string()),
            _ if own.layout == Layout::Slice && self.one_in(12) => own.cell(&self.count(Ty::Usize)),
            _ => own.cell(&format!("{} % {}", self.small(Ty::Usize), own.width_text())),
        };
        Some(Term::new(place, own.ty))
    }
}

impl Own {
    pub(super) fn width_text(&self) -> String {
        match self.width {
            Width::Fixed(width) => format!("{width}usize"),
            Width::Argument => "n".to_owned(),
        }
    }

    /// The place of the thread's item `k`, which is below the width.
    pub(super) fn cell(&self, k: &str) -> String {
        match (self.layout, self.width) {
            (Layout::Slice, _) => format!("mine[{k}]"),
            (_, Width::Fixed(1)) => "out[t]".to_owned(),
            (Layout::Rows, _) => format!("out[t * {} + {k}]", self.width_text()),
            (Layout::Columns, _) => format!("out[({k}) * all + t]"),
        }
    }
}
