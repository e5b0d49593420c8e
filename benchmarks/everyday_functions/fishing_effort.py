import math
from collections import defaultdict


def fishing_effort(pings, cell_deg=0.25):
    """Hours fished per (lat cell, lon cell, week) from time-ordered vessel position reports."""
    last = {}
    effort = defaultdict(float)
    for p in pings:
        prev = last.get(p["mmsi"])
        last[p["mmsi"]] = p
        if prev is None:
            continue
        hours = (p["time"] - prev["time"]) / 3600
        if not 0 < hours <= 2:
            continue
        north = 60 * (p["lat"] - prev["lat"])
        east = 60 * (p["lon"] - prev["lon"]) * math.cos(math.radians(p["lat"]))
        if 1.5 <= math.hypot(north, east) / hours <= 5:  # trawling speed, knots
            key = (math.floor(p["lat"] / cell_deg), math.floor(p["lon"] / cell_deg), p["time"] // 604800)
            effort[key] += hours
    return dict(effort)


def inputs(rng):
    pings = []
    for boat in range(50):
        time = 1_700_000_000 + rng.integers(600, 3000, 1000).cumsum()
        lat = rng.uniform(54, 58) + rng.normal(0, 0.02, 1000).cumsum()
        lon = rng.uniform(-1, 6) + rng.normal(0, 0.035, 1000).cumsum()
        pings += [{"mmsi": 235000000 + 137 * boat, "time": t, "lat": a, "lon": o}
                  for t, a, o in zip(time.tolist(), lat.tolist(), lon.tolist())]
    return (sorted(pings, key=lambda p: p["time"]),)
