"""Checks the archives of values.rs. Each holds x, y, and results that are named by the NumPy code for them."""

import glob
import sys

import numpy as np

EXACT = "conj round ceil floor trunc copysign nextafter floor_divide remainder clip real imag isclose".split()
ULPS = 6


def reference(name, code, x, y):
    """NumPy's result, in extended precision unless it is exact, with the differences that docs/numpy.md lists."""
    if name not in EXACT:
        x, y = (z.astype(np.clongdouble if np.iscomplexobj(z) else np.longdouble) for z in (x, y))
    wanted = eval(code, vars(np) | {"x": x, "y": y})
    if name == "nextafter":
        return np.where(x == y, y, wanted)
    if np.iscomplexobj(x):
        if name == "log1p":
            a, b = x.real, x.imag
            wanted.real = np.where(abs(x) < 0.1, np.log1p(a * (a + 2) + b * b) / 2, wanted.real)
        if name == "expm1":
            wanted = np.where(np.isfinite(wanted), wanted, np.exp(x) - 1)
        if name == "pow":
            wanted = np.where(np.isnan(x) & (y != 0), complex(np.nan, np.nan), wanted)
            wanted = np.where((x == 0) & (y.real < 0), complex(np.inf, np.nan), wanted)
        if name == "reciprocal":
            wanted = np.where(np.isinf(x), 0, wanted)
    return wanted


def cancelled(name, wanted, x, y):
    """The size of the terms that cancel in a result, in NumPy as here. Its error is relative to them."""
    if name == "logaddexp":
        return abs(np.maximum(x, y))
    if np.iscomplexobj(x) and name in ["expm1", "log1p"]:
        return abs(wanted)
    if np.iscomplexobj(x) and name == "pow":
        return abs(wanted) * (1 + abs(y * np.log(x)))
    return 0


def agrees(code, found, x, y):
    name = code.split("(")[0]
    exact = reference(name, code, x, y)
    assert found.shape == exact.shape, code
    wanted = exact.astype(found.dtype)
    if found.dtype == bool:
        return found == wanted, wanted
    limits, ulps = np.finfo(found.dtype), 0 if name in EXACT else ULPS
    slack = np.nan_to_num(cancelled(name, exact, x, y), posinf=0)
    # C99 says nothing of the signs of these functions' zeros.
    is_loose = np.iscomplexobj(x) and name in ["expm1", "log1p", "pow", "reciprocal"]

    def part(found, wanted):
        near = abs(found - wanted) <= ulps * (limits.eps * (abs(wanted) + slack) + limits.smallest_subnormal)
        same = (found == wanted) | near & np.isfinite(wanted)
        signed = same & (is_loose | (np.signbit(found) == np.signbit(wanted)))
        return signed | np.isnan(found) & np.isnan(wanted)

    # Nor does it fix the sign of a part beside a NaN.
    unsigned = np.isnan(wanted) & part(abs(found.real), abs(wanted.real)) & part(abs(found.imag), abs(wanted.imag))
    return part(found.real, wanted.real) & part(found.imag, wanted.imag) | unsigned, wanted


np.seterr(all="ignore")
files, failures = sorted(glob.glob("*.npz")), 0
for file in files:
    results = np.load(file)
    x, y = results["x"], results["y"]
    for code in sorted(set(results) - {"x", "y"}):
        found = results[code]
        is_right, wanted = agrees(code, found, x, y)
        wrong = np.argwhere(~is_right)
        failures += len(wrong)
        for at in map(tuple, wrong[:: len(wrong) // 4 + 1]):
            inputs = [np.broadcast_to(z, found.shape)[at] for z in ([x, y] if " y" in code else [x])]
            print(file, code, f"(one of {len(wrong)}) at", *inputs, "is", found[at], "and not", wanted[at])
sys.exit(failures > 0 or not files)
