"""What a finished run hands back."""

import html
import keyword
import os
import shlex
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from numsearch.report.conclusion import Conclusion


@dataclass(frozen=True, repr=False)
class Result(Conclusion):
    """Public are `folder`, `solver`, `best`, `improved`, `attempts`, `summary` and `import_line`."""

    folder: Path

    @property
    def solver(self) -> Path:
        return self.folder / self.verdict.subject.file_name

    @property
    def import_line(self) -> str:
        """Python that imports the solver from the working directory, or the command that uses the export."""
        folder = self.folder.resolve()
        return self._usage(folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder)

    @property
    def shared_import_line(self) -> str:
        """The same with no absolute path: from the run's own folder, if that lies elsewhere."""
        return self.import_line if self.folder.resolve().is_relative_to(Path.cwd()) else self._usage(Path())

    @property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        subject = self.verdict.subject
        return {
            "problem": subject.problem,
            "title": subject.title,
            "outcome": self.outcome,
            "best": self.best,
            "improved": self.improved,
            "passed_over": [{"node": node, "failure": why.kind} for node, why in self.passed_over],
            "attempts": self.attempts,
            "seconds": round(self.seconds, 3),
            "stopped": self.stopped,
            "spend": asdict(self.spend),
            "tested_on": subject.cases,
            "test": self.verdict.summary,
            "remarks": list(self.remarks),
            "import_line": self.shared_import_line,
        }

    def _usage(self, folder: Path) -> str:
        subject = self.verdict.subject
        if subject.command:
            return subject.command.replace("{}", shlex.quote(os.fspath(folder / subject.file_name)))
        if all(part.isidentifier() and not keyword.iskeyword(part) for part in folder.parts):
            return f"from {'.'.join((*folder.parts, 'solver'))} import {subject.entry}"
        return f"import sys; sys.path.insert(0, {os.fspath(folder)!r}); from solver import {subject.entry}"

    def __repr__(self) -> str:
        rows = [("", "baseline", "export"), *self.verdict.rows]
        width = max(len(row[0]) for row in rows)
        table = (f"{label:<{width}}  {baseline:>12}  {winner:>12}" for label, baseline, winner in rows)
        return "\n".join([self.headline, *table, *self.remarks, self.import_line])

    def _repr_html_(self) -> str:
        def row(cells: tuple[str, ...], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        heading = row((f"on {self.verdict.subject.cases}", "baseline", "export"), "th")
        table = heading + "".join(row(cells, "td") for cells in self.verdict.rows)
        remarks = "".join(f"<p>{html.escape(remark)}</p>" for remark in self.remarks)
        code = f"<pre>{html.escape(self.import_line)}</pre>"
        return f"<p>{html.escape(self.headline)}</p><table>{table}</table>{remarks}{code}"
