//! The text of a Matrix Market file.

use std::collections::HashSet;

use cuprous_compiler::build::Layout;
use cuprous_compiler::ir::Type;
use smallvec::SmallVec;

use super::banner::{Banner, Field, Symmetry};
use super::number::{held_integer, held_real, integer};
use crate::Complex;

pub(super) enum Values {
    Integer(Vec<i128>),
    Real(Vec<f64>),
    Complex(Vec<Complex<f64>>),
}

/// With indices from 0, and both halves of a symmetric matrix.
pub(super) struct Contents {
    pub(super) shape: [usize; 2],
    pub(super) rows: Vec<i64>,
    pub(super) columns: Vec<i64>,
    pub(super) values: Values,
}

/// Old editors end a file with `\x1a`.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|own: char| own.is_whitespace() || own == '\x1a').filter(|word| !word.is_empty())
}

/// For a matrix of `element`.
pub(super) fn parse(text: &str, element: &Layout) -> Result<Contents, String> {
    let mut lines = (1..)
        .zip(text.lines().flat_map(|line| line.split('\r')))
        .filter(|(_, line)| words(line).next().is_some());
    let banner = Banner::parse(words(lines.next().ok_or("it is empty")?.1))?;
    let mut lines = lines
        .map(|(number, line): (u64, _)| {
            (
                number,
                words(line)
                    .take_while(|word| !word.starts_with(['%', '#']))
                    .take(5)
                    .collect::<SmallVec<[_; 5]>>(),
            )
        })
        .filter(|(_, words)| !words.is_empty());
    let at = |number| move |cause| format!("line {number}: {cause}");

    let (number, sizes) = lines.next().ok_or("it ends before the line with its sizes")?;
    let (shape, count) = banner.sizes(&sizes).map_err(at(number))?;
    let values = match banner.field {
        Field::Complex if element.scalar().is_some() => {
            return Err(format!("it has complex numbers, which {element} cannot hold"));
        }
        Field::Complex => Values::Complex(Vec::new()),
        _ if element.scalar().is_some_and(Type::is_integer) => Values::Integer(Vec::new()),
        _ => Values::Real(Vec::new()),
    };
    let (mut contents, mut found) = (Contents { shape, rows: Vec::new(), columns: Vec::new(), values }, 0);
    let mut places =
        (0..shape[1]).flat_map(|column| (banner.top(column)..shape[0]).map(move |row| [row, column]));
    for (number, words) in lines {
        if found == count {
            return Err(at(number)(format!(
                "there are more than the {count} entries that the sizes announce"
            )));
        }
        contents
            .add(&banner, element, &words, banner.is_dense.then(|| places.next()).flatten())
            .map_err(at(number))?;
        found += 1;
    }
    if found < count {
        return Err(format!("it is truncated: it has {found} of the {count} entries that it announces"));
    }
    contents.mirror(banner.symmetry).map(|()| contents)
}

impl Banner {
    /// The first row that a dense matrix lists in that column.
    fn top(&self, column: usize) -> usize {
        match self.symmetry {
            Symmetry::General => 0,
            Symmetry::Symmetric | Symmetry::Hermitian => column,
            Symmetry::Skew => column + 1,
        }
    }

    /// The shape, and how many entries are listed.
    fn sizes(&self, words: &[&str]) -> Result<([usize; 2], usize), String> {
        let axes = if self.is_vector { 1 } else { 2 };
        let expected = axes + usize::from(!self.is_dense);
        if words.len() != expected {
            return Err(format!("expected {expected} sizes, separated by spaces"));
        }
        let size = |word: &&str| match integer(word)? {
            size @ 0..=0x7fff_ffff => Ok(size as usize),
            size => Err(format!("a size must be from 0 to {}, not {size}", i32::MAX)),
        };
        let sizes = words.iter().map(size).collect::<Result<Vec<_>, String>>()?;
        let [rows, columns] = [sizes[0], if self.is_vector { 1 } else { sizes[1] }];
        let count = match self.symmetry {
            Symmetry::Symmetric | Symmetry::Hermitian | Symmetry::Skew if rows != columns => {
                return Err(format!("a matrix of {rows} by {columns} can have no symmetry"));
            }
            _ if !self.is_dense => sizes[axes],
            Symmetry::General => rows * columns,
            Symmetry::Symmetric | Symmetry::Hermitian => rows * (rows + 1) / 2,
            Symmetry::Skew => rows * rows.saturating_sub(1) / 2,
        };
        Ok(([rows, columns], count))
    }
}

