"""From the `Problem` that a user wrote to one that the engine can run."""

import hashlib
import inspect
import logging
import numbers
import os
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from numsearch.core import InputError, Kind, Problem, Splits
from numsearch.problems import Setup
from numsearch.problems.own import OwnOptions
from numsearch.problems.own import cases as own_cases
from numsearch.problems.own.brief import brief, remark
from numsearch.problems.own.digests import Digest
from numsearch.problems.own.picture import draw_scores
from numsearch.problems.own.rules import GeneralRules
from numsearch.problems.own.seed import only_entry, seed_program
from numsearch.problems.own.sources import find_program, imports_of, loaded, refuse_while_loading
from numsearch.problems.rewrites import LIBRARY
from numsearch.problems.speedup.rules import precompilations
from numsearch.programs.linking import Linked
from numsearch.programs.marks import settings_in
from numsearch.programs.source import read_program
from numsearch.sandbox import plain
from numsearch.scorers.own.grading import takes
from numsearch.scorers.own.instance import InstanceJudge, attachments
from numsearch.scorers.own.judge import CaseJudge
from numsearch.scorers.own.signature import Signature


@dataclass(frozen=True)
class OwnProblem:
    """A user's problem, checked, with its seed as text and its files found."""

    problem: Problem
    seed: Linked
    path: Path | None
    digests: dict[str, Digest]
    """For each thing that its scores rest on, by the name that a message gives it."""

    @classmethod
    def from_file(cls, path: Path) -> Self:
        path = path.resolve()
        with loaded(path) as problem:
            return cls.from_object(replace(problem, name=problem.name or path.stem), path)

    @classmethod
    def from_object(cls, problem: Problem, path: Path | None = None) -> Self:
        refuse_while_loading()
        _check_fields(problem)
        folder = Path(problem.folder or ".").resolve()
        seed = seed_program(problem.seed, folder, path)
        entry = problem.entry or (
            problem.seed.__name__ if callable(problem.seed) else only_entry(seed.source)
        )
        settings_in(seed.source, "the seed")
        needed = imports_of(seed.source, folder)
        files = [*_names(problem.files), *(module.name for module in needed.values() if module)]
        programs = [find_program(name, folder) for name in _names(problem.programs)]
        for name in files:
            if not os.path.isabs(name) and os.path.normpath(name).split(os.sep)[0] == os.pardir:
                raise InputError(
                    f"`files` names {name!r}, which is outside the problem's folder. Use its absolute path, "
                    "there and in the seed."
                )
            if not (folder / name).exists():
                raise InputError(f"`files` names {name!r}, but {folder / name} does not exist.")
        beside = imports_of(read_program(path), path.parent).values() if path else ()
        digests = {file.name: Digest.of_path(file) for file in (path, *beside) if file}
        digests |= {name: Digest.of_path(folder / name) for name in (*files, *programs)}
        if callable(
            problem.seed
        ):  # The values that it took along may differ each time, so the run keeps them.
            digests["the seed's function"] = Digest.of_source(
                textwrap.dedent(inspect.getsource(problem.seed))
            )
        else:
            digests["the seed"] = Digest.of_source(seed.source)
        scoring = _digest([entry, problem.minimise, problem.good_enough])
        digests["the way of scoring"] = Digest(scoring, scoring)
        changes: dict[str, Any] = {"files": tuple(dict.fromkeys(files)), "programs": tuple(programs)}
        if problem.score is not None:
            changes |= {"cases": _listed(problem.cases), "imports": (*_names(problem.imports), *needed)}
            changes["shown"] = (problem.shown,) if isinstance(problem.shown, str | int) else problem.shown
        name = problem.name or entry
        whole = replace(problem, seed=seed.source, entry=entry, name=name, folder=str(folder), **changes)
        return cls(whole, seed, path, digests)

    def setup(self, options: OwnOptions, rng: np.random.Generator, whole: bool) -> Setup:
        problem = self.problem
        facts: dict[str, Any] = {
            "name": problem.name,
            "seed": problem.seed,
            "path": self.path and str(self.path),
            "marks": {name: tuple(digest) for name, digest in self.digests.items()},
        }
        self._check_hidden(self.path, options.cases)
        if problem.score is None:
            if options.cases is not None:
                raise InputError(
                    f"{problem.name} has a `judge` and cases of its own form, so leave out --cases."
                )
            return Setup(None, facts)
        signature = Signature.of(problem.seed, problem.entry)
        if problem.cases == [] and options.cases is None and takes(problem.score, 1):
            if signature.required:
                raise InputError(
                    f"With no `cases`, the seed is called with no arguments, but {problem.entry} takes "
                    f"`{signature.required[0]}`. Give that a default, or give the problem cases."
                )
            return Setup(Splits([{}], [{}], [{}]), facts | {"one instance": True})
        cases: Any
        if options.cases is not None:
            cases, facts["notes"] = own_cases.read_cases(options.cases, signature, self._example)
        else:
            cases = self._plain_cases()
            facts["cases mark"] = _digest(cases)
        if not isinstance(cases, Splits):
            all_tested = whole and options.cases is not None
            cases = Splits([], [], cases) if all_tested else own_cases.split(cases, rng)
        for part in cases:
            for case in part:
                signature.call(case)
        return Setup(cases, facts)

    def check_unchanged(self, setup: Setup) -> None:
        if self.path is None and self.problem.name != setup.facts["name"]:
            raise InputError(f"This is not the problem {setup.facts['name']!r} that the run began with.")
        for name, digest in self.digests.items():
            if not digest.matches(setup.facts["marks"].get(name, digest)):
                raise _changed(name)
        if "cases mark" in setup.facts and _digest(self._plain_cases()) != setup.facts["cases mark"]:
            logging.getLogger("numsearch").warning(
                "The problem now gives other cases than when the run began. The run keeps those it stored."
            )

    def assemble(self, setup: Setup) -> Problem:
        problem = replace(self.problem, seed=setup.facts.get("seed", self.problem.seed))
        if problem.score is None:
            return problem if setup.cases is None else replace(problem, cases=setup.cases)
        assert setup.cases is not None
        alone = setup.facts.get("one instance", False)
        cases = Splits(*(own_cases.restored(list(part), self._example) for part in setup.cases))
        remarks = (*setup.facts.get("notes", ()), remark(problem, alone))
        judge = (InstanceJudge if alone else CaseJudge)(problem, self.seed.places, remarks)
        return replace(
            problem,
            cases=cases,
            judge=judge,
            rules=problem.rules or GeneralRules(judge.grader.timed, problem.tuning > 0),
            brief=brief(problem, judge, cases.train),
            imports=tuple(dict.fromkeys((*problem.imports, *_packages_of(setup.cases)))),
            few_cases=problem.few_cases or own_cases.few,
            kind=_kind(problem, judge, cases),
        )

    @property
    def _example(self) -> Any:
        cases = self.problem.cases
        return next(iter(cases.train if isinstance(cases, Splits) else cases), None)

    def _plain_cases(self) -> Any:
        cases = self.problem.cases
        return (
            Splits(*map(own_cases.made_plain, cases))
            if isinstance(cases, Splits)
            else own_cases.made_plain(cases)
        )

    def _check_hidden(self, *secrets: Path | str | None) -> None:
        for secret in filter(None, secrets):
            for name in self.problem.files:
                if Path(secret).resolve().is_relative_to(Path(self.problem.folder, name).resolve()):
                    raise InputError(
                        f"A program may read {name}, and so could read the answers in {secret}. Declare, or "
                        "import in the seed, only files that hold no answers."
                    )


