"""Factoring and multiplying out, by sympy. It sees only a rational function, of symbols for all the rest."""

import functools
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from numsearch.scorers.accuracy.expression import OPERATORS, Expression, call, number

# Past these, sympy may take minutes.
_HIGHEST_POWER = 8
_MOST_PARTS = 40
_MOST_SYMBOLS = 7
# A float is a fraction too, but apart its two halves could overflow.
_LONGEST_DENOMINATOR = 10**6


@functools.lru_cache(maxsize=4096)
def factored(expression: Expression) -> Expression:
    return _through_sympy(expression, sympy.factor)


@functools.lru_cache(maxsize=4096)
def expanded(expression: Expression) -> Expression:
    return _through_sympy(expression, sympy.expand)


def tidied(expression: Expression) -> Expression:
    """The shortest of its forms, which is the one in which the most has cancelled."""
    return min((expression, factored(expression), expanded(expression)), key=lambda form: len(form.parts))


def _through_sympy(expression: Expression, transform: Callable[[Any], Any]) -> Expression:
    symbols: dict[Expression, Any] = {}
    converted = _to_sympy(expression, symbols) if len(expression.parts) <= _MOST_PARTS else sympy.nan
    if len(symbols) > _MOST_SYMBOLS or converted.has(sympy.nan, sympy.zoo):
        return expression
    return _from_sympy(transform(converted), {symbol: part for part, symbol in symbols.items()})


def _to_sympy(part: Expression, symbols: dict[Expression, Any]) -> Any:
    if part.is_number():
        return sympy.Rational(part.number.numerator, part.number.denominator)
    if part.op in ("+", "-", "*", "/", "neg"):
        return OPERATORS[part.op](*(_to_sympy(arg, symbols) for arg in part.args))
    if part.op == "**" and _is_small_whole(part.args[1]):
        return _to_sympy(part.args[0], symbols) ** int(part.args[1].number)
    if part.op == "exp":  # So that exp(2*x) and exp(-x) are powers of one symbol.
        match part.args[0]:
            case Expression("neg", (inner,)):
                return 1 / _to_sympy(call("exp", inner), symbols)
            case Expression("*", (factor, inner)) | Expression("*", (inner, factor)) if _is_small_whole(
                factor
            ):
                return _to_sympy(call("exp", inner), symbols) ** int(factor.number)
    return symbols.setdefault(part, sympy.Symbol(f"s{len(symbols)}"))


def _is_small_whole(part: Expression) -> bool:
    return part.is_number() and part.number.denominator == 1 and abs(part.number) <= _HIGHEST_POWER


def _from_sympy(form: Any, parts: dict[Any, Expression]) -> Expression:
    if form.is_Rational or form.is_Symbol:
        return parts[form] if form.is_Symbol else number(Fraction(int(form.p), int(form.q)))
    if form.is_Add:
        terms = sorted(form.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        return functools.reduce(operator.add, (_from_sympy(term, parts) for term in terms))
    above, below = number(1), number(1)
    for factor in sympy.Mul.make_args(form):
        base, power = factor.as_base_exp()
        if factor.is_Rational and factor.q > _LONGEST_DENOMINATOR:
            above *= _from_sympy(factor, parts)
        elif factor.is_Rational:
            above, below = above * int(factor.p), below * int(factor.q)
        elif power > 0:
            above *= _from_sympy(base, parts) ** int(power)
        else:
            below *= _from_sympy(base, parts) ** int(-power)
    return above / below
