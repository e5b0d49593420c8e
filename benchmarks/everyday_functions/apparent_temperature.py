import math

import numpy as np
import pandas as pd


def apparent_temperature(obs):
    """The 'feels like' temperature of each weather observation."""
    def feels_like(row):
        t = row["temp_c"]
        kmh = 3.6 * row["wind_ms"]
        if t <= 10 and kmh > 4.8:
            return 13.12 + 0.6215 * t + (0.3965 * t - 11.37) * kmh ** 0.16
        if t >= 20 and not pd.isna(row["humidity"]):
            vapour = row["humidity"] / 100 * 6.112 * math.exp(17.62 * t / (243.12 + t))
            return t + 0.5555 * (vapour - 10)
        return t

    return obs.apply(feels_like, axis=1)


def inputs(rng):
    n = 7000
    humidity = rng.uniform(20, 100, n)
    humidity[rng.random(n) < 0.03] = np.nan
    return (pd.DataFrame({"station": rng.choice(["coast", "valley", "summit"], n),
                          "temp_c": rng.normal(14, 11, n), "wind_ms": rng.gamma(2, 2, n),
                          "humidity": humidity}),)
