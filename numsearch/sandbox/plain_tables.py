"""Sparse matrices and pandas's frames and series, taken apart into plain data and put together again.

The parts may come from a candidate, so they are checked, and name nothing that could be run.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

_FORMATS = ("csr", "csc", "coo", "bsr", "dia", "dok", "lil")


def taken_apart(value: Any) -> list[Any] | None:
    """None for any other value. A package that nothing has imported cannot have made it."""
    sparse, pandas = sys.modules.get("scipy.sparse"), sys.modules.get("pandas")
    if sparse and sparse.issparse(value):
        entries, is_array = value.tocoo(), isinstance(value, sparse.sparray)
        return ["sparse", value.format, is_array, value.shape, entries.data, entries.coords]
    if pandas and isinstance(value, pandas.DataFrame):
        columns = [_column(column) for _, column in value.items()]
        return ["frame", _index(value.index), _index(value.columns), columns]
    if pandas and isinstance(value, pandas.Series):
        return ["series", _index(value.index), value.name, _column(value)]
    return None


def put_together(kind: str, *parts: Any) -> Any:
    makers: dict[str, Callable[..., Any]] = {"sparse": _sparse, "frame": _frame, "series": _series}
    try:
        return makers[kind](*parts)
    except (LookupError, AttributeError, ImportError, MemoryError, NotImplementedError) as error:
        raise ValueError(f"not a sparse matrix or a frame: {error!r}") from error


def _column(values: Any) -> list[Any]:
    kind = values.dtype
    if str(kind) == "category":
        return ["category", [np.asarray(values.array.codes), _index(kind.categories), kind.ordered]]
    if kind.kind in "mM":
        return [str(kind), np.asarray(values.array.astype("int64"))]
    if isinstance(kind, np.dtype) and kind.kind != "O":
        return [str(kind), values.to_numpy()]
    return [
        str(kind),
        [None if gap else item for item, gap in zip(values.tolist(), values.isna(), strict=True)],
    ]


def _index(index: Any) -> list[Any]:
    return [[name, _column(index.get_level_values(level))] for level, name in enumerate(index.names)]


def _sparse(form: str, is_array: bool, shape: Any, data: Any, places: Any) -> Any:
    from scipy import sparse

    # This constructor refuses an index outside the shape, which compiled code would follow.
    entries = (sparse.coo_array if is_array else sparse.coo_matrix)((data, places), shape=shape)
    return entries.asformat(_FORMATS[_FORMATS.index(form)])


def _frame(index: Any, names: Any, columns: Any) -> Any:
    import pandas

    frame = pandas.DataFrame(
        {place: _values(*column) for place, column in enumerate(columns)}, range(len(_labels(index)))
    )
    return frame.set_axis(_labels(index), axis=0).set_axis(_labels(names), axis=1)


def _series(index: Any, name: Any, column: Any) -> Any:
    return _values(*column).set_axis(_labels(index)).rename(name)


def _values(kind: str, values: Any) -> Any:
    import pandas

    if kind == "category":
        return pandas.Series(pandas.Categorical.from_codes(values[0], _labels(values[1]), values[2]))
    return pandas.Series(values, dtype=object if isinstance(values, list) else None).astype(str(kind))


def _labels(levels: Any) -> Any:
    import pandas

    parts = [pandas.Index(_values(*column), name=name, tupleize_cols=False) for name, column in levels]
    return parts[0] if len(parts) == 1 else pandas.MultiIndex.from_arrays(parts)
