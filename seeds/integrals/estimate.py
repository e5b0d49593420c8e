"""What every method returns, and what it is asked for."""

import math
from dataclasses import dataclass

from numsearch.seeds.integrals.integrand import EPSILON

# The least relative error that can be asked for, as in scipy.
ROUNDING = 50 * EPSILON


@dataclass(frozen=True)
class Estimate:
    """An integral over some range. The work that it took is counted by the integrand."""

    value: float = 0.0
    error: float = math.inf
    mass: float = 0.0
    """The integral of |f| over what was sampled, which sets the size of rounding errors."""
    divergent: bool = False
    unfinished: bool = False
    """The method ran out of evaluations, and might succeed with more."""
    doubted: bool = False
    """The method warned, whatever its error."""
    noisy: bool = False
    """Somewhere the integrand varies too quickly to be followed within the budget."""

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(
            self.value + other.value,
            self.error + other.error,
            self.mass + other.mass,
            self.divergent or other.divergent,
            self.unfinished or other.unfinished,
            self.doubted or other.doubted,
            self.noisy or other.noisy,
        )


def allowed_error(value: float, mass: float, absolute: float, relative: float) -> float:
    """The error that passes. Where the integral cancels to zero, that is a sliver of the mass."""
    sliver = 1e-12 if relative > 1e-12 else max(relative, ROUNDING)
    return max(absolute, relative * abs(value), sliver * mass)


@dataclass(frozen=True)
class Tolerance:
    absolute: float
    relative: float

    def allowed(self, value: float, mass: float) -> float:
        return allowed_error(value, mass, self.absolute, self.relative)

    def aim(self, value: float, mass: float) -> float:
        """The error that quadrature works towards. The margin is for sums of pieces and for extrapolation."""
        return max(self.allowed(value, mass) / 100, 4 * EPSILON * mass)

    def met_by(self, estimate: Estimate, share: float = 1.0) -> bool:
        allowed = max(share * self.allowed(estimate.value, estimate.mass), ROUNDING * estimate.mass)
        return math.isfinite(estimate.value) and estimate.error <= allowed and not estimate.doubted


# The default. The absolute part is not 0, since scipy lets a caller set just epsrel=0.
RELATIVE_ONLY = Tolerance(1e-300, 1e-9)
