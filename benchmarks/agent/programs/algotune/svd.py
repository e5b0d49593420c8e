"""Thin SVD from the eigenvectors of the smaller Gram matrix, with SIMD kernels."""

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

VL = 8 if binding.get_host_cpu_features().get("avx512f", False) else 4
NR = 3 * VL  # panel width, and reflectors per block
RG = VL // 2  # rows interleaved in the packed triangle
F64, I64, I32 = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
VEC, IVEC = ir.VectorType(F64, VL), ir.VectorType(I64, VL)
jit = njit(error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
strict = njit(error_model="numpy", fastmath={"contract"})


class Emit:
    """Helpers that emit vector instructions; addresses count doubles."""

    def __init__(self, b):
        self.b = b

    def call(self, name, ret, *a):
        ty = ir.FunctionType(ret, [x.type for x in a])
        return self.b.call(cgutils.get_or_insert_function(self.b.module, ty, name), a)

    def ptr(self, addr):
        return self.b.inttoptr(addr, F64.as_pointer())

    def at(self, p, *terms):
        for t in terms:
            i, s = t if isinstance(t, tuple) else (t, 1)
            i, s = (I64(x) if isinstance(x, int) else x for x in (i, s))
            p = self.b.gep(p, [self.b.mul(i, s)])
        return p

    def load(self, p, *t):
        return self.b.load(self.b.bitcast(self.at(p, *t), VEC.as_pointer()), align=8)

    def store(self, v, p, *t):
        self.b.store(v, self.b.bitcast(self.at(p, *t), VEC.as_pointer()), align=8)

    def splat(self, p, *t):
        v = self.b.insert_element(VEC(ir.Undefined), self.b.load(self.at(p, *t)), I32(0))
        return self.b.shuffle_vector(v, v, ir.VectorType(I32, VL)([0] * VL))

    def prefetch(self, p, *t):
        p = self.b.bitcast(self.at(p, *t), ir.IntType(8).as_pointer())
        self.call("llvm.prefetch.p0", ir.VoidType(), p, I32(0), I32(3), I32(1))

    def fma(self, x, y, z):
        return self.call("llvm.fmuladd.v%df64" % VL, VEC, x, y, z)

    def abs(self, x):
        return self.call("llvm.fabs.v%df64" % VL, VEC, x)

    def const(self, x):
        return VEC([float(x)] * VL)

    def var(self, v):
        return cgutils.alloca_once_value(self.b, v)

    def total(self, v):
        n = VL
        while n > 1:
            n //= 2
            mask = ir.VectorType(I32, VL)([(i + n) % VL for i in range(VL)])
            v = self.b.fadd(v, self.b.shuffle_vector(v, v, mask))
        return self.b.extract_element(v, I32(0))


@intrinsic
def addr(tc, arr):
    def gen(ctx, b, sig, args):
        return b.ptrtoint(ctx.make_array(sig.args[0])(ctx, b, args[0]).data, I64)

    return types.int64(arr), gen


def make_tile(add, ahead):
    """C (+)= A B for a VL x NR tile; B has rows of NR doubles."""

    @intrinsic
    def tile(tc, k, a, ars, acs, p, c, ldc):
        def gen(ctx, b, sig, args):
            g = Emit(b)
            k, a, ars, acs, p, c, ldc = args
            a, p, c = g.ptr(a), g.ptr(p), g.ptr(c)
            acc = [
                [g.var(g.load(c, (r, ldc), v * VL) if add else g.const(0)) for v in range(3)]
                for r in range(VL)
            ]
            with cgutils.for_range(b, k) as loop:
                i = loop.index
                x = [g.load(p, (i, NR), v * VL) for v in range(3)]
                if ahead:
                    g.prefetch(a, (i, acs), (ahead, acs))
                for r in range(VL):
                    s = g.splat(a, (i, acs), (r, ars))
                    for v in range(3):
                        b.store(g.fma(s, x[v], b.load(acc[r][v])), acc[r][v])
            for r in range(VL):
                for v in range(3):
                    g.store(b.load(acc[r][v]), c, (r, ldc), v * VL)
            return ctx.get_dummy_value()

        return types.void(*[types.int64] * 7), gen

    return tile


tile_set, tile_stream, tile_add = make_tile(False, 0), make_tile(False, 32), make_tile(True, 0)


@intrinsic
def sweep(tc, row, a, v, w, u, y):
    """On RG packed rows: G += v w' + w v', then y += G u using symmetry."""

    def gen(ctx, b, sig, args):
        g = Emit(b)
        row = args[0]
        a, v, w, u, y = map(g.ptr, args[1:])
        vi, wi, ui = ([g.splat(p, row, r) for r in range(RG)] for p in (v, w, u))
        acc = [g.var(g.const(0)) for _ in range(RG)]

        def step(j, mirror):
            vj, wj, uj, yj = (g.load(p, (j, VL)) for p in (v, w, u, y))
            for r in range(RG):
                q = g.at(a, (j, VL * RG), r * VL)
                x = g.fma(vi[r], wj, g.fma(wi[r], vj, g.load(q)))
                g.store(x, q)
                b.store(g.fma(x, uj, b.load(acc[r])), acc[r])
                yj = g.fma(x, ui[r], yj)
            if mirror:
                g.store(yj, y, (j, VL))

        last = b.udiv(row, I64(VL))
        with cgutils.for_range(b, last) as loop:
            step(loop.index, True)
        step(last, False)
        for r in range(RG):
            q = g.at(y, row, r)
            b.store(b.fadd(b.load(q), g.total(b.load(acc[r]))), q)
        return ctx.get_dummy_value()

    return types.void(*[types.int64] * 6), gen


def make_recurrence(newton):
    """Characteristic polynomial at NR shifts: Sturm counts or Newton steps."""

    @intrinsic
    def run(tc, n, d, f, x, out):
        def gen(ctx, b, sig, args):
            g = Emit(b)
            d, f, x, out = map(g.ptr, args[1:])
            xs = [g.load(x, v * VL) for v in range(3)]
            state = [[g.var(g.const(c)) for c in (1, 0, 0, 0)] for _ in range(3)]
            count = [g.var(IVEC([0] * VL)) for _ in range(3)]
            with cgutils.for_range(b, b.udiv(args[0], I64(VL))) as loop:
                i = loop.index
                for r in range(VL):
                    di, fi = g.splat(d, (i, VL), r), g.splat(f, (i, VL), r)
                    for v in range(3):
                        p, q, dp, dq = map(b.load, state[v])
                        t = b.fsub(xs[v], di)
                        z = g.fma(t, p, b.fmul(fi, q))
                        b.store(z, state[v][0])
                        b.store(p, state[v][1])
                        if newton:
                            b.store(g.fma(t, dp, g.fma(fi, dq, p)), state[v][2])
                            b.store(dp, state[v][3])
                        else:
                            s = b.xor(b.bitcast(z, IVEC), b.bitcast(p, IVEC))
                            s = b.lshr(s, IVEC([63] * VL))
                            b.store(b.add(b.load(count[v]), s), count[v])
                with b.if_then(b.icmp_unsigned("==", b.and_(i, I64(3)), I64(3))):
                    for st in state:
                        s = b.fdiv(g.const(1), b.fadd(g.abs(b.load(st[0])), g.abs(b.load(st[1]))))
                        for z in st[: 4 if newton else 2]:
                            b.store(b.fmul(b.load(z), s), z)
            for v in range(3):
                if newton:
                    z = b.fdiv(b.load(state[v][0]), b.load(state[v][2]))
                else:
                    z = b.sitofp(b.load(count[v]), VEC)
                g.store(z, out, v * VL)
            return ctx.get_dummy_value()

        return types.void(*[types.int64] * 5), gen

    return run


count_above, newton_step = make_recurrence(False), make_recurrence(True)


@jit
def zeros(n):
    raw = np.zeros(n + 8)
    o = (-addr(raw) % 64) // 8
    return raw[o : o + n]


@jit
def offset(i):
    """Start of row i in the packed triangle."""
    q = i // VL
    r = i % VL
    return VL * VL * (q * (q + 1) // 2) + (r // RG) * (q + 1) * VL * RG + (r % RG) * VL


@jit
def gram(A, G):
    n, m = A.shape
    P = zeros(m * NR)
    C = zeros(VL * NR)
    tail = zeros(VL * m)
    full = n // VL * VL
    for i in range(full, n):
        for k in range(m):
            tail[(i - full) * m + k] = A[i, k]
    P2 = P.reshape(m, NR)
    for j in range(0, n, NR):
        width = min(NR, n - j)
        if width == NR:
            S = A[j : j + NR]
            for k in range(m):
                for c in range(NR):
                    P2[k, c] = S[c, k]
        else:
            P[:] = 0.0
            for c in range(width):
                for k in range(m):
                    P2[k, c] = A[j + c, k]
        for i in range(j, n, VL):
            a = addr(A) + 8 * i * m if i < full else addr(tail)
            tile_set(m, a, m, 1, addr(P), addr(C), NR)
            for r in range(VL):
                o = offset(i + r) + j * RG
                for v in range(min(3, (i - j) // VL + 1)):
                    for c in range(VL):
                        G[np.uint64(o + v * VL * RG + c)] = C[np.uint64(r * NR + v * VL + c)]
    return P[0] + C[0] + tail[0]


@jit
def block_start(k):
    return NR * NR * (k * (k + 1) // 2)


@jit
def tridiagonalize(G, n, Y, d, e):
    """Householder reduction from the last row up; e[i] couples i - 1 and i."""
    size = d.size
    v, w, u, y = zeros(size), zeros(size), zeros(size), zeros(size)
    for i in range(n - 1, -1, -1):
        o = offset(i)
        vi, wi = v[i], w[i]
        for q in range(i // VL + 1):
            for c in range(VL):
                u[np.uint64(q * VL + c)] = G[np.uint64(o + q * VL * RG + c)]
        for j in range(i + 1):
            u[j] += vi * w[j] + wi * v[j]
        d[i] = u[i]
        u[i : i + 2 * VL] = 0.0
        if i == 0:
            break
        s = 0.0
        for j in range(i):
            s += u[j] * u[j]
        beta = -np.copysign(np.sqrt(s), u[i - 1])
        e[i] = beta
        h = s - beta * u[i - 1]
        u[i - 1] -= beta
        h = 1.0 / np.sqrt(h) if h > 0 else 0.0
        for j in range(i):
            u[j] *= h
        y[:] = 0.0
        groups = (i + RG - 1) // RG
        for q in range(groups):
            r = RG * (q if i & 1 else groups - 1 - q)
            sweep(r, addr(G) + 8 * offset(r), addr(v), addr(w), addr(u), addr(y))
        s = 0.0
        for j in range(i):
            s += u[j] * y[j]
        s *= 0.5
        for j in range(i):
            w[j] = s * u[j] - y[j]
        for j in range(i):
            v[j] = u[j]
        v[i] = 0.0
        w[i] = 0.0
        k = i // NR
        o = block_start(k) + (i % NR) * (k + 1) * NR
        dst = Y[o : o + (k + 1) * NR]
        for j in range(dst.size):
            dst[j] = u[j]
    return v[0] + w[0] + u[0] + y[0]


@jit
def block_reflectors(Y, n, T):
    """Transpose each block of reflectors and form its compact WY factor."""
    S = zeros(NR * NR)
    buf = zeros((n + NR) * NR)
    for k in range(T.shape[0]):
        rows = (k + 1) * NR
        B = Y[block_start(k) : block_start(k + 1)]
        for j in range(B.size):
            buf[j] = B[j]
        for c in range(NR):
            if k * NR + c == 0 or k * NR + c >= n:
                buf[c * rows : (c + 1) * rows] = 0.0
        for j in range(rows):
            for c in range(NR):
                B[j * NR + c] = buf[np.uint64(c * rows + j)]
        for r in range(0, NR, VL):
            tile_set(rows, addr(B) + 8 * r, 1, NR, addr(B), addr(S) + 8 * r * NR, NR)
        t = T[k]
        for r in range(NR):
            t[r, r] = -1.0
            for j in range(r):
                s = S[r * NR + j]
                for c in range(j + 1):
                    t[r, c] -= s * t[j, c]
    return S[0]


@strict
def eigenvalues(d, e, n, lam):
    """Descending eigenvalues in [0, 1]; padding adds eigenvalues at -1."""
    f = -e * e
    size = (n + VL - 1) // VL * VL
    x, out, lo = zeros(NR), zeros(NR), zeros(NR)
    for j in range(0, n, NR):
        lo[:] = 0.0
        h = 1.0
        for _ in range(27):
            h *= 0.5
            for c in range(NR):
                x[c] = lo[c] + h
            count_above(size, addr(d), addr(f), addr(x), addr(out))
            for c in range(NR):
                if out[c] > min(j + c, n - 1):
                    lo[c] = x[c]
        for c in range(NR):
            x[c] = lo[c] + 0.5 * h
        for _ in range(3):
            newton_step(size, addr(d), addr(f), addr(x), addr(out))
            for c in range(NR):
                if abs(out[c]) <= 2 * h:
                    x[c] -= out[c]
        for c in range(NR):
            lam[j + c] = x[c]
    return f[0]


@intrinsic
def twisted(tc, n, d, e, x, z, work):
    """Unit eigenvectors for NR eigenvalues, by twisted factorisation."""

    def gen(ctx, b, sig, args):
        g = Emit(b)
        n = args[0]
        d, e, x, z, L = map(g.ptr, args[1:])
        R = g.at(L, (n, NR))
        zero, one = g.const(0), g.const(1)
        xs = [g.load(x, v * VL) for v in range(3)]

        def three(c):
            return [g.var(g.const(c)) for _ in range(3)]

        def floor(t, limit, value):
            return b.select(b.fcmp_ordered("<", g.abs(t), g.const(limit)), g.const(value), t)

        def rows(down):
            with cgutils.for_range(b, n) as loop:
                i = loop.index if down else b.sub(b.sub(n, I64(1)), loop.index)
                k = b.sitofp(i, F64)
                k = b.insert_element(VEC(ir.Undefined), k, I32(0))
                k = b.shuffle_vector(k, k, ir.VectorType(I32, VL)([0] * VL))
                for v in range(3):
                    yield i, k, v, ((i, NR), v * VL)

        t = three(0)
        for i, k, v, o in rows(True):
            p = g.fma(g.splat(e, i), b.load(t[v]), b.fsub(xs[v], g.splat(d, i)))
            g.store(p, z, *o)
            q = b.fdiv(g.splat(e, i, 1), floor(p, 1e-30, 1e-30))
            g.store(q, L, *o)
            b.store(b.fneg(q), t[v])
        t, best, twist = three(0), three(1e300), three(0)
        for i, k, v, o in rows(False):
            s = b.fmul(g.splat(e, i, 1), b.load(t[v]))
            gamma = g.abs(b.fsub(g.load(z, *o), s))
            less = b.fcmp_ordered("<", gamma, b.load(best[v]))
            b.store(b.select(less, gamma, b.load(best[v])), best[v])
            b.store(b.select(less, k, b.load(twist[v])), twist[v])
            p = b.fsub(b.fsub(xs[v], g.splat(d, i)), s)
            q = b.fdiv(g.splat(e, i), floor(p, 1e-30, 1e-30))
            g.store(q, R, *o)
            b.store(q, t[v])
        norm = three(0)
        for down, ratio in ((False, L), (True, R)):
            t = three(0)
            for i, k, v, o in rows(down):
                p = floor(b.fmul(g.load(ratio, *o), b.load(t[v])), 1e-70, 0)
                p = b.select(b.fcmp_ordered("==", k, b.load(twist[v])), one, p)
                b.store(p, t[v])
                if down:
                    p = b.select(b.fcmp_ordered(">", k, b.load(twist[v])), p, g.load(z, *o))
                    b.store(g.fma(p, p, b.load(norm[v])), norm[v])
                g.store(p, z, *o)
        s = [b.fdiv(one, g.call("llvm.sqrt.v%df64" % VL, VEC, b.load(q))) for q in norm]
        for i, k, v, o in rows(True):
            g.store(b.fmul(g.load(z, *o), s[v]), z, *o)
        return ctx.get_dummy_value()

    return types.void(*[types.int64] * 6), gen


@jit
def pack_columns(A, P):
    n, m = A.shape
    for i0 in range(0, n, 8):
        for j in range(0, m, VL):
            for i in range(i0, min(n, i0 + 8)):
                o = j * n + i * VL
                if j + VL <= m:
                    for c in range(VL):
                        P[np.uint64(o + c)] = A[np.uint64(i), np.uint64(j + c)]
                else:
                    for c in range(VL):
                        P[o + c] = A[i, j + c] if j + c < m else 0.0


@jit
def vectors(P, Y, T, d, e, lam, s, U, V, n, m):
    """Both sets of singular vectors, one cache-resident panel at a time."""
    Z, work = zeros(d.size * NR), zeros(2 * n * NR)
    W, X = zeros(NR * NR), zeros(NR * NR)
    ld = U.shape[1]
    z = addr(Z)
    for j in range(0, n, NR):
        twisted(n, addr(d), addr(e), addr(lam) + 8 * j, z, addr(work))
        for k in range(T.shape[0]):
            rows = min(n, (k + 1) * NR)
            y = addr(Y) + 8 * block_start(k)
            for r in range(0, NR, VL):
                tile_stream(rows, y + 8 * r, 1, NR, z, addr(W) + 8 * r * NR, NR)
            for r in range(0, NR, VL):
                tile_set(r + VL, addr(T) + 8 * (k * NR + r) * NR, NR, 1, addr(W), addr(X) + 8 * r * NR, NR)
            for r in range(0, rows, VL):
                tile_add(NR, y + 8 * r * NR, NR, 1, addr(X), z + 8 * r * NR, NR)
        for c in range(NR):
            W[c] = 1.0 / s[j + c]
        for i in range(n):
            for c in range(NR):
                U[i, np.uint64(j + c)] = Z[i * NR + c]
            for c in range(NR):
                Z[i * NR + c] *= W[c]
        for i in range(0, m, VL):
            tile_stream(n, addr(P) + 8 * i * n, 1, VL, z, addr(V) + 8 * (i * ld + j), ld)
    return Z[0] + work[0] + W[0] + X[0]


_scratch = np.empty(0)


def scratch(*sizes):
    """Aligned, uninitialised work arrays cut from one reusable buffer."""
    global _scratch
    if _scratch.size < sum(sizes) + 8:
        _scratch = np.empty(sum(sizes) * 3 // 2 + 8)
    o = (-_scratch.ctypes.data % 64) // 8
    for size in sizes:
        yield _scratch[o : o + size]
        o += size


def gram_svd(A):
    """SVD of a wide matrix, or None when the result is not accurate."""
    n, m = A.shape
    blocks = -(-n // NR)
    ld, mp = blocks * NR, -(-m // VL) * VL
    G, Y = scratch(max(ld * ld, mp * n), NR * NR * blocks * (blocks + 1) // 2)
    d, e, lam = np.zeros(ld + NR), np.zeros(ld + NR), np.empty(ld)
    gram(A, G)
    tridiagonalize(G, n, Y, d, e)
    bound = 1.01 * (d[:n] + abs(e[:n]) + abs(e[1 : n + 1])).max()
    if not 1e-200 < bound < 1e200:
        return None
    d /= bound
    e /= bound
    d[n:] = -1.0
    T = np.zeros((blocks, NR, NR))
    block_reflectors(Y, n, T)
    eigenvalues(d, e, n, lam)
    if not lam.min() > 1e-13:
        return None
    s = np.sqrt(lam * bound)
    pack_columns(A, G)
    out = np.empty((n + mp) * ld + 8)
    o = (-out.ctypes.data % 64) // 8
    out = out[o : o + (n + mp) * ld].reshape(n + mp, ld)
    vectors(G, Y, T, d, e, lam, s, out[:n], out[n:], n, m)
    U, V = out[:n, :n], out[n : n + m, :n]
    # V = A' U / s, so orthonormality of both factors certifies the result.
    x = np.sin(np.arange(n) ** 2.0)
    x += np.copysign(1.0, x)
    for Q, tol in ((U, 1e-7 / max(1.0, s[0] / m**0.5)), (V, 1e-7)):
        if not abs((Q @ x) @ Q - x).max() < tol:
            return None
    return U, s[:n], V


class Solver:
    def solve(self, problem, **kwargs):
        M = np.asarray(problem["matrix"], dtype=np.float64)
        if min(M.shape) >= 32:
            tall = M.shape[0] > M.shape[1]
            found = gram_svd(np.ascontiguousarray(M.T if tall else M))
            if found is not None:
                left, values, right = found[::-1] if tall else found
                return dict(U=left, S=values, V=right)
        left, values, right = np.linalg.svd(M, False)
        return dict(U=left, S=values, V=right.T)


# [changed] Eigendecomposition of the smaller Gram matrix with SIMD kernels; squares the condition number.
# [changed] Orthonormality is probed, and LAPACK's SVD is used if that fails or the matrix is small.
# [changed] U and V are strided views, and signs of singular vectors may differ.
