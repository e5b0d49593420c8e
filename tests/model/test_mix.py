"""How attempts are shared between the rules and a model."""

from collections import Counter
from dataclasses import dataclass
from random import Random

import pytest

from numsearch.core import Attempt, Failure, Measurement, Proposal, Record, Score
from numsearch.proposers.mix import LEAST_SHARE, Mix


@dataclass
class Named:
    origin: str

    def propose(self, attempt):
        return Proposal("", origin=self.origin)


def mix_of(store):
    return Mix(Named("rules"), Named("model"), store)


def attempt_on(parent, failed=None):
    return Attempt((parent,), (), Random(0), lambda _: True, failed)


def grow(store, mix, gainer, attempts):
    """Counts the attempts that each makes while only `gainer` finds new leaders."""
    counts, first = Counter(), len(store.nodes())
    for number in range(first, first + attempts):
        proposal = mix.propose(attempt_on(store.record(0)))
        measured = Measurement(number if proposal.origin == gainer else -10.0)
        store.commit([Record(number, (0,), proposal, Score(measured, measured))])
        counts[proposal.origin] += 1
    return counts


@pytest.mark.parametrize(("first", "second"), [("rules", "model"), ("model", "rules")])
def test_attempts_follow_the_gains_and_neither_starves(store, first, second):
    mix = mix_of(store)
    assert 40 * LEAST_SHARE - 1 <= grow(store, mix, first, 40)[second] <= 10
    assert 20 * LEAST_SHARE - 1 <= grow(store, mix_of(store), first, 20)[second] <= 4, "it holds on resume"
    grow(store, mix, second, 60)
    assert grow(store, mix, second, 20)[second] >= 15


def test_with_no_gains_the_shares_are_even(store):
    assert grow(store, mix_of(store), None, 40)["model"] == pytest.approx(20, abs=2)


def test_rules_with_nothing_left_give_up_their_share(store):
    class Spent:
        def propose(self, attempt):
            return attempt.first_new([])

    assert grow(store, Mix(Spent(), Named("model"), store), None, 10) == {"model": 10}


def test_repairs_and_failed_parents_go_to_the_model(store):
    mix, failure = mix_of(store), Failure("error", "")
    attempts = [
        attempt_on(store.record(0), (Proposal(""), failure)),
        attempt_on(Record(1, (0,), Proposal(""), failure)),
    ]
    assert {mix.propose(attempt).origin for attempt in attempts * 3} == {"model"}
