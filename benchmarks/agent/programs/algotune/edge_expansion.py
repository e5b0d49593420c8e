"""Edge expansion: edges crossing the cut in either direction, over the smaller side.

The compiled kernel reads the nested lists in place while holding the GIL. It checks
every type and range, and leaves anything unusual to a plain Python routine.
"""

import ctypes
import sys

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
TYPE, SIZE, DATA = 8, 16, 24  # field offsets in CPython lists and ints
LIST, INT = id(list), id(int)


@intrinsic
def word(ctx, address):
    def emit(c, b, sig, args):
        return b.load(b.inttoptr(args[0], I64.as_pointer()))

    return types.int64(types.int64), emit


@intrinsic
def digit(ctx, address):
    def emit(c, b, sig, args):
        return b.zext(b.load(b.inttoptr(args[0], I32.as_pointer())), I64)

    return types.int64(types.int64), emit


@intrinsic
def prefetch(ctx, address):
    def emit(c, b, sig, args):
        kind = ir.FunctionType(ir.VoidType(), [I8.as_pointer(), I32, I32, I32])
        f = cgutils.get_or_insert_function(b.module, kind, "llvm.prefetch.p0")
        b.call(f, [b.inttoptr(args[0], I8.as_pointer()), I32(0), I32(3), I32(1)])
        return c.get_dummy_value()

    return types.void(types.int64), emit


@njit(inline="always")
def node(obj):
    """Value of a non-negative one-digit int, else -1."""
    if word(obj + TYPE) != INT:
        return -1
    size = word(obj + SIZE)
    if size == 1:
        return digit(obj + DATA)
    return 0 if size == 0 else -1


@njit("float64(int64, int64)", error_model="numpy")
def kernel(graph, subset):
    """Expansion from the addresses of two lists; -1 if their contents are unusual."""
    n = word(graph + SIZE)
    rows = word(graph + DATA)
    count = word(subset + SIZE)
    members = word(subset + DATA)
    side = np.zeros(n, np.uint8)
    last = -1
    for i in range(count):
        if i + 32 < count:
            prefetch(word(members + 8 * (i + 32)) + SIZE)
        v = node(word(members + 8 * i))
        if v <= last or v >= n:
            return -1.0
        side[np.uint64(v)] = 1
        last = v
    smaller = min(count, n - count)
    if smaller == 0:
        return 0.0
    cut = 0
    for u in range(n):
        if u + 32 < n:
            far = word(rows + 8 * (u + 32))
            prefetch(far + TYPE)
            prefetch(far + DATA)
            near = word(rows + 8 * (u + 16))
            if word(near + TYPE) == LIST:
                prefetch(word(near + DATA))
                prefetch(word(near + DATA) + 56)
            near = word(rows + 8 * (u + 8))
            if word(near + TYPE) == LIST and word(near + SIZE) > 0:
                # A row's ints are usually allocated close to one another.
                first = word(word(near + DATA))
                prefetch(first + SIZE)
                prefetch(first + 80)
                prefetch(first + 144)
                prefetch(first + 208)
        row = word(rows + 8 * u)
        if word(row + TYPE) != LIST:
            return -1.0
        degree = word(row + SIZE)
        items = word(row + DATA)
        inside = 0
        last = -1
        for j in range(degree):
            v = node(word(items + 8 * j))
            if v <= last or v >= n:
                return -1.0
            inside += side[np.uint64(v)]
            last = v
        cut += degree - inside if side[u] else inside
    return cut / smaller


def general(graph, subset):
    """Handles any sequences, including unsorted ones and repeated entries."""
    chosen = set(subset)
    if not len(graph) or len(chosen) in (0, len(graph)):
        return 0.0
    vertices = set(range(len(graph)))
    cut = 0
    for u, row in enumerate(graph):
        targets = set(row)
        vertices |= targets
        cut += len(targets - chosen if u in chosen else targets & chosen)
    smaller = min(len(chosen), len(vertices - chosen))
    return cut / smaller if smaller else 0.0


KNOWN_LAYOUT = (
    sys.implementation.name == "cpython"
    and sys.version_info[:2] == (3, 11)
    and ctypes.sizeof(ctypes.c_void_p) == 8
    and object.__basicsize__ == 16
    and sys.int_info.sizeof_digit == 4
)


class Solver:
    def solve(self, problem, **kwargs):
        graph = problem["adjacency_list"]
        subset = problem["nodes_S"]
        if type(subset) is np.ndarray:
            subset = subset.astype(np.int64).tolist()
        if KNOWN_LAYOUT and type(graph) is list and type(subset) is list:
            value = kernel(id(graph), id(subset))
            if value >= 0.0:
                return {"edge_expansion": value}
        return {"edge_expansion": general(graph, subset)}


# [assumes] an array given as nodes_S holds whole numbers
# [changed] counts crossing edges directly, without building a graph
# [changed] reads CPython 3.11 lists in place from compiled code, with a Python fallback
