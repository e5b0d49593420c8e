"""An answer as plain JSON that any tool can read, with every digit of its numbers."""

import json
from typing import Any

import numpy as np
from scipy import sparse


def written(answer: Any) -> str:
    return json.dumps(_as_json(answer), indent=1) + "\n"


def read(text: str, like: Any) -> Any:
    """The numbers come from the text alone. JSON has few types, so `like` says which each part had."""
    return _from_json(json.loads(text), like)


def _as_json(value: Any) -> Any:
    if sparse.issparse(value):
        entries = value.tocoo()
        return _as_json({"shape": value.shape, "indices": entries.coords, "values": entries.data})
    if hasattr(value, "columns"):
        columns = [_as_json(column)["values"] for _, column in value.items()]
        return _as_json({"index": list(value.index), "columns": list(value.columns), "values": columns})
    if hasattr(value, "isna"):
        return _as_json({"index": list(value.index), "values": list(value)})
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set) or np.ndim(value):
        return list(map(_as_json, value))
    value = value.item() if isinstance(value, np.ndarray | np.generic) else value
    return value if isinstance(value, int | float | str | None) else str(value)


def _from_json(data: Any, like: Any) -> Any:
    if sparse.issparse(like):
        entries = (np.array(data["values"]).astype(like.dtype), np.array(data["indices"], int))
        return type(like)(sparse.coo_array((entries[0], tuple(entries[1])), shape=tuple(data["shape"])))
    if hasattr(like, "columns"):
        frame = like.copy()
        for place, values in enumerate(data["values"]):
            frame.isetitem(place, _from_json({"values": values}, like.iloc[:, place]))
        return frame
    if hasattr(like, "isna"):
        values = [None if gap else item for item, gap in zip(data["values"], like.isna(), strict=True)]
        return type(like)(values, like.index, name=like.name).astype(like.dtype)
    if isinstance(like, np.ndarray):
        return np.array(data, object).astype(like.dtype).reshape(like.shape)
    if isinstance(like, dict):
        return {key: _from_json(data[str(key)], item) for key, item in like.items()}
    if isinstance(like, list | tuple | set):
        return type(like)(map(_from_json, data, like))
    return like if isinstance(like, bytes | None) else type(like)(data)
