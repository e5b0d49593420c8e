import numpy as np
from scipy.optimize import brentq


def pipe_losses(flow, diameter, length, roughness, nu=1.0e-6):
    """Head loss in each pipe (Darcy-Weisbach with Colebrook's friction factor)."""
    losses = []
    for Q, D, L in zip(flow, diameter, length):
        v = Q / (np.pi * D**2 / 4)
        Re = v * D / nu
        if Re < 2300:
            f = 64 / Re  # laminar
        else:
            colebrook = lambda f: 1 / np.sqrt(f) + 2 * np.log10(roughness / (3.7 * D) + 2.51 / (Re * np.sqrt(f)))
            f = brentq(colebrook, 0.005, 0.1)
        losses.append(f * L / D * v**2 / (2 * 9.81))
    return np.array(losses)


def inputs(rng):
    n = 2000
    return 10**rng.uniform(-4, -1, n), rng.uniform(0.05, 0.4, n), rng.uniform(10, 500, n), 4.5e-5
