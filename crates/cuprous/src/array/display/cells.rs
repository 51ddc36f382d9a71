//! The text of each element, made from its layout.

use cuprous_compiler::build::{Layout, Shape};
use cuprous_compiler::ir::Type;

use super::floats;
use crate::element::{Described, for_each_word};
use crate::{Complex, Element};

/// A text for each element, all of one width.
pub(super) fn aligned<T: Element>(elements: &[T], precision: Option<usize>) -> Vec<String> {
    let mut leaves = vec![Vec::new(); T::LAYOUT.leaves().len()];
    for element in elements {
        let mut leaf = 0;
        for_each_word(element, |word| {
            leaves[leaf].push(word);
            leaf += 1;
        });
    }
    let mut cells = Cells { texts: vec![String::new(); elements.len()], leaves: &leaves, precision };
    cells.push_part(T::LAYOUT);
    cells.texts
}

/// Writes all elements in step, so that a field has the same notation and width in each.
struct Cells<'a> {
    texts: Vec<String>,
    /// For each scalar that is still to come, its bits in every element.
    leaves: &'a [Vec<u64>],
    precision: Option<usize>,
}

impl Cells<'_> {
    fn push_part(&mut self, layout: &Layout) {
        match layout.shape {
            Shape::Scalar(ty) => {
                let column = self.next_leaf(ty);
                self.push_column(column);
            }
            _ if layout == Complex::<f32>::LAYOUT => self.push_complex(Type::F32),
            _ if layout == Complex::<f64>::LAYOUT => self.push_complex(Type::F64),
            Shape::Array { item, len } => self.push_list("[", (0..len).map(|_| (String::new(), item)), "]"),
            Shape::Struct { name, fields: [] } => self.push(name),
            Shape::Struct { name, fields } if fields[0].name == "0" => {
                let items = fields.iter().map(|field| (String::new(), field.layout));
                self.push_list(&format!("{name}("), items, ")");
            }
            Shape::Struct { name, fields } => {
                let items = fields.iter().map(|field| (format!("{}: ", field.name), field.layout));
                self.push_list(&format!("{name} {{ "), items, " }");
            }
        }
    }

    fn push_list(&mut self, open: &str, items: impl Iterator<Item = (String, &'static Layout)>, close: &str) {
        self.push(open);
        for (position, (label, layout)) in items.enumerate() {
            self.push(if position == 0 { "" } else { ", " });
            self.push(&label);
            self.push_part(layout);
        }
        self.push(close);
    }

    fn push_complex(&mut self, part: Type) {
        let (real, imaginary) = (self.next_leaf(part), self.next_leaf(part));
        let sums = real.iter().zip(&imaginary).map(|(re, im)| {
            let sign = if im.starts_with('-') { "" } else { "+" };
            format!("{re}{sign}{im}i")
        });
        self.push_column(sums.collect());
    }

    fn push_column(&mut self, column: Vec<String>) {
        let width = column.iter().map(String::len).max().unwrap_or(0);
        for (text, part) in self.texts.iter_mut().zip(column) {
            text.push_str(&format!("{part:>width$}"));
        }
    }

    fn push(&mut self, part: &str) {
        self.texts.iter_mut().for_each(|text| text.push_str(part));
    }

    fn next_leaf(&mut self, ty: Type) -> Vec<String> {
        let words = &self.leaves[0];
        self.leaves = &self.leaves[1..];
        if ty.is_float() {
            return floats::in_one_notation(ty, words, self.precision);
        }
        let unused_bits = 64 - ty.bits();
        let text = |&word: &u64| match ty {
            Type::Bool => (word != 0).to_string(),
            _ if ty.is_signed() => ((word << unused_bits) as i64 >> unused_bits).to_string(),
            _ => word.to_string(),
        };
        words.iter().map(text).collect()
    }
}
