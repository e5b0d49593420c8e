import numpy as np
from scipy.optimize import minimize_scalar


def panel_power(irradiance, air_temp, n_cells, r_shunt):
    """Maximum power point of a solar module for each hour of weather."""
    power = np.zeros(len(irradiance))
    voltage = np.zeros(len(irradiance))
    for i, G in enumerate(irradiance):
        if G < 20:  # the inverter is off
            continue
        T = air_temp[i] + 273.15 + 0.03 * G
        vt = 1.2 * n_cells * 8.617e-5 * T
        i_light = 9.0 * G / 1000 * (1 + 5e-4 * (T - 298.15))
        i_dark = 1e-8 * (T / 298.15)**3 * np.exp(10830 * (1 / 298.15 - 1 / T))

        def current(V):
            return i_light - i_dark * (np.exp(V / vt) - 1) - V / r_shunt

        v_open = vt * np.log(i_light / i_dark + 1)
        res = minimize_scalar(lambda V: -V * current(V), bounds=(0, v_open), method="bounded")
        power[i] = -res.fun
        voltage[i] = res.x
    return power, voltage


def inputs(rng):
    sun = np.maximum(0, np.sin(2 * np.pi * (np.arange(720) - 6) / 24))
    return 1000 * sun * rng.uniform(0.3, 1, 720), 12 + 10 * sun + rng.normal(0, 2, 720), 60, 400.0
