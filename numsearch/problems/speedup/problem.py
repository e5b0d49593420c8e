"""Builds the speed-up problem."""

import ast
import sys
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from importlib import resources
from typing import Any

import numpy as np

from numsearch.core import InputError, Kind, Problem, Program, Record, Score, Splits, suggestion
from numsearch.core.options import flag
from numsearch.problems import Setup
from numsearch.problems.compiling.observing import Seen, observe
from numsearch.problems.rewrites import LIBRARY, ODE_LIBRARY, solves_odes
from numsearch.problems.speedup import SpeedupOptions, algotune, function, wording
from numsearch.problems.speedup.causes import ExplainingJudge
from numsearch.problems.speedup.picture import draw_speedups
from numsearch.problems.speedup.rules import RewriteSearch, precompilations
from numsearch.programs.edit import with_imports
from numsearch.programs.source import imported_modules
from numsearch.scorers.speedup import examiners
from numsearch.scorers.speedup.judge import SpeedJudge, TimingPlan
from numsearch.scorers.speedup.notes import Notes
from numsearch.scorers.speedup.remote import Remote
from numsearch.scorers.speedup.samples import sample
from numsearch.scorers.speedup.tasks import TASKS
from numsearch.scorers.speedup.timing import Examiner

_CALLING = "numsearch.seeds.calling"
_DEFAULT_RTOL = 1e-8
# Of processor time: enough for about ten attempts that each compile.
_SEARCH_SECONDS = 120.0
# Two calls show which sizes vary; each more costs a slowed run of the original.
_OBSERVED_CALLS = 2
_SEARCH_PLAN = TimingPlan(0, 3, 15, 2.5, gives_up=True)
_TEST_PLAN = TimingPlan(0, 5, 25, 8.0)


def prepare(name: str, options: SpeedupOptions, rng: np.random.Generator, whole: bool) -> Setup:
    _check_combination(options)
    train, validation, test = (int(seed) for seed in rng.integers(2**30, size=3))
    if options.function is not None and options.inputs is not None:
        rtol = _DEFAULT_RTOL if options.rtol is None else options.rtol
        facts = function.facts(options.function, options.inputs, rtol, train)
        facts["sample"] = Remote(examiners.Inputs, *facts["inputs"]).call(
            "Drawing the inputs", "sample", train
        )
        if whole:  # A file that is only scored need not stand alone, so it may import the user's modules.
            facts["files"] += facts["modules"]
        else:
            facts["packages"] = []
    elif options.algotune is not None:
        facts = algotune.facts(options.algotune, options.task or "", options.size, train)
    else:
        facts = _built_in_facts(options.task or "", options.size, train)
    plans = (
        replace(_SEARCH_PLAN, seed=train),
        replace(_SEARCH_PLAN, seed=validation),
        replace(_TEST_PLAN, seed=test, must_gain=not whole),
    )
    return Setup(Splits(*map(asdict, plans)), facts)


def assemble(setup: Setup) -> Problem:
    facts = setup.facts
    assert setup.cases is not None
    protocols = ("function",) if facts["kind"] == "function" else ("upstream", "plain")
    judge = SpeedJudge(_examiner(facts), facts["entry"], protocols)
    look = partial(_observed, judge, setup.cases.train["seed"])
    explaining, has_odes = ExplainingJudge(judge, look), solves_odes(facts["seed"])
    # Arguments may be objects of packages that only the inputs function imports.
    sources = (facts["seed"], *facts.get("inputs", ())[:1])
    names = (name for source in sources for name in imported_modules(ast.parse(source)))
    imported = {name.partition(".")[0] for name in (*names, *facts.get("packages", ()))}
    imported |= {"llvmlite", *["CyRK"] * has_odes}  # An export may hold the library's imports.
    imported -= {*sys.stdlib_module_names, "numsearch", ""}
    return Problem(
        name="speedup",
        seed=facts["seed"],
        entry=facts["entry"],
        cases=setup.cases,
        judge=explaining,
        rules=RewriteSearch(facts["seed"], facts["kind"] != "function", look),
        brief=wording.brief(facts),
        imports=tuple(dict.fromkeys(("numpy", "scipy", "numba", *sorted(imported)))),
        files=tuple(facts.get("files", ())),
        folder=facts.get("folder", ""),
        kind=Kind(
            title=facts.get("name") or facts["replaces"],
            judge_both=explaining.both,
            library=(*LIBRARY, *ODE_LIBRARY * has_odes, _CALLING),
            offered=(),
            warm_calls=precompilations(facts["seed"]),
            package=partial(_package, facts["entry"]),
            replaces=facts["replaces"],
            domain=wording.domain(facts),
            picture=draw_speedups,
            defaults={
                "iterations": 40,
                "processor_time": _SEARCH_SECONDS,
                "workers": 1,  # Programs are timed one at a time, and each attempt learns from the last.
                "memory": 4096,
                "candidate_timeout": max(120.0, 20 * facts.get("seconds", 0.0)),
            },
            counts_regressions=False,
        ),
    )


