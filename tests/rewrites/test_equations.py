"""The integrators, called as scipy's are, against true solutions and against scipy."""

import itertools
import logging
import math
from textwrap import dedent
from unittest import mock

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
from numsearch.seeds.speedup.extrapolation import by_extrapolation, extrapolator
from tests.rewrites.sameness import assert_same

SPRING, SQUARE, SWITCHED, FORCED, FRICTION = range(5)
TIMES = np.arange(6)


@kernel(nogil=False)
def slope(extras, out, t, y):
    kind, rate = extras
    if t > 9:
        raise ValueError("too late")
    out[1] = -rate * y[0] if kind == SPRING else 0.0
    out[0] = (
        rate * y[1],
        -rate * y[0] ** 2,
        (t < rate) - y[0],
        rate * (math.cos(t) - y[0]) - math.sin(t),
        -rate * np.sign(y[0]),
    )[kind]


def in_python(t, y, *extras):
    slope.py_func(extras, out := np.empty(2), t, y)
    return out


def true_solution(kind, rate, t):
    switched = np.exp(-np.maximum(t - rate, 0)) if kind == SWITCHED else None
    return [np.cos(rate * t), 1 / (1 + rate * t), switched, np.cos(t)][kind]


WAYS = {"cyrk": (equations.by_cyrk, slope), "own": (by_extrapolation, extrapolator(slope))}
WAYS["events"] = (equations.by_cyrk_with_events, slope)


def solved(way, span=(0, 5), start=(1, 0), fun=None, args=(SPRING, 2.0), **options):
    """With no `fun`, it fails if the problem is left to scipy."""
    return equations.compiled_solve_ivp(*WAYS[way], args, fun, span, start, args=args, **options)


def scipys(span=(0, 5), args=(SPRING, 2.0), **options):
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
@pytest.mark.parametrize("kind", [SPRING, SQUARE, SWITCHED, FORCED])
def test_other_steps_come_nearer_to_the_true_solution(kind):
    rng = np.random.default_rng(kind)
    for method in ("RK45", "DOP853", "Radau", "LSODA") * 3:
        args, times = (kind, rng.uniform(0.5, 4)), np.sort(rng.uniform(4 * (kind == SWITCHED), 5, 4))
        tolerance, true = 10 ** rng.uniform(-8, -3), true_solution(*args, times)
        options = {"args": args, "method": method, "t_eval": times, "rtol": tolerance, "atol": tolerance}
        ours, theirs = solved("own", **options), scipys(**options)
        assert_same_result(ours, theirs, 0.1)
        assert abs(ours.y[0] - true).max() < abs(theirs.y[0] - true).max() + 1e-12


@pytest.mark.slow
def test_extrapolation_runs_backwards_and_to_the_last_state():
    assert_same(solved("own", (0, -5), only_last=True).y[0], np.cos([10.0]), 1e-6)


@pytest.mark.slow
def test_odeint():
    def by(integrate, compiled, fun):
        return equations.compiled_odeint(integrate, compiled, args, fun, [1, 0], TIMES, args, tfirst=True)

    args, true = (SPRING, 2.0), np.cos(2 * TIMES)
    theirs = odeint(in_python, [1, 0], TIMES, args, tfirst=True)
    assert_same(by(equations.by_odeint, slope, None), theirs)
    ours = by(equations.odeint_by_extrapolation, WAYS["own"][1], None)
    assert_same(ours, theirs, 1e-6)
    assert abs(ours[:, 0] - true).max() < abs(theirs[:, 0] - true).max() / 30


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"args": (FORCED, 1e6), "method": "LSODA"},
        {"args": (FRICTION, 0.7), "atol": 0.01},
        {"args": (SQUARE, -1.0)},
        {"t_eval": None},
    ],
    ids=["stiff", "chattering", "infinite", "its steps would show"],
)
def test_what_extrapolation_cannot_do_is_left_to_scipy(options):
    options = {"t_eval": TIMES, **options}
    assert_same(dict(solved("own", fun=in_python, **options)), dict(scipys(**options)), 0)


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
    _, rewrites = offered(f"s = solve_ivp(spring, (0, 1), [1, 0], {options}); return {result}")
    sure = [each.change for each in rewrites if not each.assumes]
    assert any("CyRK" in each for each in sure)
    assert any("extrapolation" in each for each in sure) == other_steps


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("solve_ivp(spring, (0, 3), [1, 0]).y", "CyRK"),
        ("odeint(model, [1, 0], [0, 1, 3], args=(rate,), rtol=1e-11, atol=1e-11)", "extrapolation"),
    ],
)
def test_an_export_agrees_and_calls_no_python(call, words):
    source, rewrites = offered(f"return {call}")
    text = inline(next(each for each in rewrites if words in each.change).source)
    assert ("import CyRK" in text) == (words == "CyRK")
    original, export = load(source), load(text)
    assert_same(export.f(np.float32(3)), original.f(np.float32(3)), 1e-8)
    export.model = None
    assert_same(export.f(3.0), original.f(3.0), 1e-8)


@pytest.mark.slow
def test_compiled_events_are_scipys():
    source = dedent("""
        from scipy.integrate import solve_ivp

        def f(rate, floor, end, direction, terminal, times):
            def low(t, y):
                return y[0] - floor
            low.direction, low.terminal = direction, terminal
            swing = lambda t, y: [y[1], 0.1 * y[1] - rate * y[0]]
            s = solve_ivp(
                swing, (0, end), [1, 0], t_eval=times, events=[low, lambda t, y: y[1] + 0.3],
                rtol=1e-10, atol=1e-12,
            )
            return s.t, s.y, s.t_events, s.y_events, s.status, s.message
        """)
    seen = observe_here(source, "f", [(2.0, 0.5, 9.0, 0, False, [0, 1])])
    rewrite = next(each for each in odes.rewrites(Code(source), seen) if "extrapolation" in each.change)
    original, export, rng = load(source), load(inline(rewrite.source)), np.random.default_rng(0)
    for direction, terminal, end in itertools.product((-1, 0, 1), (False, True), (9.0, -9.0)):
        given = rng.uniform(1, 4), rng.uniform(-2, 0.7), end, direction, terminal, np.linspace(0, end, 7)
        with mock.patch.object(logging.getLogger("compiled"), "debug", side_effect=AssertionError):
            assert_same(export.f(*given), original.f(*given), 1e-7)
    # An event at the start, one that ends the run at its second time, and a run that ends before `t_eval`.
    for floor, terminal, times in ((1.0, True, [0, 9]), (0.5, 2, [0, 9]), (0.5, True, [9])):
        given = 2.0, floor, 9.0, 0, terminal, times
        assert_same(export.f(*given), original.f(*given), 0)
