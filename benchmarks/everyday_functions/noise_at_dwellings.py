import math
from dataclasses import dataclass

A_WEIGHT = [-26.2, -16.1, -8.6, -3.2, 0.0, 1.2, 1.0, -1.1]  # octaves, 63 Hz to 8 kHz
AIR_DB_PER_KM = [0.1, 0.4, 1.0, 1.9, 3.7, 9.7, 32.8, 117.0]


@dataclass
class Plant:
    tag: str
    x: float
    y: float
    height: float
    lw: list
    duty: float = 1.0
    enclosed: bool = False


@dataclass
class Dwelling:
    address: str
    x: float
    y: float
    height: float
    limit: float


def contribution(src, rec):
    d = max(math.dist((src.x, src.y, src.height), (rec.x, rec.y, rec.height)), 1.0)
    ground = max(4.8 - (src.height + rec.height) / d * (17 + 300 / d), 0)  # ISO 9613-2, simplified
    loss = 20 * math.log10(d) + 8 + ground + (15 if src.enclosed else 0)
    return src.duty * sum(10 ** ((lw + a - loss - air * d / 1000) / 10) for lw, a, air in zip(src.lw, A_WEIGHT, AIR_DB_PER_KM))


def noise_at_dwellings(plant, dwellings):
    results = []
    for rec in dwellings:
        energy = [contribution(src, rec) for src in plant]
        level = 10 * math.log10(sum(energy))
        loudest = plant[energy.index(max(energy))]
        results.append({"address": rec.address, "LAeq": level, "exceeds": level > rec.limit, "dominant": loudest.tag})
    return results


def inputs(rng):
    plant = [Plant(f"K-{100 + i}", rng.uniform(-150, 150), rng.uniform(-100, 100), rng.uniform(1, 18),
                   rng.normal(88, 6, 8).tolist(), rng.uniform(0.2, 1), bool(rng.random() < 0.3)) for i in range(70)]
    homes = [Dwelling(f"{i + 1} Mill Lane", rng.uniform(-700, 700), rng.uniform(250, 900), 4.0, 42.0 if i % 3 else 45.0)
             for i in range(220)]
    return plant, homes
