"""The references and series of `numsearch run special`."""

import numpy as np
import pytest

from numsearch.problems.special import cases
from numsearch.problems.special.forecast import library_object
from numsearch.problems.special.problem import function_named
from numsearch.scorers.special.batch import joined
from numsearch.scorers.special.digits import correct_digits
from numsearch.scorers.special.other_functions import DEFINITIONS
from numsearch.seeds.special.cascade import run_method

WITH_SERIES = [name for name in DEFINITIONS if len(function_named(name).real.methods) > 1]
# Beyond the default ranges: negative orders and arguments, poles, and heavy cancellation.
WIDER = {
    "jv": {"v": (-40, 40), "x": (-300, 300)},
    "iv": {"v": (-40, 40), "x": (-300, 300)},
    "struve": {"v": (-30, 30), "x": (-200, 200)},
    "hyp0f1": {"v": (-200, 200), "z": (-1e4, 1e4)},
    "beta": {"a": (-30, 30), "b": (-30, 30)},
    "binom": {"n": (-30, 30), "k": (-30, 30)},
    "lpmv": {"m": (-8, 8), "v": (-20, 20), "x": (-1, 1)},
    "eval_jacobi": {"n": (0, 60), "alpha": (-0.9, 30), "beta": (-5, 30), "x": (-3, 3)},
}


def sample(function, box, count):
    rng = np.random.default_rng(5)
    strata = cases.strata_of(function, box)["real"]
    return joined([cases.solved(function, draw(rng, count), name) for name, draw in strata.items()])


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_reference_is_the_function_that_scipy_means(name):
    function = function_named(name)
    batch = sample(function, function.ranges, 8)
    assert len(batch) >= 12
    assert np.mean(batch.baseline >= 6) >= 0.8


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_SERIES)
def test_a_series_is_right_and_its_estimate_honest(name):
    function = function_named(name)
    batch = sample(function, WIDER.get(name, function.ranges), 60)
    values, errors, _ = run_method(library_object(function.real.methods[1]), None, batch.columns, 1)
    accepted = errors < 1e-15
    assert accepted.mean() > 0.5
    assert correct_digits(values, batch.truth)[accepted].min() > 14.5
