"""From the `Problem` that a user wrote to one that the engine can run."""

import ast
import hashlib
import logging
import numbers
import os
import textwrap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from numsearch.core import InputError, Problem, Splits
from numsearch.problems import Setup
from numsearch.problems.own import OwnOptions
from numsearch.problems.own import cases as own_cases
from numsearch.problems.own.cases import Signature
from numsearch.problems.own.extract import Seed, program_of
from numsearch.problems.own.judge import CaseJudge, draw_scores
from numsearch.problems.own.marks import Mark
from numsearch.problems.own.rules import GeneralRules
from numsearch.problems.own.sources import find_program, imports_of, loaded, refuse_while_loading
from numsearch.problems.rewrites import LIBRARY
from numsearch.problems.speedup.rules import precompilations
from numsearch.programs.source import parse, read_program
from numsearch.sandbox import plain

_HIGHER = "Higher scores are better. If yours is an error, give the problem minimise=True."


@dataclass(frozen=True)
class OwnProblem:
    """A user's problem, checked, with its seed as text and its files found."""

    problem: Problem
    seed: Seed
    path: Path | None
    marks: dict[str, Mark]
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
        seed = _seed(problem.seed, folder, path)
        entry = problem.entry or (
            problem.seed.__name__ if callable(problem.seed) else _only_entry(seed.source)
        )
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
        marks = {file.name: Mark.of_path(file) for file in (path, *beside) if file}
        marks |= {name: Mark.of_path(folder / name) for name in (*files, *programs)}
        marks["the seed"] = Mark.of_source(seed.source)
        scoring = _digest([entry, problem.minimise, problem.good_enough])
        marks["the way of scoring"] = Mark(scoring, scoring)
        changes: dict[str, Any] = {"files": tuple(dict.fromkeys(files)), "programs": tuple(programs)}
        if problem.score is not None:
            changes |= {"cases": _listed(problem.cases), "imports": (*_names(problem.imports), *needed)}
        name = problem.name or entry
        whole = replace(problem, seed=seed.source, entry=entry, name=name, folder=str(folder), **changes)
        return cls(whole, seed, path, marks)

    def setup(self, options: OwnOptions, rng: np.random.Generator, whole: bool) -> Setup:
        problem = self.problem
        facts: dict[str, Any] = {
            "name": problem.name,
            "path": self.path and str(self.path),
            "marks": {name: tuple(mark) for name, mark in self.marks.items()},
        }
        self._check_hidden(self.path, options.cases)
        if problem.score is None:
            if options.cases is not None:
                raise InputError(
                    f"{problem.name} has a `judge` and cases of its own form, so leave out --cases."
                )
            return Setup(None, facts)
        signature = Signature.of(problem.seed, problem.entry)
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
        for name, mark in self.marks.items():
            if not mark.matches(setup.facts["marks"].get(name, mark)):
                raise _changed(name)
        if "cases mark" in setup.facts and _digest(self._plain_cases()) != setup.facts["cases mark"]:
            logging.getLogger("numsearch").warning(
                "The problem now gives other cases than when the run began. The run keeps those it stored."
            )

    def assemble(self, setup: Setup) -> Problem:
        problem = self.problem
        if problem.score is None:
            return problem if setup.cases is None else replace(problem, cases=setup.cases)
        assert setup.cases is not None
        cases = Splits(*(own_cases.restored(list(part), self._example) for part in setup.cases))
        judge = CaseJudge(problem, self.seed, (*setup.facts.get("notes", ()), *self._remarks()))
        better = "lower" if problem.minimise else "higher"
        contract = (
            f"Define `{problem.entry}` with the seed's parameters. It is called once for each case, "
            f"and must return the same kind of answer. The mean score counts; {better} is better."
        )
        kind = problem.kind
        timing = "The score also depends on the program's running time." * judge.timed
        return replace(
            problem,
            cases=cases,
            judge=judge,
            rules=problem.rules or GeneralRules(judge.timed, problem.tuning > 0),
            brief="\n\n".join(filter(None, (problem.brief, contract, timing))),
            imports=tuple(dict.fromkeys(problem.imports)),
            few_cases=problem.few_cases or own_cases.few,
            kind=replace(
                kind,
                library=(*kind.library, *LIBRARY * judge.timed),
                warm_calls=(*kind.warm_calls, *(precompilations(problem.seed) if judge.timed else ())),
                picture=kind.picture or draw_scores,
                domain=kind.domain or f"{len(cases.test)} cases of the problem {problem.name}",
            ),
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

    def _remarks(self) -> list[str]:
        problem = self.problem
        remarks = ["Lower scores are better." if problem.minimise else _HIGHER]
        if problem.good_enough is None:
            remarks.append("A regression is a case that scores worse than with the seed.")
        if needs := (*problem.files, *problem.programs):
            remarks.append(f"Like the seed, it needs {', '.join(needs)}.")
        return [" ".join(remarks)] if remarks else []

    def _check_hidden(self, *secrets: Path | str | None) -> None:
        for secret in filter(None, secrets):
            for name in self.problem.files:
                if Path(secret).resolve().is_relative_to(Path(self.problem.folder, name).resolve()):
                    raise InputError(
                        f"A program may read {name}, and so could read the answers in {secret}. Declare, or "
                        "import in the seed, only files that hold no answers."
                    )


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
        if Mark.of_path(path).matches(setup.facts["marks"][was.name]):  # No other file is ever run.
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
    }
    for name, (kind, words) in wanted.items():
        if not isinstance(getattr(problem, name), kind):
            raise InputError(f"The problem's `{name}` must be {words}, not {getattr(problem, name)!r}.")
    if problem.governance is not None and not hasattr(problem.governance, "review"):
        raise InputError(f"`governance` must be a numsearch.Governance, not {problem.governance!r}.")


