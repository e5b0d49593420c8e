"""Exact vertex k-center: shortest paths by elimination, then bitset set cover."""

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

INF = float("inf")
I64, F64 = types.int64, types.float64
L64, L32, LF = ir.IntType(64), ir.IntType(32), ir.DoubleType()
VEC = ir.VectorType(LF, 8)

# CPython calls; the compiled code holds the GIL and only borrows references.
dict_next = types.ExternalFunction("PyDict_Next", types.int32(I64, I64, I64, I64))
dict_size = types.ExternalFunction("PyDict_Size", I64(I64))
obj_hash = types.ExternalFunction("PyObject_Hash", I64(I64))
as_double = types.ExternalFunction("PyFloat_AsDouble", F64(I64))
err_clear = types.ExternalFunction("PyErr_Clear", types.void())
list_append = types.ExternalFunction("PyList_Append", types.int32(I64, I64))


def _slot(ctx, b, ty, arr, i):
    return b.gep(ctx.make_array(ty)(ctx, b, arr).data, [i])


def _splat(b, x):
    v = b.insert_element(ir.Constant(VEC, ir.Undefined), x, L32(0))
    return b.shuffle_vector(v, v, ir.Constant(ir.VectorType(L32, 8), [0] * 8))


@intrinsic
def relax8(tc, D, dst, src, w):
    """D[dst:dst+8] = min(D[dst:dst+8], D[src:src+8] + w)."""

    def gen(ctx, b, sig, a):
        p, q = (b.bitcast(_slot(ctx, b, sig.args[0], a[0], i), VEC.as_pointer()) for i in a[1:3])
        new = b.fadd(b.load(q, align=8), _splat(b, a[3]))
        old = b.load(p, align=8)
        b.store(b.select(b.fcmp_ordered("<", new, old), new, old), p, align=8)
        return ctx.get_dummy_value()

    return types.void(D, I64, I64, F64), gen


@intrinsic
def below8(tc, D, at, t):
    """Bit mask of D[at:at+8] < t."""

    def gen(ctx, b, sig, a):
        p = b.bitcast(_slot(ctx, b, sig.args[0], a[0], a[1]), VEC.as_pointer())
        m = b.fcmp_ordered("<", b.load(p, align=8), _splat(b, a[2]))
        return b.zext(b.bitcast(m, ir.IntType(8)), L64)

    return I64(D, I64, F64), gen


@intrinsic
def popcount(tc, x):
    return I64(I64), lambda ctx, b, sig, a: b.ctpop(a[0])


def make_cover(pop, low):
    def cover(N, full, k, SU, SA, SC, SS):
        """Mask of at most k balls of N that cover `full`, or 0. N is symmetric."""
        U = full
        A = full
        S = 0
        d = 0
        while True:
            if U == 0:
                return S
            r = k - d
            C = 0
            if r == 1:
                x = U
                while x and A:
                    A &= N[low(x)]
                    x &= x - 1
                if A:
                    return S | (A & -A)
            else:
                # Vertices with disjoint candidate sets each need their own center.
                R = U
                used = 0
                count = 0
                while R:
                    x = R
                    best = 1 << 60
                    while x:
                        u = low(x)
                        x &= x - 1
                        best = min(best, (pop(N[u] & A) << 24) | u)
                    m = N[best & 0xFFFFFF] & A
                    count += 1
                    if m == 0 or count > r:
                        C = 0
                        break
                    if count == 1:
                        C = m
                    used |= m
                    while m:
                        R &= ~N[low(m)]
                        m &= m - 1
                if C:
                    if count == r:
                        A = used
            # Backtrack to a level that has a candidate left.
            while C == 0:
                d -= 1
                if d < 0:
                    return 0
                U = SU[d]
                A = SA[d]
                C = SC[d]
                S = SS[d]
            x = C
            best = 0
            while x:
                u = low(x)
                x &= x - 1
                best = max(best, (pop(N[u] & U) << 24) | u)
            c = best & 0xFFFFFF
            rest = U & ~N[c]
            # Keep only the candidates that cover something that c does not.
            x = C
            keep = 0
            while x:
                if N[low(x)] & rest:
                    keep |= x & -x
                x &= x - 1
            A &= ~(C & ~keep)
            SU[d] = U
            SA[d] = A
            SC[d] = keep
            SS[d] = S
            S |= 1 << c
            U = rest
            d += 1

    return cover


def low_bit(x):
    return (x & -x).bit_length() - 1


@intrinsic
def low_index(tc, x):
    return I64(I64), lambda ctx, b, sig, a: b.cttz(a[0], ir.IntType(1)(1))


cover_word = njit(make_cover(popcount, low_index))
cover_big = make_cover(int.bit_count, low_bit)
ux = np.uint64


