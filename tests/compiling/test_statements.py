"""Control flow, helpers, random numbers, and the ways in which plain Numba differs from Python."""

import ast
import math
import random

import numpy as np
import pytest

from numsearch.problems.rewrites.liveness import follow
from tests.compiling.harness import Translated, check, program

STAMPS = 1_700_000_000_000_000_000 + np.arange(0, 1000, 10)
# Each has code, ordinary arguments, and later ones on which a plain use of Numba gives another answer.
TRAPS = {
    "an integer beside a float": (
        """
        def f(stamps, pause):
            last, count = -math.inf, 0
            for stamp in stamps:
                if stamp - last >= pause:
                    last, count = stamp, count + 1
            return count
        """,
        lambda rng: (np.cumsum(rng.integers(1, 40, 50)), 25),
        [(STAMPS, 25), (STAMPS / 1, 25), (STAMPS[:0], 2.5)],
    ),
    "a sum of integers": (
        """
        def f(length, longest):
            ways = [1]
            for _ in range(length):
                ways.append(sum(ways[-longest:]))
            return ways[-1]
        """,
        lambda rng: (int(rng.integers(20, 50)), 3),
        [(80, 3), (5, 0), (np.int8(5), 2), (2.0, 2)],
    ),
    "a total that may stay an integer": (
        """
        def f(rows, least):
            totals = []
            for row in rows:
                total = 0
                for value in row:
                    if value > least:
                        total += value
                totals.append(total)
            return totals
        """,
        lambda rng: (rng.exponential(5, (6, 30)), 2.0),
        [(np.zeros((2, 9)), 1.0), (np.ones((2, 9), int), 0.0), (np.ones((2, 0)), 0.0)],
    ),
    "orders with NaN and ties": (
        """
        def f(x, width):
            out = np.empty(len(x) - width + 1)
            for i in range(len(out)):
                window = x[i : i + width]
                out[i] = np.median(window) + np.argsort(window)[0] + max(window)
                out[i] += np.interp(x[i], [0, 1], [2, 3])
            return out
        """,
        lambda rng: (rng.normal(size=20), int(rng.integers(3, 7))),
        [(np.array([1, np.nan, 3, 4, 5, 6]), 3), (np.arange(50.0) % 3, 40), (np.ones(5), 0), (np.ones(5), 9)],
    ),
    "a loop that makes no turn": (
        """
        def f(x):
            total = float("0")
            for value in x:
                total += value
            return str(type(total)), total
        """,
        lambda rng: (rng.normal(size=50),),
        [(np.zeros(0),)],
    ),
    "an exact sum": (
        "def f(x):\n    return math.fsum(x[i] * 2 for i in range(len(x)))",
        lambda rng: (rng.normal(size=50),),
        [(np.array([1e16, 1.0, -1e16]),), (np.array([np.inf, -np.inf]),), (np.zeros(0),)],
    ),
    "a change before an error": (
        """
        def f(log, history, divisors):
            for i, divisor in enumerate(divisors):
                log[i] += 1
                history.append(1 / divisor)
                if divisor < 0:
                    raise ValueError(f"{divisor} is negative")
            return divisor
        """,
        lambda rng: (np.zeros(9), [], rng.random(9).tolist()),
        [(np.zeros(5), ["kept"], each) for each in ([1.0, 0.0], [1.0, -1.0], [], [1.0] * 6)],
    ),
    "rows that are one list": (
        """
        def f(rows, entries):
            for i, j, weight in entries:
                rows[i][j] += weight
            return sum(sum(row) for row in rows)
        """,
        lambda rng: (rng.random((2, 2)).tolist(), [(0, 1, 0.5), (-1, 0, rng.random())]),
        [([[0.0, 1.0]] * 2, [(0, 1, 0.5), (1, 1, 0.25)]), ([[1], [2.0]], [(1, 0, 0.5)])],
    ),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (n > 2)) for n, name in enumerate(TRAPS)]
)
def test_later_inputs_get_pythons_answer(name):
    check(*TRAPS[name])


def test_a_try_sets_what_each_way_through_it_sets():
    def sure(handler):
        return follow(ast.parse(f"try:\n a = b = e = f()\nexcept E as e:\n {handler}").body)[1]

    assert sure("a = e = 0") == {"a"} and sure("return") == {"a", "b"} and sure("pass") == set()


