"""Products and quotients whose factors grow like exponentials, with that growth cancelled by algebra."""

import itertools
from collections.abc import Iterator, Sequence

from numsearch.problems.accuracy.algebra import expanded, tidied
from numsearch.scorers.accuracy.expression import Expression, call, number

_ZERO, _ONE = number(0), number(1)
_MOST_GROWING = 3
_Split = tuple[Expression, Expression]
"""A factor as exp(the first) * the second."""


def factors(part: Expression, power: int = 1) -> Iterator[tuple[Expression, int]]:
    """Each with its power: -1 below the line."""
    if part.op in ("*", "/"):
        yield from factors(part.args[0], power)
        yield from factors(part.args[1], power if part.op == "*" else -power)
    else:
        yield part, power


def product(parts: Sequence[tuple[Expression, int]]) -> Expression:
    above, below = _ONE, _ONE
    for factor, power in parts:
        above, below = (above * factor, below) if power > 0 else (above, below * factor)
    return above / below


def with_scaled_bessels(part: Expression) -> Expression:
    for inner in part.parts[::-1]:
        if inner.op in ("i0", "i1", "k0", "k1"):
            (u,) = inner.args
            growth = call("exp", call("abs", u) if inner.op[0] == "i" else -u)
            part = part.replaced(inner, call(f"{inner.op}e", u) * growth)
    return part


def growth_cancelled(part: Expression) -> Iterator[Expression]:
    """A form for each way in which the factors may be large, if two or more then are."""
    parts, powers = zip(*factors(part), strict=True)
    choices = [_splits(factor) for factor in parts]
    if sum(any(exponent != _ZERO for exponent, _ in choice) for choice in choices) > _MOST_GROWING:
        return
    for chosen in itertools.product(*choices):
        exponents, rests = zip(*chosen, strict=True)
        if sum(exponent != _ZERO for exponent in exponents) > 1:
            total = tidied(expanded(sum(map(Expression.__mul__, exponents, powers), _ZERO)))
            rest = product(list(zip(rests, powers, strict=True)))
            yield rest if total == _ZERO else call("exp", total) * rest


def _splits(factor: Expression) -> list[_Split]:
    match factor:
        case Expression("exp", (u,)):
            return [(u, _ONE)]
        case Expression("-", (Expression("exp", (u,)), one)) if one == _ONE:
            return _splits(call("expm1", u))
        case Expression("-", (one, Expression("exp", (u,)))) if one == _ONE:
            return [(exponent, -rest) for exponent, rest in _splits(call("expm1", u))]
        case Expression("expm1", (u,)):
            return [(_ZERO, factor), (u, -call("expm1", -u))]
        case Expression("+", (Expression("exp", (u,)), c)) | Expression("+", (c, Expression("exp", (u,)))):
            return [(_ZERO, factor), (u, c * call("exp", -u) + 1)]
        case Expression("erfc", (u,)):
            return [(_ZERO, factor), (-(u * u), call("erfcx", u))]
        case Expression("sinh", (u,)):
            return [(u, -call("expm1", -(u * 2)) / 2), (-u, call("expm1", u * 2) / 2)]
        case Expression("cosh", (u,)):
            return [(side, (call("exp", -(side * 2)) + 1) / 2) for side in (u, -u)]
        case Expression("**", (base, power)) if power.is_number() and power.number.denominator == 1:
            return [(exponent * power, rest**power) for exponent, rest in _splits(base)]
    return [(_ZERO, factor)]
