"""Speed-ups by kind of function: `python -m benchmarks.rewrites [KIND or FUNCTION ...]`.

Rewrites are tried in pairs, in order of promise. The faster is kept if the answer is the same and the CPU
time falls by a tenth. This measures the rewrites alone; a run adds the sandbox and stricter timing.
"""

import ast
import contextlib
import copy
import inspect
import linecache
import pickle
import statistics
import sys
import time
import types
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from numsearch.problems.compiling.observing import observe_here
from numsearch.problems.rewrites import rewrites, typed_rewrites
from numsearch.scorers.speedup import driver
from numsearch.scorers.speedup.agreement import Doubt, Wrong, require_same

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


def _is_same(module, original, name, arguments):
    """By the scorer's rule: to 1e-8, or no further than the original from a tighter run of its solver."""
    instance = pickle.dumps(arguments)
    found, wanted = (driver.trial(each, name, instance, 0)["result"] for each in (module, original))
    tight = driver.tighter_trial(original, name, instance, 0)["result"]
    for doubt in (None, Doubt(tighter=[tight])):
        with contextlib.suppress(Wrong, IndexError):
            require_same(found, wanted, 1e-8, doubt=doubt)
            return True
    return False


def _speed_up(name, source, arguments):
    original = load(source)
    best = first = _seconds(getattr(original, name), arguments)
    tried, kept = set(), []
    while len(tried) < _MOST_TRIES and first / best < 30:
        offered = (*rewrites(source), *typed_rewrites(source, observe_here(source, name, [arguments])))
        rivals = [
            each for each in offered if each.key not in tried and each.promise > 1.5 and not each.assumes
        ]
        tried.update(each.key for each in rivals[:2])
        modules = {each: load(each.source) for each in rivals[:2]}
        right = [each for each, module in modules.items() if _is_same(module, original, name, arguments)]
        times = {each: _seconds(getattr(modules[each], name), arguments) for each in right}
        if times and min(times.values()) * _LEAST_GAIN < best:
            rewrite = min(times, key=times.get)
            best, source = times[rewrite], rewrite.source
            kept.append(rewrite.change)
        elif not rivals:
            break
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
