"""CyRK's integrators, called as scipy's are, against true solutions and against scipy."""

import math
from unittest import mock

import numpy as np
import pytest
from scipy.integrate import odeint, solve_ivp

from numsearch.seeds.jit import kernel
from numsearch.seeds.speedup import equations
from numsearch.seeds.speedup.equations import FIRST_PARAMETER, closed, entries, opened
from tests.rewrites.sameness import assert_same

pytestmark = pytest.mark.slow
PARAMETERS = (2.0, np.array([0.0, 9.0]))
TIMES = np.arange(6)
TRUE = np.array([np.cos(2 * TIMES), -np.sin(2 * TIMES)])


def spring(t, y, rate, limits):
    math.sqrt(limits[1] - t)
    return [rate * y[1], -rate * y[0]]


@kernel
def compiled(slope, t, state, packed):
    y, out, cells = opened(slope, state, packed)
    out[0], out[1] = cells[FIRST_PARAMETER] * y[1], -cells[FIRST_PARAMETER] * y[0]
    closed(out, cells, t > entries(cells, FIRST_PARAMETER + 1)[1])


def solved(span=(0, 5), start=(1, 0), fun=spring, **options):
    return equations.compiled_solve_ivp(compiled, PARAMETERS, fun, span, start, args=PARAMETERS, **options)


@pytest.mark.parametrize("method", ["RK23", "RK45", "DOP853", "Radau", "BDF"])
@pytest.mark.parametrize(
    "options",
    [{"t_eval": TIMES}, {"max_step": 0.1, "first_step": 0.01, "atol": [1e-7, 1e-8], "t_eval": [4.5]}],
)
def test_the_result_is_scipys_and_python_is_never_called(method, options):
    got = solved(fun=mock.Mock(side_effect=AssertionError), method=method, **options)
    expected = solve_ivp(spring, (0, 5), [1, 0], method, args=PARAMETERS, **options)
    assert type(got) is type(expected)
    counts = dict.fromkeys(("nfev", "njev", "nlu"))
    assert_same({**got, **counts}, {**expected, **counts}, 1e-8)


def test_time_may_run_backwards():
    assert_same(solved((5, 0)).y, solve_ivp(spring, (5, 0), [1, 0], args=PARAMETERS).y, 1e-8)


def test_other_steps_come_nearer_to_the_true_solution():
    theirs = solve_ivp(spring, (0, 5), [1, 0], "LSODA", TIMES, args=PARAMETERS).y
    assert abs(solved(fun=None, method="LSODA", t_eval=TIMES).y - TRUE).max() < abs(theirs - TRUE).max() / 30
    theirs = odeint(spring, [1, 0], TIMES, PARAMETERS, tfirst=True)
    ours = equations.compiled_odeint(compiled, PARAMETERS, None, [1, 0], TIMES, PARAMETERS, tfirst=True)
    assert abs(ours - TRUE.T).max() < abs(theirs - TRUE.T).max() / 30


@pytest.mark.parametrize("method", ["RK45", "Radau", "BDF", "LSODA"])
def test_an_error_in_the_equation_is_pythons(method):
    with pytest.raises(ValueError, match=r"math domain|nonnegative"):
        solved((0, 20), method=method)


@pytest.mark.parametrize(
    "options", [{"t_eval": [2, 1]}, {"t_eval": [7]}, {"start": (np.nan, 0)}, {"atol": -1}, {"max_step": 0}]
)
def test_bad_arguments_get_scipys_error(options):
    with pytest.raises(ValueError):
        solved(**options)


def test_what_cyrk_lacks_is_left_to_scipy():
    assert solved(events=lambda t, y, *_: y[0]).t_events[0][0] == pytest.approx(np.pi / 4, rel=1e-2)
    assert solved(dense_output=True).sol(1.0)[0] == pytest.approx(np.cos(2), rel=1e-2)
    assert solved(start=(1j, 0)).y.dtype == complex
