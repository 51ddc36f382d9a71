use super::{Shared, Type, Value, named};

/// A computation with no effect but its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Gives the operand's type, except that bit counts are `u32`.
    Unary(Unary, Value),
    /// Both operands have the result's type, except that a shift count is `u32`.
    Binary(Binary, Value, Value),
    /// Compares two values of one type. Only `ne` holds for NaN.
    Compare(Compare, Value, Value),
    /// The second operand if the first is true, else the third.
    Select(Value, Value, Value),
    /// `a * b + c` on floats, rounded once.
    MulAdd(Value, Value, Value),
    /// Rust's `as`. Half-precision floats convert only to and from `f32`.
    Convert(Type, Value),
    /// The same bits as another number of the same size.
    Bitcast(Type, Value),
    /// `pointer + index * stride` bytes. The index has 32 or 64 bits, and is extended by its own sign.
    Offset {
        /// Where to start.
        pointer: Value,
        /// How many strides to go.
        index: Value,
        /// Bytes in a stride, below 2^31.
        stride: u32,
    },
    /// A `u32` that says where this thread is in the launch.
    Coordinate(Coordinate, Axis),
    /// The address of a shared array.
    Shared(Shared),
    /// The address of the shared memory that the launch asked for, aligned to 16 bytes.
    DynamicShared,
    /// The size of that memory, as a `u32`.
    DynamicSharedBytes,
}

impl Op {
    /// The operands, for rewriting.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let operands = match self {
            Self::Unary(_, a) | Self::Convert(_, a) | Self::Bitcast(_, a) => [Some(a), None, None],
            Self::Binary(_, a, b) | Self::Compare(_, a, b) => [Some(a), Some(b), None],
            Self::Offset { pointer, index, stride: _ } => [Some(pointer), Some(index), None],
            Self::Select(a, b, c) | Self::MulAdd(a, b, c) => [Some(a), Some(b), Some(c)],
            Self::Coordinate(..) | Self::Shared(_) | Self::DynamicShared | Self::DynamicSharedBytes => {
                [None, None, None]
            }
        };
        operands.into_iter().flatten()
    }

    /// The operands.
    pub fn operands(mut self) -> super::Values {
        self.operands_mut().map(|operand| *operand).collect()
    }
}

named! {
    /// An operation on one value.
    Unary {
        Neg = "neg",
        Not = "not",
        Abs = "abs",
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        RoundEven = "round_even",
        /// The nearest `f32` from `0.0` to `1.0`. A NaN gives `0.0`.
        Saturate = "saturate",
        /// On `u32` and `u64`.
        CountOnes = "count_ones",
        /// On `u32` and `u64`.
        LeadingZeros = "leading_zeros",
        /// On `u32` and `u64`.
        ReverseBits = "reverse_bits",
        /// The hardware's `f32` estimate, to 2 ULP. Like all estimates, it takes subnormals for zero.
        Exp2Estimate = "exp2_estimate",
        /// The hardware's `f32` estimate, to 2^-22 absolute near 1 and relative elsewhere.
        Log2Estimate = "log2_estimate",
        /// The hardware's estimate: of an `f32` to 1 ULP, and of an `f64` from and to its upper 32 bits.
        RecipEstimate = "recip_estimate",
        /// The hardware's estimate: of an `f32` to 2 ULP, and of an `f64` from and to its upper 32 bits.
        RsqrtEstimate = "rsqrt_estimate",
        /// The hardware's `f32` estimate, to 1 ULP.
        SqrtEstimate = "sqrt_estimate",
        /// The hardware's `f32` estimate, to 2^-21 absolute between -π and π, and worse beyond.
        SinEstimate = "sin_estimate",
        /// The hardware's `f32` estimate, to 2^-21 absolute between -π and π, and worse beyond.
        CosEstimate = "cos_estimate",
        /// The hardware's `f32` estimate, to 2^-11 relative. It keeps subnormals.
        TanhEstimate = "tanh_estimate",
    }
}

impl Unary {
    /// Whether the last bits of the result depend on the device, so that folding could change a value.
    pub const fn is_estimate(self) -> bool {
        matches!(
            self,
            Self::Exp2Estimate
                | Self::Log2Estimate
                | Self::RecipEstimate
                | Self::RsqrtEstimate
                | Self::SqrtEstimate
                | Self::SinEstimate
                | Self::CosEstimate
                | Self::TanhEstimate
        )
    }
}

named! {
    /// An operation on two values.
    Binary {
        Add = "add",
        /// A sum of floats that becomes a multiply-add if an operand turns out to be a product.
        FusingAdd = "fusing_add",
        Sub = "sub",
        Mul = "mul",
        /// The upper half of the full product of `u32` or `u64`.
        MulHigh = "mul_high",
        Div = "div",
        /// On integers.
        Rem = "rem",
        And = "and",
        Or = "or",
        Xor = "xor",
        Shl = "shl",
        Shr = "shr",
        /// Ignores a NaN, as Rust does. `-0.0` is below `0.0`.
        Min = "min",
        /// Ignores a NaN, as Rust does.
        Max = "max",
        /// Propagates a NaN, as NumPy does.
        Minimum = "minimum",
        /// Propagates a NaN, as NumPy does.
        Maximum = "maximum",
        /// The first operand's magnitude with the second's sign.
        CopySign = "copysign",
    }
}

impl Binary {
    /// Whether swapping the operands changes nothing but, perhaps, the bits of a NaN.
    pub const fn commutes(self) -> bool {
        !matches!(self, Self::Sub | Self::Div | Self::Rem | Self::Shl | Self::Shr | Self::CopySign)
    }
}

named! {
    /// A comparison. Swap the operands for the other two.
    Compare {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
    }
}

named! {
    /// A dimension of the launch.
    Axis {
        X = "x",
        Y = "y",
        Z = "z",
    }
}

named! {
    /// A position in the launch, or its extent.
    Coordinate {
        /// This thread's index in its block.
        Thread = "thread",
        /// This block's index in the grid.
        Block = "block",
        /// The number of blocks.
        Blocks = "blocks",
    }
}

named! {
    /// A relaxed read-modify-write of a number. Floats allow `add` and `swap`.
    AtomicOp {
        Add = "add",
        Min = "min",
        Max = "max",
        And = "and",
        Or = "or",
        Xor = "xor",
        Swap = "swap",
        /// Takes two operands: the value expected, and its replacement.
        CompareSwap = "compare_swap",
    }
}

named! {
    /// Which lane a shuffle reads. Its argument is taken modulo 32.
    Shuffle {
        /// The lane with that number.
        Index = "index",
        /// That many lanes below, or its own if there is none.
        Up = "up",
        /// That many lanes above, or its own if there is none.
        Down = "down",
        /// Its own number with those bits flipped.
        Xor = "xor",
    }
}
