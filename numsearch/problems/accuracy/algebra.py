"""Factoring and multiplying out. They see only a rational function, of symbols for all the rest."""

import functools
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from numsearch.problems.accuracy.ratios import SHORT, Field, TooLong
from numsearch.scorers.accuracy.expression import OPERATORS, Expression, call, number

# Past these, sympy may take minutes.
_HIGHEST_POWER = 8
_MOST_PARTS = 40
_MOST_SYMBOLS = 7


@functools.lru_cache(maxsize=4096)
def factored(expression: Expression) -> Expression:
    """By flint, since sympy's search for the factors in several symbols need not end."""
    field = Field()

    def atom(part: Expression) -> Any:
        return field.one * part.number if part.is_number() else field.atom(part)

    try:
        return (
            field.expression(_rational(expression, atom))
            if len(expression.parts) <= _MOST_PARTS
            else expression
        )
    except (TooLong, ZeroDivisionError):
        return expression


@functools.lru_cache(maxsize=4096)
def expanded(expression: Expression) -> Expression:
    symbols: dict[Expression, Any] = {}

    def atom(part: Expression) -> Any:
        if part.is_number():
            return sympy.Rational(part.number.numerator, part.number.denominator)
        return symbols.setdefault(part, sympy.Symbol(f"s{len(symbols)}"))

    converted = _rational(expression, atom) if len(expression.parts) <= _MOST_PARTS else sympy.nan
    if len(symbols) > _MOST_SYMBOLS or converted.has(sympy.nan, sympy.zoo):
        return expression
    result = sympy.expand(converted)
    if result.has(sympy.nan, sympy.zoo) or len(result.args) > _MOST_PARTS:
        return expression
    return _from_sympy(result, {symbol: part for part, symbol in symbols.items()})


def tidied(expression: Expression) -> Expression:
    """The shortest of its forms, which is the one in which the most has cancelled."""
    return min((expression, factored(expression), expanded(expression)), key=lambda form: len(form.parts))


def _rational(part: Expression, atom: Callable[[Expression], Any]) -> Any:
    if part.op in ("+", "-", "*", "/", "neg"):
        return OPERATORS[part.op](*(_rational(arg, atom) for arg in part.args))
    if part.op == "**" and _is_small_whole(part.args[1]):
        return _rational(part.args[0], atom) ** int(part.args[1].number)
    if part.op == "exp":  # So that exp(2*x) and exp(-x) are powers of one symbol.
        match part.args[0]:
            case Expression("neg", (inner,)):
                return _rational(call("exp", inner), atom) ** -1
            case Expression("*", (factor, inner)) | Expression("*", (inner, factor)) if _is_small_whole(
                factor
            ):
                return _rational(call("exp", inner), atom) ** int(factor.number)
    return atom(part)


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
        if factor.is_Rational and factor.q > SHORT:
            above *= _from_sympy(factor, parts)
        elif factor.is_Rational:
            above, below = above * int(factor.p), below * int(factor.q)
        elif power > 0:
            above *= _from_sympy(base, parts) ** int(power)
        else:
            below *= _from_sympy(base, parts) ** int(-power)
    return above / below
