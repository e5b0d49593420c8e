import time

import numpy as np
from numba import njit
from scipy.optimize import minimize

N = 26
I, J = np.triu_indices(N, 1)


@njit(fastmath=True)
def energy(z, p, g):
    # elastic discs inflated by pressure p
    e = 0.0
    for k in range(3 * N):
        g[k] = 0.0
    for i in range(N):
        r = z[2 * N + i]
        e -= p * r
        g[2 * N + i] -= p
        if r < 0:
            e += 5 * r * r
            g[2 * N + i] += 10 * r
        for k in (i, N + i):
            for s in (-1.0, 1.0):
                o = r + s * (z[k] - 0.5) - 0.5
                if o > 0:
                    e += 0.5 * o * o
                    g[k] += s * o
                    g[2 * N + i] += o
        for j in range(i):
            a = z[i] - z[j]
            b = z[N + i] - z[N + j]
            s = r + z[2 * N + j]
            d = a * a + b * b
            if d < s * s and s > 0:
                d = np.sqrt(d) + 1e-14
                o = s - d
                e += 0.5 * o * o
                a *= o / d
                b *= o / d
                g[i] -= a
                g[j] += a
                g[N + i] -= b
                g[N + j] += b
                g[2 * N + i] += o
                g[2 * N + j] += o
    return e


@njit(fastmath=True)
def relax(z, p, steps):
    # accelerated gradient with adaptive restart
    g = np.zeros(3 * N)
    v = np.zeros(3 * N)
    t = 0
    e = 0.0
    for _ in range(steps):
        e = energy(z, p, g)
        w = 0.0
        q = 0.0
        for k in range(3 * N):
            w += g[k] * v[k]
            q += g[k] * g[k]
        if q < 1e-7 * p * p:
            break
        t = 0 if w > 0 else t + 1
        m = t / (t + 3.0)
        for k in range(3 * N):
            v[k] = m * v[k] - 0.07 * g[k]
            z[k] += m * v[k] - 0.07 * g[k]
    return -e / p


def gaps(z):
    x, y, r = z.reshape(3, N)
    return np.concatenate(
        [np.hypot(x[I] - x[J], y[I] - y[J]) - r[I] - r[J], x - r, y - r, 1 - x - r, 1 - y - r]
    )


def polish(z):
    E = np.eye(N)
    O = 0 * E
    walls = np.block([[E, O, -E], [O, E, -E], [-E, O, -E], [O, -E, -E]])
    D = E[I] - E[J]
    keep = gaps(z) < 0.06

    def jac(z):
        a, b = D @ z[:N], D @ z[N : 2 * N]
        d = np.hypot(a, b) + 1e-300
        return np.vstack([np.hstack([D * (a / d)[:, None], D * (b / d)[:, None], -abs(D)]), walls])[keep]

    c = np.r_[np.zeros(2 * N), -np.ones(N)]
    z = minimize(
        lambda z: c @ z,
        z,
        jac=lambda z: c,
        method="SLSQP",
        constraints=dict(type="ineq", fun=lambda z: gaps(z)[keep], jac=jac),
        options=dict(maxiter=60, ftol=1e-15),
    ).x
    z[2 * N :] -= max(0, -gaps(z).min()) + 4e-16
    return z


def pack():
    end = time.process_time() + 15
    rng = np.random.default_rng(1)
    found = {}
    while time.process_time() < end:
        cur, fc = np.r_[rng.random(2 * N), np.full(N, 0.05)], -1
        for _ in range(120):
            z = cur.copy()
            x, y, r = z.reshape(3, N)
            if rng.random() < 0.5:
                k = np.argmin(r * rng.uniform(0.4, 1, N))
                u, v = rng.uniform(0.02, 0.98, (2, 40))
                h = (np.hypot(u[:, None] - x, v[:, None] - y) - r).min(1).argmax()
                x[k], y[k], r[k] = u[h], v[h], 0.03
            else:
                z[: 2 * N] += rng.normal(0, rng.uniform(0.02, 0.08), 2 * N)
            relax(z, rng.uniform(0.005, 0.05), 150)
            relax(z, 0.003, 300)
            f = relax(z, 0.0004, 700)
            if f > fc + 0.003 * np.log(rng.random()):
                cur, fc = z, f
                found[round(f, 5)] = z
    best = None
    for f in sorted(found, reverse=True)[:40]:
        z = polish(found[f])
        if z[2 * N :].min() >= 0 and (best is None or z[2 * N :].sum() > best[2 * N :].sum()):
            best = z
        print(f, z[2 * N :].sum())
        if time.process_time() > end + 2.5 and best is not None:
            break
    return best.reshape(3, N).T.copy()
