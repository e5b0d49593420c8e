"""A run that gains nothing says why."""

from numsearch.problems.rewrites import rewrites
from numsearch.problems.speedup.causes import causes
from numsearch.scorers.speedup.profiles import TimeProfile

SOURCE = """import numpy as np
from scipy import optimize

def f(a, names):
    b = a @ a
    w, v = np.linalg.eig(b)
    fit = optimize.linprog(b[0])
    for name in names:
        with open(name) as file:
            b[0] += 1
    return w, v, fit
"""


def test_each_hot_line_gets_its_cause():
    profile = TimeProfile(
        [([(line, line)], share) for line, share in ((5, 0.4), (6, 0.3), (7, 0.2), (10, 0.09), (11, 0.01))]
    )
    library = [rewrite for rewrite in rewrites(SOURCE) if rewrite.family == "replacements"]
    product, eig, solver, loop = causes(SOURCE, profile, library, {9: "line 9: `with` cannot be compiled"})
    assert product.startswith("40% of the time is in `b = a @ a`: it is already in BLAS")
    assert "symmetric solver" in eig and "only if the order of the eigenvalues" in eig
    assert "inside `scipy.optimize.linprog`" in solver
    assert "`with` cannot be compiled" in loop
