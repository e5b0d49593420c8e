"""Arithmetic on power series in one small quantity, whose coefficients are formulas in the others."""

import contextlib
import itertools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from numsearch.problems.accuracy.ratios import Field, Ratio
from numsearch.problems.accuracy.slopes import BESSEL, SLOPES, bessel_series
from numsearch.scorers.accuracy.expression import Expression, call, number, variable
from numsearch.scorers.accuracy.truth import Balls, Undefined
from numsearch.seeds.accuracy.pairs import STIRLING

_T = variable("·")
_HIGHEST_POWER = 16
_BITS = 1200
_ZERO, _ONE, _PI = number(0), number(1), Expression("pi")
_SPELLED_OUT: Mapping[str, Callable[..., Expression]] = {
    "neg": lambda u: call("*", -1, u),
    "-": lambda u, v: call("+", u, call("neg", v)),
    "/": lambda u, v: call("*", u, call("**", v, -1)),
    "sqrt": lambda u: call("**", u, 0.5),
    "cbrt": lambda u: call("**", u, number(Fraction(1, 3))),
    "hypot": lambda u, v: call("sqrt", u * u + v * v),
    # What is left in the exponent has a series where v is large, as neither gamma function has.
    "poch": lambda v, d: v**d * call("exp", call("gammaln", v + d) - call("gammaln", v) - d * call("log", v)),
    "logaddexp": lambda u, v: v + call("log1p", call("exp", u - v)),
}
_LARGE = 20
_STIRLING = [Fraction(*pair) for pair in STIRLING[:5]]
# Asymptotic series, past any order that is asked of them: DLMF 5.11.1, 5.11.2 and 7.12.1.
_FOR_LARGE: Mapping[str, Callable[[Expression], Expression]] = {
    "gammaln": lambda u: sum(
        (number(c) / u ** (2 * k + 1) for k, c in enumerate(_STIRLING)),
        (u - 0.5) * call("log", u) - u + call("log", _PI * 2) / 2,
    ),
    "digamma": lambda u: sum(
        (number(-c * (2 * k + 1)) / u ** (2 * k + 2) for k, c in enumerate(_STIRLING)),
        call("log", u) - number(0.5) / u,
    ),
    "erfcx": lambda u: (
        sum((number(c) / (u * u * -2) ** k for k, c in enumerate((1, 1, 3, 15, 105))), _ZERO)
        / u
        / call("sqrt", _PI)
    ),
    "arctan": lambda u: _PI / 2 - call("arctan", _ONE / u),
    "arcsinh": lambda u: call("log", u + call("hypot", u, 1)),
    "log1p": lambda u: call("log", u + 1),
}


class NoSeries(Exception):
    """It has a branch point or an essential singularity there, or no known derivative."""


@dataclass(frozen=True)
class Series:
    order: int
    coefficients: tuple[Ratio, ...]
    """All that are known, from that of small**order on. The first is not zero."""

    @classmethod
    def of(cls, order: int, coefficients: list[Ratio]) -> "Series":
        rest = tuple(itertools.dropwhile(lambda c: not c, coefficients))
        return cls(order + len(coefficients) - len(rest), rest)

    @property
    def end(self) -> int:
        return self.order + len(self.coefficients)

    def __add__(self, other: "Series") -> "Series":
        low, high = sorted((self, other), key=lambda series: series.order)
        sums = list(low.coefficients[: high.end - low.order])
        for n, coefficient in zip(range(high.order - low.order, len(sums)), high.coefficients, strict=False):
            sums[n] += coefficient
        return Series.of(low.order, sums)

    def __mul__(self, other: "Series") -> "Series":
        a, b = self.coefficients, other.coefficients
        sums = (sum((a[k] * b[n - k] for k in range(n)), a[n] * b[0]) for n in range(min(len(a), len(b))))
        return Series(self.order + other.order, tuple(sums))


@dataclass(frozen=True)
class Limit:
    """`moving` is `base + small**order`."""

    moving: Expression
    small: Expression
    base: Expression = _ZERO
    order: int = 1


