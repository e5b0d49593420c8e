"""Shortens a fitted formula: drops what the rows do not need, and makes exact what they cannot tell apart.

Each change is guessed from the covariance of the constants, then kept only if a new fit confirms that the
description got shorter.
"""

import functools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from numsearch.seeds.symreg.expression import (
    FUNCTIONS,
    PI,
    Call,
    Factor,
    Number,
    Sum,
    Term,
    all_terms,
    constant,
    fitted_count,
    is_constant,
    is_shift,
    is_whole,
    product,
    size_of,
    total,
)
from numsearch.seeds.symreg.fitting import Fit, Tangent, Tape, Target
from numsearch.seeds.symreg.kernels import FIRST_FUNCTION, PRODUCT, stepped
from numsearch.seeds.symreg.loosening import with_one_exponent_free
from numsearch.seeds.symreg.merit import RESOLUTION, ROUNDING, exponent_length
from numsearch.seeds.symreg.printing import has_width

_DENOMINATORS = np.array([1, 2, 3, 4, 5, 6, 10])
_MOST_REFUSALS = 5
# An exact value is offered only if values as simple would fit by chance less often than about this.
_COINCIDENCE = 0.05


def simplified(fit: Fit, target: Target) -> Fit:
    """With exact exponents and no needless parts. Its coefficients are still fitted ones."""
    if not math.isfinite(fit.nats):
        return fit
    fit = _with_exact_exponents(fit, target)
    while (smaller := _first_shorter(fit, target)) is not None:
        fit = _with_exact_exponents(smaller, target)
    return fit


def reductions(expression: Sum, target: Target) -> Iterator[Sum]:
    """The formula less one term or one function, those that matter least coming first."""
    tape, values, adjoints, *_ = target.tangent(expression)
    found: list[tuple[float, int, tuple[Term, ...]]] = []
    for node, (terms,) in tape.sums.items():
        for index, link in enumerate(tape.links(node)):
            others = terms[:index] + terms[index + 1 :]
            share = adjoints[node] * values[tape.children[link]] * tape.weights[link]
            if others:
                found.append((float(np.abs(share).mean()), node, others))
            coefficient, factors = terms[index]
            for factor, inner in zip(factors, tape.links(tape.children[link]), strict=True):
                if isinstance(factor[0], Call | Sum) and not is_constant(factor[0]):
                    value = np.abs(values[tape.children[inner]]) ** float(factor[1])
                    middle = float(np.median(value))
                    rest = Term(coefficient * middle, tuple(f for f in factors if f is not factor))
                    found.append((float(np.abs(share * (1 - middle / value)).mean()), node, (*others, rest)))
    for _, node, terms in sorted((f for f in found if math.isfinite(f[0])), key=lambda f: f[0]):
        yield tape.rebuilt(at=node, change=lambda _, terms=terms: total(terms))  # type: ignore[misc]


def _first_shorter(fit: Fit, target: Target) -> Fit | None:
    for _, smaller in zip(range(_MOST_REFUSALS), reductions(fit.expression, target), strict=False):
        if (trial := target.fit(smaller, 12)).nats < fit.nats:
            return trial
    return None


def _covariance(tangent: Tangent, fit: Fit) -> np.ndarray:
    norms = np.linalg.norm(tangent.jacobian, axis=1) + 1e-100
    unit = tangent.jacobian / norms[:, None]
    inverse = np.linalg.inv(unit @ unit.T + 1e-12 * np.eye(len(norms)))
    rows = len(tangent.residual)
    variance = fit.error**2 * rows / max(rows - len(norms), 1)
    return inverse / norms[:, None] / norms * (variance + ROUNDING**2)


