"""A function as a seed must do on its own what it did in its module."""

import functools
import linecache
import math as maths
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from numpy import pi
from scipy.integrate import quad as integrate
from scipy.interpolate import CubicSpline
from scipy.special import erf

from numsearch.core import InputError
from numsearch.problems.own.extract import program_of

RATE = 0.25
GRAVITY = 9.81  # fixed
TURN = 2 * maths.pi
DRAWN = np.random.default_rng().normal(size=3)
TABLE = {"low": (1,), "high": [maths.inf, None]}
TABLE["later"] = 4
CURVE = CubicSpline([0, 1, 2], [0, 1, 4])
SECRET = "the answers"


@dataclass
class Body:
    mass: float


@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1


def uses_everything(x, rate=RATE):
    SECRET = Body(x).mass  # A local name, which hides the module's.
    parts = (SECRET, rate, GRAVITY, TURN, pi, DRAWN[1], TABLE["later"], CURVE(x), factorial(4), erf(x))
    return sum(parts) + integrate(maths.sin, 0, x)[0]


def run(source, name, *args):
    namespace = {"__name__": __name__}
    exec(source, namespace)
    return namespace[name](*args)


def test_it_takes_what_it_uses_and_nothing_else():
    source = program_of(uses_everything).source
    assert run(source, "uses_everything", 0.5) == uses_everything(0.5)
    assert "the answers" not in source
    assert "from scipy.integrate import quad as integrate\n" in source
    assert "from numpy import pi\n" in source


def test_each_line_of_a_function_knows_its_place():
    seed, lines = program_of(uses_everything), Path(__file__).read_text().splitlines()
    assert len(seed.places) > 10
    for number, (_, line) in seed.places.items():
        assert seed.source.splitlines()[number - 1] == lines[line - 1]


def test_a_closure_takes_its_values():
    scale = 3.0

    def scaled(x):
        return scale * x

    assert run(program_of(scaled).source, "scaled", 2) == 6


def test_a_notebook_has_its_parts_in_several_cells(monkeypatch):
    cells = [
        "import numpy\nk = 2.5\nstream = iter([])",
        "def f(x):\n    return numpy.sqrt(k * x)\n",
        "def g():\n    return stream\n",
    ]
    namespace = {"__name__": "__main__"}
    for number, cell in enumerate(cells):
        monkeypatch.setitem(linecache.cache, f"<cell {number}>", (0, None, cell.splitlines(True), ""))
        exec(compile(cell, f"<cell {number}>", "exec"), namespace)
    assert run(program_of(namespace["f"]).source, "f", 10) == 5
    with pytest.raises(InputError, match="`stream`, a list_iterator"):
        program_of(namespace["g"])


def with_inner_scopes(x):
    total = sum([RATE * TURN for TURN in range(3)]) + GRAVITY
    try:
        return total + sum(DRAWN for DRAWN in DRAWN) / x
    except ZeroDivisionError as SECRET:
        return str(SECRET)


def test_values_come_in_one_order_whether_or_not_python_inlines_comprehensions():
    source = program_of(with_inner_scopes).source
    assert re.findall(r"^(\w+) =", source, re.MULTILINE) == ["RATE", "GRAVITY", "DRAWN"]
