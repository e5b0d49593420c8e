"""Each method recovers the kind of law that it is for."""

import re

import numpy as np
import pytest
from scipy.optimize import least_squares

from numsearch.api.discovery import discover
from numsearch.engine.budget import Budget
from numsearch.scorers.symreg.recovery import recovery
from numsearch.seeds.symreg import methods as m
from numsearch.seeds.symreg.expression import evaluate
from numsearch.seeds.symreg.merit import Readings
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of
from numsearch.seeds.symreg.tidying import tidied

POSITIVE, SIGNED = (1, 3), (-2, 2)


def table(law, bounds=POSITIVE, noise=0.0, width=3, rows=1500):
    rng = np.random.default_rng(0)
    X = rng.uniform(*bounds, (rows, width))
    return X, evaluate(parse(law, width), X) * (1 + noise * rng.standard_normal(len(X)))


def found(law, method, *arguments):
    rows = m.Rows(*table(law, *arguments))
    return m.best(rows, method(rows))[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("law", "bounds", "method"),
    [
        ("sqrt(x0**2 + 3*x1/x2)", POSITIVE, m.sums_of_powers),
        ("atan(x0/x1 - x2)", POSITIVE, lambda rows: m.sums_of_powers(rows, ["tan(y)"])),
        ("x0*sin(x1*x2)/(1 + x0)", POSITIVE, m.products),
        ("x0**x1/x2", POSITIVE, m.products),
        ("x0*exp(-x1**2)*x2", SIGNED, m.products),
        ("x0/(1 + x1*cos(x2))", POSITIVE, m.with_angles),
        ("x0**3 - 2*x0*x1 + x2**4/2 + x1*x2**2 - 5*x1 + x0*x1*x2 + 3", SIGNED, m.implicit),
        ("(x0 + x1*x2)/(1 + x0**2 + x1**2)", SIGNED, m.implicit),
        ("x0 + sqrt(x0**2 + x1*x2)", POSITIVE, m.implicit),
        ("x0*x1 + x2*exp(-x0)", POSITIVE, m.nested),
        ("x0*sqrt(x1 + x2**2) + x1/x0", POSITIVE, lambda rows: m.grown(rows, "x0*sqrt(x1 + x2**2)")),
        (
            "x0*sqrt(x1 + x2**2) + sin(2*x0)",
            POSITIVE,
            lambda rows: m.assembled(rows, "x0*sqrt(x1 + x2**2)", sweeps=1),
        ),
        ("x0*tanh(x1/x2)", POSITIVE, lambda rows: m.varied(rows, "x0*atan(x1/x2)")),
        ("x0**2 + sin(x1)", POSITIVE, lambda rows: m.crossed(rows, "x0**2", "sin(x1)")),
        ("2.37*exp(-0.61*x0) + x1", POSITIVE, lambda rows: m.refitted(rows, "c0*exp(c1*x0) + c2*x1")),
        ("x2*log(1 + (x0 - x1)**2)", POSITIVE, m.products),
        ("x0*(1 - exp(-x1 - x2**2/4))", POSITIVE, lambda rows: m.by_scaling(rows, m.under_functions)),
        ("(x0 + exp(-x1/x2))/(1 + x0*exp(-x1/x2))", POSITIVE, m.with_decays),
        ("x0*log(1 + x1 + x2**2)", POSITIVE, lambda rows: m.by_scaling(rows, m.under_functions)),
        ("x0*sin(x1) + x2**2*cos(x1)", POSITIVE, m.with_angles),
        ("min(x0, x1)*x2", POSITIVE, lambda rows: m.assembled(rows, sweeps=1)),
        ("0.59*sin(log(x0 + 1)) - 0.17*x1*exp(-0.31*x2)", POSITIVE, lambda rows: m.assembled(rows, sweeps=1)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_recovery(law, bounds, method):
    text = found(law, method, bounds)
    assert recovery(parse(text, 3), parse(law, 3), [bounds] * 3).recovered, text


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("law", ["2*pi*sqrt(x0/x1)", "x0*x1**2/2", "x0/(4*pi*x2**2)", "x0**(2/3)*x1"])
def test_constants_are_snapped_and_idle_columns_dropped(law, noise):
    assert found(law, m.sums_of_powers, POSITIVE, noise) == law


@pytest.mark.parametrize("law", ["9.81*x0", "6.674e-11*x0/x1**2", "3.14*x0**1.37", "x0**(3/10)*x1"])
def test_measured_constants_are_not_mistaken_for_exact_ones(law):
    assert found(law, m.sums_of_powers) == law


def test_a_tiny_power_that_cancels_becomes_a_logarithm():
    assert found("x0 + log(x1)/x2", m.sums_of_powers, POSITIVE, 0.01) == "log(x1)/x2 + x0"


@pytest.mark.slow
def test_wild_rows_do_not_hide_a_small_term():
    law = "x0*x1 + x2/20"
    X, y = table(law, noise=0.001)
    y[::20] *= 3
    text = text_of(discover(Readings(X, y), Budget(6), 0).formula)
    assert recovery(parse(text, 3), parse(law, 3), [POSITIVE] * 3, 0.01).recovered, text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("law", "low", "high"),
    [
        ("3.2*exp(-(x0 - 451.5)**2/40)", 430, 470),
        ("4.1e+12*exp(-9500.0/x0)", 290, 360),
        ("12.6*x0/(x0 + 0.83)", 0.05, 6),
        ("1.84/(exp(-(x0 - 11.3)/2.1) + 1)", 0, 24),
        ("2.3*min(x0, 4.6)", 0, 9),
        ("2.1*exp(-0.17*x0) + 5.3*exp(-1.3*x0)", 0, 15),
        ("2.1e-12*(exp(2.415e+20*x0) - 1)", 1e-21, 2e-20),
    ],
)
def test_a_shape_is_found_on_its_own_scale_and_written_as_people_do(law, low, high):
    rows = m.Rows(*table(law, (low, high), width=1, rows=40), absolute=True)
    assert m.best(rows, m.assembled(rows, sweeps=1))[0] == law


def test_an_exponent_is_not_snapped_beyond_its_uncertainty():
    # NIST's DanWood, whose certified exponent is 3.86 with a standard error of 0.05.
    x, y = [1.309, 1.471, 1.49, 1.565, 1.611, 1.68], [2.138, 3.421, 3.597, 4.34, 4.882, 5.66]
    rows = m.Rows(np.array(x)[:, None], np.array(y))
    assert m.best(rows, [parse("0.72*x0**4", 1)])[0] == "0.7689*x0**3.86"


def test_an_exponent_in_a_bracket_is_not_snapped_beyond_its_uncertainty():
    rows = m.Rows(*table("9.3/(1 + 0.21*x0**2.06)", (0.3, 9), 0.03, width=1, rows=60))
    assert re.fullmatch(r"[\d.]+/\(.*x0\*\*2\.0\d+ \+ .*", m.best(rows, [parse("9.3/(1 + 0.2*x0**2)", 1)])[0])


@pytest.mark.slow
def test_unlike_terms_are_found_where_the_columns_move_together():
    law, t = "0.41*sin(sqrt(x1)) - 0.23*x1*exp(-0.37*x0)", np.linspace(0, 12, 600)
    X = np.column_stack([t, 1 + 6 * t / (t + 5)])
    rows = m.Rows(X, evaluate(parse(law, 2), X), absolute=True)
    assert m.best(rows, m.unlike_terms(rows))[0] == law


def test_no_factor_is_taken_out_that_leaves_a_division_by_zero():
    target, law = m.Rows(*table("x0", SIGNED)).plain(), "x0*x1 + x0*x2 + x0*sin(x1) + cos(x2)"
    assert np.isfinite(evaluate(tidied(parse(law, 3), target), np.array([[0.0, 1, 1]]))).all()


def test_only_the_allowed_functions_are_used():
    rows = m.Rows(*table("2.5*cos(1.3*x0)", (0, 9), width=1, rows=40), absolute=True, functions=["sin"])
    text = m.best(rows, m.assembled(rows, sweeps=1))[0]
    assert "cos" not in text and evaluate(parse(text, 1), rows.X) == pytest.approx(rows.y, abs=1e-6)


def test_a_logarithm_leaves_an_exponential():
    target = m.Rows(*table("x0")).plain()
    assert text_of(tidied(parse("exp(log(x0) - x1*x2)", 3), target)) == "x0*exp(-x1*x2)"
    assert text_of(tidied(parse("exp(0.0 - 0.7*x0)", 3), target)) == "1.0*exp(-0.7*x0)"


@pytest.mark.slow
@pytest.mark.parametrize("law", ["x2*(x0 - 1)/(x1*(4 - x0))", "x0*cos(x2) + sqrt(x0**2*cos(x2)**2 + x1)"])
def test_a_quotient_or_a_root_is_found_under_noise(law):
    text = found(law, m.implicit, POSITIVE, 0.01)
    assert recovery(parse(text, 3), parse(law, 3), [POSITIVE] * 3, 0.01).recovered, text


def test_a_term_that_shows_only_in_the_smallest_values_is_found():
    law = "sqrt(x0**10*x1**4 + 9*x2**2)"
    text = found(law, m.sums_of_powers, POSITIVE, 0.01)
    assert recovery(parse(text, 3), parse(law, 3), [POSITIVE] * 3, 0.01).recovered, text


def test_a_shift_near_one_stays_a_measured_constant():
    rows = m.Rows(*table("5200.0/(x0 + 1.01)**2", (2, 30), 0.03, width=1, rows=15))
    assert re.fullmatch(
        r"[\d.]+/\(x0 \+ [01]\.\d+\)\*\*2", m.best(rows, [parse("5000.0/(x0 + 1.1)**2", 1)])[0]
    )


def test_the_printed_constants_are_those_of_least_squares_at_the_end_of_a_long_valley():
    x = np.linspace(50, 125, 16)
    y = 0.0056 * np.exp(6180 / (x + 345)) + np.random.default_rng(0).normal(0, 2.5, 16)
    rows = m.Rows(x[:, None], y, sigma=np.full(16, 2.5))
    formula = parse(m.best(rows, [parse("0.0065*exp(6060.0/(x0 + 341.0))", 1)])[0], 1)
    least = least_squares(lambda c: np.exp(c[0] + c[1] / (x + c[2])) - y, (-5, 6180, 345), x_scale="jac").cost
    assert np.sum(np.square(evaluate(formula, x[:, None]) - y)) / 2 == pytest.approx(least, rel=0.01)


def test_a_square_root_under_another_root_is_exact():
    law = "0.751*x2**(1/5)*(x0**2 + x1**2)**(1/10)"
    text = found(law, lambda rows: m.refitted(rows, law.replace("(1/10)", "0.101")), POSITIVE, 0.01)
    assert "**(1/10)" in text, text


@pytest.mark.parametrize(("slip", "left_out"), [(0.075, False), (0.3, True), (30, True)])
def test_a_row_is_left_out_only_if_a_fit_that_has_it_stays_far_from_it(slip, left_out):
    x = np.r_[np.linspace(0, 2, 22), 5, 5.1, np.linspace(8, 9, 6)]
    y = 1.3 + 0.7 * x - 0.11 * x**2 + np.random.default_rng(0).normal(0, 0.01, 30)
    y[22] += slip
    readings, others = Readings(x[:, None], y), np.arange(30) != 22
    start = parse("{}*x0**2 + {}*x0 + {}".format(*np.polyfit(x[others], y[others], 2)), 1)
    assert readings.wild(start)[22]
    formula = parse(m.best(m.Rows(x[:, None], y), [start])[0], 1)
    fitted = others | (not left_out)
    assert readings.wild(formula).tolist() == (~fitted).tolist()
    least = np.polyval(np.polyfit(x[fitted], y[fitted], 2), x)
    assert evaluate(formula, x[:, None]) == pytest.approx(least, abs=0.003)


def test_constants_are_cut_though_a_row_has_no_value():
    X, y = table("2.7*x0**-1.41 + 0.83*x1", noise=0.01)
    X[0, 0] = 0
    rows = m.Rows(X, y)
    texts = m.best(rows, [parse("2.71234567890123/x0**1.41234567890123 + 0.83123456789012*x1", 3)])
    assert "x0" in texts[0] and not re.search(r"\d{7}", " ".join(texts)), texts
