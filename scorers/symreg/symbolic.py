"""Formulas as sympy expressions. They are built from the parsed formula, so no text is ever evaluated."""

import builtins
import keyword
from collections.abc import Sequence
from typing import Any

import sympy

from numsearch.seeds.symreg.expression import Base, Call, Number, Sum
from numsearch.seeds.symreg.printing import extremum, variable_power, with_extrema


def to_sympy(base: Base, symbols: Sequence[Any]) -> Any:
    if isinstance(base, int):
        return symbols[base]
    if isinstance(base, Sum):
        return sympy.Add(
            *(
                sympy.Mul(_number(c), *(to_sympy(part, symbols) ** _number(e) for part, e in factors))
                for c, factors in with_extrema(base).terms
            )
        )
    if not isinstance(base, Call):
        return sympy.pi
    if sides := extremum(base):
        return getattr(sympy, sides[0].title())(to_sympy(sides[1], symbols), to_sympy(sides[2], symbols))
    if found := variable_power(base):
        return to_sympy(found[0], symbols) ** to_sympy(found[1], symbols)
    return getattr(sympy, "Abs" if base.name == "abs" else base.name)(to_sympy(base.argument, symbols))


def _number(number: Number) -> Any:
    return (
        sympy.Float(repr(number)) if isinstance(number, float) else sympy.Rational(*number.as_integer_ratio())
    )


def spelled(name: str) -> str:
    """A column's name as text that sympy reads as that symbol, even `lambda`, `E` or `mass (kg)`."""
    taken = keyword.iskeyword(name) or name in sympy.__all__ or hasattr(builtins, name)
    return name if name.isascii() and name.isidentifier() and not taken else f"Symbol({name!r})"
