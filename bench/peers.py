"""The peers' side of the benchmark: `peers.py PEER WORKLOAD,... SHAPE=LEN,... ...`.

For each workload it prints the name, a tab, and the microseconds or what went wrong.
"""

import contextlib
import os
import random
import statistics
import sys
import time
from typing import Callable, NamedTuple

WARM_UPS, RUNS = 3, 31
SLOW_MICROS, SLOW_RUNS = 20_000, 5


class Peer:
    """What differs between the libraries. `xp` is the module that has `exp` and the like."""

    def compile(self, function):
        return function

    def row_max(self, a):
        return a.max(1, keepdims=True)

    def widen(self, a):
        return a.astype("float64")

    def allow_float64(self):
        return contextlib.nullcontext()


class CuPy(Peer):
    def __init__(self):
        import cupy

        self.xp, self.dense = cupy, cupy.ascontiguousarray
        self.device = cupy.cuda.Device()

    def random(self, shape):
        return self.xp.random.random(shape, dtype="float32")

    def wait(self, _):
        self.device.synchronize()


class Torch(Peer):
    def __init__(self):
        import torch

        self.xp = torch

    def random(self, shape):
        return self.xp.rand(shape, device="cuda")

    def wait(self, _):
        self.xp.cuda.synchronize()

    def dense(self, a):
        return a.contiguous()

    def row_max(self, a):
        return a.amax(1, keepdim=True)

    def widen(self, a):
        return a.double()


class TorchCompile(Torch):
    def compile(self, function):
        return self.xp.compile(function, dynamic=False)


class Jax(Peer):
    def __init__(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        # Otherwise JAX falls back to the CPU, and its times would pass for the GPU's.
        os.environ.setdefault("JAX_PLATFORMS", "cuda")
        import jax
        import jax.experimental

        self.jax, self.xp = jax, jax.numpy
        self.compile, self.wait = jax.jit, jax.block_until_ready

    def random(self, shape):
        return self.jax.random.uniform(self.jax.random.key(random.getrandbits(31)), shape, "float32")

    def dense(self, a):
        return a

    def allow_float64(self):
        home = self.jax if hasattr(self.jax, "enable_x64") else self.jax.experimental
        return home.enable_x64(True)


PEERS = {"cupy": CuPy, "torch": Torch, "torch.compile": TorchCompile, "jax": Jax}


def once(peer, call):
    start = time.perf_counter()
    result = call()
    peer.wait(result)
    return (time.perf_counter() - start) * 1e6, result


def median(peer, function, inputs):
    def call():
        return function(*inputs)

    warm = min(once(peer, call)[0] for _ in range(WARM_UPS))
    times = [once(peer, call)[0] for _ in range(SLOW_RUNS if warm > SLOW_MICROS else RUNS)]
    return statistics.median(times), call()


def first_call(peer, function, inputs):
    # Another expression pays for starting the compiler and growing the memory pool.
    peer.wait(peer.compile(lambda x: x * 3.0)(inputs[0]))
    return once(peer, lambda: function(*inputs))


class Workload(NamedTuple):
    function: Callable
    shapes: list
    clock: Callable = median
    # With more than one, each call takes the result of the last, and only the last is waited for.
    calls: int = 1
    # The error allowed, as a fraction of the largest magnitude in the reference.
    tolerance: float = 1e-4


def workloads(peer):
    xp = peer.xp

    def chain(x, y, z):
        return xp.tanh(x * y + z) * xp.exp(-x * x) + xp.sqrt(y)

    def distance(x, y):
        difference = x - y
        return (difference * difference).sum()

    def softmax(a):
        e = xp.exp(a - peer.row_max(a))
        return e / e.sum(1)[:, None]

    def layernorm(a):
        centred = a - a.mean(1)[:, None]
        return centred / xp.sqrt((centred * centred).mean(1)[:, None] + 1e-5)

    def stencil7(u):
        inner = u.shape[0] - 2

        def at(i, j, k):
            return u[i : i + inner, j : j + inner, k : k + inner]

        around = at(2, 1, 1) + at(0, 1, 1) + at(1, 2, 1) + at(1, 0, 1) + at(1, 1, 2) + at(1, 1, 0)
        return around - 6.0 * at(1, 1, 1)

    return {
        "chain_first_call": Workload(chain, ["flat"] * 3, clock=first_call),
        "axpy": Workload(lambda x, y: 2.5 * x + y, ["flat"] * 2),
        "chain": Workload(chain, ["flat"] * 3),
        "sum": Workload(lambda x: x.sum(), ["flat"]),
        "distance": Workload(distance, ["flat"] * 2),
        "sum_axis0": Workload(lambda a: a.sum(0), ["square"]),
        "sum_axis1": Workload(lambda a: a.sum(1), ["square"]),
        "sum_skinny0": Workload(lambda a: a.sum(0), ["skinny"]),
        "argmax": Workload(lambda x: x.argmax(), ["flat"], tolerance=0),
        "transpose": Workload(lambda a: peer.dense(a.T), ["square"]),
        "softmax": Workload(softmax, ["rows"]),
        "layernorm": Workload(layernorm, ["rows"]),
        "stencil7": Workload(stencil7, ["cube"]),
        "tiny": Workload(lambda x: x + 1.0, ["tiny"], calls=1000),
    }


def repeated(function, calls):
    def run(x):
        for _ in range(calls):
            x = function(x)
        return x

    return function if calls == 1 else run


def check(peer, workload, inputs, result):
    """Compares every element with the same function, uncompiled and in float64."""
    with peer.allow_float64():
        expected = peer.widen(repeated(workload.function, workload.calls)(*map(peer.widen, inputs)))
        if result.shape != expected.shape:
            raise ValueError(f"wrong shape: {result.shape}, not {expected.shape}")
        error = float(abs(peer.widen(result) - expected).max())
        allowed = workload.tolerance * float(abs(expected).max())
    if not error <= allowed:
        raise ValueError(f"wrong result: off by {error:.3g}, where {allowed:.3g} is allowed")


def measure(peer, workload, shapes):
    inputs = [peer.random(shapes[name]) for name in workload.shapes]
    peer.wait(inputs)
    function = repeated(peer.compile(workload.function), workload.calls)
    micros, result = workload.clock(peer, function, inputs)
    check(peer, workload, inputs, result)
    return micros / workload.calls


def main(peer_name, names, *shape_arguments):
    pairs = (argument.split("=") for argument in shape_arguments)
    shapes = {name: tuple(map(int, lens.split(","))) for name, lens in pairs}
    try:
        peer = PEERS[peer_name]()
    except ModuleNotFoundError as missing:
        sys.exit(f"not installed: {missing}")
    table = workloads(peer)
    for name in names.split(","):
        try:
            outcome = measure(peer, table[name], shapes)
        except Exception as error:
            outcome = f"{type(error).__name__}: {error}".splitlines()[0]
        print(f"{name}\t{outcome}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
