import numpy as np
from scipy.integrate import solve_ivp


def neuron_trace(current, g_ca, g_k, duration):
    """Membrane voltage of a two-variable conductance model under a steady current; its spike count."""
    c_m, g_leak = 20.0, 2.0
    e_ca, e_k, e_leak = 120.0, -84.0, -60.0

    def membrane(t, y):
        v, n = y
        m_inf = 0.5 * (1 + np.tanh((v + 1.2) / 18))
        n_inf = 0.5 * (1 + np.tanh((v - 2) / 30))
        rate = 0.04 * np.cosh((v - 2) / 60)
        ionic = g_ca * m_inf * (v - e_ca) + g_k * n * (v - e_k) + g_leak * (v - e_leak)
        return np.array([(current - ionic) / c_m, rate * (n_inf - n)])

    t = np.linspace(0, duration, 501)
    sol = solve_ivp(membrane, (0, duration), [-60.0, 0.015], t_eval=t, rtol=1e-8, atol=1e-10)
    v = sol.y[0]
    spikes = np.sum((v[:-1] < 0) & (v[1:] >= 0))
    return v, spikes


def inputs(rng):
    return rng.uniform(105, 150), rng.uniform(4.3, 4.5), 8.0, 800.0
