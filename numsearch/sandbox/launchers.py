"""Two ways to start a child: forked and confined on Linux, and as a plain subprocess elsewhere."""

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Any, Protocol

import numsearch
from numsearch.core import RunError
from numsearch.core.environment import ONE_THREAD
from numsearch.sandbox.machine import guards
from numsearch.sandbox.policy import Policy
from numsearch.sandbox.readable import listable_paths, readable_paths

_KEPT_VARIABLES = (
    *("PATH", "HOME", "LANG", "LD_LIBRARY_PATH", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "LOCALAPPDATA"),
    *("XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "TZ"),
    *("PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "MKL_THREADING_LAYER", "HDF5_USE_FILE_LOCKING"),
)


class Launcher(Protocol):
    def launch(self, scratch: Path, core: int | None, channel: socket.socket, output: IO[bytes]) -> int:
        """Start a child, and return its process id."""

    def end(self, pid: int, wait: bool) -> int:
        """Kill a child and all that it started. With `wait`, return its exit code (negative: a signal)."""

    def close(self) -> None: ...


def confinement_obstacle() -> str | None:
    """Why candidates cannot be wholly confined on this machine, or None if they can."""
    return "; ".join(gap for gap, _ in guards().gaps()) or None


def _python(module: str, *args: object) -> list[str]:
    return [sys.executable, "-P", "-m", f"numsearch.sandbox.{module}", *map(str, args)]


def _environment(policy: Policy) -> dict[str, str]:
    """Named variables only, so that no key gets through."""
    kept = {name: os.environ[name] for name in (*_KEPT_VARIABLES, *policy.variables) if name in os.environ}
    search = [os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    home = Path(numsearch.__file__).parent.parent
    if str(home) not in listable_paths():
        search.append(str(home))
    fixed = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "MALLOC_ARENA_MAX": "2"}
    fixed["JOBLIB_MULTIPROCESSING"] = "0"  # Its workers would be fresh interpreters; this runs jobs in turn.
    return kept | fixed | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(search)}


class ForkServer:
    """The coordinator's end of `server`."""

    def __init__(self, policy: Policy, folder: Path) -> None:
        self._lock = threading.Lock()
        self._ready = False
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # In a session of its own, Ctrl-C does not reach it.
            self._process = subprocess.Popen(
                _python("server", theirs.fileno(), folder),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=_environment(policy),
                cwd=folder,
                start_new_session=True,
            )
        assert self._process.stdin is not None
        with self._process.stdin as pipe:
            pickle.dump((policy, guards(), readable_paths(policy), listable_paths()), pipe)

    def launch(self, scratch: Path, core: int | None, channel: socket.socket, output: IO[bytes]) -> int:
        return self._ask(("fork", str(scratch), core), [channel.fileno(), output.fileno()])

    def end(self, pid: int, wait: bool) -> int:
        return self._ask(("end", pid, wait), [])

    def close(self) -> None:
        self._control.shutdown(socket.SHUT_RDWR)
        if not self._ready:
            self._process.kill()  # It may be compiling, and has no children yet.
        self._process.wait()
        with self._lock:
            self._control.close()

    def _ask(self, request: tuple[Any, ...], descriptors: list[int]) -> int:
        with self._lock:
            try:
                if not self._ready:
                    self._ready = bool(pickle.loads(self._control.recv(256)))
                socket.send_fds(self._control, [pickle.dumps(request)], descriptors)
                return int(pickle.loads(self._control.recv(256)))
            except (OSError, EOFError) as error:
                raise RunError("The sandbox's server stopped; any error of its own is above.") from error
            except KeyboardInterrupt:
                if self._ready:  # A reply is still owed, and the next request would take it for its own.
                    self._control.shutdown(socket.SHUT_RDWR)
                raise


class Subprocesses:
    """A fresh interpreter for each child, with no confinement."""

    def __init__(self, policy: Policy) -> None:
        self._policy = pickle.dumps(policy)
        self._environment = _environment(policy)
        self._running: dict[int, subprocess.Popen[bytes]] = {}
        # Compile the library now, so that no candidate's time limit pays for it.
        if policy.library:
            subprocess.run(_python("child"), input=self._policy, env=self._environment, check=True)

    def launch(self, scratch: Path, core: int | None, channel: socket.socket, output: IO[bytes]) -> int:
        options: dict[str, Any] = {"pass_fds": [channel.fileno()], "start_new_session": True}
        if sys.platform == "win32":
            channel.set_inheritable(True)
            options = {"close_fds": False}
        process = subprocess.Popen(
            _python("child", channel.fileno()),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            env=self._environment,
            cwd=scratch,
            **options,
        )
        self._running[process.pid] = process
        assert process.stdin is not None
        with process.stdin as pipe:
            pipe.write(self._policy)
        return process.pid

    def end(self, pid: int, wait: bool) -> int:
        process = self._running.pop(pid, None)
        if process is None:
            return 0
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
        process.kill()
        return process.wait()

    def close(self) -> None:
        for pid in list(self._running):
            self.end(pid, True)
