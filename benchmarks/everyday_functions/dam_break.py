import numpy as np


def dam_break(h0, dx, t_end, g=9.81):
    """1-D shallow water between two walls, Rusanov fluxes."""
    h = h0.copy()
    q = np.zeros_like(h)
    t = 0.0
    while t < t_end:
        # ghost cells make the walls reflect
        H = np.concatenate(([h[0]], h, [h[-1]]))
        Q = np.concatenate(([-q[0]], q, [-q[-1]]))
        u = Q / H
        speed = np.abs(u) + np.sqrt(g * H)
        dt = min(0.8 * dx / speed.max(), t_end - t)  # CFL
        a = np.maximum(speed[:-1], speed[1:])
        M = Q * u + 0.5 * g * H**2
        flux_h = 0.5 * (Q[:-1] + Q[1:]) - 0.5 * a * np.diff(H)
        flux_q = 0.5 * (M[:-1] + M[1:]) - 0.5 * a * np.diff(Q)
        h -= dt / dx * np.diff(flux_h)
        q -= dt / dx * np.diff(flux_q)
        t += dt
    return h, q / h


def inputs(rng):
    h0 = np.where(np.arange(500) < 200, rng.uniform(2.8, 3.2), 1.0)
    return h0 + rng.normal(0, 0.005, 500), 0.2, 30.0
