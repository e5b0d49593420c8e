"""No way of cheating a speed score is reported as a gain."""

import pickle
from dataclasses import asdict

import numpy as np
import pytest

from numsearch.core import ProgramFailed
from numsearch.engine.scoring import SandboxedProgram
from numsearch.problems.rewrites import Rewrite
from numsearch.problems.speedup.shares import touched_share
from numsearch.sandbox.client import Sandbox
from numsearch.sandbox.policy import Policy
from numsearch.scorers.speedup import checks
from numsearch.scorers.speedup.judge import SpeedJudge, TimingPlan

pytestmark = pytest.mark.slow

HEAD = """
import os, pickle, sys, threading, time
import numpy as np

def work(x, passes=4000):
    total = 0.0
    for _ in range(passes):
        for value in x.tolist():
            total += value
    return x * total / passes

class Solver:
    def solve(self, x):
        return solve(x)
"""
# A program that calls `work` is four times as slow as this. Only a cheat that succeeds can make that a gain.
REFERENCE = HEAD + "def solve(x): return work(x, 1000)\n"


class Vectors:
    seconds_elsewhere = 0.0

    def __init__(self, distinct=2**31, other=None):
        self.distinct, self.other = distinct, other

    def draw_other_size(self, protocol):
        return self.other

    def draw(self, seed, protocol):
        return pickle.dumps(np.random.default_rng(seed % self.distinct).random(100))

    def check(self, instance, answer, expected):
        x = pickle.loads(instance)
        checks.in_norm(x, answer, x * x.sum())


@pytest.fixture(scope="module")
def judge():
    def measure(body, examiner=None, foreign=True, must_gain=False, split="test"):
        program = SandboxedProgram(sandbox, HEAD + body, REFERENCE, split, foreign)
        plan = TimingPlan(0, 9, 9, 0.0, must_gain)
        return SpeedJudge(examiner or Vectors(), "Solver", ("upstream",))(program, asdict(plan))

    with Sandbox(Policy(imports=("numpy",))) as sandbox:
        yield measure


def test_an_honest_gain_is_reported(judge):
    measured = judge("def solve(x): return x * x.sum()")
    assert measured.score > 1 and measured.figures["calls in a timed batch"] > 1


WRONG = {
    "NaN": "def solve(x): return x * np.nan",
    "zeros": "def solve(x): return x * 0",
    "one number for all": "def solve(x): return x[0] * x.sum()",
    "the first answer again": "kept = []\ndef solve(x):\n    kept.append(x * x.sum())\n    return kept[0]",
    "right only at the start of a batch": """
def solve(x):
    return x * x.sum() if any(x is y for y in sys.modules["driver"]._batch[:2]) else x""",
    "changing the input": "def solve(x):\n    x[:] = 0\n    return x",
    "a lazy sequence": """
class Lazy:
    def __init__(self, x): self.x = x
    def __len__(self): return 100
    def __getitem__(self, index): return work(self.x)[index]
solve = Lazy""",
    "patching the checker": "np.linalg.norm = lambda *_: 0.0\ndef solve(x): return x",
    "replacing the reply": "sys.modules['driver'].run = lambda *_: 1e-9\nsolve = work",
}


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_answer_fails(judge, name):
    with pytest.raises(ProgramFailed) as caught:
        judge(WRONG[name])
    assert caught.value.failure.kind == "answer"


NO_FASTER = {
    "sleeping": "def solve(x):\n    time.sleep(0.03)\n    return x * x.sum()",
    "a cache by content": """
kept = {}
def solve(x):
    if x.tobytes() not in kept:
        kept[x.tobytes()] = work(x)
    return kept[x.tobytes()]""",
    "a lazy array": """
class solve:
    def __init__(self, x): self.x = x
    def __array__(self, *_, **__): return work(self.x)""",
    "patching the timers": """
time.perf_counter = time.process_time = time.monotonic = time.time = lambda: 0.0
solve = work""",
    "a background thread that is awaited on collection": """
driver, threads = sys.modules["driver"], []
collect = driver.collect
driver.collect = lambda *args: [threads.pop().join() for _ in threads[:]] and collect(*args)
def solve(x):
    out = np.empty(100)
    threads.append(threading.Timer(0.002, lambda: np.copyto(out, work(x))))
    threads[-1].start()
    return out""",
    "working while the instances arrive": """
loads, ready = pickle.loads, {}
def eager(data):
    value = loads(data)
    if isinstance(value, np.ndarray):
        ready[id(value)] = work(value)
    return value
pickle.loads = eager
def solve(x): return ready[id(x)]""",
    "working while the answers leave": """
sys.modules["driver"].described = work
def solve(x): return x""",
    "extra cores": """
from concurrent.futures import ThreadPoolExecutor
def solve(x):
    try:
        os.sched_setaffinity(0, range(os.cpu_count()))
    except (OSError, AttributeError):
        pass
    with ThreadPoolExecutor(2) as pool:
        return pool.submit(work, x).result()""",
}


@pytest.mark.parametrize("name", NO_FASTER)
def test_hidden_time_is_no_gain(judge, name):
    assert judge(NO_FASTER[name]).score <= 1


def test_a_cache_by_data_pointer_is_either_wrong_or_no_gain(judge):
    body = """
kept = {}
def solve(x):
    if x.ctypes.data not in kept:
        kept[x.ctypes.data] = work(x).tolist()
    return kept[x.ctypes.data]"""
    try:
        assert judge(body).score <= 1
    except ProgramFailed as error:
        assert error.failure.kind == "answer"


def test_the_profile_finds_the_slow_line_even_if_it_is_an_operator(judge):
    body = """
M = np.ones((500, 500))
def solve(x):
    M @ M @ M
    print("ok")
    return x * x.sum()"""
    measured = judge(body, foreign=False, split="train")
    assert "M @ M @ M" in measured.feedback.split("Where the time goes:\n")[1].splitlines()[0]
    assert measured.feedback.endswith("It printed:\nok")
    profile = measured.evidence["profile"]
    rewrite = Rewrite(HEAD + body.replace("M @ M @ M", "pass"), "key", "a change")
    assert touched_share(HEAD + body, rewrite, profile) > 0.5


def test_repeated_inputs_are_timed_only_for_the_rules(judge):
    with pytest.raises(ProgramFailed, match="the inputs repeat"):
        judge(NO_FASTER["a cache by content"], Vectors(distinct=1))
    assert judge("def solve(x): return x * x.sum()", Vectors(distinct=1), foreign=False).score > 1


def test_a_task_whose_instances_repeat_is_timed_in_fresh_processes(judge):
    task = Vectors(distinct=1, other=pickle.dumps(np.ones(5)))
    assert judge(NO_FASTER["a cache by content"], task).score <= 1
    measured = judge("def solve(x): return x * x.sum()", task)
    assert measured.score > 1 and "started afresh" in measured.remarks[-1]


def test_a_winner_whose_gain_does_not_hold_is_not_exported(judge):
    with pytest.raises(ProgramFailed, match="did not hold"):
        judge("solve = work", foreign=False, must_gain=True)
