"""A hyp2f1 export on given points: digits, time, first compile and later imports, each beside its baseline.

python -m benchmarks.hyp2f1 runs/hyp2f1/solver.py CASES.json
"""

import runpy
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np
import scipy.special

from numsearch.problems.special.problem import function_named
from numsearch.problems.special.user_input import read_cases
from numsearch.scorers.special.digits import correct_digits
from numsearch.tables.reading import read_table

ONE_LINE = "import numba, scipy.special\nhyp2f1 = numba.njit(cache=True)(lambda a, b, c, z: a + b + c + z)\n"


def import_and_call(folder: str, module: str) -> float:
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", f"import {module}; {module}.hyp2f1(1.0, 2.5, 3.0, 0.5)"],
        cwd=folder,
        check=True,
    )
    return time.perf_counter() - began


def main() -> None:
    batch = read_cases(function_named("hyp2f1"), read_table(sys.argv[2]))["real"]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(sys.argv[1], Path(folder, "solver.py"))
        Path(folder, "one_line.py").write_text(ONE_LINE)
        print(f"first import and call: {import_and_call(folder, 'solver'):.1f} s")
        import_and_call(folder, "one_line")
        ratios = [import_and_call(folder, "solver") / import_and_call(folder, "one_line") for _ in range(7)]
        print(f"later imports and calls: {statistics.median(ratios):.2f} times the one-line module's")
        functions = {"scipy": scipy.special.hyp2f1, "export": runpy.run_path(f"{folder}/solver.py")["hyp2f1"]}
        for name, function in functions.items():
            digits = correct_digits(function(*batch.columns)[:, None], batch.truth)
            print(f"{name}: {digits.mean():.3f} mean digits, {digits.min():.2f} at worst")
    times = [
        [timeit.timeit(lambda f=f: f(*batch.columns), number=5) for f in functions.values()]
        for _ in range(50)
    ]
    theirs, ours = np.min(times, axis=0)
    print(f"time: {ours / theirs:.2f} times scipy's {1e9 * theirs / 5 / len(batch):.0f} ns a point")


if __name__ == "__main__":
    main()
