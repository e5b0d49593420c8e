"""Opens a run of any format as one of today's. The file itself changes only when the run is next written."""

import contextlib
import hashlib
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

from numsearch.api.recipe import Recipe
from numsearch.core import Measurement
from numsearch.engine.store import Store
from numsearch.report.picture import Picture, draw
from numsearch.report.verdict import Subject, Verdict

_FAILED_LEADER = re.compile(
    r"Node (\d+) led the search\. It failed on the test cases \((\w+)\): (.*)", re.DOTALL
)


def open_run(folder: Path, *, write: bool = False) -> Store:
    with contextlib.ExitStack() as opened:
        store = opened.enter_context(Store(folder, write=write))
        if store.format == 1:
            store.upgrade(_from_format_1(store))
        opened.pop_all()
    return store


def _from_format_1(store: Store) -> dict[str, Any]:
    """It kept only a hash of the export, and took the rest from the problem.

    Building a built-in problem runs no stored code. Building the user's own would, so that is left out.
    """
    name, result = store.fact("problem"), store.fact("result")
    problem = Recipe.stored(store).assemble() if store.fact("recipe")["listing"] else None
    subject = Subject.of(problem) if problem else Subject(name, name, result["entry"] if result else "")
    if result is None:
        return {"subject": asdict(subject)}
    verdict, picture = Verdict.from_plain(subject, result["verdict"]), None
    if problem is None:
        picture = Picture(fault="this run did not store it. `numsearch resume` draws it again.")
    elif problem.kind.picture and isinstance(verdict.winner, Measurement):
        picture = draw(problem.kind.picture, verdict.baseline, verdict.winner)
    node = -1 if store.fact("baseline") and not result["improved"] else result["best"]
    text = _text_with(result["solver_digest"], store.folder)
    failed = filter(None, map(_FAILED_LEADER.match, result["notes"]))
    conclusion = {name: result[name] for name in ("improved", "attempts", "seconds", "stopped", "spend")} | {
        "export": node,
        "passed_over": [(int(found[1]), found[2], found[3]) for found in failed],
        "picture": picture and asdict(picture),
    }
    exports = [{"node": node, "text": text, "attachments": {}, "verdict": result["verdict"]}]
    return {"subject": asdict(subject), "conclusion": conclusion, "exports": exports}


def _text_with(digest: bytes, folder: Path) -> str | None:
    contents = (file.read_bytes() for file in folder.glob("solver*.py") if file.is_file())
    return next((data.decode() for data in contents if hashlib.sha256(data).digest() == digest), None)
