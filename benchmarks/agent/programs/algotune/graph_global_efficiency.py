"""Global efficiency by bit-parallel BFS from 512 sources at a time."""

import ctypes

import numpy as np
from llvmlite import ir
from numba import cfunc, njit, types
from numba.core import cgutils
from numba.extending import intrinsic

I8, I32, I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
VEC = ir.VectorType(I64, 8)
ZERO = ir.Constant(VEC, [0] * 8)
INT = types.int64
LIST_TYPE, INT_TYPE = id(list), id(int)


def declare(b, name, result, *args):
    return cgutils.get_or_insert_function(b.module, ir.FunctionType(result, args), name)


def pointer(b, base, offset, kind):
    return b.bitcast(b.gep(b.inttoptr(base, I8.as_pointer()), [offset]), kind.as_pointer())


@intrinsic
def get(tc, base, i):
    def gen(ctx, b, sig, a):
        return b.load(b.gep(b.inttoptr(a[0], I64.as_pointer()), [a[1]]))

    return INT(INT, INT), gen


@intrinsic
def get32(tc, base, i):
    def gen(ctx, b, sig, a):
        return b.zext(b.load(b.gep(b.inttoptr(a[0], I32.as_pointer()), [a[1]])), I64)

    return INT(INT, INT), gen


@intrinsic
def put(tc, base, i, value):
    def gen(ctx, b, sig, a):
        b.store(a[2], b.gep(b.inttoptr(a[0], I64.as_pointer()), [a[1]]))
        return ctx.get_dummy_value()

    return types.void(INT, INT, INT), gen


@intrinsic
def put32(tc, base, i, value):
    def gen(ctx, b, sig, a):
        b.store(b.trunc(a[2], I32), b.gep(b.inttoptr(a[0], I32.as_pointer()), [a[1]]))
        return ctx.get_dummy_value()

    return types.void(INT, INT, INT), gen


@intrinsic
def prefetch(tc, address):
    def gen(ctx, b, sig, a):
        fn = declare(b, "llvm.prefetch.p0", ir.VoidType(), I8.as_pointer(), I32, I32, I32)
        b.call(fn, [b.inttoptr(a[0], I8.as_pointer()), I32(0), I32(3), I32(1)])
        return ctx.get_dummy_value()

    return types.void(INT), gen


@intrinsic
def box(tc, value):
    def gen(ctx, b, sig, a):
        fn = declare(b, "PyFloat_FromDouble", I8.as_pointer(), ir.DoubleType())
        return b.ptrtoint(b.call(fn, [a[0]]), I64)

    return INT(types.float64), gen


@intrinsic
def expand(tc, old, new, mask, starts, edges, order, active, count):
    """One BFS level. Returns (bits set in the visited rows, nodes still incomplete).

    A complete row can be dropped: its neighbours are complete one level later.
    """

    def gen(ctx, b, sig, a):
        old, new, mask, starts, edges, order, active, count = a

        def slot(base, i):
            return b.gep(b.inttoptr(base, I32.as_pointer()), [i])

        def word(base, i):
            return b.zext(b.load(slot(base, i)), I64)

        def row(base, v):
            return pointer(b, base, b.shl(v, I64(3)), VEC)

        full = b.load(row(mask, I64(0)), align=64)
        bits = cgutils.alloca_once_value(b, ZERO)
        reach = cgutils.alloca_once_value(b, ZERO)
        kept = cgutils.alloca_once_value(b, I64(0))
        with cgutils.for_range(b, count) as outer:
            v = word(order, outer.index)
            own = b.shl(v, I64(3))
            lo, hi = word(starts, v), word(starts, b.add(v, I64(1)))
            b.store(b.load(row(old, own), align=64), reach)
            with cgutils.for_range_slice(b, lo, hi, I64(2)) as (j, _):
                x = b.load(row(old, word(edges, j)), align=64)
                y = b.load(row(old, word(edges, b.add(j, I64(1)))), align=64)
                b.store(b.or_(b.load(reach), b.or_(x, y)), reach)
            r = b.load(reach)
            b.store(r, row(new, own), align=64)
            ones = b.call(declare(b, "llvm.ctpop.v8i64", VEC, VEC), [r])
            b.store(b.add(b.load(bits), ones), bits)
            missing = b.call(declare(b, "llvm.vector.reduce.or.v8i64", I64, VEC), [b.xor(r, full)])
            k = b.load(kept)
            b.store(b.trunc(v, I32), slot(active, k))
            b.store(b.add(k, b.zext(b.icmp_unsigned("!=", missing, I64(0)), I64)), kept)
        total = b.call(declare(b, "llvm.vector.reduce.add.v8i64", I64, VEC), [b.load(bits)])
        return ctx.make_tuple(b, sig.return_type, [total, b.load(kept)])

    return types.UniTuple(INT, 2)(*[INT] * 8), gen


