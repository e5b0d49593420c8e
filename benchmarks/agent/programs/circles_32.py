import time

import numpy as np
from numba import njit
from scipy.optimize import minimize

N = 32


@njit(fastmath=True)
def energy(z, k, g):
    e = 0.0
    for i in range(N):
        r = z[2 * N + i]
        e -= r
        g[2 * N + i] = -1.0
        if r < 0:
            e += 0.5 * k * r * r
            g[2 * N + i] += k * r
        for a in (i, N + i):
            g[a] = 0.0
            v = r - z[a]
            if v > 0:
                e += 0.5 * k * v * v
                g[a] -= k * v
                g[2 * N + i] += k * v
            v = r + z[a] - 1
            if v > 0:
                e += 0.5 * k * v * v
                g[a] += k * v
                g[2 * N + i] += k * v
        for j in range(i):
            dx = z[i] - z[j]
            dy = z[N + i] - z[N + j]
            s = r + z[2 * N + j]
            q = dx * dx + dy * dy
            if q < s * s and s > 0:
                d = np.sqrt(q) + 1e-14
                v = s - d
                f = k * v
                e += 0.5 * f * v
                g[2 * N + i] += f
                g[2 * N + j] += f
                f /= d
                g[i] -= f * dx
                g[j] += f * dx
                g[N + i] -= f * dy
                g[N + j] += f * dy
    return e


@njit(fastmath=True)
def dot(a, b):
    s = 0.0
    for i in range(3 * N):
        s += a[i] * b[i]
    return s


@njit(fastmath=True)
def axpy(c, a, b):
    for i in range(3 * N):
        b[i] += c * a[i]


@njit(fastmath=True)
def relax(z, k, steps):
    D = 3 * N
    M = 5
    S = np.empty((M, D))
    Y = np.empty((M, D))
    w = np.empty(M)
    al = np.empty(M)
    g = np.empty(D)
    h = np.empty(D)
    p = np.empty(D)
    u = np.empty(D)
    e = energy(z, k, g)
    n = 0
    scale = 0.2 / k
    for it in range(steps):
        if dot(g, g) < 1e-7:
            break
        for i in range(D):
            p[i] = -g[i]
        for a in range(n - 1, max(n - M, 0) - 1, -1):
            b = a % M
            al[b] = w[b] * dot(S[b], p)
            axpy(-al[b], Y[b], p)
        for i in range(D):
            p[i] *= scale
        for a in range(max(n - M, 0), n):
            b = a % M
            axpy(al[b] - w[b] * dot(Y[b], p), S[b], p)
        t = min(1.0, 0.2 / np.sqrt(dot(p, p) + 1e-30))
        slope = dot(p, g)
        f = e
        for _ in range(20):
            for i in range(D):
                u[i] = z[i] + t * p[i]
            f = energy(u, k, h)
            if f <= e + 1e-4 * t * slope:
                break
            t *= 0.4
        if f >= e:
            break
        sy = t * (dot(p, h) - slope)
        b = n % M
        if sy > 1e-18:
            for i in range(D):
                S[b, i] = t * p[i]
                Y[b, i] = h[i] - g[i]
            w[b] = 1 / sy
            scale = sy / dot(Y[b], Y[b])
            n += 1
        for i in range(D):
            z[i] = u[i]
            g[i] = h[i]
        e = f
    return -e


I, J = np.triu_indices(N, 1)


def repair(z):
    x, y, r = z.reshape(3, N).copy()
    r = np.clip(r, 0, np.minimum.reduce([x, y, 1 - x, 1 - y]))
    r *= min(1, (np.hypot(x[I] - x[J], y[I] - y[J]) / (r[I] + r[J] + 1e-300)).min())
    return np.c_[x, y, np.maximum(r - 2e-16, 0)]


def polish(z):
    x, y, r = z.reshape(3, N)
    near = np.hypot(x[I] - x[J], y[I] - y[J]) - r[I] - r[J] < 0.05
    a, b = I[near], J[near]
    m = np.arange(len(a))
    E = np.eye(N)
    O = 0 * E
    W = np.block([[E, O, -E], [O, E, -E], [-E, O, -E], [O, -E, -E]])
    c = np.repeat([0.0, 1.0], 2 * N)
    keep = W @ z + c < 0.05
    W = W[keep]
    c = c[keep]

    def con(z):
        return np.r_[np.hypot(z[a] - z[b], z[N + a] - z[N + b]) - z[2 * N + a] - z[2 * N + b], W @ z + c]

    def jac(z):
        A = np.zeros((len(a), 3 * N))
        d = np.hypot(z[a] - z[b], z[N + a] - z[N + b])
        for o in (0, N):
            A[m, o + a] = (z[o + a] - z[o + b]) / d
            A[m, o + b] = -A[m, o + a]
        A[m, 2 * N + a] = A[m, 2 * N + b] = -1
        return np.vstack([A, W])

    g = np.repeat([0.0, 0.0, -1.0], N)
    return repair(
        minimize(
            lambda z: g @ z,
            z,
            jac=lambda z: g,
            method="SLSQP",
            constraints=dict(type="ineq", fun=con, jac=jac),
            options=dict(maxiter=60, ftol=1e-15),
        ).x
    )


def pack():
    rng = np.random.default_rng(1)
    end = time.process_time() + 16.5
    found = {}
    while time.process_time() < end:
        z = np.r_[rng.random(2 * N), np.full(N, 0.06)]
        e = top = 0
        stale = 0
        while stale < 120 and time.process_time() < end:
            u = z.copy()
            v = u.reshape(3, N)
            move = rng.random()
            if move < 0.5:
                i = np.argsort(v[2])[int(N * rng.random() ** 3)]
                p = rng.random((2, 60))
                gap = (np.hypot(p[0, :, None] - v[0], p[1, :, None] - v[1]) - v[2]).min(1)
                v[:2, i] = p[:, np.minimum(gap, np.minimum(p, 1 - p).min(0)).argmax()]
                v[2, i] = 0.03
            else:
                v[:2] += rng.normal(0, rng.uniform(0.02, 0.07), (2, N))
            relax(u, rng.uniform(20, 120), 70)
            f = relax(u, 600.0, 120)
            stale += 1
            if f > e + 0.002 and (f := relax(u, 5000.0, 250)) > e + 0.002 * np.log(rng.random()):
                z, e = u, f
                if e > top + 2e-5:
                    top, lead, stale = e, u.copy(), 0

        if top:
            found[round(top, 5)] = lead
    out = [polish(found[k]) for k in sorted(found)[::-1][:8]]
    print(len(found), [a[:, 2].sum() for a in out])
    return max(out, key=lambda a: a[:, 2].sum())
