"""Library integrators with a compiled right-hand side, and which rewrites a call of a solver gets."""

from textwrap import dedent

import numpy as np
import pytest
from scipy.integrate import odeint, solve_ivp

from benchmarks.rewrites import load
from numsearch.problems.compiling.observing import observe_here
from numsearch.problems.rewrites import odes
from numsearch.programs.code import Code
from numsearch.programs.linking import inline
from numsearch.seeds.jit import kernel
from numsearch.seeds.speedup import equations
from tests.rewrites.sameness import assert_same

TIMES = np.arange(6)


@kernel(nogil=False)
def slope(extras, out, t, y):
    if t > 9:
        raise ValueError("too late")
    out[0], out[1] = extras[0] * y[1], -extras[0] * y[0]


def in_python(t, y, *extras):
    slope.py_func(extras, out := np.empty(2), t, y)
    return out


WAYS = {"cyrk": (equations.by_cyrk, slope), "events": (equations.by_cyrk_with_events, slope)}


def solved(way, span=(0, 5), start=(1, 0), fun=None, args=(2.0,), **options):
    """With no `fun`, it fails if the problem is left to scipy."""
    return equations.compiled_solve_ivp(*WAYS[way], args, fun, span, start, args=args, **options)


def scipys(span=(0, 5), args=(2.0,), **options):
    return solve_ivp(in_python, span, [1, 0], args=args, **options)


def assert_same_result(got, expected, rtol):
    assert type(got) is type(expected)
    apart = dict.fromkeys(("nfev", "njev", "nlu", "sol"))
    assert_same({**got, **apart}, {**expected, **apart}, rtol)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["RK23", "RK45", "DOP853", "Radau", "BDF"])
@pytest.mark.parametrize(
    "options",
    [{"span": (5, 0)}, {"t_eval": TIMES}, {"max_step": 0.1, "first_step": 0.01, "atol": [1e-7, 1e-8]}],
)
def test_cyrk_gives_scipys_result(method, options):
    fun = in_python if method == "BDF" and "max_step" in options else None  # That is left to scipy.
    got = solved("cyrk", fun=fun, method=method, **options)
    assert_same_result(got, scipys(method=method, **options), 1e-7)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"t_eval": TIMES / 4}])
def test_events_and_dense_output(options):
    def falls(t, y, *_):
        return y[0]

    falls.terminal = True
    options |= {"events": [falls, lambda t, y, *_: t - 0.3, lambda t, y, *_: 1.0], "dense_output": True}
    got, expected = solved("events", **options), scipys(**options)
    assert_same_result(got, expected, 1e-8)
    for times in (0.5, [0, 0.5], [-0.01, 0.5], 2):
        assert_same(got.sol(times), expected.sol(times), 1e-8)


@pytest.mark.slow
def test_odeint():
    got = equations.compiled_odeint(slope, (2.0,), None, [1, 0], TIMES, (2.0,), tfirst=True)
    assert_same(got, odeint(in_python, [1, 0], TIMES, (2.0,), tfirst=True))


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "options",
    [
        *({"t_eval": times} for times in ([2, 1], [7], [[1]])),
        *({"atol": atol} for atol in (-1, [1, 2, 3])),
        *({"start": (np.nan, 0)}, {"max_step": 0}, {"method": "Euler"}, {"span": (0, 20)}),
    ],
)
def test_errors_are_the_originals(way, options):
    with pytest.raises(ValueError):
        solved(way, fun=in_python, **{"t_eval": TIMES, **options})


def offered(body, argument=2.0):
    source = dedent(f"""
        import numpy as np
        from scipy.integrate import odeint, solve_ivp

        def model(y, t, rate):
            if t < 0:
                return np.array([0, 0])
            change = [rate * y[1], -y[0]]
            return change

        def f(rate, dense=False):
            spring = lambda t, y: model(y, t, rate)
            {body}
        """)
    return source, list(odes.rewrites(Code(source), observe_here(source, "f", [(argument,)])))


@pytest.mark.parametrize(
    ("options", "result", "other_steps"),
    [
        ("", "s.y[:, -1], s.success, s.y[0][-1], s.t[-1]", True),
        ("t_eval=[1]", "s.y", True),
        ("", "s.y[:, -1], s.y[0].max()", False),
        ("", "s.y[-1]", False),
        ("", "s", False),
        ("events=lambda t, y: y[0]", "s.y[:, -1], s.t_events", True),
        ("events=lambda t, y: y[0]", "s.y, s.t_events", False),
        ("dense_output=dense", "s.y[:, -1]", True),
    ],
)
def test_other_steps_are_taken_only_where_they_cannot_show(options, result, other_steps):
    _, rewrites = offered(f"s = solve_ivp(spring, (0, 1), [1, 0], 'LSODA', {options}); return {result}")
    sure = [each.change for each in rewrites if not each.assumes]
    assert any("CyRK" in each for each in sure)
    assert any("Runge-Kutta" in each for each in sure) == other_steps


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("solve_ivp(spring, (0, 3), [1, 0]).y", "CyRK"),
        ("odeint(model, [1, 0], [0, 1, 3], args=(rate,), rtol=1e-11, atol=1e-11)", "Runge-Kutta"),
        ("solve_ivp(spring, (0, 3), [1, 0], events=lambda t, y: y[0])", "is compiled"),
    ],
)
def test_an_export_agrees_and_calls_no_python(call, words):
    source, rewrites = offered(f"return {call}")
    text = inline(next(each for each in rewrites if words in each.change).source)
    assert ("import CyRK" in text) == (words == "CyRK")
    original, export = load(source), load(text)
    agree = assert_same_result if "events" in call else assert_same
    agree(export.f(np.float32(3)), original.f(np.float32(3)), 1e-8)
    export.model = None
    agree(export.f(3.0), original.f(3.0), 1e-8)
