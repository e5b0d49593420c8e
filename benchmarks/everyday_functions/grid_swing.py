import numpy as np
from scipy.integrate import odeint


def grid_swing(B, H, D, losses, f0=50.0):
    """Frequency nadir (Hz) when each machine in turn loses some of its power."""
    n = len(H)
    t = np.linspace(0, 6, 301)

    def swing(x, t, Pm):
        delta, w = x[:n], x[n:]
        Pe = (B * np.sin(delta[:, None] - delta[None, :])).sum(axis=1)
        return np.concatenate([2 * np.pi * f0 * w, (Pm - Pe - D * w) / (2 * H)])

    nadir = np.zeros((n, n))
    for g in range(n):
        Pm = np.zeros(n)
        Pm[g] = -losses[g]
        x = odeint(swing, np.zeros(2 * n), t, args=(Pm,), rtol=1e-8, atol=1e-10)
        nadir[g] = f0 * (1 + x[:, n:].min(axis=0))
    return nadir


def inputs(rng):
    n = 6
    B = np.triu(rng.uniform(0.1, 0.4, (n, n)), 1)
    return B + B.T, rng.uniform(3, 7, n), rng.uniform(8, 16, n), rng.uniform(0.2, 0.5, n)
