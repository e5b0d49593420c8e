"""Translates a function, and holds the result to what Python gives."""

import collections
import copy
import logging
import random
import sys
import textwrap
import types
import warnings
from unittest import mock

import numpy as np
import pandas as pd

from numsearch.problems.compiling.observing import observe_here
from numsearch.problems.compiling.search import translations
from numsearch.programs.code import Code

HEAD = """import bisect, cmath, heapq, itertools, math, random
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
import numpy as np
import pandas as pd
from scipy import integrate, optimize, special, stats
from scipy.integrate import dblquad, odeint, quad, solve_ivp
from scipy.optimize import brentq, curve_fit, minimize_scalar
"""
ODD_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -2.5, 1e-320, 1e-200, 1e16, 1e200, np.inf, -np.inf, np.nan]
ODD_INTEGERS = [0, 1, -1, 2, -3, 63, 64, 2**31, -(2**31), 2**53 + 1, 2**62, 2**63 - 1, -(2**63)]


def program(text):
    return HEAD + textwrap.dedent(text)


def loaded(source):
    module = types.ModuleType(f"program_{abs(hash(source))}")
    exec(
        compile(source, f"{module.__name__}.py", "exec"),
        vars(sys.modules.setdefault(module.__name__, module)),
    )
    return sys.modules[module.__name__]


def found(source, calls, entry="f"):
    # The tests' calls are too short to be worth compiling.
    with mock.patch("numsearch.problems.compiling.search._LEAST_WORK", 0):
        return translations(Code(source), observe_here(source, entry, calls))


def outcome(function, arguments):
    """The result or the class of the error, and the arguments afterwards."""
    arguments = copy.deepcopy(arguments)
    with warnings.catch_warnings(action="ignore"):
        try:
            return function(*arguments), arguments
        except Exception as error:
            return type(error).__name__, arguments


class Translated:
    """The function `f` of a program, beside its most promising translation."""

    def __init__(self, source, calls, entry="f", rtol=1e-9):
        offers = found(source, calls, entry)
        assert offers.compiled, list(map(str, offers.refusals))
        self.source, self.refusals, self._rtol = offers.compiled[0].source, offers.refusals, rtol
        self.original, self.compiled = (getattr(loaded(each), entry) for each in (source, self.source))

    def agrees(self, *arguments):
        """Asserts Python's outcome, and returns why the compiled code gave way, if it did."""
        with mock.patch.object(logging.getLogger("compiled"), "debug") as said:
            got = outcome(self.compiled, arguments)
        try:
            assert_alike(got, outcome(self.original, arguments), self._rtol)
        except (AssertionError, ValueError) as error:
            raise AssertionError(f"on {arguments!r:.600}: {error}") from None
        return str(said.call_args.args[-1]) if said.called else ""

    def runs_compiled(self, *arguments):
        reason = self.agrees(*arguments)
        assert not reason, reason


def check(text, draw, odd=(), rtol=1e-9):
    """Ordinary calls must run compiled. Odd ones may give way."""
    calls = [draw(np.random.default_rng(seed)) for seed in range(6)]
    translated = Translated(program(text), calls[:2], rtol=rtol)
    for arguments in calls:
        translated.runs_compiled(*arguments)
    for arguments in odd:
        translated.agrees(*arguments)
    return translated


def check_each(parameters, bodies, draw, draw_odd, count=40):
    """Many pieces of code with results of one type share a compilation. `which` picks one for a call."""
    bodies = [body if "return" in body else f"return {body}" for body in bodies]
    branches = (f"    if which == {n}:\n{textwrap.indent(body, ' ' * 8)}\n" for n, body in enumerate(bodies))
    source = program(f"def f(which, {parameters}):\n{''.join(branches)}    raise KeyError\n")
    rng = np.random.default_rng(0)
    translated = Translated(source, [(n, *draw(rng)) for n in range(len(bodies)) for _ in range(2)])
    lines = source.split("\n")
    assert not [f"{lines[each.line - 1]}: {each}" for each in translated.refusals]
    faults = {}
    for which, body in enumerate(bodies):
        try:
            for _ in range(4):
                translated.runs_compiled(which, *draw(rng))
            for _ in range(count):
                translated.agrees(which, *draw_odd(rng))
        except AssertionError as error:
            faults[body] = str(error)[:900]
    assert not faults, "\n".join(f"{body}: {fault}" for body, fault in faults.items())


def pick(rng, values):
    return values[rng.integers(len(values))]


def assert_alike(got, expected, rtol=1e-9):
    """The same types throughout, and each number within `rtol` of its own size."""
    assert type(got).__name__ == type(expected).__name__, (got, expected)
    if isinstance(expected, dict):
        assert_alike(list(got.items()), list(expected.items()), rtol)
    elif isinstance(expected, list | tuple | collections.deque):
        for mine, theirs in zip(got, expected, strict=True):
            assert_alike(mine, theirs, rtol)
    elif isinstance(expected, float | complex | np.ndarray | np.number):
        assert (np.shape(got), np.result_type(got)) == (np.shape(expected), np.result_type(expected))
        if np.result_type(expected).kind in "fc":
            # numpy's own comparison is slow, so it only words the difference.
            if not np.array_equal(got, expected):
                np.testing.assert_allclose(got, expected, rtol=rtol)
        else:
            assert np.array_equal(got, expected), (got, expected)
    elif isinstance(expected, pd.DataFrame | pd.Series):
        (pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal)(
            got, expected, rtol=rtol
        )
    elif isinstance(expected, np.random.Generator | np.random.RandomState | random.Random):
        assert got.random() == expected.random()
    elif hasattr(expected, "__dict__") and not isinstance(expected, pd.Timestamp):
        assert_alike(vars(got), vars(expected), rtol)
    else:
        assert got == expected, (got, expected)
