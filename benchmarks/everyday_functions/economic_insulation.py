import numpy as np
from scipy.optimize import minimize_scalar

SIGMA = 5.67e-8


def heat_loss(t, D, T_pipe, T_air):
    """W per metre of lagged pipe; a few passes settle the cladding temperature."""
    Do = D + 2 * t
    Ts = T_air + 10
    for _ in range(6):
        k = 0.033 + 1.6e-4 * ((T_pipe + Ts) / 2 - 273.15)  # mineral wool
        h = 1.32 * ((Ts - T_air) / Do) ** 0.25 + 0.3 * SIGMA * (Ts**2 + T_air**2) * (Ts + T_air)
        R_out = 1 / (np.pi * Do * h)
        q = (T_pipe - T_air) / (np.log(Do / D) / (2 * np.pi * k) + R_out)
        Ts = T_air + q * R_out
    return q


def economic_insulation(diameters, temps_C, costs, T_air=288.0):
    r, life = costs["discount_rate"], costs["life_years"]
    crf = r / (1 - (1 + r) ** -life)
    thickness = np.zeros((len(diameters), len(temps_C)))
    annual = np.zeros_like(thickness)
    for i, D in enumerate(diameters):
        for j, Tc in enumerate(temps_C):
            def yearly_cost(t):
                capital = costs["wool_per_m3"] * np.pi * t * (D + t) + costs["cladding_per_m2"] * np.pi * (D + 2 * t)
                return crf * capital + heat_loss(t, D, Tc + 273.15, T_air) * 8.0 * costs["heat_per_kwh"]  # 8000 h/yr

            res = minimize_scalar(yearly_cost, bounds=(0.01, 0.3), method="bounded", options={"xatol": 1e-6})
            thickness[i, j] = res.x * 1000
            annual[i, j] = res.fun
    return thickness, annual


def inputs(rng):
    D = [0.0213, 0.0334, 0.0483, 0.0603, 0.0889, 0.1143, 0.1683, 0.2191, 0.273, 0.3239, 0.4064, 0.508]
    costs = {"discount_rate": 0.08, "life_years": 15, "wool_per_m3": float(rng.uniform(500, 900)),
             "cladding_per_m2": float(rng.uniform(35, 60)), "heat_per_kwh": float(rng.uniform(0.025, 0.05))}
    return D, np.linspace(60, 440, 16), costs
