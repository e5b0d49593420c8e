"""A sum that cancels as one quantity vanishes, as a series whose coefficients depend on the others."""

import contextlib
import functools
from collections.abc import Iterator

from numsearch.problems.accuracy.expansion import Expansion, Limit, NoSeries
from numsearch.problems.accuracy.ratios import TooLong
from numsearch.scorers.accuracy.expression import Expression, call, number, variable

_GLANCE, _LENGTHS = 3, (10, 6, 4)
_TERMS = (1, 2, 4)
_ZERO, _ONE = number(0), number(1)


@functools.lru_cache(maxsize=256)
def taylor_forms(part: Expression) -> tuple[tuple[Expression, str], ...]:
    """Each is `where(in range, series, part)`. In range, the next two terms are below the last bit."""
    found: list[tuple[Expression, str]] = []
    for alternatives in _limits(part):
        for limit in alternatives:
            with contextlib.suppress(NoSeries, TooLong):
                glance = Expansion(limit, _GLANCE)
                if glance[part].order > min(glance[arg].order for arg in part.args):
                    found += _forms(part, limit)
                break
    return tuple(found)


def _limits(part: Expression) -> Iterator[list[Limit]]:
    """Of each list, the first that has a series counts."""
    variables = [variable(name) for name in sorted(part.variables)]
    for x in variables:
        for base in (_ZERO, _ONE, *(y for y in variables if y.name < x.name)):
            yield [Limit(x, x - base, base), Limit(x, call("sqrt", x - base), base, 2)]
        yield [Limit(x, _ONE / x, order=-1), Limit(x, _ONE / call("sqrt", x), order=-2)]


def _forms(part: Expression, limit: Limit) -> Iterator[tuple[Expression, str]]:
    for length in _LENGTHS:
        with contextlib.suppress(TooLong):
            series = (expansion := Expansion(limit, length))[part]
            break
    else:
        return
    small = limit.small
    terms = [(n, expansion.field.expression(c)) for n, c in enumerate(series.coefficients) if c]
    for count in (count for count in _TERMS if count + 2 <= len(terms)):
        last, total = terms[count - 1]
        for n, coefficient in terms[: count - 1][::-1]:
            last, total = n, coefficient + small ** (last - n) * total
        first, second = (call("abs", coefficient * small**n) for n, coefficient in terms[count : count + 2])
        test = call("<", first + second, call("abs", total) * 2.0**-53)
        form = total * small**series.order if series.order >= 0 else total / small**-series.order
        test = functools.reduce(functools.partial(call, "&"), expansion.conditions, test)
        yield call("where", test, form, part), "use a series where its next terms are negligible"
