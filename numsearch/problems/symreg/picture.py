"""The report's picture: the typeset formula, its errors, and the front of accuracy against length."""

import textwrap
from typing import Any

import numpy as np

from numsearch.core import Measurement
from numsearch.scorers.symreg.judge import FormulaJudge
from numsearch.seeds.symreg.expression import columns_of
from numsearch.seeds.symreg.parsing import parse

_SMALLEST_ERROR = 1e-16
# Characters of 9-point monospace that fit across the picture.
_LINE = 110


def draw(judge: FormulaJudge, figure: Any, baseline: Measurement, winner: Measurement) -> None:
    simpler = _simpler_lines(judge, winner)
    heights = (1.4, 3.4, 0.1 + 0.19 * len(simpler))
    figure.set_size_inches(9, sum(heights) + 0.6)
    figure.set_layout_engine("constrained")
    axes = figure.subplot_mosaic([["formula"] * 2, ["errors", "front"], ["list"] * 2], height_ratios=heights)
    _formula(axes["formula"], judge, winner.evidence["formula"])
    _errors(axes["errors"], judge, winner)
    _front(axes["front"], baseline, winner)
    axes["list"].axis("off")
    axes["list"].text(0, 1, "\n".join(simpler), va="top", family="monospace", size=9, parse_math=False)


def _simpler_lines(judge: FormulaJudge, winner: Measurement) -> list[str]:
    """Numbered as the points of the front are."""
    lines = []
    for number, (_, error, text) in enumerate(winner.evidence["front"][1:], 1):
        line = f"{number}. {judge.readable(parse(text, len(judge.names)))}   (off by {100 * error:.2g}%)"
        lines += textwrap.wrap(line, _LINE, subsequent_indent="   ", max_lines=3)
    return ["Simpler formulas:", *lines] if lines else []


def _formula(axes: Any, judge: FormulaJudge, text: str) -> None:
    """A name is typeset only if it is a few plain letters. Any other gets a letter, and a key in text."""
    import sympy
    from matplotlib.mathtext import MathTextParser

    from numsearch.scorers.symreg.symbolic import to_sympy

    formula, names = parse(text, len(judge.names)), [*judge.names, judge.target]
    plain = [name.isascii() and name.isalpha() and len(name) <= 12 for name in names]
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
        axes.text(0.5, 0.6, judge.readable(formula), ha="center", va="center", wrap=True, parse_math=False)
    else:
        axes.text(0.5, 0.6, math, ha="center", va="center", size=min(20, 5600 / width), parse_math=True)
    keyed = [f"u{i + 1}: {names[i][:40]}" for i in (len(names) - 1, *columns_of(formula)) if not plain[i]]
    axes.text(0.5, 0.0, "    ".join(keyed), ha="center", size=9, wrap=True, parse_math=False)


def _typeset(name: str) -> str:
    from sympy.core.alphabets import greeks

    if name in greeks and name != "omicron":
        return f"\\{name}"
    return name if len(name) == 1 else f"\\mathrm{{{name}}}"


def _errors(axes: Any, judge: FormulaJudge, winner: Measurement) -> None:
    y, predicted = winner.evidence["y"], winner.evidence["predicted"]
    spans_decades = y.min() > 0 and y.max() > 30 * y.min()
    axes.axhline(0, color="0.6", linewidth=0.8)
    axes.plot(
        y, (y - predicted) / y if spans_decades else y - predicted, ".", markersize=8 if len(y) < 50 else 3
    )
    axes.set_xscale("log" if spans_decades else "linear")
    axes.set_xlabel(judge.target[:60], parse_math=False)
    axes.set_ylabel("(measured - formula) / measured" if spans_decades else "measured - formula")
    axes.set_title("Residuals, on all rows" if winner.evidence["all_rows"] else "Residuals, on unseen rows")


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
