"""NPBench's kernels at preset S, beside its serial Numba versions.

    python -m benchmarks.npbench CHECKOUT [NAME ...]

The checkout is of https://github.com/spcl/npbench. Rewrites are chosen as in `benchmarks.everyday`.
"""

import argparse
import copy
import json
import runpy
import statistics
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.everyday import improved, seconds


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
                theirs(*copy.deepcopy(arguments))
            except Exception as error:
                print(f"{line}  its Numba version fails: {type(error).__name__}", flush=True)
                continue
            ratios.append((taken := seconds(theirs, arguments)) / found.seconds)
            print(f"{line}  Numba {found.original / taken:7.2f}  ratio {ratios[-1]:5.2f}", flush=True)
    print(
        f"over its Numba versions, geometric mean of {len(ratios)}: {statistics.geometric_mean(ratios):.2f}"
    )


if __name__ == "__main__":
    main()