def _observed(judge: SpeedJudge, seed: int, program: Program) -> Seen:
    protocol = judge.protocols[0]
    calls = [judge.examiner.draw(seed + n, protocol) for n in range(_OBSERVED_CALLS)]
    return observe(program, judge.entry if protocol == "function" else f"{judge.entry}.solve", calls)


def _check_combination(options: SpeedupOptions) -> None:
    given = [name for name, value in vars(options).items() if value is not None]
    for_task = [name for name in given if name in ("task", "algotune", "size")]
    for_function = [name for name in given if name not in for_task]
    if for_task and for_function:
        raise InputError(f"{flag(for_task[0])} and {flag(for_function[0])} do not go together. Drop one.")
    if for_function and (options.function is None or options.inputs is None):
        raise InputError(
            "Your own function needs both --function FILE.py:NAME and --inputs FILE.py:NAME. The second "
            "takes a numpy Generator and returns a tuple of arguments for the first."
        )
    if not for_function and options.task is None:
        raise InputError(
            "Say what to speed up: --function FILE.py:NAME --inputs FILE.py:NAME, or --task NAME. "
            f"The built-in tasks are {', '.join(TASKS)}."
        )


def _built_in_facts(name: str, size: int | None, seed: int) -> dict[str, Any]:
    if name not in TASKS:
        raise InputError(
            f"There is no built-in task {name!r}. {suggestion(name, TASKS)} "
            "AlgoTune's other tasks need --algotune DIR."
        )
    task = TASKS[name]
    if size is not None and not task.least_size <= size <= 2 * task.size:
        raise InputError(f"--size for {name} must be from {task.least_size} to {2 * task.size}, not {size}.")
    size = size or task.size
    instance = examiners.stored(task.draw(size, np.random.default_rng(seed)))
    return {
        "kind": "task",
        "name": name,
        "size": size,
        "entry": "Solver",
        "seed": resources.files("numsearch.seeds.tasks").joinpath(f"{name}.py").read_text(encoding="utf-8"),
        "replaces": f"the reference of the task {name}",
        "accepts": task.accepts,
        "example": wording.outline(instance),
        "sample": sample(instance),
    }


def _examiner(facts: Mapping[str, Any]) -> Examiner:
    if facts["kind"] == "task":
        return examiners.BuiltIn(TASKS[facts["name"]], facts["size"])
    if facts["kind"] == "algotune":
        recipe = (facts["name"], facts["source"], facts["size"], bool(facts["fooled_by"]))
        return examiners.Elsewhere(Remote(examiners.Checkout, *recipe))
    return examiners.OwnFunction(Remote(examiners.Inputs, *facts["inputs"]), facts["rtol"])


def _package(entry: str, record: Record) -> str:
    """The program, with a model's account of its change, and the result's scalars in their first types."""
    source, notes = record.source, Notes.read(record.source)
    if record.proposal.origin in ("model", "agent") and record.proposal.change and not notes.changes:
        source = (notes := notes.plus(record.proposal.change)).written_in(source)
    casts = record.outcome.train.evidence.get("casts") if isinstance(record.outcome, Score) else None
    if not casts:
        return source
    table = ", ".join(f"{tuple(path)!r}: {kind}" for path, kind in casts)
    imports = f"from {_CALLING} import with_scalar_types\n" + ("import numpy\n" if "numpy." in table else "")
    return notes.written_in(
        f"{with_imports(source, imports)}\n\n{entry} = with_scalar_types({entry}, {{{table}}})\n"
    )
