"""The parser, the printer and the bridge to sympy."""

import random
import tracemalloc

import numpy as np
import pytest
import sympy

from numsearch.scorers.symreg.symbolic import spelled, to_sympy
from numsearch.seeds.symreg.expression import FUNCTIONS, evaluate, fitted_count
from numsearch.seeds.symreg.fitting import Target
from numsearch.seeds.symreg.merit import length
from numsearch.seeds.symreg.parsing import FormulaError, parse
from numsearch.seeds.symreg.printing import text_of

X = np.random.default_rng(0).uniform(-2, 3, (40, 2))
SCOPE = {"x0": X[:, 0], "x1": X[:, 1], "pi": np.pi, "sqrt": np.sqrt, **FUNCTIONS}


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(["x0", "x1", "x0", "x1", "pi", "2", "3", "0.75", "1.0"])
    a, b = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    function, exponent = rng.choice(["sqrt", *FUNCTIONS]), rng.choice(["2", "-1", "(1/3)", "1.5", "-2", "x1"])
    return rng.choice(
        [*(f"({a} {op} {b})" for op in "+-*/"), f"{function}({a})", f"({a})**{exponent}", f"(-{a})"]
    )


def test_a_formula_has_the_values_that_python_gives_it_and_survives_printing():
    rng, compared = random.Random(0), 0
    for _ in range(1500):
        text = random_formula(rng, rng.randrange(1, 5))
        try:
            with np.errstate(all="ignore"):
                expected = eval(text, dict(SCOPE)) + np.zeros(len(X))
        except ZeroDivisionError:
            continue
        sound = np.isfinite(expected) & (np.abs(expected) < 1e4)
        if np.iscomplexobj(expected) or not sound.any():
            continue
        formula = parse(text, 2)
        for form in (formula, parse(text_of(formula), 2)):
            values = evaluate(form, X)
            known = sound & np.isfinite(values)
            assert np.isclose(values, expected, 1e-6, 1e-7)[known].sum() >= 0.9 * known.sum(), text
        compared += known.sum() == sound.sum()
    assert compared > 1100


def test_any_text_gives_a_formula_or_a_refusal_in_little_memory():
    rng, refused = random.Random(1), 0
    pieces = [
        *"()[]{}+-*/^,.:=@'\"\\\n\0 #%",
        "**",
        "x9",
        "9**9**9",
        "1e999",
        "10**400",
        "0",
        "1/0",
        "lambda",
        "1j",
    ]
    pieces += ["Symbol(", "__import__('os')", "True", "c0", "\ud800", "\N{GREEK SMALL LETTER PI}", "9" * 300]
    tracemalloc.start()
    for _ in range(3000):
        text = random_formula(rng, rng.randrange(4))
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(text) + 1)
            text = (
                text[:at] + rng.choice(pieces) * rng.choice([1, 1, 1, 2, 300]) + text[at + rng.randrange(2) :]
            )
        try:
            formula = parse(text, 2)
        except FormulaError:
            refused += 1
        else:
            assert evaluate(formula, X).shape == (len(X),) and length(formula, 1.0) >= 0 and text_of(formula)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 1000 < refused < 3000 and peak < 50e6


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "x0.__class__",
        "open('f')",
        "x0 ^ 2",
        "x2",
        "9**9**9**9",
        "1e999*x0",
        "sin(" * 40 + "x0" + ")" * 40,
        "-" * 5000 + "x0",
        "x0+" * 4000 + "x0",
    ],
    ids=lambda text: text[:20],
)
def test_refusals(text):
    with pytest.raises(FormulaError):
        parse(text, 2)


@pytest.mark.parametrize(
    "text",
    ["x1*min(x0, 2.5)", "max(x0, x1)", "3*max(x0 - 1.5, 0)", "min(x0, x1) + 1", "exp(-(x0 - 1.5)**2/40.0)"],
)
def test_kinks_and_widths_print_as_they_were_typed(text):
    formula, symbols = parse(text, 2), sympy.symbols("x0 x1")
    assert text_of(formula) == text
    expected = eval(text, {**SCOPE, "min": np.minimum, "max": np.maximum})
    assert evaluate(formula, X) == pytest.approx(expected)
    assert eval(text_of(formula, prefix="np."), {**SCOPE, "np": np}) == pytest.approx(expected)
    for form in (to_sympy(formula, symbols), sympy.sympify(text)):
        assert float(form.subs(dict(zip(symbols, X[0], strict=True)))) == pytest.approx(expected[0])


def test_decimals_are_fitted_and_whole_numbers_are_exact():
    assert fitted_count(parse("2.0*x0**1.5 + pi*x1**(3/2)/4", 2)) == 2


@pytest.mark.parametrize(
    "name", ["lambda", "E", "gamma", "I", "pi", "sin", "len", "x 1 (m/s)", "время", "a'\"\\"]
)
def test_any_column_name_reaches_sympy_as_a_symbol(name):
    formula = parse("pi*sin(x0)*abs(x1)**(1/3) + x0**x1", 2)
    text = text_of(formula, [spelled(name), spelled("v")])
    assert sympy.sympify(text) == to_sympy(formula, [sympy.Symbol(name), sympy.Symbol("v")])
    assert text_of(parse(text, 0, [name, "v"])) == text_of(formula)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_compiled_values_and_slopes_match_numpy(name):
    rows = np.random.default_rng(1).uniform(1.2, 1.5, (9, 2))
    formula = parse(f"1.5*x1**0.7*{name}({1.1 if name == 'acosh' else 0.4}*x0**1.2)**2 + x0/(x1 + 0.5)", 2)
    tangent = Target(rows, np.zeros(9), np.ones(9)).tangent(formula, centred=False)
    assert tangent.values[-1] == pytest.approx(evaluate(formula, rows))
    tape = tangent.tape
    for slopes, link in zip(tangent.jacobian, np.flatnonzero(tape.free), strict=True):
        step = 1e-6 * (np.arange(len(tape.free)) == link)
        up, down = (evaluate(tape.rebuilt(tape.with_weights(tape.weights + s)), rows) for s in (step, -step))
        assert slopes == pytest.approx((up - down) / 2e-6, rel=1e-5)
