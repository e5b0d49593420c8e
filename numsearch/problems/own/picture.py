"""The scores of the test cases, for the report."""

from typing import Any

import numpy as np

from numsearch.core import Measurement


def draw_scores(figure: Any, baseline: Measurement, winner: Measurement) -> None:
    axes = figure.add_subplot()
    order = np.argsort(baseline.evidence["scores"])
    for label, measured in (("seed", baseline), ("winner", winner)):
        axes.plot(measured.evidence["scores"][order], ".", label=label)
    if not any(np.any(measured.evidence["scores"] <= 0) for measured in (baseline, winner)):
        axes.set_yscale("log")
    axes.set(xlabel="test cases, in order of the seed's score", ylabel="score")
    axes.legend()
