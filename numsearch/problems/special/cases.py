"""How cases are drawn, and given their reference values."""

import functools
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import scipy.special

from numsearch.core import InputError, Splits
from numsearch.scorers.special.batch import Batch, joined
from numsearch.scorers.special.digits import correct_digits
from numsearch.scorers.special.function import SpecialFunction, Stratum
from numsearch.seeds.special.broadcast import as_rows, traced

Box = Mapping[str, tuple[float, float]]
REFERENCES = threading.Lock()
"""python-flint and mpmath keep their precision in a global."""

_UNIFORM = "uniform"
_PER_STRATUM = 120
_IN_A_RANGE = 2400
# A range is refused when this many draws give no value at all, or its references cost this much.
_TRIES = 200
_MOST_PROCESSOR_SECONDS = 240.0


def with_truth(
    function: SpecialFunction, columns: Sequence[np.ndarray], truth: np.ndarray, stratum: str
) -> Batch:
    try:
        scipy_values = traced(getattr(scipy.special, function.name), columns, function.outputs).values
    except TypeError:  # It takes no such complex arguments.
        scipy_values = np.full_like(truth, np.nan)
    return Batch(tuple(columns), truth, np.full(len(truth), stratum), correct_digits(scipy_values, truth))


def references(function: SpecialFunction, columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Where the function has a value that can be proved, and the values there."""
    reference = function.reference
    is_complex = list(map(np.iscomplexobj, columns))
    if function.all_complex_reference and any(is_complex[:-1] if function.complex else is_complex):
        reference = function.all_complex_reference
    with REFERENCES:
        values = list(map(reference, *(column.tolist() for column in columns)))
    known = [value for value in values if value is not None]
    truth = as_rows(known, len(known), function.outputs).astype(columns[-1].dtype)
    return np.array([value is not None for value in values], bool), truth


def solved(function: SpecialFunction, columns: Sequence[np.ndarray], stratum: str) -> Batch:
    """Those of the points that have a reference value."""
    known, truth = references(function, columns)
    return with_truth(function, [column[known] for column in columns], truth, stratum)


def strata_of(function: SpecialFunction, box: Box | None) -> dict[str, Mapping[str, Stratum]]:
    """By kind, the function's own strata or those of the user's box."""
    if box is None:
        return {kind: family.strata for kind, family in function.families.items()}
    spans = [box[name] for name in function.arguments]
    draws = {_UNIFORM: _uniform, "all scales": _all_scales, "integers and edges": _awkward}
    return {"real": {name: functools.partial(_in_box, draw, spans, function) for name, draw in draws.items()}}


def draw(function: SpecialFunction, box: Box | None, rng: np.random.Generator) -> dict[str, Batch]:
    deadline = time.thread_time() + _MOST_PROCESSOR_SECONDS
    found = {}
    for kind, strata in strata_of(function, box).items():
        each = 3 * (_PER_STRATUM if box is None else _IN_A_RANGE // len(strata))
        counts = {name: round(each * function.families[kind].shares.get(name, 1.0)) for name in strata}
        found[kind] = joined(
            [_drawn(function, name, strata[name], counts[name], rng, deadline) for name in strata]
        )
    return found


def dealt(found: Mapping[str, Batch], rng: np.random.Generator) -> Splits:
    """Three splits that share no point, with each stratum spread evenly over them."""
    splits: list[dict[str, Any]] = [{}, {}, {}]
    for kind, batch in found.items():
        distinct = rng.permutation(np.unique(np.array(batch.columns), axis=1, return_index=True)[1])
        order = distinct[np.argsort(batch.groups[distinct], kind="stable")]
        if len(order) < len(splits):
            raise InputError(
                f"A search needs at least 3 distinct {kind} cases, one for each split. Give it more."
            )
        for index, split in enumerate(splits):
            split[kind] = batch[order[index :: len(splits)]].to_plain()
    return Splits(*splits)


def bounding_box(function: SpecialFunction, batch: Batch) -> Box:
    spans = ((float(column.real.min()), float(column.real.max())) for column in batch.columns)
    return dict(zip(function.arguments, spans, strict=True))


def describe(box: Box) -> str:
    return ", ".join(f"{name} in [{low:g}, {high:g}]" for name, (low, high) in box.items())


def _drawn(
    function: SpecialFunction,
    name: str,
    stratum: Stratum,
    count: int,
    rng: np.random.Generator,
    deadline: float,
) -> Batch:
    columns = stratum(rng, count)
    parts: list[Batch] = []
    for start in range(0, count, _TRIES // 10):
        if time.thread_time() > deadline:
            raise InputError(f"Reference values of {function.name} take too long there. Narrow the --range.")
        parts.append(solved(function, [column[start : start + _TRIES // 10] for column in columns], name))
        if start >= _TRIES and not any(map(len, parts)):
            if name != _UNIFORM:
                break
            raise InputError(
                f"{function.name} is undefined or not real almost everywhere on that range, or has no value "
                "that can be proved. Choose another --range, or list single points with --cases."
            )
    return joined(parts)


def _in_box(
    draw: Any,
    spans: Sequence[tuple[float, float]],
    function: SpecialFunction,
    rng: np.random.Generator,
    count: int,
) -> tuple[np.ndarray, ...]:
    columns = []
    for name, (low, high) in zip(function.arguments, spans, strict=True):
        column = draw(rng, low, high, count)
        # Half of the arguments are ordinary, so that each oddity also occurs alone.
        if len(spans) > 1:
            column = np.where(rng.random(count) < 0.5, column, _uniform(rng, low, high, count))
        column = np.clip(column, low, high)
        columns.append(np.round(column).astype(int) if name in function.integers else column)
    return tuple(columns)


def _uniform(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    share = rng.random(count)
    return low * (1 - share) + high * share


def _all_scales(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    """Even in the logarithm of the size, down to 1e-8 or less where the range reaches zero."""
    ends = np.where(_uniform(rng, low, high, count) < 0, low, high)
    largest = np.maximum(np.abs(ends), np.finfo(float).tiny)
    least = min(abs(low), abs(high)) if low > 0 or high < 0 else 1e-8 * np.minimum(largest, 1.0)
    return np.sign(ends) * np.exp(rng.uniform(np.log(least), np.log(largest), count))


def _awkward(rng: np.random.Generator, low: float, high: float, count: int) -> np.ndarray:
    """At or near an integer, a half-integer or an end of the range."""
    ordinary = _uniform(rng, low, high, count)
    marks = [np.round(ordinary), np.round(2 * ordinary) / 2, rng.choice([low, high], count)]
    offsets = rng.choice([0, 0, -1, 1], count) * 10 ** rng.uniform(-14, -1, count)
    column = np.choose(rng.choice(3, count, p=[0.7, 0.15, 0.15]), marks) + offsets
    return np.where((low <= column) & (column <= high), column, ordinary)
