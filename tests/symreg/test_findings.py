"""What is claimed for a formula, and what is said beside it."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

from numsearch.scorers.symreg.conclusion import conclusion_of
from numsearch.scorers.symreg.findings import APPROXIMATE, EXACT, NOISY, NOTHING, UNDECIDED, finding_of
from numsearch.scorers.symreg.study import Study
from numsearch.seeds.symreg.expression import evaluate, functions_of, skeleton
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.poles import has_hidden_pole
from numsearch.seeds.symreg.polishing import weighted
from numsearch.seeds.symreg.tidying import tidied
from numsearch.seeds.symreg.writing import as_written

THREE, ONE = Study(["a", "b", "c"]), Study(["x"])


def table(law, noise=0.0):
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 3, (600, 3))
    return Readings(X, evaluate(parse(law, 3), X) * (1 + noise * rng.standard_normal(len(X))))


def curve(law, low, high, rows, noise):
    X = np.linspace(low, high, rows)[:, None]
    return Readings(X, evaluate(parse(law, 1), X) + np.random.default_rng(0).normal(0, noise, rows))


def concluded(formula, readings, study=ONE):
    return conclusion_of(parse(formula, len(study.names)), [], readings, len(readings.y), study)


@pytest.mark.parametrize(
    ("law", "noise", "formula", "kind"),
    [
        ("x0*x1", 0, "x0*x1", EXACT),
        ("x0*x1", 0.01, "x0*x1", NOISY),
        ("x0*x1 + x2/20", 0.01, "x0*x1", APPROXIMATE),
        ("x0*x1 + x2/10000", 0, "x0*x1", APPROXIMATE),
        ("x0*x1 + x2/10**7", 0, "x0*x1", APPROXIMATE),
        ("x0*x1", 0, "x0*x1 + 1e-9*sqrt(x2 - 1.01)", APPROXIMATE),
        ("min(x0, x1)*x2", 0, "x0*x2*tanh(x1**72/x0**72)**(1/72)", APPROXIMATE),
        ("min(x0, 2.95)*x1", 0, "x0*x1", APPROXIMATE),
        ("x0**41", 0.01, "x0**41", APPROXIMATE),
        ("1", 0.3, "1.0", NOTHING),
    ],
)
def test_what_is_claimed(law, noise, formula, kind):
    assert finding_of(parse(formula, 3), table(law, noise), THREE).kind == kind


def test_a_law_lists_the_rows_on_which_it_fails():
    readings = table("x0*x1")
    readings.y[[7, 90]] = 1234.5, -3
    conclusion = concluded("x0*x1", readings, THREE)
    assert conclusion.finding.kind == EXACT and conclusion.finding.outliers == (7, 90)
    assert "y = 1234.5" in list(conclusion.remarks())[-1]


def test_a_formula_that_only_follows_the_size_of_pure_noise_is_no_law():
    rng = np.random.default_rng(13)
    noise = Readings(rng.uniform(1, 5, (12, 3)), rng.normal(size=12))
    assert finding_of(parse("x1**-2", 3), noise, THREE).kind == NOTHING


def test_a_bend_is_seen_in_few_rows():
    line = parse("4*x0 - 3.6", 1)
    assert finding_of(line, curve("x0**2", 1, 3, 15, 0.02), ONE).kind == APPROXIMATE
    assert finding_of(line, curve("4*x0 - 3.6", 1, 3, 15, 0.02), ONE).kind == NOISY


@pytest.mark.parametrize(
    ("formula", "hidden"),
    [("x0 + 1e-6/(x0 - 2.03)", True), ("1/(x0 - 2.03)", False), ("sin(x0 - 2.03)/(x0 - 2.03)", False)],
)
def test_a_pole_must_show_in_the_rows(formula, hidden):
    X, y, _ = curve(formula, 1, 3, 21, 0)
    assert has_hidden_pole(parse(formula, 1), X, y) == hidden


def test_a_line_that_bends_just_beyond_the_rounding_is_not_exact():
    X, y, _ = curve("1 - x0 + (x0 - 1)**2/100", 0.98, 1, 500, 0)
    X, y = X.astype(np.float32).astype(float), y.astype(np.float32).astype(float)
    slope, level = np.polyfit(X[:, 0], y, 1)
    assert finding_of(parse(f"{slope}*x0 + {level}", 1), Readings(X, y), ONE).kind == APPROXIMATE


@pytest.mark.slow
def test_an_odd_form_is_no_law_while_a_longer_plain_one_fits_as_well():
    X, y, _ = curve("1850*exp(-x0/221) + 28", 0, 900, 30, 0)
    X, y = X[1:], y[1:] * np.random.default_rng(1).normal(1, 0.03, 29)
    a, b = curve_fit(lambda x, a, b: a * np.atan(b / x) ** 3, X[:, 0], y, (480, 480), y)[0]
    conclusion = concluded(f"{a}*atan({b}/x0)**3", Readings(X, y))
    assert conclusion.finding.kind == UNDECIDED
    assert skeleton(parse("9.0*exp(-2.0*x0) + 3.0", 1)) in [skeleton(r.formula) for r in conclusion.rivals]


@pytest.mark.slow
def test_a_free_exponent_is_a_rival_of_a_lucky_form_and_stands_for_the_fixed_ones():
    readings = curve("12 + 3.4*x0**0.58", 20, 200, 22, 0.5)
    a, b = curve_fit(lambda x, a, b: a * np.sqrt(x + b), readings.X[:, 0], readings.y)[0]
    fixed = [parse(f"12.0 + 3.4*x0**({e})", 1) for e in ("1/2", "3/5", "2/3")]
    conclusion = conclusion_of(parse(f"{a}*sqrt(x0 + {b})", 1), fixed, readings, 22, ONE)
    shown = {skeleton(rival.formula) for rival in conclusion.rivals}
    assert skeleton(parse("12.0 + 3.4*x0**0.58", 1)) in shown and not shown & set(map(skeleton, fixed))


def test_few_rows_leave_it_open_how_fast_the_errors_grow():
    def growth(rows, relative):
        values = np.geomspace(1, 20, rows)
        errors = np.random.default_rng(0).normal(0, 0.01, rows) * (values if relative else 1)
        return Readings(values[:, None], values + errors).noise(values).least_growth

    assert 0.2 < growth(20, True) < 0.7 and 0.93 < growth(3000, True) < 1 and growth(3000, False) == 1


def test_a_free_exponent_that_fits_to_single_precision_does_not_end_the_search():
    def patience(law):
        X, y, _ = curve(law, 1, 2, 500, 0)
        return finding_of(parse(law, 1), Readings(X, y.astype(np.float32) + 0.0 * X[:, 0]), ONE).patience

    assert patience("3.2/x0**3.54 + 0.36*x0**2") > 0 and patience("3.2/x0**3.54") == 0


def test_the_start_of_a_plateau_does_not_decide_its_form():
    readings = curve("5*(1 - exp(-x0/4))", 0.1, 2, 15, 0.01)
    a, b = curve_fit(lambda x, a, b: a * x / (x + b), readings.X[:, 0], readings.y)[0]
    conclusion = concluded(f"{a}*x0/(x0 + {b})", readings)
    assert conclusion.finding.kind == UNDECIDED
    rival = next(rival for rival in conclusion.rivals if functions_of(rival.formula) == {"exp"})
    assert not 0.1 < rival.inputs[0] < 2 and abs(rival.values[0] - rival.values[1]) > 0.01


def test_the_whole_plateau_decides_it_and_the_errors_are_those_of_least_squares():
    X, y, _ = curve("5*(1 - exp(-x0/4))", 0.1, 20, 40, 0.01)
    sigma = np.linspace(0.009, 0.013, 40)
    (a, b), covariance = curve_fit(
        lambda x, a, b: a * (1 - np.exp(-b * x)), X[:, 0], y, (5, 0.25), sigma, True
    )
    conclusion = concluded(f"{a}*(1 - exp(-{b}*x0))", Readings(X, y, sigma))
    assert conclusion.finding.kind == NOISY and 0.4 < conclusion.chi_squared < 1.6
    assert [c.error for c in conclusion.constants] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    too_sure = concluded(f"{a}*(1 - exp(-{b}*x0))", Readings(X, y, sigma / 5))
    assert too_sure.finding.kind == APPROXIMATE and too_sure.uncertainty.widened


def test_the_root_of_a_square_is_written_as_a_kink():
    X = np.linspace(0, 9, 20)[:, None]
    formula = parse("x0 - sqrt(4.41*(x0 - 3.3)**2)", 1)
    written = as_written(formula, weighted(formula, Readings(X, evaluate(formula, X))))
    assert functions_of(written) == {"abs"}
    np.testing.assert_allclose(evaluate(written, X), evaluate(formula, X))


def test_an_exponent_that_is_whole_to_rounding_is_not_written():
    X = np.linspace(1, 3, 20)[:, None]
    formula = parse("x0**0.999999999*exp(-x0)", 1)
    written = as_written(formula, weighted(formula, Readings(X, evaluate(formula, X))))
    assert written == parse("x0*exp(-x0)", 1)


def test_a_kink_beyond_the_rows_is_not_written():
    X = np.linspace(1, 3, 20)[:, None]
    formula = parse("1/max(4 - x0, 0)", 1)
    assert not functions_of(tidied(formula, weighted(formula, Readings(X, evaluate(formula, X)))))
