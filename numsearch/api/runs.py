"""`search` and `resume`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from numsearch import __version__
from numsearch.api.checked import check_methods
from numsearch.api.exports import may_run_foreign
from numsearch.api.files import new_folder
from numsearch.api.progress import Progress
from numsearch.api.proposers import check_proposer, resumed_settings, with_import_options
from numsearch.api.recipe import Recipe
from numsearch.api.result import Result
from numsearch.api.session import Session
from numsearch.api.settings import DEFAULT_ITERATIONS, FIXED_AT_START, Limits, RunSettings
from numsearch.core import Committer, InputError, Problem, Proposer, Scorer, Selector
from numsearch.core.options import parse, refuse_unknown
from numsearch.engine.budget import Budget
from numsearch.engine.store import FILE_NAME, Store
from numsearch.programs.source import read_program
from numsearch.proposers.model.settings import ModelSettings
from numsearch.sandbox.launchers import confinement_obstacle

DECLARATIONS = (RunSettings, Limits, ModelSettings)
# Flat PUCT returns to a spent leader several times before it tries others, so this can't be much smaller.
_PATIENCE = 20


def search(
    problem: str | os.PathLike[str] | Problem,
    *,
    out: str | os.PathLike[str] | None = None,
    selector: Selector | None = None,
    proposer: Proposer | str | None = None,
    scorer: Scorer | None = None,
    committer: Committer | None = None,
    **options: Any,
) -> Result:
    """Improve a problem's baseline, and write `solver.py` in `out`.

    `problem` is a built-in problem's name, the path of a problem file, or a `Problem`. The options are
    those of `numsearch run`, with underscores: `iterations=200`, `candidate_timeout=10`. Each of the four
    slots can be replaced by an object of your own.

    Raises `InputError` for bad input, and `RunError` if the run cannot finish. On Ctrl-C it exports the
    best program so far, then raises `KeyboardInterrupt`.
    """
    slots = _slots(options, selector=selector, proposer=proposer, scorer=scorer, committer=committer)
    return start_run(
        problem if isinstance(problem, Problem) else os.fspath(problem), out, options, slots, Progress()
    )


def resume(
    folder: str | os.PathLike[str],
    *,
    problem: str | os.PathLike[str] | Problem | None = None,
    selector: Selector | None = None,
    proposer: Proposer | str | None = None,
    scorer: Scorer | None = None,
    committer: Committer | None = None,
    **options: Any,
) -> Result:
    """Finish a run's budget or, with `iterations` or `time`, search that much more.

    Objects that were passed to `search`, the problem or a slot, must be passed again.
    """
    slots = _slots(options, selector=selector, proposer=proposer, scorer=scorer, committer=committer)
    return resume_run(Path(folder), problem, options, slots, Progress())


def search_or_resume(problem: str | Problem, folder: Path, **options: Any) -> Result:
    """One entry of a resumable suite. A finished run is only read."""
    if (folder / FILE_NAME).exists():
        return resume(folder, problem=problem if isinstance(problem, Problem) else None)
    return search(problem, out=folder, **options)


def start_run(
    name: str | Problem,
    out: str | os.PathLike[str] | None,
    given: Mapping[str, Any],
    slots: Mapping[str, Any],
    progress: Progress,
) -> Result:
    given = {key: value for key, value in given.items() if value is not None}
    for declaration in DECLARATIONS:
        parse(declaration, given)  # A bad value is refused before the cases are drawn.
    run = parse(RunSettings, given)
    folder = new_folder(out, (name.name or "problem") if isinstance(name, Problem) else name)
    start = None if run.start is None else read_program(run.start)
    progress.stage("Preparing the cases")
    recipe = Recipe.prepare(name, given, *DECLARATIONS, seed=run.seed)
    problem = with_import_options(recipe.assemble(), given)
    defaults = {"iterations": DEFAULT_ITERATIONS, **problem.kind.defaults}
    if "iterations" in given or "time" in given:
        defaults |= {"iterations": None, "time": None}
    settings = _settings({**defaults, **given}, problem, slots)
    patience = None if "iterations" in given else _PATIENCE
    budget = Budget(
        settings["iterations"], settings["time"], settings["max_tokens"], settings["max_cost"], patience
    )
    facts = {"version": __version__, "problem": problem.name, "settings": settings, "budget": asdict(budget)}
    facts["own slots"] = sorted(slots)
    with Session(recipe, problem, settings, slots, progress) as session:
        root, root_facts = session.score_root(start)
        with Store.create(folder, facts | recipe.to_facts() | root_facts, root) as store:
            return session.run(store, budget)


def resume_run(
    folder: Path,
    passed: str | os.PathLike[str] | Problem | None,
    given: Mapping[str, Any],
    slots: Mapping[str, Any],
    progress: Progress,
) -> Result:
    given = {key: value for key, value in given.items() if value is not None}
    refuse_unknown(given, "resume", *DECLARATIONS, without=FIXED_AT_START)
    with Store(folder, write=True) as store:
        recipe = Recipe.stored(store, passed)
        merged = resumed_settings({**store.fact("settings"), "dask": None}, given)
        problem = with_import_options(recipe.assemble(), merged)
        _check_same_judging(store, slots)
        # A cluster's address rarely outlives a sitting, so it must be given again.
        settings = _settings(merged, problem, slots)
        _check_confinement(store, parse(Limits, settings))
        budget = replace(
            Budget(**store.fact("budget")), tokens=settings["max_tokens"], money=settings["max_cost"]
        )
        if "iterations" in given or "time" in given:
            attempts = store.attempts + settings["iterations"] if "iterations" in given else None
            seconds = store.fact("seconds", 0.0) + settings["time"] if "time" in given else None
            patience = None if "iterations" in given else _PATIENCE
            budget = replace(budget, attempts=attempts, seconds=seconds, patience=patience)
        with Session(recipe, problem, settings, slots, progress) as session:
            session.check_root(store)
            store.note(settings=settings, budget=asdict(budget))
            return session.run(store, budget)


def _slots(options: dict[str, Any], **slots: Any) -> dict[str, Any]:
    """The slots that were passed as objects. A proposer's name is an ordinary option."""
    if isinstance(slots["proposer"], str):
        options["proposer"] = slots.pop("proposer")
    passed = {name: slot for name, slot in slots.items() if slot is not None}
    check_methods(passed)
    return passed


