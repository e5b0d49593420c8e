"""A - B without the subtraction: the difference of two like things, from the difference of their insides."""

import functools
import itertools
import operator
from collections.abc import Iterator

from numsearch.problems.accuracy.algebra import tidied
from numsearch.scorers.accuracy.expression import Expression, call, number, terms

_ONE = number(1)
_MOST_TERMS = 6


def regrouped(sum_: Expression) -> Iterator[tuple[Expression, str]]:
    """The sum, with a root set against all its other terms, or with any two of them taken together."""
    parts = list(terms(sum_))
    for place, part in enumerate(parts if len(parts) > 2 else ()):
        others = functools.reduce(operator.add, parts[:place] + parts[place + 1 :])
        if part.op in ("sqrt", "hypot"):
            yield from _differences(part, -others)
        elif (-part).op in ("sqrt", "hypot"):
            yield from ((-gap, how) for gap, how in _differences(-part, others))
    for first, second in itertools.permutations(range(len(parts)), 2) if len(parts) <= _MOST_TERMS else ():
        a, b, rest = (
            parts[first],
            -parts[second],
            [p for n, p in enumerate(parts) if n not in (first, second)],
        )
        for negated in (False, True):
            for gap, how in _differences(-a, -b) if negated else _differences(a, b):
                yield functools.reduce(operator.add, rest, -gap if negated else gap), how


def gap_between(a: Expression, b: Expression) -> Expression:
    """The best guess at a form of a - b that does not cancel."""
    plain = tidied(a - b)
    if len(plain.parts) < len((a - b).parts) or not plain.args:
        return plain
    forms = itertools.chain((gap for gap, _ in _differences(a, b)), (-gap for gap, _ in _differences(b, a)))
    return next(forms, plain)


def _differences(a: Expression, b: Expression) -> Iterator[tuple[Expression, str]]:
    if b.is_number(1):
        yield from _less_one(a)
    if a.op == b.op and len(a.args) == 1:
        yield from _of_function(a, b)
    if a.op == b.op and len(a.args) == 2:
        yield from _of_operation(a, b)
    if a.op in ("sqrt", "hypot") and a.op != b.op:
        square = a * a if a.op == "sqrt" else a.args[0] ** 2 + a.args[1] ** 2
        yield tidied(square - b * b) / (a + b), "multiply by the conjugate"
    if a.op == "/" and b.op != "/":
        yield gap_between(a.args[0], b * a.args[1]) / a.args[1], "use one denominator"
    if a.op == "*" and b.op != "*":
        for factor, rest in (a.args, a.args[::-1]):
            if factor == b or (factor.is_number() and b.is_number() and factor.number):
                yield factor * gap_between(rest, _ONE if factor == b else b / factor), "take out a factor"
    if a.op in ("log", "log1p") and a.op != b.op and b.variables:
        inside = a.args[0] + int(a.op == "log1p")
        yield call("log", tidied(inside * call("exp", -b))), "take the difference inside the logarithm"
    if a.op == "arctan" and b == Expression("pi") / 2:
        yield -call("arctan2", 1, a.args[0]), "use the complementary angle"
    if a.op == "**" and a.args[0] == b and a.args[1].variables:
        yield b * call("expm1", gap_between(a.args[1], _ONE) * logarithm(b)), "use expm1"
    if a.op == "exp" and a.op != b.op and not b.is_number(1):
        yield b * call("expm1", a.args[0] - call("log", b)), "use expm1"


def _less_one(a: Expression) -> Iterator[tuple[Expression, str]]:
    match a:
        case Expression("cos", (u,)):
            yield -(number(2) * call("sin", u / 2) ** 2), "use the half angle"
        case Expression("cosh", (u,)):
            yield number(2) * call("sinh", u / 2) ** 2, "use the half angle"
        case Expression("exp", (u,)):
            yield call("expm1", u), "use expm1"
        case Expression("sqrt" | "cbrt", _):
            yield from _of_function(a, _ONE, _ONE)
        case Expression("**", (Expression("sin" | "cos" as op, (u,)), power)) if power.is_number(2):
            yield -(call("cos" if op == "sin" else "sin", u) ** 2), "use sin**2 + cos**2 = 1"
        case Expression("**", (base, power)):
            yield call("expm1", power * logarithm(base)), "use expm1 and log1p"
        case Expression("erf", (u,)):
            yield -call("erfc", u), "use erfc"
        case Expression("tanh", (u,)):
            yield -(number(2) * call("expit", -(number(2) * u))), "use the logistic function"
        case Expression("expit", (u,)):
            yield -call("expit", -u), "use the logistic function's symmetry"
        case Expression("*", (u, v)) if u.variables and v.variables:
            yield gap_between(u, _ONE) * v + gap_between(v, _ONE), "take the difference factor by factor"