@pytest.mark.slow
def test_control_flow_and_helpers(capsys):
    text = """
        SCALE = 2.0

        def potential(r, params, power=6):
            return params["depth"] * (params["size"] / r) ** power

        def collatz(n):
            steps = 0
            while n != 1:
                n = 3 * n + 1 if n % 2 else n // 2
                steps += 1
                if steps > 20:
                    break
            else:
                return steps
            return -1

        def f(a, b, params, verbose=False):
            row = list(range(len(b) + 1))
            for i, letter in enumerate(a, 1):
                new = [i]
                for j in range(len(b)):
                    new.append(min(row[j] + (letter != b[j]), row[j + 1] + 1, new[j] + 1))
                row = new
                if verbose:
                    print(f"row {i}")
            pairs = [potential(1.0 + p, params) * SCALE for p, q in itertools.combinations(row, 2) if p != q]
            return row, pairs, [collatz(n + 1) for n in reversed(row)], any(n > 3 for n in row)
    """

    def draw(rng):
        return *("".join(rng.choice(list("ACGT"), 7)) for _ in range(2)), {"depth": rng.random(), "size": 1.5}

    translated = check(text, draw, [("", "", {}), ("AC", "é", {"depth": 1, "size": 1e300})])
    arguments = draw(np.random.default_rng(0))
    for function in (translated.original, translated.compiled):
        function.__globals__["SCALE"] = 7.0
    translated.runs_compiled(*arguments)
    translated.compiled(*arguments, verbose=True)
    assert capsys.readouterr().out == "".join(f"row {i}\n" for i in range(1, 8))


@pytest.mark.slow
def test_ranges_mapped_functions_joined_tuples_and_crossed_indices():
    text = """
        def weighed(a, b, scale):
            a, b = map(math.radians, [a, b])
            return scale * a - b

        def f(steps, rows, shift):
            table, values = np.zeros((5, 5)), []
            for step in steps:
                for row in rows:
                    places = [step % 5, row.get("place", 0)]
                    table[np.ix_(places, places)] += weighed(*((step, row["place"]) + shift)) * np.eye(2)
                values.extend(table[step % 5])
            return table, values
        """

    def draw(rng):
        return range(2, 9), [{"place": int(n)} for n in rng.integers(5, size=9)], (rng.random(),)

    odd = [(range(0), [], (1.0,)), ([1, 2], [{}], (1.0,)), (range(3), [{"place": 7}], (1.0,))]
    check(text, draw, odd)


def test_random_numbers_go_on_in_the_callers_streams():
    text = """
        def f(count, rng):
            total = np.float64(0)
            for _ in range(count):
                total += rng.normal(1, 2) + rng.random() + rng.integers(3, 9) + rng.exponential(2.0, 2)[1]
                total += np.random.rand() + np.random.normal(1, 2) + np.random.randint(3, 10)
                total += random.uniform(0, 2) + random.gauss(0, 1) + random.randint(1, 6)
                total += random.choice([-1, 1]) + rng.poisson(3.5) + rng.poisson(40) + rng.gamma(0.5, 2.0)
                total += rng.choice([-1, 1], 7).sum() + rng.normal(np.arange(7), 2.0).sum()
                total += rng.beta(2, 3) + rng.lognormal(-1, 0.5) + rng.choice(3, p=[0.2, 0.5, 0.3])
            return total
    """
    translated, outcomes = Translated(program(text), [(3, np.random.default_rng(0))]), []
    for function in (translated.original, translated.compiled):
        np.random.seed(3)
        random.seed(4)
        rng = np.random.default_rng(5)
        outcomes.append([function(301, rng), rng.random(), np.random.randn(), random.gauss(0, 1)])
    assert all(map(math.isclose, *outcomes))
    translated.runs_compiled(0, np.random.default_rng(0))


@pytest.mark.slow
def test_a_store_shows_under_every_name_of_its_target():
    text = """
        def same(values):
            return values

        def f(a, n):
            rows, lists, table = [], [], {}
            for k in range(n):
                row, items = np.zeros(9), [0.0, 0.0]
                rows.append(row)
                lists.append(items)
                row[k % 9] = k
                items[1] = k / 2
                if (record := table.get(k % 3)) is not None:
                    record["count"] += 1
                else:
                    table[k % 3] = {"count": 1, "first": k}
            for line in a:
                line[n % 9] = 7
            flat = a.reshape(-1)
            flat[n % 5] = 8
            same(a)[2, n % 7] = 9
            lists[0][n % 2] = 5.0
            for k in range(n):
                if k > 4:
                    row[1] = -1
                    break
            return np.array(rows), lists, [each["count"] for each in table.values()]
    """
    translated = check(text, lambda rng: (rng.random((7, 9)), int(rng.integers(60, 99))))
    assert "        return done[0]\n    rows, lists" in translated.source
