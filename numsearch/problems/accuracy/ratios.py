"""Rational functions of a formula's parts, in lowest terms, so that what cancels is gone exactly."""

import functools
import itertools
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from numsearch.scorers.accuracy.expression import Expression, number

_MOST_ATOMS, _MOST_TERMS = 24, 120
SHORT = 10**6
"""A float is a fraction too, but a longer one is kept whole: its halves, or their powers, could overflow."""


class TooLong(Exception):
    """The algebra has outgrown what an export could hold."""


@dataclass(frozen=True)
class Ratio:
    above: Any
    below: Any

    @classmethod
    def of(cls, above: Any, below: Any) -> "Ratio":
        if max(len(above), len(below)) > _MOST_TERMS:
            raise TooLong
        if below.is_zero():
            raise ZeroDivisionError
        common = above.gcd(below) * below.leading_coefficient()
        return cls(above / common, below / common)

    def __bool__(self) -> bool:
        return not self.above.is_zero()

    def __add__(self, other: "Ratio") -> "Ratio":
        if not (self and other):
            return self or other
        common = self.below.gcd(other.below)
        ours, theirs = self.below / common, other.below / common
        return Ratio.of(self.above * theirs + other.above * ours, ours * other.below)

    def __neg__(self) -> "Ratio":
        return self * -1

    def __sub__(self, other: "Ratio") -> "Ratio":
        return self + -other

    def __truediv__(self, other: "Ratio") -> "Ratio":
        return self * other**-1

    def __mul__(self, other: "Ratio | Fraction | int") -> "Ratio":
        if not isinstance(other, Ratio):
            return Ratio(self.above * fmpq(other.numerator, other.denominator), self.below)
        if not (self and other):
            return other if self else self
        return Ratio.of(self.above * other.above, self.below * other.below)

    def __pow__(self, whole: int) -> "Ratio":
        if max(len(self.above), len(self.below)) * abs(whole) > _MOST_TERMS:
            raise TooLong
        above, below = (self.above, self.below) if whole >= 0 else (self.below, self.above)
        return Ratio.of(above ** abs(whole), below ** abs(whole))


class Field:
    """Gives each part that is no sum, product or quotient a symbol."""

    def __init__(self) -> None:
        self._ring = fmpq_mpoly_ctx.get(("atom", _MOST_ATOMS), "lex")
        self._atoms: dict[Expression, int] = {}
        self.one = Ratio(self._ring.constant(1), self._ring.constant(1))
        self.zero = self.one * 0

    def atom(self, part: Expression) -> Ratio:
        if part.is_number() and max(abs(part.number.numerator), part.number.denominator) < SHORT:
            return self.one * part.number
        if part.is_number() and part.number < 0:
            return self.atom(-part) * -1
        if (index := self._atoms.setdefault(part, len(self._atoms))) >= _MOST_ATOMS:
            raise TooLong
        return Ratio(self._ring.gen(index), self.one.below)

    def expression(self, ratio: Ratio) -> Expression:
        """In factors."""
        if not ratio:
            return number(0)
        (a, above), (b, below) = ratio.above.factor(), ratio.below.factor()
        scale = Fraction(int((a / b).p), int((a / b).q))
        divisor = scale.denominator if scale.denominator <= SHORT else 1
        return self._product(scale * divisor, above) / self._product(Fraction(divisor), below)

    def _product(self, scale: Fraction, factors: list[tuple[Any, int]]) -> Expression:
        powers = (self._sum(base) ** int(n) for base, n in sorted(factors, key=lambda factor: len(factor[0])))
        return functools.reduce(Expression.__mul__, powers, number(scale))

    def _sum(self, polynomial: Any) -> Expression:
        total = number(0)
        for powers, scale in sorted(polynomial.terms(), key=lambda term: term[1] < 0):
            term = number(Fraction(abs(int(scale.p)), int(scale.q)))
            for atom, power in itertools.compress(zip(self._atoms, powers, strict=False), powers):
                term *= atom ** int(power)
            total = total + term if scale > 0 else total - term
        return total
