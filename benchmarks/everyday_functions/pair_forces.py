import numpy as np


def pair_forces(pos, box, epsilon=1.0, sigma=1.0, cutoff=2.5):
    """Lennard-Jones energy and forces in a periodic cubic box."""
    d = pos[:, None, :] - pos[None, :, :]
    d -= box * np.round(d / box)  # minimum image
    r2 = np.sum(d**2, axis=-1)
    np.fill_diagonal(r2, np.inf)
    near = r2 < cutoff**2
    s6 = np.where(near, (sigma**2 / r2)**3, 0.0)
    # every pair is counted twice
    energy = 0.5 * np.sum(4 * epsilon * (s6**2 - s6))
    f_over_r = 24 * epsilon * (2 * s6**2 - s6) / r2
    forces = (f_over_r[:, :, None] * d).sum(axis=1)
    return energy, forces


def inputs(rng):
    g = np.arange(9) * 1.15
    pos = np.array(np.meshgrid(g, g, g)).reshape(3, -1).T.copy()
    return pos + rng.normal(0, 0.05, pos.shape), 9 * 1.15
