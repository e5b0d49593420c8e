"""`compiled`, the decorator of every kernel for special functions."""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.extending import typeof_impl

from numsearch.seeds.jit import kernel


class Compiled(functools.partial[Any]):
    """A kernel in two versions, each compiled when it is first needed.

    Numba spends about as long on the wrapper through which Python calls a small function as on the function.
    So only Python calls `func`, which has one and is cached. Other kernels call `unwrapped`.
    """

    func: Any
    unwrapped: Any


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` with numpy's arithmetic, so that dividing by zero raises nothing."""
    if function is None:
        return functools.partial(compiled, **options)
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, **options}
    # Releasing the interpreter's lock would cost as much as a quick method does.
    both = Compiled(kernel(function, nogil=False, **options))
    options["no_cpython_wrapper"] = True
    both.unwrapped = numba.njit(**options)(function)
    typeof_impl.register(Compiled, lambda value, context: numba.typeof(value.unwrapped))
    return functools.update_wrapper(both, function)
