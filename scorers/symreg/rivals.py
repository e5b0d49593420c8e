"""Looks for other forms that fit as well as a formula does, and for where to measure to tell them apart.

The judge makes this search itself, so that a formula from a model or a user is held to it too.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg import methods
from numsearch.seeds.symreg.expression import (
    Base,
    Call,
    Sum,
    all_terms,
    bases,
    evaluate,
    fitted_count,
    functions_of,
    is_whole,
    skeleton,
)
from numsearch.seeds.symreg.fitting import Fit, Target
from numsearch.seeds.symreg.growth import variations
from numsearch.seeds.symreg.merit import ROUNDING, Readings, length
from numsearch.seeds.symreg.poles import has_hidden_pole
from numsearch.seeds.symreg.polishing import finished_by_group, weighted
from numsearch.seeds.symreg.rows import Rows
from numsearch.seeds.symreg.snapping import rounded
from numsearch.seeds.symreg.steps import assembly, well_spread
from numsearch.seeds.symreg.tidying import tidied
from numsearch.seeds.symreg.writing import as_written, in_vocabulary, under_one_root

MOST_RIVALS = 8
# A rival is charged less for its length than the search charges: that a form is the shortest is a reason
# to print it, but little reason to believe it. These were set on the tables of `benchmarks/lab_tables.json`.
_LENGTH_SHARE, _CONSTANT = 0.3, 4.0
_REFITTED = 60
# The best of n forms gains about log(n) by chance. Most of those tried are near copies of the refitted ones.
_MARGIN = math.log(_REFITTED)
# The nats of a constant, and of an exact fraction over a fitted exponent, by which the right forms of those
# tables were likeliest among all that fitted.
_USUAL_CONSTANT, _FRACTION = 2.3, 2.0
_PROBES = 400


@dataclass(frozen=True)
class Rival:
    formula: Sum
    excess: float
    """Its chi-squared less the leader's, in units of the noise that the leader leaves."""
    inputs: np.ndarray
    """Where a further measurement would best tell the two apart."""
    values: tuple[float, float]
    """What the leader and the rival give there."""


def rivals_of(formula: Sum, others: Sequence[Sum], readings: Readings, study: Study) -> list[Rival]:
    """The likeliest first. There are none if the formula beats every other form by a safe margin."""
    with np.errstate(all="ignore"):
        target = weighted(formula, readings, plainly=True)
        leader = target.fit(formula)
        spare = max(len(readings.y) - fitted_count(formula), 1)

        def misfit(fit: Fit) -> float:
            return spare * math.log(math.hypot(fit.error, ROUNDING))

        def doubt(fit: Fit) -> float:
            return misfit(fit) + _charge(fit.expression, study)

        def oddness(fit: Fit) -> float:
            return misfit(fit) + _rarity(fit.expression, study)

        found = [*others[-_REFITTED:], *_searched(formula, readings, target, study)]
        fits = sorted((fit for form in found if math.isfinite((fit := target.fit(form, 20)).nats)), key=doubt)
        probes = _Measurable(leader.expression, readings, study)
        close = [
            fit
            for fit in fits
            if doubt(fit) < doubt(leader) + _MARGIN + _CONSTANT or misfit(fit) < misfit(leader) + _MARGIN
        ]

        def challenges(fit: Fit) -> bool:
            """Any law fits as well with one more term, or a number set free. Such a form must fit better."""
            if doubt(fit) < doubt(leader):
                return True
            longer = fitted_count(fit.expression) > study.constants_in(formula)
            if not longer and doubt(fit) < doubt(leader) + _MARGIN:
                return True
            return oddness(fit) < oddness(leader) + _MARGIN and not _includes(fit, leader, target)

        def distinct(fits: Iterable[Fit]) -> Iterator[Fit]:
            seen = [leader]
            for fit in fits if study.labels else (_written(fit, target, study) for fit in fits):
                new = all(probes.differ(fit.expression, other.expression) for other in seen)
                if new and _is_sound(fit.expression, readings, study):
                    seen.append(fit)
                    yield fit

        if not any(distinct(filter(challenges, close))):
            return []
        # Once it is in doubt, the plainest of all that fit are shown, since those are the likeliest laws.
        # Of those that differ only in which of their numbers are exact, the freest stands for all.
        kinds: dict[str, list[Fit]] = defaultdict(list)
        for fit in itertools.islice(distinct(sorted(close, key=oddness)), 3 * MOST_RIVALS):
            kinds[_outline(fit.expression)].append(fit)
        kept = [max(kind, key=lambda fit: fitted_count(fit.expression)) for kind in kinds.values()]
        return [
            Rival(
                rounded(fit.expression, target),
                spare * ((fit.error / (leader.error or ROUNDING)) ** 2 - 1),
                *probes.telling(fit.expression),
            )
            for fit in kept[:MOST_RIVALS]
        ]


def _includes(fit: Fit, leader: Fit, target: Target) -> bool:
    """Whether some choice of its constants makes it the leader, to a hundredth of the noise."""
    ideal = replace(target, y=evaluate(leader.expression, target.X))
    return ideal.fit(fit.expression, 50).error < max(0.01 * leader.error, ROUNDING)


