import numpy as np
import pandas as pd


def seal_dives(tag, threshold, min_duration):
    """Split the depth record of a tagged seal into dives."""
    dives = []
    start = None
    for _, row in tag.iterrows():
        if row["depth"] > threshold:
            if start is None:
                start, deepest, temps = row["time"], 0.0, []
            deepest = max(deepest, row["depth"])
            temps.append(row["water_temp"])
        elif start is not None:
            duration = row["time"] - start
            if duration >= min_duration:
                dives.append({"start": start, "duration": duration,
                              "max_depth": deepest, "mean_temp": sum(temps) / len(temps)})
            start = None
    return pd.DataFrame(dives, columns=["start", "duration", "max_depth", "mean_temp"])


def inputs(rng):
    time = 10.0 * np.arange(2500)
    phase = np.cumsum(rng.uniform(0.05, 0.3, time.size))
    depth = np.maximum(0, 60 * np.sin(phase)) + np.abs(rng.normal(0, 1.5, time.size))
    temp = 12 - 0.08 * depth + rng.normal(0, 0.1, time.size)
    return pd.DataFrame({"time": time, "depth": depth, "water_temp": temp}), 3.0, 30.0
