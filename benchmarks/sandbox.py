"""One trivial confined child beside a fresh interpreter, in processor time, with that of the coordinator.

To compare two checkouts, run this file with each as PYTHONPATH.
"""

import statistics
import subprocess
import sys
from collections.abc import Callable

import psutil

from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy


def spent() -> float:
    """By this process and the fork server, and by the children that either has waited for."""
    me = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (me, *me.children()))


def cost(action: Callable[[], object], times: int) -> float:
    before = spent()
    for _ in range(times):
        action()
    return (spent() - before) / times


def main() -> None:
    def child() -> None:
        with sandbox.start("def f(): return 1") as process:
            process.call("f")

    def interpreter() -> None:
        subprocess.run([sys.executable, "-c", "import numpy, scipy.special"], check=True)

    with Sandbox(Policy()) as sandbox:
        assert sandbox.confined
        child()
        rounds = [(cost(child, 80), cost(interpreter, 1)) for _ in range(5)]
    child_time, interpreter_time = map(statistics.median, zip(*rounds, strict=True))
    print(f"child {1e3 * child_time:.1f} ms, interpreter {1e3 * interpreter_time:.0f} ms")
    print(f"{interpreter_time / child_time:.1f} times cheaper")


if __name__ == "__main__":
    main()
