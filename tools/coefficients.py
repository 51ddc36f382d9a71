#!/usr/bin/env python3
"""Derives every polynomial, table and split constant of the device's maths. Needs mpmath.

    python3 tools/coefficients.py crates/cuprous/src/maths/coefficients && cargo fmt

A polynomial fits what is left of a function after its leading terms. Its weight turns the error of that
remainder into the relative error of the whole function.
"""

import struct
import sys
from pathlib import Path

from minimax import IMMEDIATE_BITS, fit
from mpmath import atan, atanh, cosh, erf, erfc, erfinv, exp, expm1, ln, log1p, mp, mpf, pi, sin, sinh, sqrt, tan, tanh

mp.dps = 120
BITS = {"f32": 24, "f64": 53}
# Range reduction may overshoot its interval a little.
HALF_LN_2 = ln(2) / 2 * 1.002
QUARTER_PI = pi / 4 * 1.005


def literal(value, ty):
    """The shortest decimal that reads back as the nearest value of the type."""
    if ty == "f64":
        return repr(float(value))
    single = lambda x: struct.unpack("f", struct.pack("f", float(x)))[0]
    return next(repr(float(text)) for n in range(9) if single(text := f"{single(value):.{n}e}") == single(value))


def for_type(value, ty):
    return value[ty] if isinstance(value, dict) else value


def polynomial(name, meaning, function, weight, low, high, **counts):
    """An array for one type, or a pair of arrays for both. `high` may be a dict by type."""
    types, arrays, errors = [], [], []
    for ty, count in counts.items():
        coefficients, error = fit(function, weight, low, for_type(high, ty), count, BITS[ty])
        types.append(f"[{ty}; {count}]")
        arrays.append(f"[{', '.join(literal(c, ty) for c in coefficients)}]")
        errors.append(f"2^{float(mp.log(error, 2)):.1f}")
    joined = lambda parts: parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
    return f"/// `{meaning}`, to {' and '.join(errors)}.\npub(crate) const {name}: {joined(types)} = {joined(arrays)};"


def odd(name, function, high, **counts):
    rest = lambda z: (function(sqrt(z)) / sqrt(z) - 1) / z
    meaning = f"{name.lower().partition('_')[0]}(x) = x + x³ P(x²)"
    squares = {ty: mpf(for_type(high, ty)) ** 2 for ty in counts}
    return polynomial(name, meaning, rest, lambda z: z / (1 + z * rest(z)), 0, squares, **counts)


def parts(value, *bits):
    """Positive parts of that many bits each, which add up to nearly `value`."""
    for count in bits:
        part = mp.fadd(value, 0, prec=count, rounding="d")
        value -= part
        yield part


def constants():
    names, values = [], {ty: [] for ty in BITS}

    def split(name, meaning, value, suffixes=("HIGH", "LOW"), **leading):
        for n, suffix in enumerate(suffixes):
            names.append((f"{name}_{suffix}", f"    /// {meaning}.\n" if n == 0 else ""))
        for ty, bits in BITS.items():
            values[ty] += parts(value, leading.get(ty, bits), *[bits] * (len(suffixes) - 1))

    split("LN_2", "ln 2. The high part times any exponent is exact", ln(2), f32=16, f64=IMMEDIATE_BITS)
    split("LOG10_2", "log₁₀ 2, likewise", mp.log10(2), f32=16, f64=IMMEDIATE_BITS)
    split("LOG2_E", "log₂ e", 1 / ln(2))
    split("LOG2_10", "log₂ 10", ln(10) / ln(2))
    split("LOG10_E", "log₁₀ e", 1 / ln(10))
    split("TWELFTH", "1 / 12", mpf(1) / 12)
    split("HALF_PI", "π / 2", pi / 2, ("HIGH", "MIDDLE", "LOW"))
    split("RIGHT_ANGLE", "π / 2, with a high part of only 1½", pi / 2, f32=2, f64=2)
    declared = "".join(f"{doc}    const {name}: Self;\n" for name, doc in names)
    yield f"/// Numbers as sums of positive parts.\npub(crate) trait Constants {{\n{declared}}}"
    for ty in BITS:
        defined = "".join(f"    const {name}: Self = {literal(v, ty)};\n" for (name, _), v in zip(names, values[ty]))
        yield f"impl Constants for {ty} {{\n{defined}}}"
    yield f"/// `(ln 2π - 1) / 2`.\npub(crate) const STIRLING_OFFSET: f64 = {literal((ln(2 * pi) - 1) / 2, 'f64')};"
    for ty, count in {"f32": 8, "f64": 38}.items():
        with mp.workprec(32 * count + 64):
            bits = int(2 / pi * 2 ** (32 * (count - 1)))
        words = ", ".join(f"{bits >> 32 * n & 0xFFFFFFFF:#010x}" for n in reversed(range(count)))
        yield f"/// `2 / π`, with the point after the first word.\npub(crate) const TWO_OVER_PI_{ty.upper()}: [u32; {count}] = [{words}];"


