"""The report's picture: the error and the evaluations of each test integral."""

from typing import Any

import numpy as np

from numsearch.core import Measurement
from numsearch.scorers.integrals.judge import ACCURATE

_SMALLEST, _LARGEST = 1e-16, 1e2
_MOST_LABELS = 45


def draw(figure: Any, baseline: Measurement, winner: Measurement) -> None:
    """A row for each family, or for each of the user's integrals. A cross marks a result that warned."""
    names = list(dict.fromkeys(winner.evidence["labels"]))
    rows = np.array([names.index(label) for label in winner.evidence["labels"]])
    figure.set_size_inches(9, 1.8 + 0.2 * min(len(names), _MOST_LABELS))
    errors, costs = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for name, colour, shift, side in (
        ("scipy", "tab:orange", -0.15, baseline),
        ("winner", "tab:blue", 0.15, winner),
    ):
        warned = np.array(side.evidence["warned"], bool)
        error = np.clip(side.evidence["errors"], _SMALLEST, _LARGEST)
        evaluations = np.maximum(side.evidence["evaluations"], 1)
        for chosen, marker, label in ((~warned, "o", name), (warned, "x", f"{name}, warned")):
            style = {"s": 14, "marker": marker, "color": colour}
            errors.scatter(error[chosen], rows[chosen] + shift, label=label, **style)
            costs.scatter(evaluations[chosen], rows[chosen] + shift, **style)
    errors.axvline(ACCURATE, color="grey", linestyle=":")
    errors.set(xscale="log", xlim=(_SMALLEST / 4, _LARGEST * 4), ylim=(len(names) - 0.4, -0.6))
    errors.set_xlabel("relative error (a divergent integral is right if it warned)")
    costs.set(xscale="log", xlabel="evaluations")
    if len(names) <= _MOST_LABELS:
        errors.set_yticks(range(len(names)), [name[:32] for name in names], parse_math=False, fontsize=8)
    else:
        errors.set_ylabel("integral")
    for axes in (errors, costs):
        axes.grid(axis="y", alpha=0.2)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.set_layout_engine("constrained")
