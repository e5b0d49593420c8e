"""The report's picture: the typeset formula, the rows and its curve, its errors, and simpler ones."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np

from numsearch.core import Measurement
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.expression import columns_of
from numsearch.seeds.symreg.parsing import parse

_SMALLEST_ERROR = 1e-16
# Characters of 9-point monospace that fit across the picture.
_LINE = 110


def draw(study: Study, figure: Any, baseline: Measurement, winner: Measurement) -> None:
    simpler = _simpler_lines(study, winner)
    rows = [["formula"] * 2, ["fit"] * 2, ["errors", "front"], ["list"] * 2]
    heights = (1.4, 3.4, 3.0, 0.1 + 0.19 * len(simpler))
    figure.set_size_inches(9, sum(heights) + 0.6)
    figure.set_layout_engine("constrained")
    axes = figure.subplot_mosaic(rows, height_ratios=heights)
    _formula(axes["formula"], study, winner.evidence["formula"])
    _fit(axes["fit"], study, winner.evidence)
    _errors(axes["errors"], study, winner.evidence)
    _front(axes["front"], baseline, winner)
    axes["list"].axis("off")
    axes["list"].text(0, 1, "\n".join(simpler), va="top", family="monospace", size=9, parse_math=False)


def _simpler_lines(study: Study, winner: Measurement) -> list[str]:
    """Numbered as the points of the front are."""
    lines = []
    for number, (_, error, text) in enumerate(winner.evidence["front"][1:], 1):
        line = f"{number}. {study.readable(parse(text, len(study.columns)))}   (off by {100 * error:.2g}%)"
        lines += textwrap.wrap(line, _LINE, subsequent_indent="   ", max_lines=3)
    return ["Simpler formulas:", *lines] if lines else []


def _formula(axes: Any, study: Study, text: str) -> None:
    """A name is typeset only if it is a few plain letters. Any other gets a letter, and a key in text."""
    import sympy
    from matplotlib.mathtext import MathTextParser

    from numsearch.scorers.symreg.symbolic import to_sympy

    whole = parse(text, len(study.columns))
    formula, differing = study.collapsed(whole)
    names = [*study.columns, *differing, study.target]
    plain = [re.fullmatch(r"[A-Za-z]{1,12}\d{0,2}", name) is not None for name in names]
    symbols = [sympy.Symbol(f"x{i}") for i in range(len(names))]
    spelling = {symbols[i]: _typeset(name) if plain[i] else f"u_{{{i + 1}}}" for i, name in enumerate(names)}
    expression = to_sympy(formula, symbols)
    expression = expression.xreplace(
        {number: sympy.Float(number, 5) for number in expression.atoms(sympy.Float)}
    )
    # Side by side, two words would read as one.
    worded = any(plain[i] and spelling[symbols[i]].startswith("\\mathrm") for i in columns_of(formula))
    right = sympy.latex(expression, symbol_names=spelling, mul_symbol="dot" if worded else None)
    math = f"${spelling[symbols[-1]]} = {right}$"
    axes.axis("off")
    try:
        width = MathTextParser("path").parse(math, 72).width
    except ValueError:
        axes.text(0.5, 0.6, study.readable(whole), ha="center", va="center", wrap=True, parse_math=False)
    else:
        axes.text(0.5, 0.6, math, ha="center", va="center", size=min(20, 5600 / width), parse_math=True)
    keyed = [f"u{i + 1}: {names[i][:40]}" for i in (len(names) - 1, *columns_of(formula)) if not plain[i]]
    axes.text(0.5, 0.0, "    ".join(keyed), ha="center", size=9, wrap=True, parse_math=False)


def _typeset(name: str) -> str:
    from sympy.core.alphabets import greeks

    word = name.rstrip("0123456789")
    index = f"_{{{name[len(word) :]}}}" * (word != name)
    if word in greeks and word != "omicron":
        return f"\\{word}{index}"
    return (word if len(word) == 1 else f"\\mathrm{{{word}}}") + index


def _abscissa(axes: Any, study: Study, evidence: Mapping[str, Any]) -> np.ndarray:
    """The formula's column or, if it has several, its values."""
    column = evidence.get("column")
    x = evidence["predicted"] if column is None else evidence["X"][:, column]
    axes.set_xscale("log" if _spans_decades(x) else "linear")
    axes.set_xlabel("the formula's value" if column is None else study.names[column][:60], parse_math=False)
    return np.asarray(x)


