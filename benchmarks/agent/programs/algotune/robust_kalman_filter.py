"""Huber smoothing by reweighted Kalman smoothers, stopped on a duality gap."""

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model

F, I, I32 = ir.DoubleType(), ir.IntType(64), ir.IntType(32)
V = ir.VectorType(F, 8)
LIST, FLOAT = id(list), id(float)
GAP = 0.009
FM = {"contract", "reassoc", "nsz", "arcp"}
empty = np.empty


class Vec(types.Type):
    """Eight doubles held in registers."""

    def __init__(self):
        super().__init__(name="Vec8d")


vec = Vec()


@register_model(Vec)
class VecModel(models.PrimitiveModel):
    def __init__(self, dmm, fe_type):
        super().__init__(dmm, fe_type, V)


def _mask(lanes):
    return ir.Constant(ir.VectorType(I32, 8), list(lanes))


def _splat(b, s):
    u = b.insert_element(ir.Constant(V, ir.Undefined), s, I32(0))
    return b.shuffle_vector(u, u, _mask([0] * 8))


@intrinsic
def pointer(tc, addr):
    return types.CPointer(types.float64)(types.int64), lambda c, b, s, a: b.inttoptr(a[0], F.as_pointer())


@intrinsic
def word(tc, addr):
    return types.int64(types.int64), lambda c, b, s, a: b.load(b.inttoptr(a[0], I.as_pointer()))


@intrinsic
def ld(tc, p, i):
    def gen(c, b, s, a):
        return b.load(b.bitcast(b.gep(a[0], [a[1]]), V.as_pointer()), align=8)

    return vec(p, types.int64), gen


@intrinsic
def st(tc, p, i, v):
    def gen(c, b, s, a):
        b.store(a[2], b.bitcast(b.gep(a[0], [a[1]]), V.as_pointer()), align=8)
        return c.get_dummy_value()

    return types.void(p, types.int64, vec), gen


@intrinsic
def zero(tc):
    return vec(), lambda c, b, s, a: ir.Constant(V, [0.0] * 8)


@intrinsic
def scale(tc, s, v):
    return vec(types.float64, vec), lambda c, b, s, a: b.fmul(_splat(b, a[0]), a[1])


@intrinsic
def axpy(tc, s, v, u):
    def gen(c, b, s, a):
        return b.fadd(b.fmul(_splat(b, a[0]), a[1], flags=["contract"]), a[2], flags=["contract"])

    return vec(types.float64, vec, vec), gen


@intrinsic
def dot(tc, u, v):
    def gen(c, b, s, a):
        z = b.fmul(a[0], a[1])
        for k in (4, 2, 1):
            z = b.fadd(z, b.shuffle_vector(z, z, _mask(i ^ k for i in range(8))))
        return b.extract_element(z, I32(0))

    return types.float64(vec, vec), gen


@intrinsic
def comb(tc, p, co, rows, base):
    """base + sum over k < 8 of p[co + k] * (row k of the matrix at p + rows)."""

    def gen(c, b, s, a):
        acc = [a[3], None]
        for k in range(8):
            x = b.load(b.gep(a[0], [b.add(a[1], I(k))]))
            r = b.load(b.bitcast(b.gep(a[0], [b.add(a[2], I(8 * k))]), V.as_pointer()), align=8)
            z = b.fmul(_splat(b, x), r, flags=["contract"])
            h = k & 1
            acc[h] = z if acc[h] is None else b.fadd(z, acc[h], flags=["contract", "nsz"])
        return b.fadd(acc[0], acc[1])

    return vec(p, types.int64, types.int64, vec), gen


@njit(inline="always")
def read_row(obj, n, W, at):
    """Copy a list of n floats into W; False if obj is anything else."""
    if word(obj + 8) != LIST or word(obj + 16) != n:
        return False
    items = word(obj + 24)
    for j in range(n):
        e = word(items + 8 * j)
        if word(e + 8) != FLOAT:
            return False
        W[at + j] = pointer(e)[2]
    return True


@njit
def read_matrix(obj, rows, n, W, at, stride):
    if word(obj + 8) != LIST or word(obj + 16) != rows:
        return False
    items = word(obj + 24)
    for i in range(rows):
        if not read_row(word(items + 8 * i), n, W, at + stride * i):
            return False
    return True