def exponential():
    rest = lambda r: (expm1(r) - r) / r**2
    yield polynomial("EXP", "exp(r) = 1 + r + r² P(r)", rest, lambda r: r**2 / exp(r) + 2**-12,
                     -HALF_LN_2, HALF_LN_2, f32=5, f64=10)
    yield polynomial("EXP_M1", "exp(r) - 1 = r + r² P(r)", rest, lambda r: r**2 / abs(expm1(r)) + 2**-8,
                     -0.4065, 0.4065, f32=6, f64=11)
    for base in 2, 10:
        limit = HALF_LN_2 / ln(base)
        yield polynomial(f"EXP{base}", f"{base}^r = 1 + r P(r)", lambda r: (base**r - 1) / r,
                         lambda r: abs(r) / base**r + 2**-8, -limit, limit, f64=11 if base == 2 else 12)
    yield polynomial("LN_F32", "ln(1 + f) = f + f² P(f)", lambda f: (log1p(f) - f) / f**2,
                     lambda f: abs(f**2 / log1p(f)) + 2**-8, -0.2935, 0.502, f32=10)
    yield polynomial("LN_F64", "2 atanh(s) = 2s + s³ P(s²)", lambda z: (2 * atanh(sqrt(z)) / sqrt(z) - 2) / z,
                     lambda z: z / 2, 0, 0.2007**2, f64=8)
    rest = lambda z: (2 * atanh(sqrt(z) / 2) / sqrt(z) - 1) / z - mpf(1) / 12
    yield polynomial("LN_PAIR", "2 atanh(u / 2) = u + u³ / 12 + u⁵ P(u²)", lambda z: rest(z) / z, lambda z: z**2,
                     0, 0.3435**2, f32=3, f64=7)
    yield odd("SINH_F32", sinh, 1.5, f32=4)
    yield odd("SINH_F64", sinh, HALF_LN_2, f64=5)
    yield polynomial("COSH", "cosh(x) = 1 + x² P(x²)", lambda z: (cosh(sqrt(z)) - 1) / z, lambda z: z,
                     0, HALF_LN_2**2, f64=5)
    yield odd("TANH", tanh, {"f32": 0.6, "f64": 0.625}, f32=4, f64=11)


def trigonometric():
    yield odd("SIN", sin, QUARTER_PI, f32=3, f64=6)
    yield odd("TAN", tan, QUARTER_PI, f32=6, f64=14)
    yield odd("ASIN", mp.asin, 0.5, f32=5, f64=12)
    yield odd("ATAN", atan, 1, f32=8, f64=19)
    ratio = lambda z: mp.sinpi(sqrt(z)) / sqrt(z)
    for ty, count in {"f32": 4, "f64": 7}.items():
        (high,) = parts(pi, BITS[ty])
        yield polynomial(f"SINPI_{ty.upper()}", "sin(πr) = 2 HALF_PI_HIGH r + r P(r²)", lambda z: ratio(z) - high,
                         lambda z: 1 / ratio(z), 0, 1 / 16, **{ty: count})
    yield "pub(crate) const SINPI: ([f32; 4], [f64; 7]) = (SINPI_F32, SINPI_F64);"


