"""The rewrites match code however it is spelt, keep its meaning, and leave alone what they must."""

import copy
from textwrap import dedent

import numpy as np
import pytest

from benchmarks.rewrites import cases, load
from numsearch.problems.rewrites import LIBRARY, rewrites
from numsearch.programs.code import Code
from numsearch.programs.linking import inline
from tests.rewrites.sameness import assert_same

CASES = {name: (source, make) for kind in ("convolutions", "algebra") for name, source, make in cases(kind)}
MATRIX = np.random.default_rng(0).normal(size=(6, 6))


def matching(source, words):
    return [
        rewrite for rewrite in rewrites(dedent(source)) if words in rewrite.change and not rewrite.assumes
    ]


def assert_agrees(source, changed, *args, name="f"):
    got, expected = (getattr(load(text), name)(*copy.deepcopy(args)) for text in (changed, dedent(source)))
    assert_same(got, expected, 1e-8)


@pytest.mark.parametrize("name", CASES)
def test_rewrites_are_programs_with_distinct_keys_that_compose(name):
    source = CASES[name][0]
    for _ in range(3):
        found = list(rewrites(source))
        assert len({rewrite.key for rewrite in found}) == len(found)
        for rewrite in found:
            modules = {getattr(node, "module", "") or "" for node in Code(rewrite.source).tree.body}
            assert {module for module in modules if module.startswith("numsearch")} <= set(LIBRARY)
        source = found[0].source if found else source
    assert source != CASES[name][0]


@pytest.mark.parametrize("name", CASES)
def test_the_best_rewrite_keeps_the_answer(name):
    source, make = CASES[name]
    assert_agrees(source, next(rewrites(source)).source, *make(np.random.default_rng(1)), name=name)


@pytest.mark.parametrize("name", ["leverage"])
def test_an_export_stands_alone(name):
    source, make = CASES[name]
    exported = inline(next(rewrites(source)).source)
    assert "numsearch" not in exported
    assert_agrees(source, exported, *make(np.random.default_rng(1)), name=name)


@pytest.mark.parametrize(
    ("header", "call"),
    [
        ("import scipy.signal", "scipy.signal.convolve2d"),
        ("import scipy as sp", "sp.signal.convolve2d"),
        ("from scipy import signal as s", "s.convolve2d"),
        ("from scipy.signal import convolve2d as c, welch", "c"),
        ("from scipy.signal import *", "convolve2d"),
    ],
)
def test_any_import_is_followed_and_comments_survive(header, call):
    (rewrite,) = rewrites(
        f'"""Blur."""\n{header}\n\n\ndef f(a, b):\n    å = "é"; return {call}(a,   b)  # why\n'
    )
    assert rewrite.source.startswith('"""Blur."""\n')
    assert rewrite.source.endswith('å = "é"; return fft_convolve2d(a,   b)  # why\n')


@pytest.mark.parametrize(
    "source",
    [
        "def broken(:",
        "",
        "from scipy.signal import convolve2d\ndef f(a, convolve2d):\n    return convolve2d(a, a)",
        "from mine import convolve2d\ndef f(a):\n    return convolve2d(a, a)",
        "import numpy as np\ndef f(a):\n    b = np.array(a)\n    b[0] = 1\n    return b.sum()",
        "import numpy as np\ndef f(a):\n    b = a.copy()\n    return b",
        "import numpy as np\ndef f(a):\n    b = a.copy()\n    a += 1\n    return a - b",
        "import numpy as np\ndef f(a, b):\n    c = np.linalg.inv(a)\n    return c @ b, c",
        "def f(a):\n    for x in a:\n        yield x",
        "def f(a):\n    v = a[1:]\n    b = a.copy()\n    v[0] = 1\n    return b.sum()",
        "def f(a, out):\n    b = a.copy()\n    out[0] = 1\n    return b.sum()",
        "def f(a, g):\n    b = a.copy()\n    g()\n    return b.sum()",
        "def f(a):\n    b = a.copy()\n    c = [b]\n    c[0][0] = 1\n    return a.sum()",
        "import numpy as np\ndef f(a):\n    b = a.copy()\n    np.exp(a, a)\n    return b.sum()",
        "import numpy as np\ndef f(a):\n    return np.diag(a.copy())",
        "import numpy as np\ndef f(a):\n    b = a.copy()\n    np.clip(b, 0, 1, b)\n    return b.sum()",
        "from scipy.ndimage import sobel\ndef f(a):\n    sobel(a, output=a.copy())",
        "from scipy.optimize import fmin\ndef g(x, b):\n    b += x\ndef f(a):\n    fmin(g, 1, (a.copy(),))",
    ],
)
def test_what_must_be_left_alone(source):
    assert [rewrite for rewrite in rewrites(source) if not rewrite.assumes] == []


