"""A function as a seed must do on its own what it did in its module."""

import functools
import linecache
import math as maths
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import pi
from scipy.integrate import quad as integrate
from scipy.interpolate import CubicSpline
from scipy.special import erf

from numsearch.programs.blocks import blocks
from numsearch.programs.taking import take_out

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


def rate_of_module():
    return RATE


def run(source, name, *args):
    namespace = {"__name__": __name__}
    exec(source, namespace)
    return namespace[name](*args)


def test_it_takes_what_it_uses_and_nothing_else():
    source = take_out(uses_everything).source
    assert run(source, "uses_everything", 0.5) == uses_everything(0.5)
    assert "the answers" not in source and "EVOLVE" not in source
    assert "GRAVITY = 9.81  # fixed\n" in source
    assert "from scipy.integrate import quad as integrate\n" in source
    assert "from numpy import pi\n" in source


def test_each_line_of_a_function_knows_its_place():
    seed, lines = take_out(uses_everything), Path(__file__).read_text().splitlines()
    assert len(seed.places) > 10
    for number, (_, line) in seed.places.items():
        assert seed.source.splitlines()[number - 1] == lines[line - 1]


def test_a_closure_takes_its_values():
    RATE, calls = 3.0, 0  # tune

    def helper(x):
        nonlocal calls
        calls += 1
        return RATE * x + calls + rate_of_module()

    for power in (2, 3):

        def scaled(x, power=power):
            return helper(x) ** power

    source = take_out(scaled).source
    assert run(source, "scaled", 2) == scaled(2) == 7.25**3
    assert "# tune" in source


def test_a_notebook_has_its_parts_in_several_cells(monkeypatch):
    cells = [
        "k = 1\ndef f(x):\n    return gone",
        "import numpy\nk = 2.5  # tune\nstream = (n for n in range(3))",
        "def f(x):\n    return numpy.sqrt(k * x)\n",
        "def g():\n    return next(stream)\n",
    ]
    namespace = {"__name__": "__main__"}
    for number, cell in enumerate(cells):
        monkeypatch.setitem(linecache.cache, f"<cell {number}>", (0, None, cell.splitlines(True), ""))
        exec(compile(cell, f"<cell {number}>", "exec"), namespace)
    assert run(take_out(namespace["f"]).source, "f", 10) == 5
    assert (
        "k = 2.5  # tune\n" in take_out(namespace["f"]).source
        and "k = 1" not in take_out(namespace["f"]).source
    )
    assert run(take_out(namespace["g"]).source, "g") == 0


def with_inner_scopes(x):
    total = sum([RATE * TURN for TURN in range(3)]) + GRAVITY
    try:
        return total + sum(DRAWN for DRAWN in DRAWN) / x
    except ZeroDivisionError as SECRET:
        return str(SECRET)


def test_names_of_inner_scopes_take_nothing_along():
    source = take_out(with_inner_scopes).source
    assert run(source, "with_inner_scopes", 2) == with_inner_scopes(2)
    assert "TURN =" not in source and "SECRET =" not in source


def in_a_block(x):
    # EVOLVE-BLOCK-START
    return RATE * x
    # EVOLVE-BLOCK-END


def test_the_marks_of_a_block_come_along():
    assert len(blocks(take_out(in_a_block).source)) == 1
