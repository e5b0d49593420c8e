"""Many short searches of one problem, which share a sandbox and write no export."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

from numsearch.api.recipe import Recipe
from numsearch.core import Problem, Proposal, Record
from numsearch.engine.scoring import SandboxScorer, policy_for
from numsearch.engine.store import Store
from numsearch.proposers.rules import RulesProposer
from numsearch.sandbox.client import Sandbox
from tests.engine.harness import grown

PENDULUM = str(Path(__file__).with_name("platform_problem.py"))
BOX = ["z=-40:1"]
"""For hyp2f1: the published box, since its parameters default to [-30, 30]."""


@dataclass(frozen=True)
class Trials:
    problem: Problem
    runner: SandboxScorer

    def search(self, attempts, scorer=None, **options):
        """The winner's program. `scorer` is a function of the tree."""
        seed = Proposal(self.problem.seed, "the baseline", "baseline")
        proposer = RulesProposer(self.problem.rules)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            Store.create(folder, {}, Record(0, (), seed, self.runner.score(seed))).close()
            tree = grown(
                folder,
                attempts,
                proposer=proposer,
                runner=self.runner,
                scorer=scorer or (lambda _: self.runner),
                **options,
            )
            with Store(folder) as store:
                return store.record(tree.best.id).proposal

    def test_score(self, proposal):
        return self.problem.measure(self.runner.program(proposal, "test"), self.problem.cases.test).score


def problem_named(name, **options):
    return Recipe.prepare(name, options, seed=0).assemble()


@contextlib.contextmanager
def trials_of(problem):
    with Sandbox(policy_for(problem, 600, 2048)) as sandbox:
        yield Trials(problem, SandboxScorer(problem, sandbox, 1))
