import numpy as np
from scipy.integrate import odeint


def pk_model(y, t, ka, vmax, km, V):
    gut, central = y
    conc = central / V
    return [-ka * gut, ka * gut - vmax * conc / (km + conc)]  # saturable elimination


def phenytoin_troughs(weights, vmax_per_kg, km, dose_mg, interval=12, n_doses=20):
    """Trough after every dose for each virtual patient, and the AUC of the last interval."""
    t = np.linspace(0, interval, 25)
    troughs = np.zeros((len(weights), n_doses))
    auc = np.zeros(len(weights))
    for p in range(len(weights)):
        V = 0.65 * weights[p]
        vmax = vmax_per_kg[p] * weights[p] / 24
        y0 = [0.0, 0.0]
        for d in range(n_doses):
            # double dose to load on the first day
            y0[0] += 0.92 * dose_mg * (2 if d * interval < 24 else 1)
            y = odeint(pk_model, y0, t, args=(0.45, vmax, km[p], V))
            y0 = list(y[-1])
            troughs[p, d] = y0[1] / V
        auc[p] = np.trapezoid(y[:, 1] / V, t)
    return troughs, auc


def inputs(rng):
    n = 20
    return rng.uniform(50, 100, n), rng.lognormal(np.log(7), 0.2, n), rng.lognormal(np.log(4.5), 0.3, n), 200
