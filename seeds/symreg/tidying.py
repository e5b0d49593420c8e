"""Rewrites that keep a formula's values on the rows, and make it shorter for a reader."""

import math
import statistics
from fractions import Fraction

import numpy as np

from numsearch.seeds.symreg.expression import (
    Base,
    Call,
    Factor,
    Number,
    Sum,
    Term,
    constant,
    evaluate,
    inverse,
    is_whole,
    magnitude,
    plus,
    power,
    product,
    raised,
    rewritten,
    scaled,
    total,
)
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.merit import length

_ODD, _EVEN = ("sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh", "erf"), ("cos", "cosh", "abs")
# An amplitude beyond e to this power is harder to read than the shift that it stands for.
_LARGEST_LEVEL = 50


def tidied(expression: Sum, target: Target) -> Sum:
    """The formula as one would write it, and real on every row."""

    def change(term: Term) -> Term:
        term = product(term.coefficient, [(_log_of_exponentials(base), e) for base, e in term.factors])
        term = product(term.coefficient, [part for f in term.factors for part in _exp_of_logarithms(*f)])
        term = _with_plain_logarithms(
            _without_nested_roots(_without_magnitudes(term, target), target), target
        )
        return _with_plain_brackets(_with_plain_calls(term), target)

    tidy = total(map(_with_amplitude, rewritten(rewritten(expression, change), change).terms))
    return min(tidy, total([change(Term(1, ((tidy, 1),)))]), key=lambda form: length(form, 0.0))


def _with_amplitude(term: Term) -> Term:
    """5.0*exp(-t) for exp(1.6 - t)."""
    for base, exponent in term.factors:
        if isinstance(base, Call) and base.name == "exp" and exponent == 1:
            level = sum(c for c, factors in base.argument.terms if not factors)
            if isinstance(level, float) and abs(level) < _LARGEST_LEVEL:
                rest = Sum(tuple(each for each in base.argument.terms if each.factors))
                others = [factor for factor in term.factors if factor[0] != base]
                moved = [(Call("exp", rest), 1)] * bool(rest.terms)
                return product(term.coefficient * math.exp(level), [*others, *moved])
    return term


def _without_magnitudes(term: Term, target: Target) -> Term:
    kept: list[Factor] = []
    unsigned: list[Factor] = []
    for base, exponent in term.factors:
        if isinstance(base, Call) and base.name == "abs":
            values = evaluate(base.argument, target.X)
            if values.min() >= 0 or values.max() <= 0:
                kept.append((scaled(base.argument, Term(1 if values.min() >= 0 else -1)), exponent))
            else:
                (kept if isinstance(exponent, float) else unsigned).append((base, exponent))
        elif isinstance(base, Call) and base.name == "ramp" and target.sign(base.argument) > 0:
            kept.append((base.argument, exponent))  # The rows show no kink.
        elif not is_whole(exponent) and (negative := np.mean(evaluate(base, target.X) < 0)):
            # The fit continued this power as an odd function. Only a few rows past the edge are a slip.
            odd = negative > 0.02
            kept += [(base, 1), (magnitude(base), exponent - 1)] if odd else [(magnitude(base), exponent)]
        else:
            kept.append((base, exponent))
    if len(unsigned) > 1:  # Their product may keep its sign, though none of them does.
        root = min(abs(Fraction(exponent)) for _, exponent in unsigned)
        joint = product(1, [(base.argument, e / root) for base, e in unsigned if isinstance(base, Call)])
        if all(is_whole(e) for _, e in joint.factors) and (sign := target.sign(Sum((joint,)))):
            unsigned = [(scaled(Sum((joint,)), Term(sign)), root)]
    return product(term.coefficient, kept + unsigned)


def _without_nested_roots(term: Term, target: Target) -> Term:
    """a**(1/4)*sqrt(b) for sqrt(sqrt(a)*b)."""
    factors: list[Factor] = []
    for base, exponent in term.factors:
        inner = base.terms[0] if isinstance(base, Sum) and len(base.terms) == 1 else Term(0)
        nested = inner.coefficient > 0 and not all(is_whole(e) for _, e in inner.factors)
        if nested and all(target.sign(part) > 0 for part, _ in inner.factors):
            factors += [
                (constant(inner.coefficient), exponent),
                *((b, e * exponent) for b, e in inner.factors),
            ]
        else:
            factors.append((base, exponent))
    return product(term.coefficient, factors)


def _log_of_exponentials(base: Base) -> Base:
    """a + log(b) for log(exp(a)*b)."""
    if not (isinstance(base, Call) and base.name == "log" and len(base.argument.terms) == 1):
        return base
    ((size, factors),) = base.argument.terms
    inner = {(b, e): b.argument for b, e in factors if isinstance(b, Call) and b.name == "exp"}
    if not inner:
        return base
    rest = Term(size, tuple(factor for factor in factors if factor not in inner))
    parts = [scaled(argument, Term(e)) for (_, e), argument in inner.items()]
    return plus(*parts) if rest == Term(1) else plus(*parts, power(Call("log", Sum((rest,)))))


