"""`compiled`, the decorator of every kernel for special functions."""

import functools
from collections.abc import Callable
from typing import Any

import numba
from numba.extending import typeof_impl

from numsearch.seeds.jit import kernel


class Compiled:
    """A kernel that Python and other kernels can call.

    Numba spends about as long on the wrapper through which Python calls a small function as on the function.
    So kernels call a version that has none. The other is made, and cached, only if Python asks for it.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self._options = {"error_model": "numpy", "no_cfunc_wrapper": True, **options}

    @functools.cached_property
    def for_python(self) -> Any:
        return kernel(self.py_func, **self._options)

    @functools.cached_property
    def for_kernels(self) -> Any:
        return numba.njit(no_cpython_wrapper=True, **self._options)(self.py_func)

    def __call__(self, *args: Any) -> Any:
        return self.for_python(*args)


def compiled(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` with numpy's arithmetic, so no exception on dividing by zero."""
    if function is None:
        return functools.partial(compiled, **options)
    typeof_impl.register(Compiled, lambda value, context: numba.typeof(value.for_kernels))
    return Compiled(function, **options)
