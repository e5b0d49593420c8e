"""Everyday functions: `python -m benchmarks.everyday [NAME ...]`.

Each gets a default run. Its export is then timed in this process, on fresh arguments.
"""

import argparse
import copy
import importlib.util
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import numsearch

FOLDER = Path(__file__).with_name("everyday_functions")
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


def seconds(function, arguments, least=0.05):
    times = []
    function(*copy.deepcopy(arguments))
    while sum(times) < least * 4 and (len(times) < 3 or (sum(times) < least and len(times) < 20)):
        fresh = copy.deepcopy(arguments)
        began = time.process_time()
        function(*fresh)
        times.append(time.process_time() - began)
    return min(times)


def _function(file, name):
    spec = importlib.util.spec_from_file_location(f"{file.stem}_of_{name}", file)
    spec.loader.exec_module(sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec)))
    return getattr(sys.modules[spec.name], name)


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
    parser.add_argument("--folder", type=Path, default=FOLDER)
    parser.add_argument("--careful", type=Path, help="a folder with a NAME_careful.py to set beside each")
    parser.add_argument("--out", type=Path, help="keep the runs in this folder")
    options, shares, lengths, firsts = parser.parse_args(), [], [], []
    kinds = json.loads((options.folder / "kinds.json").read_text())
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        out = options.out or Path(scratch)
        for name in options.names or kinds:
            file = options.folder / f"{name}.py"
            run = numsearch.search(
                "speedup", function=f"{file}:{name}", inputs=f"{file}:inputs", out=out / name
            )
            arguments = runpy.run_path(str(file))["inputs"](np.random.default_rng(0))
            original, ours = (seconds(_function(each, name), arguments) for each in (file, run.solver))
            line = f"{name:24} {kinds[name]:8} ours {original / ours:7.1f}"
            if options.careful:
                theirs = seconds(_function(options.careful / f"{name}_careful.py", name), arguments)
                shares.append(theirs / ours)
                line += f"  careful {original / theirs:7.1f}  share {shares[-1]:5.2f}"
            if run.improved:
                own, count = (len(each.read_text().splitlines()) for each in (file, run.solver))
                lengths.append((count, 3 * own + 80))
                firsts.append(first_call(file, run.solver, name) / _one_line(out, file))
                line += f"  lines {own} -> {count}  first call {firsts[-1]:.2f}"
            print(line, flush=True)
    if shares:
        print(f"share of careful Numba, geometric mean: {statistics.geometric_mean(shares):.2f}")
    if lengths:
        print(f"a later process's first call, median: {statistics.median(firsts):.2f}")
        print(
            "median lines {:.0f}; of 3 times the original's plus 80, {:.0f}".format(
                *np.median(lengths, axis=0)
            )
        )


if __name__ == "__main__":
    main()
