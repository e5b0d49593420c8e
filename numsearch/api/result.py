"""What a finished run hands back."""

import html
import keyword
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from numsearch.core import Failure, Spend
from numsearch.engine.packing import to_plain
from numsearch.engine.store import Store
from numsearch.report.verdict import Verdict


@dataclass(frozen=True, repr=False)
class Result:
    """Public are `folder`, `solver`, `best`, `improved`, `attempts`, `summary` and `import_line`."""

    folder: Path
    problem: str
    entry: str
    best: int
    """The id of the leading node."""
    improved: bool
    """If not, `solver` holds the baseline."""
    attempts: int
    seconds: float
    stopped: str
    """Why the search ended."""
    spend: Spend
    verdict: Verdict
    notes: tuple[str, ...] = ()
    solver_digest: bytes = b""
    """Of the file that `verdict` is about."""

    @classmethod
    def stored(cls, store: Store) -> Self | None:
        """How the run last ended, if it has."""
        data = store.fact("result")
        if data is None:
            return None
        return cls(
            store.folder,
            **data | {"spend": Spend(**data["spend"]), "verdict": Verdict.from_plain(data["verdict"])},
        )

    def save(self, store: Store) -> None:
        data = {name: value for name, value in vars(self).items() if name != "folder"}
        store.note(result=data | {"spend": to_plain(self.spend), "verdict": self.verdict.to_plain()})

    @property
    def solver(self) -> Path:
        return self.folder / "solver.py"

    @property
    def import_line(self) -> str:
        """Python that imports the solver from the working directory."""
        folder = self.folder.resolve()
        if folder.is_relative_to(Path.cwd()):
            parts = (*folder.relative_to(Path.cwd()).parts, "solver")
            if all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
                return f"from {'.'.join(parts)} import {self.entry}"
        return f"import sys; sys.path.insert(0, {os.fspath(folder)!r}); from solver import {self.entry}"

    @property
    def headline(self) -> str:
        outcome = f"Node {self.best} won" if self.improved else "Nothing beat the baseline, so it is exported"
        attempts = f"{self.attempts} attempt{'s' * (self.attempts != 1)}"
        return f"{outcome}. {attempts} in {self.seconds:.0f} s; {self.stopped}."

    @property
    def remarks(self) -> tuple[str, ...]:
        return (*self.notes, *self.verdict.remarks)

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return {
            "problem": self.problem,
            "best": self.best,
            "improved": self.improved,
            "attempts": self.attempts,
            "seconds": round(self.seconds, 3),
            "stopped": self.stopped,
            "spend": to_plain(self.spend),
            "test": summarise(self.verdict),
            "remarks": list(self.remarks),
            "import_line": self.import_line,
        }

    def __repr__(self) -> str:
        rows = [("", "baseline", "winner"), *self.verdict.rows]
        width = max(len(row[0]) for row in rows)
        table = (f"{label:<{width}}  {baseline:>12}  {winner:>12}" for label, baseline, winner in rows)
        return "\n".join([self.headline, *table, *self.remarks, self.import_line])

    def _repr_html_(self) -> str:
        def row(cells: tuple[str, ...], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        table = row(("on unseen cases", "baseline", "winner"), "th") + "".join(
            row(r, "td") for r in self.verdict.rows
        )
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks)
        code = f"<pre>{html.escape(self.import_line)}</pre>"
        return f"<p>{html.escape(self.headline)}</p><table>{table}</table>{remarks}{code}"


def summarise(verdict: Verdict) -> dict[str, Any]:
    """A verdict as strict JSON, in which a figure that is not finite is text."""
    summary: dict[str, Any] = {}
    for side, measured in (("baseline", verdict.baseline), ("winner", verdict.winner)):
        if isinstance(measured, Failure):
            summary[side] = {"score": None, "failure": measured.kind, "detail": measured.detail}
        else:
            figures = {label: _json_figure(value) for label, value in measured.figures.items()}
            summary[side] = {
                "score": float(measured.score),
                "failure": None,
                "regressions": int(measured.regressions),
                "figures": figures,
            }
    return summary


def _json_figure(value: Any) -> float | str:
    value = value.item() if hasattr(value, "item") else value
    return value if isinstance(value, str) or abs(value) < float("inf") else str(value)
