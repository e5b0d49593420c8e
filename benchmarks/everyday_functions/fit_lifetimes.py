import numpy as np
from scipy.optimize import curve_fit


def fit_lifetimes(t, traces):
    """Fluorescence lifetime and its standard error for every trace."""
    def model(t, amp, tau, background):
        return amp * np.exp(-t / tau) + background

    taus, errors = [], []
    for y in traces:
        # first guesses from the two ends of the trace
        tail = y[-5:].mean()
        p0 = [y[0] - tail, t[-1] / 5, tail]
        try:
            popt, pcov = curve_fit(model, t, y, p0=p0)
        except RuntimeError:
            taus.append(np.nan)
            errors.append(np.nan)
            continue
        taus.append(popt[1])
        errors.append(np.sqrt(pcov[1, 1]))
    return np.array(taus), np.array(errors)


def inputs(rng):
    t = np.linspace(0, 15, 64)
    clean = rng.uniform(500, 2000, (250, 1)) * np.exp(-t / rng.uniform(1.5, 4, (250, 1))) + 30
    return t, rng.poisson(clean).astype(float)
