"""A default search for each formula of a file, and its export on fresh points.

python -m benchmarks.accuracy [FILE.json] [ID ...]
python -m benchmarks.accuracy --strategies ID ...    flat PUCT, hill climbing and a random parent, five seeds
"""

import json
import resource
import runpy
import statistics
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import numsearch
from numsearch.api.recipe import Recipe
from numsearch.scorers.accuracy.judge import BITS, EVERYDAY, RUINED
from numsearch.scorers.accuracy.truth import bits_lost

HERBIE = Path(__file__).parent.parent / "datasets" / "accuracy.json"


def written(problem, folder):
    """The options of its run."""
    lines = [*problem.get("steps", ()), f"return {problem['formula']}"]
    head = f"import numpy as np\nfrom scipy import special\n\n\ndef f({', '.join(problem['arguments'])}):\n"
    (folder / "f.py").write_text(head + "".join(f"    {line}\n" for line in lines))
    ranges = [f"{name}={low}:{high}" for name, (low, high) in problem.get("ranges", {}).items()]
    return {"function": f"{folder / 'f.py'}:f", "range": ranges}


def processor_seconds():
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_ratio(mended, plain, X):
    """The two take turns, so that both meet the same state of the memory allocator."""
    columns = np.tile(X, (100_000 // len(X), 1)).T.copy()
    timers = [
        timeit.Timer(partial(function, *columns), timer=time.process_time) for function in (mended, plain)
    ]
    return np.divide(*np.min([[timer.timeit(1) for timer in timers] for _ in range(9)], axis=0))


def measured(problem, folder):
    options, began = written(problem, folder), processor_seconds()
    result = numsearch.search("accuracy", out=folder / "run", **options)
    row = {"seconds": processor_seconds() - began}
    points = Recipe.prepare("accuracy", options, seed=1).setup.cases.test
    X, strata = points["X"], points["stratum"]
    plain, mended = (runpy.run_path(str(path))["f"] for path in (folder / "f.py", result.solver))
    with np.errstate(all="ignore"):
        before, after = (bits_lost(function(*X.T), points["truth"]) for function in (plain, mended))
        row["time"] = time_ratio(mended, plain, X[strata == EVERYDAY])
    for name, stratum in (("bits", BITS), ("everyday", EVERYDAY)):
        row |= {f"{name} before": before[strata == stratum].mean(), name: after[strata == stratum].mean()}
    return row | {"% ruined": 100 * np.mean(after[strata <= EVERYDAY] > RUINED)}


def summarise(label, rows):
    within = sum(max(row["bits"], row["everyday"]) <= 1 for row in rows)
    worse = sum(
        any(row[name] > row[f"{name} before"] + 0.05 for name in ("bits", "everyday")) for row in rows
    )
    means = {
        name: statistics.fmean(row[name] for row in rows) for name in ("bits before", "bits", "% ruined")
    }
    medians = {name: statistics.median(row[name] for row in rows) for name in ("time", "seconds")}
    print(f"{label}: {len(rows)} formulas; mean {shown(means)}; median {shown(medians)}")
    print(f"  within 1 bit: {sum(row['bits'] <= 1 for row in rows)}; everyday too: {within}; worse: {worse}")


def shown(row):
    return ", ".join(f"{name} {value:.3g}" for name, value in row.items())


def compare_strategies(problem, folder):
    options = written(problem, folder)
    for strategy in ("flat-puct", "hill-climb", "random"):
        runs = (
            numsearch.search(
                "accuracy",
                out=folder / f"{strategy}{seed}",
                strategy=strategy,
                seed=seed,
                iterations=8,
                **options,
            )
            for seed in range(5)
        )
        bits = [-run.verdict.winner.score / np.log10(2) for run in runs]
        print(
            f"{problem['id']} {strategy}: {statistics.median(bits):.2f} ({min(bits):.2f} to {max(bits):.2f})",
            flush=True,
        )


def main(arguments):
    file = next((Path(word) for word in arguments if word.endswith(".json")), HERBIE)
    problems, rows = json.loads(file.read_text())["problems"], []
    for problem in [problem for problem in problems if problem["id"] in arguments] or problems:
        with tempfile.TemporaryDirectory() as folder:
            if "--strategies" in arguments:
                compare_strategies(problem, Path(folder))
            else:
                rows.append((problem, measured(problem, Path(folder))))
                print(f"{problem['id']}: {shown(rows[-1][1])}", flush=True)
    for label, chosen in (
        ("Hamming's", [row for p, row in rows if p.get("hamming")]),
        ("All", [r for _, r in rows]),
    ):
        if chosen:
            summarise(label, chosen)


if __name__ == "__main__":
    main(sys.argv[1:])
