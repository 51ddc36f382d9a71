//! What the twins of integers' methods are written in, once for every width and sign.

use std::ops::{Rem, Shl, Shr};

use cuprous_compiler::build::Builder;
use cuprous_compiler::ir::{Binary, Type, Value};
use cuprous_macros::foreign;

use crate::twin::methods::{convert, scalars};
use crate::{Bitwise, Element, Number, Ordered};

#[foreign]
pub trait Integer:
    Number + Bitwise + Ord + Rem<Output = Self> + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
    type Signed: Integer;
    type Unsigned: Integer;
    type Bytes: Element;

    const ZERO: Self;
    const ONE: Self;
    const LOWEST: Self;
    const HIGHEST: Self;
    const WIDTH: u32;
    const NO_BYTES: Self::Bytes;

    /// `as`, which generic code cannot write.
    #[intrinsic(|t, args| convert(t, args, T::LAYOUT.scalar()))]
    fn cast<T: Number>(self) -> T;
    #[intrinsic(|t, args| convert(t, args, Self::LAYOUT.scalar()))]
    fn cast_from<T: Ordered>(value: T) -> Self;
    #[intrinsic(|t, args| scalars(t, args).map(|[flag, yes, no]| t.b.select(flag, yes, no).into()))]
    fn select(flag: bool, yes: Self, no: Self) -> Self;
    /// The upper half of the product of the operands' bits, read as unsigned.
    #[intrinsic(|t, args| scalars(t, args).map(|[a, b]| unsigned_mul_high(&mut t.b, a, b).into()))]
    fn unsigned_mul_high(self, other: Self) -> Self;

    #[intrinsic(|_, args| args.first().cloned())]
    fn bytes_of(bytes: &mut Self::Bytes) -> &mut [u8];

    fn unless(self, failed: bool) -> Option<Self> {
        if failed { None } else { Some(self) }
    }
    /// The end of the range that a saturating operation stops at.
    fn limit(is_lower: bool) -> Self {
        Self::select(is_lower, Self::LOWEST, Self::HIGHEST)
    }
    /// Whether this is `MIN / -1`.
    fn quotient_overflows(self, divisor: Self) -> bool {
        (self == Self::LOWEST) & (divisor == !Self::ZERO) & (Self::LOWEST < Self::ZERO)
    }
}

macro_rules! integers {
    ($($signed:ident $unsigned:ident),*) => { $(
        integers!(@one $signed: $signed $unsigned);
        integers!(@one $unsigned: $signed $unsigned);
    )* };
    (@one $t:ident: $signed:ident $unsigned:ident) => {
        impl Integer for $t {
            type Signed = $signed;
            type Unsigned = $unsigned;
            type Bytes = [u8; size_of::<Self>()];

            const ZERO: Self = 0;
            const ONE: Self = 1;
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;
            const WIDTH: u32 = Self::BITS;
            const NO_BYTES: Self::Bytes = [0; size_of::<Self>()];
        }
    };
}

integers!(i8 u8, i16 u16, i32 u32, i64 u64, isize usize);

fn unsigned_mul_high(b: &mut Builder, left: Value, right: Value) -> Value {
    let ty = b.ty(left);
    let [left, right] = [left, right].map(|value| b.convert(ty.unsigned(), value));
    let high = if ty.bits() < 32 {
        let [left, right] = [left, right].map(|value| b.convert(Type::U32, value));
        let (product, width) = (b.mul(left, right), b.constant(ty.bits()));
        b.binary(Binary::Shr, product, width)
    } else {
        b.binary(Binary::MulHigh, left, right)
    };
    b.convert(ty, high)
}
