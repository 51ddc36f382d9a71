//! What each pure operation means, and on which types it exists.
//!
//! The verifier, the constant folder and the CPU executor all read this one table, each through its
//! own [`Visitor`], so they cannot disagree.

use half::{bf16, f16};

use crate::ir::{Binary, Compare, Constant, Op, Type, Unary, Value};

/// The Rust type that stands for an IR type.
pub trait Scalar: Copy + Default + PartialOrd + Send + Sync + 'static {
    /// The IR type.
    const TYPE: Type;
    /// The value made of the low bits of `word`.
    fn from_word(word: u64) -> Self;
    /// The bits. Those above the type's width are unspecified.
    fn to_word(self) -> u64;
}

macro_rules! scalars {
    ($($t:ty: $ty:ident, $from:expr, $to:expr;)*) => { $(
        impl Scalar for $t {
            const TYPE: Type = Type::$ty;
            #[inline(always)]
            fn from_word(word: u64) -> Self {
                $from(word as _)
            }
            #[inline(always)]
            fn to_word(self) -> u64 {
                $to(self) as u64
            }
        }
    )* };
}

scalars! {
    bool: Bool, |low: u8| low != 0, u8::from;
    i8: I8, u8::cast_signed, i8::cast_unsigned;
    i16: I16, u16::cast_signed, i16::cast_unsigned;
    i32: I32, u32::cast_signed, i32::cast_unsigned;
    i64: I64, u64::cast_signed, i64::cast_unsigned;
    u8: U8, std::convert::identity::<u8>, std::convert::identity;
    u16: U16, std::convert::identity::<u16>, std::convert::identity;
    u32: U32, std::convert::identity::<u32>, std::convert::identity;
    u64: U64, std::convert::identity::<u64>, std::convert::identity;
    f16: F16, f16::from_bits, f16::to_bits;
    bf16: BF16, bf16::from_bits, bf16::to_bits;
    f32: F32, f32::from_bits, f32::to_bits;
    f64: F64, f64::from_bits, f64::to_bits;
}

/// Receives an operation as a Rust function on the right types.
pub trait Visitor {
    /// What the visitor makes of it.
    type Output;
    /// An operation with one operand.
    fn unary<A: Scalar, R: Scalar>(self, f: impl Function1<A, R>) -> Self::Output;
    /// An operation with two.
    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Function2<A, B, R>) -> Self::Output;
    /// An operation with three, the last two of the result's type.
    fn ternary<A: Scalar, R: Scalar>(self, f: impl Function3<A, R>) -> Self::Output;
}

macro_rules! function_traits {
    ($($name:ident<$($param:ident),*>($($arg:ident),*);)*) => { $(
        /// A function that captures nothing.
        pub trait $name<$($param),*>: Fn($($arg),*) -> R + Copy + Send + Sync + 'static {}
        impl<$($param,)* F: Fn($($arg),*) -> R + Copy + Send + Sync + 'static> $name<$($param),*> for F {}
    )* };
}

function_traits! {
    Function1<A, R>(A);
    Function2<A, B, R>(A, B);
    Function3<A, R>(A, R, R);
}

/// Evaluates `$body` with `$T` naming the Rust type of `$ty`, if that is in the given class.
macro_rules! on {
    ($ty:expr, signed, $T:ident => $body:expr) => { on!($ty, [I8 i8 I16 i16 I32 i32 I64 i64], $T => $body) };
    ($ty:expr, words, $T:ident => $body:expr) => { on!($ty, [U32 u32 U64 u64], $T => $body) };
    ($ty:expr, floats, $T:ident => $body:expr) => { on!($ty, [F32 f32 F64 f64], $T => $body) };
    ($ty:expr, integers, $T:ident => $body:expr) => {
        on!($ty, [I8 i8 I16 i16 I32 i32 I64 i64 U8 u8 U16 u16 U32 u32 U64 u64], $T => $body)
    };
    ($ty:expr, bits, $T:ident => $body:expr) => {
        on!($ty, [Bool bool I8 i8 I16 i16 I32 i32 I64 i64 U8 u8 U16 u16 U32 u32 U64 u64], $T => $body)
    };
    ($ty:expr, numbers, $T:ident => $body:expr) => {
        on!($ty, [I8 i8 I16 i16 I32 i32 I64 i64 U8 u8 U16 u16 U32 u32 U64 u64 F32 f32 F64 f64], $T => $body)
    };
    ($ty:expr, [$($variant:ident $t:ident)*], $T:ident => $body:expr) => {
        match $ty {
            $(Type::$variant => {
                type $T = $t;
                Some($body)
            })*
            _ => None,
        }
    };
}

