"""Judges results with mpmath: reference.py FILE FUNCTION DIGITS LEAST_EXPONENT.

The file has three doubles for each case: two finite arguments, and the result found. The output has two: the
correctly rounded result, and the error in units of its last place.
"""

import math
import sys
from array import array
from multiprocessing import Pool

from mpmath import mp, mpf

mp.prec = 128
path, name, digits, least = *sys.argv[1:3], *map(int, sys.argv[3:])
OVERFLOW = mpf(2) ** (3 - least - digits)


def far(x, limit):
    """Beyond the limit, the rounded result no longer changes, but mpmath grows slow."""
    return max(-limit, min(x, limit))


def erfinv(x, found):
    """Newton's method. mpmath's own is slow, and a wrong `found` only shows as a large error."""
    if abs(x) >= 1:
        return x * mp.inf if abs(x) == 1 else mp.nan
    y = mpf(found) if math.isfinite(found) else 0
    for _ in range(2):
        y -= (mp.erf(y) - x) * mp.exp(y * y) * mp.sqrt(mp.pi) / 2
    return y


def power(x, y):
    if x < 0 and not mp.isint(y):
        return mp.nan
    return (-1 if x < 0 and y % 2 else 1) * mp.exp(far(y * mp.log(abs(x)), 1000))


is_pole = lambda x: x < 0 and mp.isint(x)
OF_ONE = {
    "exp2": lambda x: 2 ** far(x, 2000),
    "exp10": lambda x: 10 ** far(x, 2000),
    "log2": lambda x: mp.log(x, 2),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "tgamma": lambda x: mp.nan if is_pole(x) else mp.gamma(x),
    "lgamma": lambda x: mp.inf if is_pole(x) else mp.re(mp.loggamma(x)),
    **{name: lambda x, f=getattr(mp, name): f(far(x, 1000)) for name in "exp expm1 sinh cosh tanh erf erfc".split()},
}
OF_TWO = {"pow": power, "atan2": mp.atan2, "hypot": mp.hypot}


def judge(case):
    x, y, found = mpf(case[0]), mpf(case[1]), case[2]
    if name == "erfinv":
        exact = erfinv(x, found)
    else:
        exact = OF_TWO[name](x, y) if name in OF_TWO else (OF_ONE.get(name) or getattr(mp, name))(x)
    if mp.im(exact) or mp.isnan(exact):
        return math.nan, 0.0 if math.isnan(found) else math.inf
    exact = mp.re(exact)
    size = min(abs(exact), OVERFLOW)
    unit = mpf(2) ** max(mp.frexp(size)[1] - digits if size else least, least)
    rounded = mp.nint(size / unit) * unit
    sign = -1.0 if exact < 0 or (name == "sinpi" and not exact and x < 0) else 1.0
    error = math.inf if math.isnan(found) else float(abs(min(abs(mpf(found)), OVERFLOW) - size) / unit)
    return sign * (math.inf if rounded == OVERFLOW else float(rounded)), error


if __name__ == "__main__":
    with open(path, "rb") as file, Pool() as pool:
        numbers = array("d", file.read())
        verdicts = pool.map(judge, list(zip(numbers[::3], numbers[1::3], numbers[2::3])))
    array("d", [number for verdict in verdicts for number in verdict]).tofile(sys.stdout.buffer)
