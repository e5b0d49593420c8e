"""A formula that loses digits in float64, rewritten to keep them."""

from dataclasses import dataclass

from numsearch.core.options import option
from numsearch.problems import Listing


@dataclass(frozen=True)
class AccuracyOptions:
    function: str | None = option(None, str, "Your function of floats.", "FILE.py:NAME")
    range: tuple[str, ...] = option(
        (), str, "An argument's range; repeat it for others.", "NAME=LOW:HIGH", many=True
    )


LISTINGS = (Listing("accuracy", "Make a formula keep its digits.", AccuracyOptions, f"{__name__}.problem"),)
