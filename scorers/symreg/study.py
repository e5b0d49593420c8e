"""What is known of a table besides its numbers, and how its formulas are written out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numsearch.seeds.symreg.expression import FUNCTIONS, Sum, columns_of, fitted_count, skeleton
from numsearch.seeds.symreg.forms import Form
from numsearch.seeds.symreg.groups import collapsed
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.printing import text_of


@dataclass(frozen=True)
class OwnForm:
    """The user's form, fitted."""

    text: str
    """As it was typed."""
    form: Form
    names: Sequence[str]
    constants: np.ndarray
    formula: Sum
    """The form with its constants filled in."""


@dataclass(frozen=True)
class Study:
    names: Sequence[str]
    """Those of the inputs. X has these columns, and then a mark for each of the `labels`."""
    target: str = "y"
    group: str = ""
    labels: Sequence[str | float] = ()
    """The values of the `group` column, one for each series."""
    functions: Sequence[str] = tuple(FUNCTIONS)
    weighted: bool = False
    """The error bars came as weights, so only their ratios are known."""
    own: OwnForm | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.names, *(f"{self.group}={label}" for label in self.series_names)]

    @property
    def series_names(self) -> list[str]:
        return [label if isinstance(label, str) else f"{label:.15g}" for label in self.labels]

    def known(self, readings: Readings) -> dict[str, Any]:
        """The keywords of `Rows`, which a program's `fit` is given if it takes them."""
        known: dict[str, Any] = {} if readings.sigma is None else {"sigma": readings.sigma}
        known |= {"groups": len(self.labels)} if self.labels else {}
        return known | ({"functions": list(self.functions)} if len(self.functions) < len(FUNCTIONS) else {})

    def series(self, readings: Readings) -> list[Readings]:
        marks = readings.X.T[len(self.names) :] > 0
        return [readings.at(mark) for mark in marks if mark.any()] or [readings]

    def is_own(self, formula: Sum) -> bool:
        return self.own is not None and skeleton(formula) == skeleton(self.own.formula)

    def uses_inputs(self, formula: Sum) -> bool:
        """False for a bare constant, and for one that only differs by series."""
        return any(column < len(self.names) for column in columns_of(formula))

    def constants_in(self, formula: Sum) -> int:
        return self.own.form.count if self.own and self.is_own(formula) else fitted_count(formula)

    def plain(self, formula: Sum) -> Sum:
        """With one name for each constant that differs by series."""
        return self.collapsed(formula)[0]

    def collapsed(self, formula: Sum) -> tuple[Sum, dict[str, list[float]]]:
        if not self.labels:
            return formula, {}
        plain, table = collapsed(formula, len(self.columns), len(self.labels))
        letter = next((c for c in "ckab" if not any(re.fullmatch(rf"{c}\d+", n) for n in self.names)), "c_")
        return plain, {f"{letter}{place}": values for place, values in enumerate(table, 1)}

    def readable(self, formula: Sum) -> str:
        """Its parts come in the order that `text_of` gives them without names."""
        plain, differing = self.collapsed(formula)
        names = [name if name.isidentifier() else f"[{name}]" for name in (*self.columns, *differing)]
        return re.sub(r"\bx(\d+)\b", lambda found: names[int(found[1])], text_of(plain))
