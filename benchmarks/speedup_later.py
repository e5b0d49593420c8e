"""Whole runs, and then each export beside its original on calls that the search did not see.

    python -m benchmarks.speedup_later FILE [NAME ...]

For each function NAME, the file has `NAME_inputs(rng)` for the search, and `NAME_later()`, which lists the
arguments of the later calls.
"""

import argparse
import copy
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from numsearch.scorers.speedup.agreement import Wrong, require_same
from numsearch.scorers.speedup.driver import described


def _outcome(function, arguments):
    arguments = copy.deepcopy(arguments)
    try:
        return described((function(*arguments), arguments))
    except Exception as error:
        return described(type(error).__name__)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("names", nargs="*")
    options, differing = parser.parse_args(), 0
    given = runpy.run_path(str(options.file))
    names = options.names or [name for name in given if f"{name}_later" in given]
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            command = [sys.executable, "-m", "numsearch", "run", "speedup", "--out", f"{scratch}/run"]
            command += ["--function", f"{options.file}:{name}", "--inputs", f"{options.file}:{name}_inputs"]
            print(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
            exported = runpy.run_path(f"{scratch}/run/solver.py")[name]
            try:
                for arguments in given[f"{name}_later"]():
                    require_same(_outcome(exported, arguments), _outcome(given[name], arguments), 1e-6)
            except Wrong as error:
                differing += 1
                print(f"{name} differs: {error}", flush=True)
    print(f"{differing} of {len(names)} exports differ on later calls")


if __name__ == "__main__":
    main()