def error_function():
    ratio = lambda z: erf(sqrt(z)) / sqrt(z)
    yield polynomial("ERF_NEAR_ZERO", "erf(x) = x + x P(x²)", lambda z: ratio(z) - 1, lambda z: 1 / ratio(z), 0, 1, f32=7)
    yield polynomial("ERF_NEAR_ONE", "erf(x) = 1 - 2^P(x - 1)", lambda d: mp.log(erfc(d + 1), 2),
                     lambda d: ln(2) * erfc(d + 1) / erf(d + 1), 0, 3, f32=7)
    yield polynomial("ERF", "erf(x) = 1 - exp(-x - x P(x))", lambda x: -ln(erfc(x)) / x - 1,
                     lambda x: (x + 2**-6) * erfc(x) / erf(x + 2**-6), 0, 6.001, f64=24)

    def rest(v):
        q = v + 0.5
        x = 2 * q / (1 - q)
        return (ln(erfc(x) / (1 - q)) + x * x) / q

    yield polynomial("ERFC", "erfc(x) = (1 - q) exp(q P(q - ½) - x²)` with `q = x / (x + 2)", rest, lambda v: v + 0.51,
                     -0.5, {"f32": 10.25 / 12.25 - 0.5, "f64": 27.51 / 29.5 - 0.5}, f32=9, f64=24)

    size = lambda w: sqrt(-expm1(-w))
    ratio = lambda w: erfinv(size(w)) / size(w)
    for name, meaning, w_of, low, high, count in [
        ("ERFINV_MIDDLE_F32", "P(-log₂(1 - x²))", lambda v: v * ln(2), 0, 8, dict(f32=10)),
        ("ERFINV_TAIL_F32", "P(-log₂(1 - x²) - 15)", lambda v: (v + 15) * ln(2), -7, 8, dict(f32=11)),
        ("ERFINV_MIDDLE_F64", "P(-ln(1 - x²) - 3)", lambda v: v + 3, -3, 3.5, dict(f64=24)),
        ("ERFINV_TAIL_F64", "P(√-ln(1 - x²) - 4.25)", lambda v: (v + 4.25) ** 2, -1.701, 1.76, dict(f64=28)),
    ]:
        yield polynomial(name, f"erfinv(x) = x + x {meaning}", lambda v: ratio(w_of(v)) - 1,
                         lambda v: 1 / ratio(w_of(v)), low, high, **count)


def gamma():
    yield polynomial("RECIPROCAL_GAMMA", "1 / Γ(1 + r) = 1 + r P(r)", lambda r: (mp.rgamma(1 + r) - 1) / r,
                     lambda r: abs(r) * mp.gamma(1 + r) + 2**-6, -0.5, 0.5, f32=8, f64=15)
    ratio = lambda v: mp.loggamma(2 + v) / (v * (v + 1))
    yield polynomial("LGAMMA", "ln Γ(2 + v) = v (v + 1) P(v)", ratio, lambda v: 1 / ratio(v), -1, 1, f32=12, f64=28)
    rest = lambda x: x * (mp.loggamma(x) - (x - 0.5) * ln(x) + x - ln(2 * pi) / 2)
    for name, least, counts in ("STIRLING", 1.5, dict(f32=4, f64=16)), ("STIRLING_FAR", 3, dict(f32=3, f64=11)):
        yield polynomial(name, f"ln Γ(x) = (x - ½)(ln x - 1) + STIRLING_OFFSET + P(1 / x²) / x` from `{least}",
                         lambda z: rest(1 / sqrt(z)), sqrt, 0, 1 / mpf(least) ** 2, **counts)


if __name__ == "__main__":
    folder, *wanted = sys.argv[1:]
    for module in constants, exponential, trigonometric, error_function, gamma:
        if module.__name__ in wanted or not wanted:
            text = "\n\n".join(["//! Written by `tools/coefficients.py`.", *module()])
            Path(folder, f"{module.__name__}.rs").write_text(text + "\n")
