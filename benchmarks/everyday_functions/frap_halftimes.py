import numpy as np
from scipy.optimize import curve_fit


def frap_halftimes(t, traces, prebleach):
    # fit each ROI's recovery; columns: half time, its std error, mobile fraction
    results = []
    for trace, pre in zip(traces, prebleach):
        y = trace / pre
        popt, pcov = curve_fit(lambda t, f0, amp, k: f0 + amp * (1 - np.exp(-k * t)),
                               t, y, p0=[y[0], y[-1] - y[0], 0.2])
        f0, amp, k = popt
        t_half = np.log(2) / k
        results.append([t_half, t_half * np.sqrt(pcov[2, 2]) / k, amp / (1 - f0)])
    return np.array(results)


def inputs(rng):
    n = 200
    t = np.linspace(0, 40, 80)
    pre = rng.uniform(800, 2000, n)
    k = rng.uniform(0.1, 0.4, (n, 1))
    clean = 0.25 + rng.uniform(0.4, 0.7, (n, 1)) * (1 - np.exp(-k * t))
    return t, pre[:, None] * (clean + rng.normal(0, 0.015, clean.shape)), pre
