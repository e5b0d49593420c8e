"""Writes the prompts, from templates that a user can replace.

The system message is the same for a whole run, so that providers can cache it. Of a measurement, a template
is given only the score and the training feedback, so no template can leak other cases.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

import numsearch
from numsearch.core import Failure, InputError, Node, Problem, Proposal, Record, suggestion
from numsearch.proposers.model.library import describe_library
from numsearch.proposers.model.settings import ModelSettings

BUILT_IN = Path(numsearch.__file__).with_name("model") / "templates"
_NAMES = ("system.md", "rewrite.md", "repair.md")
_TRIED_SHOWN = 12
_LONGEST_FEEDBACK = 6000
# From about a thousand tokens, repeating a program costs more than the edits that a model gets wrong.
_LONG_PROGRAM = 4000


class Prompts:
    def __init__(self, problem: Problem, settings: ModelSettings) -> None:
        """Raises `InputError` for a faulty template."""
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(
                [*_own_folder(settings.templates), BUILT_IN], encoding="utf-8-sig"
            ),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            auto_reload=False,
        )
        self._templates.filters["fenced"] = _fenced
        self._run = {
            "brief": problem.brief.strip(),
            "entry": problem.entry,
            "imports": problem.imports,
            "library": describe_library(problem.kind.library),
            "hint": (settings.hint or "").strip(),
        }
        self.system = self._render("system.md")
        failure = Failure("error", "")
        example = Record(0, (), Proposal(problem.seed), failure)
        self.rewrite([example, example], [example.node])
        self.repair(problem.seed, failure)

    def rewrite(self, parents: Sequence[Record], tried: Sequence[Node]) -> str:
        parent, *others = map(_program, parents)
        attempts = [
            {
                "change": node.change,
                "score": _shown(node.score),
                "failure": node.failure,
                "refusal": node.refusal,
            }
            for node in tried[-_TRIED_SHOWN:]
        ]
        return self._render("rewrite.md", parent=parent, other=others[0] if others else None, tried=attempts)

    def repair(self, source: str, failure: Failure) -> str:
        return self._render("repair.md", program=_program(Record(0, (), Proposal(source), failure)))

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


def _program(record: Record) -> Mapping[str, Any]:
    outcome = record.outcome
    feedback = (outcome.detail if isinstance(outcome, Failure) else outcome.train.feedback).strip()
    if len(feedback) > _LONGEST_FEEDBACK:
        feedback = f"{feedback[: _LONGEST_FEEDBACK // 2]}\n...\n{feedback[-_LONGEST_FEEDBACK // 2 :]}"
    return {
        "source": record.source,
        "long": len(record.source) > _LONG_PROGRAM,
        "score": _shown(record.node.score),
        "failure": record.node.failure,
        "feedback": feedback,
    }


def _shown(score: float | None) -> str | None:
    return None if score is None else f"{score:.6g}"


def _fenced(text: str, language: str = "") -> str:
    """A block whose fence is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
