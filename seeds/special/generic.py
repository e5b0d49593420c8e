"""What lets one kernel serve real and complex arguments alike."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload


def generic(*variants: Any) -> Callable[..., Any]:
    """A function that calls the kernel `variants[k]` when k of its arguments are complex numbers or pairs.

    An `isinstance` inside a kernel would do the same, but Numba then compiles the branches not taken too.
    """

    def function(*arguments: Any) -> Any:
        leading = (x[0] if isinstance(x, tuple) else x for x in arguments)
        return variants[sum(isinstance(x, complex) for x in leading)](*arguments)

    @overload(function, jit_options={"error_model": "numpy"}, strict=False)
    def choose(*arguments: Any) -> Any:
        return variants[sum(isinstance(getattr(x, "dtype", x), types.Complex) for x in arguments)].__wrapped__

    return function
