//! Statements other than loops.

use super::scope::{Exit, Layout, Length, Sequence, Term, Writer};
use crate::signature::Width;
use crate::ty::{ELEMENTS, INDICES, NUMBERS, Ty};

impl Writer {
    pub(super) fn statements(&mut self) {
        self.statement();
        while self.budget > 0 && self.one_in(2) {
            self.statement();
        }
    }

    pub(super) fn statement(&mut self) {
        if let Some(call) = self.one_in(3).then(|| self.helper_call()).flatten() {
            self.scope.helper.take_if(|_| self.rng.bool());
            return self.observe(&call);
        }
        let has_room = self.budget > 4;
        let loop_odds = [10, 6, 1, 0][self.scope.loop_depth];
        if has_room && self.below(24) < loop_odds {
            return self.any_loop();
        }
        match self.below(32) {
            0..4 if has_room => self.guard(),
            4 | 5 if has_room => self.branch(),
            6 if has_room => self.unpack(),
            7 if has_room => self.declare(),
            8..12 => self.store(),
            12 | 13 => self.neighbours(),
            14..17 => self.leave(),
            17 => self.assertion(),
            18 | 19 => self.assign(),
            20 | 21 => {
                let ty = self.pick(INDICES);
                let index = self.index_in(ty);
                let index = self.bind("at", ty, index);
                self.scope.smalls.push(index);
                let load = self.load();
                self.consume(&load);
            }
            22 if has_room => self.declare(),
            23..27 => self.probe(),
            _ => {
                let term = self.term(2);
                self.consume(&term);
            }
        }
    }

    /// Adds `value` to a variable or to the hash.
    pub(super) fn consume(&mut self, value: &Term) {
        match self.recent(|scope| &scope.variables) {
            Some(variable) if !self.one_in(3) => {
                self.line(format!("{variable} += {};", value.cast(variable.ty)))
            }
            _ => self.observe(value),
        }
    }

    pub(super) fn variable(&mut self) {
        let variable = Term::new(self.name("v"), self.pick(NUMBERS));
        let value = self.value(variable.ty, 0);
        self.line(format!("let mut {variable} = {value};"));
        self.scope.variables.push(variable);
    }

    /// An index that loops will step.
    pub(super) fn cursor(&mut self) {
        let cursor = Term::new(self.name("p"), self.pick(INDICES));
        let start = self.linear(cursor.ty);
        self.line(format!("let mut {cursor} = {start};"));
        self.scope.smalls.extend([cursor.clone(), cursor.clone()]);
        self.scope.cursors.push(cursor);
    }

    fn declare(&mut self) {
        let ty = self.pick(ELEMENTS);
        match self.below(4) {
            0 => {
                let (name, len, item) =
                    (self.name("array"), self.pick(&[1, 2, 3, 4, 5, 8]), self.value(ty, 0));
                self.line(format!("let mut {name} = [{item}; {len}];"));
                self.scope.sequences.push(Sequence::new(name, ty, Length::Array(len)));
                self.assign();
            }
            1 => {
                let (from, start) = (self.long_sequence(), self.index());
                let part = self.bind("part", from.ty, format!("&{}[{start}..]", from.name));
                self.scope.sequences.push(Sequence::new(part.text, part.ty, Length::Long));
            }
            2 => {
                // It copies what it captures, which it cannot do to a mutable slice or to the view's closure.
                let body = self.within(|w| {
                    (w.scope.own, w.scope.view, w.scope.loads, w.scope.loop_depth) =
                        (None, None, Vec::new(), 2);
                    w.scope.values.extend(vec![Term::new("input", ty); 3]);
                    w.value(ty, 2)
                });
                let closure = self.bind("f", ty, format!("move |input: {ty}| {body}"));
                let argument = self.atom(ty);
                self.consume(&Term::new(format!("{closure}({argument})"), ty));
                self.scope.closures.push(closure);
            }
            _ => self.variable(),
        }
    }

