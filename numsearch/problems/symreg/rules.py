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
_MANY_ROWS = 500

Settings = Mapping[str, Any]
"""Keywords of `Rows`."""
_ABSOLUTE = {"absolute": True}


class Tactic(NamedTuple):
    """A call of the library, with how likely it is to help."""

    weight: float
    call: str
    change: str


_OPENINGS = (
    Tactic(100, "sums_of_powers(rows)", "fit a power of y as a sum of power laws"),
    Tactic(60, "products(rows)", "fit a power law times a few factors"),
)
_ASSEMBLE = Tactic(0.8, "assembled(rows)", "add and multiply shifted and scaled functions")
_UNLIKE = Tactic(0.5, "unlike_terms(rows)", "fit a sum of unlike terms with constants inside")
_FRESH = (
    _UNLIKE,
    Tactic(0.3, "assembled(rows, link='1/y')", "add and multiply functions for 1/y"),
    Tactic(1.5, "with_angles(rows)", "fit a sum of power laws and a sine or cosine"),
    Tactic(1.3, "implicit(rows)", "look for a long sum, a quotient or a root"),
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
)


@dataclass(frozen=True)
class FormulaRules:
    width: int
    rows: int
    known: frozenset[str] = frozenset()
    """What a program is told besides X and y; see `Study.known`."""
    from_pysr: tuple[str, ...] = ()

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        rng, evidence = attempt.rng, _evidence(attempt.parent)
        # A formula for several series is not edited: each move finds forms in one, and fits them to all.
        editable = attempt.parent.proposal.origin != "baseline" and "groups" not in self.known
        yield from itertools.starmap(self._move, self._openings(attempt, editable))
        # Errors that look like noise leave little to find afresh, and a root leaves little to edit.
        settled = evidence["finding"] != APPROXIMATE
        edits = editable and rng.random() < (0.55 if settled else 0.45)
        tactics = self._edits(evidence) if edits else self._fresh
        for tactic, repeat in _ordered(tactics, rng):
            sample = _SAMPLES[(repeat + 3 * (settled and edits)) % len(_SAMPLES)]
            absolute = evidence["absolute"] and repeat % 3 != 2
            yield self._move(tactic, {"seed": repeat + 1, "sample": sample} | (_ABSOLUTE if absolute else {}))

    def _openings(self, attempt: Attempt, editable: bool) -> Iterator[tuple[Tactic, Settings]]:
        evidence = _evidence(attempt.parent)
        formula = evidence["formulas"][0]
        if self.from_pysr:
            forms = ", ".join(map(repr, self.from_pysr[:12]))
            yield Tactic(1, f"refitted(rows, {forms})", "refit and snap PySR's formulas"), {}
        if attempt.parent.proposal.foreign and editable:
            yield Tactic(1, f"refitted(rows, {formula!r})", "refit and snap the formula"), {}
        yield from ((tactic, {}) for tactic in _OPENINGS)
        if self.width <= 3 and self.rows >= _MANY_ROWS:
            yield _UNLIKE, _ABSOLUTE
        if self._suits_shapes:
            yield _ASSEMBLE, _ABSOLUTE
        if evidence["absolute"] and editable and "sigma" not in self.known:
            yield from ((tactic, _ABSOLUTE) for tactic in _OPENINGS)
        if self._suits_shapes and not evidence["absolute"] and self.rows < _MANY_ROWS:
            yield _ASSEMBLE, {}
        if (
            editable
            and attempt.parents[1:]
            and (other := _evidence(attempt.parents[1])["formulas"][0]) != formula
        ):
            yield Tactic(1, f"crossed(rows, {formula!r}, {other!r})", "cross two formulas"), {}

    @property
    def _fresh(self) -> list[Tactic]:
        """Assembling draws only its rows and series at random, so on few rows it would repeat the opening."""
        varies = self.rows > _SAMPLES[0] or self.width > 3 or "groups" in self.known
        return [*[_ASSEMBLE] * varies, *_FRESH, *(_SEVERAL_COLUMNS if self.width > 1 else ())]

    @property
    def _suits_shapes(self) -> bool:
        """They are functions of one column each, and slow to try on many."""
        return self.width <= 3 or self.rows < _MANY_ROWS

    def _move(self, tactic: Tactic, settings: Settings) -> Move:
        names = {node.id for node in ast.walk(parse(tactic.call)) if isinstance(node, ast.Name)} - {"rows"}
        known = ", **known" * bool(self.known)
        rows = f"Rows(X, y{''.join(f', {name}={value}' for name, value in settings.items())}{known})"
        if "groups" in self.known:
            names |= {"Rows", "best_by_group", "one_series"}
            body = f"table = {rows}\n    rows = one_series(table)"
            body += f"\n    return best_by_group(table, {tactic.call})"
        else:
            names |= {"Rows", "best"}
            body = f"rows = {rows}\n    return best(rows, {tactic.call})"
        imports = f"from numsearch.seeds.symreg.methods import {', '.join(sorted(names))}"
        source = f"{imports}\n\n\ndef fit(X, y{known}):\n    {body}\n"
        return Move(tactic.call.partition("(")[0], f"{tactic.call} {settings}", tactic.change, source)

    def _edits(self, evidence: Mapping[str, Any]) -> list[Tactic]:
        (formula, *simpler), columns = evidence["formulas"], list(evidence["columns"])
        moves = [
            Tactic(
                1.6 if self._suits_shapes else 0.4,
                f"assembled(rows, {formula!r}, sweeps={4 if evidence['finding'] == APPROXIMATE else 1})",
                "add and swap shapes in the formula",
            ),
            Tactic(1.5, f"grown(rows, {formula!r})", "add terms and factors to the formula"),
            Tactic(1.2, f"varied(rows, {formula!r})", "drop, bend or regroup a part of the formula"),
            *(Tactic(0.4, f"grown(rows, {each!r})", "grow a simpler formula again") for each in simpler[-2:]),
        ]
        if re.search(r"(sin|cos|exp|log|tan)h?\(", formula):
            call = f"implicit(rows, {formula!r})"
            moves.append(Tactic(1.0, call, "look for a sum, a quotient or a root in the formula's functions"))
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
