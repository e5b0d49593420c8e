"""Called as scipy's `quad` is called, it answers as scipy's does."""

import ctypes
import ctypes.util
import math

import numpy as np
import pytest
import scipy.integrate
from scipy.special import sici

from numsearch.seeds.integrals import full_quad
from tests.integrals.recipes import quad

pytestmark = pytest.mark.filterwarnings("error::scipy.integrate.IntegrationWarning")
INF = math.inf


def plain(func, a, b):
    assert math.isfinite(a) and a < b
    return scipy.integrate.quad(func, a, b, epsabs=1e-11, epsrel=1e-11, limit=300)


def bell(x, centre=0.3, width=1.0):
    return math.exp(-(((x - centre) / width) ** 2))


@pytest.mark.parametrize("method", [quad, full_quad(plain)], ids=["library", "plain"])
@pytest.mark.parametrize(
    ("a", "b", "options"),
    [
        *(
            (a, b, {})
            for a, b in [(0, 2), (2, 0), (1, 1), (1, INF), (INF, 1), (-INF, 1), (INF, -INF), (INF, INF)]
        ),
        (np.float32(0.5), np.int64(2), {}),
        (0, 2, {"args": (1, 2)}),
        (0, 2, {"args": 1.5}),
        (0, 2, {"epsabs": 0, "epsrel": 1e-12, "limit": 200}),
        (0, 2, {"epsabs": 1e-4, "epsrel": 0}),
        (0, 2, {"points": [1.5, 0.5, 0.5, 0, 7]}),
        (2, 0, {"points": np.array([1.0])}),
        (0, 2, {"points": []}),
        *((a, b, {"weight": w, "wvar": -3}) for w in ("cos", "sin") for a, b in [(0, 2), (2, 0), (0, INF)]),
        (-INF, 1, {"weight": "cos", "wvar": 2}),
        (0, 2, {"weight": "sin", "wvar": 1e7}),
        (0, 2, {"weight": "sin", "wvar": 0}),
        *((0, 2, {"weight": w, "wvar": (-0.9, 0.5)}) for w in ("alg", "alg-loga", "alg-logb", "alg-log")),
        *(
            (a, b, {"weight": "cauchy", "wvar": pole})
            for a, b, pole in [(-1, 5, 0), (5, -1, 4.99), (0, 1, 2)]
        ),
    ],
)
def test_it_matches_scipy(method, a, b, options):
    value, error = method(bell, a, b, **options)
    expected, allowed = scipy.integrate.quad(bell, a, b, **options)
    assert type(value) is float and type(error) is float
    assert value == pytest.approx(expected, abs=allowed + error + 1e-14)
    assert error <= max(options.get("epsabs", 0), 2e-8 * max(abs(value), 1))


@pytest.mark.parametrize("frequency", [1e-9, 1e-4, 0.02, 1, 1e4])  # 1e-4 is scipy's issue 12684
def test_a_fourier_weight_of_any_frequency(frequency):
    for end in (INF, 1e7):
        value, _ = quad(lambda x: math.exp(-x), 0, end, weight="sin", wvar=frequency)
        assert value == pytest.approx(frequency / (1 + frequency**2), rel=1e-8)
    value, _ = quad(lambda x: math.exp(-x), 0, INF, weight="cos", wvar=frequency)
    assert value == pytest.approx(1 / (1 + frequency**2), rel=1e-8)


def test_what_scipy_refuses_on_infinite_ranges_works():
    assert quad(lambda x: bell(x, 1e7), 0, INF, points=[1e7])[0] == pytest.approx(
        math.sqrt(math.pi), rel=1e-8
    )
    assert quad(lambda x: 1 / (1 + x * x), -INF, INF, weight="cos", wvar=1)[0] == pytest.approx(
        math.pi / math.e
    )
    assert quad(math.sin, -INF, INF, weight="cauchy", wvar=1)[0] == pytest.approx(math.pi * math.cos(1))


def test_complex_integrands():
    value, error = quad(lambda x: np.exp(1j * x * x), INF, 0, complex_func=True)
    assert value == pytest.approx(-math.sqrt(math.pi / 8) * (1 + 1j), rel=1e-10)
    assert isinstance(error, complex)
    *_, details = quad(lambda x: 1 + 1j * x, 0, 1, complex_func=True, full_output=1)
    assert details["real"][0]["neval"] == details["imag"][0]["neval"] == 31
    with pytest.raises(TypeError):
        quad(lambda x: 1j * x, 0, 1)


