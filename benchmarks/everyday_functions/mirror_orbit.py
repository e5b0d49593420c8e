import numpy as np


def mirror_orbit(x0, v0, B0, L, dt, nsteps):
    """Boris push of an ion (q/m = 1) in a magnetic mirror."""
    x = np.array(x0, dtype=float)
    v = np.array(v0, dtype=float)
    path = np.zeros((nsteps, 3))
    mu = np.zeros(nsteps)
    for n in range(nsteps):
        B = B0 * np.array([-x[0] * x[2] / L**2, -x[1] * x[2] / L**2, 1 + x[2]**2 / L**2])
        # rotate the velocity about B
        t = 0.5 * dt * B
        s = 2 * t / (1 + np.dot(t, t))
        v = v + np.cross(v + np.cross(v, t), s)
        x = x + v * dt
        path[n] = x
        # the magnetic moment should be nearly conserved
        Bmag = np.linalg.norm(B)
        mu[n] = (v @ v - (v @ B / Bmag)**2) / (2 * Bmag)
    return path, mu


def inputs(rng):
    return rng.normal(0, 0.1, 3), np.array([1.0, 0.0, 0.6]) + rng.normal(0, 0.05, 3), 4.0, 3.0, 0.03, 1200
