"""The exported file beside the baseline, on cases that the search never saw."""

import textwrap
from dataclasses import dataclass
from typing import Any, Self

from numsearch import __version__
from numsearch.core import Failure, Measurement, Problem, Record
from numsearch.engine.packing import to_plain
from numsearch.programs.linking import inline

SIGNATURE = "# Written by numsearch"


def standalone(problem: Problem, record: Record) -> str:
    """A node's program as a file that needs no numsearch, still without its header."""
    return inline(problem.kind.package(record) if problem.kind.package else record.source)


@dataclass(frozen=True)
class Verdict:
    baseline: Measurement
    winner: Measurement | Failure

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """The closing table as text: the figure's label, the baseline's value and the winner's."""
        sides = [{} if isinstance(m, Failure) else _figures(m) for m in (self.baseline, self.winner)]
        labels = dict.fromkeys(label for side in sides for label in side)
        return [(label, _shown(sides[0].get(label)), _shown(sides[1].get(label))) for label in labels]

    @property
    def remarks(self) -> tuple[str, ...]:
        if isinstance(self.winner, Failure):
            return (f"It failed on the test cases ({self.winner.kind}): {self.winner.detail}",)
        return self.winner.remarks

    def to_plain(self) -> dict[str, Any]:
        return {"baseline": to_plain(self.baseline), "winner": to_plain(self.winner)}

    @classmethod
    def from_plain(cls, data: dict[str, Any]) -> Self:
        winner = data["winner"]
        return cls(
            Measurement(**data["baseline"]), Failure(**winner) if "kind" in winner else Measurement(**winner)
        )


def header(problem: Problem, verdict: Verdict | None) -> str:
    """Comments that say what the file replaces, where it was tested and with what result."""
    lines = _wrapped(
        f"`{problem.kind.exported or problem.entry}` in this file replaces {problem.kind.replaces}."
    )
    if verdict is None:
        lines += _wrapped("It has not been tested yet: `numsearch export` tests it and writes it again.")
    else:
        domain = f": {problem.kind.domain}" if problem.kind.domain else ""
        lines += _wrapped(f"It was tested on cases that the search never saw{domain}.")
        rows = [tuple(map(_one_line, row)) for row in [("", "baseline", "this file"), *verdict.rows]]
        widths = [max(len(row[column]) for row in rows) for column in range(3)]
        lines += ["", *(f"  {a:<{widths[0]}}  {b:>{widths[1]}}  {c:>{widths[2]}}" for a, b, c in rows)]
        for remark in verdict.remarks:
            lines += ["", *_wrapped(remark)]
    # The second line stays blank, because Python would take "coding:" there as the file's encoding.
    return "\n".join([f"{SIGNATURE} {__version__}.", "#", *(f"# {line}".rstrip() for line in lines)]) + "\n\n"


def _figures(measured: Measurement) -> dict[str, float | str]:
    return {**(measured.figures or {"score": measured.score}), "regressions": measured.regressions}


def _shown(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def _one_line(text: str) -> str:
    """Text that cannot leave a comment."""
    return "".join(character if character.isprintable() else " " for character in text)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(_one_line(text), 100, break_on_hyphens=False)
