"""Short vectors on the stack, and what Numba's lists, dictionaries and optional values lack."""

from typing import Any

import numba
import numpy as np


@numba.extending.intrinsic
def _on_stack(typing: Any) -> Any:
    def code(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_value_type(numba.float64), 256)

    return numba.types.CPointer(numba.float64)(), code


@numba.njit(inline="always")
def scratch(size: int) -> Any:
    """`np.empty`, in the caller's frame if it is short."""
    return numba.carray(_on_stack(), size) if 0 <= size <= 256 else np.empty(size)  # type: ignore[call-arg]


@numba.njit(inline="always")
def blank(size: int) -> Any:
    vector = scratch(size)
    vector[:] = 0.0
    return vector


@numba.njit
def keep(container: Any) -> None:
    """Numba drops a store into what is not used again under the same name. This is such a use."""


@numba.njit
def growing(items: Any) -> Any:
    """A list of the kind that Numba's dictionaries can hold."""
    return numba.typed.List(items)


@numba.njit
def entry_or(table: Any, key: Any, default: Any) -> Any:
    return present(table.get(key, default))  # type: ignore[call-arg]


@numba.njit
def divided(items: list[Any], ends: Any) -> list[list[Any]]:
    return [items[ends[row] : ends[row + 1]] for row in range(len(ends) - 1)]


@numba.extending.intrinsic
def present(typing: Any, value: Any) -> Any:
    """A value that was None on some path. It raises if it still is."""
    if value == numba.types.none:  # Numba has not yet seen the other paths, and will ask again.
        return None
    inner = value.type if isinstance(value, numba.types.Optional) else value
    return inner(value), lambda context, builder, _, given: present_code(
        context, builder, given[0], value, inner
    )


def present_code(context: Any, builder: Any, given: Any, outer: Any, inner: Any) -> Any:
    result = context.cast(builder, given, outer, inner)
    context.nrt.incref(builder, inner, result)
    return result
