"""Polynomials that are best in the worst case, with coefficients that a float can hold."""

from mpmath import mp, mpf

GRID = 600
# A GPU's instruction can hold an f64 of this many significant bits. Any other costs two more instructions.
IMMEDIATE_BITS = 21


def rounded(value, bits):
    with mp.workprec(bits):
        return +value


def chebyshev_points(low, high, count):
    return [(low + high) / 2 - (high - low) / 2 * mp.cospi((i + mpf(0.5)) / count) for i in range(count)]


def errors(coefficients, samples):
    return [weight * (mp.polyval(coefficients, x) - y) for x, y, weight in samples]


def worst(coefficients, samples):
    return max(map(abs, errors(coefficients, samples)))


def remez(samples, count):
    """The coefficients, highest first, that minimise the largest weighted error, by Remez's exchange."""
    nodes = [samples[(2 * i + 1) * len(samples) // (2 * count + 2)] for i in range(count + 1)]
    for _ in range(40):
        rows = [[x**k for k in reversed(range(count))] + [(-1) ** i / w] for i, (x, _, w) in enumerate(nodes)]
        *coefficients, _ = mp.lu_solve(mp.matrix(rows), mp.matrix([y for _, y, _ in nodes]))
        peaks = []
        for error, sample in zip(errors(coefficients, samples), samples):
            if not peaks or (error > 0) != (peaks[-1][0] > 0):
                peaks.append((error, sample))
            elif abs(error) > abs(peaks[-1][0]):
                peaks[-1] = (error, sample)
        while len(peaks) > count + 1:
            # Dropping an end, or two neighbours, keeps the signs alternating.
            sizes = [abs(error) for error, _ in peaks]
            least = sizes.index(min(sizes))
            if len(peaks) == count + 2 or least in (0, len(peaks) - 1):
                peaks.pop(0 if sizes[0] < sizes[-1] else -1)
            else:
                first = least - (sizes[least - 1] < sizes[least + 1])
                del peaks[first : first + 2]
        sizes = [abs(error) for error, _ in peaks]
        if max(sizes) < 1.02 * min(sizes):
            return coefficients
        nodes = [sample for _, sample in peaks]
    raise ArithmeticError("the exchange does not settle")


def fit(function, weight, low, high, count, bits):
    """`count` coefficients of at most `bits` bits, highest first, and their largest weighted error."""
    samples = [(x, function(x), abs(weight(x))) for x in chebyshev_points(mpf(low), mpf(high), GRID)]
    moments = [mp.fsum(w * w * x**n for x, _, w in samples[::4]) for n in reversed(range(2 * count - 1))]
    coefficients, free = remez(samples, count), list(range(count))

    def with_one_rounded(k, kept):
        """Those that are still free make up for the rounding, by least squares."""
        result, others = list(coefficients), [i for i in free if i != k]
        result[k] = rounded(coefficients[k], kept)
        if others:
            products = mp.matrix([[moments[i + j] for j in others] for i in others])
            for i, share in zip(others, mp.lu_solve(products, mp.matrix([moments[i + k] for i in others]))):
                result[i] -= share * (result[k] - coefficients[k])
        return result, others

    tolerable = worst(coefficients, samples) + mpf(2) ** -(bits + 6)
    while bits > 24 and worst((short := with_one_rounded(free[0], IMMEDIATE_BITS))[0], samples) < tolerable:
        coefficients, free = short
    while free:
        coefficients, free = with_one_rounded(free[-1], bits)
    return coefficients, worst(coefficients, samples)
