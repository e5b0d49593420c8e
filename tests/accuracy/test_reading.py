"""What is read computes what the function does, and what can't be read is refused with its line."""

import numpy as np
import pytest

from numsearch.core import InputError
from numsearch.problems.accuracy.reading import Reader
from numsearch.scorers.accuracy import driver
from numsearch.scorers.accuracy.expression import Floats
from numsearch.scorers.accuracy.truth import true_values

HEAD = """\
import math
import numpy as np
from scipy import special
from scipy.stats import norm
WEIGHTS = [0.5, 2, 3.25]
half = lambda t: t / 2
def ends(x, *, width=2):
    if x > 1:
        return x, x + width
    return x - width, x
"""
POINTS = np.array([[0.3, 0.6], [1.7, 0.2], [2.5, 2.5], [0.0, 0.9]])


def source(body):
    return HEAD + "def f(x, y):\n" + "".join(f"    {line}\n" for line in body.split("; "))


def read(text):
    reader = Reader(text, "f.py")
    return reader.formula(reader.function("f"))


def function(body):
    exec(source(body), names := {})
    return names["f"]


@pytest.mark.parametrize(
    "body",
    [
        "a, b = ends(x, width=y); return a * b + half(y)",
        "total = 0; for n, w in enumerate(WEIGHTS, 1):;     total += w * x**n; return total",
        "return sum(w * math.cos(k * x) for k, w in zip(range(3), WEIGHTS)) + WEIGHTS[-1]",
        "for k in range(9):;     t = y;     if x > k / 4:;         t = k;     y = t + 1; return y",
        "return np.polyval(WEIGHTS, x) + max([x, y, 1]) + special.logsumexp([x, y])",
        "return (x > 1) - y * (x <= y) + (x or y) + (x and y) + (x - 3) % 2",
        "return norm.cdf(x, loc=y, scale=2) + norm.logpdf(x, y, 3) + norm.logsf(x) + norm.ppf(y / 3, 1, 2)",
        "return norm.pdf(x, y, 2) + norm.sf(x) + norm.logcdf(y) + norm.isf(y / 3) + special.ndtri(y / 4)",
        "return np.sinc(x) + special.exprel(x) + special.entr(x) + special.rel_entr(x, y) + np.ceil(x)",
        "return special.xlog1py(x, y) + special.log_expit(x) + special.factorial(x) + np.heaviside(x, y)",
        "return special.zeta(2, y) + special.gammainc(y, x) + math.hypot(x, y, 2) + math.log(y, 3)",
        "return min(x, np.inf) + max(y, float('-inf')) + np.euler_gamma",
    ],
)
def test_the_formula_is_the_function(body):
    formula, expected = read(source(body)), [function(body)(*row) for row in POINTS.tolist()]
    np.testing.assert_allclose(true_values(formula, "xy", POINTS), expected, rtol=1e-13)
    np.testing.assert_allclose(Floats(dict(zip("xy", POINTS.T, strict=True)))[formula], expected, rtol=1e-13)


def test_an_array_may_be_filled_through_masks():
    body = "out = np.empty_like(x); low = x < 1; out[low] = x[low] * y[low]; out[~low] = 2; return out"
    assert true_values(read(source(body)), "xy", POINTS).tolist() == function(body)(*POINTS.T).tolist()


@pytest.mark.parametrize("check", ["assert x < 2", "if np.any(x >= 2):;     raise ValueError('too large')"])
def test_there_is_no_true_value_where_the_function_raises(check):
    values = true_values(read(source(f"{check}; return x + y")), "xy", POINTS)
    assert np.isnan(values).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return x, y", "line 11: .* returns several numbers"),
        ("return x / np.sum(x)", "line 12: `np.sum"),
        ("return x / np.max(x)", "line 12: `np.max"),
        ("return WEIGHTS * x", "line 12: .* single floats"),
        ("return WEIGHTS[x]", "line 12"),
        ("return np.asarray(x, dtype=np.float32) + y", "line 12: .* not in float64"),
        ("return math.remainder(x, y)", "line 12"),
        ("if np.any(x > 1):;     return y; return x", "line 12"),
        ("z = x; z[x > 1] = 0; return x", "line 13"),
        ("for _ in range(40):;     x = x * x + x; return x", "limit of 300"),
        ("if x > 1:;     return y", "no `return`"),
    ],
)
def test_a_refusal_names_its_line(body, message):
    with pytest.raises(InputError, match=message):
        read(source(body))


def test_a_decorator_that_may_change_the_value_is_refused():
    assert read("import numpy as np\n@np.vectorize\ndef f(x):\n    return x + 1\n").variables
    with pytest.raises(InputError, match="line 2: `in_degrees` is a decorator"):
        read("from units import in_degrees\n@in_degrees\ndef f(x):\n    return x + 1\n")


@pytest.mark.parametrize("body", ["return x * np.sum([x, y])", "assert x >= 0 and y > 0; return x * (x + y)"])
def test_an_original_that_was_written_for_floats_is_judged_on_floats(body):
    program = type("Program", (), {"f": staticmethod(function(body))})
    assert driver.values(program, "f", POINTS, True)[0].tolist() == [x * (x + y) for x, y in POINTS]