    fn assign(&mut self) {
        let array =
            self.scope.sequences.iter().rfind(|each| matches!(each.length, Length::Array(_))).cloned();
        if let Some(array) = array.filter(|_| !self.one_in(4)) {
            let place = format!("{}[{}]", array.name, self.index_into(&array));
            return self.update(&Term::new(place, array.ty));
        }
        match (self.recent(|scope| &scope.variables), self.recent(|scope| &scope.variables)) {
            (Some(one), Some(other)) if one.text != other.text => {
                // Values that change places are a trap for loop parameters.
                let old = self.bind("old", one.ty, &one);
                self.line(format!("{one} = {};", other.cast(one.ty)));
                self.line(format!("{other} = {};", old.cast(other.ty)));
            }
            (Some(variable), _) => self.update(&variable),
            _ => self.variable(),
        }
    }

    fn update(&mut self, place: &Term) {
        let value = self.value(place.ty, 2);
        match self.below(8) {
            0 => {
                let value = self.bind("v", place.ty, value);
                let reference = self.bind("r", place.ty, format!("&mut {place}"));
                self.line(format!("*{reference} = {value} - *{reference};"));
            }
            choice => {
                self.line(format!("{place} {} {value};", ["=", "=", "=", "+=", "+=", "-=", "*="][choice - 1]))
            }
        }
    }

    pub(super) fn store(&mut self) {
        let Some(cell) = self.own_cell() else { return self.assign() };
        if self.scope.own.as_ref().is_some_and(|own| own.layout == Layout::Slice)
            && self.scope.loop_depth < 2
            && self.one_in(3)
        {
            let (value, index) = (self.atom(cell.ty), self.small(Ty::Usize));
            self.budget -= 4;
            let line = match self.below(3) {
                0 => format!("mine.fill({value});"),
                1 => format!("mine.swap(0, {index} % mine.len());"),
                _ => format!(
                    "for (cell, item) in mine.iter_mut().zip({}.iter()) {{ *cell += *item as {}; }}",
                    self.long_sequence().name,
                    cell.ty
                ),
            };
            return self.line(line);
        }
        self.update(&cell);
        // A later load of this place must see the store.
        self.scope.loads.push(cell);
    }

    /// Accesses that could become one vector access, or nearly could.
    fn neighbours(&mut self) {
        let (from, lanes) = (self.long_sequence(), self.pick(&[2, 2, 3, 4, 4]));
        let (small, factor) = (self.small(Ty::Usize), self.pick(&[lanes, lanes, 4, 8, 1]));
        let shift = self.pick(&["", "", "", " + 1", " + 2", " + n"]);
        let base = self.bind("at", Ty::Usize, format!("{small} * {factor}{shift}"));
        let mut order: Vec<usize> = (0..lanes).collect();
        if self.one_in(4) {
            self.rng.shuffle(&mut order);
        }
        let load = |lane: usize| Term::new(format!("{}[{base} + {lane}]", from.name), from.ty);
        match self.scope.own.clone().filter(|own| matches!(own.width, Width::Fixed(2..)) && !self.one_in(3)) {
            Some(own) => {
                let (Width::Fixed(width), operator) = (own.width, self.pick(&["=", "=", "+="])) else {
                    return;
                };
                let first = self.pick(&[0, 0, 0, 1, 4]);
                for lane in order {
                    self.budget -= 3;
                    self.line(format!(
                        "{} {operator} {};",
                        own.cell(&((first + lane) % width).to_string()),
                        load(lane).cast(own.ty)
                    ));
                    if self.one_in(10) {
                        self.store();
                    }
                }
            }
            None => {
                let loads: Vec<_> = order.into_iter().map(|lane| load(lane).text).collect();
                self.budget -= 2 * lanes as i32;
                self.consume(&Term::new(format!("({})", loads.join(" - ")), from.ty));
            }
        }
    }

