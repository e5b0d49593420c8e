"""The moves: rewrite a branch where it loses digits, split off a regime, and drop what no longer helps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np

from numsearch.core import Attempt, Move
from numsearch.problems.accuracy.branches import Branch, Branches, branches_of, key_of
from numsearch.problems.accuracy.exploring import explored
from numsearch.problems.accuracy.forecast import Forecast
from numsearch.problems.accuracy.points import taken
from numsearch.problems.accuracy.regimes import Regimes
from numsearch.problems.accuracy.writing import Heading, described, program_of
from numsearch.scorers.accuracy.expression import Expression, call
from numsearch.scorers.accuracy.judge import Points
from numsearch.scorers.accuracy.truth import Balls

_MOST_BRANCHES = 7
_FOCUS_POINTS, _PROVED_POINTS = 200, 8
# Enough to find the culprit wherever no more than the square of the smallest float is left.
_BITS = 2400
_ROUNDS = 2
# What the time of pairs is worth at a point depends on how many take it, so attempts try several tolls.
_TOLLS = (0.0, 1.0, 2.0)
_LONGEST_TEST = 30
_PRUNED, _OFFERED = 16, 5
_Idea = tuple[str, Branches, str]
"""A family, the branches, and what changed."""


class AccuracyRules:
    def __init__(self, original: Expression, signature: Heading, train: Points) -> None:
        self._original = original
        self._signature = signature
        self._train = train

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        """A model's program is no list of branches, so its children start from the original."""
        key = attempt.parent.node.key
        branches = branches_of(key) if key else (Branch(self._original),)
        forecast = Forecast(self._original, self._signature.names, self._train, attempt.rng.choice(_TOLLS))
        regimes, bar = Regimes(self._original, forecast.floats), forecast.merit(branches)
        for _ in range(_ROUNDS):
            forms = self._forms(branches, forecast, attempt.rng)
            ideas = [idea for form in forms for idea in _uses(form, branches, forecast, regimes)]
            ideas += _retests(branches, forecast, regimes)
            ideas.sort(key=lambda idea: -forecast.merit(idea[1]))
            pruned = {
                _pruned(changed, forecast): (family, change)
                for family, changed, change in ideas[:_PRUNED][::-1]
            }
            better = [
                changed
                for changed in pruned
                if forecast.merit(changed) > bar and len(changed) <= _MOST_BRANCHES
            ]
            for changed in sorted(better, key=forecast.merit, reverse=True)[:_OFFERED]:
                family, change = pruned[changed]
                written = partial(program_of, changed, self._signature, forecast.doublings(changed))
                yield Move(family, key_of(changed), change, written)

    def _forms(self, branches: Branches, forecast: Forecast, rng: Random) -> list[Branch]:
        """Rewrites of the branch that answers a point at which much is lost, or of another."""
        lost, owners = forecast.burden(*branches), forecast.owners(branches)
        weights = (lost**2 + 1e-9).tolist()
        owner = owners[rng.choices(range(len(lost)), weights)[0]]
        rows = rng.choices(
            np.flatnonzero(owners == owner), np.array(weights)[owners == owner], k=_FOCUS_POINTS
        )
        names, focus = self._signature.names, taken(self._train, np.array(rows))
        proofs = [
            Balls(dict(zip(names, row, strict=True)), _BITS) for row in focus["X"][:_PROVED_POINTS].tolist()
        ]
        start = branches[owner] if rng.random() < 0.6 else rng.choice((Branch(self._original), *branches))
        forms = explored(start, Forecast(self._original, names, focus), lost[rows], proofs, rng)
        if start.confined:
            forms = [replace(form, test=start.test, confined=True) for form in forms]
        return [*forms, Branch(self._original)]


def _uses(form: Branch, branches: Branches, forecast: Forecast, regimes: Regimes) -> Iterator[_Idea]:
    words = described(form)
    for place, branch in enumerate(branches):
        if not form.confined or form.test == branch.test:
            changed = (*branches[:place], replace(form, test=branch.test), *branches[place + 1 :])
            yield "rewrite", changed, words
    gains = forecast.burden(*branches) - forecast.burden(form)
    if form.test is not None:
        yield "series", (*branches, form), words
        for test in regimes.tests(gains * forecast.floats[form.test]):
            yield "series", (*branches, replace(form, test=call("&", form.test, test))), words
        return
    if form.formula.op == "where":
        test, then, _ = form.formula.args
        if test.variables and then.variables and test.size <= _LONGEST_TEST:
            yield from _uses(
                replace(form, formula=then, test=test, confined=True), branches, forecast, regimes
            )
    for test in regimes.tests(gains):
        yield "split", (*branches, replace(form, test=test)), f"in a regime, {words}"
    first = (form, *branches[1:])
    gains = (forecast.burden(form) - forecast.burden(branches[0])) * (forecast.owners(first) == 0)
    for test in regimes.tests(gains):
        yield "split", (form, replace(branches[0], test=test), *branches[1:]), f"outside a regime, {words}"


def _retests(branches: Branches, forecast: Forecast, regimes: Regimes) -> Iterator[_Idea]:
    for place, branch in enumerate(branches):
        if place and not branch.confined:
            rest = (*branches[:place], *branches[place + 1 :])
            for test in regimes.tests(forecast.burden(*rest) - forecast.burden(branch)):
                yield (
                    "switch",
                    (*rest, replace(branch, test=test)),
                    f"move the switch to: {described(branch)}",
                )


def _pruned(branches: Branches, forecast: Forecast) -> Branches:
    for place in range(len(branches) - 1, 0, -1):
        without = (*branches[:place], *branches[place + 1 :])
        promoted = (replace(branches[place], test=None), *without[1:])
        branches = max(branches, without, *[promoted] * (not branches[place].confined), key=forecast.merit)
    return branches
