"""Gives lists of steps the manners of the scipy function that they replace."""

import math
import warnings
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from numsearch.seeds.special.broadcast import traced
from numsearch.seeds.special.fallback import SETTLED, VOUCHED
from numsearch.seeds.special.route import IN_FALLBACK, Route, in_fallback

# The scalars for which scipy's result has double precision.
_REAL_TYPES = frozenset({float, int, np.float64, np.int64})
_NUMBER_TYPES = _REAL_TYPES | {complex, np.complex128}


class AccuracyWarning(RuntimeWarning):
    """A result may have fewer than ten correct digits."""


class DropIn:
    """`complex_last` serves a complex last argument, and `all_complex` every other mixture."""

    def __init__(
        self,
        original: Any,
        outputs: int,
        real: Route,
        complex_last: Route | None = None,
        all_complex: Route | None = None,
    ) -> None:
        self.original, self.outputs = original, outputs
        self.real, self.complex_last, self.all_complex = real, complex_last, all_complex

    def call(self, args: tuple[Any, ...], out: Any, options: dict[str, Any]) -> Any:
        """Like the ufunc, with a warning where ten digits are in doubt."""
        if IN_FALLBACK.get():
            return self.original(*args, **options, **({} if out is None else {"out": out}))
        if out is None and not options:
            try:
                if (result := self._at_point(args)) is not None:
                    return result
            except (ArithmeticError, ValueError, RecursionError):  # Python raises where arrays give NaN.
                pass
            if any(map(_has_own_rules, args)):
                return self._on_labelled(args)
        found = self._on_arrays(args, options.get("where", True))
        if found is None:
            result = self.original(*args, **options, **({} if out is None else {"out": out}))
            self._warn("these arguments are left to scipy, whose results")
            return result
        parts, errors = found
        if doubtful := np.count_nonzero(errors > VOUCHED):
            self._warn(f"{doubtful} of {errors.size} results")
        if out is not None or options:
            outs = out if isinstance(out, tuple) else (out,) * self.outputs
            parts = [np.positive(part, out=place, **options) for part, place in zip(parts, outs, strict=True)]
        return parts[0] if self.outputs == 1 else tuple(parts)

    def with_error(self, args: tuple[Any, ...]) -> tuple[Any, Any]:
        """The result, and an estimate of its absolute error in the same form."""
        found = self._on_arrays(args, True)
        if found is None:
            result = self.original(*args)
            found = ([result] if self.outputs == 1 else list(result)), np.array(np.inf)
        parts, errors = found
        errors = np.maximum(errors, np.finfo(parts[0].dtype).epsneg)
        with np.errstate(all="ignore"):
            bounds = [np.where(np.isinf(errors), np.inf, errors * np.abs(part))[()] for part in parts]
        return (parts[0], bounds[0]) if self.outputs == 1 else (tuple(parts), tuple(bounds))

    def _warn(self, which: str) -> None:
        name = self.original.__name__
        text = f"{name}: {which} may have fewer than 10 correct digits; {name}_with_error tells which"
        warnings.warn(text, AccuracyWarning, stacklevel=4)

    def _at_point(self, args: tuple[Any, ...]) -> Any:
        """The result for plain numbers, with no array made. None for others, and where there is doubt."""
        route: Route | None = self.real
        scalar: Any = np.float64
        point = args
        for arg in args:
            if type(arg) is not float:
                route, scalar, point = self._as_point(args)
                break
        if route is None:
            return None
        best, final = route.steps(*point)
        if not final and route.slow_steps is not None:
            best = route.slow_steps(best, *point)
        value, error = best
        if error <= SETTLED:
            if self.outputs == 1:
                return scalar(value)
            return (scalar(value.real), scalar(value.imag)) if self.outputs == 2 else tuple(value)
        if error == math.inf and route.tested_error <= VOUCHED and route.was_tested_at(point):
            value = in_fallback(route.inside, *args)
            if self.outputs == 1 and isinstance(value, float) and not math.isnan(value):
                return scalar(value)
        return None

    def _as_point(self, args: tuple[Any, ...]) -> tuple[Route | None, Any, tuple[Any, ...]]:
        """The route, the type of the result, and the arguments as the route's methods take them."""
        if _REAL_TYPES.issuperset(map(type, args)):
            return self.real, np.float64, tuple(map(float, args))
        if not _NUMBER_TYPES.issuperset(map(type, args)):
            return None, None, args
        if self.complex_last is not None and _REAL_TYPES.issuperset(map(type, args[:-1])):
            return self.complex_last, np.complex128, (*map(float, args[:-1]), complex(args[-1]))
        return self.all_complex, np.complex128, tuple(map(complex, args))

    def _on_labelled(self, args: tuple[Any, ...]) -> Any:
        """Labelled and masked arrays line themselves up for a true ufunc, and wrap its result."""
        results = np.frompyfunc(lambda *point: self.call(point, None, {}), len(args), self.outputs)(*args)
        kind = self._result_type(args)
        return results.astype(kind) if self.outputs == 1 else tuple(part.astype(kind) for part in results)

    def _result_type(self, args: tuple[Any, ...]) -> np.dtype:
        """What scipy would return. It raises here for arguments that neither it nor a route takes."""
        samples = [
            type(a)(1) if type(a) in (int, float, complex) else np.ones(0, np.asarray(a).dtype) for a in args
        ]
        try:
            result = self.original(*samples)
        except TypeError:
            kind = np.result_type(*samples)
            if self.all_complex is None or kind not in (np.complex64, np.complex128):
                raise
            return kind
        return np.asarray(result if self.outputs == 1 else result[0]).dtype

    def _on_arrays(self, args: tuple[Any, ...], where: Any) -> tuple[list[Any], np.ndarray] | None:
        """Each result and the relative errors, or None for arguments that have no route."""
        arrays = [np.asarray(arg) for arg in args]
        kind = np.dtype(float)
        if any(array.dtype.char not in "dlq" for array in arrays):
            kind = self._result_type(args)
        route: Route | None = self.real
        count_real = len(arrays) - 1
        if kind.kind == "c":
            route = self.complex_last
            if route is None or any(array.dtype.kind == "c" for array in arrays[:-1]):
                route, count_real = self.all_complex, 0
        if route is None:
            return None
        shape = np.broadcast(*arrays, where).shape
        table = np.empty((len(arrays), *shape), complex if kind.kind == "c" else float)
        for index, array in enumerate(arrays):
            table[index] = array if where is True else np.where(where, array, np.nan)
        table = table.reshape(len(arrays), -1)
        values, errors = route.on_table(table, count_real, self.outputs)
        if not (errors <= SETTLED).all():
            columns = list(table)
            for index, array in enumerate(arrays[:-1]):
                if array.dtype.kind != "c":
                    # Some of scipy's functions have a better method for a parameter of integer type.
                    whole = array.dtype.kind in "iu" and where is True
                    columns[index] = columns[index].real.astype(int if whole else float)
            self._by_convention(route, columns, values, np.isnan(errors))
            route.settle(columns, values, errors)
        if kind != values.dtype:
            with np.errstate(over="ignore", under="ignore"):
                values = values.astype(kind)
        return [np.ascontiguousarray(part).reshape(shape)[()] for part in values.T], errors.reshape(shape)

    def _by_convention(
        self, route: Route, columns: list[np.ndarray], values: np.ndarray, chosen: np.ndarray
    ) -> None:
        """Fill in the poles and the arguments that are not finite."""
        columns = [column[chosen] for column in columns]
        if route is self.all_complex:
            values[chosen, 0] = np.where(np.isfinite(columns).all(axis=0), np.inf, complex(np.nan, np.nan))
        elif chosen.any():
            values[chosen] = traced(self.original, columns, self.outputs).values


def through_python(function: Callable[..., Any], returns: Any) -> Any:
    """Lets Numba code call a Python function, on a tuple of its arguments.

    A closure, because object mode cannot find the globals of a file that was loaded by path.
    """

    def call(point: tuple[Any, ...]) -> Any:
        with numba.objmode(result=returns):
            result = function(*point)
        return result

    return numba.njit(call)


def no_fallback(*point: complex) -> complex:
    """For arguments that scipy does not take."""
    return complex(math.nan, math.nan)


def _has_own_rules(arg: Any) -> bool:
    return hasattr(arg, "__array_ufunc__") and type(arg) is not np.ndarray and np.ndim(arg) > 0
