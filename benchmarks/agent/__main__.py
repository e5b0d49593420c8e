"""Scores again the programs that a coding agent wrote through `ask`, `try` and `tell`.

    python -m benchmarks.agent [--algotune CHECKOUT] [--points CASES.json] [NAME ...]

The programs are evidence only: nothing in the product uses them. AlgoTune's tasks need its checkout, and
hyp2f1 the published points.
"""

import argparse
import runpy
import timeit
from pathlib import Path
from statistics import harmonic_mean
from time import process_time

import scipy.special

from benchmarks.agent.geometry import least_area, sum_of_radii
from numsearch.api.exports import score_file
from numsearch.api.progress import Progress
from numsearch.core import Failure
from numsearch.problems.special.problem import function_named
from numsearch.problems.special.user_input import read_cases
from numsearch.scorers.special.digits import correct_digits
from numsearch.tables.reading import read_table

PROGRAMS = Path(__file__).with_name("programs")
GEOMETRY = {
    "circles_26": (sum_of_radii, 26, "pack"),
    "circles_32": (sum_of_radii, 32, "pack"),
    "heilbronn_11": (least_area, 11, "place"),
}
# At the published sizes one instance of these is 200 to 300 MB.
SIZES = {"aes_gcm_encryption": 20_000, "chacha_encryption": 20_000}


def hyp2f1(points):
    batch = read_cases(function_named("hyp2f1"), read_table(points))["real"]
    agents = runpy.run_path(str(PROGRAMS / "hyp2f1.py"))["hyp2f1"]
    digits = correct_digits(agents(*batch.columns)[:, None], batch.truth)
    ours, theirs = (
        min(timeit.repeat(lambda f=function: f(*batch.columns), timer=process_time, number=20))
        for function in (agents, scipy.special.hyp2f1)
    )
    return (
        f"{digits.mean():.3f} digits, {digits.min():.2f} at worst, in {ours / theirs:.2f} times scipy's time"
    )


def speedups(path, checkout):
    """By AlgoTune's timing, and plain."""
    options = {"task": path.stem, "algotune": checkout, "size": SIZES.get(path.stem)}
    given = {name: value for name, value in options.items() if value}
    measured = score_file("speedup", path, given, Progress()).winner
    if isinstance(measured, Failure):
        print(f"{path.stem} failed: {measured.detail}")
        return 1.0, 1.0
    return measured.score, float(measured.figures.get("plain speed-up", 1))


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--algotune")
    parser.add_argument("--points")
    parser.add_argument("names", nargs="*")
    given, rows = parser.parse_args(), []
    for path in sorted(PROGRAMS.rglob("*.py")):
        if given.names and path.stem not in given.names:
            continue
        if path.stem in GEOMETRY:
            score, count, entry = GEOMETRY[path.stem]
            print(f"{path.stem}: {score(count, runpy.run_path(str(path))[entry]()):.9g}", flush=True)
        elif path.stem == "hyp2f1" and given.points:
            print(f"hyp2f1: {hyp2f1(given.points)}", flush=True)
        elif path.parent.name == "algotune" and given.algotune:
            rows.append(speedups(path, given.algotune))
            print(f"{path.stem}: {rows[-1][0]:.3g}, plain {rows[-1][1]:.3g}", flush=True)
    if rows:
        timed, plain = (harmonic_mean(max(x, 1) for x in column) for column in zip(*rows, strict=True))
        print(f"harmonic mean of {len(rows)} tasks, with a loss as 1: {timed:.3g}, plain {plain:.3g}")


if __name__ == "__main__":
    main()
