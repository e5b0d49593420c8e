import math

import numpy as np
import pandas as pd

EFFICIENCY = {"SAW": 1.0, "SMAW": 0.8, "GMAW": 0.8, "GTAW": 0.6}


def preheat(row):
    """EN 1011-2 method B."""
    cet = row["C"] + (row["Mn"] + row["Mo"]) / 10 + (row["Cr"] + row["Cu"]) / 20 + row["Ni"] / 40
    hd = row["hydrogen"]
    if pd.isna(hd):
        hd = 10.0 if row["process"] == "SMAW" else 5.0  # no certificate, be conservative
    tp = 697 * cet + 160 * math.tanh(row["thickness"] / 35) + 62 * hd**0.35 + (53 * cet - 32) * row["heat_input"] - 328
    return max(tp, 20.0)


def verdict(row):
    if row["preheat_used"] < row["preheat_required"] - 5:
        return "cold"
    elif row["heat_input"] > 3.0:
        return "overheated"
    return "ok"


def weld_preheat_table(log):
    df = log.copy()
    df["heat_input"] = df.apply(lambda r: EFFICIENCY[r["process"]] * r["volts"] * r["amps"] * 0.06 / r["speed"], axis=1)
    df["preheat_required"] = df.apply(preheat, axis=1)
    df["verdict"] = df.apply(verdict, axis=1)
    return df


def inputs(rng):
    n = 2000
    u = lambda a, b: rng.uniform(a, b, n)
    return (pd.DataFrame({
        "weld_id": [f"W{i:05d}" for i in range(n)], "process": rng.choice(list(EFFICIENCY), n),
        "C": u(0.1, 0.2), "Mn": u(0.9, 1.6), "Mo": u(0, 0.3), "Cr": u(0, 0.5), "Cu": u(0, 0.3), "Ni": u(0, 0.8),
        "thickness": rng.choice([10, 15, 20, 30, 40, 60], n), "hydrogen": np.where(rng.random(n) < 0.15, np.nan, u(2, 12)),
        "volts": u(20, 34), "amps": rng.integers(140, 480, n), "speed": u(180, 500),
        "preheat_used": rng.choice([20, 75, 100, 150, 175], n)}),)
