"""Recovery of known laws from their rows alone. Each law's result is a file, so a suite can be resumed."""

import json
import os
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from numsearch.api.discovery import discover
from numsearch.api.files import write_whole
from numsearch.core import InputError, suggestion
from numsearch.engine.budget import Budget
from numsearch.problems.symreg import SymregOptions
from numsearch.problems.symreg.laws import Law, disturbed, laws_of, official_laws
from numsearch.problems.symreg.pysr import require_pysr
from numsearch.scorers.symreg.recovery import recovery
from numsearch.seeds.symreg.expression import substituted
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

# How far a decimal constant may be off, without noise. With noise, as far as one row may be.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class Conditions:
    suite: str
    official: str | None
    noise: float
    irrelevant: int
    time: float
    iterations: int | None
    seed: int
    pysr: float | None


def run_suite(conditions: Conditions, only: Sequence[str], out: Path) -> Iterator[dict[str, Any]]:
    """Yields each law's result, from its file if it has one."""
    if conditions.pysr:
        require_pysr()
    tables = (
        {law.name: (law, rows) for law, *rows in official_laws(Path(conditions.official))}
        if conditions.official
        else {}
    )
    tables = tables or {law.name: (law, []) for law in laws_of(conditions.suite)}
    for name in only:
        if name not in tables:
            raise InputError(f"The suite has no law {name!r}. {suggestion(name, tables)}")
    _claim(out, conditions)
    for name in only or tables:
        path, (law, rows) = out / f"law-{name.replace(os.sep, '_')}.json", tables[name]
        if not path.exists():
            write_whole(path, json.dumps(_result(law, rows, conditions), indent=1) + "\n")
        yield _read(path)


def summary(conditions: Conditions, results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    totals = {
        "laws": len(results),
        "recovered": sum(result["recovered"] for result in results),
        "median_seconds": statistics.median(result["seconds"] for result in results),
    }
    if conditions.pysr:
        totals["recovered_by_pysr"] = sum(result["recovered_by_pysr"] for result in results)
    if conditions.suite.startswith("lsr-") or conditions.official:
        rows = "The rows are the official ones" if conditions.official else "The rows are regenerated"
        totals["caveat"] = f"{rows}, and the methods were developed with these equations in view."
    return {"conditions": asdict(conditions), **totals, "results": list(results)}


def _claim(out: Path, conditions: Conditions) -> None:
    """Results under different conditions must never be added up."""
    path = out / "conditions.json"
    if not path.exists():
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the folder {out}: {error.strerror}. Choose another --out."
            ) from error
        write_whole(path, json.dumps(asdict(conditions), indent=1) + "\n")
    before = _read(path)
    if changed := [
        f"--{name} {before.get(name)}" for name, now in asdict(conditions).items() if before.get(name) != now
    ]:
        raise InputError(f"{out} holds results for {', '.join(changed)}. Choose another --out.")


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged. Delete it, and run the suite again.") from error


def _result(law: Law, rows: Sequence[np.ndarray], conditions: Conditions) -> dict[str, Any]:
    rng = law.rng(conditions.seed)
    X, y = rows or law.sample(rng)
    X, y, places = disturbed(X, y, rng, conditions.noise, conditions.irrelevant)
    names = [f"idle{i}" for i in range(X.shape[1])]
    ranges = list(zip(X.min(axis=0).tolist(), X.max(axis=0).tolist(), strict=True))
    for place, (name, bounds) in zip(places, law.ranges.items(), strict=True):
        names[place], ranges[place] = name, bounds
    budget = Budget(conditions.iterations, processor_seconds=conditions.time)
    found = discover(Readings(X, y), budget, conditions.seed, SymregOptions(pysr=conditions.pysr))
    truth = substituted(parse(law.formula, 0, list(law.ranges)), list(places))
    rounding = max(_ROUNDING, conditions.noise)
    result: dict[str, Any] = {"name": law.name, "law": law.formula, "found": text_of(found.formula, names)}
    result |= asdict(recovery(found.formula, truth, ranges, rounding))
    if conditions.pysr:
        result["pysr"] = text_of(found.baseline, names)
        result |= {"recovered_by_pysr": recovery(found.baseline, truth, ranges, rounding).recovered}
    return result | {"seconds": round(found.processor_seconds, 3), "attempts": found.attempts}
