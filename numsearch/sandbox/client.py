"""The coordinator's side: start children, each with scratch space of its own."""

import contextlib
import shutil
import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from numsearch.core import RunError
from numsearch.sandbox.launchers import ForkServer, Launcher, Subprocesses, confinement_obstacle
from numsearch.sandbox.policy import Policy
from numsearch.sandbox.watched import Child


class Sandbox:
    """Starts children under one policy. Threads may share it."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.confined = confinement_obstacle() is None
        self._folder = Path(tempfile.mkdtemp(prefix="numsearch-"))
        self._launcher: Launcher = (
            ForkServer(policy, self._folder) if sys.platform == "linux" else Subprocesses(policy)
        )
        self._spent = 0.0
        self._running: set[Child] = set()
        self._lock = threading.Lock()

    @property
    def processor_seconds(self) -> float:
        """The total of all its children so far, ended or running, with the processes that they started."""
        return self._spent

    def _spend(self, seconds: float) -> None:
        with self._lock:
            self._spent += seconds

    @contextlib.contextmanager
    def start(self, source: str, driver: str | None = None, core: int | None = None) -> Iterator[Child]:
        """A fresh child with `source` loaded. `driver` is the source of a module to run beside it."""
        with contextlib.ExitStack() as stack:
            try:
                scratch = Path(tempfile.mkdtemp(dir=self._folder))
                stack.callback(shutil.rmtree, scratch, ignore_errors=True)
                for name, target in self.policy.links:
                    (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                    (scratch / name).symlink_to(target)
                output = stack.enter_context(tempfile.TemporaryFile("a+b", dir=self._folder))
            except OSError as error:
                raise RunError(f"Cannot make scratch space in {self._folder}: {error}.") from error
            ours, theirs = socket.socketpair()
            stack.enter_context(ours)
            with theirs:
                pid = self._launcher.launch(scratch, core, theirs, output)
            child = Child(
                pid, ours, scratch, output, self.policy, self._launcher, self._spend, core is not None
            )
            stack.callback(child.end)
            self._running.add(child)
            stack.callback(self._running.discard, child)
            if self.policy.spawns and sys.platform == "linux":
                child.attend()
            child.call("load", source, driver)
            yield child

    def end_children(self) -> None:
        """From any thread: each running child fails with a timeout. Later ones start as usual."""
        for child in self._running.copy():
            child.cut_off()

    def close(self) -> None:
        self._launcher.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
