"""Each construct of array code gives numpy's result, also for odd shapes and values."""

import numpy as np
import pytest

from tests.compiling.harness import ODD_FLOATS, check, check_each, pick

pytestmark = pytest.mark.slow


def arrays(rng, least=5):
    rows, columns = rng.integers(least, 10, 2)
    k = rng.integers(0, max(columns, 1), columns)
    return rng.uniform(1, 2, (rows, columns)), rng.uniform(1, 2, columns), k, int(rng.integers(1, 4))


def odd_arrays(rng):
    a, x, k, n = arrays(rng, least=pick(rng, [0, 0, 5]))
    if rng.random() < 0.3:
        a, x, k = a[:1, :2].copy(), x[: pick(rng, [1, 2])].copy(), k[:2].copy()
    for values in (a.reshape(-1), x):
        if len(values) and rng.random() < 0.5:
            values[rng.integers(len(values), size=2)] = pick(rng, [*ODD_FLOATS[:4], *ODD_FLOATS[-3:]])
    return a, x, k * pick(rng, [1, 1, -1, 3]), pick(rng, [n, n, 0, -2, 20])


def each(*bodies):
    check_each("a, x, k, n", bodies, arrays, odd_arrays)


def test_reductions():
    each(
        *(f"a.{name}()" for name in ("sum", "prod", "mean", "max", "min", "std")),
        *("np.var(x, ddof=1)", "np.linalg.norm(x)", "x @ x", "np.median(x)", "np.ptp(x)", "np.trace(a)"),
        *("x[x > 1.01].mean()", "a[a > 1.5].sum()", "x[np.argmax(x)]", "x[np.argmin(np.abs(x - 1.5))]"),
        *("a[n, -n]", "np.trapezoid(x, x * x)", "np.average(x, weights=x + 1)", "np.sum((a > 1.5) * x)"),
        *("x[0] * np.any(a > 1.9)", "x[0] * np.count_nonzero(k)", "x[0] * np.searchsorted(np.sort(x), 1.5)"),
        *("(x - 1.5).max()", "(1.5 - a).min()", "(-x).max()", "np.abs(a[a > 1.1]).min()"),
        *("np.nansum(x)", "np.nanmean(x)", "x[0] * np.argmax(a)", "x[0] * np.allclose(x, a[0], atol=0.9)"),
    )


def test_vectors():
    each(
        *(
            "x[1:] + x[:-1]",
            "x[n:] * 2",
            "x[::2] + 1",
            "x[::-1] / x",
            "abs(np.identity(len(x), dtype=complex)).sum(axis=0) * x",
            "x**0.5 + x**1.5 + x**-0.5",
            "np.power(x, 0.5) * x**-1.5",
            "np.concatenate(([n], 2 * x[:-1], x[x > 1.5] + 1))",
            "x[:n] + x[-n:]",
            "x[k] + 1",
            "x[x > 1.5]",
        ),
        *(
            "a.sum(axis=0)",
            "a.mean(axis=1)",
            "a.max(axis=0)",
            "np.linalg.norm(a, axis=1)",
            "a @ x",
            "a[n] * x",
        ),
        *("np.diff(x)", "np.roll(x, n)", "np.cumsum(x)", "np.sort(x)", "x[np.argsort(x)]", "np.diag(a) + 0"),
        *(
            "np.where(x > 1.5, x, 0)",
            "np.clip(x, 1.2, 1.8)",
            "np.concatenate([x, [1.0], x[:n]])",
            "np.cumprod(x)",
        ),
        *(
            "np.linspace(0, x[0], n + 1)",
            "np.arange(n) * 0.5",
            "np.arange(0, x[0] % 9, 0.25)",
            "np.gradient(x, 0.5)",
        ),
        *("np.cross(x[:3], a[0, :3])", "np.array([x[0], n, 1.5])", "np.polyval([2.0, x[0], 1.0], x)"),
        *(
            "np.bincount(k, weights=x, minlength=n)",
            "np.maximum.accumulate(x)",
            "np.einsum('ij,ij->i', a, a)",
        ),
        *("np.append(x, 1.5)", "np.pad(x, 1, mode='edge')"),
    )


