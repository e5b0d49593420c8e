"""Where the baseline and the winner lose digits."""

from typing import Any

import numpy as np

from numsearch.core import Measurement
from numsearch.scorers.special.digits import MOST_DIGITS
from numsearch.scorers.special.function import SpecialFunction


def draw(function: SpecialFunction, figure: Any, baseline: Measurement, winner: Measurement) -> None:
    kinds = list(baseline.evidence)
    figure.set_size_inches(9, 3.6 * len(kinds))
    grid = figure.subplots(len(kinds), 2, squeeze=False, sharex="row", sharey="row")
    for row, kind in zip(grid, kinds, strict=True):
        for axes, title, measured in zip(row, ("scipy", "numsearch"), (baseline, winner), strict=True):
            columns, digits = (measured.evidence[kind][name] for name in ("columns", "digits"))
            (across, across_label), (up, up_label) = _coordinates(function, columns, digits)
            order = np.argsort(-digits)  # The worst are drawn last, on top.
            dots = axes.scatter(
                across[order], up[order], c=digits[order], s=7, vmin=0, vmax=MOST_DIGITS, lw=0
            )
            axes.set(title=f"{title}: {digits.mean():.2f} digits", xlabel=across_label)
            _fit_scale(axes.set_xscale, axes.xaxis, across)
            _fit_scale(axes.set_yscale, axes.yaxis, up)
            axes.tick_params(labelsize=8)
        row[0].set_ylabel(up_label)
    figure.colorbar(dots, ax=grid, label="correct digits")


def _coordinates(
    function: SpecialFunction, columns: tuple[np.ndarray, ...], digits: np.ndarray
) -> list[tuple[np.ndarray, str]]:
    *parameters, last = function.arguments
    if columns[-1].dtype.kind == "c":
        return [(np.abs(columns[-1]), f"|{last}|"), (np.angle(columns[-1]), f"arg {last}")]
    if len(parameters) > 1:
        return [
            (columns[-1], last),
            (np.abs(columns[:-1]).max(axis=0), f"largest size of {', '.join(parameters)}"),
        ]
    return [(columns[-1], last), (columns[0], parameters[0]) if parameters else (digits, "correct digits")]


def _fit_scale(set_scale: Any, axis: Any, values: np.ndarray) -> None:
    """Logarithmic beyond one, if a few large values would crowd the others together."""
    sizes = np.abs(values)
    if sizes.max() > 20 * max(np.quantile(sizes, 0.3), 1.0):
        set_scale("symlog", linthresh=1, linscale=max(0.5, np.log10(sizes.max()) / 4))
        axis.get_major_locator().set_params(numticks=5)
