import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from numsearch import InputError, SymbolicRegressor
from numsearch.api.discovery import discover
from numsearch.engine.budget import Budget
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.printing import text_of

X = np.random.default_rng(0).uniform(1, 5, (400, 2))
x0, x1 = sympy.symbols("x0 x1")


@pytest.mark.slow
def test_check_estimator():
    # So short a limit leaves each fit its one guaranteed attempt, whatever the machine's speed.
    results = check_estimator(SymbolicRegressor(time_limit=0.001), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_a_frame_gives_a_formula_in_its_names_which_pickles():
    frame = pd.DataFrame(X, columns=["E", "mass (kg)"])
    model = SymbolicRegressor(random_state=0).fit(frame, np.sqrt(2 * X[:, 0] / X[:, 1]))
    energy, mass = map(sympy.Symbol, frame.columns)
    assert model.expression_ == sympy.sqrt(2 * energy / mass) and model.finding_ == "exact law"
    assert r"\sqrt" in model.latex_
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(frame), model.predict(frame))


@pytest.mark.slow
def test_noise_and_the_front():
    y = X[:, 0] / (1 + X[:, 1] ** 2) * (1 + 0.01 * np.random.default_rng(1).standard_normal(len(X)))
    model = SymbolicRegressor(time_limit=600, random_state=0).fit(X, y)
    assert model.expression_ == x0 / (1 + x1**2) and model.finding_ == "law within noise"
    front = model.front_
    assert (
        len(front) > 1
        and front["complexity"].is_monotonic_increasing
        and front["error"].is_monotonic_decreasing
    )
    assert model.expression_ in list(front["expression"])
    assert all(expression.free_symbols for expression in front["expression"])


@pytest.mark.slow
def test_pipelines_and_cross_validation():
    pipeline = make_pipeline(StandardScaler(), SymbolicRegressor(time_limit=600, random_state=0))
    assert cross_val_score(pipeline, X, X[:, 0] * X[:, 1], cv=2).min() > 1 - 1e-9


@pytest.mark.slow
def test_a_script_with_no_main_guard_and_worker_processes(tmp_path):
    (tmp_path / "script.py").write_text(
        "import numpy as np, numsearch\n"
        "from sklearn.model_selection import cross_val_score\n"
        "X = np.random.default_rng(0).uniform(1, 5, (100, 2))\n"
        "model = numsearch.SymbolicRegressor()\n"
        "print(cross_val_score(model, X, X[:, 0] / X[:, 1], cv=2, n_jobs=2).round(9))\n"
    )
    ended = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("[1. 1.]\n", "")


def test_no_attempt_starts_after_the_time_limit():
    noise = Readings(X, np.random.default_rng(2).normal(size=len(X)))
    assert discover(noise, Budget(seconds=0.001, strict=True), 0).attempts == 1


def test_weights_a_form_and_groups():
    t, sigma = np.tile(np.linspace(0, 5, 12), 2), np.tile([0.01, 0.03], 12)
    frame = pd.DataFrame({"sample": np.repeat(["a", "b"], 12), "t": t})
    y = np.repeat([5.3, 2.1], 12) * np.exp(-t / 1.7) + sigma * np.random.default_rng(0).normal(size=24)
    model = SymbolicRegressor(0.001, 0, form="A*exp(-t/tau)", functions=["exp"], group="sample")
    constants = model.fit(frame, y, sample_weight=sigma**-2).form_constants_.set_index("name")
    assert list(constants.index) == ["A[a]", "A[b]", "tau"]
    values, covariance = curve_fit(
        lambda t, a, b, tau: np.repeat([a, b], 12) * np.exp(-t / tau), t, y, sigma=sigma
    )
    assert list(constants["value"]) == pytest.approx(values, rel=1e-5)
    assert list(constants["error"]) == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)
    assert 0.4 < model.chi_squared_ < 2 and model.predict(frame) == pytest.approx(y, abs=0.1)
    with pytest.raises(InputError, match="knows only"):
        model.predict(frame.replace("b", "c"))


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "law"), [(0, r"2\*x0"), (0.1, r"[\d.]{1,6}\*x0 \+ [\d.]{1,6}")])
def test_a_line_is_not_left_as_the_baseline_prints_it(noise, law):
    y = (2 + 3 * noise) * X[:30, 0] + noise * np.random.default_rng(0).normal(37, 1, 30)
    assert re.fullmatch(law, text_of(discover(Readings(X[:30, :1], y), Budget(3), 0).formula))


def test_a_plain_trend_in_six_rows_is_not_called_noise():
    x, y = np.array([1.0, 2, 3, 5, 7, 10]), np.array([55.0, 75, 74, 96, 106, 112])
    found = discover(Readings(x[:, None], y), Budget(2), 0)
    assert re.fullmatch(r"5\d\.\d+\*x0\*\*0\.3\d*", text_of(found.formula))
    assert found.conclusion().finding.kind == "undecided"


@pytest.mark.parametrize("y", [np.zeros(len(X)), np.full(len(X), 2.5)])
def test_a_constant_target(y):
    assert SymbolicRegressor(time_limit=0.001).fit(X, y).predict(X) == pytest.approx(y)


def test_refusals():
    with pytest.raises(InputError, match="time_limit"):
        SymbolicRegressor(time_limit=0).fit(X, X[:, 0])
    with pytest.raises(InputError, match="limit is 30"):
        SymbolicRegressor().fit(np.ones((5, 31)), np.ones(5))
