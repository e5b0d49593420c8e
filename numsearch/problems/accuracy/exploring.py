"""Other forms of a formula, found by rewriting it where it loses digits at some points."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np

from numsearch.problems.accuracy.branches import Branch
from numsearch.problems.accuracy.compensation import compensated
from numsearch.problems.accuracy.forecast import Forecast, time_of
from numsearch.problems.accuracy.identities import equivalents
from numsearch.problems.accuracy.pairing import paired
from numsearch.problems.accuracy.series import expansions
from numsearch.problems.accuracy.taylor import taylor_forms
from numsearch.scorers.accuracy.diagnosis import culprits
from numsearch.scorers.accuracy.expression import Expression
from numsearch.scorers.accuracy.truth import Balls

# A rewrite may help only after one or two more, as when a factor is taken out before expm1 can be used.
_DEPTH = 3
_BEAM = 3
_CULPRITS = 3
_LARGEST_GROWTH = 100
_KEPT = 10


def explored(
    start: Branch, forecast: Forecast, now: np.ndarray, proofs: Sequence[Balls], rng: Random
) -> list[Branch]:
    """The forms that between them mend most. `now` is what is lost at the points of `forecast`."""
    found, beam = {start.formula: replace(start, test=None, in_pairs=False, confined=False)}, [start]
    limit = len(start.formula.parts) + _LARGEST_GROWTH
    for depth in range(_DEPTH):
        fresh = []
        for branch in beam:
            for formula, step in _rewrites(branch.formula, proofs, first=not depth):
                if formula not in found and formula.variables and len(formula.parts) <= limit:
                    found[formula] = Branch(formula, tuple(dict.fromkeys((*branch.steps, step))))
                    fresh.append(replace(found[formula], unbounded=True))
        hopeful = [branch for branch in fresh if not _is_final(branch.formula, start.formula)]
        beam = _covering(hopeful, forecast, now, _BEAM)
        shortest = sorted(hopeful, key=lambda branch: len(branch.formula.parts) * rng.uniform(0.5, 1))
        beam = list(dict.fromkeys((*beam, *shortest)))[: _BEAM + 1]
    plain = [replace(branch, unbounded=False) for branch in found.values()]
    unbounded = [replace(branch, unbounded=True) for branch in plain]
    chosen = [*_covering(plain, forecast, now, _KEPT // 2), *_covering(unbounded, forecast, now, _KEPT // 2)]
    simple = sorted(
        plain, key=lambda b: np.minimum(forecast.losses(b), now).mean() + 0.05 * time_of(b.formula)
    )
    bases = dict.fromkeys(
        replace(b, unbounded=False, in_pairs=True) for b in (plain[0], *chosen, *simple[:3])
    )
    in_pairs = _covering([branch for branch in bases if paired(branch.formula)], forecast, now, 2)
    return list(dict.fromkeys((*chosen, *simple[:3], *in_pairs)))


def _rewrites(formula: Expression, proofs: Sequence[Balls], first: bool) -> Iterator[tuple[Expression, str]]:
    """At each culprit, inside it, and at all that holds it. The dearest are tried as a first step only."""
    guilty = dict.fromkeys(part for (part, _), _ in culprits(formula, proofs).most_common())
    worst = list(guilty)[:_CULPRITS] or [formula]
    for part in formula.parts:
        holds = any(culprit in part.parts for culprit in worst)
        if part.args and part.variables and (holds or any(part in culprit.args for culprit in worst)):
            forms = [*equivalents(part), *(expansions(part) if holds else ())]
            if first and holds and part.op in ("+", "-"):
                forms += taylor_forms(part)
            if (part in worst or part == formula) and (mended := compensated(part)):
                forms.append((mended, "add what rounding lost"))
            yield from ((formula.replaced(part, form), step) for form, step in forms)


def _is_final(formula: Expression, start: Expression) -> bool:
    """Algebra would undo a compensation, and a series of the whole leaves nothing to rewrite."""
    added = set(formula.parts) - set(start.parts)
    return any(part.op.endswith("_error") for part in added) or (
        formula.op == "where" and start.op != "where"
    )


def _covering(branches: Sequence[Branch], forecast: Forecast, now: np.ndarray, most: int) -> list[Branch]:
    """Each is the one that mends most of what the others left. Of two alike, the shorter."""
    chosen: list[Branch] = []
    if branches:
        table = np.array([forecast.losses(branch) for branch in branches])
        prices = 0.004 * np.array([len(branch.formula.parts) for branch in branches])
        for _ in range(most):
            gains = np.maximum(now - table, 0).mean(axis=1)
            if gains.max() <= 0:
                break
            best = int(np.argmax(np.where(gains > 0, gains - prices, -np.inf)))
            chosen.append(branches[best])
            now = np.minimum(now, table[best])
    return chosen