/// Hands `op` to `visitor`. `None` means that it does not exist for the type of its first operand
/// (for a select, its second), or that it is no function of scalars: pointers and coordinates are not.
pub fn visit<V: Visitor>(op: Op, type_of: impl Fn(Value) -> Type, visitor: V) -> Option<V::Output> {
    match op {
        Op::Unary(op, a) => unary(op, type_of(a), visitor),
        Op::Binary(op, a, _) if type_of(a).is_float() => float_binary(op, type_of(a), visitor),
        Op::Binary(op, a, _) => integer_binary(op, type_of(a), visitor),
        Op::Compare(op, a, _) => compare(op, type_of(a), visitor),
        Op::Select(_, a, _) => match type_of(a) {
            Type::Bool => Some(visitor.ternary(select::<bool>)),
            ty if ty.is_half() => on!(ty, [F16 f16 BF16 bf16], T => visitor.ternary(select::<T>)),
            ty => on!(ty, numbers, T => visitor.ternary(select::<T>)),
        },
        Op::MulAdd(a, ..) => on!(type_of(a), floats, T => visitor.ternary(T::mul_add)),
        Op::Convert(to, a) => convert(type_of(a), to, visitor),
        Op::Bitcast(to, a) => bitcast(type_of(a), to, visitor),
        Op::Offset { .. }
        | Op::Coordinate(..)
        | Op::Shared(_)
        | Op::DynamicShared
        | Op::DynamicSharedBytes => None,
    }
}

#[inline(always)]
fn select<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

#[inline(always)]
fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

/// Within 0.51 ULP. Unlike the system's, it has no call and no branch, so a loop of it is vectorised.
#[inline(always)]
fn exp2(x: f32) -> f32 {
    // Adding this rounds to an integer, which is left in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    const FACTORIALS: [f64; 9] = [40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0];
    let x = f64::from(x.clamp(-200.0, 200.0));
    let rounded = x + ROUNDER;
    let rest = (x - (rounded - ROUNDER)) * std::f64::consts::LN_2;
    let mut series = FACTORIALS[0].recip();
    for factorial in &FACTORIALS[1..] {
        series = series * rest + factorial.recip();
    }
    (series * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)) as f32
}

/// What the estimates see of an `f64`.
#[inline(always)]
fn upper(x: f64) -> f64 {
    if x.is_subnormal() { 0f64.copysign(x) } else { f64::from_bits(x.to_bits() >> 32 << 32) }
}

fn unary<V: Visitor>(op: Unary, ty: Type, v: V) -> Option<V::Output> {
    match op {
        Unary::Neg if ty.is_float() => on!(ty, floats, T => v.unary(|a: T| -a)),
        Unary::Neg => on!(ty, integers, T => v.unary(T::wrapping_neg)),
        Unary::Not => on!(ty, bits, T => v.unary(|a: T| !a)),
        Unary::Abs if ty.is_float() => on!(ty, floats, T => v.unary(T::abs)),
        Unary::Abs => on!(ty, signed, T => v.unary(T::wrapping_abs)),
        Unary::Sqrt => on!(ty, floats, T => v.unary(T::sqrt)),
        Unary::Floor => on!(ty, floats, T => v.unary(T::floor)),
        Unary::Ceil => on!(ty, floats, T => v.unary(T::ceil)),
        Unary::Trunc => on!(ty, floats, T => v.unary(T::trunc)),
        Unary::RoundEven => on!(ty, floats, T => v.unary(T::round_ties_even)),
        Unary::Saturate => on!(ty, [F32 f32], T => v.unary(|a: T| select(a > 0.0, a.min(1.0), 0.0))),
        Unary::CountOnes => on!(ty, words, T => v.unary(T::count_ones)),
        Unary::LeadingZeros => on!(ty, words, T => v.unary(T::leading_zeros)),
        Unary::ReverseBits => on!(ty, words, T => v.unary(T::reverse_bits)),
        Unary::Exp2Estimate => on!(ty, [F32 f32], T => v.unary(|a: T| flush(exp2(a)))),
        Unary::Log2Estimate => on!(ty, [F32 f32], T => v.unary(|a: T| flush(a).log2())),
        Unary::SinEstimate => on!(ty, [F32 f32], T => v.unary(|a: T| flush(a).sin())),
        Unary::CosEstimate => on!(ty, [F32 f32], T => v.unary(T::cos)),
        Unary::TanhEstimate => on!(ty, [F32 f32], T => v.unary(T::tanh)),
        Unary::RecipEstimate if ty == Type::F64 => Some(v.unary(|a: f64| upper(upper(a).recip()))),
        Unary::RsqrtEstimate if ty == Type::F64 => Some(v.unary(|a: f64| upper(upper(a).sqrt().recip()))),
        Unary::RecipEstimate => on!(ty, [F32 f32], T => v.unary(|a: T| flush(flush(a).recip()))),
        Unary::SqrtEstimate => on!(ty, [F32 f32], T => v.unary(|a: T| flush(a).sqrt())),
        Unary::RsqrtEstimate => {
            on!(ty, [F32 f32], T => v.unary(|a: T| f64::from(flush(a)).sqrt().recip() as T))
        }
    }
}

