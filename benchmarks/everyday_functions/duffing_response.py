import numpy as np
from scipy.integrate import solve_ivp


def duffing_response(frequencies, damping, stiffening, force):
    """Amplitude of a driven Duffing oscillator along an upward frequency sweep."""
    state = [0.0, 0.0]
    amplitudes = []
    for w in frequencies:
        def rhs(t, y):
            x, v = y
            return [v, force * np.cos(w * t) - damping * v - x - stiffening * x**3]

        period = 2 * np.pi / w
        # let the transient die, then look at the last two periods
        t_eval = np.linspace(8 * period, 10 * period, 100)
        sol = solve_ivp(rhs, (0, 10 * period), state, t_eval=t_eval, rtol=1e-7, atol=1e-9)
        amplitudes.append((sol.y[0].max() - sol.y[0].min()) / 2)
        state = sol.y[:, -1]  # carry on from where we are
    return np.array(amplitudes)


def inputs(rng):
    return np.linspace(0.7, 1.6, 5), rng.uniform(0.25, 0.35), 0.1, 0.5
