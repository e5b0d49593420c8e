import functools

import pytest

import numsearch
from tests.solvers import load


@pytest.fixture(scope="session")
def whole_run(tmp_path_factory):
    """The result and the loaded solver of a short run on a function's whole domain, which is made once."""

    @functools.cache
    def run(name):
        result = numsearch.search(name, out=tmp_path_factory.mktemp(name), workers=1, iterations=8)
        return result, load(result.solver)

    return run
