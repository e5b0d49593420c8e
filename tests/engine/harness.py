"""The engine with no sandbox, and the command line as a process."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
from click.testing import CliRunner

import numsearch
from numsearch.cli import main
from numsearch.core import Failure, Measurement, Proposal, Record, Score
from numsearch.engine.budget import Budget
from numsearch.engine.governance import Governance
from numsearch.engine.loop import Slots, grow
from numsearch.engine.puct import FlatPuct
from numsearch.engine.store import FILE_NAME, Store
from numsearch.engine.tree import Tree
from numsearch.proposers.rules import RulesProposer
from tests import toy

PROBLEM_FILE = """\
import time
import numsearch

def guess(x):
    return 0.5 * x + 0.25  # tune

def error(answer, x):
    time.sleep({pause})
    return abs(answer - x**1.5)

problem = numsearch.Problem(
    seed=guess, cases=[1.0, 2.0, 3.0, 4.0], score=error, minimise=True, tuning=0, imports=()
)
"""


def scored(value, **fields):
    return Score(Measurement(value, **fields), Measurement(value, **fields))


class Reader:
    """Scores the toy problem from its constant, without running it."""

    def score(self, proposal):
        constant = float(re.search(r"-?\d+\.\d+", proposal.source)[0])
        return Failure("error", "too low") if constant < -0.5 else scored(-abs(constant - 3))


def new_store(folder):
    root = Proposal(toy.SEED, "the baseline", "baseline")
    return Store.create(folder, {}, Record(0, (), root, Reader().score(root)))


def grown(
    folder,
    budget,
    *,
    seed=0,
    workers=1,
    selector=FlatPuct,
    proposer=None,
    scorer=None,
    committer=None,
    runner=None,
):
    """The tree in `folder`, begun or resumed. `scorer` is a function of the tree."""
    with Store(folder, write=True) if (folder / FILE_NAME).exists() else new_store(folder) as store:
        tree, chooser = Tree(store, seed), selector()
        for node in tree.nodes:
            chooser.add(node)
        slots = Slots(
            chooser,
            proposer or RulesProposer(toy.Nudge()),
            scorer(tree) if scorer else Reader(),
            committer or Governance(),
            runner,
        )
        list(grow(tree, slots, Budget(budget) if isinstance(budget, int) else budget, workers))
        return tree


def write_problem(folder, pause=0.0):
    path = folder / "mine.py"
    path.write_text(PROBLEM_FILE.format(pause=pause))
    return path


def environment(**more):
    return os.environ | {"PYTHONPATH": str(Path(numsearch.__file__).parent.parent)} | more


def start(*arguments, env=None, **options):
    command = [sys.executable, "-m", "numsearch", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=env or environment(), **pipes | options)


def invoke(*arguments):
    """In this process. The commands take over SIGTERM, so it is put back."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    finally:
        signal.signal(signal.SIGTERM, handler)


def nodes_in(folder):
    """The committed nodes; none before the store exists."""
    if not (folder / FILE_NAME).exists():
        return []
    with Store(folder) as store:
        return store.nodes()


def wait_until(condition, process=None, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def kill(process):
    """`kill -9`. Returns those of its descendants that do not then end by themselves."""
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    deadline = time.monotonic() + 60
    while (family := list(filter(_is_alive, family))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for pipe in filter(None, (process.stdout, process.stderr)):
        pipe.close()
    return family


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
