import numpy as np
from scipy.integrate import odeint


def aeration_tanks(hours, inflow_conc, n_tanks, residence, kla):
    """Ammonium and oxygen leaving a chain of aerated tanks fed with a measured influent."""
    flush = n_tanks / residence

    def rates(y, t):
        nh4, o2 = y[:n_tanks], y[n_tanks:]
        uptake = 4.0 * nh4 / (1.0 + nh4) * o2 / (0.5 + o2)
        nh4_in = np.concatenate(([np.interp(t, hours, inflow_conc)], nh4[:-1]))
        o2_in = np.concatenate(([0.5], o2[:-1]))
        d_nh4 = flush * (nh4_in - nh4) - uptake
        d_o2 = flush * (o2_in - o2) + kla * (9.1 - o2) - 4.57 * uptake
        return np.concatenate((d_nh4, d_o2))

    y0 = np.concatenate((np.full(n_tanks, 10.0), np.full(n_tanks, 2.0)))
    y = odeint(rates, y0, hours)
    return y[:, n_tanks - 1], y[:, -1]


def inputs(rng):
    hours = np.arange(0.0, 73.0)
    conc = 30 + 8 * np.sin(2 * np.pi * hours / 24) + rng.normal(0, 1.5, hours.size)
    return hours, conc, 6, 8.0, rng.uniform(1.8, 2.4)
