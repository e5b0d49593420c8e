"""Units, layers, noise, and the functions that are built on `quad`."""

import math
import pickle
import sys
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.integrate

from numsearch.core import Splits
from numsearch.problems.integrals.challenge import challenge, in_other_units
from numsearch.problems.integrals.families import drawn
from numsearch.problems.integrals.programs import SEED, completed
from numsearch.programs.linking import inline
from numsearch.scorers.integrals.driver import solve
from numsearch.scorers.integrals.judge import CASE_LIMITS, checked
from numsearch.seeds.integrals import componentwise, nested
from tests.integrals import recipes
from tests.integrals.recipes import quad
from tests.integrals.test_accuracy import integral
from tests.solvers import load

pytestmark = pytest.mark.filterwarnings("error::scipy.integrate.IntegrationWarning")
INF, ROOT_PI = math.inf, math.sqrt(math.pi)
RNG = np.random.default_rng(5)
LAYERS = drawn("layers", 1, RNG)
CASES = LAYERS + in_other_units(LAYERS + drawn("development", 1, RNG), RNG)
dblquad, tplquad, nquad = nested(quad)
quad_vec = componentwise(quad)
HEAD = "import scipy.integrate\nplain = scipy.integrate.quad\nfrom numsearch.seeds.integrals import "
EARLY = [
    f"{HEAD}cutoff, integrator, step\nquad = integrator(step(cutoff()), otherwise=plain)\n",
    f"{HEAD}integrator, logarithmic, step\nquad = integrator(step(logarithmic()), otherwise=plain)\n",
    f"{HEAD}extrapolated, integrator, sidi_w, step\nquad = integrator(step(extrapolated(sidi_w)))\n",
]
PLAIN = (
    "import scipy.integrate\nfrom scipy.integrate import nquad\n\n\n"
    "def quad(func, a, b):\n    nquad(func, [(a, b)])\n    return scipy.integrate.quad(func, a, b)\n"
)


def answer_of(program, case):
    limits = CASE_LIMITS[0], 600
    return checked(case, solve(program, case["terms"], case["a"], case["b"], case["options"], limits))


def exported(source, folder):
    (folder / "solver.py").write_text(inline(completed(source)))
    return load(folder / "solver.py")


@pytest.mark.parametrize("case", CASES, ids=[case["label"] for case in CASES])
def test_layers_and_other_units(case):
    assert answer_of(recipes, case).error < 1e-8


@pytest.mark.parametrize(
    ("text", "points", "value"),
    [
        ("exp(-(2-x)/1e-6)/sqrt(2-x); 0; 2", None, 1e-3 * ROOT_PI),
        ("sqrt(x)*exp(-x/1e-6); 0; 1", None, 0.5e-9 * ROOT_PI),
        ("exp(-x/1e-6)/sqrt(x); 0; 1", None, 1e-3 * ROOT_PI),
        ("exp(-x/1e-9)*cos(6e9*x); 0; 1", None, 1e-9 / 37),
        ("sqrt(x)/(1+exp((x-8e-19)/4.1e-21)); 0; inf", None, 4.7704329312056639352e-28),
        ("1+exp(-10000*x); 0; 1", None, 1.0001),
        ("1+exp(-((x-50)/0.01)**2); 0; 100", [50], 100 + 0.01 * ROOT_PI),
        ("cos((x-20)**2); 0; inf", None, 1.2320576681620627748),
    ],
)
def test_what_is_easily_stepped_over(text, points, value):
    assert quad(*integral(text), points=points, full_output=1)[0] == pytest.approx(value, rel=1e-8, abs=0)


@pytest.mark.parametrize("source", EARLY)
@pytest.mark.slow
def test_an_early_export_is_right_or_warns(source, tmp_path):
    early = exported(source, tmp_path).quad
    for text, truth in [("cos((x-20)**2); 0; inf", 1.23205766816206), ("1+exp(-1e4*x); 0; 1", 1.0001)]:
        value, _, _, *message = early(*integral(text), full_output=1)
        assert message or value == pytest.approx(truth, rel=1e-8)


@pytest.mark.parametrize("source", [EARLY[0], PLAIN], ids=["library", "plain"])
def test_an_export_takes_scipys_place_and_pickles(source, tmp_path, monkeypatch):
    solver = exported(source, tmp_path)
    monkeypatch.setitem(sys.modules, "solver", solver)
    for name in ("quad", "dblquad", "tplquad", "nquad", "quad_vec"):
        function = getattr(solver, name)
        assert pickle.loads(pickle.dumps(function)) is function
        monkeypatch.setattr(scipy.integrate, name, function)
    assert scipy.integrate.quad(lambda x: 1 / (1 + x) ** 2.5, 0, INF)[0] == pytest.approx(2 / 3)
    assert scipy.integrate.quad(np.exp, 0, 1, weight="alg", wvar=(0, 0))[0] == pytest.approx(math.e - 1)
    assert scipy.integrate.dblquad(lambda y, x: x * y, 0, 1, 0, 2)[0] == pytest.approx(1)


def test_an_export_opens_with_its_methods(tmp_path):
    assert exported(SEED, tmp_path).dblquad is scipy.integrate.dblquad
    text = inline(completed(EARLY[2]))
    assert text.index("def ") == text.index("def make_quad")
    assert "in order:\nextrapolated." in text[: text.index("import ")]
    assert "step(extrapolated(sidi_w))" in "".join(text.splitlines()[:45])


