"""An instance in a few lines, with its first values and their range, for a model to read."""

import itertools
from typing import Any

import numpy as np

from numsearch.scorers.speedup.agreement import numbers

_FIRST_ITEMS, _MOST_FIELDS, _LONGEST_TEXT, _LONGEST = 4, 16, 200, 3000


def sample(value: Any) -> str:
    return _shown(value, 4)[:_LONGEST]


def _shown(value: Any, depth: int) -> str:
    kind = type(value).__name__
    if isinstance(value, np.ndarray):
        with np.printoptions(precision=4, threshold=12, edgeitems=2, linewidth=10_000):
            return f"<{value.dtype} array {value.shape}{_range(value)}: {' '.join(str(value).split())}>"
    if not isinstance(value, dict | list | tuple | set):
        text = repr(value[:_LONGEST_TEXT] if isinstance(value, str | bytes) else value)
        long = len(text) > _LONGEST_TEXT
        size = f" of length {len(value)}" if long and isinstance(value, str | bytes) else ""
        return f"<{kind}{size}: {text[:_LONGEST_TEXT]}...>" if long else text
    count = len(value) if len(value) <= _MOST_FIELDS and depth > 1 else _FIRST_ITEMS * bool(depth)
    if isinstance(value, dict):
        items = (f"{key!r}: {_shown(item, depth - 1)}" for key, item in value.items())
    else:
        items = (_shown(item, depth - 1) for item in value)
    opening, closing = "()" if isinstance(value, tuple) else "[]" if isinstance(value, list) else "{}"
    listed = ", ".join(itertools.islice(items, count))
    if count >= len(value):
        return f"{opening}{listed}{closing}"
    return f"<{kind} of {len(value)}{_range(value)}: {opening}{listed}, ...{closing}>"


def _range(value: Any) -> str:
    array = numbers(value)
    if array is None or not array.size or array.dtype.kind not in "iuf":
        return ""
    return f", from {array.min():.4g} to {array.max():.4g}"
