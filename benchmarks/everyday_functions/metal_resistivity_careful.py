import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def _g(x, p):
    m = math.expm1(-x)
    return x ** 5 * (1 + m if x < 5 else math.exp(-x)) / (m * m)


_XK = np.array([0.991455371120812639, 0.949107912342758525, 0.864864423359769073, 0.741531185599394440,
                0.586087235467691130, 0.405845151377397167, 0.207784955007898468])
_WK = np.array([0.022935322010529225, 0.063092092629978553, 0.104790010322250184, 0.140653259715525919,
                0.169004726639267903, 0.190350578064785410, 0.204432940075298892, 0.209482141084727828])
_WG = np.array([0.0, 0.129484966168869693, 0.0, 0.279705391489276668, 0.0, 0.381830050505118945, 0.0,
                0.417959183673469388])


@njit(error_model="numpy")
def _integral(a, b, p, stack):
    """Adaptive 15-point Gauss-Kronrod rule on _g(x, p); stack is scratch space."""
    total, top = 0.0, 0
    while True:
        c, h = 0.5 * (a + b), 0.5 * (b - a)
        v = _g(c, p)
        k, g = _WK[7] * v, _WG[7] * v
        for j in range(7):
            v = _g(c - h * _XK[j], p) + _g(c + h * _XK[j], p)
            k += _WK[j] * v
            g += _WG[j] * v
        if abs((k - g) * h) > 1e-8 * abs(total + k * h) and top < stack.size:
            stack[top] = b
            top += 1
            b = c
        else:
            total += k * h
            if top == 0:
                return total
            top -= 1
            a, b = b, stack[top]


@njit(error_model="numpy")
def metal_resistivity(temperatures, debye_temps, residual, strength):
    rho = np.empty((debye_temps.size, temperatures.size))
    stack = np.empty(50)
    for i in range(debye_temps.size):
        for j in range(temperatures.size):
            x = debye_temps[i] / temperatures[j]
            rho[i, j] = residual[i] + strength * _integral(0.0, x, 0.0, stack) / x ** 5
    return rho
