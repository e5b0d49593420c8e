"""Speed-ups by kind of function: `python -m benchmarks.rewrites [KIND or FUNCTION ...]`.

Rewrites are tried in order of promise and kept when the answer stays within 1e-8 and the CPU time falls by a
tenth. This measures the rewrites alone; `numsearch run speedup` adds the sandbox and stricter timing.
"""

import ast
import copy
import inspect
import linecache
import statistics
import sys
import time
import types
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from numsearch.problems.compiling import observe_here
from numsearch.problems.rewrites import rewrites, typed_rewrites
from tests.rewrites.sameness import assert_same

KINDS = ("loops", "odes", "convolutions", "algebra")
_LEAST_GAIN, _MOST_TRIES = 1.1, 4


def cases(kind):
    """For each function: its name, a program of it and what it uses, and the maker of its arguments."""
    module = import_module(f"benchmarks.rewrites_cases.{kind}")
    for function, make in module.CASES.items():
        kept, used = [], {function.__name__}
        for statement in reversed(ast.parse(inspect.getsource(module)).body):
            name = (
                statement.targets[0].id
                if isinstance(statement, ast.Assign)
                else getattr(statement, "name", None)
            )
            if name is None or name in used:
                kept.insert(0, ast.unparse(statement))
                used |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        yield function.__name__, "\n".join(kept) + "\n", make


def load(source):
    name = f"program_{abs(hash(source))}"
    module = sys.modules[name] = types.ModuleType(name)
    linecache.cache[f"{name}.py"] = (len(source), None, source.splitlines(keepends=True), f"{name}.py")
    exec(compile(source, f"{name}.py", "exec"), vars(module))
    return module


def _seconds(function, arguments):
    times = []
    while len(times) < 3 or (sum(times) < 0.02 and len(times) < 30):
        fresh = copy.deepcopy(arguments)
        began = time.process_time()
        function(*fresh)
        times.append(time.process_time() - began)
    return min(times)


def _speed_up(name, source, arguments):
    original = getattr(load(source), name)
    expected, first = original(*copy.deepcopy(arguments)), _seconds(original, arguments)
    best, tried, kept = first, set(), []
    for _ in range(_MOST_TRIES):
        seen = observe_here(source, name, [arguments])
        offered = (*rewrites(source), *typed_rewrites(source, seen))
        rewrite = next((each for each in offered if each.key not in tried and each.promise > 1.5), None)
        if rewrite is None or first / best > 30:
            break
        tried.add(rewrite.key)
        function = getattr(load(rewrite.source), name)
        try:
            assert_same(function(*copy.deepcopy(arguments)), expected, 1e-8)
        except AssertionError:
            print(f"  differs: {rewrite.change}")
            continue
        if (seconds := _seconds(function, arguments)) * _LEAST_GAIN < best:
            best, source = seconds, rewrite.source
            kept.append(rewrite.change)
    return first / best, kept


def main(chosen):
    for kind in KINDS:
        ratios = []
        for name, source, make in cases(kind):
            if not chosen or kind in chosen or name in chosen:
                ratio, changes = _speed_up(name, source, make(np.random.default_rng(0)))
                print(f"{name:18} {ratio:7.1f}  {'; '.join(changes)}", flush=True)
                ratios.append(ratio)
        if ratios:
            print(f"{kind}: median {statistics.median(ratios):.1f}, least {min(ratios):.1f}\n")


if __name__ == "__main__":
    import_module("scipy.linalg")  # Its BLAS must be loaded to be limited.
    with threadpool_limits(1):
        main(sys.argv[1:])
