"""NMF by rotating a simplex around the data, with coordinate descent as the fallback.

Rows scaled to mean one lie near an affine space mu + span(L). The rows of H are the
vertices mu + c Q L of a simplex that is regular in whitened coordinates. Q is rotated
until the vertices are almost non-negative, and W follows by least squares.
"""

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

F, I32, I64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
V = ir.VectorType(F, 16)
i8, f4 = types.int64, types.float32
FAST = ("contract", "nsz")
NONE = -3e38
BLOCK = 100


class Vec(types.Type):
    def __init__(self):
        super().__init__(name="Float32x16")


vec = Vec()


@register_model(Vec)
class VecModel(models.PrimitiveModel):
    def __init__(self, dmm, fe_type):
        super().__init__(dmm, fe_type, V)


def _at(b, p, i, t=F, elem=F):
    return b.bitcast(b.gep(b.inttoptr(p, elem.as_pointer()), [i]), t.as_pointer())


def _shuffle(b, v, order):
    return b.shuffle_vector(v, v, ir.Constant(ir.VectorType(I32, 16), order))


def _splat(b, x):
    return _shuffle(b, b.insert_element(ir.Constant(V, ir.Undefined), x, I32(0)), [0] * 16)


def _fma(b, x, y, z):
    return b.fadd(b.fmul(x, y, flags=FAST), z, flags=FAST)


def _max(b, x, y):
    return b.select(b.fcmp_ordered(">", y, x), y, x)


def _sum(b, v):
    for s in (8, 4, 2, 1):
        v = b.fadd(v, _shuffle(b, v, [i ^ s for i in range(16)]))
    return b.extract_element(v, I32(0))


def _op(sig, emit):
    def gen(ctx, b, s, args):
        out = emit(b, *args)
        return ctx.get_dummy_value() if sig.return_type == types.void else out

    return intrinsic(
        {1: lambda t, x: (sig, gen), 2: lambda t, x, y: (sig, gen), 3: lambda t, x, y, z: (sig, gen)}[
            len(sig.args)
        ]
    )


# Memory operands are a byte address and an element index.
ld = _op(vec(i8, i8), lambda b, p, i: b.load(_at(b, p, i, V), align=4))
ld64 = _op(
    vec(i8, i8),
    lambda b, p, i: b.fptrunc(
        b.load(_at(b, p, i, ir.VectorType(ir.DoubleType(), 16), ir.DoubleType()), align=8), V
    ),
)
st = _op(types.void(i8, i8, vec), lambda b, p, i, v: b.store(v, _at(b, p, i, V), align=4))
get = _op(f4(i8, i8), lambda b, p, i: b.load(_at(b, p, i)))
put = _op(types.void(i8, i8, f4), lambda b, p, i, v: b.store(v, _at(b, p, i)))
bc = _op(vec(f4), _splat)
hsum = _op(f4(vec), _sum)
add = _op(vec(vec, vec), lambda b, x, y: b.fadd(x, y, flags=FAST))
sub = _op(vec(vec, vec), lambda b, x, y: b.fsub(x, y, flags=FAST))
mul = _op(vec(vec, vec), lambda b, x, y: b.fmul(x, y, flags=FAST))
vmax = _op(vec(vec, vec), _max)
fma = _op(vec(vec, vec, vec), _fma)


def _tile(nv):
    """A 5 x 16nv tile of C = max(lo, alpha A B + beta D); `ix` lists the offsets along a row of A."""
    sig = types.void(*[i8] * 10, f4, f4, f4)

    def gen(ctx, b, s, args):
        C, lc, A, la, ix, B, lb, K, D, ldd, alpha, beta, lo = args
        acc = [
            [cgutils.alloca_once_value(b, ir.Constant(V, [0.0] * 16)) for _ in range(nv)] for _ in range(5)
        ]
        rows = [b.add(A, b.mul(la, I64(4 * i))) for i in range(5)]
        with cgutils.for_range(b, K) as loop:
            o = b.load(_at(b, ix, loop.index, I64, I64))
            ob = b.mul(loop.index, lb)
            bs = [b.load(_at(b, B, b.add(ob, I64(16 * j)), V), align=4) for j in range(nv)]
            for i in range(5):
                a = _splat(b, b.load(_at(b, rows[i], o)))
                for j in range(nv):
                    b.store(_fma(b, a, bs[j], b.load(acc[i][j])), acc[i][j])
        alpha, beta, lo = (_splat(b, x) for x in (alpha, beta, lo))
        for i in range(5):
            for j in range(nv):
                d = b.load(_at(b, D, b.add(b.mul(ldd, I64(i)), I64(16 * j)), V), align=4)
                v = _max(b, _fma(b, alpha, b.load(acc[i][j]), b.fmul(beta, d)), lo)
                b.store(v, _at(b, C, b.add(b.mul(lc, I64(i)), I64(16 * j)), V), align=4)
        return ctx.get_dummy_value()

    return intrinsic(lambda t, C, lc, A, la, ix, B, lb, K, D, ldd, alpha, beta, lo: (sig, gen))


