from dataclasses import dataclass
from math import log10, sqrt


@dataclass
class Source:
    x: float
    y: float
    height: float
    lw: float  # sound power, dB(A)
    tonal: bool = False


@dataclass
class Dwelling:
    x: float
    y: float
    height: float
    screened: bool


def level_at(src: Source, home: Dwelling, alpha: float) -> float:
    d = max(sqrt((src.x - home.x) ** 2 + (src.y - home.y) ** 2 + (src.height - home.height) ** 2), 1.0)
    ground = max(0.0, 4.8 - (src.height + home.height) / d * (17 + 300 / d))
    level = src.lw - 20 * log10(d) - 8 - alpha * d - ground
    if home.screened and src.height < 10:
        level -= 7
    return level + 5 if src.tonal else level


def noise_levels(sources: list[Source], homes: list[Dwelling], alpha: float = 0.002) -> list[float]:
    return [10 * log10(sum(10 ** (level_at(s, h, alpha) / 10) for s in sources)) for h in homes]


def inputs(rng):
    u = rng.uniform
    sources = [Source(u(-200, 200), u(-200, 200), u(1, 25), u(80, 105), bool(u() < 0.1)) for _ in range(80)]
    homes = [Dwelling(u(250, 1500), u(-900, 900), u(1.5, 9), bool(u() < 0.3)) for _ in range(700)]
    return sources, homes
