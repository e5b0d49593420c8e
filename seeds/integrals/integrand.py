"""The caller's function, as something that takes arrays and counts its evaluations."""

import contextlib
import itertools
import math
import re
import struct
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

EPSILON = float(np.finfo(float).eps)
# As good as 0, but clear of the subnormal numbers, and with a finite reciprocal.
TINY = 1e-300
# Until this many evaluations, asking whether the integrand takes arrays costs more than it saves.
_SCALAR_CALLS = 110
# Python's words for what numpy answers with inf or NaN. An error that the integrand raises itself is not one.
_FLOAT_FAULT = re.compile(
    r"math (range|domain) error|division by zero|out of range'\)|too large'\)|negative power"
    r"|^expected a \w+ input"
)


def as_array(values: list[float]) -> np.ndarray:
    """Read-only, in half of the time that numpy takes."""
    return np.frombuffer(struct.pack(f"{len(values)}d", *values))


class Integrand:
    """Calls `func` with whole arrays, once it has given the same values for an array as for scalars.

    Samples go to extremes, where `math.exp` overflows although the integrand is long since negligible. Such a
    fault becomes NaN and is kept in `fault`, to be raised if the integral turns out to need that value.
    """

    _takes_arrays: bool | None = None
    _probing = False
    _known: np.ndarray | None = None

    def __init__(self, func: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.budget = self.evaluations = 0
        self.fault: Exception | None = None
        self._func, self._args = func, args
        self._history: list[tuple[list[float], list[float]]] = []

    def floats(self, x: list[float], probe: bool = False) -> list[float]:
        """A call for each point. A `probe` is a look that the integral does not need, so it may fail."""
        self.evaluations += len(x)
        values: list[Any] = []
        calls = map(self._func, x, *map(itertools.repeat, self._args)) if self._args else map(self._func, x)
        while True:
            try:
                values += calls
                break
            except Exception as error:
                is_arithmetic = isinstance(error, ArithmeticError | ValueError)
                if not (probe or (is_arithmetic and _FLOAT_FAULT.search(str(error)))):
                    raise
                self.fault = self.fault or (None if probe else error)
                values.append(math.nan)
        try:
            # The quickest way to tell that all are real numbers. Only those of numpy need converting.
            plain = type(sum(values)) is float
        except TypeError:
            plain = False
        if not plain:
            values = [float(value.item() if type(value) is np.ndarray else value) for value in values]
        if not self.budget:
            self._history.append((x, values))
        return values

    def scalars(self, x: np.ndarray, probe: bool = False) -> np.ndarray:
        return np.fromiter(self.floats(x.tolist(), probe), float, len(x))

    def begin_in_earnest(self, budget: int) -> None:
        """End the first, quick try. What it has seen is not asked for again."""
        self.budget = budget
        if self._history:
            seen = np.array([np.concatenate(column) for column in zip(*self._history, strict=True)])
            seen = seen[:, np.isfinite(seen[1])]
            self._known = seen[:, seen[0].argsort()] if seen.size else None

    @contextlib.contextmanager
    def probing(self) -> Iterator[None]:
        """Make every call a probe."""
        before, self._probing = self._probing, True
        try:
            yield
        finally:
            self._probing = before

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if self._known is None:
            return self._fresh(x.ravel()).reshape(x.shape)
        places, values = self._known.take(self._known[0].searchsorted(x), axis=1, mode="clip")
        new = places != x
        values[new] = self._fresh(x[new])
        return np.asarray(values)

    def _fresh(self, x: np.ndarray) -> np.ndarray:
        if self._takes_arrays is None and self.evaluations + x.size > _SCALAR_CALLS and x.size > 5:
            self._takes_arrays = self._agrees_on(x[np.linspace(0, x.size - 1, 5).astype(int)])
        if self._takes_arrays and x.size > 1:
            values = self._array(x)
            if values is not None:
                return values
            self._takes_arrays = self._probing
        return self.scalars(x, self._probing)

    def _agrees_on(self, x: np.ndarray) -> bool | None:
        with warnings.catch_warnings(action="ignore"):
            together = self._array(x)
        if together is None:
            return False
        apart = self.scalars(x, probe=True)
        # Zeros would agree whatever the function does with an array.
        telling = np.isfinite(apart) & (apart != 0)
        agree = np.isclose(together, apart, rtol=1e-9, atol=0)[np.isfinite(apart)].all()
        return None if agree and not telling.any() else bool(agree)

    def _array(self, x: np.ndarray) -> np.ndarray | None:
        self.evaluations += x.size
        try:
            values = np.asarray(self._func(x.copy(), *self._args))
        except Exception:  # noqa: BLE001
            return None  # If it was not the array's fault, a scalar call raises it again.
        # Integers are refused because np.vectorize truncates every value once the first is an integer.
        return values.astype(float) if values.shape == x.shape and values.dtype.kind == "f" else None


def _rounding(x: np.ndarray) -> np.ndarray:
    return EPSILON * np.abs(x)


@dataclass(frozen=True)
class Curve:
    """A function to integrate: the integrand itself, or the integrand after a substitution."""

    at: Callable[[np.ndarray], np.ndarray]
    grain: Callable[[np.ndarray], np.ndarray] = _rounding
    """How far rounding moves an abscissa on its way to the integrand."""
    farthest: float = 1e143
    """Abscissae stay below this, so that their squares do not overflow."""
    blur: float = 0.0
    """The relative noise of a value, over its abscissa, where the curve's own slope does not show it."""
    slip: Callable[[np.ndarray], np.ndarray] = np.zeros_like
    """The part of that rounding which is known: `at(t)` is really the curve at t + slip(t)."""


def rescaled(curve: Curve, unit: float) -> Curve:
    """x = unit t. The values are left as they are, so the integral is to be multiplied by the unit."""
    return Curve(lambda t: curve.at(unit * t), farthest=curve.farthest / max(unit, 1.0))


def outward(curve: Curve, origin: float, direction: float) -> Curve:
    """x = origin + t, or origin - t."""
    return Curve(
        lambda t: curve.at(origin + direction * t),
        lambda t: curve.grain(abs(origin) + t),
        curve.farthest,
        slip=lambda t: direction * (origin + direction * t - origin) - t,
    )


def reciprocal(curve: Curve, end: float, direction: float) -> Curve:
    """x = end + 1/t, or end - 1/t, which turns a singular end into a tail."""
    closest = 4 * float(curve.grain(np.array(end)))

    def distance(t: np.ndarray) -> np.ndarray:
        x = end + direction / t
        return np.asarray(np.abs(x - end + curve.slip(x)))

    return Curve(
        lambda t: curve.at(end + direction / t) * (gap := distance(t)) * gap,
        lambda t: curve.grain(abs(end) + 1 / t) * t * t,
        1 / max(closest, 1 / Curve.farthest),
        slip=lambda t: 1 / distance(t) - t,
    )


def exponential(curve: Curve) -> Curve:
    """t = exp(u), which turns powers into exponentials."""

    def at(u: np.ndarray) -> np.ndarray:
        t = np.exp(u)
        return np.asarray(curve.at(t) * (t + curve.slip(t)))

    return Curve(
        at,
        lambda u: EPSILON * np.abs(u) + curve.grain(np.exp(u)) / np.exp(u),
        float(np.log(curve.farthest)),
        slip=lambda u: np.log1p(curve.slip(np.exp(u)) / np.exp(u)),
    )
