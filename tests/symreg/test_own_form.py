"""A form of one's own is fitted with no starting values."""

import numpy as np
import pytest

from numsearch import InputError
from numsearch.problems.symreg.columns import marks
from numsearch.problems.symreg.own_form import fitted_form, own_form, vocabulary
from numsearch.scorers.symreg.study import Study
from numsearch.scorers.symreg.uncertainty import of_own_form
from numsearch.seeds.symreg.merit import Readings

STUDY = Study(["x (nm)"], "signal")


def fitted(text, X, y, study=STUDY):
    readings = Readings(np.reshape(X, (len(y), -1)).astype(float), np.array(y, float))
    own = own_form(fitted_form(text, study, readings, np.random.default_rng(0)), len(study.columns))
    return dict(zip(own.names, own.constants, strict=True)), of_own_form(own, readings, study).errors


def test_nists_certified_constants_and_errors():
    constants, errors = fitted(
        "b1*(1 - exp(-b2*x))", [1, 2, 3, 5, 7, 10], [109, 149, 149, 191, 213, 224]
    )  # BoxBOD
    assert constants == pytest.approx({"b1": 213.80940889, "b2": 0.54723748542}, rel=1e-6)
    assert errors == pytest.approx([12.354515176, 0.10455993237], rel=1e-6)


@pytest.mark.parametrize(
    ("text", "law", "low", "high", "expected"),
    [
        (
            "signal = a/w*exp(-(([x (nm)] - lambda)/w)**2)",
            lambda x: 3.2 / 4 * np.exp(-(((x - 451.5) / 4) ** 2)),
            400,
            500,
            {"a": 3.2, "w": 4, "lambda": 451.5},
        ),
        ("A*exp(-E/(1.38e-23*x))", lambda x: 4e12 * np.exp(-9500 / x), 290, 360, {"A": 4e12, "E": 1.311e-19}),
        ("a*x**n", lambda x: 0.3 * x**1.7, 0, 9, {"a": 0.3, "n": 1.7}),
    ],
)
def test_constants_on_any_scale_and_of_any_name(text, law, low, high, expected):
    x = np.linspace(low, high, 40)
    assert fitted(text, x, law(x))[0] == pytest.approx(expected, rel=1e-6, abs=0)


def test_constants_that_the_rows_cannot_tell_apart_have_no_error():
    errors = fitted("a*b*x + c", [1, 2, 3, 4, 5], [3.1, 4.9, 7.2, 9.0, 10.9])[1]
    assert np.isinf(errors).tolist() == [True, True, False]


def test_a_peak_may_stand_elsewhere_in_each_series():
    x, labels = np.tile(np.linspace(0, 50, 60), 2), np.repeat([1.0, 2.0], 60)
    y = 3 * np.exp(-((x - np.where(labels == 1, 10, 40)) ** 2) / 8) + np.random.default_rng(0).normal(
        0, 0.01, 120
    )
    X, study = np.column_stack([x, marks(labels, [1.0, 2.0])]), Study(["x"], group="run", labels=[1.0, 2.0])
    constants = fitted("a*exp(-(x - mu)**2/w)", X, y, study)[0]
    assert constants == pytest.approx({"a": 3, "mu[1]": 10, "mu[2]": 40, "w": 8}, rel=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a*X + b", "none of the inputs"),
        ("a*x + signal", "not one of the inputs"),
        ("a*x^2", r"use \+ - \* / \*\*"),
        ("a*gamma(x)", "no function 'gamma'"),
        ("__import__('os').system(x)", "Cannot read"),
        ("a + b*x + c*x**2 + d*x**3 + e*x**4", "has 5 constants"),
        ("a*sqrt(-1 - x**2)", "real value"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(InputError, match=cause):
        fitted(text, [1, 2, 3, 4], [1, 2, 3, 5])


def test_the_vocabulary():
    assert vocabulary(["log, exp", "min"]) == ["exp", "log", "ramp"] and vocabulary(["none"]) == []
    with pytest.raises(InputError, match="no 'expo'"):
        vocabulary(["expo"])
