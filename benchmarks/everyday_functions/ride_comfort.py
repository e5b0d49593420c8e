import numpy as np
from scipy.integrate import solve_ivp


def ride_comfort(dampers, car, speed, bump_height):
    """Quarter car over a bump: RMS body velocity and peak travel for each damper rate."""
    t_eval = np.linspace(0, 2, 201)

    def road(t):
        return bump_height * np.exp(-((speed * t - 1.5) / 0.6) ** 2)

    def eom(t, state, c):
        zs, vs, zu, vu = state
        travel = zs - zu
        strut = car["ks"] * travel + car["k3"] * travel ** 3 + c * (vs - vu)
        tyre = car["kt"] * (road(t) - zu)
        return [vs, -strut / car["ms"], vu, (strut + tyre) / car["mu"]]

    rms, peak = [], []
    for c in dampers:
        sol = solve_ivp(eom, (0, 2), [0, 0, 0, 0], args=(c,), t_eval=t_eval, rtol=1e-6, atol=1e-9)
        rms.append(np.sqrt(np.mean(sol.y[1] ** 2)))
        peak.append(np.abs(sol.y[0] - sol.y[2]).max())
    return np.array(rms), np.array(peak)


def inputs(rng):
    car = dict(ms=rng.uniform(280, 340), mu=40.0, ks=22e3, k3=2e6, kt=190e3)
    return np.linspace(800, 2800, 6), car, rng.uniform(6, 9), 0.05
