import time
from itertools import combinations

import numpy as np
from numba import njit
from scipy.optimize import minimize

N = 11
T = np.array(list(combinations(range(N), 3)))
I, J, K = T.T
R = np.arange(len(T))


@njit(fastmath=True)
def cost(p, i, x, y, goal, limit):
    s = 0.0
    for j in range(N):
        if j != i:
            u = p[j, 0] - x
            v = p[j, 1] - y
            for k in range(j + 1, N):
                if k != i:
                    s += max(0.0, goal - abs(u * (p[k, 1] - y) - v * (p[k, 0] - x)))
            if s > limit:
                break
    return s


@njit(fastmath=True)
def anneal(p, seed, steps, goal, hot, cold):
    np.random.seed(seed)
    t = hot
    f = (cold / hot) ** (1.0 / steps)
    for s in range(steps):
        t *= f
        i = s % N
        e = cost(p, i, p[i, 0], p[i, 1], goal, 1e9)
        for r in range(6):
            w = 1.2 if r == 0 else 25 * t * np.random.random()
            x = max(0.0, p[i, 0] + w * (np.random.random() - 0.5))
            y = max(0.0, p[i, 1] + w * (np.random.random() - 0.5))
            if x + y > 1:
                x = min(1.0, max(0.0, (x - y + 1) / 2))
                y = 1 - x
            limit = e - t * np.log(np.random.random() + 1e-300)
            c = cost(p, i, x, y, goal, limit)
            if c <= limit:
                e = c
                p[i, 0] = x
                p[i, 1] = y


def areas(p):
    u, v = p[J] - p[I], p[K] - p[I]
    return u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]


def polish(p):
    sign = np.sign(areas(p))
    g = np.zeros(2 * N + 1)
    g[-1] = -1

    def con(z):
        q = z[:-1].reshape(N, 2)
        return np.concatenate([sign * areas(q) - z[-1], 1 - q.sum(1)])

    def jac(z):
        q = z[:-1].reshape(N, 2)
        m = np.zeros((len(T) + N, 2 * N + 1))
        for a, b, c in ((I, J, K), (J, K, I), (K, I, J)):
            m[R, 2 * a] = sign * (q[b, 1] - q[c, 1])
            m[R, 2 * a + 1] = sign * (q[c, 0] - q[b, 0])
        m[R, -1] = -1
        n = np.arange(2 * N)
        m[len(T) + n // 2, n] = -1
        return m

    z = minimize(
        lambda z: -z[-1],
        np.append(p.ravel(), 0),
        jac=lambda z: g,
        method="SLSQP",
        bounds=[(0, 1)] * (2 * N + 1),
        constraints=dict(type="ineq", fun=con, jac=jac),
        options=dict(maxiter=40, ftol=1e-15),
    ).x
    # On this grid 1 - x is exact, so the points stay exactly inside.
    q = np.round(np.clip(z[:-1].reshape(N, 2), 0, 1) * 2.0**53) / 2.0**53
    q[:, 1] = np.minimum(q[:, 1], 1 - q[:, 0])
    return q


def place():
    start = time.process_time()
    rng = np.random.default_rng(1)
    best, top, seen = None, -1, []
    while time.process_time() - start < 17:
        p = rng.dirichlet([1, 1, 1], N)[:, :2].copy()
        anneal(p, len(seen), 30000, rng.uniform(0.036, 0.046), 0.012, 0.0015)
        p = polish(p)
        s = np.abs(areas(p)).min()
        seen.append(round(float(s), 7))
        if s > top:
            best, top = p, s
    print(len(seen), sorted(seen)[::-1][:25])
    return best