@pytest.mark.parametrize("other", ["a", "1.5", "a[0]", "a.T @ a"])
@pytest.mark.parametrize(("result", "partial"), [("np.diag(c), c.trace()", True), ("np.diag(c), c", False)])
def test_the_diagonal_of_a_sum(other, result, partial):
    source = (
        f"import numpy as np\ndef f(a):\n    c = {other} - a @ np.linalg.inv(a.T) @ a\n    return {result}"
    )
    rewrite = matching(source, "products")[0]
    assert ("only the diagonal" in rewrite.change) == partial
    assert_agrees(source, rewrite.source, MATRIX)


def test_a_product_is_not_put_off_past_a_change_to_its_factor():
    source = """
        def f(a, b, v):
            c = a @ b @ a
            a[0] = 0
            return c @ v
    """
    (rewrite,) = matching(source, "products")
    assert_agrees(source, rewrite.source, MATRIX, MATRIX.T.copy(), MATRIX[0].copy())


@pytest.mark.parametrize(
    ("step", "hoisted"),
    [("pass", 1), ("a[0, 0] += 1", 0), ("a = a + 1", 0), ("g(a)", 0), ("b[0] += 1", 0), ("c[0] = 1", 1)],
)
def test_only_a_constant_matrix_is_hoisted(step, hoisted):
    source = f"""
        import numpy as np
        def f(a, v):
            b = a.T
            c = np.zeros(3)
            for _ in range(3):
                v = np.linalg.solve(a, v)
                {step}
            return v
    """
    found = matching(source, "for the whole loop")
    assert len(found) == hoisted
    for rewrite in found:
        assert_agrees(source, rewrite.source, MATRIX, MATRIX[0])


@pytest.mark.parametrize(
    "body",
    [
        "_, s, _ = np.linalg.svd(a,); return s",
        "return np.linalg.eigh(a)[0]",
        "q, r = np.linalg.qr(a); return r",
    ],
)
def test_unused_outputs(body):
    source = f"import numpy as np\ndef f(a):\n    {body}\n"
    (rewrite,) = matching(source, "unused outputs")
    assert_agrees(source, rewrite.source, MATRIX)


@pytest.mark.parametrize("value", ["np.linalg.inv(A)", "np.linalg.inv(A) @ A"])
def test_an_inverse_fails_where_it_did(value):
    source = f"""import numpy as np
def f(A, b):
    try:
        inverse = {value}
    except np.linalg.LinAlgError:
        return None
    return inverse @ b
"""
    assert_agrees(source, matching(source, "products")[0].source, np.ones((2, 2)), np.ones(2))


def test_a_loop_that_never_runs_inverts_nothing():
    source = "import numpy as np\ndef f(a, vs):\n    return [np.linalg.inv(a) @ v for v in vs]"
    (rewrite,) = matching(source, "for the whole loop")
    assert_agrees(source, rewrite.source, np.ones((2, 2)), [])
    assert_agrees(source, rewrite.source, MATRIX, MATRIX)


def test_a_copy_that_nothing_can_change_is_dropped():
    source = "import numpy as np\ndef f(a):\n    b = np.array(a)\n    c = 2 * b\n    c[0] = 1\n    return c"
    (rewrite,) = matching(source, "no longer copied")
    assert_agrees(source, rewrite.source, MATRIX)


@pytest.mark.parametrize("result", ["vt[-1]", "u[:, -1]", "u[:, :k] * s[:1], vt[:k]"])
@pytest.mark.parametrize("matrix", [MATRIX[:, :2], MATRIX[:2], MATRIX])
def test_a_thin_decomposition_keeps_the_vectors_that_are_used(result, matrix):
    source = f"import numpy as np\ndef f(a, k):\n    u, s, vt = np.linalg.svd(a)\n    return {result}"
    (rewrite,) = matching(source, "no singular vectors beyond")
    for count in (1, 4, -1):
        assert_agrees(source, rewrite.source, matrix, count)


@pytest.mark.parametrize(
    ("result", "proven"),
    [("np.sort(w.real)", True), ("(abs(w) < 1).all()", True), ("w[0]", False), ("w", False)],
)
def test_eigenvalues_are_reordered_only_where_that_cannot_show(result, proven):
    source = f"import numpy as np\ndef f(a):\n    w = np.linalg.eigvals(a)\n    return {result}"
    assert len(matching(source, "symmetric solver")) == proven


@pytest.mark.parametrize(("given", "own"), [("b = a + 1", True), ("b = a", False), ("b = c = a + 1", False)])
def test_only_a_temporary_becomes_workspace(given, own):
    source = f"from scipy.linalg import det\ndef f(a):\n    {given}\n    return det(b)"
    assert len(matching(source, "workspace")) == own
