"""Takes a task from the user's checkout of AlgoTune, and finds out how far its checker can be trusted."""

import ast
import json
import math
import pickle
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from numsearch.core import InputError, suggestion
from numsearch.problems.speedup import wording
from numsearch.programs.linking import pruned
from numsearch.programs.loading import blamed, load
from numsearch.programs.modules import is_setting
from numsearch.programs.names import alias_name
from numsearch.programs.source import imported_modules
from numsearch.scorers.speedup.agreement import Wrong, require_near
from numsearch.scorers.speedup.driver import described, walked
from numsearch.scorers.speedup.examiners import WEAK_CHECKER_RTOL, Checkout
from numsearch.scorers.speedup.remote import Remote
from numsearch.scorers.speedup.samples import sample

_TRIES = 3


def task_names(checkout: str) -> list[str]:
    folders = Path(checkout).expanduser().glob("AlgoTuneTasks/*/")
    names = sorted(folder.name for folder in folders if (folder / f"{folder.name}.py").is_file())
    if not names:
        raise InputError(
            f"{checkout} holds no AlgoTuneTasks/NAME/NAME.py. Give the top folder of a checkout."
        )
    return names


def task_source(checkout: str, name: str) -> str:
    names = task_names(checkout)
    if name not in names:
        raise InputError(f"{checkout} has no task {name!r}. {suggestion(name, names)}")
    with blamed(f"Reading the task {name}"):
        return (
            Path(checkout, "AlgoTuneTasks", name, f"{name}.py").expanduser().read_text(encoding="utf-8-sig")
        )


def published_size(checkout: str, name: str) -> int:
    path = Path(checkout, "reports", "generation.json").expanduser()
    try:
        return int(json.loads(path.read_bytes())[name]["n"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(f"{path} gives no size for {name}. Give one with --size N.") from error


def facts(checkout: str, name: str, size: int | None, seed: int) -> dict[str, Any]:
    source = task_source(checkout, name)
    size = size or published_size(checkout, name)
    remote = Remote(CheckerProbe, name, source, size)
    try:
        found = remote.call(f"Trying the task {name}", "run", seed)
    finally:
        remote.close()
    accepts = "the task's own checker, and finite values"
    if found["fooled_by"]:
        accepts += (
            f". Since that checker accepts {' and '.join(found['fooled_by'])}, the answer must also be "
            f"within {WEAK_CHECKER_RTOL:g} of the reference's, in norm"
        )
    return {
        "kind": "algotune",
        "name": name,
        "size": size,
        "source": source,
        "entry": "Solver",
        "seed": reference(source),
        "replaces": f"AlgoTune's reference for {name}, from which it derives (MIT licence)",
        "accepts": accepts,
        "description": _description(checkout, name),
        "checker": _checker(source),
        "packages": sorted(set(imported_modules(ast.parse(source))) - {"AlgoTuneTasks.base"}),
        **found,
    }


def _description(checkout: str, name: str) -> str:
    path = Path(checkout, "AlgoTuneTasks", name, "description.txt").expanduser()
    return path.read_text(encoding="utf-8-sig", errors="replace").strip() if path.is_file() else ""


def _checker(source: str) -> str:
    """The source of `is_solution` and of the functions and constants that it uses, but not the reference."""
    module = ast.parse(source)
    outer: dict[str, ast.stmt] = {}
    for body in (module.body, *(s.body for s in module.body if isinstance(s, ast.ClassDef))):
        outer |= {ast.unparse(s.targets[0]): s for s in body if isinstance(s, ast.Assign)}
        outer |= {s.name: s for s in body if isinstance(s, ast.FunctionDef) and s.name != "solve"}
    return "\n\n".join(ast.unparse(outer[name]) for name in _reached(outer, ["is_solution"]))


def _reached(functions: Mapping[str, ast.stmt], waiting: list[str]) -> list[str]:
    """The names of these functions, and of those that they mention."""
    used: list[str] = []
    while waiting:
        if (name := waiting.pop()) in functions and name not in used:
            used.append(name)
            waiting += [getattr(n, "attr", None) or getattr(n, "id", "") for n in ast.walk(functions[name])]
    return used


def reference(source: str) -> str:
    """The task's class as a `Solver`, with only what `solve` needs."""
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"The task's file is not valid Python: {error}.") from error
    module.body = [s for s in module.body if not str(getattr(s, "module", "")).startswith("AlgoTuneTasks")]
    classes = (statement for statement in module.body if isinstance(statement, ast.ClassDef))
    task = next(
        (c for c in classes if any("register_task" in ast.unparse(d) for d in c.decorator_list)), None
    )
    if task is None:
        raise InputError("The task's file has no class under @register_task.")
    names = {"Solver": "TheirSolver", task.name: "Solver"}  # Some tasks import a SAT solver by that name.
    for node in ast.walk(module):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.alias) and alias_name(node) == "Solver":
            node.asname = "TheirSolver"
    task.name, task.decorator_list = "Solver", []
    task.bases = [base for base in task.bases if ast.unparse(base) != "Task"]
    methods = {s.name: s for s in task.body if isinstance(s, ast.FunctionDef)}
    for node in ast.walk(task) if not task.bases else ():
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "super().__init__":
            node.args, node.keywords = [], []
    if "solve" in methods and methods["solve"].args.kwarg is None:
        methods["solve"].args.kwarg = ast.arg("kwargs")
    used = _reached(methods, ["solve", "__init__"])
    task.body = [s for s in task.body if not isinstance(s, ast.FunctionDef) or s.name in used]
    # An instance may be of a class that `solve` never names.
    return pruned(ast.unparse(module), "Solver", lambda s: is_setting(s) or isinstance(s, ast.ClassDef))