@njit(I64(I64, I64, I64))
def solve_small(G, k, out):
    """Appends optimal centers of the dict G (under 64 keys) to out; 0 if G is unsuitable."""
    Z = np.zeros(1040, np.int64)
    hashes = Z[0:256]
    index = Z[256:512]
    names = Z[512:576]
    adj = Z[576:640]
    N = Z[640:704]
    p = np.int64(Z.ctypes.data) + 8 * 1024
    n = 0
    while dict_next(G, p, p + 8, p + 16):
        size = dict_size(Z[1026])
        if size < 0:
            err_clear()
            return 0
        if size == 0:
            continue
        h = obj_hash(Z[1025])
        s = h & 255
        while index[s]:
            if hashes[s] == h:
                return 0
            s = (s + 1) & 255
        hashes[s] = h
        names[n] = Z[1025]
        adj[n] = Z[1026]
        n += 1
        index[s] = n
    if n == 0:
        return 0
    k = min(k, n)
    W = (n + 7) & -8
    buf = np.empty(n * W + 136)
    off = (-np.int64(buf.ctypes.data) & 63) >> 3
    D = buf[off:]
    for i in range(n * W):
        D[i] = INF
    tmp = D[n * W :]
    for i in range(n):
        Z[1024] = 0
        a = adj[i]
        while dict_next(a, p, p + 8, p + 16):
            h = obj_hash(Z[1025])
            s = h & 255
            while hashes[s] != h and index[s]:
                s = (s + 1) & 255
            if index[s] == 0:
                return 0
            w = as_double(Z[1026])
            if not w >= 0.0:
                err_clear()
                return 0
            D[ux(i * W + index[s] - 1)] = w
        D[i * W + i] = 0.0

    # Eliminate vertices from last to first, joining the neighbours of each.
    for v in range(n - 1, 0, -1):
        m = 0
        for j in range(0, v, 8):
            m |= below8(D, v * W + j, INF) << j
        m &= (1 << v) - 1
        adj[v] = m
        while m:
            i = low_index(m)
            m &= m - 1
            w = D[ux(v * W + i)]
            j = 0
            while j < i:
                relax8(D, i * W + j, v * W + j, w)
                j += 8
    # Put them back, extending the exact distance matrix by one row and column.
    for v in range(1, n):
        m = adj[v]
        for j in range(v):
            tmp[j] = D[ux(v * W + j)]
        while m:
            i = low_index(m)
            m &= m - 1
            w = tmp[ux(i)]
            if w > D[ux(v * W + i)]:
                continue
            j = 0
            while j < v:
                relax8(D, v * W + j, i * W + j, w)
                j += 8
        for j in range(v):
            D[ux(j * W + v)] = D[ux(v * W + j)]

    # Farthest-first start.
    T = n * W
    for j in range(W):
        tmp[j] = INF
    S = 0
    c = 0
    hi = INF
    for _ in range(k):
        S |= 1 << c
        for j in range(0, W, 8):
            relax8(D, T + j, c * W + j, 0.0)
        hi = -1.0
        for j in range(n):
            if tmp[j] > hi:
                hi = tmp[j]
                c = j

    # Shrink the radius in strides, then strictly, until no cover exists.
    full = ~(-1 << n)
    SU, SA, SC, SS = Z[768:832], Z[832:896], Z[896:960], Z[960:1024]
    stride = True
    while hi > 0.0:
        t = hi * 0.9 if stride else hi
        for i in range(n):
            m = 0
            j = 0
            while j < W:
                m |= below8(D, i * W + j, t) << j
                j += 8
            N[i] = m
        m = cover_word(N, full, k, SU, SA, SC, SS)
        if m == 0:
            if not stride:
                break
            stride = False
            continue
        S = m
        for j in range(W):
            tmp[j] = INF
        while m:
            c = low_index(m)
            m &= m - 1
            for j in range(0, W, 8):
                relax8(D, T + j, c * W + j, 0.0)
        hi = 0.0
        for j in range(n):
            hi = max(hi, tmp[j])

    # Fill up to k centers.
    while popcount(S) < k:
        S |= S + 1
    while S:
        list_append(out, names[low_index(S)])
        S &= S - 1
    return 1


def solve_general(G, k):
    """The same search on unbounded integers, for graphs of any size."""
    ids = {}
    edges = [
        (ids.setdefault(a, len(ids)), ids.setdefault(b, len(ids)), w)
        for a, row in G.items()
        for b, w in row.items()
    ]
    names = list(ids)
    n = len(names)
    if n == 0:
        return list(G)[:k]
    k = min(k, n)
    D = np.full((n, n), INF)
    for i, j, w in edges:
        D[i, j] = D[j, i] = w
    np.fill_diagonal(D, 0.0)
    for v in range(n):
        np.minimum(D, D[:, v, None] + D[v], out=D)
    chosen = list(range(k))
    stacks = [[0] * (k + 1) for _ in range(4)]
    while True:
        rows = np.packbits(D < D[chosen].min(axis=0).max(), axis=1, bitorder="little")
        S = cover_big([int.from_bytes(r.tobytes(), "little") for r in rows], (1 << n) - 1, k, *stacks)
        if not S:
            return [names[i] for i in chosen]
        while S.bit_count() < k:
            S |= S + 1
        chosen = [i for i in range(n) if S >> i & 1]


class Solver:
    def solve(self, problem, **kwargs):
        G, k = problem
        out = []
        if k <= 0:
            return out
        if type(G) is dict and len(G) < 64 and solve_small(id(G), k, id(out)):
            return out
        return solve_general(G, int(k))


# [assumes] Edges are symmetric, so every neighbour is itself a key of the graph.
# [assumes] Weights are non-negative, and rounding of path sums stays below 1e-12.
# [assumes] 64-bit CPython, where id() is an object's address.
# [changed] Compiled code reads the dicts through the CPython API.
# [changed] Shortest paths come from vectorised vertex elimination instead of Dijkstra.
# [changed] A bitset branch and bound for set cover replaces the SAT solver.
# [changed] Among equally good sets of centers, another may be returned.
