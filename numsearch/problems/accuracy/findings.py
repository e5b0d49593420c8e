"""Where the original loses digits and why, in words and as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numsearch.core import Measurement
from numsearch.problems.accuracy.writing import text_of
from numsearch.scorers.accuracy.diagnosis import LOSSY, condition_bits, culprits
from numsearch.scorers.accuracy.expression import Expression
from numsearch.scorers.accuracy.judge import Points
from numsearch.scorers.accuracy.truth import proved_balls

_EXAMINED = 40
_CULPRITS_NAMED = 5


def findings(formula: Expression, names: Sequence[str], points: Points, bits: np.ndarray) -> list[str]:
    lossy = np.flatnonzero(bits > LOSSY)
    if not len(lossy):
        return [f"The original is accurate: it loses more than {LOSSY:g} bits at none of {len(bits)} points."]
    rows = lossy[np.linspace(0, len(lossy) - 1, min(len(lossy), _EXAMINED)).astype(int)]
    X = points["X"][lossy]
    ends = [end(values, axis=0) for values in (X, np.abs(X)) for end in (np.argmin, np.argmax)]
    rows = np.union1d(rows, lossy[np.concatenate(ends)])
    examined = [dict(zip(names, points["X"][row].tolist(), strict=True)) for row in rows]
    where: dict[tuple[Expression, str], list[dict[str, float]]] = {}
    for point in examined:
        for culprit in culprits(formula, list(filter(None, [proved_balls(formula, point)]))):
            where.setdefault(culprit, []).append(point)
    spans = " and ".join(_span(name, values) for name, values in zip(names, X.T.tolist(), strict=True))
    sentences = [
        f"The original loses more than {LOSSY:g} bits at {len(lossy)} of {len(bits)} points, with {spans}."
    ]
    for (part, why), found in sorted(where.items(), key=lambda item: -len(item[1]))[:_CULPRITS_NAMED]:
        spans = " and ".join(
            _span(name, [point[name] for point in found]) for name in names if name in part.variables
        )
        sentences[0] += f" `{text_of(part)}` {why}{f', as for {spans}' * bool(spans)}."
    hard = sum(
        condition_bits(formula, point) > max(bits[row] - 1, LOSSY)
        for row, point in zip(rows, examined, strict=True)
    )
    if hard:
        sentences.append(
            f"At {hard} of {len(rows)} such points that were examined, the function itself is "
            "ill-conditioned: a change in an argument's last bit moves the true value as much. No formula "
            "helps there, unless the arguments are exact."
        )
    return sentences


def _span(name: str, values: list[float]) -> str:
    signed = min(values) >= 0 or max(values) <= 0
    low, high = (f"{end(values if signed else map(abs, values)):.2g}" for end in (min, max))
    return f"{name if signed else f'|{name}|'} " + (f"near {low}" if low == high else f"from {low} to {high}")


def draw(names: Sequence[str], figure: Any, baseline: Measurement, winner: Measurement) -> None:
    """The bits lost over each argument, on a scale on which every decade is as wide."""
    grid = np.atleast_1d(figure.subplots(1, len(names), sharey=True))
    for axes, name, x in zip(grid, names, baseline.evidence["X"].T, strict=True):
        least = np.log10(np.abs(x[x != 0]).min(initial=1.0)) - 1
        places = np.sign(x) * (np.log10(np.abs(x) + (x == 0)) - least)
        for label, measured, colour in (("original", baseline, "#c8323c"), ("export", winner, "#1d5fc2")):
            axes.plot(places, measured.evidence["bits"], ".", color=colour, markersize=2, label=label)
        ticks = np.linspace(places.min(), places.max(), 7 if len(names) == 1 else 3)
        labels = [f"{'-' * int(t < 0)}1e{abs(t) + least:.0f}" if abs(t) > 1 else "0" for t in ticks]
        axes.set_xticks(ticks, labels)
        axes.set_xlabel(name, parse_math=False)
    grid[0].set_ylabel("bits lost")
    grid[-1].legend(markerscale=4)