class CheckerProbe(Checkout):
    """Runs in a process of its own."""

    def __init__(self, name: str, source: str, size: int) -> None:
        super().__init__(name, source, size)
        with blamed(f"The reference of {name}"):
            self._solver = load(reference(source), "algotune_reference").Solver

    def run(self, seed: int) -> dict[str, Any]:
        """Finds an instance on which the task works, and offers its checker four wrong answers."""
        for attempt in range(_TRIES):
            instance, answer, seconds = self._solved(seed + attempt)
            if self.accepts(instance, answer):
                break
        else:
            raise InputError(
                f"The checker of {self.name} refuses the task's own reference at size {self.size}."
            )
        another, its_answer, _ = self._solved(seed + _TRIES)
        wrong = wrong_answers(answer, its_answer)
        return {
            "fooled_by": [kind for kind, bad in wrong.items() if self.accepts(instance, bad)],
            "seconds": seconds,
            "example": wording.outline(pickle.loads(instance)),
            "sample": "\n\nAnother: ".join(sample(pickle.loads(each)) for each in (instance, another)),
        }

    def _solved(self, seed: int) -> tuple[bytes, Any, float]:
        instance, began = self.draw(seed, "upstream"), time.process_time()
        with blamed(f"The reference of {self.name}"):
            answer = walked(self._solver().solve(pickle.loads(instance)))
            return instance, described(answer), time.process_time() - began


def wrong_answers(answer: Any, another: Any) -> dict[str, Any]:
    """Answers of the right form that cost nothing to give, by name."""
    cheap = {
        "NaN": _with_numbers(answer, lambda x: x * math.nan if np.asarray(x).dtype.kind in "fc" else x),
        "zeros": _with_numbers(answer, lambda x: x * 0),
        "one value repeated": _with_first_repeated(answer),
        "another instance's answer": another,
    }
    return {kind: bad for kind, bad in cheap.items() if _differs(bad, answer)}


def _differs(found: Any, wanted: Any) -> bool:
    try:
        require_near(found, wanted, WEAK_CHECKER_RTOL)
    except Wrong:
        return True
    return False


def _with_numbers(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _with_numbers(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_with_numbers(item, change) for item in value)
    return change(value) if np.asarray(value).dtype.kind in "iufc" else value


def _with_first_repeated(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_first_repeated(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(_with_first_repeated, value))
    if isinstance(value, np.ndarray) and value.ndim:
        return np.repeat(value[:1], len(value), axis=0)
    return value[:1] * len(value) if isinstance(value, list) else value
