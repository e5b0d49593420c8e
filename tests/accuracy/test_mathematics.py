"""Every rewrite is the same mathematics, and the arithmetic behind them is right."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
from scipy import special

from numsearch.problems.accuracy.algebra import factored
from numsearch.problems.accuracy.compensation import compensated
from numsearch.problems.accuracy.identities import equivalents
from numsearch.problems.accuracy.pairing import paired
from numsearch.problems.accuracy.reading import Reader
from numsearch.problems.accuracy.series import expansions
from numsearch.problems.accuracy.writing import text_of
from numsearch.scorers.accuracy.diagnosis import condition_bits, culprits
from numsearch.scorers.accuracy.expression import FUNCTIONS, Floats, call, variable
from numsearch.scorers.accuracy.truth import Balls, bits_lost, true_values
from numsearch.seeds.accuracy.pairs import Pair, in_blocks, pair_exp, pair_float
from numsearch.seeds.accuracy.rounding import product_error, sum_error
from numsearch.seeds.accuracy.unbounded import Unbounded, without_overflow

RNG = np.random.default_rng(0)
POINTS = RNG.choice((-1, 1), (14, 2)) * 10 ** RNG.uniform(-2, 0.7, (14, 2))
DIFFERENCES = "sqrt cbrt exp expm1 log log1p sin cos tan sinh cosh tanh arctan erf erfc expit gammaln"
FORMULAS = [
    *(f"{name}(x + y) - {name}(x)" for name in DIFFERENCES.split()),
    *(f"{name}(x * y) - 1" for name in ["cos", "cosh", "exp", "sqrt", "cbrt", "erf", "tanh", "expit"]),
    *(f"log({name}(x))" for name in ["gamma", "erfc", "cosh", "sinh", "expm1", "expit"]),
    *["(x + 1) ** y - x**y", "x**y - x", "y**x - y ** (x + 1)", "(x + y) ** 2 - x**2", "(1 + x) ** y - 1"],
    *["1 - sin(x) ** 2", "x * y - 1", "hypot(x, y) - x", "hypot(x, y) - hypot(x, 1)", "sqrt(x * x + y) - x"],
    *["x / (x + 1) - y / (y + 1)", "x * exp(y) - x", "(x + 1) * log(x + 1) - x * log(x)", "log(x + 1) - y"],
    *[
        "arctan(x) - pi / 2",
        "exp(x) - y",
        "log(exp(x) + exp(y))",
        "log1p(exp(x))",
        "log(x / y)",
        "sqrt(x * y)",
    ],
    *[
        "sqrt(x * x + y * y + 1)",
        "(x + 1) ** -0.5",
        "arccos(cos(x) * cos(y))",
        "arccosh(1 + x * x)",
        "cos(x - y)",
    ],
    *["erfinv(1 - x)", "gamma(x + y) / gamma(x)", "x**y * exp(-x) / gamma(y)", "exp(x) / (exp(x) + exp(y))"],
    *[
        "erfc(x * y)",
        "expit(x * y)",
        "i1(x) / i0(x)",
        "log(k0(x))",
        "gamma(x) * gamma(y) / gamma(x + y)",
        "(x + 3) % 3",
        "erfc(x) / erfc(x + y)",
    ],
    *["log(x + sqrt(x * x + 1))", "(1 - cos(x)) / sin(x)", "exp(2 * x) - 2 * exp(x) + 1"],
    *["sinh(x) / cosh(x + y)", "exp(x) / (1 - exp(x)) ** 2", "expm1(x + y) / (exp(x) - 1) / (y + exp(y))"],
]


def formula(text):
    imports = "from numpy import *\nfrom scipy.special import *\n"
    reader = Reader(f"{imports}def f(x, y):\n    return {text}\n", "f.py")
    return reader.formula(reader.function("f"))


def truth(expression, points=POINTS):
    return true_values(expression, ["x", "y"], points)


@pytest.mark.parametrize("text", FORMULAS)
def test_a_rewrite_never_gives_another_number(text):
    original = formula(text)
    expected, forms = truth(original), [form for form, _ in equivalents(original)]
    assert forms
    for form in filter(None, (*forms, compensated(original))):
        values = truth(form)
        both = np.isfinite(values) & np.isfinite(expected)
        assert bits_lost(values[both], expected[both]).max(initial=0) <= 1, text_of(form)


@pytest.mark.parametrize(
    "text", ["(x - sin(x)) / (x - tan(x))", "sqrt(x * x + 1) - x", "erf(x * y) - x * y", "sqrt(1 - cos(x))"]
)
def test_a_series_holds_on_its_stated_range(text):
    original, x = formula(text), np.geomspace(1e-6, 1e6, 25)
    points = np.column_stack([[*x, *-x], np.ones(50)])
    expected, found = truth(original, points), expansions(original)
    assert found
    for form, _ in found:
        assert bits_lost(truth(form, points), expected).max() <= 2, text_of(form)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x**2 - 2 * x * y + y**2", "(x - y) ** 2"),
        ("1 / x - 1 / (x + 1)", "1 / (x * (x + 1))"),
        ("x / ((x + y) - y - x)", "x / (x + y - y - x)"),
        ("((x + y + sin(x) + 1) ** 8) ** 8", "((x + y + np.sin(x) + 1) ** 8) ** 8"),
    ],
)
def test_factoring_gives_lowest_terms_or_leaves_what_it_cannot_do(text, expected):
    assert text_of(factored(formula(text))) == expected


def test_compensation_recovers_what_roundings_lost():
    original, columns = (
        formula("exp(-x * x / 0.3) * sqrt(y)"),
        {"x": np.linspace(5, 14, 50), "y": np.ones(50)},
    )
    expected, floats = truth(original, np.column_stack(list(columns.values()))), Floats(columns)
    assert (
        bits_lost(floats[compensated(original)], expected).max()
        <= 2
        < bits_lost(floats[original], expected).mean()
    )


def test_rounding_errors_are_exact():
    for a, b in (POINTS * [1e7, 1]).tolist():
        assert Fraction(a + b) + Fraction(sum_error(a, b)) == Fraction(a) + Fraction(b)
        assert Fraction(a * b) + Fraction(product_error(a, b)) == Fraction(a) * Fraction(b)


@pytest.mark.parametrize(
    "name", [name for name, (_, function) in FUNCTIONS.items() if hasattr(function, "nin")]
)
def test_balls_and_unbounded_numbers_agree_with_each_function(name):
    applied = call(name, *map(variable, "xy"[: FUNCTIONS[name][1].nin]))
    plain = Floats(dict(zip("xy", POINTS.T, strict=True)))[applied]
    np.testing.assert_allclose(truth(applied), plain, rtol=1e-12)
    unbounded = Floats(dict(zip("xy", map(Unbounded, POINTS.T), strict=True)))[applied]
    np.testing.assert_allclose(unbounded.value, plain, rtol=3e-16)


@pytest.mark.parametrize(
    "text",
    [
        *["sqrt(x * x + y * y)", "cbrt(x**3 * y)", "log(x * x * y)", "log1p(x * x)", "sin(y / x) * x"],
        *[
            "exp(800 + y) / x",
            "x * exp(y - 800)",
            "sinh(y - 800) / x",
            "(x * x) ** 2 / x**3",
            "arctan2(x * x, x * x * y)",
            "(x * x) ** 0.7 / x",
            "erf(y / x / x) * x",
            "arcsinh(x * x)",
        ],
    ],
)
def test_no_step_overflows_with_unbounded_numbers(text):
    expression, point = formula(text), np.array([[3e250, 0.25], [7e200, 2.0**-70]])

    @without_overflow
    def function(x, y):
        return eval(text_of(expression), {"np": np, "special": special, "x": x, "y": y})

    with np.errstate(all="ignore"):
        assert bits_lost(function(*point.T), truth(expression, point)).max() <= 2


def test_the_truth_is_that_of_exact_arithmetic():
    with mpmath.workprec(4000):
        x = mpmath.mpf(1e-300)
        expected = float((x - mpmath.sin(x)) / x**3)
    assert truth(formula("(x - sin(x)) / x**3"), np.array([[1e-300, 0.0]])) == expected
    assert np.isnan(truth(formula("sqrt(x) / y"), np.array([[-1.0, 1.0], [1.0, 0.0]]))).all()
    assert bits_lost([1.0, np.nextafter(1, 2), np.nan, -5e-324], [1.0, 1.0, 1.0, 1e-323]).tolist() == [
        0,
        1,
        64,
        2,
    ]


def test_the_culprit_is_named_and_told_from_ill_conditioning():
    versine = formula("(1 - cos(x)) / x**2")
    found = culprits(versine, [Balls({"x": 1e-9}, 256)])
    assert [(text_of(part), why) for part, why in found] == [("1 - np.cos(x)", "cancels")]
    assert (
        condition_bits(versine, {"x": 1e-9}) < 1 and condition_bits(formula("log(x)"), {"x": 1 + 2**-30}) > 29
    )


def test_a_function_that_is_inexact_itself_is_not_said_to_magnify():
    found = culprits(formula("j0(x)"), [Balls({"x": 2.404825557695773}, 256)])
    assert [why for _, why in found] == ["is itself computed inexactly"]


def test_a_formula_in_pairs_is_the_same_in_blocks():
    x, whole = np.linspace(-3, 3, 30_000).reshape(3, -1), lambda x: pair_float(pair_exp(Pair(x)) - 1)
    np.testing.assert_array_equal(in_blocks(whole)(x), whole(x))


def random_formula(rng, depth):
    if not depth:
        return str(rng.choice(["x", "x", "y", "1", "2", "0.5", "6.6e-34", "3e8", "1e200"]))
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.integers(depth))
    name = rng.choice(DIFFERENCES.split())
    return rng.choice([f"({a} {op} {b})" for op in ("+", "-", "*", "/", "**")] + [f"{name}({a})"] * 3)


@pytest.mark.parametrize("seed", range(12))
def test_any_formula_with_constants_of_any_size_can_be_rewritten(seed):
    rng = np.random.default_rng(seed)
    original = formula(f"exp(1e30 * x) - 1 + {random_formula(rng, 3)}")
    for part in (part for part in original.parts if part.args and part.variables):
        for form, _ in (*equivalents(part), *expansions(part)):
            assert np.shape(Floats({"x": POINTS[:, 0], "y": POINTS[:, 1]})[form]) in ((), (len(POINTS),))


PAIRED = (
    "sqrt cbrt exp expm1 log log1p sin cos tan sinh cosh tanh arctan arcsin arccos arcsinh arccosh arctanh"
)


@pytest.mark.parametrize(
    "text",
    [
        *(f"{name}(x * y)" for name in f"{PAIRED} erf erfc erfcx erfinv log_ndtr expit abs i0 i1".split()),
        *["gamma(abs(x * y) * 9)", "gammaln(abs(x * y) * 30)", "erfc(20 * x / (1 + abs(x)))", "sin(1e6 * x)"],
        *["abs(x) ** y", "x**-3 + y**5", "hypot(x, y)", "logaddexp(x, y)", "arctan2(x, y)", "pi * x / 3"],
        *[
            "where(x > 0, 1 / 3, 2 - y)",
            "digamma(abs(x * y) * 30)",
            "erfcx(abs(x) * 300)",
            "erfcinv(exp(-9 * x * x))",
        ],
        *[
            "expm1(x * 1e-4)",
            "log1p(x * 1e-9)",
            "log1p(exp(-2 * abs(x)) - 1)",
            "tan(x * 1e-4)",
            "exp(90 * x)",
            "i1e(x * 40)",
            "(x / 3) % y",
            "where(x > 9, inf, x / 3)",
        ],
    ],
)
def test_pairs_keep_about_twice_the_digits(text):
    exact = formula(text)
    kept = paired(exact).args[0]
    values, right = Floats({"x": POINTS[:, 0], "y": POINTS[:, 1]})[kept], truth(exact)
    assert np.isfinite(right).any()
    for (x, y), high, low in np.array([*zip(POINTS, values.high, values.low, strict=True)], object)[
        np.isfinite(right)
    ]:
        error = call("abs", call("-", call("-", exact, high), low) / high)
        assert Balls({"x": x, "y": y}, 400)[error] < 2.0**-80


@pytest.mark.parametrize(
    "name", f"{PAIRED} erfc erfcx erfinv erfcinv log_ndtr gamma gammaln digamma expit i0 i1e j0".split()
)
def test_pairs_agree_with_floats_at_the_ends_of_the_range(name):
    x = np.array([0, 1e-200, -1e-30, 1, -1, 700, -700, 800, -800, 1e100, -1e100, np.nan])
    floats, plain = Floats({"x": x}), call(name, variable("x"))
    np.testing.assert_allclose(floats[paired(plain)], floats[plain], rtol=1e-14)
