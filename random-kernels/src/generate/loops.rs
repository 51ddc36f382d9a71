//! Loops. Each turns a few dozen times at most, wherever its counter starts and whatever wraps.

use super::scope::{Exit, Layout, Length, Sequence, Term, Writer};
use crate::ty::{INDICES, INTEGERS, Ty};

/// What a loop's body learns, and the lines that its header needs there.
#[derive(Default)]
struct Turn {
    values: Vec<Term>,
    smalls: Vec<Term>,
    counts: Vec<Term>,
    cell: Option<String>,
    first: Vec<String>,
    /// The step, if `continue` would skip it.
    last: Vec<String>,
}

impl Writer {
    pub(super) fn any_loop(&mut self) {
        let types = if self.one_in(10) { INTEGERS } else { INDICES };
        let ty = if self.plainly() { Ty::Usize } else { self.pick(types) };
        let k = Term::new(self.name("k"), ty);
        if self.one_in(3) {
            self.variable();
        }
        if self.one_in(6) {
            self.cursor();
        }
        let (header, turn) = match self.below(20) {
            0..7 => self.counted(k),
            7..12 if self.is_plain => self.counted(k),
            7..10 => self.near_an_edge(k),
            10..13 => self.by_hand(k),
            13 | 14 => self.over_own(&k.text).unwrap_or_else(|| self.counted(k)),
            15 if self.scope.has_thread => self.grid_stride(&k.text),
            16 => self.until_it_fails(k),
            17 => return self.with_value(k),
            _ => self.over_items(&k.text),
        };
        let label = self.name("'l");
        self.block(format!("{label}: {header}"), "}", |w| {
            w.scope.exits.push(Exit { label, may_continue: turn.last.is_empty() });
            w.turn(turn);
        });
    }

    fn turn(&mut self, turn: Turn) {
        self.scope.loop_depth += 1;
        self.scope.values.extend(turn.values);
        self.scope.smalls.extend(turn.smalls);
        self.scope.counts.extend(turn.counts);
        turn.first.iter().for_each(|line| self.line(line));
        if let (Some(own), Some(cell)) = (&mut self.scope.own, turn.cell) {
            own.cells.push(cell);
            self.store();
        } else if self.plainly() {
            let (left, right) = (self.load(), self.load());
            self.consume(&Term::new(format!("({left} * {})", right.cast(left.ty)), left.ty));
        } else if self.one_in(2) {
            let load = self.load();
            self.consume(&load);
        } else {
            self.statement();
        }
        if self.budget > 0 && self.scope.loop_depth < 3 && self.plainly() && self.one_in(2) {
            self.any_loop();
        } else if self.budget > 0 && !self.one_in(3) {
            self.statements();
        }
        if !self.is_plain && self.one_in(3) {
            self.probe();
        }
        if let Some(cursor) = self.recent(|scope| &scope.cursors) {
            let step = if self.one_in(2) { self.count(cursor.ty) } else { (1 + self.below(4)).to_string() };
            self.line(format!("{cursor} += {step};"));
        }
        turn.last.iter().for_each(|line| self.line(line));
    }

    fn range(&mut self, start: &str, end: &str) -> String {
        let range = format!("({start}{}{end})", self.pick(&["..", "..", "..", "..="]));
        match self.below(12) {
            0 | 1 => format!("{range}.rev()"),
            2 | 3 => format!("{range}.step_by({})", self.pick(&[1, 2, 3, 4])),
            4 => format!("{range}.step_by({} + 1)", self.count(Ty::Usize)),
            5 => format!("{range}.rev().step_by({})", self.pick(&[2, 3])),
            _ => range,
        }
    }

    /// Between two counts, so also triangular, or with bounds from memory.
    fn counted(&mut self, k: Term) -> (String, Turn) {
        let (ty, mut end) = (k.ty, self.count(k.ty));
        let (start, derived) = match self.below(8) {
            4 if self.scope.loaded_counts.is_some() => {
                let row = self.small(Ty::Usize);
                end = format!("(counts[{row} + 1] as {ty})");
                (format!("(counts[{row}] as {ty})"), k.text.clone())
            }
            0 => (format!("1{ty}"), format!("({k} - 1)")),
            1 => (self.count(ty), k.text.clone()),
            2 | 3 => (format!("0{ty}"), format!("({end} - 1 - {k})")),
            _ => (format!("0{ty}"), k.text.clone()),
        };
        let header = format!("for {k} in {}", self.range(&start, &end));
        (
            header,
            Turn {
                smalls: vec![k.clone(), Term::new(derived, ty), k.clone()],
                counts: vec![k],
                ..Turn::default()
            },
        )
    }

    /// The counter starts anywhere. If the end wraps, the range is empty.
    fn near_an_edge(&mut self, k: Term) -> (String, Turn) {
        let ty = k.ty;
        let anchor = if self.one_in(3) { self.small(ty) } else { self.far(ty) };
        let (anchor, count) = (self.bind("from", ty, anchor), self.count(ty));
        let (start, end, distance) = if self.one_in(3) {
            (format!("{anchor} - {count}"), anchor.text.clone(), format!("({anchor} - {k})"))
        } else if self.one_in(3) {
            (anchor.text.clone(), format!("{anchor}.saturating_add({count})"), format!("({k} - {anchor})"))
        } else {
            (anchor.text.clone(), format!("{anchor} + {count}"), format!("({k} - {anchor})"))
        };
        let header = format!("for {k} in {}", self.range(&start, &end));
        (header, Turn { smalls: vec![Term::new(distance, ty); 2], values: vec![k; 2], ..Turn::default() })
    }

