"""`search` and `resume`."""

import contextlib
import os
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from numsearch.api.checked import check_methods
from numsearch.api.closing import check_tested, finish
from numsearch.api.files import check_folder
from numsearch.api.migration import open_run
from numsearch.api.progress import Progress
from numsearch.api.proposers import check_proposer, check_replies, resumed_settings
from numsearch.api.recipe import Recipe
from numsearch.api.result import Result
from numsearch.api.session import Session
from numsearch.api.settings import DEFAULT_ITERATIONS, FIXED_AT_START, Limits, RunSettings
from numsearch.api.tester import Tester, may_run_foreign
from numsearch.api.trust import require_trust
from numsearch.core import Committer, InputError, Problem, Proposer, RunError, Scorer, Selector
from numsearch.core.options import options_of, parse, refuse_unknown
from numsearch.engine.budget import Budget
from numsearch.engine.store import FILE_NAME, Store
from numsearch.problems import listings
from numsearch.problems.own import OwnOptions
from numsearch.programs.source import read_program
from numsearch.proposers.model.settings import ModelSettings
from numsearch.sandbox.launchers import confinement_obstacle

_BUDGETS = ("iterations", "time", "processor_time")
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
    trust: bool = False,
    selector: Selector | None = None,
    proposer: Proposer | str | None = None,
    scorer: Scorer | None = None,
    committer: Committer | None = None,
    **options: Any,
) -> Result:
    """Finish a run's budget or, with `iterations` or `time`, search that much more.

    Objects that were passed to `search`, the problem or a slot, must be passed again. A run that was not
    made by you on this machine needs `trust=True` once.
    """
    slots = _slots(options, selector=selector, proposer=proposer, scorer=scorer, committer=committer)
    return resume_run(Path(folder), problem, options, slots, Progress(), trust)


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
    run, folder = parse(RunSettings, given), None if out is None else Path(out)
    if folder is not None:
        check_folder(folder)
    start = None if run.start is None else read_program(run.start)
    progress.stage("Preparing the cases")
    recipe = Recipe.prepare(name, given, *DECLARATIONS, seed=run.seed)
    problem = recipe.assemble(given)
    if folder is not None and problem.kind.language is not None:
        check_folder(folder, [problem.kind.language.file_name])
    defaults = {"iterations": DEFAULT_ITERATIONS, **problem.kind.defaults}
    if not given.keys().isdisjoint(_BUDGETS):
        defaults |= dict.fromkeys(_BUDGETS)
    settings = checked_settings({**defaults, **given}, problem, slots)
    budget = _budget(settings, {name: settings[name] for name in _BUDGETS}, "iterations" in given)
    with Session(recipe, problem, settings, slots, progress) as session:
        session.begin(folder, budget, start)
        return _search_and_export(session, budget)


def resume_run(
    folder: Path,
    passed: str | os.PathLike[str] | Problem | None,
    given: Mapping[str, Any],
    slots: Mapping[str, Any],
    progress: Progress,
    trust: bool = False,
) -> Result:
    given = {key: value for key, value in given.items() if value is not None}
    refuse_unknown(given, "resume", *DECLARATIONS, without=FIXED_AT_START)
    with open_run(folder, write=True) as store:
        require_trust(store, trust, passed is not None)
        recipe = Recipe.stored(store, passed)
        # A cluster's address rarely outlives a sitting, so it must be given again.
        wanted = resumed_settings({**store.fact("settings"), "dask": None}, given)
        problem = recipe.assemble(wanted)
        check_same_judging(store, slots)
        settings = checked_settings(wanted, problem, slots)
        _check_confinement(store, parse(Limits, settings))
        budget = replace(
            Budget(**store.fact("budget")), tokens=settings["max_tokens"], money=settings["max_cost"]
        )
        if not given.keys().isdisjoint(_BUDGETS):
            used = (store.attempts, store.fact("seconds", 0.0), store.fact("processor seconds", 0.0))
            totals = {
                name: spent + settings[name]
                for name, spent in zip(_BUDGETS, used, strict=True)
                if name in given
            }
            budget = _budget(settings, totals, "iterations" in given)
        with Session(recipe, problem, settings, slots, progress) as session:
            session.rejoin(store, budget)
            return _search_and_export(session, budget)


def _budget(settings: Mapping[str, Any], totals: Mapping[str, Any], exact: bool) -> Budget:
    """`exact` makes all the attempts, even once the rules have no new edit."""
    attempts, seconds, processor_seconds = map(totals.get, _BUDGETS)
    patience = None if exact else _PATIENCE
    return Budget(
        attempts, seconds, settings["max_tokens"], settings["max_cost"], patience, processor_seconds
    )


def _search_and_export(session: Session, budget: Budget) -> Result:
    """However the search ends, the best program so far is exported."""

    def end(stopped: str) -> Result:
        session.place.close()
        tester = Tester(session.problem, parse(Limits, session.settings))
        return finish(session.store, tester, stopped, session.progress)

    try:
        try:
            stopped = session.search(budget)
        except RunError:
            with contextlib.suppress(RunError):  # The first error is the one to tell.
                end("it could not go on")
            raise
        result = end(stopped)
    except KeyboardInterrupt as interruption:
        interruption.args = (end("it was interrupted"),)
        raise
    check_tested(result, result.folder)
    if "proposer" not in session.passed:
        check_replies(session.store)
    return result


def _slots(options: dict[str, Any], **slots: Any) -> dict[str, Any]:
    """The slots that were passed as objects. A proposer's name is an ordinary option."""
    if isinstance(slots["proposer"], str):
        options["proposer"] = slots.pop("proposer")
    passed = {name: slot for name, slot in slots.items() if slot is not None}
    check_methods(passed)
    return passed


def check_same_judging(store: Store, slots: Mapping[str, Any]) -> None:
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
    if origins & {"model", "agent"}:
        raise InputError(
            f"This run holds a model's programs, which cannot be confined here: {confinement_obstacle()}. "
            "See `numsearch doctor`, or accept the risk with --allow-unconfined."
        )


def checked_settings(given: Mapping[str, Any], problem: Problem, slots: Mapping[str, Any]) -> dict[str, Any]:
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


def _options_text(owners: Mapping[str, type], without: tuple[str, ...] = ()) -> str:
    """For `help`."""
    text = ""
    for owner, declaration in owners.items():
        text += f"\n    Options of {owner}:\n"
        for name, option in options_of(declaration).items():
            choices = f" One of: {', '.join(option.choices)}." if option.choices else ""
            line = textwrap.fill(f"{name}: {option.help}{choices}", 100, subsequent_indent=" " * 4)
            text += textwrap.indent(f"{line}\n", " " * 8) if name not in without else ""
    return text


_OWNERS = dict(zip(("every run", "a candidate", "a model"), DECLARATIONS, strict=True))
_PROBLEMS = {name: listing.options for name, listing in listings().items()} | {"your own problem": OwnOptions}
search.__doc__ = f"{search.__doc__}{_options_text(_OWNERS | _PROBLEMS)}"
resume.__doc__ = f"{resume.__doc__}{_options_text(_OWNERS, FIXED_AT_START)}"
