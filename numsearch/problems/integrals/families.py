"""The built-in cases: 38 classical integrals, and families whose parameters are drawn."""

import json
import math
from collections.abc import Mapping
from importlib import resources
from typing import Any, Literal

import numpy as np

from numsearch.problems.integrals.formulas import constant, parse
from numsearch.scorers.integrals.judge import Case


def _dataset(name: str) -> Any:
    return json.loads((resources.files("numsearch") / "datasets" / name).read_text(encoding="utf-8"))


def classical() -> list[Case]:
    return [_case(entry, {}) for entry in _dataset("integrals_classical.json")["cases"]]


def drawn(
    group: Literal["development", "layers", "held_out"], each: int, rng: np.random.Generator
) -> list[Case]:
    """So many cases of every family in the group."""
    return [
        _case(family, {name: _draw(choice, rng) for name, choice in family["parameters"].items()})
        for family in _dataset("integral_families.json")[group]
        for _ in range(each)
    ]


def _draw(choice: Mapping[str, Any], rng: np.random.Generator) -> float:
    if "from" in choice:
        return float(rng.choice(choice["from"]))
    return float(f"{math.exp(rng.uniform(math.log(choice['low']), math.log(choice['high']))):.6g}")


def _case(entry: Mapping[str, Any], parameters: Mapping[str, float]) -> Case:
    return Case(
        label=entry["family"],
        terms=parse(entry["integrand"], parameters),
        a=constant(str(entry["a"]), parameters),
        b=constant(str(entry["b"]), parameters),
        value=None if entry["value"] == "divergent" else constant(entry["value"], parameters),
        options={"points": [constant(entry["point"], parameters)]} if "point" in entry else {},
    )