# Offsets of the zero-padded 8 x 8 matrices and 8-vectors in the workspace.
A_, AT, B_, BT, C_, CT, Q_, P_, T_ = range(0, 576, 64)
X0, S0, S1, S2, S3, END = range(576, 624, 8)


@njit("i8(i8,i8,i8,i8,i8,f8,f8,f8[:,::1],f8[:,::1],f8[:,::1])", fastmath=FM, error_model="numpy")
def small(oa, ob, oc, oy, ox, tau, M, xo, wo, vo):
    """Dimensions up to 8. Returns 0 if certified, 1 for unreadable input, else 2."""
    N, m = vo.shape
    n = xo.shape[1]
    p = wo.shape[1]
    if n > 8 or m > 8 or p > 8:
        return 2
    G = END
    WW = G + 8 * N * m
    Y = WW + 8 * N
    E = Y + N * m
    R = E + N * m
    buf = np.empty(R + N + 16)
    W = pointer((np.int64(buf.ctypes.data) + 63) & -64)
    for i in range(END):
        W[i] = 0.0
    if not (
        read_matrix(oa, n, n, W, A_, 8)
        and read_matrix(ob, n, p, W, B_, 8)
        and read_matrix(oc, m, n, W, C_, 8)
        and read_matrix(oy, N, m, W, Y, m)
        and read_row(ox, n, W, X0)
    ):
        return 1
    for i in range(8):
        for j in range(8):
            W[AT + 8 * j + i] = W[A_ + 8 * i + j]
            W[BT + 8 * j + i] = W[B_ + 8 * i + j]
            W[CT + 8 * j + i] = W[C_ + 8 * i + j]
    for i in range(8):
        st(W, Q_ + 8 * i, comb(W, B_ + 8 * i, BT, zero()))
    R0 = 1.0 / tau
    RM = R0 / M
    M2 = M * M
    bound = -1.0
    for it in range(60):
        # Forward filter with measurement variances R[t].
        for i in range(8):
            st(W, P_ + 8 * i, zero())
        a = ld(W, X0)
        for t in range(N):
            if it == 0:
                # First variances come from the size of the innovation.
                s = 0.0
                for j in range(m):
                    e = W[Y + t * m + j] - dot(ld(W, C_ + 8 * j), a)
                    s += e * e
                W[R + t] = max(R0, 0.7 * RM * np.sqrt(s))
            rt = W[R + t]
            for j in range(m):
                u = t * m + j
                c = ld(W, C_ + 8 * j)
                k = comb(W, C_ + 8 * j, P_, zero())
                st(W, S0, k)
                f = 1.0 / (dot(c, k) + rt)
                e = W[Y + u] - dot(c, a)
                g = scale(f, k)
                for i in range(8):
                    st(W, P_ + 8 * i, axpy(-W[S0 + i], g, ld(W, P_ + 8 * i)))
                st(W, G + 8 * u, g)
                W[E + u] = e * f
                a = axpy(e, g, a)
            st(W, S1, a)
            for i in range(8):
                st(W, T_ + 8 * i, comb(W, A_ + 8 * i, P_, zero()))
            a = comb(W, S1, AT, zero())
            for i in range(8):
                st(W, P_ + 8 * i, comb(W, T_ + 8 * i, AT, ld(W, Q_ + 8 * i)))
        # Backward pass: adjoint r, and d, its distance from the Huber adjoint.
        st(W, S0, zero())
        st(W, S1, zero())
        cost = 0.0
        gap = 0.0
        for t in range(N - 1, -1, -1):
            w = comb(W, S0, B_, zero())
            h = comb(W, S1, B_, zero())
            r = comb(W, S0, A_, zero())
            d = comb(W, S1, A_, zero())
            st(W, WW + 8 * t, w)
            cost += dot(w, w)
            gap += dot(h, h)
            z = zero()
            s = 0.0
            for j in range(m - 1, -1, -1):
                u = t * m + j
                lam = W[E + u] - dot(ld(W, G + 8 * u), r)
                c = ld(W, C_ + 8 * j)
                r = axpy(lam, c, r)
                z = axpy(lam, c, z)
                s += lam * lam
            rt = W[R + t]
            s *= rt * rt
            if s > M2:
                s = np.sqrt(s)
                cost += tau * (2.0 * M * s - M2)
                rn = RM * s
            else:
                cost += tau * s
                rn = R0
            ratio = rt / rn
            if it < 6:
                # Mild over-relaxation of the variances.
                rn = max(R0, rn * min(1.3, max(0.75, 1.0 + 0.25 * (1.0 - ratio))))
            W[R + t] = rn
            st(W, S0, r)
            st(W, S1, axpy(1.0 - ratio, z, d))
        if gap <= GAP * (cost - gap):
            bound = cost - gap
            break
    # Simulate the trajectory and compare its true cost with the lower bound.
    st(W, S0, ld(W, X0))
    cost = 0.0
    for t in range(N):
        st(W, S2, comb(W, S0, CT, zero()))
        x = comb(W, S0, AT, comb(W, WW + 8 * t, BT, zero()))
        for j in range(n):
            xo[t, j] = W[S0 + j]
        st(W, S0, x)
        for j in range(p):
            e = W[WW + 8 * t + j]
            wo[t, j] = e
            cost += e * e
        s = 0.0
        for j in range(m):
            e = W[Y + t * m + j] - W[S2 + j]
            vo[t, j] = e
            s += e * e
        cost += tau * (s if s <= M2 else 2.0 * M * np.sqrt(s) - M2)
    for j in range(n):
        xo[N, j] = W[S0 + j]
    buf[0] = cost
    return 0 if cost <= 1.0095 * bound else 2


