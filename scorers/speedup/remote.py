"""An object in a process of its own, for code that the user chose to run: their file, or their checkout.

That code is trusted, and so unconfined. The process keeps its prints, imports, exits and endless loops
away from ours.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
import weakref
from collections.abc import Callable
from typing import Any

from numsearch.core import InputError
from numsearch.core.environment import ONE_THREAD
from numsearch.scorers.speedup.agreement import Wrong

LONGEST_CALL = 120.0
"""In processor time. A call that only sleeps is ended after ten times as long on the wall."""
_LONGEST_WAIT = 10 * LONGEST_CALL


class Remote:
    """`make(*args)`, built on first use. Not for several threads at once."""

    def __init__(self, make: Callable[..., Any], *args: Any) -> None:
        self._recipe = (make, args)
        self._process: subprocess.Popen[bytes] | None = None
        self.close: Callable[[], Any] = lambda: None
        self.seconds = 0.0
        """The processor time of its calls so far."""

    def call(self, doing: str, method: str, *args: Any) -> Any:
        """`doing` names the work for a message, as in "Importing slow.py"."""
        if self._process is None or self._process.poll() is not None:
            self._start()
            self._exchange(doing, self._recipe)
        return self._exchange(doing, (method, args))

    def _start(self) -> None:
        search = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
        self._process = subprocess.Popen(
            [sys.executable, "-BP", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **ONE_THREAD, "MPLBACKEND": "Agg", "PYTHONPATH": search},
            start_new_session=True,
        )
        self.close = weakref.finalize(self, _end, self._process)

    def _exchange(self, doing: str, request: Any) -> Any:
        process, began = self._process, time.monotonic()
        assert process is not None and process.stdin is not None and process.stdout is not None
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            error, result, seconds = pickle.load(process.stdout)
            self.seconds += seconds
        except (EOFError, OSError, pickle.UnpicklingError):
            self.close()
            overran = sys.platform != "win32" and process.returncode == -signal.SIGPROF
            if overran or time.monotonic() - began >= _LONGEST_WAIT:
                raise InputError(f"{doing} took more than {LONGEST_CALL:g} s. Use smaller inputs.") from None
            raise InputError(f"{doing} ended the interpreter.") from None
        except KeyboardInterrupt:
            self.close()
            raise
        if error is not None:
            if request is self._recipe:
                self.close()
            raise error
        return result


def _end(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    target = None
    while requests.peek(1):
        action, args = pickle.load(requests)
        # These watchdogs need no interpreter lock, and work even if the parent has died.
        faulthandler.dump_traceback_later(_LONGEST_WAIT, exit=True, file=2)
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, LONGEST_CALL)
        began = time.process_time()
        reply: tuple[Exception | None, Any] = (None, None)
        try:
            if callable(action):
                target = action(*args)
            else:
                reply = (None, getattr(target, action)(*args))
        except (InputError, Wrong) as error:
            reply = (error, None)
        except Exception:
            reply = (RuntimeError(traceback.format_exc()), None)
        faulthandler.cancel_dump_traceback_later()
        pickle.dump((*reply, time.process_time() - began), replies)
        replies.flush()
