import math
import numpy as np
from numba import njit


@njit(cache=True, error_model="numpy")
def mirror_orbit(x0, v0, B0, L, dt, nsteps):
    x, y, z = float(x0[0]), float(x0[1]), float(x0[2])
    u, v, w = float(v0[0]), float(v0[1]), float(v0[2])
    path = np.empty((nsteps, 3))
    mu = np.empty(nsteps)
    k = B0 / L**2
    for n in range(nsteps):
        bx, by, bz = -k * x * z, -k * y * z, B0 + k * z * z
        tx, ty, tz = 0.5 * dt * bx, 0.5 * dt * by, 0.5 * dt * bz
        s = 2 / (1 + tx * tx + ty * ty + tz * tz)
        a, b, c = u + v * tz - w * ty, v + w * tx - u * tz, w + u * ty - v * tx
        u += s * (b * tz - c * ty)
        v += s * (c * tx - a * tz)
        w += s * (a * ty - b * tx)
        x += u * dt
        y += v * dt
        z += w * dt
        path[n, 0], path[n, 1], path[n, 2] = x, y, z
        b2 = bx * bx + by * by + bz * bz
        mu[n] = (u * u + v * v + w * w - (u * bx + v * by + w * bz)**2 / b2) / (2 * math.sqrt(b2))
    return path, mu
