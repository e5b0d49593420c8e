"""From the user's files to a seed that stands alone, or to a refusal with its cause."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import numsearch
from numsearch.core import InputError
from numsearch.problems.speedup import function
from numsearch.programs.linking import inline, pruned

INPUTS = "\ndef inputs(rng):\n    return (rng.random(),)\n"


def seed_of(target="slow.py:f", inputs="slow.py:inputs"):
    return function.facts(target, inputs, 1e-8, 0)["seed"]


def printed(source, expression, folder="/"):
    code = f"{inline(source)}\nprint({expression})"
    return subprocess.run(
        [sys.executable, "-c", code], cwd=folder, capture_output=True, text=True, check=True
    ).stdout.strip()


def test_a_script_is_cut_down_to_what_the_function_needs(write):
    text = '''\
        #!/usr/bin/env python
        """A script."""
        from __future__ import annotations
        import json, os
        from math import *

        # In metres.
        LENGTH = 2.0; UNUSED = 3
        TABLE = [0.0, 0.0]
        TABLE[1] = 5.0

        def f(x: Missing, *, scale=1):
            return scale * sqrt(x) * LENGTH + TABLE[1]  # The law.

        x = [f(n) for n in range(3)]
        print(json.dumps(x))
        def inputs(rng):
            return (rng.random(),)
        if __name__ == "__main__":
            LENGTH = 100
        '''
    write({"slow.py": text})
    seed = seed_of()
    assert printed(seed, "f(4, scale=2)") == "13.0"
    assert "# In metres." in seed and "# The law." in seed and "from math import sqrt\n" in seed
    assert not any(word in seed for word in ("json", "UNUSED", "print", "inputs", "__main__", "#!"))
    assert [path.name for path in Path().iterdir()] == ["slow.py"]


def test_a_table_that_the_script_fills_is_kept(write):
    text = """
        TABLE = {}
        def fill():
            global OFFSET
            OFFSET = 1
            TABLE.update(rare=7)
        fill()
        def f(x):
            return TABLE["rare"] + OFFSET if x > 5 else x
        def inputs(rng):
            return (rng.random(),)
        """
    write({"slow.py": text})
    assert printed(seed_of(), "f(6)") == "8"


def test_a_value_drawn_at_import_is_copied_and_a_private_one_is_not(write, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "s3cr3t-0123456789")
    text = """
        import os, random
        W = random.uniform(0.1, 0.9)
        KEY = os.environ["MY_TOKEN"]
        def f(x):
            return x + W + len(KEY)
        """
    write({"slow.py": textwrap.dedent(text) + INPUTS})
    seed = seed_of()
    assert "W = 0." in seed and 'KEY = os.environ["MY_TOKEN"]' in seed and "s3cr3t" not in seed


def test_modules_of_a_package_are_joined_though_their_names_clash(write):
    files = {
        "lab/__init__.py": "from .forces import pull\n",
        "lab/config.py": """
            dt, SCALE, calls = 0.5, 10, 0
            def count():
                global calls
                calls = 1
                return calls
            """,
        "lab/forces.py": """
            from math import exp
            from .config import *
            def f(x, SCALE=SCALE):
                return SCALE * exp(x)
            def pull(x):
                return f(x) + dt + float(f"{dt:.1f}")
            """,
        "lab/slow.py": """
            from cmath import exp
            import lab.config
            from lab import pull as tug
            from . import config as c
            SCALE, calls = 1000, 20000
            def f(x):
                from .forces import f as inner
                dt = c.dt
                return (tug(x) + inner(x) + dt + lab.config.SCALE + SCALE + c.count() + calls, exp(x))
            """,
        "make.py": "from lab.config import dt\ndef inputs(rng):\n    return (dt * rng.random(),)\n",
    }
    write(files)
    assert printed(seed_of("lab/slow.py:f", "make.py:inputs"), "f(0)") == "(21032.5, (1+0j))"


def test_the_copy_accepts_the_callers_classes(write):
    text = """
        import enum
        from dataclasses import dataclass
        class Edge(enum.Enum):
            OPEN = 1
            PERIODIC = 2
        @dataclass
        class Grid:
            edge: Edge
        COSTS = {Edge.OPEN: 1, Edge.PERIODIC: 2}
        USUAL = Grid(Edge.OPEN)
        class Rules:
            free = (Edge.OPEN,)
        def f(grid, usual=Edge.OPEN):
            assert isinstance(grid, Grid) and (grid == USUAL) == (grid.edge is usual)
            return grid.edge is Edge.OPEN is usual and grid.edge in Rules.free and COSTS[grid.edge] == 1
        def inputs(rng):
            return (Grid(Edge.PERIODIC),)
        """
    write({"slow.py": text})
    assert printed(seed_of() + "import slow", "f(slow.Grid(slow.Edge.OPEN))", ".") == "True"


def test_a_file_as_windows_saves_it(write):
    text = f"# -*- coding: cp1252 -*-\ndef f(x):\n\t# In °C.\n\treturn len('°') + x{INPUTS}"
    write({"my model-2.py": text.replace("\n", "\r\n").encode("cp1252")})
    assert printed(seed_of("my model-2.py:f", "my model-2.py:inputs"), "f(1)") == "2"


REFUSED = {
    "def f(x): return 1 / 0": r"raised ZeroDivisionError.*\n.*slow.py, line 1",
    "def f(x): return [1][int(x * 2)]": "raised IndexError",
    "import numpy as np\ndef f(x): return x + np.random.rand()": "not repeatable.*second call",
    "def f(x, y): return x": r"do not fit f\(x, y\)",
    "def f(x): yield x": "return a list",
    "def g(x): return x": "has no function 'f'",
    "import absent_package": "needs the package 'absent_package'",
    "def f(x:": "SyntaxError",
    "import os\ndef f(x): os._exit(3)": "ended the interpreter",
}


@pytest.mark.parametrize("text", REFUSED)
def test_an_unfit_function_is_refused_with_the_cause(write, text):
    write({"slow.py": text + INPUTS})
    with pytest.raises(InputError, match=REFUSED[text]):
        numsearch.search("speedup", function="slow.py:f", inputs="slow.py:inputs", out="run")
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to speed up"),
        ({"function": "slow.py:f"}, "needs both"),
        ({"task": "convex_hull", "rtol": 1e-3}, "do not go together"),
        ({"task": "convex_hul"}, "Did you mean 'convex_hull'"),
        ({"task": "convex_hull", "size": 10**12}, "--size for convex_hull must be"),
        ({"task": "svd", "algotune": "."}, "holds no AlgoTuneTasks"),
        ({"function": "slow.py", "inputs": "slow.py:inputs"}, "must be FILE.py:NAME"),
        ({"function": "other.py:f", "inputs": "slow.py:inputs"}, "no file other.py"),
        ({"function": "slow.py:f", "inputs": "slow.py:f"}, r"write `return \(x,\)`"),
    ],
)
def test_bad_options_are_refused(write, options, message):
    write({"slow.py": "def f(x): return 1.0" + INPUTS})
    with pytest.raises(InputError, match=message):
        numsearch.search("speedup", **options)


def test_a_deleted_global_stays_deleted():
    source, namespace = "max = 3\nk = max\ndel max\ndef f():\n    return max(k, 1)\n", {}
    exec(pruned(source, "f"), namespace)
    assert namespace["f"]() == 3
