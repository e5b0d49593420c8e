"""NPBench's kernels at preset S, beside its serial Numba versions.

    python -m benchmarks.npbench CHECKOUT [NAME ...]

The checkout is of https://github.com/spcl/npbench. Rewrites are tried in order of promise, as exported files,
and kept when the answer holds and the processor time falls by a tenth.
"""

import argparse
import copy
import functools
import json
import runpy
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.everyday import seconds
from numsearch.problems.compiling.observing import observe_here
from numsearch.problems.rewrites import rewrites, typed_rewrites
from numsearch.programs.linking import inline
from numsearch.scorers.speedup.agreement import Wrong, require_same
from numsearch.scorers.speedup.driver import described

_LEAST_GAIN, _MOST_TRIES, _RTOL = 1.1, 3, 1e-8


@dataclass(frozen=True)
class Outcome:
    original: float
    seconds: float


def _effects(function, arguments):
    arguments = copy.deepcopy(arguments)
    return described((function(*arguments), arguments))


def improved(source, name, arguments, out):
    original = _loaded(out / f"{name}_0.py", source)[name]
    wanted, first = _effects(original, arguments), seconds(original, arguments)
    best, tried, offered = Outcome(first, first), set(), None
    for attempt in range(1, _MOST_TRIES + 1):
        offered = offered or [
            *rewrites(source),
            *typed_rewrites(source, observe_here(source, name, [arguments])),
        ]
        untried = (each for each in offered if each.key not in tried and not each.assumes)
        if (rewrite := max(untried, key=lambda each: each.promise, default=None)) is None:
            break
        tried.add(rewrite.key)
        function = _loaded(out / f"{name}_{attempt}.py", inline(rewrite.source))[name]
        try:
            require_same(_effects(function, arguments), wanted, _RTOL)
        except Wrong as error:
            print(f"  {rewrite.change}: {error}")
            continue
        if (taken := seconds(function, arguments)) * _LEAST_GAIN < best.seconds:
            best, source, offered = Outcome(first, taken), rewrite.source, None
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


def _arguments(about, folder):
    values = dict(about["parameters"]["S"])
    if start := about.get("init"):
        make = runpy.run_path(str(folder / f"{about['module_name']}.py"))[start["func_name"]]
        made = make(*(values[name] for name in start["input_args"]))
        values.update(
            zip(start["output_args"], made if len(start["output_args"]) > 1 else [made], strict=True)
        )
    return tuple(values[name] for name in about["input_args"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--every", type=int, default=1, help="take every so-manyth kernel, by name")
    parser.add_argument("--out", type=Path, help="keep the exports in this folder")
    options, ratios = parser.parse_args(), []
    names = options.names or sorted(each.stem for each in options.checkout.glob("bench_info/*.json"))
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for name in names[:: options.every]:
            about = json.loads((options.checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
            folder = options.checkout / "npbench/benchmarks" / about["relative_path"]
            arguments, stem = _arguments(about, folder), folder / about["module_name"]
            (out := (options.out or Path(scratch)) / name).mkdir(exist_ok=True)
            found = improved(Path(f"{stem}_numpy.py").read_text(), about["func_name"], arguments, out)
            line = f"{name:26} ours {found.original / found.seconds:7.2f}"
            try:
                theirs = runpy.run_path(f"{stem}_numba_n.py")[about["func_name"]]
                taken = seconds(theirs, arguments)
            except Exception as error:
                print(f"{line}  its Numba version fails: {type(error).__name__}", flush=True)
                continue
            ratios.append(taken / found.seconds)
            print(f"{line}  Numba {found.original / taken:7.2f}  ratio {ratios[-1]:5.2f}", flush=True)
    print(
        f"over its Numba versions, geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.2f}"
    )


if __name__ == "__main__":
    main()
