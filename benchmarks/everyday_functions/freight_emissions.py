import math
import pandas as pd

FACTOR = {"road": 0.105, "rail": 0.028, "sea": 0.016, "air": 0.602}  # kg CO2e per tonne km
DETOUR = {"road": 1.25, "rail": 1.35, "sea": 1.6, "air": 1.05}


def shipment_co2(row):
    lat1, lat2 = math.radians(row["lat_from"]), math.radians(row["lat_to"])
    dlon = math.radians(row["lon_to"] - row["lon_from"])
    a = math.sin((lat2 - lat1) / 2) ** 2 + math.cos(lat1) * math.cos(lat2) * math.sin(dlon / 2) ** 2
    km = 2 * 6371 * math.asin(math.sqrt(a)) * DETOUR[row["mode"]]
    load = 0.6 if pd.isna(row["load_factor"]) else row["load_factor"]
    co2 = km * row["tonnes"] * FACTOR[row["mode"]] * 0.6 / load
    if row["chilled"] and row["mode"] != "air":
        co2 *= 1.2
    return co2


def freight_emissions(shipments):
    return shipments.apply(shipment_co2, axis=1)


def inputs(rng):
    n = 3000
    df = pd.DataFrame({
        "lat_from": rng.uniform(36, 60, n), "lon_from": rng.uniform(-9, 28, n),
        "lat_to": rng.uniform(36, 60, n), "lon_to": rng.uniform(-9, 28, n),
        "mode": rng.choice(list(FACTOR), n, p=[0.6, 0.2, 0.15, 0.05]),
        "tonnes": rng.lognormal(1, 1, n), "load_factor": rng.uniform(0.3, 1, n),
        "chilled": rng.random(n) < 0.2})
    df.loc[rng.random(n) < 0.15, "load_factor"] = float("nan")
    return (df,)
