import numpy as np


def radar_pulse(eps, loss, n_steps, source, receiver):
    """Ground-penetrating radar trace from a 2-D finite-difference time-domain model."""
    nx, ny = eps.shape
    ez = np.zeros((nx, ny))
    hx = np.zeros((nx, ny - 1))
    hy = np.zeros((nx - 1, ny))
    ca = (1 - loss) / (1 + loss)
    cb = 0.5 / eps / (1 + loss)
    trace = np.zeros(n_steps)
    for n in range(n_steps):
        hx -= 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy += 0.5 * (ez[1:, :] - ez[:-1, :])
        curl = (hy[1:, 1:-1] - hy[:-1, 1:-1]) - (hx[1:-1, 1:] - hx[1:-1, :-1])
        ez[1:-1, 1:-1] = ca[1:-1, 1:-1] * ez[1:-1, 1:-1] + cb[1:-1, 1:-1] * curl
        arg = ((n - 60) / 18) ** 2
        ez[source, 10] += (1 - 2 * arg) * np.exp(-arg)
        trace[n] = ez[receiver, 10]
    return trace


def inputs(rng):
    eps = np.ones((120, 100))
    eps[:, 15:] = rng.uniform(3.5, 4.5, (120, 85))
    eps[50:70, 40:50] = 9.0
    return eps, rng.uniform(0.001, 0.004, eps.shape), 500, 52, 66
