import numpy as np


def irrigation_demand(rain, et0, taw, sowing, irrigated, p=0.55):
    """FAO-56 style root zone bucket for each field. rain is (days, fields), in mm."""
    depletion = 0.2 * taw
    applied = np.zeros_like(taw)
    stress_days = np.zeros(taw.shape, dtype=int)
    for day in range(rain.shape[0]):
        age = day - sowing
        growing = (age >= 0) & (age < 130)
        kc = np.where(growing, np.clip(0.3 + 0.015 * age, 0.3, 1.15), 0.2)
        ks = np.ones_like(taw)
        dry = depletion > p * taw
        ks[dry] = (taw[dry] - depletion[dry]) / ((1 - p) * taw[dry])
        stress_days[dry & growing] += 1
        depletion = np.clip(depletion + ks * kc * et0[day] - rain[day], 0, taw)
        water = irrigated & growing & (depletion > p * taw)
        applied[water] += depletion[water] / 0.85
        depletion[water] = 0.0
    return applied, stress_days


def inputs(rng):
    days, n = 240, 5000
    rain = rng.exponential(8, (days, n)) * (rng.random((days, n)) < 0.2)
    et0 = 2 + 4 * np.sin(np.pi * np.arange(days) / days)
    return rain, et0, rng.uniform(60, 180, n), rng.integers(20, 80, n), rng.random(n) < 0.4
