"""A default run alone, and beside six busy loops: python -m benchmarks.busy_machine PROBLEM ..."""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numsearch


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    with contextlib.ExitStack() as running:
        for _ in range(count):
            loop = running.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            running.callback(loop.kill)
        yield


if __name__ == "__main__":
    for problem in sys.argv[1:]:
        for count in (0, 6):
            with busy_loops(count), tempfile.TemporaryDirectory() as folder:
                print(
                    f"{problem}, beside {count} busy loops:",
                    numsearch.search(problem, out=folder),
                    flush=True,
                )
