"""Rewrites that keep a formula's values, and give a fit more or better constants to move."""

from collections.abc import Iterator
from typing import NamedTuple

from numsearch.seeds.symreg.expression import (
    PERIODIC,
    Base,
    Call,
    Factor,
    Number,
    Sum,
    Term,
    evaluate,
    fitted_count,
    inverse,
    is_constant,
    is_whole,
    magnitude,
    product,
    raised,
    rewritten,
    scaled,
    size_of,
    total,
)
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.kernels import COLUMN, PRODUCT, SUM


def loosened(expression: Sum, target: Target, *, widely: bool = True) -> Sum:
    """The same formula with its numbers set free.

    If `widely`, every term also gains each column of one sign, to the power 0.0, so that a fit can move
    from one product of powers to any other. An exact angle stays exact, and so does the power 1 or -1 of a
    function or bracket: setting those free lets a wrong form imitate the right one.
    """
    steady = [c if sign > 0 else magnitude(c) for c, sign in enumerate(target.signs) if sign and widely]

    def loose_sum(inner: Sum) -> Sum:
        return total(map(loose_term, inner.terms))

    def loose_term(term: Term) -> Term:
        coefficient, factors = _spread(term, target)
        loose: list[Factor] = [(base, 0.0) for base in steady]
        for base, exponent in factors:
            plain = is_whole(exponent) and exponent in (1, -1)
            if isinstance(base, Sum) and len(base.terms) > 1:
                pivot = _pivot(base, target)
                coefficient *= raised(pivot.coefficient, exponent)
                loose += [(part, float(e * exponent)) for part, e in pivot.factors]
                first, *others = scaled(base, inverse(pivot)).terms
                fixed = Term(1 if first.coefficient > 0 else -1, tuple(f for f in first.factors if f[1]))
                keeps = plain or (is_whole(exponent) and target.sign(base) < 1)
                loose.append((Sum((fixed, *map(loose_term, others))), exponent if keeps else float(exponent)))
            elif isinstance(base, Call) and not _is_rigid(base):
                moves = base.name != "exp" and not plain and (not is_whole(exponent) or target.sign(base) > 0)
                loose.append((Call(base.name, loose_call(base)), float(exponent) if moves else exponent))
            elif plain and isinstance(base, Call) and not _is_abs(base):
                loose.append((base, exponent))
            elif target.sign(base) > 0 or not is_whole(exponent) or _is_abs(base):
                loose.append((base, float(exponent)))
            elif sign := target.sign(base):
                coefficient *= raised(sign, exponent)
                loose.append((magnitude(base), float(exponent)))
            else:
                loose += [(base, exponent % 2), (magnitude(base), float(exponent - exponent % 2))]
        return product(float(coefficient), loose)

    def loose_call(base: Call) -> Sum:
        if base.name not in ("abs", "ramp"):  # The scale of those two is that of the term around them.
            return loose_sum(base.argument)
        first, *others = base.argument.terms
        return total([first, *map(loose_term, others)])

    return loose_sum(expression)


class Freed(NamedTuple):
    formula: Sum
    exponent: Number
    """Its exact value before."""
    outermost: bool
    """It is the power of a column, in a term of the formula itself."""


def with_one_exponent_free(expression: Sum, target: Target) -> Iterator[Freed]:
    """Each exact power of a positive column or bracket, set free in its turn."""
    tape, values, *_ = target.tangent(expression)
    terms = [tape.children[link] for link in tape.links(len(tape.kinds) - 1)]
    for node in (node for node, kind in enumerate(tape.kinds) if kind == PRODUCT):
        for link in tape.links(node):
            base, exponent = tape.children[link], tape.numbers[link]
            varies = tape.kinds[base] in (COLUMN, SUM) and 0 < values[base].min() < values[base].max()
            if varies and not tape.free[link]:
                formula = tape.rebuilt([*tape.numbers[:link], float(exponent), *tape.numbers[link + 1 :]])
                yield Freed(formula, exponent, node in terms and tape.kinds[base] == COLUMN)


def _is_abs(base: Base) -> bool:
    return isinstance(base, Call) and base.name == "abs"


def _is_rigid(base: Call) -> bool:
    if base.name == "abs":
        return len(base.argument.terms) == 1
    return base.name in PERIODIC and not fitted_count(base.argument)


def _pivot(base: Sum, target: Target) -> Term:
    """The positive part of the first term. Dividing by it leaves the bracket no redundant constant."""
    coefficient, factors = base.terms[0]
    steady = [(part, e) for part, e in factors if isinstance(part, int) or _is_abs(part)]
    return Term(size_of(coefficient) or 1, tuple((part, e) for part, e in steady if target.sign(part) > 0))


def _spread(term: Term, target: Target) -> Term:
    """A term with its constant factors in its coefficient, and a root of a product as a product of roots."""
    coefficient, spread = term.coefficient, []
    for base, exponent in term.factors:
        if is_constant(base):
            coefficient *= raised(float(evaluate(base, target.X[:1])[0]), exponent)
        elif (whole := _lone_product(base)) is not None:
            inner = _spread(whole, target)
            coefficient *= raised(size_of(inner.coefficient), exponent)
            spread += [(b if target.sign(b) > 0 else magnitude(b), e * exponent) for b, e in inner.factors]
        elif isinstance(base, Call) and base.name == "exp" and exponent != 1:
            spread.append((Call("exp", scaled(base.argument, Term(exponent))), 1))
        else:
            spread.append((base, exponent))
    return product(coefficient, spread)


def _lone_product(base: Base) -> Term | None:
    """The product under a root or in a magnitude, unless it is a single base."""
    inner = base.argument if isinstance(base, Call) and base.name == "abs" else base
    if not (isinstance(inner, Sum) and len(inner.terms) == 1):
        return None
    (term,) = inner.terms
    return None if term.coefficient == 1 and [e for _, e in term.factors] == [1] else term


def with_fitted_coefficients(expression: Sum, target: Target, pivot: int | None) -> Sum:
    """The formula with each bracket's scale in one place, since that decides which constants look simple.

    With a `pivot`, that term of each bracket gets the coefficient 1. Without, the term around it does.
    """

    def change(term: Term) -> Term:
        coefficient, factors = _spread(term, target)
        moved = []
        for base, exponent in factors:
            if isinstance(base, Sum) and len(base.terms) > 1 and coefficient and exponent:
                if pivot is not None:
                    at = pivot % len(base.terms)
                    size = size_of(base.terms[at].coefficient) or 1
                    terms = [Term(float(c / size), inner) for c, inner in base.terms]
                    terms[at] = Term(1 if terms[at].coefficient > 0 else -1, terms[at].factors)
                    base, coefficient = Sum(tuple(terms)), float(coefficient * raised(size, exponent))
                elif isinstance(coefficient, float):
                    base = scaled(base, Term(raised(size_of(coefficient), 1 / float(exponent))))
                    coefficient = 1 if coefficient > 0 else -1
            moved.append((base, exponent))
        return Term(coefficient, tuple(moved))

    if pivot is not None and len(expression.terms) > 1:
        expression = Sum((Term(0.5, ((scaled(expression, Term(2.0)), 1),)),))
    return rewritten(expression, change)
