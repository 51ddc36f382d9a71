//! The total order of floats.

use std::cmp::Ordering;

use cuprous_compiler::ir::{Binary, Type};
use cuprous_compiler::trace::{Datum, Tracer};
use cuprous_macros::foreign;

use crate::Float;

#[foreign]
pub trait Ranked: Float {
    #[intrinsic(rank)]
    fn rank(&self) -> u64;
}

impl<T: Float> Ranked for T {}

#[foreign]
pub trait TotalOrderTwins: Float + Ranked {
    fn total_cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl<T: Float> TotalOrderTwins for T {}

/// A number that orders floats by their bits: all flipped if the sign is set, and else only the sign.
fn rank(t: &mut Tracer, args: &[Datum]) -> Option<Datum> {
    let value = t.scalar(&args[0])?;
    let ty = t.b.ty(value).unsigned();
    let (bits, last) = (t.b.bitcast(ty, value), t.b.constant(ty.bits() - 1));
    let (sign, one) = (t.b.binary(Binary::Shr, bits, last), t.b.whole(ty, 1));
    let (zero, sign_bit) = (t.b.whole(ty, 0), t.b.binary(Binary::Shl, one, last));
    let all_if_negative = t.b.sub(zero, sign);
    let mask = t.b.or(all_if_negative, sign_bit);
    let rank = t.b.binary(Binary::Xor, bits, mask);
    Some(t.b.convert(Type::U64, rank).into())
}