fn integer_binary<V: Visitor>(op: Binary, ty: Type, v: V) -> Option<V::Output> {
    match op {
        Binary::Add => on!(ty, integers, T => v.binary(T::wrapping_add)),
        Binary::Sub => on!(ty, integers, T => v.binary(T::wrapping_sub)),
        Binary::Mul => on!(ty, integers, T => v.binary(T::wrapping_mul)),
        Binary::MulHigh => {
            on!(ty, words, T => v.binary(|a: T, b: T| ((u128::from(a) * u128::from(b)) >> T::BITS) as T))
        }
        Binary::Div => {
            on!(ty, integers, T => v.binary(|a: T, b: T| if b == 0 { 0 } else { a.wrapping_div(b) }))
        }
        Binary::Rem => {
            on!(ty, integers, T => v.binary(|a: T, b: T| if b == 0 { 0 } else { a.wrapping_rem(b) }))
        }
        Binary::And => on!(ty, bits, T => v.binary(|a: T, b: T| a & b)),
        Binary::Or => on!(ty, bits, T => v.binary(|a: T, b: T| a | b)),
        Binary::Xor => on!(ty, bits, T => v.binary(|a: T, b: T| a ^ b)),
        Binary::Shl => on!(ty, integers, T => v.binary(T::wrapping_shl)),
        Binary::Shr => on!(ty, integers, T => v.binary(T::wrapping_shr)),
        Binary::Min | Binary::Minimum => on!(ty, integers, T => v.binary(<T as Ord>::min)),
        Binary::Max | Binary::Maximum => on!(ty, integers, T => v.binary(<T as Ord>::max)),
        Binary::FusingAdd | Binary::CopySign => None,
    }
}

fn float_binary<V: Visitor>(op: Binary, ty: Type, v: V) -> Option<V::Output> {
    // Equal operands differ at most in the sign of a zero, which `|` and `&` settle.
    macro_rules! extreme {
        ($beats:tt, $tie:tt, |$a:ident, $b:ident| $nan_picks_a:expr) => {
            on!(ty, floats, T => v.binary(|$a: T, $b: T| {
                let tied = T::from_bits($a.to_bits() $tie $b.to_bits());
                select($a == $b, tied, select(($a $beats $b) | $nan_picks_a, $a, $b))
            }))
        };
    }
    match op {
        Binary::Add | Binary::FusingAdd => on!(ty, floats, T => v.binary(|a: T, b: T| a + b)),
        Binary::Sub => on!(ty, floats, T => v.binary(|a: T, b: T| a - b)),
        Binary::Mul => on!(ty, floats, T => v.binary(|a: T, b: T| a * b)),
        Binary::Div => on!(ty, floats, T => v.binary(|a: T, b: T| a / b)),
        Binary::Min => extreme!(<, |, |a, b| b.is_nan()),
        Binary::Max => extreme!(>, &, |a, b| b.is_nan()),
        Binary::Minimum => extreme!(<, |, |a, b| a.is_nan()),
        Binary::Maximum => extreme!(>, &, |a, b| a.is_nan()),
        Binary::CopySign => on!(ty, floats, T => v.binary(T::copysign)),
        Binary::MulHigh
        | Binary::Rem
        | Binary::And
        | Binary::Or
        | Binary::Xor
        | Binary::Shl
        | Binary::Shr => None,
    }
}

fn compare<V: Visitor>(op: Compare, ty: Type, v: V) -> Option<V::Output> {
    match op {
        Compare::Eq => on!(ty, numbers, T => v.binary(|a: T, b: T| a == b)),
        Compare::Ne => on!(ty, numbers, T => v.binary(|a: T, b: T| a != b)),
        Compare::Lt => on!(ty, numbers, T => v.binary(|a: T, b: T| a < b)),
        Compare::Le => on!(ty, numbers, T => v.binary(|a: T, b: T| a <= b)),
    }
}

fn convert<V: Visitor>(from: Type, to: Type, v: V) -> Option<V::Output> {
    match (from, to) {
        (Type::Bool, _) => on!(to, numbers, R => v.unary(|a: bool| u8::from(a) as R)),
        (Type::F16 | Type::BF16, Type::F32) => on!(from, [F16 f16 BF16 bf16], A => v.unary(A::to_f32)),
        (Type::F32, Type::F16 | Type::BF16) => on!(to, [F16 f16 BF16 bf16], R => v.unary(R::from_f32)),
        _ => on!(from, numbers, A => on!(to, numbers, R => v.unary(|a: A| a as R))).flatten(),
    }
}

