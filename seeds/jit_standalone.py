"""The `kernel` that is inlined in exports, in place of the library's."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numba.core.event


@functools.cache
def _share_cache() -> None:
    """A cache imports the module of each function in it. A blank one is found however this file is loaded."""
    blank = "_solver_" + hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:16]
    sys.modules.setdefault(blank, type(sys)(blank))

    class Renamer(numba.core.event.Listener):
        def on_start(self, event: Any) -> None:
            function: Any = getattr(event.data["dispatcher"], "py_func", None)
            if getattr(function, "__globals__", None) is globals():
                function.__module__ = blank

        on_end = on_start

    numba.core.event.register("numba:compile", Renamer())


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` with numpy's arithmetic, cached on disk if any cache folder can be written."""
    if function is None:
        return functools.partial(kernel, **options)
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, **options}
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError, OSError, NameError):
        _share_cache()
        compiled.enable_caching()
    return compiled
