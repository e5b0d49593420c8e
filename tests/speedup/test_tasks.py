"""The built-in checkers accept their references and refuse wrong answers."""

import pickle
from importlib import import_module

import numpy as np
import pytest

from numsearch.engine.scoring import SandboxedProgram
from numsearch.problems.speedup.algotune import reference, wrong_answers
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy
from numsearch.scorers.speedup import driver
from numsearch.scorers.speedup.agreement import Wrong
from numsearch.scorers.speedup.driver import walked
from numsearch.scorers.speedup.examiners import BuiltIn, Checkout, Elsewhere, stored
from numsearch.scorers.speedup.remote import Remote
from numsearch.scorers.speedup.tasks import TASKS
from numsearch.scorers.speedup.timing import Racer


def solved(name, seed, size=None):
    examiner = BuiltIn(TASKS[name], size or min(TASKS[name].size, 2 if "convolve2d" in name else 12))
    instance = examiner.draw(seed, "plain")
    return (
        examiner,
        instance,
        import_module(f"numsearch.seeds.tasks.{name}").Solver().solve(pickle.loads(instance)),
    )


@pytest.mark.parametrize("name", TASKS)
def test_a_checker_accepts_the_reference_and_nothing_cheaper(name):
    examiner, instance, answer = solved(name, 1)
    examiner.check(instance, walked(answer), answer)
    wrong = wrong_answers(answer, solved(name, 2)[2])
    assert len(wrong) >= 3
    for bad in (*wrong.values(), None, [], {}, "text", [answer], [[1.0], [1.0, 2.0]], 10**400):
        with pytest.raises(Wrong):
            examiner.check(instance, bad, answer)


@pytest.mark.parametrize("name", TASKS)
def test_the_least_size_works(name):
    examiner, instance, answer = solved(name, 0, TASKS[name].least_size)
    examiner.check(instance, answer, answer)


def test_arrays_stand_for_lists_only_where_algotune_accepts_them():
    examiner, instance, answer = solved("lu_factorization", 0)
    examiner.check(instance, {"LU": {key: np.array(rows) for key, rows in answer["LU"].items()}}, answer)
    examiner, instance, answer = solved("eigenvectors_complex", 0)
    with pytest.raises(Wrong, match="must be a list"):
        examiner.check(instance, np.array(answer), answer)


@pytest.mark.parametrize("seed", range(25))
def test_a_hull_must_be_whole_and_counter_clockwise(seed):
    examiner, instance, answer = solved("convex_hull", seed, 300)
    examiner.check(instance, {key: items[2:] + items[:2] for key, items in answer.items()}, answer)
    for cut in (slice(None, None, -1), slice(None, None, 2)):
        with pytest.raises(Wrong):
            examiner.check(instance, {key: items[cut] for key, items in answer.items()}, answer)


def test_storage_turns_only_long_lists_of_numbers_into_arrays():
    after = stored(
        {"long": [1] * 12_801, "short": [1.0] * 12_800, "pair": ([[0.5] * 200] * 200, ["a"] * 20_000)}
    )
    assert after["long"].dtype == float and isinstance(after["short"], list)
    assert after["pair"][0].shape == (200, 200) and after["pair"][1] == ["a"] * 20_000


def test_an_instance_of_a_tasks_own_class_reaches_the_program():
    source = """
from typing import NamedTuple
from AlgoTuneTasks.base import Task, register_task
class Pair(NamedTuple):
    a: int
    b: int
@register_task("add")
class Add(Task):
    def generate_problem(self, n, random_seed):
        return Pair(n, random_seed)
    def solve(self, problem):
        return problem.a + problem.b
"""
    remote = Remote(Checkout, "add", source, 3)
    instance = Elsewhere(remote).draw(4, "plain")
    with Sandbox(Policy()) as sandbox:
        program = SandboxedProgram(sandbox, reference(source), "", "test", False)
        with program.start(driver.__name__) as process:
            assert Racer(process, "Solver").lap([instance], "plain")[1] == [7]
