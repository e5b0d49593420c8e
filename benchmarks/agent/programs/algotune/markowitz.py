import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from scipy.linalg import cho_factor, cho_solve

FAST = {"reassoc", "contract", "nsz", "arcp"}
U = np.uint64


@intrinsic
def list_get(ctx, address, i):
    """Item i, as a float, of the Python list at this address."""

    def gen(context, builder, sig, args):
        api = context.get_python_api(builder)
        return api.float_as_double(api.list_getitem(builder.inttoptr(args[0], api.pyobj), args[1]))

    return types.float64(types.intp, types.intp), gen


@intrinsic
def list_set(ctx, address, i, value):
    """Store a float as item i of the Python list at this address."""

    def gen(context, builder, sig, args):
        api = context.get_python_api(builder)
        api.list_setitem(builder.inttoptr(args[0], api.pyobj), args[1], api.float_from_double(args[2]))
        return context.get_dummy_value()

    return types.void(types.intp, types.intp, types.float64), gen


@njit(fastmath=FAST, error_model="numpy")
def descend(mu, S, gamma, out):
    """Minimise w'Sw/2 - b'w on the simplex by coordinate descent on a working set.

    Fills the list at `out` and returns True only if the duality gap is small.
    """
    n = mu.size
    if n == 0 or S.shape[0] != n or S.shape[1] != n or not gamma > 0.0:
        return False
    work = np.zeros((6, n + 16))
    b, g, w, x, r, inv = work[0], work[1], work[2], work[3], work[4], work[5]
    idx = np.zeros(n + 4, np.uint64)
    half = 0.5 / gamma
    total = 0.0
    size = 0.0
    for i in range(n):
        b[i] = mu[i] * half
        total += b[i]
        size += abs(b[i])
    d = (S[0, 0] + S[n - 1, n - 1]) * 0.5
    if not d > 0.0:
        return False
    tol = 5e-7 * min(half, size / n + d)

    # Starting point: the solution for S = d * I.
    lam = (total - d) / n
    last = n
    for _ in range(50):
        total = 0.0
        k = 0
        for i in range(n):
            on = b[i] > lam
            total += b[i] if on else 0.0
            k += on
        if k == 0:
            return False
        lam = (total - d) / k
        if k == last:
            break
        last = k
    k = 0
    for i in range(n):
        idx[k] = i
        k += b[i] > lam

    for stage in range(12):
        m = (k + 15) & ~15
        H = np.empty((k, m))
        for a in range(k):
            i = idx[a]
            for c in range(k):
                H[a, c] = S[i, idx[c]]
            for c in range(k, m):
                H[a, U(c)] = 0.0
            if not H[a, a] > 0.0:
                return False
            inv[a] = 1.0 / H[a, a]
            x[a] = w[i]
            r[a] = g[i] - b[i]

        # Gauss-Seidel sweeps; the budget multiplier lam is corrected after each.
        for sweep in range(3 if stage == 0 else 60):
            total = 0.0
            slope = 0.0
            worst = 0.0
            for a in range(k):
                old = x[a]
                new = max(old - (r[a] + lam) * inv[a], 0.0)
                step = new - old
                if step != 0.0:
                    x[a] = new
                    worst = max(worst, abs(step) * H[a, a])
                    for c in range(m):
                        r[c] += step * H[a, c]
                total += new
                slope += inv[a] if new > 0.0 else 0.0
            shift = (total - 1.0) / (slope if slope > 0.0 else inv[:k].sum())
            lam += shift
            if worst < tol and abs(shift) < 0.2 * tol:
                break
        if not total > 0.0:
            return False

        # Compact the support and form g = S w, four rows at a time.
        p = 0
        for a in range(k):
            i = idx[a]
            v = x[a] / total
            w[i] = v
            idx[p] = i
            x[p] = v
            p += v > 0.0
        for a in range(p, p + 3):
            idx[a] = idx[0]
            x[a] = 0.0
        for i in range(n):
            g[i] = 0.0
        for a in range(0, p, 4):
            i0, i1, i2, i3 = idx[a], idx[a + 1], idx[a + 2], idx[a + 3]
            x0, x1, x2, x3 = x[a], x[a + 1], x[a + 2], x[a + 3]
            for i in range(n):
                g[i] += x0 * S[i0, i] + x1 * S[i1, i] + x2 * S[i2, i] + x3 * S[i3, i]
        mean = 0.0
        for i in range(n):
            mean += w[i] * (g[i] - b[i])
        low = mean
        for i in range(n):
            low = min(low, g[i] - b[i])
        gap = mean - low
        if gap <= tol and p > 0:
            for a in range(p):
                list_set(out, np.intp(idx[a]), x[a])
            return True
        cut = mean + 0.25 * gap
        k = 0
        for i in range(n):
            idx[k] = i
            k += (w[i] > 0.0) | (g[i] - b[i] < cut)
    return False


@njit
def descend_list(address, n, S, gamma, out):
    mu = np.empty(n)
    for i in range(n):
        mu[i] = list_get(address, i)
    return descend(mu, S, gamma, out)


def interior_point(mu, S, gamma):
    """Predictor-corrector method for singular or ill-conditioned covariances."""
    n = mu.size
    H = gamma * (S + S.T)
    scale = max(np.abs(H).max(), np.abs(mu).max()) or 1.0
    H /= scale
    b = mu / scale
    tol = max(1e-9 / max(scale, 1.0), 1e-15)
    x = np.full(n, 1.0 / n)
    g = H @ x - b
    lam = g.min() - 1.0
    z = g - lam
    for _ in range(100):
        g = H @ x - b
        if x @ g - g.min() <= tol:
            break
        try:
            factor = cho_factor(H + np.diag(z / x + 1e-13))
        except np.linalg.LinAlgError:
            break
        e = cho_solve(factor, np.ones(n))
        target = np.zeros(n)
        for corrector in (False, True):
            dx = cho_solve(factor, lam - g + target / x)
            dl = (1.0 - x.sum() - dx.sum()) / e.sum()
            dx += dl * e
            dz = (target - z * dx) / x - z
            t = 1.0 / max(1.0, (-dx / x).max() / 0.99, (-dz / z).max() / 0.99)
            if not corrector:
                gap = x @ z
                target = ((x + t * dx) @ (z + t * dz) / gap) ** 3 * gap / n - t * dx * dz
        x += t * dx
        z += t * dz
        lam += t * dl
    return (x / x.sum()).tolist()


class Solver:
    def solve(self, problem, **kwargs):
        mu = problem["μ"]
        S = np.ascontiguousarray(problem["Σ"], np.float64)
        gamma = float(problem["γ"])
        n = len(mu)
        out = [0.0] * n
        if type(mu) is list:
            done = descend_list(id(mu), n, S, gamma, id(out))
        else:
            done = descend(np.ascontiguousarray(mu, np.float64), S, gamma, id(out))
        if not done:
            out = interior_point(np.array(mu, np.float64), S, gamma)
        return {"w": out}


# Compile both entry points.
Solver().solve({"μ": [0.1, 0.2], "Σ": np.eye(2), "γ": 1.0})
Solver().solve({"μ": np.array([0.1, 0.2]), "Σ": np.eye(2), "γ": 1.0})

# [assumes] Σ is symmetric positive semidefinite, and all inputs are finite numbers.
# [changed] Working-set coordinate descent in numba, certified by the duality gap, replaces CVXPY.
# [changed] An interior-point method takes over when the descent does not converge; None is never returned.
# [changed] Lists are read and filled through the CPython API.
