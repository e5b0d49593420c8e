import numpy as np
from scipy.integrate import solve_ivp


def qubit_lineshape(detunings, peak_rabi, width, t1, t2):
    """Excited population of a qubit after a Gaussian pulse, against the drive's detuning."""
    def bloch(t, s, delta):
        u, v, w = s
        omega = peak_rabi * np.exp(-0.5 * (t / width) ** 2)
        return [-delta * v - u / t2,
                delta * u - omega * w - v / t2,
                omega * v - (w + 1) / t1]

    excited = []
    for delta in detunings:
        sol = solve_ivp(bloch, (-4 * width, 4 * width), [0.0, 0.0, -1.0], args=(delta,),
                        rtol=1e-7, atol=1e-9)
        excited.append(0.5 * (1 + sol.y[2, -1]))
    return np.array(excited)


def inputs(rng):
    return np.linspace(-3, 3, 15), rng.uniform(1.1, 1.4), 1.0, rng.uniform(30, 50), rng.uniform(15, 25)
