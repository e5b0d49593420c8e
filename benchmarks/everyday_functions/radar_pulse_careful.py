import math

import numpy as np
from numba import njit


@njit(error_model="numpy")
def radar_pulse(eps, loss, n_steps, source, receiver):
    nx, ny = eps.shape
    ez = np.zeros((nx, ny))
    hx = np.zeros((nx, ny - 1))
    hy = np.zeros((nx - 1, ny))
    ca = (1 - loss) / (1 + loss)
    cb = 0.5 / eps / (1 + loss)
    trace = np.zeros(n_steps)
    for n in range(n_steps):
        for i in range(nx):
            for j in range(ny - 1):
                hx[i, j] -= 0.5 * (ez[i, j + 1] - ez[i, j])
        for i in range(nx - 1):
            for j in range(ny):
                hy[i, j] += 0.5 * (ez[i + 1, j] - ez[i, j])
        for i in range(nx - 2):
            for j in range(ny - 2):
                curl = (hy[i + 1, j + 1] - hy[i, j + 1]) - (hx[i + 1, j + 1] - hx[i + 1, j])
                ez[i + 1, j + 1] = ca[i + 1, j + 1] * ez[i + 1, j + 1] + cb[i + 1, j + 1] * curl
        arg = ((n - 60) / 18) ** 2
        ez[source, 10] += (1 - 2 * arg) * math.exp(-arg)
        trace[n] = ez[receiver, 10]
    return trace