def test_full_output_counts_every_evaluation_and_holds_the_warning():
    sizes = []

    def f(x):
        sizes.append(np.size(x))
        return np.sin(x) / x

    _, _, info = quad(f, 0, INF, (), 1)
    assert info["neval"] == sum(sizes) > 8 * len(sizes)
    assert set(info) == set(scipy.integrate.quad(f, 1, 2, full_output=1)[2])
    assert "divergent" in quad(np.sin, 0, INF, full_output=1)[3]


@pytest.mark.parametrize(
    "func",
    [
        lambda x: math.sin(x) / x,
        lambda x: np.sin(x) / x if x else 1.0,
        lambda x: np.sum(np.sin(x) / x),
        lambda x: np.sin(x) / np.max(x),
        lambda x: np.array([math.sin(x) / x]),
        np.vectorize(lambda x: 0 if x < 1e-3 and x.is_integer() else math.sin(x) / x),
    ],
)
def test_integrands_that_mishandle_arrays(func):
    assert quad(func, 0, INF)[0] == pytest.approx(math.pi / 2, rel=1e-10)


def test_vectorize_with_an_integer_branch_is_not_truncated():
    func = np.vectorize(lambda x: 0 if x < 1 else math.exp(-x))
    assert quad(func, 0, INF)[0] == pytest.approx(1 / math.e, rel=1e-10)


def test_nested_integrals():
    assert quad(lambda y: quad(lambda x: np.exp(-x * y), 0, INF)[0], 1, 2)[0] == pytest.approx(math.log(2))


def test_overflow_where_the_integrand_is_negligible_does_no_harm():
    assert quad(lambda x: x**3 / (math.exp(x) - 1), 0, INF)[0] == pytest.approx(math.pi**4 / 15, rel=1e-10)
    entropy = quad(lambda x: -math.exp(-x) * math.log(math.exp(-x)), 0, INF)[0]
    assert entropy == pytest.approx(1, rel=1e-10)


@pytest.mark.parametrize("kind", [KeyError, ValueError, TypeError, ZeroDivisionError, OverflowError])
def test_the_integrands_own_exception_reaches_the_caller(kind):
    def f(x):
        if np.any(x > 200):
            raise kind("mine")
        return np.exp(-x)

    with pytest.raises(kind, match="mine"):
        quad(f, 0, INF)


@pytest.mark.parametrize("hard", [np.zeros_like, lambda x: np.sign(x - 0.3) - 0.4])
def test_an_integrand_may_refuse_the_probes_beside_an_end(hard):
    def f(x):
        assert np.all(x > 1e-7)
        return 1 + hard(x)

    assert quad(f, 0, 1)[0] == pytest.approx(1, rel=1e-10)


@pytest.mark.parametrize(
    ("func", "a", "b", "kind"),
    [
        (math.log, -1, 1, ValueError),
        (lambda x: 1 / x, -1, 1, ZeroDivisionError),
        (math.exp, 0, INF, OverflowError),
    ],
)
def test_an_arithmetic_fault_that_matters_reaches_the_caller(func, a, b, kind):
    with pytest.raises(kind):
        quad(func, a, b)


def test_values_that_are_not_numbers_give_nan_and_a_warning():
    with pytest.warns(scipy.integrate.IntegrationWarning) as caught:
        value, error = quad(np.sqrt, -1, 1)
    assert math.isnan(value) and error == INF
    assert caught[0].filename == __file__


def test_limit_sets_the_work():
    with pytest.warns(scipy.integrate.IntegrationWarning, match="limit"):
        quad(lambda x: np.cos(500 * x), 0, 1, limit=2)
    value, _ = quad(lambda x: np.sin(x) / x, 0, 4e5, limit=500)
    assert value == pytest.approx(sici(4e5)[0], rel=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 0},
        {"epsabs": 0, "epsrel": 0},
        {"weight": "tan", "wvar": 1},
        {"weight": "cauchy", "wvar": 1},
        {"weight": "alg", "wvar": (-2, 0)},
    ],
)
def test_bad_options_are_refused_as_in_scipy(options):
    for method in (quad, scipy.integrate.quad):
        with pytest.raises(ValueError):
            method(bell, 0, 1, **options)


def test_compiled_integrands_are_passed_to_scipy():
    sine = ctypes.CDLL(ctypes.util.find_library("m")).sin
    sine.restype, sine.argtypes = ctypes.c_double, (ctypes.c_double,)
    assert quad(scipy.LowLevelCallable(sine), 0, math.pi)[0] == pytest.approx(2)
