"""Grows a formula at any depth, one block at a time.

The adjoint of a node says how the errors would change if that node did. So one matrix product ranks every
block as a new term beside, or a new factor of, any term, net of what a refit would gain anyway. This is
Rao's score test. Only the best few are then fitted.
"""

import functools
import itertools
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from numsearch.seeds.symreg.expression import (
    FUNCTIONS,
    Call,
    Sum,
    Term,
    call,
    constant,
    evaluate,
    magnitude,
    plus,
    power,
    product,
    scaled,
    total,
)
from numsearch.seeds.symreg.features import (
    COMMON,
    MONOMIAL,
    Blocks,
    best_of_each,
    beyond_power_laws,
    gains,
    log_sizes,
    orthonormal,
)
from numsearch.seeds.symreg.fitting import Fit, Tape, Target, shortest
from numsearch.seeds.symreg.loosening import loosened
from numsearch.seeds.symreg.snapping import reductions

# Functions that are nearly the identity near zero, so that wrapping a term in one is a small step.
_BENDS = ("sin", "tanh", "atan", "asin", "sinh", "asinh", "tan", "atanh")


class Grower:
    def __init__(self, target: Target, blocks: Blocks, *, nested: bool) -> None:
        """Unless `nested`, it only adds monomials to the outermost sum."""
        self._target, self._blocks, self._nested = target, blocks, nested
        self._table = blocks.values
        self._known_logs: dict[bool, tuple[np.ndarray, np.ndarray]] = {}
        self._squares = np.square(np.clip(self._table, -1e18, 1e18))

    def grown(self, expression: Sum, trials: int, *, common: bool = False, widely: bool = True) -> list[Fit]:
        """The best fits among the formulas one block longer. If `common`, only the commonest blocks count.

        A rare block can mimic two common ones, and so win a step but lose the law. Unless `widely`, the
        formula's terms gain no columns while the block is tried, which suits one that is right so far.
        """
        target = self._target
        offers = sorted(
            self._offers(loosened(expression, target, widely=widely), common, widely),
            key=lambda offer: -offer[0],
        )
        starts = dict.fromkeys(make() for _, make in offers[:trials])
        # The block's own exponents are held at first, which keeps a right block right.
        held = shortest(
            [target.fit(start if self._nested else loosened(start, target), 10) for start in starts],
            max(2, trials // 3),
        )
        if held and held[0].exact:
            return held[:1]
        return held[:1] + [target.fit(loosened(fit.expression, target), 40) for fit in held]

    def _logs(self, widely: bool) -> tuple[np.ndarray, np.ndarray]:
        """The blocks' logarithms, less what a term's own constants absorb, and their squares."""
        if widely not in self._known_logs:
            logs = beyond_power_laws(log_sizes(self._table), self._target.X[:, : None if widely else 0])
            self._known_logs[widely] = logs, np.square(logs)
        return self._known_logs[widely]

    def _offers(
        self, expression: Sum, common: bool, widely: bool
    ) -> Iterator[tuple[float, "functools.partial[Sum]"]]:
        tape, values, adjoints, jacobian, _, residual = self._target.tangent(expression)
        if not np.isfinite(residual).all():
            return
        basis = orthonormal(jacobian)
        residual = residual - basis @ (basis.T @ residual)
        kinds = self._blocks.kinds
        terms_at = _span(kinds == MONOMIAL) if common or not self._nested else slice(0, len(kinds))
        factors_at = _span(np.isin(kinds, COMMON)) if common else terms_at
        for node, (terms,) in list(tape.sums.items())[-12 if self._nested else -1 :]:
            sites: dict[int | None, np.ndarray] = {
                index: values[tape.children[link]] for index, link in enumerate(tape.links(node)[:8])
            }
            if all(term.factors for term in terms):
                sites[None] = np.ones(len(residual))
            for index, value in sites.items():
                direction = np.nan_to_num(adjoints[node] * value, posinf=0.0, neginf=0.0)
                gain, slope = gains(
                    self._table[terms_at], self._squares[terms_at], direction, basis, residual
                )
                # Later choices at a site are marked down, so that every site gets a turn.
                for rank, block in enumerate(self._choices(gain, terms_at)):
                    make = functools.partial(
                        self._beside, tape, node, index, terms_at.start + block, slope[block]
                    )
                    yield gain.max() * 0.93**rank, make
                if self._nested and index is not None and terms[index].coefficient:
                    direction = direction * float(terms[index].coefficient)
                    logs, squares = self._logs(widely)
                    gain, slope = gains(logs[factors_at], squares[factors_at], direction, basis, residual)
                    for rank, block in enumerate(self._choices(gain, factors_at)):
                        make = functools.partial(
                            self._within, tape, node, index, factors_at.start + block, slope[block]
                        )
                        yield gain.max() * 0.93**rank, make

    def _choices(self, gain: np.ndarray, span: slice) -> list[int]:
        kinds = self._blocks.kinds[span]
        bests = best_of_each(kinds, gain)
        if len(bests) < 2:
            return np.argsort(-gain)[: 2 if self._nested else 4].tolist()
        # A slope cannot tell near ties apart, and the blocks of a family begin with the simplest.
        ties = [
            np.flatnonzero((kinds == kinds[best]) & (gain >= 0.8 * gain[best]))[:2].tolist()
            for best in bests[:3]
        ]
        return list(
            dict.fromkeys([*(tie[0] for tie in ties if tie), *bests[:3], *(tie[-1] for tie in ties if tie)])
        )

    def _beside(self, tape: Tape, node: int, index: int | None, block: int, slope: float) -> Sum:
        """Adds the block times one of the sum's terms. It starts small, as the slope is only local."""
        extra = self._blocks.expression(block)
        with np.errstate(all="ignore"):
            unit = np.abs(self._table[block]).max() / np.abs(evaluate(extra, self._target.X)).max()
        factors = () if index is None else tape.sums[node].terms[index].factors
        term = product(float(0.1 * slope * unit), [*factors, (extra, 1)])
        return tape.rebuilt(at=node, change=lambda old: total([*old.terms, term]))

    def _within(self, tape: Tape, node: int, index: int, block: int, slope: float) -> Sum:
        """Multiplies a term by a power of the block, and keeps the term's usual size."""
        extra, exponent = self._blocks.expression(block), float(np.clip(slope, -2, 2))
        if self._target.sign(extra) > 0:
            factor = power(extra, exponent)
        else:
            factor = (
                power(extra, 1 if exponent > 0 else -1)
                if abs(exponent) > 0.6
                else power(magnitude(extra), exponent)
            )
        size = float(np.median(np.abs(evaluate(factor, self._target.X))))
        terms = list(tape.sums[node].terms)
        terms[index] = product(terms[index].coefficient / (size or 1.0), [*terms[index].factors, (factor, 1)])
        return tape.rebuilt(at=node, change=lambda _: total(terms))


def _span(chosen: np.ndarray) -> slice:
    places = np.flatnonzero(chosen)
    return slice(int(places[0]), int(places[-1]) + 1) if len(places) else slice(0, 0)


def variations(expression: Sum, target: Target) -> Iterator[Sum]:
    """Edits that no slope points to: another function, a bend in a term, a root over some of the terms."""
    yield from itertools.islice(reductions(expression, target), 6)
    tape, values, *_ = target.tangent(expression)
    for node, (terms,) in tape.sums.items():
        sizes = [values[tape.children[link]] * tape.weights[link] for link in tape.links(node)]
        for index, term in enumerate(terms):
            others = Sum(terms[:index] + terms[index + 1 :])
            forms = [plus(others, new) for new in _term_variations(term, sizes[index])]
            if len(others.terms) > 1:
                forms += [
                    plus(Sum((term,)), new) for new in _regrouped(others, sizes[:index] + sizes[index + 1 :])
                ]
            for form in forms:
                yield tape.rebuilt(at=node, change=lambda _, form=form: form)  # type: ignore[misc]
        for form in _regrouped(Sum(terms), sizes) if len(terms) > 1 else ():
            yield tape.rebuilt(at=node, change=lambda _, form=form: form)  # type: ignore[misc]


def _term_variations(term: Term, values: np.ndarray) -> Iterator[Sum]:
    size = float(np.abs(values).max())
    if term.factors and 0 < size < np.inf:
        small = Sum((Term(0.9 * term.coefficient / size, term.factors),))
        bent = [call(name, small) for name in _BENDS]
        bent += [call("log", plus(constant(1), small)), plus(constant(-1), call("exp", small))]
        yield from (scaled(form, Term(size / 0.9)) for form in bent)
    for base, exponent in term.factors:
        rest = Term(term.coefficient, tuple(factor for factor in term.factors if factor[0] != base))
        if isinstance(base, Call) and base.name != "abs":
            others = [name for name in FUNCTIONS if name not in ("abs", "ramp", base.name)]
            swaps = [Call(name, base.argument) for name in others]
            swaps.append(Call(base.name, plus(scaled(base.argument, Term(1.0)), constant(0.01))))
            yield from (scaled(power(swap, exponent), rest) for swap in swaps)
        elif isinstance(base, Sum):
            yield from (scaled(power(base, new), rest) for new in (-exponent, exponent * 2, exponent * 0.5))
            yield scaled(power(call("log", base), exponent), rest)


def _regrouped(group: Sum, values: list[np.ndarray]) -> Iterator[Sum]:
    """a + b as (a**q + q*a**(q-1)*b)**(1/q), where a is the largest term: the same to first order."""
    at = int(np.argmax([np.median(np.abs(value)) for value in values]))
    coefficient, factors = group.terms[at]
    if coefficient:
        ratios = scaled(
            Sum(group.terms[:at] + group.terms[at + 1 :]),
            Term(1 / coefficient, tuple((b, -e) for b, e in factors)),
        )
        for q in (2, -1, -2, Fraction(1, 2)):
            bracket = plus(constant(1), scaled(ratios, Term(0.3 * q)))
            yield scaled(power(bracket, 1 / Fraction(q)), group.terms[at])
        yield scaled(call("exp", scaled(ratios, Term(0.5))), group.terms[at])