    /// A `while` with a counter of its own.
    fn by_hand(&mut self, k: Term) -> (String, Turn) {
        let (ty, count, step) = (k.ty, self.count(k.ty), self.pick(&[1, 1, 2, 3, 4]));
        let mut turn = Turn { smalls: vec![k.clone(); 2], ..Turn::default() };
        let (start, test, advance) = match self.below(8) {
            0 | 1 => {
                (format!("0{ty}"), format!("{k} {} {count}", self.pick(&["<", "<="])), format!("+= {step}"))
            }
            2 => (format!("0{ty}"), format!("{k} + {step} <= {count}"), format!("+= {step}")),
            3 if ty.is_signed() => (count, format!("{k} >= 0"), format!("-= {step}")),
            // It ends by wrapping below zero.
            3 => (format!("{count} - 1"), format!("{k} < {count}"), format!("-= {step}")),
            4 => (count, format!("{k} > 0"), self.pick(&["-= 1", "/= 2", ">>= 1"]).to_owned()),
            5 => (format!("1{ty}"), format!("{k} < {count}"), "*= 2".to_owned()),
            choice => {
                let anchor = self.far(ty);
                let anchor = self.bind("from", ty, anchor);
                turn.smalls = vec![Term::new(format!("({k} - {anchor})"), ty); 2];
                turn.values = vec![k.clone(); 2];
                if choice == 6 {
                    let end = self.bind("to", ty, format!("{anchor} + {count} * {step}"));
                    (anchor.text, format!("{k} != {end}"), format!("+= {step}"))
                } else {
                    // The counter may leap over the end and wrap, so something else must stop it.
                    let fuel = self.name("fuel");
                    self.line(format!("let mut {fuel} = 0u32;"));
                    turn.first = vec![format!("{fuel} += 1;"), format!("if {fuel} > 20 {{ break; }}")];
                    let test = format!("{k} {} {anchor}.saturating_add({count})", self.pick(&["<", "<="]));
                    (anchor.text, test, format!("+= {step}"))
                }
            }
        };
        self.line(format!("let mut {k} = {start};"));
        self.scope.values.push(k.clone());
        turn.last.push(format!("{k} {advance};"));
        (format!("while {test}"), turn)
    }

    fn over_own(&mut self, k: &str) -> Option<(String, Turn)> {
        let own = self.scope.own.clone()?;
        let (k, reverse) = (Term::new(k, Ty::Usize), self.pick(&["", "", "", ".rev()"]));
        let header = format!("for {k} in (0..{}){reverse}", own.width_text());
        let smalls = vec![k.clone(), Term::new(format!("(t * {} + {k})", own.width_text()), Ty::Usize)];
        Some((header, Turn { cell: Some(own.cell(&k.text)), smalls, counts: vec![k], ..Turn::default() }))
    }

    fn grid_stride(&mut self, k: &str) -> (String, Turn) {
        let owns = self.scope.own.as_ref().is_some_and(|own| own.layout == Layout::Columns);
        let end = if owns && !self.one_in(4) {
            "out.len()".to_owned()
        } else {
            format!("{} * 3", self.count(Ty::Usize))
        };
        let smalls = vec![Term::new(k, Ty::Usize); 3];
        let turn = Turn { cell: owns.then(|| format!("out[{k}]")), smalls, ..Turn::default() };
        if self.one_in(2) {
            return (format!("for {k} in (t..{end}).step_by(all)"), turn);
        }
        self.line(format!("let mut {k} = t;"));
        (format!("while {k} < {end}"), Turn { last: vec![format!("{k} += all;")], ..turn })
    }

    /// The bound may be huge, and then the first load or a `break` ends the loop.
    fn until_it_fails(&mut self, k: Term) -> (String, Turn) {
        let end = self.recent(|scope| &scope.values).map_or("n".to_owned(), |value| value.text);
        let stop =
            match self.scope.sequences.iter().find(|sequence| sequence.length == Length::Short).cloned() {
                Some(Sequence { name, .. }) if self.one_in(2) => {
                    format!("h ^= {name}[{}] as u64;", k.cast(Ty::Usize))
                }
                _ => format!("if {k} > {} {{ break; }}", self.count(k.ty)),
            };
        let header = format!("for {k} in 0..({end} as {})", k.ty);
        (header, Turn { first: vec![stop], smalls: vec![k; 2], ..Turn::default() })
    }

    fn over_items(&mut self, k: &str) -> (String, Turn) {
        let (item, k) = (self.name("item"), Term::new(k, Ty::Usize));
        if self.one_in(2) {
            let items = self.iterator();
            let header = format!("for ({k}, {item}) in {items}.enumerate()");
            return (
                header,
                Turn { values: vec![Term::new(item, items.ty); 3], smalls: vec![k], ..Turn::default() },
            );
        }
        let window = self.window();
        let part = self.bind("part", window.ty, format!("&{window}[..]"));
        let values = vec![Term::new(&item, part.ty); 3];
        let first = vec![format!(
            "let {item} = {part}[{}];",
            self.pick(&[k.text.clone(), format!("{part}.len() - 1 - {k}")])
        )];
        (format!("for {k} in 0..{part}.len()"), Turn { first, values, smalls: vec![k], ..Turn::default() })
    }

    /// A `loop` that tests at the bottom, and gives a value.
    fn with_value(&mut self, k: Term) {
        let (result, count) = (Term::new(self.name("v"), k.ty), self.count(k.ty));
        self.line(format!("let mut {k} = 0{};", k.ty));
        self.block(format!("let {result} = loop"), "};", |w| {
            let last =
                vec![format!("{k} += 1;"), format!("if {k} >= {count} {{ break {k} + {}; }}", w.atom(k.ty))];
            w.turn(Turn { last, smalls: vec![k; 2], ..Turn::default() });
        });
        self.observe(&result);
    }
}
