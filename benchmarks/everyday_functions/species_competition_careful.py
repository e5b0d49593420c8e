import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _rhs(t, y, p, K, s):
    r, A, seasonality = p
    season = 1 + seasonality * math.sin(2 * np.pi * t)
    for i in range(len(y)):
        a = 0.0
        for j in range(len(y)):
            a += A[i, j] * y[j]
        K[s, i] = r[i] * y[i] * (season - a) + 1e-4


# Dormand-Prince 5(4)
_C = np.array([0, 1/5, 3/10, 4/5, 8/9, 1, 1])
_A = np.array([[0, 0, 0, 0, 0, 0], [1/5, 0, 0, 0, 0, 0], [3/40, 9/40, 0, 0, 0, 0],
               [44/45, -56/15, 32/9, 0, 0, 0], [19372/6561, -25360/2187, 64448/6561, -212/729, 0, 0],
               [9017/3168, -355/33, 46732/5247, 49/176, -5103/18656, 0],
               [35/384, 0, 500/1113, 125/192, -2187/6784, 11/84]])
_E = np.array([71/57600, 0, -71/16695, 71/1920, -17253/339200, 22/525, -1/40])
_D = np.array([-12715105075/11282082432, 0, 87487479700/32700410799, -10690763975/1880347072,
               701980252875/199316789632, -1453857185/822651844, 69997945/29380423])


@njit(cache=True, error_model="numpy")
def _step(t, h, y, z, K, p, rtol, atol):
    """One accepted step from y into z (K[0] is the slope at y): its size and the next one."""
    grow = 10.0
    while True:
        for s in range(1, 7):
            for i in range(len(y)):
                a = 0.0
                for j in range(s):
                    a += _A[s, j] * K[j, i]
                z[i] = y[i] + h * a
            _rhs(t + _C[s] * h, z, p, K, s)
        err = 0.0
        for i in range(len(y)):
            a = 0.0
            for j in range(7):
                a += _E[j] * K[j, i]
            err += (h * a / (atol + rtol * max(abs(y[i]), abs(z[i]))))**2
        factor = 0.9 * (err / len(y) + 1e-300)**-0.1
        if err < len(y):
            return h, h * min(grow, factor)
        h *= factor if factor > 0.2 else 0.2
        grow = 1.0
        if t + h == t:
            raise RuntimeError("step size too small")


@njit(cache=True, error_model="numpy")
def _dense(x, h, y, z, K, i):
    """Component i at the fraction x of the last step."""
    d = z[i] - y[i]
    b = h * K[0, i] - d
    a = 0.0
    for j in range(7):
        a += _D[j] * K[j, i]
    return y[i] + x * (d + (1 - x) * (b + x * (d - h * K[6, i] - b + (1 - x) * h * a)))


@njit(cache=True, error_model="numpy")
def _integrate(y0, t, t_end, times, p, rtol, atol):
    out = np.empty((len(times), len(y0)))
    y, z, K = y0.copy(), np.empty(len(y0)), np.empty((7, len(y0)))
    _rhs(t, y, p, K, 0)
    h_next = 1e-4 * (t_end - t)
    k = 0
    while k < len(times):
        left = t_end - t
        h, h_next = _step(t, min(h_next, left), y, z, K, p, rtol, atol)
        while k < len(times) and (times[k] <= t + h or h == left):
            for i in range(len(y)):
                out[k, i] = _dense((times[k] - t) / h, h, y, z, K, i)
            k += 1
        t += h
        for i in range(len(y)):
            y[i], K[0, i] = z[i], K[6, i]
    return out


@njit(cache=True, error_model="numpy")
def species_competition(n0, growth, competition, seasonality, years):
    months = np.linspace(0, years, 12 * years + 1)
    sol = _integrate(n0, 0.0, float(years), months, (growth, competition, seasonality), 1e-8, 1e-10)
    shannon = np.zeros(len(months))
    for k in range(len(months)):
        total = sol[k].sum()
        for i in range(len(n0)):
            share = sol[k, i] / total
            shannon[k] -= share * math.log(share)
    return sol.T, shannon
