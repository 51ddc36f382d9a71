//! What a specialised kernel assumes of its launch, in a form that the host tests in nanoseconds.

use smallvec::SmallVec;

use super::poly::{Atom, Poly};
use crate::eval;
use crate::ir::{Axis, Binary, Constant, Op, Type};

/// The numbers of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The size of the grid.
    pub blocks: [u32; 3],
    /// The size of dynamic shared memory.
    pub shared_bytes: u32,
    /// The bits of each parameter.
    pub args: &'a [u64],
}

/// How well a specialised kernel suits a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// It assumes something that is false here, and must not run.
    Wrong,
    /// It is right, but was made for a launch that allowed less.
    Usable,
    /// Specialising again would gain nothing.
    Best,
}

/// The questions that the optimiser asked of a launch, with their answers.
#[derive(Clone, Debug, Default)]
pub struct Guard {
    /// [`Atom::Launch`] numbers these.
    pub(super) symbols: Vec<Symbol>,
    pub(super) assumed: Vec<Question>,
    /// What would have helped, but was false.
    pub(super) missed: Vec<Question>,
}

/// A number that the host can compute, from the launch and from earlier symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Argument(usize, Type),
    Blocks(Axis),
    SharedBytes,
    Constant(Constant),
    /// Its operands number symbols.
    Computed(Op, Type),
    /// Rounded down. It exists only while the divisor is positive.
    Quotient(Box<[Poly; 2]>),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Question {
    NotNegative(Poly),
    /// Of a power of two.
    Multiple(Poly, u32),
}

impl Guard {
    /// Tests `launch`, which has a word for each of the kernel's parameters.
    pub fn fit(&self, launch: Launch) -> Fit {
        let mut values = SmallVec::<[i128; 32]>::new();
        for symbol in &self.symbols {
            match self.evaluate(symbol, launch, &values) {
                Some(value) => values.push(value),
                None => return Fit::Wrong,
            }
        }
        let holds = |question: &Question| question.holds(&values);
        match self.assumed.iter().all(holds) {
            false => Fit::Wrong,
            true if self.missed.iter().any(holds) => Fit::Usable,
            true => Fit::Best,
        }
    }

    /// `None` where a device's result would be unspecified.
    pub(super) fn evaluate(&self, symbol: &Symbol, launch: Launch, earlier: &[i128]) -> Option<i128> {
        Some(match *symbol {
            Symbol::Argument(n, ty) => Constant::from_bits(ty, *launch.args.get(n)?).as_integer(),
            Symbol::Blocks(axis) => launch.blocks[axis as usize].into(),
            Symbol::SharedBytes => launch.shared_bytes.into(),
            Symbol::Constant(constant) => constant.as_integer(),
            Symbol::Computed(Op::Binary(Binary::Div | Binary::Rem, _, b), _) if earlier[b.index()] <= 0 => {
                return None;
            }
            Symbol::Computed(op, _) => {
                let operand = |n: usize| Some(Constant::from_bits(self.symbols[n].ty()?, earlier[n] as u64));
                eval::fold(op, |value| operand(value.index()))?.as_integer()
            }
            Symbol::Quotient(ref parts) => {
                let divisor = value_of(&parts[1], earlier).filter(|&divisor| divisor > 0)?;
                value_of(&parts[0], earlier)?.div_euclid(divisor)
            }
        })
    }

    /// Blanks the symbols that no question depends on, so that they cost nothing and cannot fail.
    pub(super) fn prune(&mut self) {
        let mut is_needed = vec![false; self.symbols.len()];
        let need = |poly: &Poly, is_needed: &mut [bool]| {
            poly.atoms().filter_map(launch_index).for_each(|n| is_needed[n] = true);
        };
        for Question::NotNegative(poly) | Question::Multiple(poly, _) in
            self.assumed.iter().chain(&self.missed)
        {
            need(poly, &mut is_needed);
        }
        for (n, symbol) in self.symbols.iter_mut().enumerate().rev() {
            match symbol {
                _ if !is_needed[n] => *symbol = Symbol::SharedBytes,
                Symbol::Computed(op, _) => {
                    op.operands().iter().for_each(|value| is_needed[value.index()] = true)
                }
                Symbol::Quotient(parts) => parts.iter().for_each(|part| need(part, &mut is_needed)),
                _ => {}
            }
        }
        self.symbols.truncate(is_needed.iter().rposition(|&is_needed| is_needed).map_or(0, |last| last + 1));
    }
}

impl Symbol {
    /// Its type in the IR, if a kernel can compute it too.
    pub(super) fn ty(&self) -> Option<Type> {
        match *self {
            Self::Argument(_, ty) | Self::Computed(_, ty) => Some(ty),
            Self::Blocks(_) | Self::SharedBytes => Some(Type::U32),
            Self::Constant(constant) => Some(constant.ty()),
            Self::Quotient(_) => None,
        }
    }
}

impl Question {
    pub(super) fn holds(&self, values: &[i128]) -> bool {
        match self {
            Self::NotNegative(poly) => value_of(poly, values).is_some_and(|value| value >= 0),
            Self::Multiple(poly, of) => {
                value_of(poly, values).is_some_and(|value| value as u32 & (of - 1) == 0)
            }
        }
    }

    pub(super) fn implies(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::NotNegative(a), Self::NotNegative(b)) => {
                a.terms() == b.terms() && a.constant <= b.constant
            }
            (Self::Multiple(a, m), Self::Multiple(b, n)) => a == b && m >= n,
            _ => false,
        }
    }
}

pub(super) fn launch_index(atom: Atom) -> Option<usize> {
    match atom {
        Atom::Launch(n) => Some(n as usize),
        Atom::Varying(_) => None,
    }
}

/// `poly` is uniform.
fn value_of(poly: &Poly, values: &[i128]) -> Option<i128> {
    poly.at(|atom| launch_index(atom).map_or(0, |n| values[n]))
}
