"""A sum in several arguments as a scale times a function of one group of them, such as `rate * time`."""

from collections.abc import Iterator

from numsearch.problems.accuracy.algebra import factored
from numsearch.problems.accuracy.growth import factors, product
from numsearch.problems.accuracy.identities import QUANTITY
from numsearch.scorers.accuracy.expression import OPERATORS, Expression, call, terms


def in_one_group(part: Expression) -> list[tuple[Expression, Expression, Expression]]:
    """The scale, the group, and the function of `QUANTITY`. Groups are sought inside functions."""
    insides = (inner.args[0] for inner in part.parts if len(inner.args) == 1 and inner.op not in OPERATORS)
    for inside in (
        dict.fromkeys(term for each in insides for term in terms(each)) if part.op in ("+", "-") else ()
    ):
        group = [(factor, power) for factor, power in _factors(inside) if factor.variables]
        for moving, power in group if len(group) > 1 else ():
            rest = product([pair for pair in group if pair != (moving, power)])
            if moving.op == "variable" and moving not in rest.parts:
                changed = _tidy(part.replaced(moving, QUANTITY / rest if power > 0 else rest / QUANTITY))
                parts = list(_factors(factored(changed)))
                own = [pair for pair in parts if QUANTITY in pair[0].parts]
                if (function := product(own)).variables == QUANTITY.variables:
                    return [(product([pair for pair in parts if pair not in own]), product(group), function)]
    return []


def _factors(part: Expression) -> Iterator[tuple[Expression, int]]:
    """With each sign as a factor of its own."""
    for factor, power in factors(part):
        if factor.op == "neg":
            yield from ((inner, power * own) for inner, own in _factors(call("*", -1, factor.args[0])))
        else:
            yield factor, power


def _tidy(part: Expression) -> Expression:
    """With the argument of each function in lowest terms."""
    args = tuple(map(_tidy, part.args))
    return call(part.op, *(args if part.op in OPERATORS else map(factored, args))) if args else part
