import textwrap

import pytest

from numsearch.problems.speedup import problem
from numsearch.scorers.speedup import estimate
from numsearch.scorers.speedup.judge import TimingPlan


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    """The gains in these tests are large."""
    for plan in ("_SEARCH_PLAN", "_TEST_PLAN"):
        monkeypatch.setattr(problem, plan, TimingPlan(0, 3, 6, 0.3))


@pytest.fixture
def no_luck(monkeypatch):
    """For programs that do the reference's work, of which a few rounds can show a small gain by chance."""
    monkeypatch.setattr(estimate, "LEAST_GAIN", 5.0)


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves files in an empty working folder."""
    monkeypatch.chdir(tmp_path)

    def save(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    return save
