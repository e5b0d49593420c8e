import math
import numpy as np
from numba import njit


@njit
def _cost(h, p):
    wage, other, chi, tau, e = p
    return chi * h ** e / e - math.log(0.9) - (1 - tau) * math.log(wage * h + other)


@njit
def _minimise(a, b, p, xatol):
    """Brent's bounded minimiser."""
    gold = 0.5 * (3.0 - math.sqrt(5.0))
    x = w = v = a + gold * (b - a)
    fx = fw = fv = _cost(x, p)
    d = e = 0.0
    for _ in range(500):
        mid = 0.5 * (a + b)
        tol = math.sqrt(2.2e-16) * abs(x) + xatol / 3.0
        if abs(x - mid) <= 2 * tol - 0.5 * (b - a):
            break
        golden = True
        if abs(e) > tol:
            r, q = (x - w) * (fx - fv), (x - v) * (fx - fw)
            s = (x - v) * q - (x - w) * r
            q = 2.0 * (q - r)
            if q > 0.0:
                s = -s
            q = abs(q)
            r, e = e, d
            if abs(s) < abs(0.5 * q * r) and q * (a - x) < s < q * (b - x):
                golden = False
                d = s / q
                if x + d - a < 2 * tol or b - x - d < 2 * tol:
                    d = tol if mid >= x else -tol
        if golden:
            e = a - x if x >= mid else b - x
            d = gold * e
        u = x + (max(d, tol) if d >= 0.0 else min(d, -tol))
        fu = _cost(u, p)
        if fu <= fx:
            if u >= x:
                a = x
            else:
                b = x
            v, fv, w, fw, x, fx = w, fw, x, fx, u, fu
        else:
            if u < x:
                a = u
            else:
                b = u
            if fu <= fw or w == x:
                v, fv, w, fw = w, fw, u, fu
            elif fu <= fv or v == x or v == w:
                v, fv = u, fu
    return x, fx


@njit
def _run(wages, other, chi, tau, frisch):
    hours, welfare = np.empty(wages.size), 0.0
    for i in range(wages.size):
        x, f = _minimise(0.0, 1.0, (wages[i], other[i], chi[i], tau, 1 + 1 / frisch), 1e-7)
        hours[i] = x
        welfare -= f
    return hours, welfare / wages.size


def labour_supply(wages, other_income, chi, tau=0.18, frisch=0.6):
    return _run(wages, other_income, chi, tau, frisch)