    /// A test that proves a check inside it, or that just fails to.
    fn guard(&mut self) {
        let (ty, from) = (self.pick(INDICES), self.sequence());
        let len = Term::new(format!("{}.len()", from.name), Ty::Usize).cast(ty);
        let (small, other, margin) = (self.small(ty), self.small(ty), 1 + self.below(3));
        let (test, index) = match self.below(8) {
            0 => (format!("{small} >= {margin}"), format!("({small} - {margin})")),
            1 => (format!("{small} {}", self.pick(&["> 0", "!= 0"])), format!("({small} - 1)")),
            2 => (format!("{small} < {other}"), format!("({other} - 1 - {small})")),
            choice => {
                let index = if choice < 5 { self.across_an_edge().cast(ty) } else { self.index_in(ty) };
                let at = self.bind("at", ty, index);
                let lower =
                    if ty.is_signed() && !self.one_in(4) { format!("{at} >= 0 && ") } else { String::new() };
                let (upper, index) = match self.below(8) {
                    0 => (format!("{at} <= {len}"), at.text),
                    1 | 2 => {
                        (format!("{at} + {margin} < {len}"), format!("({at} + {})", self.below(margin + 2)))
                    }
                    3 => (format!("{at} < {len} - {margin}"), format!("({at} + {margin})")),
                    4 => (format!("({at} as u32) < ({len} as u32)"), at.text),
                    _ => (format!("{at} < {len}"), at.text),
                };
                (lower + &upper, index)
            }
        };
        let from = if test.contains(".len()") { from } else { self.long_sequence() };
        let index = Term::new(index, ty);
        let inside = |w: &mut Self| {
            w.consume(&Term::new(format!("{}[{}]", from.name, index.cast(Ty::Usize)), from.ty));
            w.scope.smalls.push(index);
        };
        self.budget -= 4;
        if self.one_in(4) {
            let jump = self.jump();
            self.line(format!("if !({test}) {{ {jump}; }}"));
            return inside(self);
        }
        self.block(format!("if {test}"), "}", |w| {
            inside(w);
            if w.one_in(3) {
                w.probe();
            }
            if w.budget > 0 && w.one_in(2) {
                w.statements();
            }
        });
    }

    fn branch(&mut self) {
        if self.one_in(8) {
            let label = self.name("'b");
            // A plain `break` could not leave a labelled block, and the loops' own tests are not inside one.
            return self.block(format!("{label}:"), "}", |w| {
                w.scope.exits.push(Exit { label, may_continue: false });
                w.leave();
                w.statements();
            });
        }
        let (condition, has_else) = (self.condition(1), self.one_in(2));
        self.block(format!("if {condition}"), "}", Self::statements);
        if has_else {
            self.block("else", "}", Self::statement);
        }
    }

    fn unpack(&mut self) {
        let (option, name) = (self.option(), self.name("v"));
        let value = Term::new(name, option.ty);
        match self.below(4) {
            0 => {
                let jump = self.jump();
                self.line(format!("let Some({value}) = {option} else {{ {jump} }};"));
                self.observe(&value);
                self.scope.values.push(value);
            }
            1 => {
                let (step, pattern, ty) = (
                    format!("Step::of({}, {})", self.small(Ty::I32), self.atom(Ty::U32)),
                    self.below(2),
                    Ty::U32,
                );
                let pattern =
                    [format!("Step::Forward({value})"), format!("Step::Scale {{ by: {value} @ 1.., .. }}")]
                        [pattern]
                        .clone();
                self.block(format!("if let {pattern} = {step}"), "}", |w| w.using(Term { ty, ..value }));
            }
            _ => self.block(format!("if let Some({value}) = {option}"), "}", |w| w.using(value)),
        }
    }

    fn using(&mut self, value: Term) {
        self.consume(&value);
        self.scope.values.push(value);
        if self.budget > 0 {
            self.statement();
        }
    }

    fn jump(&mut self) -> String {
        match self.recent(|scope| &scope.exits).filter(|_| !self.one_in(5)) {
            Some(Exit { label, may_continue: true }) if self.one_in(2) => format!("continue {label}"),
            Some(Exit { label, .. }) => format!("break {label}"),
            None => "return h".to_owned(),
        }
    }

    fn leave(&mut self) {
        let ty = self.pick(INDICES);
        let condition = if self.scope.exits.is_empty() {
            format!("{} >= {}", self.small(ty), self.count(ty))
        } else {
            self.condition(1)
        };
        let jump = self.jump();
        self.line(format!("if {condition} {{ {jump}; }}"));
    }

    /// It seldom fails.
    fn assertion(&mut self) {
        let ty = self.pick(INDICES);
        let (index, shown, limit) = (self.linear(ty), self.across_an_edge(), 40 + self.below(200));
        self.budget -= 3;
        let line = match self.below(3) {
            0 => format!("assert!({index} != {limit}, \"check {{}}\", {shown});"),
            1 => format!("assert_ne!({index}, {limit});"),
            _ => format!("if {index} > {limit} * 4 {{ panic!(\"check {{}} {{}}\", {shown}, {index}); }}"),
        };
        self.line(line);
    }
}