def _with_exact_exponents(fit: Fit, target: Target) -> Fit:
    refusals = 0
    while refusals < _MOST_REFUSALS:
        tangent = target.tangent(fit.expression)
        plan = _exponent_plan(tangent, fit, target, skip=refusals)
        if not plan:
            break
        for count in dict.fromkeys((len(plan), len(plan) * 2 // 3 or 1, len(plan) // 3 or 1, 1)):
            tape = tangent.tape
            numbers = tape.with_weights(
                stepped(tape.arrays, tape.weights, plan[count - 1][2], tangent.centres)
            )
            for link, exact, _ in plan[:count]:
                numbers[link] = exact
            if (trial := target.fit(tape.rebuilt(numbers), 12)).nats < fit.nats:
                fit = trial
                break
        else:
            refusals += 1
    return fit


def _exponent_plan(
    tangent: Tangent, fit: Fit, target: Target, skip: int
) -> list[tuple[int, Number, np.ndarray]]:
    """Links to make exact, the surest first, each with the step that all the constants have taken by then."""
    tape = tangent.tape
    links = np.flatnonzero(tape.free)
    waiting = np.repeat(tape.kinds, np.diff(tape.starts))[links] == PRODUCT
    if not waiting.any():
        return []
    covariance, step = _covariance(tangent, fit), np.zeros(len(links))
    plan: list[tuple[int, Number, np.ndarray]] = []
    unsnapped = target.cheapness * (target.per_constant(fit.error) + exponent_length(0.0) + 2)
    while waiting.any():
        places = np.flatnonzero(waiting)
        value = np.clip(np.nan_to_num(tape.weights[links[places]] + step[places]), -99, 99)[:, None]
        variance = np.clip(np.diag(covariance)[places], 1e-24, 1.0)[:, None]
        tops = np.hstack([np.zeros_like(value), np.round(value * _DENOMINATORS)]).astype(int)
        bottoms = np.array([1, *_DENOMINATORS])
        lengths = np.where(tops == 0, 0, 2 + 1.2 * np.log(np.maximum(np.abs(tops), 1) * bottoms**1.5))
        costs = (value - tops / bottoms) ** 2 / (2 * variance) + target.cheapness * lengths
        costs[:, 1:][(np.gcd(tops, bottoms)[:, 1:] > 1) | (tops[:, 1:] == 0)] = np.inf
        # So many fractions such as 7/10 lie about that one is near by chance, unless the rows pin it down.
        unusual = (bottoms > 2) | (np.abs(tops) > 5)
        costs[unusual & (np.sqrt(variance) * bottoms**2 > 0.12)] = np.inf
        costs[(bottoms > 1) & (np.abs(tops) > 11)] = np.inf
        ranked = np.sort(costs, axis=1)
        margins = np.where(ranked[:, 0] < unsnapped, np.minimum(ranked[:, 1], unsnapped) - ranked[:, 0], -1)
        row = int(np.argmax(margins))
        if margins[row] < 0:
            break
        place, choice = places[row], int(np.argmin(costs[row]))
        waiting[place] = False
        if skip:
            skip -= 1
            continue
        exact = Fraction(int(tops[row, choice]), int(bottoms[choice]))
        # Conditioning a Gaussian on one of its coordinates.
        gain = covariance[place] / max(covariance[place, place], 1e-300)
        step = step + gain * (float(exact) - value[row, 0])
        covariance = covariance - np.outer(gain, covariance[place])
        plan.append((int(links[place]), exact.numerator if exact.denominator == 1 else exact, step))
    return plan


def _deviations_allowed(deviation: Any, spacing: Any) -> Any:
    """The square of how many standard errors an exact value may lie from the fitted one.

    It is two of them, and more only where they are so small, beside the `spacing` of values as simple, that
    to come even that near is no coincidence.
    """
    return 4 + 2 * np.log(np.maximum(1.0, spacing / deviation))


def with_doubtful_exponents_freed(expression: Sum, target: Target) -> Sum:
    """Takes back each exact power, at any depth, that lies outside its uncertainty or is a vague fraction."""
    held = target.fit(Sum(tuple(Term(float(c), factors) for c, factors in expression.terms)), 10)
    if held.exact or not math.isfinite(held.nats):
        return expression
    for loose, exponent, outermost in with_one_exponent_free(held.expression, target):
        if size_of(exponent) == 1 and not outermost:  # As in exp(-t/tau): that 1 was never a fitted number.
            continue
        free = target.fit(loose, 20)
        spare = len(target.y) - fitted_count(free.expression)
        if spare < 2 or not 0 < free.error < held.error:
            continue
        squared = spare * ((held.error / free.error) ** 2 - 1)
        fitted = (e for term in all_terms(free.expression) for _, e in term.factors if isinstance(e, float))
        moved = min((abs(e - float(exponent)) for e in fitted), default=0.0)
        deviation, spacing = moved / math.sqrt(squared + 1e-300), 0.1 if size_of(exponent) <= 2 else 0.03
        usual = is_whole(exponent) or (size_of(exponent) == Fraction(1, 2) and not outermost)
        # A root that the formula has already is less of a coincidence: 1/10 beside 1/5 is a square root.
        roots = {e.denominator for t in all_terms(loose) for _, e in t.factors if not isinstance(e, float)}
        further = min(Fraction(exponent * root).denominator for root in {1, *roots})
        vague = deviation * Fraction(exponent).denominator * further > 0.04 and not usual
        if 0 < moved < 0.5 and (vague or squared > _deviations_allowed(deviation, spacing)):
            return with_doubtful_exponents_freed(free.expression, target)
    return expression


def with_exact_coefficients(fit: Fit, target: Target) -> Fit:
    """Small fractions, their roots and multiples of pi, where the rows support them."""
    while math.isfinite(fit.nats):
        tangent = target.tangent(fit.expression, centred=False)
        offers = sorted(_coefficient_offers(tangent, fit), key=lambda offer: offer[0])
        trials = (target.fit(_replaced(tangent.tape, *offer[1:]), 8) for offer in offers[:_MOST_REFUSALS])
        if (better := next((trial for trial in trials if trial.nats < fit.nats), None)) is None:
            break
        fit = better
    return fit


def _replaced(tape: Tape, node: int, index: int, exact: Term) -> Sum:
    terms = list(tape.sums[node].terms)
    terms[index] = product(exact.coefficient, exact.factors + terms[index].factors)
    return tape.rebuilt(at=node, change=lambda _: total(terms))


def _coefficient_offers(tangent: Tangent, fit: Fit) -> Iterator[tuple[float, int, int, Term]]:
    tape = tangent.tape
    # The noise in a few rows is itself uncertain, and is seldom random.
    chance = _COINCIDENCE * min(1.0, len(tangent.residual) / 100)
    deviations = np.zeros(len(tape.free))
    deviations[tape.free] = np.sqrt(np.abs(np.diag(_covariance(tangent, fit))))
    rates = {
        tape.children[tape.starts[node]]
        for node, kind in enumerate(tape.kinds)
        if kind >= FIRST_FUNCTION and list(FUNCTIONS)[kind - FIRST_FUNCTION] not in ("log", "abs", "ramp")
    }
    for node, (terms,) in tape.sums.items():
        # A shift has its column's unit, so 1 is no likelier there than any other value.
        shift = is_shift(Sum(tuple(Term(1 if factors else 1.0, factors) for _, factors in terms)))
        bracket = node < len(tape.kinds) - 1 and len(terms) > 1 and node not in rates and not shift
        for index, (link, (value, factors)) in enumerate(zip(tape.links(node), terms, strict=True)):
            if isinstance(value, float) and value:
                degrees = {e.denominator for _, e in factors if not isinstance(e, float)}
                spread = deviations[link] / abs(value)
                # As in 1 - exp(-u), or where another constant can stand in for this one.
                likely_one = (bracket and spread < 0.1) or spread > 30
                for cost, exact in _exact_values(abs(value), spread, degrees, chance, likely_one):
                    yield cost, node, index, Term(exact.coefficient * (1 if value > 0 else -1), exact.factors)


def _exact_values(
    value: float, spread: float, degrees: set[int], chance: float, likely_one: bool
) -> Iterator[tuple[float, Term]]:
    """For each root worth trying, the likeliest exact value near one with this relative deviation."""
    logs, rarities, forms = _simple_numbers()
    spread = max(spread, 1e-9)
    for degree in sorted({1, 2, *degrees}):
        rarity = rarities * (1 if degree == 1 else 2 if degree in degrees else 12)
        misfit = ((logs / degree - math.log(value)) / spread) ** 2 / 2
        # About 0.3 * r values a unit of logarithm are no rarer than r, and the window is six deviations.
        allowed = (0.3 * rarity * 6 * spread < chance) | ((rarity == 1) & likely_one)
        allowed &= 2 * misfit < _deviations_allowed(spread, 1 / rarity)
        if allowed.any():
            costs = np.where(allowed, misfit + np.log(rarity), np.inf)
            ratio, turns = forms[int(np.argmin(costs))]
            factors: list[Factor] = [(PI, Fraction(turns, degree))]
            if degree > 1:
                roots = ((ratio.numerator, Fraction(1, degree)), (ratio.denominator, Fraction(-1, degree)))
                factors += [(constant(whole), root) for whole, root in roots]
            yield float(costs.min()), product(ratio if degree == 1 else 1, factors)


@functools.cache
def _simple_numbers() -> tuple[np.ndarray, np.ndarray, list[tuple[Fraction, int]]]:
    """The logarithm, rarity and form of each p/q * pi**k."""
    pairs = [
        (p, q) for p in range(1, 101) for q in range(1, 400 // p + 1) if q <= 100 and math.gcd(p, q) == 1
    ]
    # Not such as 49/5, which is a measured 9.8 in disguise.
    ratios = [Fraction(p, q) for p, q in pairs if min(p, q) == 1 or max(p, q) <= 9 or 6**8 % (p * q) == 0]
    forms = [(ratio, turns) for ratio in ratios for turns in range(-2, 3)]
    logs = np.array([math.log(ratio) + turns * math.log(math.pi) for ratio, turns in forms])
    return logs, np.array([r.numerator * r.denominator * (1, 5, 15)[abs(k)] for r, k in forms]), forms


def rounded(expression: Sum, target: Target) -> Sum:
    """With each fitted constant cut to the digits that matter."""
    tape, *_, residual = target.tangent(expression)
    defined = np.isfinite(residual)  # A row on which the formula has no value says nothing of its digits.
    numbers, residual = list(tape.numbers), residual[defined]
    # Under noise, a cut may move the fit by a third of a standard error. The short decimal that made exact
    # rows lies a whole one away.
    variance = float(residual @ residual) / max(len(residual), 1)
    allowed = len(residual) * (variance + 1e-26) + variance * (1.0 if variance < RESOLUTION**2 else 0.1)
    widths = {
        link
        for node, (terms,) in list(tape.sums.items())[:-1]
        for link, term in zip(tape.links(node), terms, strict=True)
        if has_width(term)
    }
    for link in np.flatnonzero(tape.free):
        side = -1 if link in widths else 1  # It is the printed number that is to be short.
        for digits in range(4, 16):
            short = float(f"{numbers[link] ** side:.{digits}g}") ** side
            trial = [*numbers[:link], short, *numbers[link + 1 :]]
            left = target.residual(tape, np.array(trial, float))[defined]
            if left @ left <= allowed:
                numbers = trial
                break
    return tape.rebuilt(numbers)
