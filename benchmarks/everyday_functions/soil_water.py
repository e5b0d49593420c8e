import numpy as np
import pandas as pd


def soil_water(weather, capacity, crop_factor):
    """Daily bucket model of the root zone, with automatic irrigation."""
    store = capacity
    rows = []
    for date, day in weather.iterrows():
        # Hargreaves reference evapotranspiration, mm
        tmean = (day["tmax"] + day["tmin"]) / 2
        et0 = 0.0023 * 0.408 * day["radiation"] * (tmean + 17.8) * np.sqrt(day["tmax"] - day["tmin"])
        et = crop_factor * et0 * min(1.0, store / (0.5 * capacity))
        irrigation = 25.0 if store < 0.35 * capacity else 0.0
        store += day["rain"] + irrigation - et
        drainage = max(0.0, store - capacity)
        store -= drainage
        rows.append({"store": store, "et": et, "irrigation": irrigation, "drainage": drainage})
    return pd.DataFrame(rows, index=weather.index)


def inputs(rng):
    n = 1826
    season = -np.cos(2 * np.pi * np.arange(n) / 365.25)
    tmin = 8 + 8 * season + rng.normal(0, 2, n)
    weather = pd.DataFrame({"tmin": tmin, "tmax": tmin + rng.uniform(4, 15, n), "radiation": 27 + 14 * season,
                            "rain": rng.exponential(7, n) * (rng.random(n) < 0.3)},
                           index=pd.date_range("2015-01-01", periods=n))
    return weather, 120.0, 1.05
