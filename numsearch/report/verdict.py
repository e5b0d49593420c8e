"""What may be claimed of one file, as data. The terminal, summary, header and page only show it."""

import io
import math
import pickle
from dataclasses import dataclass
from typing import Any, Literal, Self

from numsearch.core import Failure, Measurement, Problem
from numsearch.core.problem import shown_score
from numsearch.engine.packing import to_plain

_CASES = {
    "none": "cases that the search never saw",
    "some": "the test cases, some of which the search also used",
    "all": "the cases that the search used, since nothing was held out",
}


@dataclass(frozen=True)
class Subject:
    """All that is said of the problem. The store keeps it, so that no stored code must run to say it."""

    problem: str
    title: str
    entry: str = ""
    replaces: str = "the seed program"
    domain: str = ""
    seen: Literal["none", "some", "all"] = "none"
    """How many of the test cases the search has too."""
    counts_regressions: bool = True
    minimise: bool = False
    file_name: str = "solver.py"
    command: str = ""
    """How to use an export that is no module, with {} for its path."""

    @classmethod
    def of(cls, problem: Problem) -> Self:
        kind, language = problem.kind, problem.kind.language
        train, validation, test = map(_distinct, problem.cases)
        repeated = test & (train | validation)
        return cls(
            problem.name,
            kind.title or problem.name,
            kind.exported or problem.entry,
            kind.replaces,
            kind.domain,
            "all" if not kind.held_out or repeated == test else "some" if repeated else "none",
            kind.counts_regressions,
            problem.minimise,
            *((language.file_name, language.usage) if language else ()),
        )

    @property
    def cases(self) -> str:
        return _CASES[self.seen]

    @property
    def better(self) -> str:
        return "lower" if self.minimise else "higher"

    def shown(self, score: float | None) -> str:
        return shown_score(score, self.minimise) or "failed"


@dataclass(frozen=True)
class Verdict:
    subject: Subject
    baseline: Measurement
    winner: Measurement | Failure

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """The closing table as text: the figure's label, the baseline's value and the winner's."""
        sides = [{} if isinstance(m, Failure) else self._figures(m) for m in (self.baseline, self.winner)]
        labels = dict.fromkeys(label for side in sides for label in side)
        return [(label, *_told_apart(sides[0].get(label), sides[1].get(label))) for label in labels]

    @property
    def regressions(self) -> int | None:
        counted = self.subject.counts_regressions
        return int(self.winner.regressions) if counted and isinstance(self.winner, Measurement) else None

    @property
    def shortfall(self) -> str:
        """How the test fails to show a gain, or "" if it shows one."""
        if isinstance(self.winner, Failure):
            return "fails on the test cases"
        gain = self.winner.score - self.baseline.score
        if abs(gain) <= self.winner.noise:
            return "does no better than the baseline on the test cases" + ", within the noise" * bool(gain)
        return "scores below the baseline on the test cases" if gain < 0 else ""

    @property
    def remarks(self) -> tuple[str, ...]:
        if isinstance(self.winner, Failure):
            return (f"It failed on the test cases ({self.winner.kind}): {self.winner.detail}",)
        return tuple(self.winner.remarks)

    @property
    def summary(self) -> dict[str, Any]:
        """As strict JSON, in which a figure that is not finite is text."""
        return {"baseline": self._summarised(self.baseline), "winner": self._summarised(self.winner)}

    def to_plain(self) -> dict[str, Any]:
        return {"baseline": to_plain(self.baseline), "winner": to_plain(self.winner)}

    @classmethod
    def from_plain(cls, subject: Subject, data: dict[str, Any]) -> Self:
        winner = Failure(**data["winner"]) if "kind" in data["winner"] else Measurement(**data["winner"])
        return cls(subject, Measurement(**data["baseline"]), winner)

    def _figures(self, measured: Measurement) -> dict[str, float | str]:
        counted = {"regressions": measured.regressions} if self.subject.counts_regressions else {}
        return {**(measured.figures or {"score": measured.score}), **counted}

    def _summarised(self, measured: Measurement | Failure) -> dict[str, Any]:
        if isinstance(measured, Failure):
            return {"score": None, "failure": measured.kind, "detail": measured.detail}
        return {
            "score": float(measured.score),
            "failure": None,
            "regressions": int(measured.regressions) if self.subject.counts_regressions else None,
            "figures": {label: _json_figure(value) for label, value in measured.figures.items()},
        }


def _distinct(cases: Any) -> set[bytes]:
    """Something that is equal for equal cases. A split that is no list of cases counts as one."""

    def mark(case: Any) -> bytes:
        pickler = pickle.Pickler(written := io.BytesIO())
        pickler.fast = True  # Or a value that stands twice would be written otherwise than its copy.
        try:
            pickler.dump(case)
        except (pickle.PicklingError, TypeError, AttributeError, ValueError):  # Such as a local function.
            return repr(case).encode(errors="replace")
        return written.getvalue()

    return set(map(mark, cases if isinstance(cases, list | tuple | range) else [cases]))


def _told_apart(*values: float | str | None) -> tuple[str, str]:
    """Four digits, or as many as show a difference."""
    for digits in (4, 7, 10):
        first, second = (_shown(value, digits) for value in values)
        if first != second:
            return first, second
    return _shown(values[0], 4), _shown(values[1], 4)


def _shown(value: float | str | None, digits: int) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e9 else f"{value:.{digits}g}"


def _json_figure(value: Any) -> float | str:
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, str) or math.isfinite(value) else str(value)