@njit(error_model="numpy")
def efficiency(space, size, graph):
    """Returns -1 unless graph is a list of lists of valid ints that fits the workspace."""
    if get(graph, 1) != LIST_TYPE:
        return -1.0
    n = get(graph, 2)
    if n < 2:
        return 0.0
    rows = get(graph, 3)
    mask = (space + 63) & -64
    buckets = mask + 64
    old = buckets + 256
    new = old + 64 * n
    starts = new + 64 * n
    order = starts + 4 * n + 4
    active = order + 4 * n
    edges = active + 4 * n
    room = (space + size - edges) >> 2

    # Row offsets; each row is padded to an even length.
    for k in range(64):
        put32(buckets, k, 0)
    m = 0
    for v in range(n):
        prefetch(get(rows, min(v + 16, n - 1)) + 16)
        row = get(rows, v)
        if get(row, 1) != LIST_TYPE or m >= room:
            return -1.0
        prefetch(get(row, 3))
        pairs = (get(row, 2) + 1) >> 1
        put32(starts, v, m)
        m += 2 * pairs
        k = min(pairs, 63)
        put32(buckets, k, get32(buckets, k) + 1)
    if m >= room:
        return -1.0
    put32(starts, n, m)
    live = 0
    for k in range(1, 64):
        c = get32(buckets, k)
        put32(buckets, k, live)
        live += c
    put32(buckets, 0, live)

    # Sorting by degree makes the inner loops predictable; isolated nodes go last.
    for v in range(n):
        k = min((get32(starts, v + 1) - get32(starts, v)) >> 1, 63)
        c = get32(buckets, k)
        put32(order, c, v)
        put32(buckets, k, c + 1)

    for i in range(live):
        if i + 4 < live:
            ahead = get(rows, get32(order, i + 4))
            items = get(ahead, 3)
            last = get(ahead, 2) - 1
            for j in range(4):
                prefetch(get(items, max(last - j, 0)) + 16)
        v = get32(order, i)
        row = get(rows, v)
        items = get(row, 3)
        last = get(row, 2) - 1
        out = edges + 4 * get32(starts, v)
        for j in range((last | 1) + 1):
            item = get(items, min(j, last))
            if get(item, 1) != INT_TYPE:
                return -1.0
            digits = get(item, 2)
            u = get32(item, 6) & -digits
            if (digits & -2) != 0 or u >= n:
                return -1.0
            put32(out, j, u << 3)

    total = 0.0
    for first in range(0, live, 512):
        width = min(512, live - first)
        for k in range(8 * n + 8):
            put(old - 64, k, 0)
        for k in range(8):
            put(mask, k, 0)
        for s in range(width):
            bit = 1 << (s & 63)
            put(old, 8 * get32(order, first + s) + (s >> 6), bit)
            put(mask, s >> 6, get(mask, s >> 6) | bit)
        seen = width
        count = live
        todo = order
        depth = 1
        while count > 0:
            bits, kept = expand(old, new, mask, starts, edges, todo, active, count)
            bits += (live - count) * width
            if bits <= seen:
                break
            total += (bits - seen) / depth
            seen = bits
            count = kept
            todo = active
            depth += 1
            old, new = new, old
        if old > new:
            old, new = new, old
    return total / (n * (n - 1))


@cfunc(INT(INT, INT), error_model="numpy")
def entry(workspace, graph):
    # workspace is a bytearray: its length is word 2 and its data pointer word 5.
    return box(efficiency(get(workspace, 5), get(workspace, 2), graph))


class MethodDef(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    ]


METH_O = 8
METHOD = MethodDef(b"efficiency", entry.address, METH_O, None)
WORKSPACE = bytearray(1 << 20)
native = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)(ctypes.addressof(METHOD), WORKSPACE, None)


def general(graph):
    """Converts other containers to lists of ints and grows the workspace to fit."""
    rows = [np.asarray(r, dtype=np.int64).tolist() for r in graph]
    need = 1024 + 144 * len(rows) + 4 * sum(map(len, rows))
    if need > len(WORKSPACE):
        WORKSPACE.extend(bytes(2 * need - len(WORKSPACE)))
    value = native(rows)
    if value < 0.0:
        raise ValueError("neighbour index out of range")
    return value


class Solver:
    def solve(self, problem, **kwargs):
        graph = problem["adjacency_list"]
        value = native(graph)
        if value < 0.0:
            value = general(graph)
        return {"global_efficiency": value}


# [changed] Bit-parallel BFS in compiled code, reading the lists directly, replaces networkx.
# [changed] Out-of-range neighbour indices raise ValueError.
# [assumes] The adjacency list is symmetric (an undirected graph).
# [assumes] The object layout of 64-bit CPython 3.11.
