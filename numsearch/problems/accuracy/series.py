"""Power series of a part that depends on one quantity, where that is small or large, each with its range."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, arb_series, ctx, fmpq

from numsearch.problems.accuracy.identities import at, in_one_quantity
from numsearch.problems.accuracy.scaling import in_one_group
from numsearch.problems.accuracy.slopes import BESSEL, bessel_series
from numsearch.scorers.accuracy.expression import Expression, call, number, variable
from numsearch.scorers.accuracy.truth import Balls, Undefined, precision_lock
from numsearch.scorers.proved import nearest_float

_LENGTH = 44
_TERMS = (4, 9, 16)
_BITS = 512
# What is left out must be below this share of the first term: an eighth of an ULP.
_NEGLIGIBLE = 2.0**-56
# In a formula with physical constants, a coefficient can leave the range of floats.
_FLOATS = (1e-300, 1e300)
_SMALL = variable("small")
_ONE = number(1)
_OF_FLINT = {name: name for name in ("exp", "log", "sin", "cos", "tan", "erf", "erfc", "gamma")}
_OF_FLINT |= {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "gammaln": "lgamma"}
_SPELLED_OUT: Mapping[str, Callable[..., Expression]] = {
    "expm1": lambda u: call("exp", u) - 1,
    "log1p": lambda u: call("log", u + 1),
    "sinh": lambda u: (call("exp", u) - call("exp", -u)) / 2,
    "cosh": lambda u: (call("exp", u) + call("exp", -u)) / 2,
    "tanh": lambda u: call("sinh", u) / call("cosh", u),
    "arcsinh": lambda u: call("log", u + call("hypot", u, 1)),
    "arctanh": lambda u: call("log", (_ONE + u) / (_ONE - u)) / 2,
    "expit": lambda u: _ONE / (call("exp", -u) + 1),
    "logaddexp": lambda u, v: call("log", call("exp", u) + call("exp", v)),
    "hypot": lambda u, v: call("sqrt", u * u + v * v),
    "sqrt": lambda u: call("**", u, 0.5),
    "erfcx": lambda u: call("exp", u * u) * call("erfc", u),
    "cbrt": lambda u: Expression("**", (u, number(Fraction(1, 3)))),
    "neg": lambda u: call("*", -1, u),
    "-": lambda u, v: call("+", u, call("neg", v)),
    "/": lambda u, v: call("*", u, call("**", v, -1)),
}


class _NoSeries(Exception):
    """It has a branch point or an essential singularity there."""


@dataclass(frozen=True)
class _Laurent:
    order: int
    coefficients: list[arb]
    """From that of small**order on. The first is not zero."""

    @classmethod
    def of(cls, order: int, series: arb_series) -> "_Laurent":
        coefficients = [*series.coeffs(), *[arb(0)] * _LENGTH][: series.prec]
        zeros = next((n for n, c in enumerate(coefficients) if 0 not in c), None)
        if zeros is None or not all(c.is_finite() for c in coefficients):
            raise _NoSeries
        return cls(order + zeros, coefficients[zeros:])

    def from_order(self, order: int) -> arb_series:
        coefficients = [*[arb(0)] * (self.order - order), *self.coefficients][:_LENGTH]
        return arb_series(coefficients, prec=len(coefficients))


@functools.lru_cache(maxsize=1024)
def expansions(part: Expression) -> tuple[tuple[Expression, str], ...]:
    """Each is `where(in range, series, part)`, so it holds everywhere."""
    ways = [(_ONE, *way) for way in in_one_quantity(part)] or in_one_group(part)
    return tuple(
        (call("where", test, scale * series, part), step)
        for scale, inner, function in ways
        for test, series, step in _expansions(inner, function)
    )


def _expansions(inner: Expression, function: Expression) -> Iterator[tuple[Expression, Expression, str]]:
    for side in (0, 1, -1) if len(function.parts) > 2 else ():
        local, small = (
            at(function, number(side) / _SMALL if side else _SMALL),
            number(side) / inner if side else inner,
        )
        try:
            with precision_lock, ctx.workprec(_BITS):
                ctx.cap = _LENGTH
                series = _series(local, {})
        except (_NoSeries, Undefined, ValueError, ZeroDivisionError):
            continue
        step = 2 if all(0 in c for c in series.coefficients[1::2]) else 1
        for count in _TERMS:
            kept = series.coefficients[: count * step : step]
            if not all(0 in c or _FLOATS[0] < abs(c) < _FLOATS[1] for c in kept):
                break
            form = call("polynomial", _SMALL**step, *map(_constant, kept))
            form = form * _SMALL**series.order if series.order >= 0 else form / _SMALL**-series.order
            radius = _radius(series.coefficients, count * step)
            sides = [
                sign for sign in ((1,) if side else (1, -1)) if radius and _holds(form, local, sign * radius)
            ]
            if sides and (side or len(sides) == 2 or sides == [1]):
                test = call("<", call("abs", inner), radius)
                if side or len(sides) == 1:
                    test = (
                        call(">", inner * side, 1 / radius) if side else call("&", call(">", inner, 0), test)
                    )
                size = "large" if side else "small"
                yield test, form.replaced(_SMALL, small), f"use a series for {size} values"


def _series(part: Expression, known: dict[Expression, _Laurent]) -> _Laurent:
    if part not in known:
        known[part] = _computed(part, lambda inner: _series(inner, known))
    return known[part]


def _computed(part: Expression, series_of: Callable[[Expression], _Laurent]) -> _Laurent:
    if part == _SMALL or not part.variables:
        value = arb(1) if part == _SMALL else Balls({}, _BITS)[part]
        return _Laurent.of(int(part == _SMALL), arb_series([value], prec=_LENGTH))
    if part.op in _SPELLED_OUT:
        return series_of(_SPELLED_OUT[part.op](*part.args))
    if part.op in BESSEL and series_of(part.args[0]).order > 0:
        return series_of(bessel_series(part.op, part.args[0], _LENGTH))
    if part.op == "**" and not part.args[1].is_number():
        return series_of(call("exp", part.args[1] * call("log", part.args[0])))
    if part.op not in ("+", "*", "**", *_OF_FLINT):
        raise _NoSeries
    a, b = series_of(part.args[0]), series_of(part.args[-1])
    if part.op == "+":
        lowest = min(a.order, b.order)
        return _Laurent.of(lowest, a.from_order(lowest) + b.from_order(lowest))
    if part.op == "*":
        return _Laurent.of(a.order + b.order, a.from_order(a.order) * b.from_order(b.order))
    if part.op == "**" and (order := a.order * (power := part.args[1].number)).denominator == 1:
        first, exponent = a.coefficients[0], arb(fmpq(power.numerator, power.denominator))
        rest = ((a.from_order(a.order) / first).log() * exponent).exp()
        return _Laurent.of(int(order), rest * first ** (int(power) if power.denominator == 1 else exponent))
    if part.op == "**" or a.order < 0:
        raise _NoSeries
    return _Laurent.of(0, getattr(a.from_order(0), _OF_FLINT[part.op])())


def _constant(ball: arb) -> Expression:
    """As a short fraction, if it is one."""
    value = Fraction(0 if 0 in ball else nearest_float(ball))
    short = value.limit_denominator(10**6)
    return number(short if float(short) == value else value)


def _radius(coefficients: list[arb], kept: int) -> float:
    """A power of two within which the terms left out are negligible, and those kept don't cancel."""
    sizes = [0.0 if 0 in c else abs(float(c / coefficients[0])) for c in coefficients]
    if not any(sizes[kept:]) or not all(map(math.isfinite, sizes)):
        return 0.0
    limits = [
        ((_NEGLIGIBLE if n >= kept else 0.5**n) / size) ** (1 / n)
        for n, size in enumerate(sizes)
        if n and size
    ]
    return 2.0 ** math.floor(math.log2(min(limits)))


def _holds(series: Expression, function: Expression, small: float) -> bool:
    """Proves the series at the end of its range. A root of small**2, for one, has another on each side."""
    try:
        balls = Balls({_SMALL.name: small}, 2 * _BITS)
        return bool(balls[call("abs", series / function - 1)] < 2.0**-52)
    except Undefined:
        return False
