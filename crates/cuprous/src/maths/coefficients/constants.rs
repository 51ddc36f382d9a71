//! Written by `tools/coefficients.py`.

/// Numbers as sums of positive parts.
pub(crate) trait Constants {
    /// ln 2. The high part times any exponent is exact.
    const LN_2_HIGH: Self;
    const LN_2_LOW: Self;
    /// log₁₀ 2, likewise.
    const LOG10_2_HIGH: Self;
    const LOG10_2_LOW: Self;
    /// log₂ e.
    const LOG2_E_HIGH: Self;
    const LOG2_E_LOW: Self;
    /// log₂ 10.
    const LOG2_10_HIGH: Self;
    const LOG2_10_LOW: Self;
    /// log₁₀ e.
    const LOG10_E_HIGH: Self;
    const LOG10_E_LOW: Self;
    /// 1 / 12.
    const TWELFTH_HIGH: Self;
    const TWELFTH_LOW: Self;
    /// π / 2.
    const HALF_PI_HIGH: Self;
    const HALF_PI_MIDDLE: Self;
    const HALF_PI_LOW: Self;
    /// π / 2, with a high part of only 1½.
    const RIGHT_ANGLE_HIGH: Self;
    const RIGHT_ANGLE_LOW: Self;
}

impl Constants for f32 {
    const LN_2_HIGH: Self = 0.69314575;
    const LN_2_LOW: Self = 1.4286068e-06;
    const LOG10_2_HIGH: Self = 0.3010254;
    const LOG10_2_LOW: Self = 4.6050386e-06;
    const LOG2_E_HIGH: Self = 1.442695;
    const LOG2_E_LOW: Self = 1.9259629e-08;
    const LOG2_10_HIGH: Self = 3.321928;
    const LOG2_10_LOW: Self = 7.059537e-08;
    const LOG10_E_HIGH: Self = 0.43429446;
    const LOG10_E_LOW: Self = 1.9699272e-08;
    const TWELFTH_HIGH: Self = 0.08333333;
    const TWELFTH_LOW: Self = 4.9670534e-09;
    const HALF_PI_HIGH: Self = 1.5707963;
    const HALF_PI_MIDDLE: Self = 7.5497894e-08;
    const HALF_PI_LOW: Self = 5.3903025e-15;
    const RIGHT_ANGLE_HIGH: Self = 1.5;
    const RIGHT_ANGLE_LOW: Self = 0.070796326;
}

impl Constants for f64 {
    const LN_2_HIGH: Self = 0.6931467056274414;
    const LN_2_LOW: Self = 4.749325039031672e-07;
    const LOG10_2_HIGH: Self = 0.30102992057800293;
    const LOG10_2_LOW: Self = 7.508597826552624e-08;
    const LOG2_E_HIGH: Self = 1.4426950408889634;
    const LOG2_E_LOW: Self = 2.035527374093103e-17;
    const LOG2_10_HIGH: Self = 3.321928094887362;
    const LOG2_10_LOW: Self = 1.661617516973592e-16;
    const LOG10_E_HIGH: Self = 0.4342944819032518;
    const LOG10_E_LOW: Self = 1.098319650216765e-17;
    const TWELFTH_HIGH: Self = 0.08333333333333333;
    const TWELFTH_LOW: Self = 4.625929269271485e-18;
    const HALF_PI_HIGH: Self = 1.5707963267948966;
    const HALF_PI_MIDDLE: Self = 6.123233995736765e-17;
    const HALF_PI_LOW: Self = 1.0828566739219139e-32;
    const RIGHT_ANGLE_HIGH: Self = 1.5;
    const RIGHT_ANGLE_LOW: Self = 0.07079632679489661;
}

/// `(ln 2π - 1) / 2`.
pub(crate) const STIRLING_OFFSET: f64 = 0.4189385332046727;

/// `2 / π`, with the point after the first word.
pub(crate) const TWO_OVER_PI_F32: [u32; 8] =
    [0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab];

/// `2 / π`, with the point after the first word.
pub(crate) const TWO_OVER_PI_F64: [u32; 38] = [
    0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
    0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
    0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
    0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
    0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046,
];