def _seed(given: Any, folder: Path, problem_file: Path | None) -> Seed:
    if callable(given):
        return program_of(given)
    home = problem_file
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and given.endswith(".py") and "\n" not in given
    ):
        source, home = read_program(folder / given), folder / given
    elif isinstance(given, str):
        source = textwrap.dedent(given) if given.lstrip("\n")[:1].isspace() else given
    else:
        raise InputError(
            f"The seed must be a function, Python source or the path of a .py file, not {given!r}."
        )
    seed = Seed(source, _places(source, home) if home else {})
    try:
        parse(source)
    except SyntaxError as error:
        file, line = seed.places.get(error.lineno or 1, ("the seed", error.lineno))
        raise InputError(f'The seed is not valid Python: File "{file}", line {line}: {error.msg}.') from error
    return seed


def _places(source: str, file: Path) -> dict[int, tuple[str, int]]:
    """Where the source stands in a file, as the whole of it or inside quotes."""
    lines, text = [line.strip() for line in source.split("\n")], read_program(file).split("\n")
    for above in range(len(text)):
        if all(line in "".join(text[above + n : above + n + 1]) for n, line in enumerate(lines)):
            return {n: (str(file), above + n) for n in range(1, len(lines) + 1)}
    return {}


def _only_entry(source: str) -> str:
    """The one function that nothing else in the program uses."""
    body = parse(source).body
    defined = [s for s in body if isinstance(s, ast.FunctionDef) and not s.name.startswith("_")]
    free = [
        function.name
        for function in defined
        if not any(
            isinstance(node, ast.Name) and node.id == function.name
            for other in body
            if other is not function and not isinstance(other, ast.If)
            for node in ast.walk(other)
        )
    ]
    if len(free) != 1:
        has = (
            f"the functions {', '.join(function.name for function in defined)}" if defined else "no function"
        )
        raise InputError(f'The seed defines {has}. Say which one to call, with entry="NAME".')
    return free[0]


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
