"""An export on fresh draws from its function's default strata, against python-flint.

python -m benchmarks.special hyp2f1 runs/hyp2f1/solver.py [POINTS [real | complex | all_complex]]
"""

import runpy
import sys
import time
import warnings

import numpy as np

from numsearch.problems.special import cases
from numsearch.problems.special.problem import function_named
from numsearch.scorers.special import digits as scoring
from numsearch.scorers.special.function import ALL_COMPLEX

SEED = 2718


def main() -> None:
    function, solver = function_named(sys.argv[1]), runpy.run_path(sys.argv[2])
    total, rng = int(sys.argv[3]) if len(sys.argv) > 3 else 100_000, np.random.default_rng(SEED)
    ours, with_error = solver[function.name], solver[f"{function.name}_with_error"]
    warnings.simplefilter("ignore")
    families = function.families | ({ALL_COMPLEX: function.all_complex} if function.all_complex else {})
    for kind in sys.argv[4:] or families:
        family = families[kind]
        shares = {name: family.shares.get(name, 1.0) for name in family.strata}
        parts, flint_seconds, our_seconds, slowest = [], 0.0, 0.0, 0.0
        for name, draw in family.strata.items():
            drawn = draw(rng, round(total * shares[name] / sum(shares.values())))
            if kind == ALL_COMPLEX:
                drawn = tuple(column.astype(complex) for column in drawn)
            ours(*drawn)  # So that every method that these points need is compiled.
            began = time.process_time()
            known, truth = cases.references(function, drawn)
            flint_seconds += (flint_took := time.process_time() - began)
            batch = cases.with_truth(function, [column[known] for column in drawn], truth, name)
            began = time.process_time()
            results = with_error(*batch.columns)
            our_seconds += (took := time.process_time() - began)
            values, bounds = (np.reshape(part, (function.outputs, -1)).T for part in results)
            for point in list(zip(*(column[:, None] for column in batch.columns), strict=True))[:500]:
                began = time.process_time()
                ours(*point)
                slowest = max(slowest, time.process_time() - began)
            with np.errstate(all="ignore"):
                estimates = np.where(np.isinf(bounds) & ~np.isinf(values), np.inf, bounds / np.abs(values))
            digits = scoring.correct_digits(values, truth)
            parts.append((digits, batch.baseline, scoring.warned(estimates).any(axis=1)))
            means = f"{digits.mean():.2f} digits (scipy {batch.baseline.mean():.2f})"
            print(f"  {name}: {means}, worst {digits.min():.1f}, {flint_took / took:.0f} times flint's speed")
        digits, baseline, warned = map(np.concatenate, zip(*parts, strict=True))
        wrong = digits < scoring.WRONG
        print(
            f"{kind} {function.name}, {len(digits):,} points:",
            f"{digits.mean():.3f} mean digits (scipy {baseline.mean():.2f});",
            f"{100 * np.mean(~wrong):.3f}% at 10 or more;",
            f"{scoring.regressed(digits, baseline).sum()} regressions;",
            f"{np.sum(wrong & ~warned)} silent errors; {100 * np.mean(warned[~wrong]):.3f}% false alarms;",
            f"{flint_seconds / our_seconds:.0f} times faster than flint;",
            f"slowest point {1e3 * slowest:.0f} ms",
        )


if __name__ == "__main__":
    main()
