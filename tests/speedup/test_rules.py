"""The search over sets of rewrites, with rewrites that the test makes up."""

from dataclasses import replace
from random import Random

import pytest

from numsearch.core import Attempt, Failure, Measurement, Proposal, Record, Score
from numsearch.problems.rewrites import Rewrite
from numsearch.problems.speedup import rules
from numsearch.problems.speedup.shares import touched_share
from numsearch.proposers.rules import Scheduler
from numsearch.scorers.speedup.notes import Notes

SEED = "a = 0\nb = 0\n"


def made_up(source):
    for name, value, promise in (("a", 1, 100), ("a", 2, 10), ("b", 1, 2)):
        if f"{name} = 0" in source:
            new = source.replace(f"{name} = 0", f"{name} = {value}")
            yield Rewrite(
                new, f"{name}{value}", f"{name} is\n{value}", "b is small" * (name == "b"), promise, name
            )


@pytest.fixture
def search(monkeypatch):
    monkeypatch.setattr(rules, "_rewrites_of", lambda source: tuple(made_up(source)))
    return rules.RewriteSearch(SEED, may_assume=True)


def record(number, proposal, score=2.0):
    outcome = Score(Measurement(score), Measurement(score)) if score else Failure("answer", "")
    return Record(number, (0,) if number else (), proposal, outcome)


def proposals(search, *parents, tried=()):
    seen = {parent.source for parent in parents}

    def claim(source):
        return source not in seen and not seen.add(source)

    attempt = Attempt(parents, (), Random(0), claim, nodes=[each.node for each in (ROOT, *tried)])
    while (proposal := Scheduler(search).propose(attempt)).failure is None:
        yield proposal


ROOT = record(0, Proposal(SEED), 1.0)


def test_the_most_promising_comes_first(search):
    assert [proposal.change for proposal in proposals(search, ROOT)] == ["a is 1", "a is 2", "b is 1"]


def test_a_change_can_be_added_swapped_and_undone(search):
    child = record(1, next(proposals(search, ROOT)))
    both = record(2, next(proposals(search, child)))
    assert Notes.read(both.source) == Notes(("a is 1", "b is 1"), ("b is small",))
    found = {proposal.change: proposal.source for proposal in proposals(search, both)}
    assert found["a is 2, instead of: a is 1"].startswith("a = 2\nb = 1\n")
    assert found["undo: b is 1"] == child.source


def test_two_parents_are_crossed(search):
    first, _, second = (record(n, proposal) for n, proposal in enumerate(proposals(search, ROOT), 1))
    crossed = next(proposals(search, second, first))
    assert crossed.source.startswith("a = 1\nb = 1\n") and crossed.change == "as in node 1: a is 1"


def test_a_change_that_failed_is_not_tried_again_elsewhere(search):
    first, _, second = proposals(search, ROOT)
    failed, parent = record(1, first, None), record(2, second)
    assert any("a = 1" in proposal.source for proposal in proposals(search, parent))
    assert not any("a = 1" in each.source for each in proposals(search, parent, tried=[failed, parent]))


def test_a_program_is_replayed_by_its_keys_whatever_its_sentences(search):
    first, _, second = proposals(search, ROOT)
    reworded = replace(first, source=first.source.replace("a is 1", "reworded"), change="reworded")
    assert next(proposals(search, record(2, second), record(1, reworded))).source.startswith("a = 1\nb = 1\n")


def test_nothing_is_assumed_of_a_users_function(search):
    assert [each.change for each in proposals(replace(search, may_assume=False), ROOT)] == [
        "a is 1",
        "a is 2",
    ]


def test_a_rewrite_is_credited_with_the_time_of_the_lines_that_it_touches():
    source = "def f(x):\n    y = g(x)\n    for i in x:\n        y += i\n    return y\n"
    profile = [([(2, 2)], 0.7), ([(3, 3)], 0.1), ([(4, 4)], 0.2)]
    moved = (
        source.replace("f(x):\n    y = g(x)", "loop(x, y):")
        + "def f(x):\n    y = g(x)\n    return loop(x, y)"
    )

    def share(new, lines=()):
        return touched_share(source, Rewrite(new, "", "", lines=frozenset(lines)), profile)

    assert share(moved) == share(source, [3, 4]) == pytest.approx(0.3)
    assert share(source.replace("g(", "h(")) == 0.7
    assert share("@compiled\n" + source) == pytest.approx(1)
    assert share("from fast import g\n" + source) == 1


def test_a_models_program_is_edited_and_never_rebuilt(search):
    theirs = record(1, Proposal("a = 7\nb = 0\n# [changed] a is 1\n", origin="model", foreign=True))
    assert [proposal.source[:12] for proposal in proposals(search, theirs)] == ["a = 7\nb = 1\n"]
