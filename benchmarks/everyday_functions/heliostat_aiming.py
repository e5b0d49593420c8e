import numpy as np


def unit(v):
    return v / np.linalg.norm(v)


def sun_vector(lat, day, hour):
    dec = np.radians(23.45) * np.sin(2 * np.pi * (284 + day) / 365)
    w = np.radians(15 * (hour - 12))
    phi = np.radians(lat)
    return np.array([-np.cos(dec) * np.sin(w),
                     np.sin(dec) * np.cos(phi) - np.cos(dec) * np.sin(phi) * np.cos(w),
                     np.sin(dec) * np.sin(phi) + np.cos(dec) * np.cos(phi) * np.cos(w)])


def heliostat_aiming(positions, receiver, lat, day, hours, area=16.0):
    power = np.zeros(len(hours))
    travel = np.zeros(len(positions))  # degrees turned over the day, for drive wear
    last = np.tile([0.0, 0.0, 1.0], (len(positions), 1))  # stowed face up
    for k, hour in enumerate(hours):
        sun = sun_vector(lat, day, hour)
        if sun[2] < 0.05:
            continue
        dni = 1353 * 0.7 ** ((1 / sun[2]) ** 0.678)
        for i, p in enumerate(positions):
            ray = receiver - p
            normal = unit(sun + unit(ray))
            d = np.linalg.norm(ray)
            atten = 0.99321 - 1.176e-4 * d + 1.97e-8 * d**2
            power[k] += 0.92 * area * dni * np.dot(normal, sun) * atten
            turn = np.arctan2(np.linalg.norm(np.cross(last[i], normal)), last[i] @ normal)
            travel[i] += np.degrees(turn)
            last[i] = normal
    return power / 1e3, travel


def inputs(rng):
    r, az = rng.uniform(40, 260, 90), rng.uniform(-1.1, 1.1, 90)
    positions = np.column_stack([r * np.sin(az), r * np.cos(az), rng.normal(3, 0.3, 90)])
    return positions, np.array([0.0, 0.0, 75.0]), 37.1, int(rng.integers(90, 260)), np.arange(5, 19.1, 0.5)
