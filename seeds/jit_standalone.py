"""The `kernel` that is inlined in exports, in place of the library's."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """`numba.njit` with numpy's arithmetic, cached on disk if any cache folder can be written."""
    if function is None:
        return functools.partial(kernel, **options)
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, **options}
    compiled = numba.njit(**options)(function)
    with contextlib.suppress(RuntimeError, OSError, NameError):
        # The cache imports the module that wrote it. A blank one is found however this file is loaded.
        function.__module__ = "_solver_" + hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:16]
        sys.modules.setdefault(function.__module__, type(sys)(function.__module__))
        compiled.enable_caching()
    return compiled