fn bitcast<V: Visitor>(from: Type, to: Type, v: V) -> Option<V::Output> {
    macro_rules! among {
        ($class:tt) => {
            on!(from, $class, A => on!(to, $class, R => v.unary(|a: A| R::from_word(a.to_word())))).flatten()
        };
    }
    match from.bytes() {
        1 => among!([I8 i8 U8 u8]),
        2 => among!([I16 i16 U16 u16 F16 f16 BF16 bf16]),
        4 => among!([I32 i32 U32 u32 F32 f32]),
        _ => among!([I64 i64 U64 u64 F64 f64]),
    }
}

/// Applies an operation to the bits of its operands.
struct Fold([u64; 3]);

impl Visitor for Fold {
    type Output = Constant;
    fn unary<A: Scalar, R: Scalar>(self, f: impl Function1<A, R>) -> Constant {
        f(A::from_word(self.0[0])).into()
    }
    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Function2<A, B, R>) -> Constant {
        f(A::from_word(self.0[0]), B::from_word(self.0[1])).into()
    }
    fn ternary<A: Scalar, R: Scalar>(self, f: impl Function3<A, R>) -> Constant {
        f(A::from_word(self.0[0]), R::from_word(self.0[1]), R::from_word(self.0[2])).into()
    }
}

/// The result of `op`, if every operand is a constant and every device would agree on it.
pub fn fold(op: Op, constant: impl Fn(Value) -> Option<Constant>) -> Option<Constant> {
    if matches!(op, Op::Unary(unary, _) if unary.is_estimate()) {
        return None;
    }
    let mut words = [0; 3];
    for (word, operand) in words.iter_mut().zip(op.operands()) {
        *word = constant(operand)?.bits();
    }
    visit(op, |value| constant(value).map_or(Type::Bool, Constant::ty), Fold(words))
}

/// `op` of `a`, as the CPU executor computes it. `op` exists for that type, and keeps it.
#[inline]
pub fn apply<T: Scalar>(op: Unary, a: T) -> T {
    let result = unary(op, T::TYPE, Fold([a.to_word(), 0, 0]));
    result.map_or(a, |result| T::from_word(result.bits()))
}

/// The type of `op`'s result, or `None` if its operands' types do not suit it.
pub fn result_type(op: Op, type_of: impl Fn(Value) -> Type) -> Option<Type> {
    struct Signature([Type; 3]);

    impl Visitor for Signature {
        type Output = Option<Type>;
        fn unary<A: Scalar, R: Scalar>(self, _: impl Function1<A, R>) -> Option<Type> {
            (self.0[0] == A::TYPE).then_some(R::TYPE)
        }
        fn binary<A: Scalar, B: Scalar, R: Scalar>(self, _: impl Function2<A, B, R>) -> Option<Type> {
            (self.0[..2] == [A::TYPE, B::TYPE]).then_some(R::TYPE)
        }
        fn ternary<A: Scalar, R: Scalar>(self, _: impl Function3<A, R>) -> Option<Type> {
            (self.0 == [A::TYPE, R::TYPE, R::TYPE]).then_some(R::TYPE)
        }
    }

    match op {
        Op::Offset { pointer, index, stride } => {
            let indexes = type_of(index).is_integer() && type_of(index).bits() >= 32;
            (type_of(pointer).space().is_some() && indexes && stride < 1 << 31).then(|| type_of(pointer))
        }
        Op::Select(condition, yes, no) if type_of(yes).space().is_some() => {
            (type_of(condition) == Type::Bool && type_of(yes) == type_of(no)).then(|| type_of(yes))
        }
        Op::Coordinate(..) | Op::DynamicSharedBytes => Some(Type::U32),
        Op::Shared(_) | Op::DynamicShared => Some(Type::SharedPtr),
        _ => {
            let mut types = [Type::Bool; 3];
            for (ty, operand) in types.iter_mut().zip(op.operands()) {
                *ty = type_of(operand);
            }
            visit(op, type_of, Signature(types)).flatten()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp2_is_almost_correctly_rounded() {
        for x in (0..u32::MAX).step_by(40_009).map(f32::from_bits).chain([
            128.0,
            -126.0,
            f32::INFINITY,
            f32::NEG_INFINITY,
        ]) {
            let (found, exact) = (exp2(x), f64::from(x).exp2());
            let unit = f64::from(found.next_up() - found);
            let is_close = (f64::from(found) - exact).abs() <= 0.51 * unit;
            assert!(found == exact as f32 || is_close || (x.is_nan() && found.is_nan()), "{x}: {found}");
        }
    }
}
