import numpy as np
from scipy.integrate import solve_ivp


def slice_profile(offsets_khz, b1_khz, duration, T1, T2):
    """Magnetisation after a Gaussian RF pulse, for each off-resonance. Times in ms."""
    relax = np.array([1 / T2, 1 / T2, 1 / T1])
    M0 = np.array([0.0, 0.0, 1.0])
    pulse = lambda t: b1_khz * np.exp(-0.5 * ((t - duration / 2) / (duration / 6)) ** 2)

    def bloch(t, M, df):
        w1, dw = 2 * np.pi * pulse(t), 2 * np.pi * df
        A = np.array([[0, dw, 0],
                      [-dw, 0, w1],
                      [0, -w1, 0]])
        return A @ M - relax * (M - M0)

    M = np.array([solve_ivp(bloch, (0, duration), M0, args=(df,), rtol=1e-6, atol=1e-8).y[:, -1]
                  for df in offsets_khz])
    return np.hypot(M[:, 0], M[:, 1]), M[:, 2]


def inputs(rng):
    return np.linspace(-1, 1, 21), rng.uniform(0.18, 0.22), 3.0, rng.uniform(800, 1200), rng.uniform(60, 100)
