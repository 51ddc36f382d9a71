#!/usr/bin/env python3
"""Derives the polynomials of the device's maths. Needs mpmath.

    python3 tools/coefficients.py > crates/cuprous/src/maths/coefficients.rs && cargo fmt

Each is the minimax fit, by Remez's exchange, of what is left of a function after its leading terms.
The weight turns the error of that remainder into the relative error of the whole function.
"""

import struct

from mpmath import mp, mpf

mp.dps = 60
GRID = 2000


def remez(function, weight, low, high, degree):
    """The coefficients, highest first, that minimise the largest |weight * (p - function)|, and that error."""
    spread = lambda count: [(low + high) / 2 - (high - low) / 2 * mp.cospi((i + mpf(0.5)) / count) for i in range(count)]
    samples = [(x, function(x), weight(x)) for x in spread(GRID)]
    nodes = [(x, function(x), weight(x)) for x in spread(degree + 2)]
    for _ in range(20):
        rows = [[x**k for k in range(degree, -1, -1)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(nodes)]
        *coefficients, _ = mp.lu_solve(mp.matrix(rows), mp.matrix([y for _, y, _ in nodes]))
        peaks = []
        for sample in samples:
            x, y, w = sample
            error = w * (mp.polyval(coefficients, x) - y)
            if not peaks or (error > 0) != (peaks[-1][0] > 0):
                peaks.append((error, sample))
            elif abs(error) > abs(peaks[-1][0]):
                peaks[-1] = (error, sample)
        worst = max(abs(error) for error, _ in peaks)
        while len(peaks) > degree + 2:
            peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
        if len(peaks) < degree + 2 or worst < 1.01 * min(abs(error) for error, _ in peaks):
            break
        nodes = [sample for _, sample in peaks]
    return coefficients, worst


def literal(value, ty):
    """The shortest decimal that reads back as the nearest value of the type."""
    if ty == "f64":
        return repr(float(value))
    single = lambda x: struct.unpack("f", struct.pack("f", float(x)))[0]
    return next(repr(float(text)) for n in range(9) if single(text := f"{single(value):.{n}e}") == single(value))


def polynomial(name, ty, meaning, function, weight, low, high, degree):
    coefficients, error = remez(function, weight, mpf(low), mpf(high), degree)
    print(f"\n/// `{meaning}`, to a relative error of 2^{float(mp.log(error, 2)):.1f}.")
    print(f"pub(super) const {name}: [{ty}; {degree + 1}] = [{', '.join(literal(c, ty) for c in coefficients)}];")


def split(name, ty, meaning, value, bits):
    """A constant as a leading part of that many bits, and the rest."""
    with mp.workprec(bits):
        high = +value
    print(f"\n/// {meaning}: its first {bits} bits, and the rest.")
    print(f"pub(super) const {name}: [{ty}; 2] = [{literal(high, ty)}, {literal(value - high, ty)}];")


def tanh(name, ty, degree):
    rest = lambda s: (mp.tanh(mp.sqrt(s)) / mp.sqrt(s) - 1) / s
    polynomial(name, ty, "tanh(x) = x + x³ P(x²)` below `0.625", rest, lambda s: s / (1 + s * rest(s)), 0, 0.625**2, degree)


print("//! Written by `tools/coefficients.py`. Polynomials have their highest coefficient first.")
print('\n#![allow(clippy::approx_constant, clippy::unreadable_literal, reason = "these are fitted numbers")]')

split("LOG2_E_F32", "f32", "1 / ln 2", 1 / mp.ln(2), 24)
split("LN_2_F64", "f64", "ln 2", mp.ln(2), 32)

half_ln_2 = mp.ln(2) / 2
polynomial("EXP_F64", "f64", "exp(r) = 1 + r + r² P(r)", lambda r: (mp.expm1(r) - r) / r**2,
           lambda r: r**2 / mp.exp(r) + mpf(2) ** -12, -half_ln_2, half_ln_2 * 1.001, 9)
polynomial("LN_F32", "f32", "ln(1 + f) = f + f² P(f)", lambda f: (mp.log1p(f) - f) / f**2,
           lambda f: abs(f**2 / mp.log1p(f)) + mpf(2) ** -8, -1 / 3, 0.3334, 8)
polynomial("LN_F64", "f64", "ln((1 + s) / (1 - s)) = 2s + s³ P(s²)", lambda z: (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z,
           lambda z: z / 2, 0, (3 - 2 * mp.sqrt(2)) ** 2 * 1.001, 6)
tanh("TANH_F32", "f32", 4)
tanh("TANH_F64", "f64", 10)
