import numpy as np


def roering_flux(slope, K, Sc):
    # cap the slope just under critical or the flux blows up
    ratio = np.clip(np.abs(slope) / Sc, 0, 0.9)
    return -K * slope / (1 - ratio**2)


def evolve_hillslope(dem, channel, dx, years, K=0.004, Sc=1.2, uplift=1e-4, dt=2.0):
    """Nonlinear soil creep on a DEM. Channel cells and the edges are base level."""
    z = dem.copy()
    exported = 0.0
    for step in range(int(years / dt)):
        qx = roering_flux(np.diff(z, axis=1) / dx, K, Sc)
        qy = roering_flux(np.diff(z, axis=0) / dx, K, Sc)
        div = (qx[1:-1, 1:] - qx[1:-1, :-1] + qy[1:, 1:-1] - qy[:-1, 1:-1]) / dx
        z[1:-1, 1:-1] += dt * (uplift - div)
        exported += np.sum(z[channel] - dem[channel]) * dx**2
        z[channel] = dem[channel]
    return z, exported


def inputs(rng):
    y, x = np.mgrid[0:90, 0:120] * 2.0
    dist = np.abs(y - 90 - 25 * np.sin(x / 35 + rng.uniform(0, 6)))
    dem = 200 + 45 * np.tanh(dist / 55) + 0.03 * x + rng.normal(0, 0.15, x.shape)
    return dem, dist < 2.5, 2.0, 800
