"""An export's processor time on everyday integrals, as a multiple of scipy's.

numsearch run integrals --out runs/integrals
python -m benchmarks.integrals_everyday runs/integrals/solver.py
"""

import argparse
import functools
import math
import runpy
import statistics
import time
import timeit

import numpy as np
import scipy.integrate

INF = math.inf
GROUPS = {
    "Smooth, finite range": [
        ("quad", "x * x", 0, 1),
        ("quad", "math.sin(x)", 0, math.pi),
        ("quad", "np.exp(-x * x)", 0, 1),
        ("quad", "math.exp(-x) * math.cos(3 * x)", 0, 2),
        ("quad", "1 / (1 + x * x)", 0, 5),
        ("quad", "1 / math.sqrt(0.3 * (1 + x) ** 3 + 0.7)", 0, 2),
        ("quad", "np.cos(20 * x)", 0, 3),
        ("quad", "math.exp(-x * x)", -10, 10),
    ],
    "A singular end": [("quad", "math.sqrt(x)", 0, 1), ("quad", "math.log(x)", 0, 1)],
    "Smooth, infinite range": [
        ("quad", "math.exp(-x)", 0, INF),
        ("quad", "math.exp(-x * x)", -INF, INF),
        ("quad", "1 / (1 + x * x)", 0, INF),
    ],
    "dblquad": [
        ("dblquad", "x * y", 0, 1, 0, 2),
        ("dblquad", "math.exp(-x * x - y * y)", 0, 1, 0, lambda x: 1 + x),
        ("dblquad", "np.sin(x + y)", 0, 1, 0, 3),
        ("dblquad", "1 / (1 + x * x + y * y)", -2, 2, -2, 2),
        ("dblquad", "math.exp(-x * x - y * y)", 0, INF, 0, INF),
    ],
    "tplquad": [("tplquad", "math.exp(x * y * z)", 0, 1, 0, 1, 0, 1)],
    "quad_vec": [
        ("quad_vec", "np.exp(-x * np.arange(20))", 0, 1),
        ("quad_vec", "x ** np.arange(1000)", 0, 1),
    ],
}
VARIABLES = {"quad": "x", "quad_vec": "x", "dblquad": "y, x", "tplquad": "z, y, x"}


def seconds(calls: list) -> list[float]:
    """The least time of each call, taken in turns so that load falls on all alike."""
    timers = [timeit.Timer(call, timer=time.process_time) for call in calls]
    count = math.ceil(0.01 / max(min(timers[0].repeat(2, 1)), 1e-5))
    return (np.min([[timer.timeit(count) for timer in timers] for _ in range(5)], axis=0) / count).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solver")
    export = runpy.run_path(parser.parse_args().solver)
    for title, rows in GROUPS.items():
        ratios = []
        for name, formula, *limits in rows:
            func = eval(f"lambda {VARIABLES[name]}: {formula}")
            calls = [
                functools.partial(f, func, *limits) for f in (export[name], getattr(scipy.integrate, name))
            ]
            np.testing.assert_allclose(*(call()[0] for call in calls), rtol=1e-7)
            ours, theirs = seconds(calls)
            ratios.append(ours / theirs)
            print(f"  {formula}: {1e6 * ours:.0f} µs, scipy {1e6 * theirs:.1f} µs, {ratios[-1]:.1f} times")
        print(f"{title}: median {statistics.median(ratios):.1f}, most {max(ratios):.1f}")


if __name__ == "__main__":
    main()
