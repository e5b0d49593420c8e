"""`quad_vec`, with scipy's signature and our `quad` on each component that is not smooth."""

import contextlib
import math
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.integrate import IntegrationWarning

from numsearch.seeds.integrals.estimate import RELATIVE_ONLY, Tolerance
from numsearch.seeds.integrals.interface import check_arguments, edges_of, limit_for, public
from numsearch.seeds.integrals.shared_mesh import on_one_mesh

_NORMS: dict[Any, Callable[[np.ndarray], Any]] = {
    "2": lambda values: np.hypot.reduce(np.abs(values), axis=None, initial=0.0),
    "max": lambda values: np.abs(values).max(initial=0.0),
}
# `limit` counts subintervals, at 42 evaluations each in scipy. The default then allows a million.
_EVALUATIONS_PER_LIMIT = 100
# So many components share a mesh, which then takes at most about 100 MB.
_GROUP = 2000
# What an array and its entry in the cache take, apart from the numbers.
_ENTRY_BYTES = 250


def componentwise(quad: Callable[..., Any]) -> Callable[..., Any]:
    """A function that is called as `scipy.integrate.quad_vec` is."""

    @public
    def quad_vec(
        f: Callable[..., Any],
        a: float,
        b: float,
        epsabs: float = RELATIVE_ONLY.absolute,
        epsrel: float = RELATIVE_ONLY.relative,
        norm: Any = "2",
        cache_size: float = 100e6,
        limit: float = 10_000,
        workers: Any = 1,
        points: Any = None,
        quadrature: str | None = None,
        full_output: bool = False,
        *,
        args: Any = (),
    ) -> tuple[Any, ...]:
        """Integrate an array-valued `f`, and return (values, the norm of their errors), as scipy does.

        Every component gets its own digits, however small it is beside the others. One call of `f` serves
        all of them, while `cache_size` bytes hold its results. `workers` and `quadrature` are not needed.
        """
        if not callable(norm) and (norm or "2") not in _NORMS:
            raise ValueError(f"norm must be '2', 'max' or a function, not {norm!r}.")
        if quadrature not in (None, "gk21", "gk15", "trapezoid"):
            raise ValueError(f"There is no quadrature {quadrature!r}. Leave it out.")
        size = norm if callable(norm) else _NORMS[norm or "2"]
        shared = _Shared(f, args if isinstance(args, tuple) else (args,), cache_size)
        options = {"epsabs": epsabs, "epsrel": epsrel, "points": points, "full_output": 1}
        options["limit"] = limit_for(_EVALUATIONS_PER_LIMIT * limit)
        check_arguments(a, b, epsabs, epsrel, options["limit"])
        answers: list[tuple[Any, ...]] = []
        with np.errstate(all="ignore"):
            # Only `f` can tell the shape of the result, even where the range is empty.
            inside = a / 2 + b / 2 if math.isfinite(b - a) else sorted((a, 1.0, b))[1]
            shared.rows(np.array([inside], float), np.arange(0))
            while (first := len(answers)) < shared.count:
                group = np.arange(first, min(first + _GROUP, shared.count))
                answers += _answers(quad, shared, group, float(a), float(b), options)
        values, errors = (shared.shaped([answer[column] for answer in answers]) for column in (0, 1))
        error = float(size(errors))
        complaints = [answer[3] for answer in answers if len(answer) > 3]
        # A component that is nothing but rounding beside the others does not spoil the whole.
        success = not complaints or error <= max(epsabs, epsrel * size(values)) < np.inf
        if not full_output:
            if not success:
                warnings.warn(complaints[0], IntegrationWarning, 2)
            return values, error
        details = SimpleNamespace(
            success=success,
            status=0 if success else 3 if not error < np.inf and shared.has_holes() else 1,
            message="Target precision reached." if success else complaints[0],
            neval=shared.calls,
            intervals=np.array([[a, b]], float),
            integrals=np.array([values]),
            errors=np.array([error]),
        )
        return values, error, details

    return quad_vec


def _answers(
    quad: Callable[..., Any],
    shared: "_Shared",
    group: np.ndarray,
    a: float,
    b: float,
    options: dict[str, Any],
) -> list[tuple[Any, ...]]:
    """What `quad` would return for each component of the group."""
    if a == b:
        return [(0.0, 0.0)] * len(group)
    edges, tolerance = edges_of(a, b, options["points"]), Tolerance(options["epsabs"], options["epsrel"])
    values, errors, masses = on_one_mesh(lambda x: shared.rows(x, group), edges, tolerance)
    # Matrices have many zeros. One search for narrow mass serves them all.
    empty = (masses == 0) & (errors < np.inf)
    if empty.any() and quad(shared.size, a, b, (group[empty],), **options)[:2] != (0.0, 0.0):
        errors[empty] = np.inf
    return [
        (value if a < b else -value, error)
        if error < np.inf
        else quad(shared.component, a, b, (index,), **options)
        for index, value, error in zip(group.tolist(), values.tolist(), errors.tolist(), strict=True)
    ]


class _Shared:
    """An array-valued function as real components, which share its calls."""

    def __init__(self, f: Callable[..., Any], args: tuple[Any, ...], cache_size: float) -> None:
        self.calls = 0
        self.count = 1
        """The real parts come first. A function may turn out to be complex only at some places."""
        self._f, self._args, self._room = f, args, cache_size
        self._cache: dict[float, np.ndarray | Exception] = {}
        self._shape: tuple[int, ...] = ()
        self._complex = False

    def component(self, x: float, index: int) -> float:
        return float(self._at(x)[index])

    def size(self, x: float, indices: np.ndarray) -> float:
        return float(np.abs(self._at(x)[indices]).sum())

    def has_holes(self) -> bool:
        """Whether some value was not finite."""
        return not all(
            isinstance(seen, np.ndarray) and np.isfinite(seen).all() for seen in self._cache.values()
        )

    def rows(self, x: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """NaN where `f` fails. `quad` then finds out whether that matters."""
        rows = np.full((len(x), len(indices)), np.nan)
        for row, place in zip(rows, x.tolist(), strict=True):
            with contextlib.suppress(ArithmeticError, ValueError):
                row[:] = self._at(place)[indices]
        return rows

    def _at(self, x: float) -> np.ndarray:
        if not isinstance(x, float):
            raise TypeError("An array-valued function is called at one place at a time.")
        values = self._cache.get(x)
        if values is None:
            values = self._called(x)
        if isinstance(values, Exception):
            raise values.with_traceback(None)
        return values if len(values) >= self.count else np.append(values, np.zeros_like(values))

    def shaped(self, components: list[float]) -> Any:
        parts = np.reshape(components[: self.count], (1 + self._complex, *self._shape))
        return (parts[0] + 1j * parts[1] if self._complex else parts[0])[()]

    def _called(self, x: float) -> np.ndarray:
        self.calls += 1
        self._room -= 8 * self.count + _ENTRY_BYTES
        try:
            given = np.asarray(self._f(x, *self._args))
        except (ArithmeticError, ValueError) as error:
            if self._room > 0:
                self._cache[x] = error
            raise
        self._shape, is_complex = given.shape, np.iscomplexobj(given)
        self._complex |= is_complex
        self.count = given.size * (1 + self._complex)
        values = np.append(given.real, given.imag) if is_complex else given.flatten()
        if self._room > 0:
            self._cache[x] = values
        return values