def test_matrices():
    each(
        *(
            "a * x",
            "a / a.sum(axis=1, keepdims=True)",
            "x[:, None] / x[None, :]",
            "np.outer(x, x)",
            "a.T + 1",
        ),
        *("a[1:-1, 2:] + a[2:, 1:-1]", "a @ a.T", "np.roll(a, -1, axis=0)", "np.triu(a, 1)", "a[:, k]"),
        *(
            "np.sqrt(((a[:, None, :] - a[None, :, :]) ** 2).sum(axis=-1))",
            "np.eye(n) + 1",
            "np.diff(a, axis=0)",
        ),
        *("np.stack([x, 2 * x])", "np.column_stack([x, 2 * x])", "np.vstack((a, x))", "np.pad(a, n)"),
        *(
            "np.pad(a, 1, mode='wrap')",
            "np.roll(a, (1, -n), axis=(0, 1))",
            "np.cumsum(a, axis=1)",
            "np.diag(x)",
        ),
        *("u, v = np.meshgrid(x, x[:n])\nreturn u / v", "x.reshape(-1, 1) * x", "a[a[:, 0] > 1.5] * 2"),
        *("np.einsum('ij,kj->ik', a, a)", "a * (a.argmax(axis=1)[:, None] + 1)"),
    )


def test_counts_and_orders():
    each(
        *(
            "np.repeat(x, n)",
            "np.tile(x, n)",
            "np.unique(x)",
            "np.percentile(x, [5, 50.5])",
            "np.clip(x, None, 1.5)",
        ),
        *(
            "np.histogram(x, n, (1.1, 1.9))[0] * 1.0",
            "np.histogram(x, 3, weights=x)[0]",
            "np.logspace(0, 1, 7)",
        ),
        *("np.digitize(x, np.linspace(1, 2, 7, endpoint=False)) * 1.0", "np.pad(x, n, mode='reflect')"),
        *(
            "np.select([x > 1.7, x > 1.3], [x, 1.0], 0.5)",
            "a[np.triu_indices(n, 1)]",
            "np.linalg.norm(a, 1, axis=1)",
        ),
        *(f"np.convolve(x, x[:n], '{mode}')" for mode in ("full", "same", "valid")),
        *("np.cross(a[:, :3], x[:3]).ravel()", "u, v = np.mgrid[0:n, 1:4]\nreturn (u / v).ravel()"),
        *("np.linalg.solve(a[:3, :3], x[:3])", "np.linalg.inv(a[:2, :2]) @ x[:2]"),
    )


def test_small_matrices_are_not_allocated():
    text = """
        def f(readings, dt):
            step, state, spread = np.array([[1, dt], [0, 1.0]]), np.zeros(2), np.eye(2)
            for z in readings:
                state, spread = step @ state, step @ spread @ step.T + 0.1 * np.eye(2)
                gain = spread @ np.linalg.inv(spread + np.eye(2))
                state = state + gain @ (z - state)
                spread = (np.eye(2) - gain) @ spread
            return state, spread
    """
    translated = check(text, lambda rng: (rng.random((9, 2)), 0.1), [(np.ones((3, 2)), np.nan)])
    assert "np.empty" not in translated.source


def test_stores_see_the_old_values():
    changes = [
        *("x[1:] = x[:-1]", "x[:-1] += x[1:]", "x[:] = x[::-1]", "x /= x[0]", "x /= x.sum()", "x[k] += 1"),
        *("x[k] = x", "np.add.at(x, k, 1.0)", "x[x > 1.5] *= 2", "m = x > 1.5\nx[m] = x[m] ** 2 + a[0][m]"),
        *("a[1:-1, 1:-1] = a[:-2, 1:-1] + a[2:, 1:-1]", "a /= a[n]", "a[n] = a[n - 1] + a[n]", "a[:, n] = 0"),
        *(
            "a[0], a[1] = a[1], a[0]",
            "v = x[1:]\nx[1] = 7\nv += 1",
            "y = x * 2\nx[0] = 5\nx += y",
            "k[0] = x[0]",
        ),
        *("np.fill_diagonal(a, 0)", "np.multiply(x, 2, out=x)", "y = x.copy()\nx[1:] = y[:-1] + y[1:]"),
        "v = np.zeros(3)\nw = v\nv += x[:3]\nx[:3] = w * 2",
        "for _ in range(n):\n    a[1:-1] += 0.1 * (a[2:] + a[:-2])",
    ]
    each(*(f"{change}\nreturn x[0]" for change in changes))