impl Contents {
    /// A dense matrix gives the `place`.
    fn add(
        &mut self,
        banner: &Banner,
        element: &Layout,
        words: &[&str],
        place: Option<[usize; 2]>,
    ) -> Result<(), String> {
        let indices = if banner.is_dense { 0 } else { 2 - usize::from(banner.is_vector) };
        let parts = match banner.field {
            Field::Pattern => 0,
            Field::Real => 1,
            Field::Complex => 2,
        };
        if words.len() != indices + parts {
            return Err(format!(
                "by the banner, an entry has {} numbers, separated by spaces",
                indices + parts
            ));
        }
        let (mut place, parts) = (place.unwrap_or_default().map(|index| index as i64), &words[indices..]);
        for (axis, (word, name)) in words[..indices].iter().zip(["row", "column"]).enumerate() {
            let (index, len) = (integer(word)?, self.shape[axis]);
            if !(1..=len as i128).contains(&index) {
                return Err(format!("there is no {name} {index}: they go from 1 to {len}"));
            }
            place[axis] = index as i64 - 1;
        }
        let (is_skew, real) = (banner.symmetry == Symmetry::Skew, |n: usize| {
            parts.get(n).map_or(Ok(1.0), |word| held_real(word, element))
        });
        let is_zero =
            (is_skew || banner.is_dense) && !parts.is_empty() && (0..parts.len()).all(|n| real(n) == Ok(0.0));
        if is_skew && place[0] == place[1] && !is_zero {
            return Err("a skew-symmetric matrix has only zeros on its diagonal".into());
        }
        if !(is_zero && banner.is_dense) {
            match &mut self.values {
                Values::Integer(list) => {
                    let value = held_integer(parts.first().map_or(Ok(1), |word| integer(word))?, element)?;
                    held_integer(if is_skew { -value } else { 0 }, element)?;
                    list.push(value);
                }
                Values::Real(list) => list.push(real(0)?),
                Values::Complex(list) => list.push(Complex::new(real(0)?, real(1)?)),
            }
            self.rows.push(place[0]);
            self.columns.push(place[1]);
        }
        Ok(())
    }

    /// Adds the other half. Either half may be the one that is listed.
    fn mirror(&mut self, symmetry: Symmetry) -> Result<(), String> {
        if symmetry == Symmetry::General {
            return Ok(());
        }
        let places = || self.rows.iter().copied().zip(self.columns.iter().copied());
        let upper: HashSet<(i64, i64)> = places().filter(|(row, column)| row < column).collect();
        if let Some((row, column)) =
            places().find(|&(row, column)| row > column && upper.contains(&(column, row)))
        {
            let (row, column) = (row + 1, column + 1);
            return Err(format!(
                "it lists both {row} {column} and {column} {row}, so its banner should say `general`"
            ));
        }
        for entry in 0..self.rows.len() {
            let (row, column, is_skew) = (self.rows[entry], self.columns[entry], symmetry == Symmetry::Skew);
            if row != column {
                self.rows.push(column);
                self.columns.push(row);
                match &mut self.values {
                    Values::Integer(list) => list.push(if is_skew { -list[entry] } else { list[entry] }),
                    Values::Real(list) => list.push(if is_skew { -list[entry] } else { list[entry] }),
                    Values::Complex(list) if symmetry == Symmetry::Hermitian => list.push(list[entry].conj()),
                    Values::Complex(list) => list.push(if is_skew { -list[entry] } else { list[entry] }),
                }
            }
        }
        Ok(())
    }
}
