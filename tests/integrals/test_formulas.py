import math
import random
import tracemalloc

import numpy as np
import pytest

from numsearch.core import InputError
from numsearch.problems.integrals.formulas import constant, parse
from numsearch.scorers.integrals.driver import OPERATIONS, function_of


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2 + 2^-1", -3.5),
        ("2**3**2 / x", 256),
        ("np.exp(-x) * math.pi", math.pi / math.e**2),
        (" Sin(X)\N{MINUS SIGN}\N{GREEK SMALL LETTER PI}\n", math.sin(2) - math.pi),
        ("x\N{SUPERSCRIPT TWO} + x\N{SUPERSCRIPT MINUS}\N{SUPERSCRIPT ONE}", 4.5),
        ("scipy.special.jv(0, x)", 0.2238907791412357),
        ("ln(e) + arctan(1) + 7 % x", 2 + math.pi / 4),
        ("3", 3),
    ],
)
def test_formulas_mean_what_a_scientist_means(text, value):
    function = function_of(parse(text))
    assert function(2.0) == pytest.approx(value)
    assert function(np.full((2, 3), 2.0)) == pytest.approx(np.full((2, 3), value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2x", "with \\*"),
        ("sinn(x)", "Did you mean 'sin'"),
        ("sin(t)", "The variable is x"),
        ("besselj(x)", "takes 2 arguments"),
        ("0,5*x", "point for decimals"),
        ("__import__('os')", "Unknown function"),
        ("x.real", "only real numbers"),
        ("x; x", "not a formula"),
        ("x # + 1", "not a formula"),
        ("", "not a formula"),
        ("1j*x", "only real numbers"),
        ("9" * 400, "too large"),
        ("-" * 200 + "x", "nested"),
        ("x+" * 600 + "x", "characters"),
    ],
)
def test_what_is_not_mathematics_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


def test_a_tower_of_powers_overflows_at_once():
    assert constant("9**9**9**9") == math.inf


def grammatical(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["x", "pi", "0", "2", "0.5", "1e300", "1e-300", "inf"])
    name, (count, _) = rng.choice(list(OPERATIONS.items()))
    operands = [grammatical(rng, depth - 1) for _ in range(count)]
    return f"{name}({', '.join(operands)})" if name.isidentifier() else f"({name.join(operands)})"


def mangled(rng, text):
    scraps = [
        *"()[]{}+-*/^.,;:=<>!@#$%&'\"\\_ \t\n\0ejx0\ud800\u2212\xb2",
        "lambda",
        " if ",
        " for ",
        "f'{x}'",
    ]
    for _ in range(rng.randint(0, 4)):
        start = rng.randint(0, len(text))
        scrap = rng.choice(scraps) * rng.choice([1, 1, 1, 2, 150, 900, 100_000])
        text = text[:start] + scrap + text[start + rng.randint(0, 3) :]
    return text


def test_fuzzed_text_gives_a_function_or_a_clear_refusal_within_caps():
    rng, parsed, refused = random.Random(0), 0, 0
    tracemalloc.start()
    try:
        for _ in range(3000):
            text = mangled(rng, grammatical(rng, 4))
            try:
                terms = parse(text)
            except InputError as error:
                refused += 1
                assert 20 < len(str(error)) < 1000
            else:
                parsed += 1
                with np.errstate(all="ignore"):
                    assert function_of(terms)(np.array([0.0, 0.7, -3.0])).shape == (3,)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    assert min(parsed, refused) > 400
