from math import asin, cos, radians, sin, sqrt

import numpy as np
import pandas as pd


def haversine(lat1, lon1, lat2, lon2):
    a = sin(radians(lat2 - lat1) / 2) ** 2 + cos(radians(lat1)) * cos(radians(lat2)) * sin(radians(lon2 - lon1) / 2) ** 2
    return 2 * 6371000 * asin(sqrt(a))


def find_kill_sites(fixes, radius=150, min_hours=12):
    """Clusters of consecutive GPS collar fixes where a lynx stayed put, for field checks."""
    current = {}
    clusters = []
    for _, fix in fixes.sort_values("time", kind="stable").iterrows():
        if fix.hdop > 6 or np.isnan(fix.lat):
            continue  # poor fix
        c = current.get(fix.animal)
        if c is not None and haversine(c["lat"], c["lon"], fix.lat, fix.lon) < radius:
            c["n_fixes"] += 1
            c["lat"] += (fix.lat - c["lat"]) / c["n_fixes"]
            c["lon"] += (fix.lon - c["lon"]) / c["n_fixes"]
            c["hours"] = (fix.time - c["start"]).total_seconds() / 3600
        else:
            c = {"animal": fix.animal, "start": fix.time, "lat": fix.lat, "lon": fix.lon, "n_fixes": 1, "hours": 0.0}
            current[fix.animal] = c
            clusters.append(c)
    return pd.DataFrame([c for c in clusters if c["hours"] >= min_hours])


def inputs(rng):
    parts, n = [], 360
    for name in ["F01", "F04", "M02", "M07"]:
        moving = np.repeat(rng.random(n // 6) < 0.6, 6)
        xy = np.cumsum(rng.normal(0, 0.008, (n, 2)) * moving[:, None], axis=0) + rng.normal(0, 0.0003, (n, 2))
        xy[rng.random(n) < 0.04] = np.nan
        time = pd.Timestamp("2023-01-10") + pd.to_timedelta(np.arange(n) * 10800 + rng.integers(0, 180, n), unit="s")
        parts.append(pd.DataFrame({"animal": name, "time": time, "lat": 61.2 + xy[:, 0], "lon": 11.4 + xy[:, 1],
                                   "hdop": rng.gamma(3, 0.9, n)}))
    return (pd.concat(parts, ignore_index=True),)
