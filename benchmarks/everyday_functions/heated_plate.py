import numpy as np


def heated_plate(T0, source, alpha, dx, nsteps):
    """Explicit 2-D conduction; top and bottom held fixed, sides insulated."""
    T = T0.copy()
    dt = 0.2 * dx**2 / alpha  # inside the stability limit
    hottest = []
    for step in range(nsteps):
        lap = (T[2:, 1:-1] + T[:-2, 1:-1] + T[1:-1, 2:] + T[1:-1, :-2]
               - 4 * T[1:-1, 1:-1]) / dx**2
        T[1:-1, 1:-1] += dt * (alpha * lap + source[1:-1, 1:-1])
        # no flux through the sides
        T[:, 0] = T[:, 1]
        T[:, -1] = T[:, -2]
        if step % 20 == 0:
            hottest.append(T.max())
    return T, np.array(hottest)


def inputs(rng):
    T0 = 293 + rng.normal(0, 1, (120, 120))
    source = np.zeros((120, 120))
    source[40:60, 50:90] = rng.uniform(20, 40)
    return T0, source, 9.7e-5, 1e-3, 600
