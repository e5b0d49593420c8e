import os

import pytest

import numsearch
from numsearch.core import Measurement, Proposal, Record, Score
from numsearch.engine.store import Store
from numsearch.proposers.model import client
from tests import toy


@pytest.fixture(autouse=True)
def no_provider(monkeypatch):
    """No test may see the developer's own key, or reach their endpoint."""
    for name in [
        name for name in os.environ if name.startswith("OPENAI_") or name.upper().endswith("_PROXY")
    ]:
        monkeypatch.delenv(name)


@pytest.fixture
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0.01,) * len(client.PAUSES))


@pytest.fixture
def store(tmp_path):
    """A run of the toy problem that holds only its root."""
    measured = Measurement(-3.0, feedback="the error is 3")
    root = Record(0, (), Proposal(toy.SEED, "the baseline", "baseline"), Score(measured, measured))
    with Store.create(tmp_path / "bare", {}, root) as opened:
        yield opened


@pytest.fixture
def run(tmp_path):
    """Searches the toy problem with a model, in `tmp_path / "run"`."""

    def search(endpoint, problem=None, **options):
        options = {"proposer": "model", "workers": 1, "iterations": 1, **endpoint.options, **options}
        return numsearch.search(problem or toy.problem(), out=tmp_path / "run", **options)

    return search


@pytest.fixture
def records(tmp_path):
    """Reads that run's attempts."""

    def read():
        with Store(tmp_path / "run") as opened:
            return [opened.record(node.id) for node in opened.nodes()[1:]]

    return read