def _fit(axes: Any, study: Study, evidence: Mapping[str, Any]) -> None:
    y, sigma, column = evidence["y"], evidence.get("sigma"), evidence.get("column")
    x = _abscissa(axes, study, evidence)
    marks = evidence["X"].T[len(study.names) :] > 0 if study.labels else [np.ones(len(y), bool)]
    shown = []
    for index, own in enumerate(marks):
        bars = None if sigma is None or study.weighted else sigma[own]
        shown.append(
            axes.errorbar(x[own], y[own], bars, fmt=".", color=f"C{index}", ms=_dot(y), linewidth=0.8)
        )
    for index, (grid, curve, band) in enumerate(evidence.get("curves", ())):
        axes.plot(grid, curve, color=f"C{index}", linewidth=1)
        axes.fill_between(grid, curve - 2 * band, curve + 2 * band, color=f"C{index}", alpha=0.2, linewidth=0)
    if column is None:
        axes.plot([y.min(), y.max()], [y.min(), y.max()], color="0.6", linewidth=0.8)
    if study.labels:
        for text in axes.legend(shown, study.columns[len(study.names) :], frameon=False, fontsize=8).texts:
            text.set_parse_math(False)
    axes.set_yscale("log" if _spans_decades(x) and _spans_decades(y) else "linear")
    axes.set_ylabel(study.target[:40], parse_math=False)
    axes.set_title("The rows and the formula" + ", with two standard errors" * (column is not None))


def _errors(axes: Any, study: Study, evidence: Mapping[str, Any]) -> None:
    y, sigma = evidence["y"], evidence.get("sigma")
    unit, label = (y, "measured") if _spans_decades(y) else (1.0, "")
    if sigma is not None:
        unit, label = sigma, "error bar"
    axes.axhline(0, color="0.6", linewidth=0.8)
    x = _abscissa(axes, study, evidence)
    axes.plot(x, (y - evidence["predicted"]) / unit, ".", markersize=_dot(y))
    axes.set_ylabel(f"(measured - formula) / {label}" if label else "measured - formula")
    axes.set_title("Residuals")


def _spans_decades(values: np.ndarray) -> bool:
    return bool(values.min() > 0 and values.max() > 100 * values.min())


def _dot(y: np.ndarray) -> int:
    return 8 if len(y) < 80 else 3


def _front(axes: Any, baseline: Measurement, winner: Measurement) -> None:
    def points(front: Any) -> np.ndarray:
        return np.array(sorted((size, max(error, _SMALLEST_ERROR)) for size, error, _ in front)).T

    axes.plot(
        *points(winner.evidence["front"]),
        "o-",
        color="0.55",
        drawstyle="steps-post",
        label="simpler formulas",
    )
    for number, (size, error, _) in enumerate(winner.evidence["front"][1:], 1):
        axes.annotate(str(number), (size, max(error, _SMALLEST_ERROR)), (4, 4), textcoords="offset points")
    axes.plot(*points(winner.evidence["front"][:1]), "*", color="C0", markersize=15, label="the winner")
    axes.plot(*points(baseline.evidence["front"][:1]), "s", color="C1", label="the baseline")
    axes.set(yscale="log", xlabel="length of the formula, in nats", ylabel="median relative error")
    axes.set_title("Accuracy against length")
    axes.legend(frameon=False)