def _check_same_judging(store: Store, slots: Mapping[str, Any]) -> None:
    for name in ("scorer", "committer"):
        had = name in store.fact("own slots", ())
        if had and name not in slots:
            raise InputError(f"This run has a {name} of your own. Use numsearch.resume(folder, {name}=...).")
        if name in slots and not had:
            raise InputError(f"This run began with the standard {name}. Another one needs a new run.")


def _check_confinement(store: Store, limits: Limits) -> None:
    """Whatever proposes from now on, a model's earlier programs are scored, rewritten and tested."""
    if may_run_foreign(limits):
        return
    origins = {node.origin for node in store.nodes()} | {held.origin for _, _, held in store.pending()}
    if "model" in origins:
        raise InputError(
            f"This run holds a model's programs, which cannot be confined here: {confinement_obstacle()}. "
            "Resume it on Linux, or accept the risk with --allow-unconfined."
        )


def _settings(given: Mapping[str, Any], problem: Problem, slots: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting, checked, with its default filled in."""
    run = parse(RunSettings, given)
    staged = run.screen in ("stages", "both")
    if "scorer" in slots and (staged or run.dask):
        raise InputError(
            "A scorer of your own is called as it is, so leave out `dask` and screening in stages."
        )
    if staged and problem.few_cases is None:
        raise InputError(f"{problem.name} cannot be scored in stages. Use --screen surrogate.")
    if "proposer" not in slots:
        check_proposer(problem, given, may_run_foreign(parse(Limits, given)))
    return {name: value for kind in DECLARATIONS for name, value in vars(parse(kind, given)).items()}