def _kind(problem: Problem, judge: CaseJudge, cases: Splits) -> Kind:
    kind = problem.kind
    if judge.grader.timed:
        kind = replace(
            kind,
            library=(*kind.library, *LIBRARY),
            offered=kind.offered or kind.library,
            warm_calls=(*kind.warm_calls, *precompilations(problem.seed)),
        )
    if isinstance(judge, InstanceJudge):
        return replace(
            kind,
            domain=kind.domain or f"the one instance of the problem {problem.name}",
            held_out=False,
            counts_regressions=False,
            judge_both=judge.both,
            attachments=attachments,
        )
    return replace(
        kind,
        domain=kind.domain or f"{len(cases.test)} cases of the problem {problem.name}",
        picture=kind.picture or draw_scores,
    )


def _packages_of(value: Any) -> Iterator[str]:
    """Those that a program must be able to import, to be handed these cases."""
    if isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _packages_of(item)
    elif (package := type(value).__module__.partition(".")[0]) in ("pandas", "scipy"):
        yield package


def find_file(setup: Setup, run_folder: Path) -> Path:
    """A run's problem file: where it was or, if the project has moved, in a folder that holds the run."""
    if setup.facts["path"] is None:
        raise InputError(
            f"The problem {setup.facts['name']!r} came from Python: use resume(folder, problem=...)."
        )
    was = Path(setup.facts["path"])
    near = (folder / was.name for folder in (run_folder / was.name).resolve().parents)
    found = [path for path in (was, *near, Path(was.name)) if path.is_file()]
    if not found:
        raise InputError(f"The run's problem file {was} is gone. Put it back, or beside {run_folder}.")
    for path in found:
        if Digest.of_path(path).matches(setup.facts["marks"][was.name]):  # No other file is ever run.
            return path
    raise _changed(str(found[0]))


def _changed(name: str) -> InputError:
    return InputError(
        f"The problem has changed since the run began: {name} is different, so new scores would not compare "
        "with the old. Restore it, or start a new run; --start can begin that from this run's solver.py."
    )


def _check_fields(problem: Problem) -> None:
    if (problem.score is None) == (problem.judge is None):
        raise InputError(
            "A problem needs `score`, a function of (answer, case), or else a `judge`; not both."
        )
    if problem.score is None and not isinstance(problem.cases, Splits):
        raise InputError("With a `judge`, give the cases as numsearch.Splits(train, validation, test).")
    wanted = {
        "minimise": (bool, "True or False"),
        "tuning": (numbers.Integral, "a whole number"),
        "good_enough": (numbers.Real | None, "a number"),
        "name": (str, "text"),
        "entry": (str, "text"),
        "brief": (str, "text"),
        "shown": (str | int | list | tuple, "a list of the names, or positions, of fields"),
    }
    for name, (kind, words) in wanted.items():
        if not isinstance(getattr(problem, name), kind):
            raise InputError(f"The problem's `{name}` must be {words}, not {getattr(problem, name)!r}.")
    if problem.governance is not None and not hasattr(problem.governance, "review"):
        raise InputError(f"`governance` must be a numsearch.Governance, not {problem.governance!r}.")


def _names(given: Any) -> list[str]:
    return [str(name) for name in ([given] if isinstance(given, str | os.PathLike) else given)]


def _listed(cases: Any) -> Any:
    if not isinstance(cases, Splits):
        return own_cases.as_list(cases)
    splits = Splits(*map(own_cases.as_list, cases))
    if not all(splits):
        raise InputError("Each of the three splits needs at least one case.")
    return splits


def _digest(value: Any) -> bytes:
    return hashlib.sha256(plain.encode(value)).digest()
