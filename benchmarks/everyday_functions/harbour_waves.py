import numpy as np

G = 9.81


def harbour_waves(depth, eta0, dx, dt, nsteps, drag=2e-3):
    """Linear shallow water on a C-grid, closed basin. Returns final and highest water level."""
    ny, nx = depth.shape
    eta = eta0.copy()
    u = np.zeros((ny, nx + 1))
    v = np.zeros((ny + 1, nx))
    hu = np.zeros_like(u)
    hv = np.zeros_like(v)
    hu[:, 1:-1] = 0.5 * (depth[:, 1:] + depth[:, :-1])
    hv[1:-1, :] = 0.5 * (depth[1:, :] + depth[:-1, :])
    highest = eta.copy()
    for n in range(nsteps):
        u[:, 1:-1] -= dt * (G * (eta[:, 1:] - eta[:, :-1]) / dx + drag * u[:, 1:-1])
        v[1:-1, :] -= dt * (G * (eta[1:, :] - eta[:-1, :]) / dx + drag * v[1:-1, :])
        qx = hu * u
        qy = hv * v
        eta -= dt / dx * (qx[:, 1:] - qx[:, :-1] + qy[1:, :] - qy[:-1, :])
        highest = np.maximum(highest, eta)
    return eta, highest


def inputs(rng):
    y, x = np.mgrid[0:80, 0:120]
    depth = 4 + 0.1 * x + rng.uniform(0, 0.5, x.shape)
    eta0 = 0.6 * np.exp(-((x - rng.uniform(70, 100))**2 + (y - 40)**2) / 60)
    return depth, eta0, 10.0, 0.4, 500
