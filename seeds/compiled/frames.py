"""Data frames on their way into compiled code and back, and a cheap way through their rows in Python."""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from numsearch.seeds.compiled.guards import expect


def first_values(frame: Any) -> Any:
    """The first row as `iterrows` holds it. Among objects, that has numbers as Python's."""
    if type(row := frame.iloc[0].values) is not np.ndarray:
        return frame.iloc[:1].values[0]
    if row.dtype != object:
        return row
    return [each.item() if isinstance(each, np.number | np.bool_) else each for each in row]


def frame_column(frame: Any, name: str, kind: type, first_row: Any = None) -> Any:
    """A column, if its values come as `kind`: in rows like this one, or else in `itertuples`."""
    values = (column := frame[name]).values
    expect(values.ndim == 1 and (kind is str or (type(values) is np.ndarray and values.dtype.kind in "bif")))
    first = values[:1].tolist()[0] if first_row is None else first_row[frame.columns.get_loc(name)]
    expect(type(first) is kind)
    return column if kind is str else np.asarray(values, kind)


def is_numbered(table: Any) -> bool:
    """Whether the label of each row is its position."""
    return table.index.dtype == np.int64 and np.array_equal(table.index, np.arange(len(table)))


def series_like(table: Any, values: Any) -> Any:
    """What `apply` makes of the values for the rows of a data frame or a series."""
    name = table.name if table.ndim == 1 else None
    return sys.modules["pandas"].Series(values, table.index, name=name, copy=False)


def frame_like(table: Any, names: list[str] | None, rows: list[Any]) -> Any:
    """What `apply` makes of several values for each row. Integers beside only floats become floats."""
    made = sys.modules["pandas"].DataFrame(rows, table.index, names)
    return made.astype(float) if {kind.kind for kind in made.dtypes} == {"i", "f"} else made


@functools.cache
def _header(names: tuple[Any, ...]) -> Any:
    return sys.modules["pandas"].Index(list(names))


def frame_of(names: tuple[str, ...], columns: Any, index: Any) -> Any:
    """pandas takes one matrix far sooner than several columns."""
    if all(type(each) is np.ndarray and each.dtype == np.float64 for each in columns):
        return sys.modules["pandas"].DataFrame(np.array(columns).T, index, _header(names).copy(), copy=False)
    return sys.modules["pandas"].DataFrame(dict(zip(names, columns, strict=True)), index, copy=False)


def moment_field(times: Any, name: str) -> Any:
    expect(not times.hasnans)
    return getattr(getattr(times, "dt", times), name).to_numpy(np.int64)


def microseconds(times: Any) -> Any:
    """Within 140 years of 1970, so that no difference overflows in pandas."""
    counts = times.values.astype("M8[us]")
    expect((counts == times.values).all() and abs(counts.view(np.int64)).max(initial=0) < 4.5e15)
    return counts.view(np.int64)


class PlainRow(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def has_plain_rows(frame: Any) -> bool:
    """A number in every row keeps pandas from converting the row's other values."""
    if type(frame).__name__ != "DataFrame" or frame.columns.inferred_type != "string" or frame.empty:
        return False
    numeric = (
        name for name, kind in frame.dtypes.items() if isinstance(kind, np.dtype) and kind.kind in "if"
    )
    return frame.columns.is_unique and any(not frame[name].hasnans for name in numeric)


def plain_rows(frame: Any) -> Iterator[tuple[Any, Any]]:
    """As `frame.iterrows()`, with a dictionary in place of each series."""
    if not has_plain_rows(frame):
        return frame.iterrows()
    names = frame.columns.tolist()
    return zip(frame.index, (PlainRow(zip(names, row, strict=True)) for row in frame.values), strict=True)


def applied_to_rows(frame: Any, function: Callable[..., Any], args: Any = (), **options: Any) -> Any:
    """As `frame.apply(function, axis=1)`, with a dictionary in place of each series."""
    if not has_plain_rows(frame) or not all(isinstance(k, np.dtype) or k == "str" for k in frame.dtypes):
        return frame.apply(function, axis=1, args=args, **options)
    results = [function(row, *args, **options) for _, row in plain_rows(frame)]
    if all(map(np.isscalar, results)):
        return series_like(frame, results)
    each = iter(results)
    return frame.apply(lambda _: next(each), axis=1)
