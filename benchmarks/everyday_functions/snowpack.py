import numpy as np


def snowpack(elevation, t_station, precip, melt_factor):
    """Degree-day snow model on an elevation grid (station at 800 m)."""
    swe = np.zeros_like(elevation)
    snow_days = np.zeros(elevation.shape, dtype=int)
    runoff = np.zeros(len(precip))
    for day, (t, p) in enumerate(zip(t_station, precip)):
        temp = t - 0.0065 * (elevation - 800.0)  # lapse rate
        snowing = temp < 1.0
        swe[snowing] += p
        # melt cannot exceed what lies on the ground
        warm = temp > 0
        melt = np.zeros_like(swe)
        melt[warm] = np.minimum(melt_factor * temp[warm], swe[warm])
        swe -= melt
        snow_days[swe > 5.0] += 1
        runoff[day] = melt.mean() + p * np.mean(~snowing)
    return swe, snow_days, runoff


def inputs(rng):
    x = np.linspace(0, 6, 110)
    z = 1700 + 900 * np.sin(x)[:, None] * np.cos(x) + rng.normal(0, 40, (110, 110))
    t = 7 - 11 * np.sin(2 * np.pi * np.arange(365) / 365) + rng.normal(0, 3, 365)
    return z, t, rng.exponential(8, 365) * (rng.random(365) < 0.4), 3.5
