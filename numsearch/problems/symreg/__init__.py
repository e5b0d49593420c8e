"""Symbolic regression: from a table to the formula behind one of its columns."""

from dataclasses import dataclass

from numsearch.core.options import option
from numsearch.problems import Listing


@dataclass(frozen=True)
class SymregOptions:
    data: str | None = option(None, str, "The table: CSV, TSV, whitespace-separated or xlsx.", "FILE")
    target: str | None = option(None, str, "The column to explain.", "COLUMN")
    inputs: tuple[str, ...] = option(
        (),
        str,
        "A column that the formula may use. Repeat it, or list several with commas. Default: all.",
        "COLUMN",
        many=True,
    )
    sigma: str | None = option(None, str, "The column that holds the target's standard errors.", "COLUMN")
    group: str | None = option(
        None, str, "The column that names each row's series. Constants may differ by series.", "COLUMN"
    )
    form: str | None = option(
        None, str, 'A form of your own to fit and compare, such as "a*exp(-t/tau)".', "FORMULA"
    )
    functions: tuple[str, ...] = option(
        (), str, 'The only functions to use, such as "exp,log", or "none". Default: all.', "NAMES", many=True
    )
    pysr: float | None = option(
        None,
        float,
        "Run PySR for this long, as the baseline and as a source of proposals.",
        "SECONDS",
        above=0,
    )


LISTINGS = (
    Listing("symreg", "Find the formula behind a column of a table.", SymregOptions, f"{__name__}.problem"),
)
