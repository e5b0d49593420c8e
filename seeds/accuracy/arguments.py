"""Arguments other than real numbers and plain arrays."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np


def for_any_arguments(mended: Callable[..., Any], as_written: Callable[..., Any]) -> Callable[..., Any]:
    """Masks and labels are kept. Complex numbers, and arrays with other rules, get the formula as written."""

    def is_odd(value: Any) -> bool:
        return np.iscomplexobj(value) or (hasattr(value, "__array_ufunc__") and type(value) is not np.ndarray)

    @functools.wraps(mended)
    def call(*arguments: Any, **named: Any) -> Any:
        if not any(map(is_odd, (*arguments, *named.values()))):
            return mended(*arguments, **named)
        (given := inspect.signature(mended).bind(*arguments, **named)).apply_defaults()
        if not any(map(np.iscomplexobj, given.args)):
            zero: Any = sum(0.0 * np.signbit(value) for value in given.args)  # It has every mask and label.
            if is_odd(zero):
                return mended(*(np.asarray(value - zero) for value in given.args)) - zero
        return as_written(*given.args)

    return call
