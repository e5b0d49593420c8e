"""Each method recovers the kind of law that it is for."""

import numpy as np
import pytest

from numsearch.scorers.symreg.findings import APPROXIMATE, EXACT, NOISY, NOTHING, finding_of
from numsearch.scorers.symreg.recovery import recovery
from numsearch.seeds.symreg import methods as m
from numsearch.seeds.symreg.expression import evaluate
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of
from numsearch.seeds.symreg.symmetry import StandIn, merged_pair, relevant_columns, separable_group
from numsearch.seeds.symreg.tidying import tidied

POSITIVE, SIGNED = (1, 3), (-2, 2)


def table(law, bounds=POSITIVE, noise=0.0, width=3):
    rng = np.random.default_rng(0)
    X = rng.uniform(*bounds, (1500, width))
    return X, evaluate(parse(law, width), X) * (1 + noise * rng.standard_normal(len(X)))


def found(law, method, *arguments):
    rows = m.Rows(*table(law, *arguments))
    return m.best(rows, method(rows))[0]


@pytest.mark.parametrize(
    ("law", "bounds", "method"),
    [
        ("sqrt(x0**2 + 3*x1/x2)", POSITIVE, m.sums_of_powers),
        ("atan(x0/x1 - x2)", POSITIVE, lambda rows: m.sums_of_powers(rows, ["tan(y)"])),
        ("x0*sin(x1*x2)/(1 + x0)", POSITIVE, m.products),
        ("x0**x1/x2", POSITIVE, m.products),
        ("x0*exp(-x1**2)*x2", SIGNED, m.products),
        ("x0/(1 + x1*cos(x2))", POSITIVE, m.with_angles),
        ("x0**3 - 2*x0*x1 + x2**4/2 + x1*x2**2 - 5*x1 + x0*x1*x2 + 3", SIGNED, m.long_sums),
        ("(x0 + x1*x2)/(1 + x0**2 + x1**2)", SIGNED, m.implicit),
        ("x0 + sqrt(x0**2 + x1*x2)", POSITIVE, m.implicit),
        ("x0*x1 + x2*exp(-x0)", POSITIVE, m.nested),
        ("x0*sqrt(x1 + x2**2) + sin(2*x0)", POSITIVE, lambda rows: m.grown(rows, "x0*sqrt(x1 + x2**2)")),
        ("x0*tanh(x1/x2)", POSITIVE, lambda rows: m.varied(rows, "x0*atan(x1/x2)")),
        ("x0**2 + sin(x1)", POSITIVE, lambda rows: m.crossed(rows, "x0**2", "sin(x1)")),
        ("2.37*exp(-0.61*x0) + x1", POSITIVE, lambda rows: m.refitted(rows, "c0*exp(c1*x0) + c2*x1")),
        ("x2*log(1 + (x0 - x1)**2)", POSITIVE, lambda rows: m.by_symmetry(rows, m.products)),
        ("x0*(1 - exp(-x1 - x2**2/4))", POSITIVE, lambda rows: m.by_scaling(rows, m.under_functions)),
        ("(x0 + exp(-x1/x2))/(1 + x0*exp(-x1/x2))", POSITIVE, m.with_decays),
        ("x0*log(1 + x1 + x2**2)", POSITIVE, lambda rows: m.by_scaling(rows, m.under_functions)),
        ("x0*sin(x1) + x2**2*cos(x1)", POSITIVE, m.with_angles),
        ("(x0 + 2)*(x1 + x2**2)", POSITIVE, lambda rows: m.by_separation(rows, m.sums_of_powers)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_recovery(law, bounds, method):
    text = found(law, method, bounds)
    assert recovery(parse(text, 3), parse(law, 3), [bounds] * 3).recovered, text


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("law", ["2*pi*sqrt(x0/x1)", "x0*x1**2/2", "x0/(4*pi*x2**2)", "x0**(3/10)*x1"])
def test_constants_are_snapped_and_idle_columns_dropped(law, noise):
    assert found(law, m.sums_of_powers, POSITIVE, noise) == law


@pytest.mark.parametrize("law", ["9.81*x0", "6.674e-11*x0/x1**2", "3.14*x0**1.37"])
def test_measured_constants_are_not_mistaken_for_exact_ones(law):
    assert found(law, m.sums_of_powers) == law


def test_a_tiny_power_that_cancels_becomes_a_logarithm():
    assert found("x0 + log(x1)/x2", m.sums_of_powers, POSITIVE, 0.01) == "log(x1)/x2 + x0"


def test_wild_rows_do_not_hide_a_small_term():
    law = "x0*x1 + x2/20"
    X, y = table(law, noise=0.001)
    y[::20] *= 3
    rows = m.Rows(X, y)
    text = m.best(rows, m.without_outliers(rows, "x0*x1", m.sums_of_powers))[0]
    assert recovery(parse(text, 3), parse(law, 3), [POSITIVE] * 3, 0.01).recovered, text


def test_the_stand_in_shows_symmetry_separability_and_idle_columns():
    stand_in = StandIn(*table("sin(x0 - x1) + x2**2", width=4), logarithmic=False)
    assert relevant_columns(stand_in) == [0, 1, 2]
    assert merged_pair(stand_in, [0, 1, 2]) == (0, 1, parse("x0 - x1", 2))
    assert separable_group(stand_in, [0, 1, 2], np.random.default_rng(0))[1] == [2]


@pytest.mark.parametrize(
    ("law", "noise", "formula", "kind"),
    [
        ("x0*x1", 0, "x0*x1", EXACT),
        ("x0*x1", 0.01, "x0*x1", NOISY),
        ("x0*x1 + x2/50", 0.01, "x0*x1", APPROXIMATE),
        ("x0*x1 + x2/10000", 0, "x0*x1", APPROXIMATE),
        ("x0*x1", 0, "x0*x1 + 1e-9*sqrt(x2 - 1.01)", APPROXIMATE),
        ("1", 0.3, "1.0", NOTHING),
    ],
)
def test_what_is_claimed(law, noise, formula, kind):
    assert finding_of(parse(formula, 3), *table(law, noise=noise)).kind == kind


def test_a_bend_is_seen_in_few_rows():
    x = np.linspace(1, 3, 15)[:, None]
    line, noise = parse("4*x0 - 3.6", 1), np.random.default_rng(0).normal(0, 0.02, 15)
    assert finding_of(line, x, x[:, 0] ** 2 + noise).kind == APPROXIMATE
    assert finding_of(line, x, 4 * x[:, 0] - 3.6 + noise).kind == NOISY


def test_a_logarithm_leaves_an_exponential():
    target = m.Rows(*table("x0")).plain()
    assert text_of(tidied(parse("exp(log(x0) - x1*x2)", 3), target)) == "x0*exp(-x1*x2)"
