"""Passes arrays to the library in `lib.rs` and back: `round_trip.py LIBRARY [numpy | torch]`.

With `torch`, the arrays are on the first GPU.
"""

import ctypes
import sys
from ctypes import c_char_p, c_int, c_void_p, py_object

# A capsule keeps a pointer to its name, so these must stay alive.
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"
CUDA = 2


def python_function(name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


new_capsule = python_function("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
open_capsule = python_function("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
rename_capsule = python_function("PyCapsule_SetName", c_int, py_object, c_char_p)


class Answer:
    """What `from_dlpack` takes. cuprous has waited for its work, so any stream will do."""

    def __init__(self, managed, device):
        self.managed, self.device = managed, device

    def __dlpack__(self, **_):
        return new_capsule(self.managed, FRESH, None)

    def __dlpack_device__(self):
        return self.device


def call(function, x):
    device = x.__dlpack_device__()
    capsule = x.__dlpack__(max_version=(1, 0))
    managed = open_capsule(capsule, FRESH)
    rename_capsule(capsule, USED)
    function.restype = c_void_p
    answer = function(c_int(device[1] if device[0] == CUDA else -1), c_void_p(managed))
    if not answer:
        raise RuntimeError("the library failed")
    return Answer(answer, device)


def main(path, module="numpy"):
    library, xp = ctypes.CDLL(path), __import__(module)
    is_torch = module == "torch"
    address = (lambda x: x.data_ptr()) if is_torch else (lambda x: x.ctypes.data)
    whole = xp.ones((4, 5), dtype=xp.float32, device="cuda" if is_torch else "cpu")
    if is_torch:
        xp.cuda.synchronize()

    # Neither contiguous nor at the start of its memory.
    x = whole.T[1:4, 1:]
    y = xp.from_dlpack(call(library.number_rows, x))
    assert address(y) == address(x) and y.tolist() == x.tolist() == [[1, 1, 1], [2, 2, 2], [3, 3, 3]]
    assert whole.sum() == 20 + 9
    print(f"{module}: {address(x):#x} came back as {address(y):#x}")

    sums = xp.from_dlpack(call(library.row_sums, y))
    del whole, x, y
    assert sums.tolist() == [3, 6, 9]
    print("the sums of its rows:", sums)


if __name__ == "__main__":
    main(*sys.argv[1:])
