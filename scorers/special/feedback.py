"""What a model is told of a program's training cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from numsearch.scorers.special.batch import Batch
from numsearch.scorers.special.digits import MOST_DIGITS, WRONG, regressed
from numsearch.scorers.special.function import SpecialFunction
from numsearch.seeds.special.broadcast import Trace

_WORST_SHOWN = 12


@dataclass(frozen=True)
class Evaluation:
    """One program on one batch."""

    batch: Batch
    trace: Trace
    digits: np.ndarray
    warnings: np.ndarray
    seconds: float


def feedback(
    function: SpecialFunction, runs: Mapping[str, Evaluation], seconds: tuple[float, float] | None
) -> str:
    """`seconds` are the program's and scipy's, where the score holds them."""
    lines = [line for kind, run in runs.items() for line in _accuracy(function.entry(kind), run)]
    if seconds is not None:
        ours, scipys = (1e6 * part / sum(len(run.batch) for run in runs.values()) for part in seconds)
        lines.append(f"It takes {ours:.3g} microseconds a point, and scipy {scipys:.3g}.")
    return "\n".join(lines)


def _accuracy(entry: str, run: Evaluation) -> Iterator[str]:
    batch, digits = run.batch, run.digits
    yield (
        f"{entry} has {digits.mean():.3f} correct digits on average, and scipy {batch.baseline.mean():.3f}. "
        f"Of {len(batch)} cases, {np.sum(digits < 14)} have under 14 and {np.sum(digits < WRONG)} under "
        f"{WRONG:g}; scipy gets {regressed(digits, batch.baseline).sum()} of those right."
    )
    means = (f"{name} {digits[batch.strata == name].mean():.2f}" for name in np.unique(batch.strata))
    yield f"By stratum: {'; '.join(means)}."
    # The worst of each stratum come first, so that one kind of failure does not hide the others.
    order = np.argsort(digits, kind="stable")
    firsts = np.sort(np.unique(batch.groups[order], return_index=True)[1])
    for index in list(dict.fromkeys([*order[firsts], *order[:_WORST_SHOWN]]))[:_WORST_SHOWN]:
        if digits[index] < MOST_DIGITS:
            point = ", ".join(repr(column[index].item()) for column in batch.columns)
            got, true = (
                ", ".join(map(repr, rows[index].tolist())) for rows in (run.trace.values, batch.truth)
            )
            yield f"  {entry}({point}) gave {got}; the truth is {true}"
    if run.trace.complaint:
        yield f"It raised {run.trace.complaint}"