def general(A, B, C, y, x0, tau, M):
    """Reweighted Riccati recursion in feedback form: any size, stable or not."""
    N = len(y)
    n, p = B.shape
    weight = np.full(N, tau)
    x, w = empty((N + 1, n)), empty((N, p))
    x[0] = x0
    CC, Cy = C.T @ C, y @ C
    last = np.inf
    for _ in range(1000):
        S, s = np.zeros((n, n)), np.zeros(n)
        laws = []
        for t in reversed(range(N)):
            BS = B.T @ S
            law = np.linalg.solve(np.eye(p) + BS @ B, np.column_stack((BS @ A, B.T @ s)))
            K = law[:, :n]
            L = A - B @ K
            S = L.T @ S @ L + K.T @ K + weight[t] * CC
            s = L.T @ s + weight[t] * Cy[t]
            laws.append(law)
        for t, law in enumerate(reversed(laws)):
            w[t] = law[:, n] - law[:, :n] @ x[t]
            x[t + 1] = A @ x[t] + B @ w[t]
        v = y - x[:N] @ C.T
        size = np.sqrt((v * v).sum(1))
        clipped = np.minimum(size, M)
        cost = (w * w).sum() + tau * (clipped * (2 * size - clipped)).sum()
        if last - cost <= 1e-7 * cost:
            break
        last = cost
        weight = tau * M / np.maximum(size, M)
    return x, w, v


kernel = small.overloads[small.signatures[0]].entry_point


class Solver:
    def solve(self, problem, **kwargs):
        A = problem["A"]
        B = problem["B"]
        C = problem["C"]
        y = problem["y"]
        x0 = problem["x_initial"]
        tau = float(problem["tau"])
        M = float(problem["M"])
        N = len(y)
        x = empty((N + 1, len(A)))
        w = empty((N, len(B[0])))
        v = empty((N, len(C)))
        status = kernel(id(A), id(B), id(C), id(y), id(x0), tau, M, x, w, v)
        if status:
            arrays = [np.asarray(z, dtype=float) for z in (A, B, C, y, x0)]
            if status == 1:
                lists = [z.tolist() for z in arrays]
                status = kernel(*map(id, lists), tau, M, x, w, v)
            if status:
                x, w, v = general(*arrays, tau, M)
        return {"x_hat": x, "w_hat": w, "v_hat": v}


# [assumes] 64-bit CPython layout of list and float objects; consistent shapes; tau > 0 and M > 0.
# [changed] Reweighted Kalman smoothing replaces the conic solver.
# [changed] Stops once a duality gap proves the cost within 0.95% of the optimum, not at full precision.
# [changed] Returns numpy arrays instead of lists.
