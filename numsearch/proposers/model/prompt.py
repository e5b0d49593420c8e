"""Writes the prompts, from templates that a user can replace.

The system message is the same for a whole run, so that providers can cache it. Of a measurement, a template
is given only the score and the training feedback, so no template can leak other cases.
"""

import contextlib
import re
import sys
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from random import Random
from typing import Any

import jinja2

import numsearch
from numsearch.core import Attempt, Failure, InputError, Problem, Proposal, Record, suggestion
from numsearch.core.options import parse
from numsearch.core.problem import shown_score
from numsearch.programs.blocks import blocks
from numsearch.programs.files import split_files
from numsearch.proposers.model.history import history_of
from numsearch.proposers.model.library import describe_imported, describe_library
from numsearch.proposers.model.settings import ModelSettings

BUILT_IN = Path(numsearch.__file__).with_name("model") / "templates"
_NAMES = ("system.md", "task.md", "rewrite.md", "situation.md", "repair.md")
_LONGEST_FEEDBACK = 6000
# From about a thousand tokens, repeating a program costs more than the edits that a model gets wrong.
_LONG_PROGRAM = 4000


class Prompts:
    """`task` and `situation` say nothing of a reply's form, so they also serve `numsearch ask`."""

    def __init__(self, problem: Problem, settings: Mapping[str, Any]) -> None:
        """`settings` are all those of the run. Raises `InputError` for a faulty template."""
        model, kind = parse(ModelSettings, settings), problem.kind
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader([*_own_folder(model.templates), BUILT_IN], encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            auto_reload=False,
        )
        self._templates.filters["fenced"] = _fenced
        allowed = [module for module in kind.library if module not in kind.withheld]
        offered = tuple(module for module in allowed if kind.offered is None or module in kind.offered)
        self._not_offered = set(allowed).difference(offered)
        self._minimise = problem.minimise
        self._run: dict[str, Any] = {
            "better": "lower" if problem.minimise else "higher",
            "brief": problem.brief.strip(),
            "entry": problem.entry,
            "imports": problem.imports,
            "versions": _versions(problem.imports),
            "python": "{}.{}".format(*sys.version_info),
            "files": list(split_files(problem.seed)),
            "blocks": bool(blocks(problem.seed)),
            "held_out": kind.held_out and kind.language is None,
            "seconds": settings.get("candidate_timeout"),
            "megabytes": settings.get("memory"),
            "library": describe_library(offered),
            "hint": (model.hint or "").strip(),
        }
        self.task = self._run["task"] = self._render("task.md")
        self.system = self._render("system.md")
        failure = Failure("error", "")
        example = Record(0, (), Proposal(problem.seed), failure)
        self.rewrite(Attempt((example, example), (example.node,), Random(0), lambda _: True))
        self.repair(problem.seed, failure)

    def situation(self, attempt: Attempt) -> str:
        """The parent and its feedback, how the search stands, and what to aim for."""
        return self._render("situation.md", **self._variables(attempt))

    def rewrite(self, attempt: Attempt) -> str:
        variables = self._variables(attempt)
        return self._render("rewrite.md", situation=self._render("situation.md", **variables), **variables)

    def repair(self, source: str, failure: Failure) -> str:
        record = Record(0, (), Proposal(source), failure)
        return self._render("repair.md", program=_program(record, self._minimise))

    def _variables(self, attempt: Attempt) -> dict[str, Any]:
        parent, *others = (_program(record, self._minimise) for record in attempt.parents)
        used = (line for p in attempt.parents for line in describe_imported(p.source, self._not_offered))
        return {
            "parent": parent,
            "other": others[0] if others else None,
            "used": list(dict.fromkeys(used)),
            **history_of(attempt, self._minimise),
        }

    def _render(self, name: str, **values: Any) -> str:
        try:
            text = self._templates.get_template(name).render(self._run | values)
        except (jinja2.TemplateError, UnicodeError, OSError, TypeError) as error:
            raise InputError(
                f"The template {name} is faulty: {error}. Compare it with {BUILT_IN / name}."
            ) from error
        return text.strip().encode(errors="replace").decode()


def _own_folder(templates: str | None) -> list[Path]:
    if templates is None:
        return []
    folder = Path(templates)
    if not folder.is_dir():
        raise InputError(
            f"--templates must be a folder, and {folder} is not. Start from a copy of {BUILT_IN}."
        )
    if not any((folder / name).is_file() for name in _NAMES):
        nearest = next((path.name for path in sorted(folder.iterdir())), "")
        raise InputError(f"{folder} holds no template that numsearch reads. {suggestion(nearest, _NAMES)}")
    return [folder]


def _program(record: Record, minimise: bool) -> Mapping[str, Any]:
    outcome = record.outcome
    feedback = (outcome.detail if isinstance(outcome, Failure) else outcome.train.feedback).strip()
    if len(feedback) > _LONGEST_FEEDBACK:
        feedback = f"{feedback[: _LONGEST_FEEDBACK // 2]}\n...\n{feedback[-_LONGEST_FEEDBACK // 2 :]}"
    return {
        "source": record.source,
        "long": len(record.source) > _LONG_PROGRAM,
        "score": shown_score(record.node.score, minimise),
        "failure": record.node.failure,
        "feedback": feedback,
    }


def _versions(packages: Sequence[str]) -> dict[str, str]:
    versions = {}
    for name in packages:
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _fenced(text: str, language: str = "") -> str:
    """A block whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