class Expansion:
    """The series of expressions in one limit. Raises `NoSeries` or `TooLong`."""

    def __init__(self, limit: Limit, length: int) -> None:
        self.field, self._limit, self._length = Field(), limit, length
        self.conditions: dict[Expression, None] = {}
        """What must hold besides that the terms shrink."""
        self._applied: dict[tuple[Expression, str], Series] = {}
        moved = self._term(self.field.one, limit.order)
        self._known = {limit.moving: moved if limit.base == _ZERO else self._series(limit.base, {}) + moved}

    def __getitem__(self, part: Expression) -> Series:
        return self._series(part, self._known)

    def _term(self, coefficient: Ratio, order: int = 0) -> Series:
        return Series.of(order, [coefficient, *[self.field.zero] * (self._length - 1)])

    def _series(self, part: Expression, known: dict[Expression, Series]) -> Series:
        if part not in known:
            known[part] = self._computed(part, known)
        return known[part]

    def _is_still(self, part: Expression) -> bool:
        return part.variables.isdisjoint((self._limit.moving.name, _T.name))

    def _computed(self, part: Expression, known: dict[Expression, Series]) -> Series:
        if part.op in _SPELLED_OUT:
            return self._series(_SPELLED_OUT[part.op](*part.args), known)
        if part.op in ("+", "*"):
            a, b = (self._series(arg, known) for arg in part.args)
            return self._cancelled(a + b) if part.op == "+" else a * b
        if part.op == "**":
            base, power = part.args
            if self._is_still(power) and (exponent := self._series(power, known).coefficients):
                return self._power(self._series(base, known), exponent[0])
            return self._series(call("exp", power * call("log", base)), known)
        if part.op in SLOPES or (part.op == "zeta" and part.args[0].is_number()):
            u = self._series(part.args[-1], known)
            if u.order < 0 and part.op in _FOR_LARGE:
                if _T not in part.parts:
                    self.conditions[call(">", part.args[0], _LARGE)] = None
                return self._series(_FOR_LARGE[part.op](_T), {_T: u})
            return self._function(call(part.op, *part.args[:-1], _T), u)
        if self._is_still(part):
            return self._term(self.field.atom(part))
        if part.op != "where":
            raise NoSeries
        test, then, otherwise = part.args  # A side that is a constant is the exception.
        self.conditions[test if then.variables else call("not", test)] = None
        return self._series(then if then.variables else otherwise, known)

    def _cancelled(self, series: Series) -> Series:
        """Without first coefficients such as sqrt(2)**2 - 2, which only their values show to be zero."""
        for n, coefficient in enumerate(series.coefficients):
            if (value := self.field.expression(coefficient)).variables or 0 not in _ball(value):
                return Series(series.order + n, series.coefficients[n:])
        return Series(series.end, ())

    def _function(self, function: Expression, u: Series) -> Series:
        if (key := (function, repr(u))) not in self._applied:
            if function.op == "log" and u.order and u.coefficients:
                sizes = (self.field.expression(u.coefficients[0]), self._limit.small)
                first, small = (self._value(call("log", call("abs", size))) for size in sizes)
                rest = Series(0, tuple(c * u.coefficients[0] ** -1 for c in u.coefficients))
                self._applied[key] = self._term(first + small * u.order) + self._function(function, rest)
            elif function.op in BESSEL and u.order > 0:
                self._applied[key] = self._series(bessel_series(function.op, _T, self._length), {_T: u})
            else:
                self._applied[key] = self._integrated(function, u)
        return self._applied[key]

    def _integrated(self, function: Expression, u: Series) -> Series:
        """f(u) is its value at the limit, plus the integral of f'(u) u'."""
        if u.order < 0 or u.end < 1:
            raise NoSeries
        dense = [*[self.field.zero] * u.order, *u.coefficients][: self._length]
        value = self._value(function.replaced(_T, self.field.expression(dense[0])))
        speed = Series.of(0, [c * n for n, c in enumerate(dense)][1:])
        if not speed.coefficients:
            return Series.of(0, [value, *dense[1:]])
        if function.op in ("exp", "expm1", "expit", "tanh"):
            # Where such a function is flat, terms that shrink don't show that it stays so.
            move = self.field.expression(speed.coefficients[0]) * self._limit.small ** (speed.order + 1)
            self.conditions[call("<", call("abs", move), 1)] = None
        s = function.args[0]
        slope = -s * call("zeta", s + 1, _T) if function.op == "zeta" else SLOPES[function.op](_T, function)
        change = self._series(slope, {_T: Series.of(0, dense[:-1])}) * speed
        if change.order < 0:
            raise NoSeries
        terms = enumerate([*[self.field.zero] * change.order, *change.coefficients], 1)
        return Series.of(0, [value, *(c * Fraction(1, n) for n, c in terms)][: len(dense)])

    def _power(self, u: Series, p: Ratio) -> Series:
        """By the recurrence that follows from u (u**p)' = p u' u**p."""
        a, exponent = u.coefficients, self.field.expression(p)
        is_short = exponent.is_number() and abs(exponent.number) <= _HIGHEST_POWER
        order, whole = u.order * exponent.number, math.floor(exponent.number)
        if is_short and whole == exponent.number and (a or whole > 0):
            b = [a[0] ** whole] if a else []
        elif not a or (u.order and not (is_short and order.denominator == 1)):
            raise NoSeries
        else:
            first = self.field.expression(a[0])
            is_root = is_short and exponent.number.denominator == 2
            b = [
                a[0] ** whole * self._value(call("sqrt", first)) if is_root else self._value(first**exponent)
            ]
            if u.order:
                self.conditions[call(">", self._limit.small, 0)] = None
        for n in range(1, len(a)):
            terms = ((p * k + self.field.one * (k - n)) * a[k] * b[n - k] for k in range(1, n + 1))
            b.append(sum(terms, self.field.zero) * (a[0] * n) ** -1)
        return Series(int(order), tuple(b))

    def _value(self, part: Expression) -> Ratio:
        """A symbol for it, unless it is a whole number such as exp(0)."""
        if not part.variables and (ball := _ball(part)).is_integer() and abs(ball) < 2**53:
            part = number(float(ball))
        return self.field.atom(part)


def _ball(constant: Expression) -> arb:
    with contextlib.suppress(Undefined):
        if (ball := Balls({}, _BITS)[constant]).is_finite():
            return ball
    raise NoSeries
