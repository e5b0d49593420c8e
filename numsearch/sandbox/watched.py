"""The coordinator's hold on one child: call into it, and keep it to its limits."""

import contextlib
import os
import pickle
import select
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn

from numsearch.core import ProgramFailed
from numsearch.core.environment import masked
from numsearch.sandbox import plain, usage
from numsearch.sandbox.child import LENGTH
from numsearch.sandbox.launchers import Launcher
from numsearch.sandbox.policy import MB, Policy
from numsearch.sandbox.sampling import line_shares

if TYPE_CHECKING:
    from numsearch.sandbox.steward import Steward

_WATCH_SECONDS = 0.05
# A timed call may last only 20 ms, so its sleep is sampled more often.
_TIMED_LOOK_SECONDS = 0.002
# A shorter value, such as 1 or yes, would be found all over ordinary text.
_SHORTEST_SECRET = 4


class Child:
    """One running program; see `core.Process`."""

    def __init__(
        self,
        pid: int,
        channel: socket.socket,
        scratch: Path,
        output: IO[bytes],
        policy: Policy,
        launcher: Launcher,
        spend: Callable[[float], None],
        timed: bool,
    ) -> None:
        self._pid = pid
        self._members = [pid]
        self._channel = channel
        self._scratch = scratch
        self._output = output
        self._policy = policy
        self._launcher = launcher
        self._spend = spend
        self._exit_code: int | None = None
        self._printed = ""
        self._profile: dict[int, float] = {}
        self._was_cut_off = False
        self._steward: Steward | None = None
        self._computed = self._slept = self._watched = 0.0
        self._between_looks = _TIMED_LOOK_SECONDS if timed else _WATCH_SECONDS
        channel.settimeout(self._between_looks)

    def attend(self) -> None:
        """Take on the calls that it delegates. It sends their listener before any program runs."""
        self._channel.settimeout(None)
        listeners = socket.recv_fds(self._channel, 1, 1)[1]
        self._channel.settimeout(self._between_looks)
        for listener in listeners:
            from numsearch.sandbox.steward import Steward

            os.set_inheritable(listener, False)
            self._steward = Steward(listener, self._pid, self._scratch)

    def call(self, name: str, *args: Any) -> Any:
        if self._exit_code is not None:
            raise ProgramFailed("crash", "the program had already ended")
        request = pickle.dumps((name, args), pickle.HIGHEST_PROTOCOL)
        self._watched = time.monotonic()
        self._transfer(self._channel.send, LENGTH.pack(len(request)) + request)
        (size,) = LENGTH.unpack(self._receive(LENGTH.size))
        if size > self._policy.memory // 2:
            self._fail("answer", f"its result takes {size // MB} MB, more than half of its memory limit")
        reply = self._receive(size)
        self._watch()
        try:
            kind, result = plain.decode(reply)
        except (ValueError, TypeError) as error:
            self._fail("answer", f"its reply cannot be read: {error}")
        if kind == "memory":
            self._fail("memory", f"it needed more than {self._policy.memory // MB} MB\n{result}")
        if kind is not None:
            raise ProgramFailed(
                kind if kind in ("exit", "import", "syntax", "answer") else "error", self._masked(str(result))
            )
        return result

    def cpu_seconds(self) -> float:
        if sys.platform == "linux" and self._exit_code is None:
            with contextlib.suppress(OSError):  # It has just died, which the next call reports.
                spawns = self._policy.spawns
                self._count(usage.family_seconds(self._recount()) if spawns else usage.own_seconds(self._pid))
        return self._computed

    def slept_seconds(self) -> float:
        return self._slept

    def printed(self) -> str:
        if self._exit_code is None:
            self._output.seek(0)
            self._printed = self._masked(self._output.read(self._policy.output).decode(errors="replace"))
        return self._printed

    def profile(self) -> dict[int, float]:
        """Under `Policy.profiled`, the share of its time on each line. Also after it has failed or ended."""
        if self._exit_code is None and self._policy.profiled and not self._policy.commands:
            self._profile = line_shares(self._scratch)
        return self._profile

    def cut_off(self) -> None:
        """From any thread. The thread that waits for it then ends it."""
        self._was_cut_off = True
        with contextlib.suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def end(self, wait: bool = False) -> int:
        if self._exit_code is None:
            self.cpu_seconds()
            self.printed()
            self.profile()
            if self._steward:
                self._steward.dismiss()
            self._exit_code = self._launcher.end(self._pid, wait or self._policy.spawns)
        return self._exit_code

    def _count(self, total: float) -> None:
        if total > self._computed:  # A descendant is missed at the moment when its parent collects it.
            self._spend(total - self._computed)
            self._computed = total

    def _recount(self) -> list[int]:
        if self._policy.spawns:
            self._members = usage.group_members(self._pid)
        return self._members

    def _asleep(self) -> bool:
        """Whether it owes a reply, and yet none of its threads has a core or wants one."""
        if (
            sys.platform != "linux"
            or usage.any_runnable(self._members)
            or usage.any_runnable(self._recount())
        ):
            return False
        replies = select.poll()
        replies.register(self._channel, select.POLLIN)
        return not replies.poll(0)

    def _receive(self, size: int) -> bytearray:
        buffer = bytearray(size)
        self._transfer(self._channel.recv_into, buffer)
        return buffer

    def _transfer(self, move: Any, data: bytes | bytearray) -> None:
        rest = memoryview(data)
        while rest:
            began = time.monotonic()
            try:
                count = move(rest)
            except TimeoutError:
                count = None
                if self._asleep():
                    self._slept += min(time.monotonic() - began, _WATCH_SECONDS)
            except ConnectionError:
                count = 0
            if count == 0:
                self._report_death()
            rest = rest[count:]
            if time.monotonic() - self._watched >= _WATCH_SECONDS:
                self._watch()

    def _watch(self) -> None:
        """Check the limits that the kernel has no means to hold."""
        policy = self._policy
        before, self._watched = self._watched, time.monotonic()
        if sys.platform != "linux":  # Wall time is all that can be read.
            self._count(self._computed + self._watched - before)
        if self.cpu_seconds() + self._slept > policy.seconds:
            spent = "ran" if self._computed > self._slept else "slept or waited"
            self._fail("timeout", f"it {spent} for more than {policy.seconds:g} s")
        if os.fstat(self._output.fileno()).st_size > policy.output:
            self._fail("output", f"it printed more than {policy.output // MB} MB")
        if _overflows(self._scratch, policy):
            self._fail("scratch", f"it wrote {policy.scratch // MB} MB or {policy.scratch_files} files")
        if len(self._members) > policy.processes:
            self._fail("processes", f"it ran more than {policy.processes} processes at once")

    def _report_death(self) -> NoReturn:
        code = self.end(wait=True)
        if self._was_cut_off:
            self._fail("timeout", "the search's time was up")
        self._watch()
        last = self.printed()[-1000:].strip()
        if code >= 0:
            self._fail("exit", f"it exited with status {code}\n{last}".strip())
        self._fail("crash", f"the interpreter died: {signal.strsignal(-code)}\n{last}".strip())

    def _fail(self, kind: str, detail: str) -> NoReturn:
        self.end()
        raise ProgramFailed(kind, self._masked(detail))

    def _masked(self, text: str) -> str:
        return masked(text, self._policy.variables, _SHORTEST_SECRET)


def _overflows(scratch: Path, policy: Policy) -> bool:
    size = count = 0
    waiting = [str(scratch)]
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    count += 1
                    size += entry.stat(follow_symlinks=False).st_size
                    if size >= policy.scratch or count >= policy.scratch_files:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:  # A folder that can't be read could hide anything.
            return True
    return False
