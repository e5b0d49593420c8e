"""The main job: runs on the whole domain, and their exports as replacements for scipy's functions."""

import pickle
import re
import sys
import warnings

import numba
import numpy as np
import pandas as pd
import pytest
import scipy.special

from numsearch.problems.special import cases
from numsearch.problems.special.problem import function_named
from numsearch.scorers.special.batch import joined
from numsearch.scorers.special.digits import correct_digits
from tests.solvers import assert_stands_alone

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("whole runs")]
NAMES = ("hyp2f1", "pbdv")
NAN, INF = np.nan, np.inf
# scipy has 3 digits here.
HARD, HARD_VALUE = (100.0, 100.0, 300.0, -0.5), 3.950425914539975318e-7


@pytest.fixture
def solver(whole_run):
    return whole_run("hyp2f1")[1]


@pytest.mark.parametrize("name", NAMES)
def test_the_export_beats_scipy_and_stands_alone(whole_run, name):
    result, _ = whole_run(name)
    winner, baseline = (result.summary["test"][side] for side in ("winner", "baseline"))
    assert result.improved and winner["regressions"] == 0
    assert winner["figures"]["mean correct digits"] > max(14.5, baseline["figures"]["mean correct digits"])
    assert winner["figures"]["wrong with no warning"] == 0
    assert_stands_alone(result.solver)


@pytest.mark.parametrize("name", NAMES)
def test_estimates_cover_the_errors_on_fresh_points(whole_run, name):
    function, rng = function_named(name), np.random.default_rng(77)
    with_error = getattr(whole_run(name)[1], f"{name}_with_error")
    for strata in cases.strata_of(function, None).values():
        batch = joined([cases.solved(function, draw(rng, 20), stratum) for stratum, draw in strata.items()])
        values, errors = (np.reshape(part, (function.outputs, -1)).T for part in with_error(*batch.columns))
        assert np.mean(correct_digits(values, batch.truth) >= 12) > 0.99
        normal = np.isfinite(batch.truth) & (np.abs(batch.truth) > 1e-300)
        assert (np.abs(values[normal] - batch.truth[normal]) <= 10 * errors[normal]).all()


# From scipy's issues 26089, 4446 and 25814.
@pytest.mark.parametrize(
    ("name", "args", "value"),
    [
        ("hyp2f1", HARD, HARD_VALUE),
        ("hyp2f1", (1000.0, -1000.0, 2000.0, 0.5), 2.307048334895234103e-114),
        ("hyp2f1", (-1.0, -8.0, -16.0, 2.0), 0.0),
        ("pbdv", (49.99999999999999, -22.360679774997894), 3.142928455785413243e37),
        ("pbdv", (-1.0, 50.0), 7.358770551493854489e-274),
    ],
)
@pytest.mark.filterwarnings("error")
def test_reported_failures_of_scipy(whole_run, name, args, value):
    assert np.ravel(getattr(whole_run(name)[1], name)(*args))[0] == pytest.approx(value, rel=1e-12, abs=0)


@pytest.mark.filterwarnings("error")
def test_an_input_that_only_the_last_resort_settles(solver):
    assert solver.hyp2f1(-2e-118, -2e-242, 3e-291, -4e11) == 1


@pytest.mark.parametrize(
    "args",
    [
        (1, 2, 3, 0),
        (0.5, 1.5, 2.5, 0.25),
        ([1, 2], [[1.5], [2.5]], 3, -0.5),
        (np.float32(1), np.float32(2), np.float32(3), np.float32([0.25, -2])),
        (1, 2, 3, np.float32([0.25])),
        (True, np.int8(2), np.uint16(3), np.array(0.5)),
        (1, 2, 3, np.zeros((0, 2))),
        (1, 2, 3.5, [0.5 + 2j, 2 + 0j, -3j]),
        (1, 2, 3.5, np.complex64(1j)),
        (1, 2, [-3, 0, 3, 2.5, 3], [0.5, 0.5, 1, 1, 1.5]),
        (
            [NAN, 1, 1, 1, INF, 1, 1, 1],
            [1, NAN, 1, 1, 1, 1, 1, 1],
            [2, 2, NAN, 2, 2, INF, 2, 2],
            [0.5, 0.5, 0.5, NAN, 0.5, 0.5, INF, -INF],
        ),
    ],
)
@pytest.mark.filterwarnings("error")
def test_types_shapes_and_special_values_are_scipys(solver, args):
    ours, theirs = solver.hyp2f1(*args), scipy.special.hyp2f1(*args)
    assert type(ours) is type(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=1e3 * np.finfo(theirs.dtype).eps, strict=True)


@pytest.mark.parametrize(
    "args",
    [(np.clongdouble(1j), 1, 2, 0.5), ("a", 1, 2, 0.5), (None, 1, 2, 0.5), ([1, 2], [1, 2, 3], 2, 0.5)],
)
def test_what_scipy_refuses_is_refused(solver, args):
    with pytest.raises((TypeError, ValueError)) as theirs:
        scipy.special.hyp2f1(*args)
    with pytest.raises(TypeError if issubclass(theirs.type, TypeError) else ValueError):
        solver.hyp2f1(*args)


