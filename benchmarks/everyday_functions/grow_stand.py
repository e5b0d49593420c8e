import numpy as np


def hegyi_index(xy, dbh, radius):
    dist = np.sqrt(((xy[:, None, :] - xy[None, :, :]) ** 2).sum(axis=-1))
    np.fill_diagonal(dist, np.inf)
    ratio = dbh[None, :] / dbh[:, None]
    return np.where(dist < radius, ratio / np.maximum(dist, 0.5), 0).sum(axis=1)


def grow_stand(xy, dbh0, species, n_years, plot_ha, radius=6.0):
    """Distance-dependent diameter growth; 0 = spruce, 1 = pine, 2 = birch."""
    gmax = np.array([0.75, 0.65, 0.9])[species]
    tolerance = np.array([0.12, 0.2, 0.28])[species]
    dbh = dbh0.copy()
    alive = np.ones(len(dbh), dtype=bool)
    stress = np.zeros(len(dbh), dtype=int)
    basal_area = []
    for year in range(n_years):
        ci = hegyi_index(xy[alive], dbh[alive], radius)
        inc = np.zeros_like(dbh)
        inc[alive] = gmax[alive] * np.exp(-tolerance[alive] * ci) * (1 - dbh[alive] / 90)
        dbh += inc
        # a tree dies after five suppressed years running
        stress = np.where(inc < 0.12, stress + 1, 0)
        alive &= stress < 5
        basal_area.append(np.sum(np.pi * (dbh[alive] / 200) ** 2) / plot_ha)
    return {"dbh": dbh, "alive": alive, "basal_area": np.array(basal_area)}


def inputs(rng):
    n = 300
    return rng.uniform(0, 50, (n, 2)), rng.gamma(6, 2.0, n) + 2, rng.integers(0, 3, n), 35, 0.25
