"""A run that gains nothing says why."""

import pytest

import numsearch
from numsearch.problems.rewrites import Rewrite, rewrites
from numsearch.problems.speedup.causes import causes
from numsearch.programs.code import Code
from numsearch.scorers.speedup.profiles import TimeProfile

SOURCE = """import numpy as np
from scipy import optimize

def f(a, names):
    b = a @ a
    w, v = np.linalg.eig(b)
    fit = optimize.linprog(b[0])
    for name in names:
        with open(name) as file:
            b[0] += half(1)
    return w, v, fit

def half(x):
    return x / 2
"""


def test_each_hot_line_gets_its_cause():
    shares = (([5], 0.4), ([6], 0.25), ([7], 0.2), ([14, 10], 0.1), ([11], 0.05))
    profile = TimeProfile([([(line, line) for line in stack], share) for stack, share in shares])
    library = [rewrite for rewrite in rewrites(SOURCE) if rewrite.family == "replacements"]
    refusals = {9: "line 9: `with` cannot be compiled"}
    product, eig, solver, helper = causes(Code(SOURCE), profile, library, refusals, {})
    assert product.startswith("40% of the time is in `b = a @ a`: it is already in BLAS")
    assert "symmetric solver" in eig and "only if the order of the eigenvalues" in eig
    assert "inside `scipy.optimize.linprog`" in solver
    assert "`with` cannot be compiled" in helper


def test_a_piece_that_gained_nothing_names_what_keeps_its_loop_in_python():
    piece = Rewrite(SOURCE, "half", "`half` is compiled", lines=frozenset({14}))
    profile, refusals = TimeProfile([([(14, 14), (10, 10)], 1.0)]), {9: "line 9: `with` cannot be compiled"}
    (cause,) = causes(Code(SOURCE), profile, [piece], refusals, {piece.change: "it was slower"})
    assert cause.endswith(f"it was slower. The loop around it stays in Python, because of {refusals[9]}.")


def test_the_time_in_an_objects_method_is_not_blamed_on_python():
    source, refusals = (
        "def f(model, x):\n    return model.fit(x)\n",
        {2: "line 2: `model.fit` cannot be compiled"},
    )
    (cause,) = causes(Code(source), TimeProfile([([(2, 2)], 1.0)]), [], refusals, {})
    assert "spent inside `model.fit`" in cause


def test_an_empty_profile_is_a_reason_too():
    assert "No line stands out" in causes(Code(SOURCE), TimeProfile(), [], {}, {})[0]


@pytest.mark.slow
def test_a_rewrite_that_was_tried_in_vain_says_what_came_of_it(write, no_luck):
    text = """
        import numpy as np

        def f(x):
            return np.convolve(x, x)

        def inputs(rng):
            return (np.r_[np.nan, rng.random(3000)],)
        """
    write({"slow.py": text})
    result = numsearch.search("speedup", function="slow.py:f", inputs="slow.py:inputs", iterations=1)
    assert not result.improved
    assert "by FFT was tried, and it was not clearly faster" in " ".join(result.remarks)
