import ctypes

import numpy as np
from numba import njit
from numba.extending import get_cython_function_address


def _bind(library, name, count):
    address = get_cython_function_address("scipy.linalg.cython_" + library, name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * count)(address)


_gemm = _bind("blas", "dgemm", 13)
_trmm = _bind("blas", "dtrmm", 11)

LEAF = 32


@njit(fastmath={"contract", "reassoc"}, error_model="numpy")
def _factor_gram(G, T, b):
    """Overwrite G with its upper Cholesky factor and T with that factor's inverse."""
    for i in range(b):
        if not G[i, i] > 0.0:
            return False
        scale = 1.0 / np.sqrt(G[i, i])
        for j in range(LEAF):
            G[i, j] = G[i, j] * scale if j >= i else 0.0
        for k in range(i + 1, b):
            f = G[i, k]
            for j in range(LEAF):
                G[k, j] -= f * G[i, j]
    T[:] = 0.0
    for i in range(b - 1, -1, -1):
        T[i, i] = 1.0
        for k in range(i + 1, b):
            f = G[i, k]
            for j in range(LEAF):
                T[i, j] -= f * T[k, j]
        scale = 1.0 / G[i, i]
        for j in range(LEAF):
            T[i, j] *= scale
    return True


@njit(error_model="numpy")
def _gram_schmidt(Q, R, G, T, ints, reals, chars):
    """Orthonormalise the columns of Q in place, merging panels in binary-tree order.

    BLAS sees the row-major arrays as their transposes.
    """
    n = Q.shape[0]
    q = np.int64(Q.ctypes.data)
    r = np.int64(R.ctypes.data)
    g = np.int64(G.ctypes.data)
    t = np.int64(T.ctypes.data)
    p = np.int64(ints.ctypes.data)
    pn, ldr, ldg, pb, pw = p, p + 4, p + 8, p + 12, p + 16
    zero = np.int64(reals.ctypes.data)
    one, minus = zero + 8, zero + 16
    cN = np.int64(chars.ctypes.data)
    cT, cL = cN + 1, cN + 2
    ints[0] = n
    ints[1] = n + 1
    ints[2] = LEAF
    done = 0
    for lo in range(0, n, LEAF):
        hi = min(lo + LEAF, n)
        b = hi - lo
        ints[3] = b
        panel = q + 8 * lo
        G[:] = 0.0
        _gemm(cN, cT, pb, pb, pn, one, panel, pn, panel, pn, zero, g, ldg)
        if not _factor_gram(G, T, b):
            return False
        for i in range(b):
            for j in range(i, b):
                R[lo + i, lo + j] = G[i, j]
        _trmm(cL, cL, cN, cN, pb, pn, one, t, ldg, panel, pn)
        done += 1
        if hi < n:
            width = (done & -done) * LEAF
            ints[3] = min(width, n - hi)
            ints[4] = width
            left = q + 8 * (hi - width)
            right = q + 8 * hi
            block = r + 8 * ((hi - width) * (n + 1) + hi)
            _gemm(cN, cT, pb, pw, pn, one, right, pn, left, pn, one, block, ldr)
            _gemm(cN, cN, pb, pn, pw, minus, block, ldr, left, pn, one, right, pn)
    return True


@njit(fastmath={"contract", "reassoc"})
def _finish(Q, R, last, probe):
    """Fill R's last column and test that Q Q^T reproduces it and a random vector."""
    n = Q.shape[0]
    u = np.zeros(n)
    v = np.zeros(n)
    for i in range(n):
        a = last[i]
        x = probe[i]
        for j in range(n):
            u[j] += a * Q[i, j]
            v[j] += x * Q[i, j]
    for i in range(n - 1, -1, -1):
        a = 0.0
        x = 0.0
        for j in range(n):
            a += Q[i, j] * u[j]
            x += Q[i, j] * v[j]
        if not (abs(a - last[i]) < 2e-7 and abs(x - probe[i]) < 5e-8):
            return False
        R[i, n] = u[i]
    return True


_REALS = np.array([0.0, 1.0, -1.0])
_CHARS = np.array(list(b"NTL"), dtype=np.uint8)
_RNG = np.random.default_rng(1)


class Solver:
    def solve(self, problem, **kwargs):
        A = np.asarray(problem["matrix"], dtype=np.float64)
        n, m = A.shape
        if m == n + 1 and n >= LEAF:
            Q = A[:, :n].copy()
            R = np.zeros((n, m))
            G, T = np.empty((2, LEAF, LEAF))
            ints = np.empty(5, dtype=np.int32)
            if _gram_schmidt(Q, R, G, T, ints, _REALS, _CHARS) and _finish(
                Q, R, A[:, n].copy(), _RNG.standard_normal(n)
            ):
                return {"QR": {"Q": Q, "R": R}}
        return {"QR": dict(zip("QR", np.linalg.qr(A)))}


# [changed] recursive block Gram-Schmidt with Cholesky-QR panels replaces Householder QR
# [changed] a random probe tests orthogonality; Householder QR is the fallback
# [changed] arrays are returned instead of lists, and R's diagonal may differ in sign
# [assumes] an array may stand for the list
