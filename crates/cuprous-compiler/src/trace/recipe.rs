//! The standard traits that can be derived: comparisons and `Default`.
//!
//! A datum does not know the order in which its fields were declared, or which parts have impls written by
//! hand, so its type gives a [`Recipe`].

use super::Tracer;
use super::closure::Code;
use super::datum::{Case, Choice, Datum, Kind, Place, Variant};
use super::iterator::End;
use super::operator::Operator;
use crate::build::{Layout, Variable};
use crate::ir::{Compare, Label, Type, Value};

/// How a type implements one standard trait.
#[derive(Clone, Debug)]
pub enum Recipe {
    /// As the tracer does, for an array, a slice or a strided array.
    Builtin,
    /// As this scalar or complex number does.
    Number(&'static Layout),
    /// By these methods.
    Methods(Vec<(&'static str, Code)>),
    /// As what it refers to.
    Referent(Box<Recipe>),
    /// Item by item. Only an array has the length.
    Items(Box<Recipe>, Option<usize>),
    /// Field by field.
    Fields(Vec<(&'static str, Recipe)>),
    /// By its variant, the least first, and then by that one's fields.
    Variants(Vec<(Variant, Recipe)>),
}

/// The variants of `Option`.
pub const OPTION: &[&str] = &["None", "Some"];
/// The variants of `Ordering`.
pub const ORDERING: &[&str] = &["Less", "Equal", "Greater"];

/// How two values compare is a position in [`ORDERING`], or this.
const UNORDERED: u32 = 3;
const LESS: u32 = 0;
const EQUAL: u32 = 1;
const GREATER: u32 = 2;

impl Recipe {
    /// The hand-written method called `name`.
    pub fn method(&self, name: &str) -> Option<Code> {
        let Self::Methods(methods) = self else { return None };
        methods.iter().find(|(own, _)| *own == name).map(|&(_, code)| code)
    }

    /// Whether the data alone are enough. For an order, a struct's named fields are not.
    fn is_plain(&self, needs_order: bool) -> bool {
        match self {
            Self::Number(_) => true,
            Self::Referent(inner) | Self::Items(inner, Some(_)) => inner.is_plain(needs_order),
            Self::Fields(fields) => fields.iter().all(|(name, field)| {
                field.is_plain(needs_order) && (!needs_order || name.starts_with(char::is_numeric))
            }),
            Self::Variants(variants) => !needs_order && variants.iter().all(|(_, own)| own.is_plain(false)),
            Self::Builtin | Self::Methods(_) | Self::Items(_, None) => false,
        }
    }
}

/// A comparison under way: the first parts that differ write the verdict, and leave.
#[derive(Clone, Copy)]
struct Contest<'a> {
    /// `eq`, `partial_cmp` or `cmp`.
    method: &'a str,
    verdict: Variable,
    decided: Label,
}

impl Tracer {
    /// `a == b`, `a < b` and so on.
    pub fn relate(&mut self, recipe: &Recipe, operator: Operator, a: &Datum, b: &Datum) -> Option<Datum> {
        let (name, accepted): (_, &[u32]) = match operator {
            Operator::Compare(Compare::Eq) => ("eq", &[EQUAL]),
            Operator::Compare(Compare::Ne) => ("ne", &[UNORDERED]),
            Operator::Compare(Compare::Lt) => ("lt", &[LESS]),
            Operator::Compare(Compare::Le) => ("le", &[LESS, EQUAL]),
            Operator::Mirrored(Compare::Lt) => ("gt", &[GREATER]),
            _ => ("ge", &[GREATER, EQUAL]),
        };
        let needs_order = !matches!(name, "eq" | "ne");
        if recipe.is_plain(needs_order) {
            return self.operate(operator, a, b);
        }
        let (mut recipe, mut places) = (recipe, [self.variable(a)?, self.variable(b)?]);
        while let Recipe::Referent(inner) = recipe {
            (recipe, places) = (inner, [self.deref(&places[0])?, self.deref(&places[1])?]);
        }
        if let Some(code) = recipe.method(name) {
            return code(self, &places.map(Datum::from));
        }
        let verdict = self.verdict(recipe, if needs_order { "partial_cmp" } else { "eq" }, &places)?;
        let mut holds = self.b.constant(false);
        for &wanted in accepted {
            let is_wanted = self.is_number(verdict, wanted);
            holds = self.b.or(holds, is_wanted);
        }
        Some(holds.into())
    }

    /// `a.cmp(b)`.
    pub fn total_order(&mut self, recipe: &Recipe, places: &[Place; 2]) -> Option<Datum> {
        let verdict = self.verdict(recipe, "cmp", places)?;
        Some(self.enumeration(ORDERING, verdict, vec![Datum::UNIT; 3]))
    }

    /// `a.partial_cmp(b)`.
    pub fn partial_order(&mut self, recipe: &Recipe, places: &[Place; 2]) -> Option<Datum> {
        let (verdict, unordered) = (self.verdict(recipe, "partial_cmp", places)?, self.b.constant(UNORDERED));
        let order = self.enumeration(ORDERING, verdict, vec![Datum::UNIT; 3]);
        let is_some = self.b.compare(Compare::Ne, verdict, unordered);
        let position = self.b.convert(Type::U32, is_some);
        Some(self.enumeration(
            OPTION,
            position,
            vec![Datum::UNIT, Datum::record(Kind::Plain, [("0", order)])],
        ))
    }

    /// `Default::default()`. An enum's recipe has only its default variant.
    pub fn default_of(&mut self, recipe: &Recipe) -> Option<Datum> {
        match recipe {
            Recipe::Number(layout) => {
                Datum::from_leaves(layout, &mut layout.leaves().iter().map(|leaf| self.b.whole(leaf.ty, 0)))
            }
            Recipe::Items(item, len) => {
                (0..(*len)?).map(|_| self.default_of(item)).collect::<Option<_>>().map(Datum::Array)
            }
            Recipe::Fields(fields) => {
                let fields = fields.iter().map(|(name, field)| Some((*name, self.default_of(field)?)));
                Some(Datum::record(Kind::Plain, fields.collect::<Option<Vec<_>>>()?))
            }
            Recipe::Variants(variants) => {
                let (variant, fields) = variants.first()?;
                self.default_of(fields).and_then(|payload| self.variant(*variant, payload))
            }
            _ => recipe.method("default")?(self, &[]),
        }
    }

    /// The constant that `number` gives for the variant that `datum` holds.
    pub fn number_of_variant(
        &mut self,
        datum: &Datum,
        mut number: impl FnMut(&mut Self, &'static str) -> Option<Value>,
    ) -> Option<Value> {
        let Datum::Choice(choice) = datum else { return self.mismatch("an enum") };
        let mut found = None;
        for &(case, _) in &choice.cases {
            let Case::Variant(variant) = case else { return self.mismatch("an enum") };
            let (own, tag) = (number(self, variant.name)?, self.tag(case));
            let is_held = self.b.compare(Compare::Eq, choice.tag, tag);
            found = Some(found.map_or(own, |other| self.b.select(is_held, own, other)));
        }
        found
    }

    /// The variant of `family` at the run-time `position`. Past the end it is the first.
    fn enumeration(
        &mut self,
        family: &'static [&'static str],
        position: Value,
        payloads: Vec<Datum>,
    ) -> Datum {
        let cases: Vec<_> =
            family.iter().map(|&name| Case::Variant(Variant { name, family })).zip(payloads).collect();
        let mut tag = self.tag(cases[0].0);
        for (n, &(case, _)) in (0..).zip(&cases).skip(1) {
            let (is_held, own) = (self.is_number(position, n), self.tag(case));
            tag = self.b.select(is_held, own, tag);
        }
        Datum::Choice(Choice { tag, cases })
    }

    fn is_number(&mut self, value: Value, number: u32) -> Value {
        let number = self.b.constant(number);
        self.b.compare(Compare::Eq, value, number)
    }

    fn verdict(&mut self, recipe: &Recipe, method: &str, places: &[Place; 2]) -> Option<Value> {
        let equal = self.b.constant(EQUAL);
        let contest = Contest { method, verdict: self.b.variable(equal), decided: self.b.begin_block() };
        self.contest(recipe, places, contest);
        self.b.end();
        let verdict = self.b.read(contest.verdict);
        self.live(verdict)
    }

    /// Goes on only if the two are equal.
    fn contest(&mut self, recipe: &Recipe, [a, b]: &[Place; 2], contest: Contest) -> Option<()> {
        match recipe {
            Recipe::Referent(inner) => {
                let referents = [self.deref(a)?, self.deref(b)?];
                self.contest(inner, &referents, contest)
            }
            Recipe::Fields(fields) => fields.iter().try_for_each(|(name, field)| {
                let parts = [self.field(a, name)?, self.field(b, name)?];
                self.contest(field, &parts, contest)
            }),
            Recipe::Items(item, _) => self.contest_items(item, [a, b], contest),
            Recipe::Variants(variants) => self.contest_variants(variants, [a, b], contest),
            Recipe::Methods(_) => {
                let answer = recipe.method(contest.method)?(self, &[a.clone().into(), b.clone().into()])?;
                let verdict = self.read_verdict(&answer, contest)?;
                self.settle(verdict, contest)
            }
            Recipe::Number(_) | Recipe::Builtin => {
                let (a, b) = (self.load(a)?, self.load(b)?);
                self.contest_numbers(&a, &b, contest)
            }
        }
    }

    fn contest_numbers(&mut self, a: &Datum, b: &Datum, contest: Contest) -> Option<()> {
        let tests = [(Compare::Eq, a, b, EQUAL), (Compare::Lt, a, b, LESS), (Compare::Lt, b, a, GREATER)];
        let mut verdict = self.b.constant(UNORDERED);
        for &(op, a, b, own) in &tests[..if contest.method == "eq" { 1 } else { 3 }] {
            let (holds, own) = (self.compare(op, a, b)?, self.b.constant(own));
            verdict = self.b.select(holds, own, verdict);
        }
        self.settle(verdict, contest)
    }

    fn contest_items(&mut self, item: &Recipe, [a, b]: [&Place; 2], contest: Contest) -> Option<()> {
        let (a, b) = (&self.peel(a)?, &self.peel(b)?);
        let lens = [self.len(a)?, self.len(b)?];
        let by_length = |t: &mut Self| t.contest_numbers(&lens[0].into(), &lens[1].into(), contest);
        if contest.method == "eq" {
            by_length(self)?;
        }
        let pairs = [("inner", self.items_of(a)?), ("other", self.items_of(b)?)];
        let pairs = self.variable(&Datum::record(Kind::Zip, pairs))?;
        self.repeat(|t, exhausted| {
            let pair = t.next(&pairs, End::Front, exhausted)?;
            t.contest(item, &[pair.field("0")?.referent()?, pair.field("1")?.referent()?], contest)
        })?;
        by_length(self)
    }

    fn contest_variants(
        &mut self,
        variants: &[(Variant, Recipe)],
        [a, b]: [&Place; 2],
        contest: Contest,
    ) -> Option<()> {
        let mut rank = |place| {
            let position = |name| variants.iter().position(|(variant, _)| variant.name == name);
            let datum = self.load(place)?;
            self.number_of_variant(&datum, |t, name| Some(t.b.constant(position(name)? as u32)))
        };
        let ranks = [rank(a)?, rank(b)?];
        self.contest_numbers(&ranks[0].into(), &ranks[1].into(), contest)?;
        for (variant, fields) in variants {
            let other = self.b.begin_block();
            if let Some(a) = self.downcast(a, variant.name, Some(other))
                && let Some(b) = self.downcast(b, variant.name, Some(other))
            {
                self.contest(fields, &[a, b], contest);
            }
            self.b.end();
        }
        self.live(())
    }

    /// The verdict in what a hand-written method returned.
    fn read_verdict(&mut self, answer: &Datum, contest: Contest) -> Option<Value> {
        let [equal, unordered] = [EQUAL, UNORDERED].map(|verdict| self.b.constant(verdict));
        let position =
            |t: &mut Self, name| Some(t.b.constant(ORDERING.iter().position(|own| *own == name)? as u32));
        match (contest.method, answer) {
            ("eq", &Datum::Scalar(holds)) => Some(self.b.select(holds, equal, unordered)),
            ("cmp", _) => self.number_of_variant(answer, position),
            (_, Datum::Choice(option)) => self.number_of_variant(answer, |t, name| {
                let order = option.cases.iter().find_map(|(_, payload)| payload.field("0"));
                if name == "None" { Some(unordered) } else { t.number_of_variant(order?, position) }
            }),
            _ => self.mismatch("an ordering"),
        }
    }

    fn settle(&mut self, verdict: Value, contest: Contest) -> Option<()> {
        self.b.write(contest.verdict, verdict);
        let is_equal = self.is_number(verdict, EQUAL);
        self.continue_if(is_equal, contest.decided)
    }
}
