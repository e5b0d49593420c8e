"""The own problem of the platform's benchmarks: a cheap formula for the period of a pendulum at any swing."""

import numpy as np
from scipy.special import ellipk

import numsearch


def period(swing):  # tune
    half = np.cos(swing / 2)
    return 1.2 * half**-0.3 + 0.05 * swing**2 - 0.1 * np.log(half) - 0.1


def relative_error(answer, case):
    return abs(answer / case["exact"] - 1)


swings = np.linspace(0.05, 3.0, 96)
cases = [{"swing": swing, "exact": 2 / np.pi * ellipk(np.sin(swing / 2) ** 2)} for swing in swings]
problem = numsearch.Problem(seed=period, cases=cases, score=relative_error, minimise=True)
