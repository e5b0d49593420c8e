"""A suite of speed-up tasks, a run for each, which can be stopped and continued."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import harmonic_mean
from typing import Any

from numsearch.api.files import write_whole
from numsearch.api.runs import DECLARATIONS, search_or_resume
from numsearch.core import Failure, InputError, RunError, suggestion
from numsearch.core.options import parse
from numsearch.problems.rewrites import may_gain
from numsearch.problems.speedup import SpeedupOptions, algotune
from numsearch.proposers.model.settings import ModelSettings
from numsearch.scorers.speedup.notes import Notes
from numsearch.scorers.speedup.tasks import TASKS

# A task that no rule matches is not timed, only tried at this size or less.
_SMALL_SIZE = 50
_SWEEP_SECONDS = 30.0


@dataclass(frozen=True)
class TaskResult:
    task: str
    loads: bool = True
    speedup: float = 1.0
    """By AlgoTune's protocol. As there, a task that fails or gains nothing counts as 1."""
    interval: str = ""
    plain: float = 1.0
    note: str = ""


def chosen_tasks(suite: str, tasks: Sequence[str], checkout: str | None) -> list[str]:
    known = list(TASKS) if checkout is None else algotune.task_names(checkout)
    for name in tasks:
        if name not in known:
            raise InputError(f"There is no task {name!r}. {suggestion(name, known)}")
    in_suite = [name for name in known if suite == "all" or (name in TASKS and TASKS[name].suite == suite)]
    return list(dict.fromkeys(tasks)) or in_suite


def run_task(name: str, checkout: str | None, out: Path, options: Mapping[str, Any]) -> TaskResult:
    """What is finished in `out` is only read. A task that did not load is tried again."""
    folder = out / ("built_in" if checkout is None else "checkout") / name
    saved = folder / "entry.json"
    if saved.exists():
        return TaskResult(**json.loads(saved.read_bytes()))
    for declaration in (*DECLARATIONS, SpeedupOptions):
        parse(declaration, options)  # A bad option must not pass for a task that does not load.
    if checkout is None:
        entry = _searched(name, folder, options)
    else:
        try:
            entry = _swept(name, checkout, folder, options)
        except InputError as error:
            return TaskResult(name, loads=False, note=str(error))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RunError(f"Cannot make {folder}: {error.strerror}.") from error
    write_whole(saved, json.dumps(asdict(entry)))
    return entry


def summary(entries: Sequence[TaskResult]) -> dict[str, Any]:
    groups = {"all": list(entries)}
    for entry in entries:
        if entry.task in TASKS:
            groups.setdefault(TASKS[entry.task].suite, []).append(entry)
    return {
        "suites": {name: _totals(group) for name, group in groups.items()},
        "tasks": list(map(asdict, entries)),
    }


def _totals(entries: Sequence[TaskResult]) -> dict[str, float]:
    def mean(speedups: Iterable[float]) -> float:
        return harmonic_mean(max(speedup, 1.0) for speedup in speedups)

    return {
        "tasks": len(entries),
        "load": sum(entry.loads for entry in entries),
        "gain": sum(entry.speedup > 1 for entry in entries),
        "harmonic_mean": mean(entry.speedup for entry in entries),
        "plain_harmonic_mean": mean(entry.plain for entry in entries),
    }


def _swept(name: str, checkout: str, folder: Path, options: Mapping[str, Any]) -> TaskResult:
    seed = algotune.reference(algotune.task_source(checkout, name))
    if parse(ModelSettings, options).model is None and not may_gain(seed):
        algotune.facts(checkout, name, min(algotune.published_size(checkout, name), _SMALL_SIZE), 0)
        return TaskResult(name, note="no rule matches")
    budget = {} if "iterations" in options else {"processor_time": _SWEEP_SECONDS}
    return _searched(name, folder, {**budget, **options, "algotune": checkout})


def _searched(name: str, folder: Path, options: Mapping[str, Any]) -> TaskResult:
    result = search_or_resume("speedup", folder, task=name, **options)
    winner = result.verdict.winner
    if isinstance(winner, Failure) or not result.improved:
        return TaskResult(name, note=result.outcome if result.passed_over else "nothing gained")
    return TaskResult(
        name,
        speedup=winner.score,
        interval=str(winner.figures["99% interval"]),
        plain=float(winner.figures["plain speed-up"]),
        note="; ".join(Notes.read(result.solver.read_text(encoding="utf-8")).changes),
    )
