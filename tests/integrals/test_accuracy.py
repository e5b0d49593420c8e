"""The library against closed forms. This also checks the closed forms, by a route that never sees them."""

import math

import numpy as np
import pytest
import scipy.integrate

from numsearch.problems.integrals.families import classical, drawn
from numsearch.problems.integrals.formulas import constant, parse
from numsearch.scorers.integrals.driver import function_of, solve
from numsearch.scorers.integrals.judge import CASE_LIMITS, checked
from numsearch.seeds.integrals.accelerators import sidi_w
from numsearch.seeds.integrals.assembly import integrator
from numsearch.seeds.integrals.breaks import find_breaks
from numsearch.seeds.integrals.steady_tails import extrapolated
from numsearch.seeds.integrals.tail import step
from tests.integrals import recipes
from tests.integrals.recipes import quad

pytestmark = pytest.mark.filterwarnings("error::scipy.integrate.IntegrationWarning")
RNG = np.random.default_rng(11)
CASES = classical() + drawn("development", 1, RNG) + drawn("held_out", 1, RNG)


def integral(text):
    formula, a, b = text.split(";")
    return function_of(parse(formula)), constant(a), constant(b)


@pytest.mark.parametrize("case", CASES, ids=[case["label"] for case in CASES])
def test_every_family_agrees_with_its_closed_form(case):
    answer = checked(case, solve(recipes, case["terms"], case["a"], case["b"], {}, (CASE_LIMITS[0], 600)))
    assert answer.error < 1e-9
    assert answer.warned == (case["value"] is None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(sin(pi*x)/(pi*x))**2; 0; inf", "1/2"),  # mpmath's issue 1156
        ("sin(x**2); 0; inf", "sqrt(pi/8)"),  # sympy's issue 15538
        ("sin(x**10); 0; inf", "gamma(1.1)*sin(pi/20)"),
        ("sin(1e8*x)/x; 0; inf", "pi/2"),
        ("sin(1e-10*x)/x; 0; inf", "pi/2"),
        ("sin(x)/x; 1e5; inf", "cos(1e5)/1e5*(1-2e-10)+sin(1e5)/1e10"),
        ("sin(x)/x**0.05; 0; inf", "gamma(0.95)*sin(0.475*pi)"),
        ("sin(x)*sin(1.0000001*x)/x**2; 0; inf", "pi/2"),
        ("sin(x)**2/x**2*exp(-x/1e5); 0; inf", "atan(2e5)-log(1+4e10)/4e5"),
        ("sin(x-5000)/(x-5000); 0; inf", "pi/2+Si(5000)"),
        ("sin(x)/x*heaviside(500-x); 0; inf", "Si(500)"),
        ("sin(x+1000/x)/x; 0; inf", "pi*besselj(0,2*sqrt(1000))"),
        ("sin(x)*exp(-x/50)+1/(1+x**2); 0; inf", "pi/2+1/(1+1/2500)"),
        ("cos(x**2)*cos(50.12*x); 0; inf", "sqrt(pi/8)*(cos(25.06**2)+sin(25.06**2))"),
        ("cos(x**3/3-51.8571*x); 0; inf", "pi*airyai(-51.8571)"),
        ("cos((x/1e22-17)**2); 0; inf", "1e22*sqrt(pi/2)*(1/2+fresnelc(17*sqrt(2/pi)))"),
        ("cos((x-37.7)**2); 0; inf", "sqrt(pi/2)*(1/2+fresnelc(37.7*sqrt(2/pi)))"),
        ("sin(1e-8/x)*sin(4e8*x); 0; inf", "pi/4*1e-8*besselj(1,4)"),
        ("floor(7.001*x); 0; 1", "7-28/7.001"),
        ("besselj(0,3*x)+exp(-((x-500)/30)**2)/100; 0; inf", "1/3+0.3*sqrt(pi)"),
        ("sin(x)/x+exp(-((x-8e5)/4e4)**2)/4e6; 0; inf", "pi/2+sqrt(pi)/100"),
        ("exp(8*cos(x))*sin(8*sin(x))/x; 0; inf", "pi/2*(exp(8)-1)"),
        ("frac(1/x); 0; 1", "1-EulerGamma"),
        ("1-x/sqrt(1+x**2); 0; inf", "1"),
        ("(1-cos(x))/x**2.5; 0; inf", "-gamma(-1.5)*cos(0.75*pi)"),
        ("x**4*exp(x)/(exp(x)-1)**2; 0; inf", "4*pi**4/15"),
        ("(1-x)**-0.99; 0; 1", "100"),
        ("1/(x*log(x)**2); 0; 0.5", "1/log(2)"),
        ("exp(-abs(x-1))/sqrt(abs(x-1)); -inf; inf", "2*sqrt(pi)"),
        ("abs(x)**-0.5; -1; 2", "2+2*sqrt(2)"),
        ("heaviside(x-0.5001); 0; 1", "0.4999"),
        ("floor(22.9955*x); 0; 1", "22-253/22.9955"),
        ("1+exp(-x**2); -1e4; 1e4", "2e4+sqrt(pi)"),
        ("exp(-(x/1e-20)**2); 0; inf", "sqrt(pi)*0.5e-20"),
        ("exp(-(x/1e12)**2); -inf; inf", "sqrt(pi)*1e12"),
        ("exp(-(x-1e5)); 1e5; inf", "1"),
        ("1e-200*sin(x)**2/x**2; 0; inf", "1e-200*pi/2"),
    ],
)
def test_hard_integrals(text, value):
    assert quad(*integral(text))[0] == pytest.approx(constant(value), rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "text", ["sin(x); 0; 2*pi", "log(x)/(1+x**2); 0; inf", "sin(x)*cos(2*x)/x; 0; inf", "0; -inf; inf"]
)
def test_an_integral_that_is_zero_converges(text):
    value, error = quad(*integral(text))
    assert abs(value) <= error < 1e-10


