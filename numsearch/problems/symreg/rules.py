"""Proposes programs over the method library: some start afresh, and some edit the parent's formula.

Every move can be made again with another seed, which gives it other rows and blocks. It comes later in the
order each time, so that the budget spreads over all the moves.
"""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from numsearch.core import Attempt, Move, Record, Score
from numsearch.programs.source import parse
from numsearch.scorers.symreg.findings import APPROXIMATE

_REPEAT_WEIGHT = 0.3
# Rows for a search, by how often the move was made before. Noise takes more of them to see through.
_SAMPLES = (160, 320, 200, 480)


class Tactic(NamedTuple):
    weight: float
    call: str
    change: str


_OPENINGS = (
    Tactic(100, "sums_of_powers(rows)", "fit a power of y as a sum of power laws"),
    Tactic(60, "products(rows)", "fit a power law times a few factors"),
)
_FRESH = (
    Tactic(1.5, "with_angles(rows)", "fit a sum of power laws and a sine or cosine"),
    Tactic(1.3, "implicit(rows), long_sums(rows)", "look for a long sum, a quotient or a root"),
    Tactic(1.2, "under_functions(rows)", "undo an outer function"),
    Tactic(1.2, "with_decays(rows)", "look for a sum or quotient in an exponential or logarithm"),
    Tactic(1.1, "nested(rows)", "grow a nested formula"),
    Tactic(0.9, "nested(rows, '1/y')", "grow a nested formula for 1/y"),
    Tactic(0.6, "nested(rows, 'y**2')", "grow a nested formula for y**2"),
    Tactic(0.6, "products(rows, depth=4)", "fit a power law times more factors"),
    Tactic(0.5, "sums_of_powers(rows, terms=6)", "fit a longer sum of power laws"),
    Tactic(0.4, "nested(rows, 'log(y)')", "grow a nested formula for log(y)"),
    Tactic(0.3, "nested(rows, '1/y**2')", "grow a nested formula for 1/y**2"),
    Tactic(0.3, "nested(rows, 'exp(y)', 'sin(y)', 'cos(y)', 'tan(y)')", "grow a formula under a function"),
)
_SEVERAL_COLUMNS = (
    Tactic(
        1.6, "by_scaling(rows, sums_of_powers, products, under_functions)", "divide out the plain factors"
    ),
    Tactic(0.9, "by_scaling(rows, with_decays, implicit, nested)", "divide out the plain factors, and grow"),
    Tactic(0.7, "by_symmetry(rows, sums_of_powers, products, nested)", "merge columns that act as one"),
    Tactic(
        0.5, "by_separation(rows, sums_of_powers, products)", "split the law into parts with separate columns"
    ),
)


@dataclass(frozen=True)
class FormulaRules:
    width: int
    rivals: tuple[str, ...] = ()
    """Formulas from PySR."""

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        rng, evidence = attempt.rng, _evidence(attempt.parent)
        formula = evidence["formulas"][0]
        if self.rivals:
            forms = ", ".join(map(repr, self.rivals[:12]))
            yield _move(Tactic(1, f"refitted(rows, {forms})", "refit and snap PySR's formulas"), {})
        if attempt.parent.proposal.foreign:
            yield _move(Tactic(1, f"refitted(rows, {formula!r})", "refit and snap the formula"), {})
        yield from (_move(move, {}) for move in _OPENINGS)
        if evidence["absolute"] and attempt.parent.proposal.origin != "baseline":
            yield from (_move(move, {"absolute": True}) for move in _OPENINGS)
        if len(attempt.parents) > 1 and (other := _evidence(attempt.parents[1])["formulas"][0]) != formula:
            yield _move(Tactic(1, f"crossed(rows, {formula!r}, {other!r})", "cross two formulas"), {})
        # Errors that look like noise leave little to find afresh, and a root leaves little to edit.
        settled = evidence["finding"] != APPROXIMATE
        edits = attempt.parent.proposal.origin != "baseline" and rng.random() < (0.55 if settled else 0.45)
        moves = self._edits(evidence) if edits else [*_FRESH, *(_SEVERAL_COLUMNS if self.width > 1 else ())]
        for move, repeat in _ordered(moves, rng):
            sample = _SAMPLES[(repeat + 3 * (settled and edits)) % len(_SAMPLES)]
            absolute = evidence["absolute"] and repeat % 3 != 2
            yield _move(
                move, {"seed": repeat + 1, "sample": sample} | ({"absolute": True} if absolute else {})
            )

    def _edits(self, evidence: Mapping[str, Any]) -> list[Tactic]:
        (formula, *simpler), columns = evidence["formulas"], list(evidence["columns"])
        moves = [
            Tactic(1.5, f"grown(rows, {formula!r})", "add terms and factors to the formula"),
            Tactic(1.2, f"varied(rows, {formula!r})", "drop, bend or regroup a part of the formula"),
            *(Tactic(0.4, f"grown(rows, {each!r})", "grow a simpler formula again") for each in simpler[-2:]),
        ]
        if re.search(r"(sin|cos|exp|log|tan)h?\(", formula):
            call = f"implicit(rows, {formula!r}), long_sums(rows, {formula!r})"
            moves.append(Tactic(1.0, call, "look for a sum, a quotient or a root in the formula's functions"))
        if 0.003 < evidence["wild"] < 0.2:
            call = f"without_outliers(rows, {formula!r}, sums_of_powers, products)"
            moves.append(Tactic(1.0, call, "search again without the wild rows"))
        if 0 < len(columns) < self.width:
            for methods in ("sums_of_powers, products", "nested, implicit"):
                moves.append(
                    Tactic(
                        1.0,
                        f"on_columns(rows, {columns}, {methods})",
                        "search the formula's columns",
                    )
                )
        return moves


def _evidence(record: Record) -> Mapping[str, Any]:
    assert isinstance(record.outcome, Score)
    return record.outcome.train.evidence


def _ordered(moves: Sequence[Tactic], rng: Random) -> Iterator[tuple[Tactic, int]]:
    """Each move with each count of repeats, the likelier to help the sooner."""
    for first in itertools.count(0, 4):
        batch = list(itertools.product(moves, range(first, first + 4)))
        yield from sorted(
            batch, key=lambda e: -e[0].weight * _REPEAT_WEIGHT ** (e[1] - first) * rng.uniform(0.6, 1)
        )


def _move(move: Tactic, settings: Mapping[str, Any]) -> Move:
    names = {node.id for node in ast.walk(parse(move.call)) if isinstance(node, ast.Name)} - {"rows"}
    source = (
        f"from numsearch.seeds.symreg.methods import {', '.join(sorted({'Rows', 'best', *names}))}\n\n\n"
        "def fit(X, y):\n"
        f"    rows = Rows(X, y{''.join(f', {name}={value}' for name, value in settings.items())})\n"
        f"    return best(rows, {move.call})\n"
    )
    return Move(move.call.partition("(")[0], f"{move.call} {settings}", move.change, source)
