import numpy as np

LAPSE = -0.0065  # K per m


def snowmelt_season(elev, northness, forest, t_station, p_station, z_station=900.0):
    # distributed degree-day model, daily step starting 1 October
    swe = np.zeros(elev.shape)
    liquid = np.zeros(elev.shape)
    snow_days = np.zeros(elev.shape, dtype=int)
    runoff = np.empty(len(t_station))
    for day, (t0, p0) in enumerate(zip(t_station, p_station)):
        temp = t0 + LAPSE * (elev - z_station)
        precip = p0 * (1 + 0.0004 * (elev - z_station))
        snow_frac = np.clip((2.0 - temp) / 2.0, 0, 1)
        swe += snow_frac * precip
        liquid += (1 - snow_frac) * precip

        ddf = (3.5 - 1.5 * np.cos(2 * np.pi * (day - 81) / 365)) * (1 - 0.3 * northness)
        ddf[forest] *= 0.6
        melt = np.minimum(ddf * np.maximum(temp, 0), swe)
        cold = temp < 0
        melt[cold] = -np.minimum(liquid[cold], -0.05 * ddf[cold] * temp[cold])  # refreezing
        swe -= melt
        liquid += melt

        out = np.maximum(liquid - 0.1 * swe, 0)
        liquid -= out
        runoff[day] = out.mean()
        snow_days += swe > 10
    return runoff, snow_days, swe


def inputs(rng):
    y, x = np.mgrid[0:100, 0:110]
    elev = 1700 + 600 * np.sin(x / 23) * np.cos(y / 31) + 4 * y + rng.normal(0, 12, x.shape)
    northness = np.tanh(-np.gradient(elev, axis=0) / 20)
    forest = elev + rng.normal(0, 120, x.shape) < 1750
    d = np.arange(365)
    t = 7 - 10 * np.cos(2 * np.pi * (d - 110) / 365) + rng.normal(0, 3, 365)
    p = rng.gamma(0.8, 10, 365) * (rng.random(365) < 0.4)
    return elev, northness, forest, t, p
