"""Which operation of a formula loses the digits, and why."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from flint import arb, ctx

from numsearch.scorers.accuracy.expression import Expression, applied, call, variable
from numsearch.scorers.accuracy.truth import (
    Balls,
    Undefined,
    bits_lost,
    precision_lock,
    proved_balls,
    true_values,
)

LOSSY = 3.0
"""More bits than a few honest roundings lose."""
_NUDGE_BITS = 70


def culprits(formula: Expression, points: Sequence[Balls]) -> Counter[tuple[Expression, str]]:
    """At how many points each operation goes wrong even on correctly rounded arguments, with the reason."""
    found: Counter[tuple[Expression, str]] = Counter()
    for balls in points:
        with contextlib.suppress(Undefined):
            balls[formula]
            found.update(_culprits_at(formula, balls))
    return found


def _culprits_at(formula: Expression, balls: Balls) -> Iterator[tuple[Expression, str]]:
    known = balls.known
    floats = {part: np.float64(known[part].mid()) for part in formula.parts if part in known}
    for part, value in floats.items():
        if not part.args or part.op in ("where", "&", "|", "not") or not known[part].is_finite():
            continue
        arguments = [floats[arg] for arg in part.args]
        if _out_of_range(known[part], value):
            if part is not formula and not any(_out_of_range(known[arg], floats[arg]) for arg in part.args):
                yield part, "overflows" if np.isinf(value) else "underflows"
        elif not any(_out_of_range(known[arg], floats[arg]) for arg in part.args):
            with np.errstate(all="ignore"):
                computed = np.float64(applied(part, *arguments))
            if bits_lost(computed, value) > LOSSY:
                yield part, _reason(part, arguments, computed)


def _reason(part: Expression, arguments: list[np.float64], computed: np.float64) -> str:
    if part.op in ("+", "-"):
        return "cancels"
    names = [str(place) for place in range(len(arguments))]
    (exact,) = true_values(call(part.op, *map(variable, names)), names, np.array([arguments]))
    if np.isfinite(exact) and bits_lost(computed, exact) > LOSSY:
        return "is itself computed inexactly"
    return "magnifies the rounding of its argument"


def _out_of_range(ball: arb, value: float) -> bool:
    return bool(np.isinf(value) or (abs(value) < np.finfo(float).tiny and 0 not in ball))


def condition_bits(formula: Expression, point: Mapping[str, float]) -> float:
    """log2 of the factor by which the function itself magnifies a relative change of an argument."""
    largest = 0.0
    if (here := proved_balls(formula, point)) is not None and 0 not in here[formula]:
        for name, value in point.items():
            with precision_lock, ctx.workprec(256):
                nudged = arb(value) * (1 + arb(2) ** -_NUDGE_BITS)
                if (there := proved_balls(formula, {**point, name: nudged})) is not None:
                    change = (there[formula] / here[formula] - 1).abs_lower() * arb(2) ** _NUDGE_BITS
                    largest = max(largest, float(change))
    return float(np.log2(1 + largest))
