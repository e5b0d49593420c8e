"""Whatever tells a search to stop, it first exports the best program so far."""

import os
import signal
import sys
from typing import IO


def stop_on_signals() -> None:
    """A batch system's SIGTERM and a lost terminal's SIGHUP act as Ctrl-C does. `nohup` still holds."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)


def discard(stream: IO[str]) -> None:
    """Nobody reads it any more, so that writing to it must not fail."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _hang_up(number: int, _: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # The kernel and the shell each send one.
    for stream in (sys.stdout, sys.stderr):
        if not stream.seekable():
            discard(stream)
    raise KeyboardInterrupt
