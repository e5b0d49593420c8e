import math

import numpy as np
from scipy.integrate import solve_ivp

WS = 2 * math.pi * 50


def swing(Pm, Pmax, H, D):
    return lambda t, y: [y[1], WS / (2 * H) * (Pm - Pmax * math.sin(y[0]) - D * y[1] / WS)]


def fault_swing_margins(loadings, clearing_times, H, p_pre, p_fault, p_post, D=4.0):
    """First-swing angle margin (deg), one machine on an infinite bus. NaN means a pole slip."""
    margin = np.full((len(loadings), len(clearing_times)), np.nan)
    for i, Pm in enumerate(loadings):
        delta0 = math.asin(Pm / p_pre)
        delta_limit = math.pi - math.asin(Pm / p_post)
        for j, tc in enumerate(clearing_times):
            fault = solve_ivp(swing(Pm, p_fault, H, D), (0, tc), [delta0, 0], rtol=1e-6, atol=1e-8)
            post = solve_ivp(swing(Pm, p_post, H, D), (tc, tc + 1.5), fault.y[:, -1],
                             dense_output=True, rtol=1e-6, atol=1e-8)
            delta = post.sol(np.linspace(tc, tc + 1.5, 150))[0]
            if delta.max() > delta_limit:
                break  # clearing later can only be worse
            margin[i, j] = math.degrees(delta_limit - delta.max())
    return margin


def inputs(rng):
    return (np.linspace(0.6, 1.0, 5), np.arange(0.06, 0.4, 0.04), float(rng.uniform(3.5, 5.5)),
            2.1, float(rng.uniform(0.2, 0.45)), float(rng.uniform(1.45, 1.7)))
