use std::fmt;

use crate::ir::Type;

/// How an element type lies in memory, on the host and the device alike.
#[derive(Debug, Eq, Hash)]
#[allow(clippy::derived_hash_with_manual_eq, reason = "equality is that of the fields")]
pub struct Layout {
    /// The size, padding included.
    pub bytes: usize,
    /// The alignment.
    pub align: usize,
    /// What is inside.
    pub shape: Shape,
}

impl PartialEq for Layout {
    /// Each launch compares those of its arguments, which mostly are the very same.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.bytes, self.align, &self.shape) == (other.bytes, other.align, &other.shape)
    }
}

/// The parts of an element.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Shape {
    Scalar(Type),
    Array { item: &'static Layout, len: usize },
    Struct { name: &'static str, fields: &'static [Field] },
}

/// A field of a struct. Those of a tuple struct are named by their numbers.
#[derive(Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Field {
    pub name: &'static str,
    pub offset: usize,
    pub layout: &'static Layout,
}

/// A scalar inside an element.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf {
    /// Bytes from the element's start.
    pub offset: usize,
    /// The scalar's type.
    pub ty: Type,
}

impl Layout {
    /// The layout of one scalar.
    pub const fn of(ty: Type) -> &'static Self {
        macro_rules! table {
            ($($variant:ident)*) => {
                match ty {
                    $(Type::$variant => &const {
                        let bytes = Type::$variant.bytes() as usize;
                        Self { bytes, align: bytes, shape: Shape::Scalar(Type::$variant) }
                    },)*
                }
            };
        }
        table!(Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 GlobalPtr SharedPtr)
    }

    /// The type, if this is one scalar.
    pub const fn scalar(&self) -> Option<Type> {
        match self.shape {
            Shape::Scalar(ty) => Some(ty),
            _ => None,
        }
    }

    /// Whether some bytes belong to no scalar.
    pub fn has_padding(&self) -> bool {
        let mut used = 0;
        self.for_each_leaf(&mut |leaf| used += leaf.ty.bytes() as usize);
        used != self.bytes
    }

    /// Visits the scalars, in the order of declaration.
    pub fn for_each_leaf(&self, visit: &mut impl FnMut(Leaf)) {
        self.visit_from(0, visit);
    }

    /// The scalars, in the order of declaration.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.for_each_leaf(&mut |leaf| leaves.push(leaf));
        leaves
    }

    fn visit_from(&self, offset: usize, visit: &mut impl FnMut(Leaf)) {
        match self.shape {
            Shape::Scalar(ty) => visit(Leaf { offset, ty }),
            Shape::Array { item, len } => {
                (0..len).for_each(|i| item.visit_from(offset + i * item.bytes, visit))
            }
            Shape::Struct { fields, .. } => {
                fields.iter().for_each(|field| field.layout.visit_from(offset + field.offset, visit));
            }
        }
    }
}

/// Prints the type as Rust spells it.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.shape {
            Shape::Scalar(ty) => ty.fmt(f),
            Shape::Array { item, len } => write!(f, "[{item}; {len}]"),
            Shape::Struct { name, .. } => f.write_str(name),
        }
    }
}
