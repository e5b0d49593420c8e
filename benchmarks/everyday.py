"""Everyday functions beside careful Numba versions of them: `python -m benchmarks.everyday [NAME ...]`.

A coding agent that had not seen the rules wrote both. Rewrites are tried in order of promise, as exported
files, and kept when the answer holds and the processor time falls by a tenth. A run of `speedup` adds the
sandbox, varied arguments and stricter timing.
"""

import argparse
import copy
import functools
import json
import logging
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from numsearch.problems.compiling.observing import observe_here
from numsearch.problems.rewrites import rewrites, typed_rewrites
from numsearch.programs.linking import inline
from numsearch.scorers.speedup.agreement import Wrong, require_same
from numsearch.scorers.speedup.driver import described

FOLDER = Path(__file__).with_name("everyday_functions")
_LEAST_GAIN, _MOST_TRIES = 1.1, 3
_ONE_LINE = """import numba
@numba.njit(cache=True)
def total(x): return x[0] + 1
def inputs(rng): return (rng.random(3),)
"""
_FIRST_CALL = """import importlib, runpy, sys, time, numpy
folder, original, module, name = sys.argv[1:]
sys.path.insert(0, folder)
given = [runpy.run_path(original)["inputs"](numpy.random.default_rng(0)) for _ in range(2)]
began = time.process_time()
function = getattr(importlib.import_module(module), name)
function(*given[0])
first = time.process_time()
function(*given[1])
print(2 * first - began - time.process_time())
"""


@dataclass(frozen=True)
class Outcome:
    original: float
    seconds: float
    export: Path | None


def seconds(function, arguments, least=0.05):
    times = []
    while sum(times) < least * 4 and (len(times) < 3 or (sum(times) < least and len(times) < 20)):
        fresh = copy.deepcopy(arguments)
        began = time.process_time()
        function(*fresh)
        times.append(time.process_time() - began)
    return min(times)


def _effects(function, arguments):
    arguments = copy.deepcopy(arguments)
    return described((function(*arguments), arguments))


def improved(source, name, arguments, out, rtol=1e-8, watched=None):
    """`watched` are the calls from which the types are learnt."""
    original = _loaded(out / f"{name}_0.py", source)[name]
    wanted, first = _effects(original, arguments), seconds(original, arguments)
    best, tried, offered = Outcome(first, first, None), set(), None
    for attempt in range(1, _MOST_TRIES + 1):
        offered = offered or [
            *rewrites(source),
            *typed_rewrites(source, observe_here(source, name, watched or [arguments])),
        ]
        untried = (each for each in offered if each.key not in tried and not each.assumes)
        if (rewrite := max(untried, key=lambda each: each.promise, default=None)) is None:
            break
        tried.add(rewrite.key)
        function = _loaded(file := out / f"{name}_{attempt}.py", inline(rewrite.source))[name]
        try:
            require_same(_effects(function, arguments), wanted, rtol)
        except Wrong as error:
            print(f"  {rewrite.change}: {error}")
            continue
        if (taken := seconds(function, arguments)) * _LEAST_GAIN < best.seconds:
            best, source, offered = Outcome(first, taken, file), rewrite.source, None
            if first > 20 * taken:
                break
    return best


@functools.cache
def _loaded(file, source):
    if not file.exists() or file.read_text() != source:
        file.write_text(source)
    module = sys.modules[file.stem] = type(sys)(file.stem)
    module.__file__ = str(file)
    exec(compile(source, file, "exec"), vars(module))
    return vars(module)


def first_call(original, export, name):
    """What the import and the first call cost a new process beyond a second call, once there is a cache."""
    command = [sys.executable, "-c", _FIRST_CALL, export.parent, original, export.stem, name]
    return float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])


def _one_line(out, original):
    """The same for a module of one line, in a process that has imported what the original does."""
    (file := out / "one_line.py").exists() or file.write_text(_ONE_LINE)
    (both := out / "one_line_inputs.py").write_text(f"{original.read_text()}\n{_ONE_LINE.splitlines()[-1]}")
    if not list(out.glob("__pycache__/one_line.*.nbi")):
        first_call(both, file, "total")
    return first_call(both, file, "total")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--out", type=Path, help="keep the exports in this folder")
    parser.add_argument("--first-calls", action="store_true", help="also time a later process's first call")
    options, shares, lengths = parser.parse_args(), [], []
    kinds = json.loads((FOLDER / "kinds.json").read_text())
    logging.basicConfig(format="  %(message).600s")
    logging.getLogger("compiled").setLevel(logging.DEBUG)
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        out = options.out or Path(scratch)
        for name in options.names or kinds:
            source = (file := FOLDER / f"{name}.py").read_text()
            draw = _loaded(out / f"{name}_0.py", source)["inputs"]
            arguments = draw(np.random.default_rng(0))
            # An ODE or a fit is solved in other steps, so it agrees only to about the original's own error.
            rtol = 1e-3 if kinds[name] == "odes" or "curve_fit" in source else 1e-8
            found = improved(source, name, arguments, out, rtol)
            careful = getattr(import_module(f"benchmarks.everyday_functions.{name}_careful"), name)
            careful(*copy.deepcopy(arguments))
            theirs = seconds(careful, arguments)
            shares.append(theirs / found.seconds)
            line = f"{name:20} {kinds[name]:8} ours {found.original / found.seconds:7.1f}"
            line += f"  careful {found.original / theirs:7.1f}  share {shares[-1]:5.2f}"
            if found.export:
                own, count = (len(each.read_text().splitlines()) for each in (file, found.export))
                lengths.append((count, 3 * own + 80))
                line += f"  lines {own} -> {count}"
                if options.first_calls:
                    line += f"  first call {first_call(file, found.export, name) / _one_line(out, file):.2f}"
            print(line, flush=True)
    print(f"share of careful Numba, geometric mean: {statistics.geometric_mean(shares):.2f}")
    if lengths:
        print(
            "median lines {:.0f}; of 3 times the original's plus 80, {:.0f}".format(
                *np.median(lengths, axis=0)
            )
        )


if __name__ == "__main__":
    main()
