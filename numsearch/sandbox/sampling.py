"""Where a program's processor time goes, line by line. Samples go to a file, so they outlast a timeout."""

import os
import re
import signal
import time
from collections import defaultdict
from pathlib import Path
from types import FrameType

_FILE = ".samples"
_INTERVAL = 0.005
# Shares of a shorter time are mostly chance.
_LEAST_SECONDS = 5 * _INTERVAL
_MOST_BYTES = 1 << 24


def start_sampling() -> None:
    """In the child. Drivers use the two other timers."""
    if not hasattr(signal, "setitimer"):  # Windows.
        return
    samples = os.open(_FILE, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    last = time.process_time()

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last
        # A signal waits for compiled code to return, so one sample may stand for many intervals.
        before, last = last, time.process_time()
        while frame is not None and frame.f_code.co_filename != "program.py":
            if "numba/core/" in frame.f_code.co_filename:  # Compiling would hide all else.
                return
            frame = frame.f_back
        if frame is not None:
            line = frame.f_lineno or frame.f_code.co_firstlineno
            os.write(samples, b"%d %d\n" % (line, 1e6 * (last - before)))

    signal.signal(signal.SIGVTALRM, sample)
    signal.setitimer(signal.ITIMER_VIRTUAL, _INTERVAL, _INTERVAL)


def line_shares(scratch: Path) -> dict[int, float]:
    """Outside the child: each sampled line's share of the program's time."""
    spent: dict[int, int] = defaultdict(int)
    if (scratch / _FILE).is_file():
        with open(scratch / _FILE, "rb") as file:
            for line, microseconds in re.findall(rb"(\d{1,9}) (\d{1,12})\n", file.read(_MOST_BYTES)):
                spent[int(line)] += int(microseconds)
    total = sum(spent.values())
    if total < 1e6 * _LEAST_SECONDS:
        return {}
    return {line: microseconds / total for line, microseconds in sorted(spent.items())}
