import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _sums(t, y, A, tau, B):
    """Sum of squares, J'J and J'r in one pass."""
    ss = aa = ab = ac = bb = bc = ga = gb = gc = 0.0
    k = 1 / tau
    for i in range(len(t)):
        e = math.exp(-t[i] * k)
        d = A * e * t[i] * k * k
        r = y[i] - A * e - B
        ss += r * r
        aa += e * e
        ab += e * d
        ac += e
        bb += d * d
        bc += d
        ga += e * r
        gb += d * r
        gc += r
    return ss, aa, ab, ac, bb, bc, float(len(t)), ga, gb, gc


@njit(cache=True, error_model="numpy")
def _solve(s, lam):
    """Damped 3x3 solve; also the middle element of the inverse."""
    _, a, b, c, d, e, f, u, v, w = s
    a, d, f = a * (1 + lam), d * (1 + lam), f * (1 + lam)
    A, B, C = d * f - e * e, c * e - b * f, b * e - c * d
    D, E, F = a * f - c * c, b * c - a * e, a * d - b * b
    q = 1 / (a * A + b * B + c * C)
    return q * (A * u + B * v + C * w), q * (B * u + D * v + E * w), q * (C * u + E * v + F * w), q * D


@njit(cache=True, error_model="numpy")
def fit_lifetimes(t, traces):
    taus = np.full(len(traces), np.nan)
    errors = np.full(len(traces), np.nan)
    for k in range(len(traces)):
        y = traces[k]
        B = y[-5:].mean()
        A, tau, lam = y[0] - B, t[-1] / 5, 1e-4
        s = _sums(t, y, A, tau, B)
        for _ in range(200):  # Levenberg-Marquardt
            dA, dtau, dB, _v = _solve(s, lam)
            new = _sums(t, y, A + dA, tau + dtau, B + dB)
            done = abs(new[0] - s[0]) <= 1e-10 * s[0]
            if new[0] <= s[0]:
                A, tau, B, s = A + dA, tau + dtau, B + dB, new
                lam *= 0.1
            else:
                lam = max(10 * lam, 1e-4)
            if done:
                taus[k] = tau
                errors[k] = math.sqrt(_solve(s, 0.0)[3] * s[0] / (len(t) - 3))
                break
    return taus, errors