def _exp_of_logarithms(base: Base, exponent: Number) -> list[Factor]:
    """a*exp(b) for exp(log(a) + b). A logarithm that recurs is a variable power, as in a**(b + 1)."""
    if not (isinstance(base, Call) and base.name == "exp"):
        return [(base, exponent)]
    uses = [part for term in base.argument.terms for part, _ in term.factors]
    moved: dict[Term, Factor] = {}
    for term in base.argument.terms:
        match term.factors:
            case ((Call("log", argument) as part, 1),) if uses.count(part) == 1:
                moved[term] = (argument, term.coefficient * exponent)
    rest = Sum(tuple(term for term in base.argument.terms if term not in moved))
    return [*moved.values(), *[(Call("exp", rest), exponent)] * bool(rest.terms)]


def _with_plain_logarithms(term: Term, target: Target) -> Term:
    """2*log(a/b) for log(a**2/b**2), and log(a) for -log(1/a)."""
    coefficient, factors = term.coefficient, []
    for base, exponent in term.factors:
        if isinstance(base, Call) and base.name == "log" and len(base.argument.terms) == 1:
            ((size, inner),) = base.argument.terms
            exact = is_whole(exponent) and not any(isinstance(e, float) for _, e in inner)
            if inner and exact and size > 0 and all(target.sign(part) > 0 for part, _ in inner):
                below = [e < 0 for _, e in inner]
                flips = all(below) or (any(below) and coefficient < 0 and exponent % 2)
                common = min(abs(Fraction(e)) for _, e in inner) * (-1 if flips else 1)
                if all(is_whole(e / common) for _, e in inner):
                    root = product(raised(size, 1 / common), [(part, e / common) for part, e in inner])
                    base, coefficient = Call("log", total([root])), coefficient * raised(common, exponent)
        factors.append((base, exponent))
    return product(coefficient, factors)


def _with_plain_calls(term: Term) -> Term:
    """Arguments lose a leading minus, and phases their quarter turns."""
    coefficient, factors = term.coefficient, []
    for base, exponent in term.factors:
        if isinstance(base, Call) and base.name == "exp" and exponent != 1:
            base, exponent = Call("exp", scaled(base.argument, Term(exponent))), 1
        elif isinstance(base, Call) and is_whole(exponent):
            name, argument, sign = base.name, base.argument, 1
            if name in _ODD + _EVEN and all(c < 0 for c, inner in argument.terms if inner):
                argument, sign = scaled(argument, Term(-1)), -1 if name in _ODD else 1
            phase = sum(c for c, inner in argument.terms if not inner)
            if (
                name in ("sin", "cos")
                and isinstance(phase, float)
                and (turns := round(phase / (math.pi / 2)))
            ):
                argument = plus(argument, constant(-turns * math.pi / 2))
                turns += name == "cos"
                name, sign = "cos" if turns % 2 else "sin", -sign if turns % 4 >= 2 else sign
            base, coefficient = Call(name, argument), coefficient * raised(sign, exponent)
        factors.append((base, exponent))
    return product(coefficient, factors)


def _with_plain_brackets(term: Term, target: Target) -> Term:
    """Moves factors into or out of each bracket, while that shortens the term."""
    for base, exponent in term.factors:
        if not (isinstance(base, Sum) and len(base.terms) > 1 and exponent):
            continue
        negatives = [c < 0 for c, _ in base.terms]
        if is_whole(exponent) and (
            all(negatives) or (any(negatives) and exponent % 2 and term.coefficient < 0)
        ):
            term, base = _moved_out(term, base, exponent, Term(-1)), scaled(base, Term(-1))
        for part in dict.fromkeys(part for inner in base.terms for part, _ in inner.factors):
            powers = [dict(inner.factors).get(part, 0) for inner in base.terms]
            exact = not any(isinstance(e, float) for e in (*powers, exponent))
            if exact and (is_whole(exponent) or target.sign(part) > 0):
                shares = {0, min(powers), statistics.median_low(powers), statistics.median_high(powers)}
                if not isinstance(outer := dict(term.factors).get(part, 0), float):
                    shares.add(-Fraction(outer) / exponent)
                if not target.sign(part):  # Dividing by it would leave the formula no value at its zero.
                    shares = {share for share in shares if share <= max(min(powers), 0)}
                forms = {e: _moved_out(term, base, exponent, Term(1, ((part, e),))) for e in sorted(shares)}
                share = min(forms, key=lambda e: (round(length(Sum((forms[e],)), 0.0), 6), e != min(powers)))
                if all(map(is_whole, (share, share * exponent))) or target.sign(part) > 0:
                    term, base = forms[share], scaled(base, Term(1, ((part, -share),)))
    return term


def _moved_out(term: Term, base: Sum, exponent: Number, common: Term) -> Term:
    others = [factor for factor in term.factors if factor[0] != base]
    outside = [(part, e * exponent) for part, e in common.factors]
    coefficient = term.coefficient * raised(common.coefficient, exponent)
    return product(coefficient, [*others, *outside, (scaled(base, inverse(common)), exponent)])
