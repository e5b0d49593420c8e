"""An export's processor time beside scipy's: its first call, scalar calls, and arrays where scipy is right.

python -m benchmarks.special_speed hyp2f1 runs/hyp2f1/solver.py
"""

import resource
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.special

from numsearch.problems.special import cases
from numsearch.problems.special.problem import function_named
from numsearch.scorers.special.digits import RIGHT

SEED = 3141
POINTS = 3000
# Parameters up to 5 and up to 30, and the argument.
SIZES = {
    "hyp2f1": ("parameters to 5", "box"),
    "hyp1f1": ("small", "moderate"),
    "hyperu": ("small", "moderate"),
    "pbdv": ("small", "moderate"),
}


def first_call(solver: str, call: str) -> float:
    """In a fresh process with no cache, the import included."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(solver, Path(folder, "solver.py"))
        subprocess.run([sys.executable, "-c", f"import solver; solver.{call}"], cwd=folder, check=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compared(functions: Sequence[Any], work: Callable[[Any], Any], count: int) -> str:
    timers = [timeit.Timer(lambda f=f: work(f), timer=time.process_time) for f in functions]
    ours, theirs = np.min([[timer.timeit(1) for timer in timers] for _ in range(20)], axis=0)
    return f"{ours / theirs:.2f} times scipy's {1e9 * theirs / count:.0f} ns"


def main() -> None:
    function, rng = function_named(sys.argv[1]), np.random.default_rng(SEED)
    call = f"{function.name}{(1.0, 2.5, 3.0, 0.5)[-len(function.arguments) :]}"
    print(f"first call, {call}: {first_call(sys.argv[2], call):.1f} s")
    both = runpy.run_path(sys.argv[2])[function.name], getattr(scipy.special, function.name)
    for name in SIZES[function.name]:
        batch = cases.solved(function, function.real.strata[name](rng, POINTS), name)
        columns = batch[batch.baseline >= RIGHT].columns
        lists, count = [column.tolist() for column in columns], len(columns[0])
        scalars = compared(both, lambda f, lists=lists: list(map(f, *lists)), count)
        arrays = compared(both, lambda f, columns=columns: f(*columns), count)
        print(f"{name}, {count} points where scipy is right: scalars {scalars}; arrays {arrays}")


if __name__ == "__main__":
    main()
