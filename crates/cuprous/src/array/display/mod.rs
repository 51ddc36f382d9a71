//! Prints arrays as NumPy does: nested brackets, aligned columns, and only the edges of a large one.

mod cells;
mod excerpt;
mod floats;

use std::fmt;

use super::{Array, Expr, View, ViewMut};
use crate::Element;
use excerpt::{Excerpt, Shown};

const LINE_WIDTH: usize = 80;

macro_rules! printable {
    ($($name:literal $t:ty;)*) => { $(
        /// Waits for the elements and prints them, to the formatter's precision if it has one. Of more than
        /// 1000, only those at the edges are fetched. If they cannot be read, the error is printed instead.
        impl<T: Element> fmt::Display for $t {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write_elements(f, &self.view())
            }
        }

        /// A line with the type, the shape and the device, then what `Display` prints.
        impl<T: Element> fmt::Debug for $t {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                writeln!(f, "{}<{}> of shape {:?} on {}:", $name, T::LAYOUT, self.shape(), self.device())?;
                write_elements(f, &self.view())
            }
        }
    )* };
}

printable! {
    "Array" Array<T>;
    "View" View<'_, T>;
    "ViewMut" ViewMut<'_, T>;
}

/// The type, and the shape or the mismatch that the expression carries. Nothing runs.
impl<T: Element> fmt::Debug for Expr<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.shape() {
            Ok(shape) => write!(f, "Expr<{}> of shape {shape:?}", T::LAYOUT),
            Err(error) => write!(f, "Expr<{}> with an error: {error}", T::LAYOUT),
        }
    }
}

fn write_elements<T: Element>(f: &mut fmt::Formatter, view: &View<T>) -> fmt::Result {
    if view.is_empty() {
        return f.write_str("[]");
    }
    let Excerpt { axes, geometry } = Excerpt::of(view.parts().geometry);
    match View::<T>::new(view.parts().buffer, geometry).to_vec() {
        Ok(elements) => write_nested(f, &axes, &cells::aligned(&elements, f.precision()), 1),
        // `println!` and `to_string` would panic on a `fmt::Error`.
        Err(error) => write!(f, "<unreadable: {error}>"),
    }
}

/// Writes `cells` inside one pair of brackets for each axis. Lines after the first start at `indent`.
fn write_nested(f: &mut fmt::Formatter, axes: &[Shown], cells: &[String], indent: usize) -> fmt::Result {
    let Some((axis, inner)) = axes.split_first() else { return f.write_str(&cells[0]) };
    let mut items: Vec<_> = cells.chunks(cells.len() / axis.count).map(Some).collect();
    if let Some(gap) = axis.gap {
        items.insert(gap, None);
    }
    let (per_line, line_break) = match inner.len() {
        0 => ((LINE_WIDTH.saturating_sub(indent) / (cells[0].len() + ", ".len())).max(1), "\n"),
        1 => (1, "\n"),
        _ => (1, "\n\n"),
    };
    f.write_str("[")?;
    for (position, item) in items.into_iter().enumerate() {
        match position {
            0 => {}
            _ if position % per_line == 0 => write!(f, ",{line_break}{:indent$}", "")?,
            _ => f.write_str(", ")?,
        }
        match item {
            Some(cells) => write_nested(f, inner, cells, indent + 1)?,
            None => f.write_str("...")?,
        }
    }
    f.write_str("]")
}