t1, t2, t3, t4, t5 = (_tile(v) for v in range(1, 6))


@njit(types.void(*[i8] * 12, f4, f4, f4))
def gemm(M, N, K, C, lc, A, la, ix, B, lb, D, ldd, al, be, lo):
    for j in range(0, N, 80):
        w = N - j
        b = B + 4 * j
        for i in range(0, M, 5):
            c = C + 4 * (i * lc + j)
            a = A + 4 * i * la
            d = D + 4 * (i * ldd + j)
            if w >= 80:
                t5(c, lc, a, la, ix, b, lb, K, d, ldd, al, be, lo)
            elif w == 48:
                t3(c, lc, a, la, ix, b, lb, K, d, ldd, al, be, lo)
            elif w == 64:
                t4(c, lc, a, la, ix, b, lb, K, d, ldd, al, be, lo)
            elif w == 32:
                t2(c, lc, a, la, ix, b, lb, K, d, ldd, al, be, lo)
            else:
                t1(c, lc, a, la, ix, b, lb, K, d, ldd, al, be, lo)


@njit(error_model="numpy")
def simplex(X, r, work, table, Q0, Wout, Hout, spread, eta, mom, steps, tol):
    """Fill Wout and Hout; return the estimated error relative to the data's variance."""
    m, n = X.shape
    k = r - 1
    NP = (n + 16) // 16 * 16
    RP = (r + 15) // 16 * 16
    x = np.int64(X.ctypes.data)
    wo = np.int64(Wout.ctypes.data)
    ho = np.int64(Hout.ctypes.data)
    q0 = np.int64(Q0.ctypes.data)
    unit = np.int64(table.ctypes.data)
    byN = unit + 8 * table.shape[1]
    byR = byN + 8 * table.shape[1]
    pivots = byR + 8 * table.shape[1]
    piv = table[3]

    z0 = (np.int64(work.ctypes.data) + 63) // 64 * 64
    d = z0 + 4 * NP
    mu = d + 4 * NP
    diag = mu + 4 * NP
    mask = diag + 4 * NP
    tail = mask + 4 * NP
    hc = tail + 4 * NP
    w0 = hc + 4 * NP
    zero = w0 + 4 * NP
    wide, tall, small = 4 * (r + 5) * NP, 4 * NP * RP, 4 * (r + 5) * RP
    G = zero + 4 * NP
    L = G + 4 * (NP + 5) * NP
    H = L + wide
    N = H + wide
    P = N + wide
    Ht = P + tall
    Q = Ht + tall
    Qp = Q + small
    Y = Qp + small
    S = Y + small
    B = S + small
    C = B + small
    T = C + small
    Z = T + 4 * BLOCK * RP
    scale = Z + 4 * (m + 6) * NP
    o = bc(0.0)

    # Scale the rows, shift them by the first, and accumulate the upper Gram matrix.
    # Column n holds ones, so that the product also gives the column sums.
    full = (n - 1) // 16 * 16
    for j in range(16):
        put(tail, j, 1.0 if n - 16 + j >= full else 0.0)
    tm = ld(tail, 0)
    first = n / X[0].sum()
    for j in range(n):
        put(z0, j, X[0, j] * first)
        put(mask, j, 1.0)
    fn = np.float32(n)
    for i0 in range(0, m, BLOCK):
        i1 = min(m, i0 + BLOCK)
        for i in range(i0, i1):
            v = mul(ld64(x, i * n + n - 16), tm)
            for j in range(0, full, 16):
                v = add(v, ld64(x, i * n + j))
            a = hsum(v) * (np.float32(1) / fn)
            if not a > 1e-20:
                return np.inf
            put(scale, i, a)
        for i in range(i0, i1):
            f = bc(np.float32(1) / get(scale, i))
            for j in range(0, full, 16):
                st(Z, i * NP + j, sub(mul(ld64(x, i * n + j), f), ld(z0, j)))
            st(Z, i * NP + n - 16, sub(mul(ld64(x, i * n + n - 16), f), ld(z0, n - 16)))
            put(Z, i * NP + n, 1.0)
        z = Z + 4 * i0 * NP
        for i in range(0, n, 5):
            j = i // 16 * 16
            g = G + 4 * (i * NP + j)
            gemm(
                5,
                NP - j,
                i1 - i0,
                g,
                NP,
                z + 4 * i,
                1,
                byN,
                z + 4 * j,
                NP,
                g if i0 else zero,
                NP if i0 else 0,
                1.0,
                1.0,
                NONE,
            )

    # Pivoted Cholesky factor of the covariance.
    im = np.float32(1.0 / m)
    total = 0.0
    for j in range(n):
        a = get(G, j * NP + n) * im
        put(d, j, a)
        put(mu, j, a + get(z0, j))
        put(L, k * NP + j, a + get(z0, j))
        a = get(G, j * NP + j) * im - a * a
        put(diag, j, a)
        total += a
    kept = 0.0
    last = 0.0
    for t in range(k):
        p = 0
        top = np.float32(0)
        for j in range(n):
            if get(diag, j) > top:
                top = get(diag, j)
                p = j
        if not top > 1e-7 * total:
            return np.inf
        piv[t] = p
        for j in range(p // 16 * 16):
            put(G, p * NP + j, get(G, j * NP + p))
        f = bc(np.float32(1) / np.sqrt(top))
        e = o
        for j in range(0, NP, 16):
            v = sub(mul(ld(G, p * NP + j), bc(im)), mul(bc(get(d, p)), ld(d, j)))
            u = o
            for s in range(0, t - 1, 2):
                v = sub(v, mul(bc(get(L, s * NP + p)), ld(L, s * NP + j)))
                u = fma(bc(get(L, s * NP + NP + p)), ld(L, s * NP + NP + j), u)
            if t & 1:
                u = fma(bc(get(L, t * NP - NP + p)), ld(L, t * NP - NP + j), u)
            v = mul(mul(sub(v, u), f), ld(mask, j))
            st(L, t * NP + j, v)
            st(diag, j, sub(ld(diag, j), mul(v, v)))
            e = fma(v, v, e)
        last = hsum(e)
        kept += last
    if not (last > 3e-4 * total and total - kept < tol * total):
        return np.inf
    for j in range(n):
        for t in range(k):
            put(P, j * RP + t, get(L, t * NP + j))
    c = spread * np.sqrt(r * n / kept)
    rate = eta * k / (c * kept)
    for j in range(0, r * RP, 16):
        st(Q, j, ld(q0, j))
        st(Qp, j, ld(q0, j))

    err = np.inf
    for attempt in range(6):
        # Momentum steps on the negative part of H, each with a Newton-Schulz retraction.
        for it in range(steps if attempt == 0 else 3):
            for j in range(0, r * RP, 16):
                v = ld(Q, j)
                st(Y, j, fma(bc(mom), sub(v, ld(Qp, j)), v))
            Q, Qp = Qp, Q
            gemm(r, NP, k, N, NP, Y, RP, unit, L, NP, mu, 0, -c, -1.0, 0.0)
            gemm(r, RP, n, Y, RP, N, NP, unit, P, RP, Y, RP, rate, 1.0, NONE)
            for j in range(0, RP, 16):
                v = o
                for i in range(r):
                    v = add(v, ld(Y, i * RP + j))
                v = mul(v, bc(1.0 / r))
                for i in range(r):
                    st(Y, i * RP + j, sub(ld(Y, i * RP + j), v))
            gemm(k, RP, r, S, RP, Y, 1, byR, Y, RP, zero, 0, 1.0, 0.0, NONE)
            gemm(r, RP, k, Q, RP, Y, RP, unit, S, RP, Y, RP, -0.5, 1.5, NONE)
        gemm(r, NP, k, H, NP, Q, RP, unit, L, NP, mu, 0, c, 1.0, 0.0)
        for i in range(r):
            e = o
            for j in range(0, NP, 16):
                v = sub(ld(H, i * NP + j), ld(mu, j))
                e = fma(v, v, e)
            put(hc, i, hsum(e))
            for j in range(n):
                put(Ht, j * RP + i, get(H, i * NP + j))

        # Least squares C H = [L; mu], by Gauss-Jordan inversion of H H'.
        gemm(r, RP, n, S, RP, H, NP, unit, Ht, RP, zero, 0, 1.0, 0.0, NONE)
        gemm(r, RP, n, B, RP, L, NP, unit, Ht, RP, zero, 0, 1.0, 0.0, NONE)
        for t in range(r):
            f = bc(np.float32(1) / get(S, t * RP + t))
            for i in range(r):
                put(T, i, get(S, i * RP + t))
                put(S, i * RP + t, 0.0)
            put(S, t * RP + t, 1.0)
            for j in range(0, RP, 16):
                v = mul(ld(S, t * RP + j), f)
                for i in range(r):
                    st(S, i * RP + j, sub(ld(S, i * RP + j), mul(bc(get(T, i)), v)))
                st(S, t * RP + j, v)
        gemm(r, RP, r, C, RP, B, RP, unit, S, RP, zero, 0, 1.0, 0.0, NONE)
        gemm(r, NP, r, N, NP, C, RP, unit, H, NP, L, NP, -1.0, 1.0, NONE)
        e = o
        for j in range(0, r * NP, 16):
            e = fma(ld(N, j), ld(N, j), e)
        err = (total - kept + hsum(e)) / total
        if not err < tol:
            continue

        # Express W through the pivot columns alone.
        for j in range(0, RP, 16):
            u = ld(C, k * RP + j)
            for t in range(k - 1, -1, -1):
                v = ld(C, t * RP + j)
                for s in range(k - 1, t, -1):
                    v = sub(v, mul(bc(get(L, t * NP + piv[s])), ld(C, s * RP + j)))
                v = mul(v, bc(np.float32(1) / get(L, t * NP + piv[t])))
                st(C, t * RP + j, v)
                u = sub(u, mul(bc(get(d, piv[t])), v))
            st(w0, j, u)

        # Clip W at zero and rescale each row to keep its sum.
        e = o
        for i0 in range(0, m, 20):
            rows = min(20, m - i0)
            gemm(rows, RP, k, T, RP, Z + 4 * i0 * NP, NP, pivots, C, RP, w0, 0, 1.0, 1.0, NONE)
            for i in range(rows):
                u = o
                e2 = o
                for j in range(0, RP, 16):
                    v = vmax(sub(o, ld(T, i * RP + j)), o)
                    u = add(u, v)
                    e2 = fma(mul(v, v), ld(hc, j), e2)
                e = add(e, e2)
                put(B, i, get(scale, i0 + i) / (np.float32(1) + hsum(u)))
            for i in range(rows):
                f = bc(get(B, i))
                for j in range(0, RP, 16):
                    st(wo, (i0 + i) * r + j, mul(vmax(ld(T, i * RP + j), o), f))
        err += hsum(e) / (m * total)
        if err < tol:
            for i in range(r):
                for j in range(0, full, 16):
                    st(ho, i * n + j, ld(H, i * NP + j))
                st(ho, i * n + n - 16, ld(H, i * NP + n - 16))
            break
    return err


@njit("void(f8[:,::1], f8[:,::1], f8[:,::1])", fastmath=True)
def sweep(A, gram, cross):
    for t in range(A.shape[0]):
        if gram[t, t] > 0:
            g = cross[t] - gram[t] @ A
            for i in range(A.shape[1]):
                A[t, i] = max(0.0, A[t, i] + g[i] / gram[t, t])


def descend(X, r):
    """Hierarchical alternating least squares from a seeded random start."""
    rng = np.random.RandomState(0)
    size = np.sqrt(X.mean() / r)
    H = size * np.abs(rng.standard_normal((r, X.shape[1])))
    Wt = np.ascontiguousarray(size * np.abs(rng.standard_normal((X.shape[0], r))).T)
    for _ in range(200):
        sweep(Wt, H @ H.T, H @ X.T)
        sweep(H, Wt @ Wt.T, Wt @ X)
    return {"W": Wt.T, "H": H}


def workspace(m, n, r):
    """Scratch memory, stride tables and a starting simplex; none depends on the data."""
    NP, RP = (n + 16) // 16 * 16, (r + 15) // 16 * 16
    work = np.zeros(NP * (m + NP + 3 * r + 2 * RP + 40) + RP * (6 * r + 30 + BLOCK) + m + 64, np.float32)
    table = np.outer([1, NP, RP, 0], np.arange(max(NP, BLOCK))).astype(np.int64)
    Q0 = np.zeros((r, RP), np.float32)
    v = np.full(r, r**-0.5)
    v[-1] += 1
    Q0[:, : r - 1] = (np.eye(r) - 2 * np.outer(v, v) / (v @ v))[:, : r - 1]
    return work, table, Q0


SCRATCH = {}
TOL = 0.01


class Solver:
    def solve(self, problem, **kwargs):
        X = np.ascontiguousarray(problem["X"], dtype=np.float64)
        r = int(problem["n_components"])
        m, n = X.shape
        if r >= 32 and 2 * r <= n <= 3 * r and m >= 10 * r:
            space = SCRATCH.get((m, n, r))
            if space is None:
                space = SCRATCH[m, n, r] = workspace(m, n, r)
            work, table, Q0 = space
            W = np.empty((m + 1, r), np.float32)
            H = np.empty((r, n), np.float32)
            if simplex(X, r, work, table, Q0, W, H, 0.7, 2.0, 0.7, 3, TOL) < TOL:
                return {"W": W[:m], "H": H}
            work.fill(0)
        return descend(X, r)


# [assumes] X is finite and non-negative.
# [assumes] On dense, well-conditioned data of rank n_components >= 32, the reference's 200 sweeps leave over 1% of the variance about the rank-one fit; the fast path stops below that estimate.
# [changed] Rotates a simplex in float32 instead of running coordinate descent, so the factors differ; 200 sweeps of coordinate descent are the fallback.
# [changed] Returns arrays, and raises on invalid input instead of returning zeros.