def _outline(base: Base) -> str:
    """Equal for formulas that differ only in their coefficients, and in exponents other than 1 and -1."""
    if isinstance(base, Call):
        return base.name + _outline(base.argument)
    if not isinstance(base, Sum):
        return str(base)
    terms = (
        "*".join(sorted(f"{_outline(part)}^{e if e in (1, -1) else '?'}" for part, e in term.factors))
        for term in base.terms
    )
    return f"({'+'.join(sorted(terms))})"


def _charge(formula: Sum, study: Study) -> float:
    """A function of a bare column has the scale 1, and that is a constant too, if a likelier one."""
    if study.is_own(formula):
        return _CONSTANT * study.constants_in(formula)
    calls = [
        base for base in bases(formula) if isinstance(base, Call) and base.name not in ("log", "abs", "ramp")
    ]
    bare = sum(not fitted_count(call.argument) and not study.labels for call in calls)
    return _LENGTH_SHARE * length(study.plain(formula), 0.0) + _CONSTANT * (fitted_count(formula) + bare)


def _rarity(formula: Sum, study: Study) -> float:
    """How seldom such a form is a law, in nats. Among so many forms, a root often fits by luck."""
    plain = study.plain(formula)
    exponents = [e for term in all_terms(plain) for _, e in term.factors if not is_whole(e)]
    fractions = sum(-1 if isinstance(e, float) else 1 for e in exponents)
    size = 0.0 if study.is_own(formula) else length(plain, 0.0) + _FRACTION * fractions
    return size + _USUAL_CONSTANT * study.constants_in(formula)


def _searched(formula: Sum, readings: Readings, target: Target, study: Study) -> Iterator[Sum]:
    absolute = readings.noise(evaluate(formula, readings.X)).knee > np.abs(readings.y).max()
    rows = Rows(readings.X, readings.y, absolute=bool(absolute), **study.known(readings))
    if study.labels:
        yield from finished_by_group(rows, methods.assembled(methods.one_series(rows), sweeps=2))
        return
    sample = well_spread(target, rows.sample)
    search = assembly(rows, sample, [formula], 2 if len(rows.y) < 500 else 1)
    search.add(sample.fit(form) for form in itertools.islice(variations(formula, sample), 100))
    search.add(sample.fit(form) for form in methods.sums_of_powers(rows, terms=3))
    if rows.width > 1:
        search.add(sample.fit(form) for form in methods.products(rows, depth=2))
    spare = len(sample.y) - fitted_count(formula)
    rankings = (
        sorted(search.fits, key=lambda f: spare * math.log(f.error + ROUNDING) + cost(f.expression, study))
        for cost in (_charge, _rarity)
    )
    yield from dict.fromkeys(fit.expression for ranked in rankings for fit in ranked[:_REFITTED])


def _written(fit: Fit, target: Target, study: Study) -> Fit:
    formula = under_one_root(as_written(tidied(fit.expression, target), target))
    return target.fit(in_vocabulary(formula, study.functions), 5)


def _is_sound(formula: Sum, readings: Readings, study: Study) -> bool:
    real = np.isfinite(evaluate(formula, readings.X)).all()
    allowed = functions_of(formula) <= set(study.functions) or study.is_own(formula)
    return bool(real and allowed) and not any(
        has_hidden_pole(formula, s.X, s.y) for s in study.series(readings)
    )


class _Measurable:
    """Inputs at which one could measure: inside the ranges, then beyond them with no change of sign."""

    def __init__(self, leader: Sum, readings: Readings, study: Study) -> None:
        X, rng, inputs = readings.X, np.random.default_rng(0), len(study.names)
        low, high = X[:, :inputs].min(axis=0), X[:, :inputs].max(axis=0)
        lower = np.where(low >= 0, np.maximum(2 * low - high, low / 3), 2 * low - high)
        higher = np.where(high <= 0, np.minimum(2 * high - low, high / 3), 2 * high - low)
        drawn = [rng.uniform(*bounds, (_PROBES, inputs)) for bounds in ((low, high), (lower, higher))]
        self._X = np.hstack([np.vstack(drawn), X[rng.integers(len(X), size=2 * _PROBES), inputs:]])
        self._leader, predicted = leader, evaluate(leader, X)
        noise, there = readings.noise(predicted), evaluate(leader, self._X)
        scales = noise.scales(there) if noise.bars is None else np.median(noise.scales(predicted))
        self._noise = np.hypot(scales, ROUNDING * there)

    def differ(self, first: Sum, second: Sum) -> bool:
        return skeleton(first) != skeleton(second) and self._gaps(first, second).max() > 0.1

    def telling(self, rival: Sum) -> tuple[np.ndarray, tuple[float, float]]:
        gaps = self._gaps(self._leader, rival)
        # Inside the ranges if that will do. A gap of 30 decides it, and a larger one is often a pole.
        gaps = gaps[:_PROBES] if gaps[:_PROBES].max() > 5 else gaps
        at = self._X[[int(np.argmax(np.minimum(gaps, 900 / (gaps + 1e-300))))]]
        return at[0], (float(evaluate(self._leader, at)[0]), float(evaluate(rival, at)[0]))

    def _gaps(self, first: Sum, second: Sum) -> np.ndarray:
        gaps = np.abs(evaluate(first, self._X) - evaluate(second, self._X)) / self._noise
        return np.asarray(np.nan_to_num(gaps, posinf=0.0))
