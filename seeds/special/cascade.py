"""A function of numbers as an ordered list of methods."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from numsearch.seeds.special.broadcast import Trace, as_rows, traced
from numsearch.seeds.special.fallback import SETTLED, second_opinion

__all__ = ["cascade", "step"]


class CascadeStep(NamedTuple):
    method: Callable[..., Any]
    where: Callable[..., Any] | None
    accept: float
    table: np.ndarray | None


def step(
    method: Callable[..., Any],
    where: Callable[..., Any] | None = None,
    accept: float = 1e-15,
    table: np.ndarray | None = None,
) -> CascadeStep:
    """Where `where` holds, try `method` -> (value, relative error, work); stop if an error is <= accept."""
    return CascadeStep(method, where, accept, table)


def run_method(
    method: Callable[..., Any], table: np.ndarray | None, columns: Sequence[np.ndarray], outputs: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A method's values, errors and work. The dispatch costs well under a microsecond a point."""
    lists = [column.astype(np.result_type(column, float)).tolist() for column in columns]
    results = map(method, *lists) if table is None else map(method, zip(*lists, strict=True), repeat(table))
    values, errors, work = zip(*results, strict=True)
    estimates = np.array(errors, float)
    estimates[np.isnan(estimates)] = np.inf
    return as_rows(values, len(values), outputs), estimates, np.array(work, float)


class Cascade:
    def __init__(self, steps: Sequence[CascadeStep], otherwise: Callable[..., Any], outputs: int) -> None:
        self._steps = steps
        self._otherwise = otherwise
        self._outputs = outputs

    def __call__(self, *args: Any) -> Any:
        arrays = np.broadcast_arrays(*args)
        columns = [array.ravel() for array in arrays]
        columns[-1] = columns[-1].astype(np.result_type(columns[-1], float))
        results = tuple(part.reshape(arrays[0].shape)[()] for part in self.trace(columns).values.T)
        return results[0] if self._outputs == 1 else results

    def trace(self, columns: Sequence[np.ndarray]) -> Trace:
        count = len(columns[0])
        values = np.full((count, self._outputs), np.nan, columns[-1].dtype)
        errors, work, steps = np.full(count, np.inf), np.zeros(count), np.full(count, -1)
        waiting = np.ones(count, bool)
        for index, (method, where, accept, table) in enumerate(self._steps):
            chosen = np.flatnonzero(waiting if where is None else waiting & _holds(where, columns))
            if len(chosen):
                found, estimates, cost = run_method(
                    method, table, [c[chosen] for c in columns], self._outputs
                )
                work[chosen] += cost
                better = estimates < errors[chosen]
                kept = chosen[better]
                values[kept], errors[kept], steps[kept] = found[better], estimates[better], index
                waiting[chosen] = errors[chosen] > accept
        unsettled = np.flatnonzero(errors > SETTLED)
        if not len(unsettled):
            return Trace(values, errors, work, steps)
        other = traced(self._otherwise, [column[unsettled] for column in columns], self._outputs)
        values[unsettled], errors[unsettled], taken = second_opinion(
            values[unsettled], errors[unsettled], other.values
        )
        steps[unsettled[taken]] = -1
        return Trace(values, errors, work, steps, other.complaint)


def cascade(*steps: CascadeStep, otherwise: Callable[..., Any], outputs: int = 1) -> Cascade:
    """A function that runs the steps and returns the value of least error or, failing that, `otherwise`'s."""
    return Cascade(steps, otherwise, outputs)


def _holds(where: Callable[..., Any], columns: Sequence[np.ndarray]) -> np.ndarray:
    with np.errstate(all="ignore"):
        try:
            return np.asarray(where(*columns), bool)
        except (ValueError, TypeError):  # It is written for scalars, with `and` or `math`.
            return np.array(list(map(where, *(column.tolist() for column in columns))), bool)