def logarithm(u: Expression) -> Expression:
    """log(u), in a form that keeps its digits where u is near 1."""
    return call("log", u) if not u.args else call("log1p", gap_between(u, _ONE))


def _of_function(
    a: Expression, b: Expression, v: Expression | None = None
) -> Iterator[tuple[Expression, str]]:
    """f(u) - f(v), from d = u - v. The sum-to-product formulas are those of DLMF 4.21 and 4.35."""
    u, v = a.args[0], v or b.args[0]
    d, two = gap_between(u, v), number(2)
    half, product = d / 2, "turn the sum into a product"
    match a.op:
        case "neg":
            yield -d, "take out the sign"
        case "sqrt":
            yield d / (a + b), "multiply by the conjugate"
        case "cbrt":
            yield d / (a * (a + b) + b * b), "multiply by the conjugate"
        case "exp" | "expm1":
            yield call("exp", v) * call("expm1", d), "use expm1"
        case "log" | "log1p":
            below = v + int(a.op == "log1p")
            yield call("log1p", d / below), "use log1p of the relative difference"
            yield call("log", (u + int(a.op == "log1p")) / below), "use the logarithm of the quotient"
        case "sin":
            yield two * call("cos", v + half) * call("sin", half), product
            yield (
                call("cos", v) * call("sin", d) - two * b * call("sin", half) ** 2,
                "use the angle-sum formula",
            )
        case "cos":
            yield -(two * call("sin", v + half) * call("sin", half)), product
            yield (
                -(call("sin", v) * call("sin", d) + two * b * call("sin", half) ** 2),
                "use the angle-sum formula",
            )
        case "tan":
            yield call("sin", d) / (call("cos", u) * call("cos", v)), product
            yield call("tan", d) * (b * b + 1) / (_ONE - call("tan", d) * b), "use the angle-sum formula"
        case "sinh" | "cosh":
            yield two * call("cosh" if a.op == "sinh" else "sinh", v + half) * call("sinh", half), product
        case "tanh":
            yield call("sinh", d) / (call("cosh", u) * call("cosh", v)), product
        case "arctan":
            yield call("arctan2", d, u * v + 1), "use one arctangent"
        case "erf":
            yield call("erfc", v) - call("erfc", u), "use erfc"
        case "erfc":
            yield call("erfc", -v) - call("erfc", -u), "reflect erfc"
            yield call("erf", v) - call("erf", u), "use erf"
        case "expit":
            yield -(a * call("expit", -v) * call("expm1", -d)), "use expm1"
        case "gammaln":
            yield call("log", call("abs", call("poch", v, d))), "use the rising factorial"


def _of_operation(a: Expression, b: Expression) -> Iterator[tuple[Expression, str]]:
    (p, q), (r, s), how = a.args, b.args, "take the difference factor by factor"
    match a.op:
        case "*":
            if p == s or q == r:
                r, s = s, r
            yield gap_between(p, r) * q + r * gap_between(q, s), how
        case "/":
            yield (gap_between(p, r) * s - r * gap_between(q, s)) / (q * s), "use one denominator"
        case "**" if q == s and q.is_number(2):
            yield gap_between(p, r) * (p + r), "factor the difference of squares"
        case "**" if q == s:
            yield b * call("expm1", q * call("log1p", gap_between(p, r) / r)), "use expm1 and log1p"
        case "**" if p == r:
            yield b * call("expm1", gap_between(q, s) * logarithm(p)), "use expm1"
        case "hypot":
            yield tidied(p * p + q * q - r * r - s * s) / (a + b), "multiply by the conjugate"
