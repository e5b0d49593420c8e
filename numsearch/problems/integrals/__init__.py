"""Hard integrals, from `scipy.integrate.quad`."""

from dataclasses import dataclass

from numsearch.core.options import option
from numsearch.problems import Listing


@dataclass(frozen=True)
class IntegralOptions:
    cases: str | None = option(None, str, "Your own integrals: integrand, a, b and value.", "FILE")


LISTINGS = (
    Listing(
        "integrals",
        "A quad for oscillatory, singular and infinite integrals.",
        IntegralOptions,
        "numsearch.problems.integrals.problem",
    ),
)
