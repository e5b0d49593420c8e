import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def _cost(V, p):
    return -V * (p[0] - p[1] * (math.exp(V / p[2]) - 1) - V / p[3])


@njit(cache=True, error_model="numpy")
def _minimum(a, b, par):
    """Brent's bounded minimiser, absolute tolerance 1e-5."""
    gold = 0.5 * (3 - math.sqrt(5.0))
    x = w = v = a + gold * (b - a)
    fx = fw = fv = _cost(x, par)
    d = e = 0.0
    for _ in range(500):
        m = 0.5 * (a + b)
        tol = math.sqrt(2.2e-16) * abs(x) + 1e-5 / 3
        if abs(x - m) <= 2 * tol - 0.5 * (b - a):
            break
        golden = True
        if abs(e) > tol:
            r = (x - w) * (fx - fv)
            q = (x - v) * (fx - fw)
            p = (x - v) * q - (x - w) * r
            q = 2 * (q - r)
            if q > 0:
                p = -p
            q = abs(q)
            r, e = e, d
            if abs(p) < abs(0.5 * q * r) and q * (a - x) < p < q * (b - x):
                golden = False
                d = p / q
                if x + d - a < 2 * tol or b - x - d < 2 * tol:
                    d = tol if m >= x else -tol
        if golden:
            e = a - x if x >= m else b - x
            d = gold * e
        u = x + math.copysign(max(abs(d), tol), d)
        fu = _cost(u, par)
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


@njit(cache=True, error_model="numpy")
def panel_power(irradiance, air_temp, n_cells, r_shunt):
    power = np.zeros(len(irradiance))
    voltage = np.zeros(len(irradiance))
    for i in range(len(irradiance)):
        G = irradiance[i]
        if G < 20:
            continue
        T = air_temp[i] + 273.15 + 0.03 * G
        vt = 1.2 * n_cells * 8.617e-5 * T
        il = 9.0 * G / 1000 * (1 + 5e-4 * (T - 298.15))
        i0 = 1e-8 * (T / 298.15)**3 * math.exp(10830 * (1 / 298.15 - 1 / T))
        x, fx = _minimum(0.0, vt * math.log(il / i0 + 1), (il, i0, vt, float(r_shunt)))
        power[i], voltage[i] = -fx, x
    return power, voltage
