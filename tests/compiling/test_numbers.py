"""Each operation on single numbers gives Python's value, type or error, also at the edges."""

import numpy as np
import pytest

from numsearch.seeds.compiled.elementary import exponential
from tests.compiling.harness import ODD_FLOATS, ODD_INTEGERS, check_each, pick

pytestmark = pytest.mark.slow
MATH = (
    "sqrt exp expm1 log log2 log10 log1p sin cos tan sinh cosh tanh asin acos atan asinh atanh fabs erf erfc"
)
NUMPY = "sqrt exp expm1 log log2 log10 log1p sin tan tanh arcsin arctan floor ceil rint trunc sign abs"
NUMPY += " square cbrt sinc reciprocal nan_to_num angle"


def floats(rng):
    return rng.uniform(0.1, 0.9), rng.uniform(1.1, 3)


def odd_floats(rng):
    return tuple(pick(rng, [*ODD_FLOATS, rng.normal(), 100 * rng.normal()]) for _ in range(2))


def integers(rng):
    return int(rng.integers(2**25, 2**26)), int(rng.integers(1, 3))


def odd_integers(rng):
    return tuple(pick(rng, [*ODD_INTEGERS, int(rng.integers(-9, 9))]) for _ in range(2))


def as_type(kind, draw):
    return lambda rng: tuple(np.array(draw(rng)).astype(kind))


def test_pythons_floats():
    bodies = [f"a {sign} b" for sign in ("+", "-", "*", "/", "//", "%", "**")]
    bodies += [f"math.{name}(a)" for name in (*MATH.split(), "gamma", "lgamma", "degrees")]
    bodies += [f"math.{name}(a, b)" for name in ("atan2", "hypot", "copysign", "pow", "fmod", "log")]
    bodies += [
        "a**2",
        "a**-1",
        "a**0.5",
        "a**-0.5",
        "a**2.5",
        "-a",
        "abs(a)",
        "max(a, b)",
        "min(a, b, 0.5)",
        "a and b",
        "a or b",
    ]
    bodies += ["a if a < b <= 2 else b", "divmod(a, b)[1]", "float(int(a))", "float(round(a))", "round(a, 2)"]
    bodies += ["round(a * b, 6)", "math.fsum([a, b, -a])", "sum([a, b, -a], 0.0)", "float(math.floor(a))"]
    bodies += ["float(math.isclose(a, b))", "math.dist((a, b), (1.0, 2.0))", "math.hypot(a, b, 1.0)"]
    bodies += ["float(math.hypot(round(a, 1) * 3, round(a, 1) * 4) < round(a, 1) * 5)"]
    bodies += ["abs(cmath.exp(complex(a, b)))", "(complex(a, b) / complex(b, 1)).real"]
    check_each("a, b", bodies, floats, odd_floats)


def test_numpys_floats():
    bodies = [f"a {sign} b" for sign in ("/", "//", "%", "**")] + [f"np.{name}(a)" for name in NUMPY.split()]
    bodies += [
        f"np.{name}(a, b)" for name in ("maximum", "minimum", "hypot", "arctan2", "logaddexp", "power")
    ]
    bodies += [f"special.{name}(a)" for name in ("erf", "erfc", "gamma", "gammaln", "expit", "ndtr")]
    bodies += [
        "special.j0(a)",
        "special.kv(2, b)",
        "special.gammainc(a, b)",
        "stats.norm.ppf(a)",
        "np.fmax(a, b)",
        "a**0.5 * a**1.5",
        "a**-0.5",
    ]
    bodies += ["np.float64(round(max(0.25, a), 1))", "np.float64(round(max(0.0, a), 1))"]
    bodies += ["np.round(a, 2)", "np.clip(a, 0.2, b)", "max(a, b)", "round(a, 1)", "stats.norm.cdf(a)"]
    bodies += ["stats.norm.pdf(a, 0.5, b)", "np.interp(a, [0.0, 0.5, 2.5], [1.0, b, 0.0])"]
    check_each("a, b", bodies, as_type(float, floats), as_type(float, odd_floats))


def test_the_exponential_of_an_array_is_within_two_roundings():
    x = np.array(
        [*ODD_FLOATS, 709.78, 709.79, -745.1, -745.2, *np.random.default_rng(0).uniform(-750, 715, 5000)]
    )
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(list(map(exponential, x)), np.exp(x), rtol=4.5e-16, atol=5e-324)


def test_pythons_integers_never_overflow():
    bodies = [f"a {sign} b" for sign in ("+", "-", "*", "//", "%", "&", "|", "^", ">>")]
    bodies += [
        "a << b % 70",
        "a ** (b % 5)",
        "-a",
        "~a",
        "abs(a)",
        "max(a, b)",
        "math.gcd(a, b)",
        "int(a / b)",
    ]
    bodies += ["sum([a, b, a])", "int(a < b + 0.5)", "int(a == float(a))", "round(a)", "(a > b) + (a > 0)"]
    bodies += ["math.factorial(b % 25)", "math.comb(a % 70, b % 40)"]

    def draw(rng):
        return integers(rng)[0], integers(rng)[1]

    check_each("a, b", bodies, draw, odd_integers, 120)


@pytest.mark.parametrize("kind", [np.int64, np.int32, np.uint8])
def test_numpys_integers_wrap_as_they_do(kind):
    bodies = [f"a {sign} b" for sign in ("+", "-", "*", "//", "%", "&", "^")]
    bodies += ["a + 100", "a * 3", "-a", "~a", "abs(a)", "np.maximum(a, b)", "a >> 1", "a**2"]
    check_each("a, b", bodies, as_type(kind, lambda rng: rng.integers(1, 9, 2)), as_type(kind, odd_integers))
