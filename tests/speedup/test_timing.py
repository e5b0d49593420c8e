"""The statistics, and the shape of a race, with a clock that the test controls."""

import itertools
import pickle
import traceback
from types import SimpleNamespace

import numpy as np
import pytest

from numsearch.scorers.speedup import driver, figures
from numsearch.scorers.speedup.estimate import Speedup
from numsearch.scorers.speedup.timing import Lap, Race, Round, Timing


@pytest.mark.parametrize("noise", [0.02, 0.1, 0.3])
def test_noise_is_not_a_gain(noise):
    rng = np.random.default_rng(0)
    trials = np.exp(noise * rng.standard_t(3, (1000, 15)) + rng.normal(0, 0.01, (1000, 1)))
    assert sum(Speedup.of(ratios).gain for ratios in trials) <= 3


@pytest.mark.parametrize("rounds", [3, 5, 25])
def test_the_interval_covers_the_true_ratio(rounds):
    estimates = map(Speedup.of, 7 * np.random.default_rng(0).lognormal(0, 0.2, (1000, rounds)))
    assert sum(estimate.low < 7 < estimate.high for estimate in estimates) >= 970


def test_one_spoiled_round_does_not_hide_a_gain():
    assert Speedup.of([2.0, 2.02, 0.01, 1.98, 2.0]).credited == pytest.approx(2, rel=0.01)


def test_a_large_gain_in_each_of_a_few_uneven_rounds_counts():
    assert Speedup.of([9.4, 33.5, 9.8]).gain
    assert not Speedup.of([1.0, 33.5, 9.8]).gain


def test_a_small_steady_difference_is_not_credited():
    assert Speedup.of([1.04] * 25).credited == 1


def test_the_speed_up_is_the_ratio_of_the_two_times_beside_it():
    times = np.random.default_rng(0).lognormal([-5, -2], 0.5, (11, 2))
    rounds = [Round(Lap(3, a, 0.0, 0.0, 1), Lap(2, b, 0.0, 0.0, 1), 0.0) for a, b in times]
    first = Round(Lap(1, 2.0, 0.0, 0.0, 1, loading=1.1), Lap(1, 0.1, 0.0, 0.0, 1), 0.0)
    program = SimpleNamespace(source="", split="test", foreign=False)
    measured = figures.of_program({"function": Timing(rounds)}, first, 1, program)
    new, old = (
        measured.figures[row] for row in ("time per call, ms", "the reference's, in the same rounds, ms")
    )
    assert measured.score == measured.figures["speed-up"] == pytest.approx(old / new)
    assert measured.score - measured.noise == pytest.approx(Timing(rounds).estimate.low)
    assert (
        f"cost 3.0 s more than the reference's. That is repaid after {3e3 // (old - new) + 1:.0f} f"
        in measured.remarks[1]
    )


def test_time_asleep_counts():
    rounds = [Round(Lap(1, 0.001, 0.199, 0.0, 1), Lap(1, 0.1, 0.0, 0.0, 1), 0.0)] * 5
    assert Timing(rounds).estimate.ratio == pytest.approx(0.5)


@pytest.mark.parametrize(("transfer", "ratio"), [(0.014, 10), (0.09, 1)])
def test_transfer_counts_only_if_it_is_far_above_a_trusted_childs(transfer, ratio):
    rounds = [Round(Lap(1, 0.01, 0.0, transfer, 1), Lap(1, 0.1, 0.0, 0.0, 1), 0.01)] * 5
    assert Timing(rounds).estimate.ratio == pytest.approx(ratio)


class Steady:
    clock = 0.0

    def __init__(self, seconds):
        self.seconds, self.batches = seconds, []

    def lap(self, instances, protocol):
        self.batches.append(instances)
        time = self.seconds * len(instances)
        return Lap(len(instances), time, 0.0, 0.0, 1), list(instances)


class Echo:
    seconds_elsewhere = 0.0

    def draw(self, seed, protocol):
        return pickle.dumps(seed)

    def check(self, instance, answer, expected):
        assert instance == answer == expected


def test_fast_calls_run_in_batches_of_which_the_reference_gets_a_few():
    reference, program = Steady(0.01), Steady(0.001)
    race = Race(Echo(), reference, lambda: program, False, Echo().check)
    rounds = list(itertools.islice(race.rounds("function"), 4))
    assert all(result.program.cpu >= 0.02 and result.reference.count <= 4 for result in rounds)
    assert Timing(rounds).estimate.ratio == pytest.approx(10)
    assert all(set(few) <= set(batch) for few, batch in zip(reference.batches, program.batches, strict=True))
    seen = list(itertools.chain(*program.batches))
    assert len(set(seen)) == len(seen)


def test_batches_run_at_varying_depths_of_the_stack():
    program, depths = SimpleNamespace(depth=lambda: len(traceback.extract_stack())), set()
    driver._batch[:] = [()]
    for _ in range(30):
        driver.run(program, "depth", "function")
        depths.add(driver.collect(program, "function")[0][0])
    assert len(depths) > 5


def test_a_steady_effect_of_the_order_hides_no_gain_and_makes_none():
    assert Speedup.of([2.6, 1.17, 2.5, 1.19, 2.7, 1.2, 2.55, 1.15]).low > 1.6
    assert not Speedup.of([1.5, 0.66, 1.52, 0.67, 1.49, 0.65]).gain
