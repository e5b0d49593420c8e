import math
import numpy as np
from numba import njit


@njit
def _normal(t, y, f0, amp, k):
    """Sum of squares, J'J (upper triangle) and J'r in one pass."""
    ss = b = c = d = e = f = g0 = g1 = g2 = 0.0
    for i in range(t.size):
        ex = math.exp(-k * t[i])
        j1, j2 = 1.0 - ex, amp * t[i] * ex
        r = y[i] - f0 - amp * j1
        ss += r * r
        b += j1
        c += j2
        d += j1 * j1
        e += j1 * j2
        f += j2 * j2
        g0 += r
        g1 += r * j1
        g2 += r * j2
    return ss, float(t.size), b, c, d, e, f, g0, g1, g2


@njit
def _solve3(a, b, c, d, e, f, g0, g1, g2):
    A, B, C = d * f - e * e, c * e - b * f, b * e - c * d
    D, E, F = a * f - c * c, b * c - a * e, a * d - b * b
    det = a * A + b * B + c * C
    return (A*g0 + B*g1 + C*g2) / det, (B*g0 + D*g1 + E*g2) / det, (C*g0 + E*g1 + F*g2) / det


@njit
def _run(t, traces, pre):
    out, y = np.empty((len(traces), 3)), np.empty(t.size)
    for n in range(len(traces)):
        for i in range(t.size):
            y[i] = traces[n, i] / pre[n]
        f0, amp, k, lam = y[0], y[-1] - y[0], 0.2, 1e-3
        cur = _normal(t, y, f0, amp, k)
        for _ in range(200):  # Levenberg-Marquardt
            ss, a, b, c, d, e, f, g0, g1, g2 = cur
            s0, s1, s2 = _solve3(a * (1 + lam), b, c, d * (1 + lam), e, f * (1 + lam), g0, g1, g2)
            new = _normal(t, y, f0 + s0, amp + s1, k + s2)
            if new[0] <= ss:
                f0, amp, k, lam, cur = f0 + s0, amp + s1, k + s2, lam * 0.1, new
            else:
                lam *= 10.0
            if abs(ss - new[0]) <= 1.49012e-8 * ss:
                break
        else:
            raise RuntimeError("Optimal parameters not found")
        ss, a, b, c, d, e, f, g0, g1, g2 = cur
        var = _solve3(a, b, c, d, e, f, 0.0, 0.0, 1.0)[2] * ss / (t.size - 3)
        half = math.log(2.0) / k
        out[n, 0], out[n, 1], out[n, 2] = half, half * math.sqrt(var) / k, amp / (1 - f0)
    return out


def frap_halftimes(t, traces, prebleach):
    return _run(t, traces, prebleach)