@pytest.mark.parametrize(
    "text",
    [
        *(f"{formula}; 1; inf" for formula in ("sin(x)", "1/x", "1", "exp(x)", "1/x**0.999", "sign(sin(x))")),
        "sin(x)*(1+1/x); 1; inf",
        "sin(x)/x+1e-6*sin(3*x); 0; inf",
        "sin(sqrt(x))/sqrt(x); 0; inf",
        "exp(3*cos(1.81224*x))*sin(3*sin(1.81224*x)); 0; inf",
        "frac(x)-0.5; 0; inf",
        "sin(log(x))/x; 1; inf",
        "besselj(0,x)*sqrt(x); 0; inf",
        "exp(-x)+1e-9/(1+x); 0; inf",
        "x/(1+x**2); -inf; inf",
        "1/x; -1; 1",
        "1/(1-x)**1.5; 0; 1",
        "sin(1/x)/x**2; 0; 1",
    ],
)
def test_a_divergent_integral_warns(text):
    with pytest.warns(scipy.integrate.IntegrationWarning):
        quad(*integral(text))


@pytest.mark.parametrize("beside", ["0", "exp(-abs(x))", "1/(1+x**2)"])
@pytest.mark.slow
def test_mass_is_found_wherever_it_is_wide_enough(beside):
    rng, background = np.random.default_rng(3), function_of(parse(beside))
    rest = {"0": 0, "exp(-abs(x))": 2, "1/(1+x**2)": math.pi}[beside]
    for centre in rng.choice([-1, 1], 40) * 10 ** rng.uniform(-2, 6, 40):
        half = max(0.01, 0.05 * abs(centre)) * 1.01 / 2

        def f(x, centre=centre, half=half):
            return background(x) + np.maximum(0, 1 - ((x - centre) / half) ** 2) * 0.75 / half

        assert quad(f, -np.inf, np.inf)[0] == pytest.approx(rest + 1, rel=1e-8), centre


@pytest.mark.parametrize(
    "text",
    [
        *("x**2; 0; 1e6", "exp(x); 0; 1", "sin(x); -5; 5", "1/(1+25*x**2); -1; 1", "cos(40*x); 0; 3"),
        *("exp(-x**2); -10; 10", "exp(-x); 0; 100", "1/(x+0.01); 0; 1", "log(x); 1; 50", "j0(x); 0; 30"),
    ],
)
def test_smooth_integrals_cost_at_most_three_times_scipys(text):
    ours, theirs = (method(*integral(text), full_output=1) for method in (quad, scipy.integrate.quad))
    assert ours[0] == pytest.approx(theirs[0], rel=1e-11, abs=1e-14)
    assert ours[2]["neval"] <= 3 * theirs[2]["neval"]


def test_a_noisy_integrand_gets_an_honest_error():
    value, error, info, *_ = quad(lambda x: np.exp(-np.asarray(x, np.float32)), 0, 3, full_output=1)
    assert abs(value - (1 - math.exp(-3))) < 10 * error < 1e-5
    assert info["neval"] < 50_000


@pytest.mark.parametrize(("centre", "half"), [(2066.37, 52.176), (516.88, 13.051)])
def test_mass_that_ends_just_past_an_octave_is_counted(centre, half):
    extrapolating = integrator(step(extrapolated(sidi_w)), locate=find_breaks, scan_to=1e6)
    value, _ = extrapolating(lambda x: np.maximum(0, 1 - ((x - centre) / half) ** 2), 0, np.inf)
    assert value == pytest.approx(4 * half / 3, rel=1e-9)


def test_easy_tails_share_their_points_and_leave_them_as_they_were():
    for _ in range(2):
        for f, a, b, truth in [
            (lambda x: 1 / (1 + x * x), 0, math.inf, math.pi / 2),
            (lambda x: math.exp(-x), 0, math.inf, 1),
            (math.exp, -math.inf, 0, 1),
            (lambda x: x**-2, 1, math.inf, 1),
        ]:
            value, _, details = quad(f, a, b, full_output=1)
            assert value == pytest.approx(truth, rel=1e-13, abs=0) and details["neval"] < 700
