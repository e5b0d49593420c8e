import math
from collections import defaultdict

# NOx in g/km as a/v + b + c*v^2
NOX = {"car": (6.0, 0.18, 2.2e-5), "van": (11.0, 0.45, 5.0e-5), "hgv": (75.0, 1.1, 4.0e-5)}


def emission_factor(vehicle, speed):
    a, b, c = NOX[vehicle]
    v = min(max(speed, 5), 120)
    return a / v + b + c * v**2


def grid_road_emissions(links, cell=250.0, step=20.0):
    """Spread each road link's NOx (kg/day) over the dispersion model's grid cells."""
    grid = defaultdict(float)
    for link in links:
        if link.get("tunnel"):
            continue  # portals are handled as point sources
        g_per_km = sum(n * emission_factor(veh, link["speed"]) for veh, n in link["aadt"].items())
        pts = link["geometry"]
        for (x0, y0), (x1, y1) in zip(pts[:-1], pts[1:]):
            length = math.hypot(x1 - x0, y1 - y0)
            pieces = max(1, math.ceil(length / step))
            for k in range(pieces):
                f = (k + 0.5) / pieces
                key = (int((x0 + f * (x1 - x0)) // cell), int((y0 + f * (y1 - y0)) // cell))
                grid[key] += g_per_km * length / pieces / 1e6
    return dict(grid)


def inputs(rng):
    links = []
    for i in range(1400):
        pts = rng.uniform(0, 9000, 2) + [420000, 280000] + rng.normal(0, 220, (rng.integers(3, 10), 2)).cumsum(axis=0)
        aadt = {"car": int(rng.integers(500, 30000)), "van": int(rng.integers(50, 4000))}
        if rng.random() < 0.7:
            aadt["hgv"] = int(rng.integers(10, 2500))
        link = {"id": i, "speed": rng.uniform(12, 110), "aadt": aadt, "geometry": [tuple(p) for p in pts.tolist()]}
        if rng.random() < 0.02:
            link["tunnel"] = True
        links.append(link)
    return (links,)
