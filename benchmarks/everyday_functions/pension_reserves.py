from dataclasses import dataclass


@dataclass
class Member:
    sex: str
    age: int
    smoker: bool
    pension: float
    retire_at: int


def pension_reserves(members, qx, rate, indexation=0.02):
    """Present value of pensions, totalled by sex and ten-year age band."""
    totals = {}
    for m in members:
        alive, discount, pv = 1.0, 1.0, 0.0
        for age in range(m.age, 110):
            if age >= m.retire_at:
                pv += m.pension * alive * discount
            q = qx[(m.sex, age)]
            if m.smoker:
                q = min(1.0, 1.7 * q)
            alive *= 1 - q
            discount *= (1 + indexation) / (1 + rate)
        band = f"{m.sex}{m.age // 10 * 10}"
        totals[band] = totals.get(band, 0.0) + pv
    return totals


def inputs(rng):
    qx = {(sex, age): min(1.0, 0.0004 + b * 1.1 ** age)
          for sex, b in [("M", 2.6e-5), ("F", 1.7e-5)] for age in range(18, 110)}
    members = [Member("MF"[rng.integers(2)], int(rng.integers(22, 90)), bool(rng.random() < 0.15),
                      float(rng.lognormal(9, 0.5)), int(rng.integers(60, 68))) for _ in range(5000)]
    return members, qx, 0.04
