import math
import numpy as np
from numba import njit
from operator import attrgetter


@njit
def _run(sex, start, smoker, pension, retire, table, v):
    totals, order = np.zeros(len(table) * 20), np.empty(len(table) * 20, np.int64)
    seen = np.zeros(totals.size, np.bool_)
    n = 0
    for i in range(sex.size):
        weight, pv = 1.0, 0.0
        for age in range(start[i], 110):
            if age >= retire[i]:
                pv += weight
            q = table[sex[i], age]
            if smoker[i]:
                q = min(1.0, 1.7 * q)
            weight *= (1 - q) * v
        band = sex[i] * 20 + start[i] // 10
        if not seen[band]:
            seen[band] = True
            order[n] = band
            n += 1
        totals[band] += pv * pension[i]
    return totals, order[:n]


def pension_reserves(members, qx, rate, indexation=0.02):
    sexes = sorted({s for s, _ in qx})
    code = {s: i for i, s in enumerate(sexes)}
    table = np.full((len(sexes), 110), np.nan)
    for (s, age), q in qx.items():
        if age < 110:
            table[code[s], age] = q

    def column(name, dtype):
        return np.fromiter(map(attrgetter(name), members), dtype, len(members))
    totals, order = _run(np.array([code[m.sex] for m in members], dtype=np.int64), column("age", np.int64),
                         column("smoker", np.bool_), column("pension", np.float64),
                         column("retire_at", np.int64), table, (1 + indexation) / (1 + rate))
    return {f"{sexes[b // 20]}{b % 20 * 10}": float(totals[b]) for b in order.tolist()}
