import math
import numpy as np
from numba import njit


@njit
def _run(depth, eta0, dx, dt, nsteps, drag):
    ny, nx = depth.shape
    eta, highest = eta0.copy(), eta0.copy()
    qx, qy = np.zeros((ny, nx + 1)), np.zeros((ny + 1, nx))
    keep, c, r = 1.0 - dt * drag, 0.5 * dt * 9.81 / dx, dt / dx
    for _ in range(nsteps):
        for j in range(ny):
            for i in range(nx - 1):
                qx[j, i + 1] = keep * qx[j, i + 1] - c * (depth[j, i + 1] + depth[j, i]) * (eta[j, i + 1] - eta[j, i])
            if j + 1 < ny:
                for i in range(nx):
                    qy[j + 1, i] = keep * qy[j + 1, i] - c * (depth[j + 1, i] + depth[j, i]) * (eta[j + 1, i] - eta[j, i])
            for i in range(nx):
                e = eta[j, i] - r * (qx[j, i + 1] - qx[j, i] + qy[j + 1, i] - qy[j, i])
                eta[j, i] = e
                highest[j, i] = max(highest[j, i], e)
    return eta, highest


def harbour_waves(depth, eta0, dx, dt, nsteps, drag=2e-3):
    return _run(depth, eta0, dx, dt, nsteps, drag)
