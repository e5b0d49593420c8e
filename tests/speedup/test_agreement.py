"""What counts as the same answer of a user's function."""

import enum
from collections import Counter, deque, namedtuple
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import interpolate, sparse
from scipy.integrate import solve_ivp

from numsearch.sandbox import plain
from numsearch.scorers.speedup.agreement import (
    Doubt,
    Wrong,
    require_near,
    require_same,
    revived,
    scalar_types,
)
from numsearch.scorers.speedup.driver import described
from numsearch.seeds.calling import with_scalar_types

Pair = namedtuple("Pair", "first second")
Phase = enum.Enum("Phase", "SOLID LIQUID")


@dataclass(frozen=True)
class Fit:
    value: float
    steps: int = 3


@dataclass(slots=True)
class Slotted:
    value: float


def sent(value):
    return plain.decode(plain.encode(described(value)))


def same(found, wanted):
    require_same(sent(found), sent(wanted), 1e-8)


HOLDERS = {
    "float": lambda x: x,
    "complex": lambda x: 1j * x,
    "array": lambda x: np.array([[x, 2.0], [np.nan, np.inf]]),
    "nest": lambda x: {"a": [(x, "text"), None], (1, np.int64(2)): {3, 4}},
    "dataclass": Fit,
    "slots": Slotted,
    "namedtuple": lambda x: Pair(1, [x]),
    "counter": lambda x: Counter({Phase.SOLID: x}),
    "deque": lambda x: deque([x]),
    "fraction": lambda x: Fraction(round(1e6 * x), 7),
    "sparse": lambda x: sparse.csr_matrix(np.diag([x, 2.0])),
    "masked": lambda x: np.ma.array([x, 0.0], mask=[False, True]),
    "records": lambda x: np.array([(x, 1)], [("mass", float), ("id", int)]),
    "ragged": lambda x: np.array([np.ones(2), np.full(3, x)], object),
    "frame": lambda x: pd.DataFrame({"x": [x], "name": ["a"]}, index=pd.to_datetime(["2020-01-01"])),
    "series": lambda x: pd.Series([x], index=["a"]),
    "spline": lambda x: interpolate.CubicSpline([0, 1, 2, 3], [x, 3, 2, 7]),
    "closure": lambda x: lambda t: x * t,
    "generator": lambda x: np.random.default_rng(round(1e6 * x)),
    "ode": lambda x: solve_ivp(lambda t, y: -y, (0, 1), [x], dense_output=True),
    "dense output": lambda x: solve_ivp(lambda t, y: -y, (0, 1), [x], dense_output=True).sol,
}


@pytest.mark.parametrize("name", HOLDERS)
def test_a_number_is_compared_wherever_it_is_held(name):
    hold = HOLDERS[name]
    same(hold(1.5 + 1e-12), hold(1.5))
    with pytest.raises(Wrong):
        same(hold(1.5 + 1e-5), hold(1.5))
    for other in HOLDERS.keys() - {name}:
        with pytest.raises(Wrong):
            same(HOLDERS[other](1.5), hold(1.5))


@pytest.mark.parametrize(
    ("found", "wanted"),
    [
        (np.array([1.0]), [1.0]),
        ((1.0,), [1.0]),
        ((1, 2), Pair(1, 2)),
        (np.ones(2, np.float32), np.ones(2)),
        (np.ones((2, 1)), np.ones(2)),
        (np.nan, 1.0),
        ([0.0, 1.0], [np.nan, 1.0]),
        (-np.inf, np.inf),
        (10**12 + 1, 10**12),
        (10**400, 1.0),
        (2**70 % 2**64, 2**70),
        (1 + 0j, 1.0),
        (1e-20, 0.0),
        (sparse.csc_matrix(np.eye(2)), sparse.csr_matrix(np.eye(2))),
        (Phase.SOLID, Phase.LIQUID),
    ],
)
def test_these_differ(found, wanted):
    with pytest.raises(Wrong):
        same(found, wanted)


def test_an_entry_near_zero_is_judged_at_a_share_of_the_largest():
    same(np.array([100.0, 9e-9]), np.array([100.0, 0.0]))
    with pytest.raises(Wrong, match=r"relative error of 2\.0e-08"):
        same(np.array([100.0, 2e-8]), np.array([100.0, 0.0]))


def test_a_small_entry_is_judged_by_its_own_size_unless_it_is_lost_to_rounding():
    wanted, found = np.array([100.0, 1e-20]), np.array([100.0, 2e-20])
    for nearby in ((), [wanted * (1 + 1e-15)]):
        with pytest.raises(Wrong, match=r"relative error of 1\.0e\+00"):
            require_same({"x": found}, {"x": wanted}, 1e-8, doubt=Doubt([{"x": each} for each in nearby]))
    require_same([found], [wanted], 1e-8, doubt=Doubt([[np.array([100.0, -1e-20])]]))


def test_stored_zeros_and_counts_of_work_do_not_matter():
    same(sparse.csr_array(([1.0, 0.0], ([0, 1], [0, 1]))), sparse.csr_array(np.diag([1.0, 0.0])))
    first, second = (HOLDERS["ode"](1.0) for _ in range(2))
    first.nfev += 1
    same(first, second)


def test_a_sparse_matrix_reaches_a_checker_as_one():
    matrix = revived(sent({"X": sparse.csc_matrix([[0, 2.0, 0], [3.0, 0, 0]])}))["X"]
    assert isinstance(matrix, sparse.csc_matrix) and matrix.toarray().tolist() == [[0, 2, 0], [3, 0, 0]]


def test_behind_a_weak_checker_only_conjugates_may_trade_places():
    require_near(np.array([3, 1 - 2j, 1 + 2j]), [3, 1 + 2j, 1 - 2j], 1e-5)
    for wrong in ([1 + 2j, 1 - 2j, 3], [3, 1 + 2j, 1 + 2j], [3, 1 - 2j, 1 - 2j]):
        with pytest.raises(Wrong):
            require_near(wrong, [3, 1 + 2j, 1 - 2j], 1e-5)


def test_scalars_get_their_first_types_back():
    def result(real, whole):
        return Pair(real(0.5), {"history": [real(n) for n in range(9)], "fit": Fit(real(2), whole(3))})

    wanted = result(np.float64, np.int64)
    casts = dict(scalar_types(sent(result(float, int)), sent(wanted)))
    assert casts[1, "history", None] == "numpy.float64" and len(casts) == 4
    kinds = {path: getattr(np, name.removeprefix("numpy.")) for path, name in casts.items()}
    assert repr(with_scalar_types(result, kinds)(float, int)) == repr(wanted)


def test_a_cast_never_changes_a_value():
    for value in (2.5, 2**70, 1j, np.nan, np.ones(2)):
        assert with_scalar_types(lambda x: x, {(): np.int64})(value) is value