def test_formulas_take_the_place_of_their_calls():
    text = """
        GAIN, LOSS = 3.0, 2.0

        def bend(z):
            "Along both axes."
            return np.roll(z, 1, 0) + np.pad(z, 1, "reflect")[1:-1, 2:] - LOSS * z

        def damped(z):
            return z / GAIN

        def f(a, x, k, n):
            soft = lambda z, x: z / (1 + (z / n) ** 2) + x
            for _ in range(3):
                change = a[::-1] - a
                a += 0.1 * bend(a) + soft(change, x * 2) * soft(np.exp(-a * a), n)
            return a, [damped(x) for GAIN in range(1)][0]
        """
    rng = np.random.default_rng(0)
    assert "_bend" not in check(text, arrays, [odd_arrays(rng) for _ in range(30)]).source


def test_a_short_vector_that_is_joined_and_scaled_in_place():
    text = """
        def f(a, x, k, n):
            q, history = np.array([1.0, 0.0, 0.0]), []
            for value in x:
                q = q + np.append(value, q[:2])
                q /= q.sum()
                history.append(q)
            return np.array(history)
        """
    rng = np.random.default_rng(0)
    assert "np.empty(3)" not in check(text, arrays, [odd_arrays(rng) for _ in range(30)]).source


def test_joined_loops_see_what_separate_ones_would():
    steps = [
        "y = x / 2\nz = y[::-1] / 3\nx[:] = y + z",
        "y = x / 2\ntotal = y.sum()\nx += y / total",
        "y = np.zeros(len(x))\ny[x > 1.5] = 1\nx += y\nx[k] -= y",
        "a += np.roll(a, 2, 1) - np.roll(np.roll(a, -1, 1), 1, 0)\nx[:] = np.cumsum(np.roll(x, 1))",
        "v = x[::-1]\nx *= 2\na[0] += v",
        "b = a / x\nnp.fill_diagonal(b, 0)\na -= b / b.sum(axis=1)[:, None]\nx += b.sum(axis=0)",
        "y = np.zeros(n)\ny += 1\nx[0] = y.sum()",
        "for _ in range(2):\n    y = x[1:] / x[:-1]\n    x = y / 2\n    y += x\n    a[0, 0] += y.sum()",
    ]
    each(*(f"{step}\nreturn x[0]" for step in steps))


def test_a_table_of_all_pairs_is_made_a_row_at_a_time():
    text = """
        def f(x):
            apart = np.abs(x[:, None] - x)
            np.fill_diagonal(apart, np.inf)
            pull = 1 / apart
            return pull.sum(axis=1), np.sum(pull * pull)
    """
    source = check(text, lambda rng: (rng.random(9),), [(np.ones(1),), (np.ones(0),)]).source
    assert "apart[j]" in source and "pull[" not in source


SHIFT = """
def f(source, target):
    for i in range(1, len(source)):
        target[i] = source[i - 1] + 1
    target[1:] += source[:-1]
"""


def test_arguments_that_share_memory_or_are_read_only():
    x, frozen = np.arange(9.0), np.ones(9)
    frozen.flags.writeable = False
    odd = [(x, x), (x, x[:5]), (x.astype(np.float32), x), (x.tolist(), x), (np.ma.array(x, mask=x > 4), x)]
    translated = check(SHIFT, lambda rng: (rng.random(9), rng.random(9)), odd)
    mine, theirs = np.arange(9.0), np.arange(9.0)
    translated.compiled(mine[1:], mine[:-1])
    translated.original(theirs[1:], theirs[:-1])
    assert mine.tolist() == theirs.tolist()
    with pytest.raises(ValueError, match="read-only"):
        translated.compiled(x, frozen)


