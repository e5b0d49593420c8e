"""The fork server: a clean process with the heavy imports done, which forks one child per request.

It starts with no answers and no keys, because children inherit its memory and environment. When the
coordinator goes away, even by `kill -9`, the control socket closes and the server ends every child.
"""

import contextlib
import gc
import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import traceback
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from typing import NoReturn

from numsearch.sandbox import child
from numsearch.sandbox.confine import Confinement, prctl
from numsearch.sandbox.no_proc import hide_own_process
from numsearch.sandbox.policy import Policy

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_CHANNEL = 3


class Server:
    def __init__(self, control: socket.socket, policy: Policy, confinement: Confinement) -> None:
        self._policy = policy
        self._control = control
        self._confinement = confinement
        self._children: set[int] = set()
        self._dying: set[int] = set()
        prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def run(self) -> None:
        try:
            self._control.send(pickle.dumps("ready"))
            while True:
                message, descriptors, _, _ = socket.recv_fds(self._control, 1 << 16, 2)
                if not message:
                    return
                verb, *args = pickle.loads(message)
                reply = self._fork(*args, *descriptors) if verb == "fork" else self._end(*args)
                self._control.send(pickle.dumps(reply))
        except (ConnectionError, FileNotFoundError):
            return  # The coordinator has hung up, and may have removed the scratch of a request on its way.
        finally:
            for pid in self._children | self._dying:
                self._end(pid, wait=True)

    def _fork(self, scratch: str, core: int | None, channel: int, output: int) -> int:
        self._dying = {pid for pid in self._dying if not os.waitpid(pid, os.WNOHANG)[0]}
        ruleset = self._confinement.ruleset(scratch)
        pid = os.fork()
        if pid == 0:
            self._become_child(scratch, core, channel, output, ruleset)
        # Both sides do this, so that the group exists before either goes on.
        with contextlib.suppress(OSError):
            os.setpgid(pid, pid)
        for descriptor in filter(None, (channel, output, ruleset)):
            os.close(descriptor)
        self._children.add(pid)
        return pid

    def _become_child(
        self, scratch: str, core: int | None, channel: int, output: int, ruleset: int | None
    ) -> NoReturn:
        try:
            os.setpgid(0, 0)
            prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
            if core is not None:
                os.sched_setaffinity(0, {core})
            for source, target in ((output, 1), (output, 2), (channel, _CHANNEL)):
                os.dup2(source, target, inheritable=target != _CHANNEL)
            os.chdir(scratch)
            os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = scratch
            listener = self._confinement.enter(ruleset, max(channel, output, ruleset or 0))
            ours = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, _CHANNEL)
            if self._policy.spawns:
                _hand_over(ours, listener)
            child.serve(ours, self._policy)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)

    def _end(self, pid: int, wait: bool) -> int:
        """Kill a child's group, which seccomp lets nobody leave, and with `wait` return its exit code."""
        self._children.discard(pid)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
        if not wait:  # Freeing its memory takes a third of a trivial child's time.
            self._dying.add(pid)
            return 0
        status = os.waitpid(pid, 0)[1]
        with contextlib.suppress(ChildProcessError):
            while True:
                os.waitpid(-pid, 0)
        return os.waitstatus_to_exitcode(status)


def _hand_over(channel: socket.socket, listener: int | None) -> None:
    """Before the program is loaded: with the listener it could approve its own calls."""
    socket.send_fds(channel, [b"."], [] if listener is None else [listener])
    if listener is not None:
        os.close(listener)


class _ReadableOnly:
    """An import finder that makes a package which cannot be read look absent, as optional imports expect."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if path is None else None
        if spec is not None and spec.origin is not None:
            try:
                os.close(os.open(spec.origin, os.O_RDONLY))
            except PermissionError:
                raise ModuleNotFoundError(f"{name} is not among the allowed imports", name=name) from None
        return spec


def _warm(policy: Policy) -> None:
    for name in ("scipy.special", *policy.imports):
        with contextlib.suppress(ImportError):  # A program may import a package only if it is there.
            import_module(name)
    child.load_library(policy)
    if policy.compiles and "numba" in policy.imports:
        import numba

        numba.njit(lambda x: x + 1.0)(1.0)  # The first compile loads most of Numba.


def _adapt_standard_library(policy: Policy) -> None:
    if policy.spawns:
        from numsearch.sandbox.pools import keep_pools_private

        keep_pools_private()
    else:  # Such a child can change no file's mode or times, and has no use for those of a copy.
        shutil.copymode = shutil.copystat = lambda *_, **__: None


def main() -> None:
    descriptor, folder = int(sys.argv[1]), sys.argv[2]
    # The control socket moves to the number that each child overwrites with its own channel.
    control = socket.socket(fileno=os.dup2(descriptor, _CHANNEL))
    if descriptor != _CHANNEL:
        os.close(descriptor)
    try:
        policy, guards, readable, listable = pickle.load(sys.stdin.buffer)
        if policy.spawns:
            hide_own_process()
        if not policy.commands:
            _warm(policy)
        _adapt_standard_library(policy)
        server = Server(control, policy, Confinement(policy, guards, readable, listable))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _ReadableOnly)
        gc.collect()
        gc.freeze()  # A collection in a child would otherwise touch, and so copy, every page.
        server.run()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
    os._exit(0)