def test_counterexamples_are_what_the_program_misses():
    judge = SimpleNamespace(answers=lambda program, cases: [answer_of(program, case) for case in cases])
    found = challenge(judge, scipy.integrate, Splits([], [], LAYERS), Random(0))
    assert found.train and found.validation and found.test == LAYERS
    assert all(answer_of(scipy.integrate, case).silent for case in [*found.train, *found.validation])


@pytest.mark.parametrize("b", [1, INF])
@pytest.mark.parametrize("kind", ["noisy", "rounding", "sparse rounding"])
def test_noise_is_noticed_soon(kind, b):
    rng = np.random.default_rng(0)
    noise = {
        "noisy": lambda x: np.exp(-x) * (1 + 1e-3 * rng.normal(size=np.shape(x))),
        "rounding": lambda x: np.exp(-x) * (np.sin(x) ** 2 + np.cos(x) ** 2 - 1),
        "sparse rounding": lambda x: np.exp(-x) * (np.sin(3.3 * x) ** 2 + np.cos(3.3 * x) ** 2 - 1),
    }[kind]
    value, error, details, message = quad(noise, 0, b, full_output=1)
    assert details["neval"] < (60_000 if "sparse" in kind else 30_000) and "noisy" in message
    assert abs(value - (kind == "noisy") * (1 - math.exp(-b))) < 3 * error < 0.1


def test_multiple_integrals_take_scipys_arguments():
    for ours, arguments in [
        (dblquad, (lambda y, x, c: c * x * y * y, 2, 0, lambda x: -x, 3, (5,))),
        (dblquad, (lambda y, x: math.exp(-x * x - y * y), -INF, INF, 0, INF)),
        (tplquad, (lambda z, y, x: x + y * z**2, 0, 1, 0, lambda x: x, lambda x, y: x - 2 * y, 2)),
        (
            nquad,
            (
                lambda x, y, c: abs(x - y) * c,
                [lambda y, c: (0, c), (0, 1)],
                (2,),
                [lambda y, c: {"points": [y]}, {}],
            ),
        ),
    ]:
        value, error = ours(*arguments)
        assert value == pytest.approx(getattr(scipy.integrate, ours.__name__)(*arguments)[0], rel=1e-8)
        assert error < 1e-8 * abs(value)


def test_multiple_integrals_have_our_quad_inside():
    assert dblquad(lambda y, x: np.sin(x * y * y), 1, 4, 0, INF)[0] == pytest.approx(math.sqrt(math.pi / 2))
    assert dblquad(lambda y, x: x * math.exp(-y / 1e-9), 0, 2, 0, 1)[0] == pytest.approx(
        2e-9, abs=0, rel=1e-9
    )
    far = dblquad(lambda y, x: math.exp((y - x) / 1e9), 0, INF, -INF, 0)[0]
    assert far == pytest.approx(1e18, rel=1e-9)
    *_, details = nquad(lambda y, x: math.exp(-x * x - y * y), [(-INF, INF)] * 2, full_output=True)
    assert details["neval"] < 80_000  # scipy takes 40,000.
    with pytest.warns(scipy.integrate.IntegrationWarning):
        dblquad(lambda y, x: 1 / y, 0, 1, 0, 1)


@pytest.mark.slow
def test_empty_slices_are_not_searched_without_end():
    for func, value in [(lambda y, x: 0.0, 0), (lambda y, x: y * (x < 0.5), 0.25)]:
        found, _, details = nquad(func, [(0, 1)] * 2, full_output=True)
        assert found == pytest.approx(value) and details["neval"] < 500_000
    ridge = dblquad(lambda y, x: math.exp(-(((y - x) / 3e-4) ** 2)), 0.2, 0.8, 0, 1)[0]
    assert ridge == pytest.approx(0.6 * 3e-4 * ROOT_PI, rel=1e-9)


def test_every_component_gets_its_digits_from_shared_calls():
    places = []

    def f(x):
        places.append(x)
        return np.array([[1e-30 * x, 0.0, 1 + np.exp(-1e5 * x)], [x**-0.5, np.exp(-x / 1e-20), x > 0.5001]])

    values, _, details = quad_vec(f, 1, 0, full_output=True)
    np.testing.assert_allclose(-values, [[0.5e-30, 0, 1 + 1e-5], [2, 1e-20, 0.4999]], rtol=1e-9)
    assert details.success and details.neval == len(places) == len(set(places))


def test_smooth_components_need_no_quad_of_their_own():
    together, powers = componentwise(None), np.arange(1.0, 300)
    np.testing.assert_allclose(together(lambda x: x**powers, 0, 1)[0], 1 / (powers + 1), rtol=1e-10)
    values, _ = together(lambda x, p: 1 / (p * p + x * x), -INF, INF, args=(powers,))
    np.testing.assert_allclose(values, math.pi / powers, rtol=1e-10)


def test_vector_integrands_may_be_complex_hard_or_divergent():
    values, _ = quad_vec(lambda x: [np.exp(1j * x * x), np.exp(-((x / 1e12 - 9) ** 2))], 0, INF)
    np.testing.assert_allclose(values, [math.sqrt(math.pi / 8) * (1 + 1j), 1e12 * ROOT_PI], rtol=1e-9)
    assert quad_vec(lambda x: np.sin(x) / x, 0, INF, limit=100)[0] == pytest.approx(math.pi / 2, rel=1e-9)
    assert quad_vec(lambda x: INF if x < 0.1 else x, 0, 1, full_output=True)[2].status == 3
    assert quad_vec(lambda x: np.ones((2, 3)), 1, 1)[0].shape == (2, 3)
    with pytest.warns(scipy.integrate.IntegrationWarning):
        quad_vec(lambda x: np.array([1, 1 / x]), 0, 1)