def test_small_vectors_are_not_allocated():
    translated = check(
        """
        def f(positions):
            forces = np.zeros_like(positions)
            for i in range(len(positions)):
                for j in range(i):
                    apart = positions[i] - positions[j]  # from j to i
                    pull = apart / np.linalg.norm(apart) ** 3
                    forces[i] -= pull
                    forces[j] += pull
            return forces
        """,
        lambda rng: (rng.random((9, 3)),),
        [(np.ones((3, 3)),), (np.eye(5),)],
    )
    kernel = translated.source.partition("@gives_way")[0]
    assert "np.empty" not in kernel and "# from j to i" in kernel and "apart = " in kernel


def test_fits_and_products_of_vectors():
    each(
        *(
            "np.polyfit(x, a[0], 1)[0]",
            "np.polyfit(np.arange(len(x)), x, 1)[1]",
            "np.corrcoef(x, a[1])[0, 1]",
        ),
        *("np.inner(x, a[0])", "np.vdot(x, x)", "np.tensordot(a, a) + 1", "special.logsumexp(x)"),
        *("x[0] * np.size(a, 1)", "x[0] * np.shape(a)[0]", "x[0] * a[:1, n : n + 1].item()"),
    )


def test_vectors_that_are_cut_and_joined():
    each(
        *("np.r_[n, x, 2 * x[1:], 0.5]", "np.insert(x, n, 7)", "np.insert(x, 0, n) + 1", "np.delete(x, n)"),
        *("np.diff(x, 2)", "np.squeeze(a[:1], 0) * 2", "np.fliplr(a)[0] + np.flipud(a)[0]"),
        *("a.swapaxes(0, 1)[0] * 1", "special.logsumexp(a, axis=0)", "1.0 * np.argwhere(a > 1.5)[:, 1]"),
        "integrate.cumulative_trapezoid(x, a[0], initial=0)",
        "inner = slice(1, -1)\nreturn x[inner] + a[0, inner] + x[np.s_[2:]]",
    )


def test_a_row_is_taken_apart_by_the_length_that_it_had():
    text = """
        def f(rows):
            def one(row):
                first, *rest, last = row
                return (lambda a, b, c, d: a * b - c / d)(*rest) + first - last + tuple(row)[1]
            return list(map(one, rows))
    """
    check(text, lambda rng: (rng.random((30, 6)),), [(np.ones((2, 5)),), (np.ones((2, 7)),)])


def test_a_helper_gets_a_version_for_each_axis():
    text = """
        def top(m, axis):
            return m.max(axis=axis)

        def f(a):
            return sum([top(a + n, 0).sum() * top(a, 1)[0] for n in range(60)])
    """
    assert check(text, lambda rng: (rng.random((7, 9)),)).source.count("def _top_compiled") == 2


def test_medians_and_gaps():
    each(
        *("np.median(a, axis=0)", "np.median(a, 1)", "np.nanmean(a, axis=0)", "np.nansum(a, axis=1)"),
        *("x * np.median(a[:3, 1:4])", "x * np.nanmedian(a)", "x * np.percentile(a, 30)"),
        *("np.heaviside(k - 2.0, 0.5) + np.heaviside(x, 0)", "np.diff(x, prepend=0, append=x[:2])"),
        *("np.interp(x, [1.2, 1.5, 1.8], [3, 1, 2], left=0, right=n)", "stats.norm.logpdf(x, 1, n)"),
        *("np.diag(x, -2)[2] + np.diag(x, 2)[0]", "np.arange(n, 9, dtype=float) / 2"),
        *("np.linalg.eigvalsh(a[:4, :4]) + 9", "x * a[np.unravel_index(np.argmax(a), a.shape)]"),
        "x * next((value for value in x if value > 1.8), -1.0)",
    )
