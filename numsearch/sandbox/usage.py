"""What a child and its descendants use, read from outside. Linux alone can tell."""

import contextlib
import os
import time
from collections.abc import Iterable
from pathlib import Path

# Positions in /proc/PID/stat, counted from the field after the command's name; see proc_pid_stat(5).
_STATE, _TICKS_OF_ENDED_CHILDREN = 0, slice(13, 15)


def group_members(group: int) -> list[int]:
    """Also those that have ended but are not yet waited for."""
    members = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == group:
                members.append(pid)
    return members


def own_seconds(pid: int) -> float:
    """The processor time of a process's threads. Raises OSError if it is gone."""
    return time.clock_gettime((~pid << 3) | 2)  # What clock_getcpuclockid(3) returns.


def family_seconds(members: Iterable[int]) -> float:
    """The processor time of the processes, and of the children that they have waited for."""
    seconds = 0.0
    for pid in members:
        with contextlib.suppress(OSError):
            ticks = sum(map(int, _status(Path(f"/proc/{pid}"))[_TICKS_OF_ENDED_CHILDREN]))
            seconds += own_seconds(pid) + ticks / os.sysconf("SC_CLK_TCK")
    return seconds


def any_runnable(members: Iterable[int]) -> bool:
    """Whether some thread is on a core, or waiting for one."""
    for pid in members:
        with contextlib.suppress(OSError):
            if any(_status(thread)[_STATE] == b"R" for thread in Path(f"/proc/{pid}/task").iterdir()):
                return True
    return False


def _status(folder: Path) -> list[bytes]:
    return (folder / "stat").read_bytes().rpartition(b")")[2].split()
