"""Reading a million rows: processor time beside `np.loadtxt` on the plain file, and peak memory."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from numsearch import InputError
from numsearch.tables.reading import MAX_ROWS, read_table


def read_all(path: Path) -> None:
    table = read_table(path)
    for name in filter(table.is_numeric, table.names):
        table.numbers(name, gaps=True)


def refuse(path: Path) -> None:
    with suppress(InputError):
        read_table(path)
        raise SystemExit(f"{path} was not refused")


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def peak_megabytes(path: Path) -> int:
    """Of a fresh process, on Linux."""
    code = (
        f"from benchmarks.tables import *; read_all({str(path)!r}); print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", code], text=True)
    return int(status.partition("VmHWM:")[2].split()[0]) >> 10


def main() -> None:
    values = np.random.default_rng(0).normal(0, 10, (1000, 4))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for digits in (17, 4):
            rows = "".join(",".join(f"{value:.{digits}g}" for value in row) + "\n" for row in values)
            text = "a,b,c,y\n" + rows * (MAX_ROWS // len(values))
            path.write_text(text)
            baseline = min(seconds(partial(np.loadtxt, path, delimiter=",", skiprows=1)) for _ in range(2))
            print(f"{digits} digits, {len(text) >> 20} MB: np.loadtxt takes {baseline:.2f} s")
            forms = {
                "commas": (text, read_all),
                "spaces": (text.replace(",", " "), read_all),
                "decimal commas": (text.replace(",", ";").replace(".", ","), read_all),
                "a gap in each 1,000 rows": (text.replace(rows, rows[rows.index(",") :]), read_all),
                "refusing one row too many": (text + "1,2,3,4\n", refuse),
            }
            for name, (content, work) in forms.items():
                path.write_text(content)
                print(f"  {name}: {seconds(partial(work, path)) / baseline:.1f} times")
            path.write_text(text)
            print(f"  peak memory, with Python's own: {peak_megabytes(path)} MB")


if __name__ == "__main__":
    main()
