import math

import numpy as np
from numba import njit


from operator import itemgetter

_CODE = np.full(256, 4, np.int64)
_CODE[list(b"ACGT")] = range(4)
_KEYS = [f"{a}[{b}>{c}]{d}" for a in "ACGT" for b in "ACGT" for c in "ACGT" for d in "ACGT"]


@njit(error_model="numpy")
def _kernel(genome, pos, alt, depth, reads, min_depth):
    weight, seen = np.zeros(256), np.zeros(256, np.bool_)
    for i in range(pos.size):
        if depth[i] < min_depth:
            continue
        p = pos[i]
        if p < 1 or p + 1 >= genome.size:
            raise IndexError("position out of range")
        a, b, c, d = _CODE[genome[p - 1]], _CODE[genome[p]], _CODE[alt[i]], _CODE[genome[p + 1]]
        if (a | b | c | d) > 3 or b == c:
            continue
        if b % 2 == 0:
            a, b, c, d = 3 - d, 3 - b, 3 - c, 3 - a
        k = 64 * a + 16 * b + 4 * c + d
        weight[k] += reads[i] / depth[i]
        seen[k] = True
    return weight / weight.sum(), seen


def mutation_spectrum(genome, variants, min_depth):
    pos, depth, reads = (np.fromiter(map(itemgetter(name), variants), np.int64, len(variants))
                         for name in ("pos", "depth", "alt_reads"))
    alt = np.frombuffer("".join(map(itemgetter("alt"), variants)).encode(), np.uint8)
    share, seen = _kernel(np.frombuffer(genome.encode(), np.uint8), pos, alt, depth, reads, min_depth)
    return {key: s for key, s, hit in zip(_KEYS, share.tolist(), seen.tolist()) if hit}
