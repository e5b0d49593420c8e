"""The candidate's side of the channel: load a program, then answer calls.

Requests come from the trusted side and are pickles. Replies are plain data.
"""

import contextlib
import errno
import linecache
import pickle
import random
import socket
import struct
import sys
import traceback
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from numsearch.sandbox import plain
from numsearch.sandbox.policy import Policy
from numsearch.sandbox.sampling import start_sampling
from numsearch.sandbox.warming import warm

LENGTH = struct.Struct("<Q")
_LONGEST_TRACEBACK = 4000
# Landlock refuses with the first of these errors, and seccomp with the second.
_REFUSALS = {
    errno.EACCES: "In the sandbox a program writes only in its working folder, reads only what the problem "
    "lists in `files`, and runs only what it lists in `programs`. It may use a pool only if the seed does.",
    errno.EPERM: "In the sandbox a program has no sockets, and cannot change files' modes or owners. It may "
    "run only what the problem lists in `programs`, and use a pool of processes only if the seed does.",
}


def load_library(policy: Policy) -> None:
    """Import and compile the method library, then turn off Numba's cache, which a child can't reach."""
    for module in policy.library:
        getattr(import_module(module), "warm", lambda: None)()
    warm(policy.warm_calls)
    if policy.library:
        import_module("numsearch.sandbox.caches").remove_stale()
    from numba.core import caching, dispatcher

    caching.Cache.save_overload = caching.Cache.load_overload = lambda *_: None  # type: ignore[method-assign]
    dispatcher.Dispatcher.enable_caching = lambda *_: None  # type: ignore[method-assign]


def serve(channel: socket.socket, policy: Policy) -> None:
    """Answer requests until the channel closes."""
    # Forked children would otherwise all go on from the server's state, which differs between runs.
    random.seed(0)
    np.random.seed(0)
    program = driver = None
    with channel.makefile("rb") as requests:
        while head := requests.read(LENGTH.size):
            try:
                name, args = pickle.loads(requests.read(LENGTH.unpack(head)[0]))
                if program is None:
                    source, driver_source = args
                    driver = _load("driver", driver_source) if driver_source else None
                    program, result = _load("program", "" if policy.commands else source), None
                    if policy.profiled:  # Only now, since what an import costs is in no score.
                        start_sampling()
                elif driver is None:
                    result = getattr(program, name)(*args)
                else:
                    result = getattr(driver, name)(program, *args)
                reply = _encode(result)
            except BaseException as error:
                reply = plain.encode([_kind(error), _traceback(error)])
            for stream in (sys.stdout, sys.stderr):
                with contextlib.suppress(Exception):
                    stream.flush()
            channel.sendall(LENGTH.pack(len(reply)))
            channel.sendall(reply)


def _load(name: str, source: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = filename = f"{name}.py"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec"), module.__dict__)
    return module


def _encode(result: Any) -> bytes:
    try:
        return plain.encode([None, result])
    except (TypeError, ValueError) as error:
        return plain.encode(["answer", f"the result cannot leave the sandbox: {error}"])


def _kind(error: BaseException) -> str:
    kinds = ((MemoryError, "memory"), (SystemExit, "exit"), (ImportError, "import"), (SyntaxError, "syntax"))
    return next((kind for cause, kind in kinds if isinstance(error, cause)), "error")


def _traceback(error: BaseException) -> str:
    """The program's own frames: the others hold this machine's paths and help nobody to mend it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "program.py"]
    last = "".join(traceback.format_exception_only(error))[: _LONGEST_TRACEBACK // 2]
    stack = "".join(traceback.format_list(frames))[-_LONGEST_TRACEBACK // 2 :]
    if isinstance(error, PermissionError) and error.errno in _REFUSALS:
        last += _REFUSALS[error.errno]
    return (f"Traceback (most recent call last):\n{stack}" if frames else "") + last.rstrip()


if __name__ == "__main__":  # The unconfined subprocess.
    given = pickle.load(sys.stdin.buffer)
    load_library(given)
    for descriptor in sys.argv[1:]:  # With none, it only fills the library's cache.
        serve(socket.socket(fileno=int(descriptor)), given)
