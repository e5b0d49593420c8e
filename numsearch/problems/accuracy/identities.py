"""Other ways to write one operation. Each is the same mathematics wherever it gives a number."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from numsearch.problems.accuracy.algebra import expanded, factored
from numsearch.problems.accuracy.differences import gap_between, logarithm, regrouped
from numsearch.problems.accuracy.growth import factors, growth_cancelled, product, with_scaled_bessels
from numsearch.scorers.accuracy.expression import Expression, Floats, call, number, terms, variable
from numsearch.scorers.accuracy.truth import Balls, Undefined

_ONE = number(1)
QUANTITY = variable("·")
"""Stands for the one quantity on which a part depends. No argument can have this name."""
_NAMED = "tan sin sinh cosh tanh arcsinh arccosh arctanh arctan arcsin expit expm1 log1p erfc erfcx log_ndtr"
_FACTORS = tuple(sign * 2.0**power for power in (0, 1, -1, 2, -2) for sign in (1, -1))
# Arbitrary numbers on both sides of 0 and 1. Forms that agree on them to 150 bits are taken as one function.
_PROBES = np.array([-2.71, -1.37, -0.83, -0.29, 0.17, 0.43, 0.79, 1.23, 1.91, 3.47])
_SCALED: Mapping[str, Callable[[Expression], Expression]] = {
    "erfc": lambda u: call("erfcx", u) * call("exp", -(u * u)),
    "expit": lambda u: _ONE / (call("exp", -u) + 1),
    "gamma": lambda u: call("where", call(">", u, 170), call("exp", call("gammaln", u)), call("gamma", u)),
}
"""Each with `exp` in sight, whose exponent can be kept apart."""


@functools.lru_cache(maxsize=4096)
def equivalents(part: Expression) -> tuple[tuple[Expression, str], ...]:
    """Each with what was done, in words."""
    found = [*_named(part), *_of_function(part)]
    if part.op in ("+", "-"):
        found += regrouped(part)
    if (scaled := with_scaled_bessels(part)) != part:
        found.append((scaled, "take out the exponential"))
    if part.op in ("+", "-", "*", "/", "**"):
        found += [(factored(part), "factor"), (expanded(part), "multiply out")]
    return tuple((form, how) for form, how in dict(reversed(found)).items() if form != part)[::-1]


def in_one_quantity(part: Expression) -> Iterator[tuple[Expression, Expression]]:
    """Each inner part through which alone it depends on the arguments, and the part as a function of that."""
    for inner in part.parts[:-1]:
        if inner.variables == part.variables and inner.variables:
            function = part.replaced(inner, QUANTITY)
            if function.variables == QUANTITY.variables:
                yield inner, function


def at(function: Expression, value: Expression) -> Expression:
    return function.replaced(QUANTITY, value)


def _named(part: Expression) -> Iterator[tuple[Expression, str]]:
    """A part that spells out a function which numpy or scipy has, found by comparing their values."""
    for inner, function in in_one_quantity(part):
        values = Floats({QUANTITY.name: _PROBES})[function]
        if len(function.parts) < 3 or np.sum(known := np.isfinite(values)) < 3 or values.dtype == bool:
            continue
        first = known.argmax()
        for (named, power), probed in _catalogue().items():
            factor = next((f for f in _FACTORS if abs(f * probed[first] - values[first]) < 1e-9), 0)
            if factor and np.allclose(factor * probed[known], values[known], 1e-9, 0):
                form = number(factor) * named**power
                if all(_agree(form, function, x) for x in _PROBES[known].tolist()):
                    yield at(form, inner), f"use {named.op}"


@functools.cache
def _catalogue() -> dict[tuple[Expression, int], np.ndarray]:
    floats, insides = Floats({QUANTITY.name: _PROBES}), (QUANTITY, QUANTITY / 2, QUANTITY * 2, -QUANTITY)
    choices = itertools.product(_NAMED.split(), insides, (1, 2))
    return {
        (call(name, inside), power): floats[call(name, inside) ** power] for name, inside, power in choices
    }


def _agree(a: Expression, b: Expression, x: float) -> bool:
    try:
        return bool(Balls({QUANTITY.name: x}, 256)[call("abs", call("-", a, b))] < 2.0**-150)
    except Undefined:
        return False


def _of_function(part: Expression) -> Iterator[tuple[Expression, str]]:
    match part:
        case Expression("log", (u,)) if u.args:
            yield logarithm(u), "use log1p"
            yield _logarithm_of_parts(u), "take the logarithm apart"
        case Expression("log1p", (u,)) if u.args:
            yield _logarithm_of_parts(u + 1), "take the logarithm apart"
        case Expression("sqrt", (Expression("+", (u, v)),)) if (a := _root(u)) and (b := _root(v)):
            yield call("hypot", a, b), "use hypot"
        case Expression("sqrt", (Expression("*" | "/" as op, (u, v)),)):
            yield call(op, call("sqrt", call("abs", u)), call("sqrt", call("abs", v))), "take the roots apart"
        case Expression("**", (base, power)) if power.is_number(0.5) or power.is_number(-0.5):
            yield call("sqrt", base) if power.number > 0 else _ONE / call("sqrt", base), "use sqrt"
        case Expression("**", (base, power)) if base.args and not power.is_number(2):
            yield call("exp", power * logarithm(base)), "use log1p for the power"
        case Expression("arccos", (u,)) if u.args:
            yield number(2) * call("arcsin", call("sqrt", gap_between(_ONE, u) / 2)), "use the half angle"
        case Expression("arccosh", (u,)) if u.args:
            yield number(2) * call("arcsinh", call("sqrt", gap_between(u, _ONE) / 2)), "use the half angle"
        case Expression("erfinv", (u,)) if u.args:
            yield call("erfcinv", gap_between(_ONE, u)), "use erfcinv"
            yield -call("erfcinv", gap_between(u, -_ONE)), "use erfcinv"
        case Expression("sin" | "cos" | "exp" as op, (Expression("+" | "-" as sign, (u, v)),)):
            yield _of_sum(op, u, v if sign == "+" else -v), "use the addition formula"
        case Expression("mod", (Expression("+" | "-", (u, turn)), period)) if turn == period:
            yield call("mod", u, period), "leave out a whole period"
        case Expression(op, (u,)) if op in _SCALED:
            yield _SCALED[op](u), "take out the exponential"
        case Expression("*" | "/", _):
            yield from _of_product(part)


def _of_product(part: Expression) -> Iterator[tuple[Expression, str]]:
    parts = list(factors(part))
    kept = [(f, power) for f, power in parts if f.op not in ("exp", "gamma", "**", "erfc")]
    if kept != parts:
        logs = (_logarithm_of_parts(f) * power for f, power in parts if (f, power) not in kept)
        yield product(kept) * call("exp", expanded(sum(logs, number(0)))), "add the exponents"
    yield from ((form, "cancel the exponential growth") for form in growth_cancelled(part))
    gammas = [(place, f.args[0], power) for place, (f, power) in enumerate(parts) if f.op == "gamma"]
    for (first, u, up), (second, v, down) in itertools.permutations(gammas, 2):
        if up > down:
            others = [pair for place, pair in enumerate(parts) if place not in (first, second)]
            yield product([*others, (call("poch", v, gap_between(u, v)), 1)]), "use the rising factorial"
    if part.op == "/":
        above, below = part.args
        for term in terms(below) if below.op in ("+", "-") else ():
            if term.variables:
                yield _divided(above, term) / _divided(below, term), "divide through by one term"


def _divided(sum_: Expression, by: Expression) -> Expression:
    def one(term: Expression) -> Expression:
        if term.op == by.op == "exp":
            return call("exp", expanded(term.args[0] - by.args[0])) if term != by else _ONE
        return -one(-term) if term.op == "neg" else factored(term / by)

    return sum(map(one, terms(sum_)), number(0))


def _logarithm_of_parts(u: Expression) -> Expression:
    """log(u) without forming u. A factor that is negative makes it NaN, and never another number."""
    match u:
        case Expression("exp", (inner,)):
            return inner
        case Expression("gamma", (inner,)):
            return call("where", call(">", inner, 0), call("gammaln", inner), call("log", u))
        case Expression("erfc", (inner,)):
            return call("log", call("erfcx", inner)) - inner * inner
        case Expression("*" | "/" | "+" as op, (a, b)):
            first, second = map(_logarithm_of_parts, (a, b))
            return (
                first + second
                if op == "*"
                else first - second
                if op == "/"
                else call("logaddexp", first, second)
            )
        case Expression("**", (base, power)):
            return power * call("log", base)
        case Expression("cosh", (inner,)):
            return call("logaddexp", inner, -inner) - call("log", 2)
        case Expression("sinh", (inner,)):
            return inner + call("log", -call("expm1", -(number(2) * inner)) / 2)
        case Expression("expm1", (inner,)):
            return inner + call("log", -call("expm1", -inner))
        case Expression("i0" | "i1" | "k0" | "k1", _):
            return _logarithm_of_parts(with_scaled_bessels(u))
        case Expression("expit", (inner,)):
            return -call("logaddexp", 0, -inner)
    return number(0) if u.is_number(1) else call("log", u)


def _root(square: Expression) -> Expression | None:
    match square:
        case Expression("*", (a, b)) if a == b:
            return a
        case Expression("**", (a, power)) if power.is_number(2):
            return a
        case Expression("+", (a, b)) if (first := _root(a)) and (second := _root(b)):
            return call("hypot", first, second)
    return _ONE if square.is_number(1) else call("sqrt", square) if square.number > 0 else None


def _of_sum(op: str, u: Expression, v: Expression) -> Expression:
    if op == "exp":
        return call("exp", u) * call("exp", v)
    if op == "sin":
        return call("sin", u) * call("cos", v) + call("cos", u) * call("sin", v)
    return call("cos", u) * call("cos", v) - call("sin", u) * call("sin", v)
