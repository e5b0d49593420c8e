"""Special functions of a few numbers."""

from dataclasses import dataclass

from numsearch.core.options import option
from numsearch.problems import Listing


@dataclass(frozen=True)
class SpecialOptions:
    range: tuple[str, ...] = option(
        (), str, "An argument's range; repeat it for others.", "NAME=LOW:HIGH", many=True
    )
    cases: str | None = option(None, str, "Your own cases, as a table or JSON.", "FILE")


@dataclass(frozen=True)
class AnyOptions(SpecialOptions):
    function: str | None = option(None, str, "A function of scipy.special.", "NAME")


_MODULE = f"{__name__}.problem"
LISTINGS = (
    Listing("hyp2f1", "Gauss's hypergeometric function, for real and complex z.", SpecialOptions, _MODULE),
    Listing("hyp1f1", "Kummer's confluent hypergeometric function M.", SpecialOptions, _MODULE),
    Listing("hyperu", "Tricomi's confluent hypergeometric function U.", SpecialOptions, _MODULE),
    Listing("pbdv", "The parabolic cylinder function D and its derivative.", SpecialOptions, _MODULE),
    Listing("special", "Another real function of scipy.special, on your range.", AnyOptions, _MODULE),
)
