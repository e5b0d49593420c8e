"""Makes the calls that a confined child may make only on what is its own; see seccomp_unotify(2).

A linker must mark its output executable, and a pool must stop its workers. The kernel holds the caller while
this thread checks its own copy of the arguments and acts on that copy, so nothing can be swapped in between.
"""

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import struct
import threading
from collections.abc import Iterator
from pathlib import Path

from numsearch.sandbox.calls import DELEGATED_CALLS, call_number

# From linux/seccomp.h: the two requests, `seccomp_notif` and `seccomp_notif_resp`.
_RECEIVE, _SEND = 0xC0502100, 0xC0182101
_NOTICE, _RESPONSE = struct.Struct("=QI4xi12x6Q"), struct.Struct("=QqiI")
# From linux/fcntl.h and linux/limits.h.
_WORKING_FOLDER, _NO_FOLLOW, _LONGEST_PATH = -100, 0x100, 4096
_TIMES = 32  # Two timespecs.
_POLL_MILLISECONDS = 200


class Steward:
    def __init__(self, listener: int, group: int, scratch: Path) -> None:
        self._listener = listener
        self._group = group
        self._scratch = scratch.resolve()
        self._names = {call_number(name): name for name in DELEGATED_CALLS}
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._dismissed = False
        threading.Thread(target=self._serve, daemon=True).start()

    def dismiss(self) -> None:
        self._dismissed = True

    def _serve(self) -> None:
        notices = select.poll()
        notices.register(self._listener, select.POLLIN)
        try:
            while not self._dismissed:
                for _, events in notices.poll(_POLL_MILLISECONDS):
                    if not events & select.POLLIN:
                        return
                    with contextlib.suppress(OSError):  # The caller was killed meanwhile.
                        self._answer()
        finally:
            os.close(self._listener)

    def _answer(self) -> None:
        notice = fcntl.ioctl(self._listener, _RECEIVE, bytes(_NOTICE.size))
        ticket, pid, number, *args = _NOTICE.unpack(notice)
        error = 0
        try:
            self._make(pid, self._names[number], args)
        except (OSError, OverflowError) as refusal:
            error = getattr(refusal, "errno", None) or errno.EINVAL
        fcntl.ioctl(self._listener, _SEND, _RESPONSE.pack(ticket, 0, -error, 0))

    def _make(self, pid: int, name: str, args: list[int]) -> None:
        first = ctypes.c_int(args[0]).value
        if name == "kill":
            target = first or -self._group
            if (os.getpgid(target) if target > 0 else -target) != self._group:
                raise PermissionError(errno.EPERM, "not its own process")
            os.kill(target, ctypes.c_int(args[1]).value)
        elif name == "utimensat":
            times = _memory(pid, args[2], _TIMES).ljust(_TIMES, b"\0") if args[2] else None
            with self._own_file(pid, first, args[1], follow=not args[3] & _NO_FOLLOW) as path:
                if self._libc.utimensat(_WORKING_FOLDER, path.encode(), times, 0):
                    raise OSError(ctypes.get_errno(), "utimensat")
        else:
            forms = {"chmod": (_WORKING_FOLDER, *args[:2]), "fchmod": (first, 0, args[1])}
            folder, address, mode = forms.get(name, (first, *args[1:3]))
            with self._own_file(pid, folder, address) as path:
                os.chmod(path, mode & 0o777)

    @contextlib.contextmanager
    def _own_file(self, pid: int, folder: int, address: int, follow: bool = True) -> Iterator[str]:
        """A path that stays on the file which the caller names, if that lies in its scratch space."""
        place = f"/proc/{pid}/cwd" if folder == _WORKING_FOLDER else f"/proc/{pid}/fd/{folder}"
        if address:
            name = os.fsdecode(_memory(pid, address, _LONGEST_PATH).partition(b"\0")[0])
            place = os.path.join(place, name.replace("/proc/self/", f"/proc/{pid}/"))
        descriptor = os.open(place, os.O_PATH | (0 if follow else os.O_NOFOLLOW))
        try:
            path = f"/proc/self/fd/{descriptor}"
            if self._scratch not in Path(os.readlink(path)).parents:
                raise PermissionError(errno.EPERM, "not its own file")
            yield path
        finally:
            os.close(descriptor)


def _memory(pid: int, address: int, size: int) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
