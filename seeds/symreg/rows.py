"""The rows that a program fits, and the ways to look at their target."""

import functools
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from numsearch.seeds.symreg.expression import (
    FUNCTIONS,
    Base,
    Number,
    Sum,
    Term,
    call,
    constant,
    evaluate,
    functions_of,
    plus,
    power,
    scaled,
    times,
)
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.scaling import Curvature

# No row may weigh more than one whose error is this share of the usual: early errors are not yet noise.
# But where y spans decades that would mute many rows, so it applies to this share of them at most.
_LEAST_SPREAD, _MUTED = 0.3, 0.15


@dataclass(frozen=True)
class Link:
    """An outer function to undo: a method then looks for a formula for `forward(y)`."""

    forward: Callable[[np.ndarray], np.ndarray]
    restore: Callable[[Sum], Sum]
    signed: bool = False
    """It takes y as it is. The others take y's magnitude."""
    bounds: tuple[float, float] = (-np.inf, np.inf)


def _power_link(exponent: Number) -> Link:
    inverse = 1 / Fraction(exponent)
    return Link(lambda y: y ** float(exponent), lambda t: power(t, inverse), exponent in (1, -1))


LINKS = {
    "y": _power_link(1),
    "1/y": _power_link(-1),
    "y**2": _power_link(2),
    "1/y**2": _power_link(-2),
    "log(y)": Link(np.log, lambda t: call("exp", t)),
    "sqrt(y)": _power_link(Fraction(1, 2)),
    "y**3": _power_link(3),
    "exp(y)": Link(np.exp, lambda t: call("log", t), True, (-30, 30)),
    "sin(y)": Link(np.sin, lambda t: call("asin", t), True, (-1.65, 1.65)),
    "cos(y)": Link(np.cos, lambda t: call("acos", t), True, (-0.05, 3.3)),
    "tan(y)": Link(np.tan, lambda t: call("atan", t), True, (-1.65, 1.65)),
    "asin(y)": Link(np.asin, lambda t: call("sin", t), True, (-1.05, 1.05)),
    "atanh(y)": Link(np.atanh, lambda t: call("tanh", t), True, (-1.05, 1.05)),
    "log(1-y)": Link(
        lambda y: np.log1p(-y),
        lambda t: plus(constant(1), scaled(call("exp", t), Term(-1))),
        True,
        (-30, 1.05),
    ),
    "log(1/y-1)": Link(
        lambda y: np.log(1 / y - 1),
        lambda t: power(plus(constant(1), call("exp", t)), -1),
        True,
        (-0.05, 1.05),
    ),
}


@dataclass(frozen=True)
class View:
    target: Target
    restore: Callable[[Sum], Sum]
    """From a formula for the target to one for y."""


class Rows:
    """The table to fit.

    `seed` picks the rows and blocks that are tried, and `sample` is how many rows a search uses. `sigma`
    holds the error bars; without them, `absolute` says that errors do not grow with y.
    `functions` are the only ones that formulas may use. The last `groups` columns mark each row's series.
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        seed: int = 0,
        sample: int = 160,
        absolute: bool = False,
        sigma: np.ndarray | None = None,
        functions: Collection[str] = tuple(FUNCTIONS),
        groups: int = 0,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self.readings = Readings(np.asarray(X, float), np.asarray(y, float), sigma).at(
            self.rng.permutation(len(y))
        )
        self.X, self.y, self.sigma = self.readings
        self.sample, self.absolute, self.functions, self.groups = sample, absolute, set(functions), groups
        self.width = self.X.shape[1]
        self.typical = float(np.median(np.abs(self.y[self.y != 0]))) if self.y.any() else 1.0

    def with_table(self, X: np.ndarray, y: np.ndarray, sigma: np.ndarray | None) -> "Rows":
        return Rows(X, y, int(self.rng.integers(2**32)), self.sample, self.absolute, sigma, self.functions)

    def allows(self, formula: Sum) -> bool:
        return functions_of(formula) <= self.functions

    def spreads(self, count: int) -> np.ndarray:
        """The size of each row's error, up to a common factor that makes it about that of y."""
        y = self.y[:count]
        if self.sigma is not None:
            return self.sigma[:count] * (self.typical / np.median(self.sigma))
        return np.full(len(y), self.typical) if self.absolute else np.hypot(y, 1e-30 * self.typical)

    def view(self, link: str = "y", count: int | None = None) -> View | None:
        """None if the link does not suit these values of y."""
        chosen, count = LINKS[link], count or self.sample
        X, y, spread = self.X[:count], self.y[:count], self.spreads(count)
        carrier = constant(1) if chosen.signed else self._carrier
        if carrier is None or not chosen.bounds[0] <= self.y.min() <= self.y.max() <= chosen.bounds[1]:
            return None
        if not self.allows(chosen.restore(power(0))):
            return None
        with np.errstate(all="ignore"):
            divisor = evaluate(carrier, X)
            t = chosen.forward(y / divisor)
            spread = np.abs(t - chosen.forward((y - 1e-6 * spread) / divisor)) * 1e6
            kept = np.isfinite(t) & (np.abs(t) < 1e100) & (spread < 1e100) & (spread > 0)
        if kept.mean() < 0.8:
            return None
        target = Target(X[kept], t[kept], _weights(spread[kept]))
        return View(target, lambda inner: times(carrier, chosen.restore(inner)))

    def plain(self, count: int | None = None) -> Target:
        count = count or self.sample
        return Target(self.X[:count], self.y[:count], _weights(self.spreads(count)))

    def whole(self, count: int) -> Target:
        """As `plain`, but with error bars as they are, and fixed errors as a share of the larger values."""
        if self.sigma is None and not self.absolute:
            return self.plain(count)
        y, scale = self.y[:count], 1 / self.spreads(count)
        return Target(self.X[:count], y, scale / (np.sqrt(np.mean(np.square(y * scale))) or 1.0))

    @functools.cached_property
    def curvature(self) -> Curvature:
        return Curvature(self.plain(1500))

    @functools.cached_property
    def _carrier(self) -> Sum | None:
        """A product of columns that has the sign of y, if there is one."""
        sign, odd, agreement = sign_pattern(range(self.width), self.X[:500], self.y[:500])
        return scaled(times(*odd), Term(sign)) if agreement > 0.97 else None


def _weights(spreads: np.ndarray) -> np.ndarray:
    # A y of zero has the spread 1e-30 or less of the usual, and says nothing of the range.
    sizes = spreads[spreads > 1e-25 * spreads.max()]
    return 1 / np.hypot(spreads, min(_LEAST_SPREAD * np.median(sizes), np.quantile(sizes, _MUTED)))


def sign_pattern(candidates: Sequence[Base], X: np.ndarray, y: np.ndarray) -> tuple[int, list[Base], float]:
    """The sign and the fewest bases whose product best has the sign of y, and how well, up to 1."""
    signs = {base: np.sign(np.nan_to_num(evaluate(base, X))) for base in candidates}
    changing = [base for base, sign in signs.items() if sign.min() < 0 < sign.max()][:12]
    weights = np.clip(y / (np.median(np.abs(y)) or 1.0), -1, 1)
    best: tuple[int, list[Base], float] = (1, [], -1.0)
    for size in range(min(len(changing), 5) + 1):
        for odd in itertools.combinations(changing, size):
            agreement = float(np.prod([weights, *(signs[base] for base in odd)], axis=0).sum())
            agreement /= float(np.abs(weights).sum()) or 1.0
            if abs(agreement) > best[2] + 1e-3:
                best = (1 if agreement >= 0 else -1, list(odd), abs(agreement))
        if best[2] > 0.999:
            break
    return best