def test_out_and_where(solver, whole_run):
    z = np.full(3, HARD[3])
    assert solver.hyp2f1(*HARD[:3], z, out=z, where=[True, False, True]) is z
    assert z == pytest.approx([HARD_VALUE, HARD[3], HARD_VALUE], rel=1e-13, abs=0)
    outs = (np.empty(2), np.empty(2))
    assert all(a is b for a, b in zip(whole_run("pbdv")[1].pbdv(1.5, [0.5, 2], out=outs), outs, strict=True))
    np.testing.assert_allclose(outs, scipy.special.pbdv(1.5, [0.5, 2]), rtol=1e-12)


def test_a_single_precision_result_has_a_single_precision_error(solver):
    value, error = solver.hyp2f1_with_error(*np.float32([1, 1, 2, 0.5]))
    assert abs(float(value) - 2 * np.log(2)) <= error < 1e-6


def test_labels_and_masks_are_kept(solver):
    a, z = pd.Series({"p": 100.0, "q": 1.0}), pd.Series({"q": 0.0, "p": -0.5})
    assert solver.hyp2f1(a, 100, 300, z).to_dict() == pytest.approx(
        {"p": HARD_VALUE, "q": 1.0}, rel=1e-13, abs=0
    )
    assert solver.hyp2f1(1, 2, 3, np.ma.array([0.1, 0.2], mask=[False, True])).mask.tolist() == [False, True]


def test_it_warns_beyond_its_reach(solver):
    args = (3e8 + 0.3, -2e8 - 0.1, 1e8 + 0.7, 0.4)
    with pytest.warns(RuntimeWarning, match="fewer than 10 correct digits"):
        solver.hyp2f1(*args)
    with warnings.catch_warnings(action="error"):
        assert solver.hyp2f1_with_error(*args)[1] == INF


def test_numba_code_can_call_it(solver, whole_run):
    hyp2f1, pbdv = solver.hyp2f1_jit, whole_run("pbdv")[1].pbdv_jit

    @numba.njit
    def user():
        return (
            hyp2f1(100, 100.0, 300, -0.5),
            hyp2f1(1.0, 2.0, -3.0, 0.5),
            hyp2f1(1, 1, 2, 0.5j),
            *pbdv(1, 2.0),
        )

    expected = (HARD_VALUE, INF, np.log(1 - 0.5j) / -0.5j, 2 / np.e, -1 / np.e)
    assert user() == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("name", NAMES)
def test_scalars_get_what_arrays_get(whole_run, name):
    function, ours = function_named(name), getattr(whole_run(name)[1], name)
    columns = function.real.strata["box" if name == "hyp2f1" else "small"](np.random.default_rng(3), 30)
    one_by_one = list(map(ours, *(column.tolist() for column in columns)))
    np.testing.assert_allclose(np.transpose(one_by_one), ours(*columns), rtol=1e-15)


@pytest.mark.filterwarnings("error")
def test_complex_parameters(solver):
    # A conical function, from mpmath.
    args, value = (0.5 + 2j, 0.5 - 2j, 1.0, -3.0), -0.06203374510836024
    assert type(solver.hyp2f1(*args)) is np.complex128
    assert solver.hyp2f1(*args) == pytest.approx(value, rel=1e-14)
    found, error = solver.hyp2f1_with_error(*args[:2], [1.0, -2.0, NAN], args[3])
    assert abs(found[0] - value) <= error[0] < 1e-16 and found[1] == INF and np.isnan(found[2])


def test_complex_arguments_beyond_reach_draw_a_warning(solver):
    with pytest.warns(RuntimeWarning, match="fewer than 10 correct digits"):
        solver.hyp2f1(3e8 + 1e8j, -2e8j, 1e8 + 0.7, 0.4)


def test_it_pickles_and_can_take_scipys_place(solver, monkeypatch):
    monkeypatch.setitem(sys.modules, "solver", solver)
    assert pickle.loads(pickle.dumps(solver.hyp2f1)) is solver.hyp2f1
    monkeypatch.setattr(scipy.special, "hyp2f1", solver.hyp2f1)
    assert scipy.special.hyp2f1(*HARD) == pytest.approx(HARD_VALUE, rel=1e-13)
    assert scipy.special.hyp2f1(1, 2, -3, 0.5) == INF


def test_the_entry_point_and_the_order_of_methods_come_first(whole_run):
    text = whole_run("hyp2f1")[0].solver.read_text()
    assert "`hyp2f1_steps` tries in this order" in text[: text.index("\nimport ")]
    assert re.findall(r"^(?:def|class) (\w+)", text, re.MULTILINE)[:2] == ["hyp2f1", "hyp2f1_steps"]
