"""One sitting of a run: fill the slots, grow the tree, and write what comes of it."""

import contextlib
from collections.abc import Callable, Mapping
from functools import partial
from random import Random
from typing import Any, Self

from numsearch.api.checked import CheckedProposer, CheckedScorer, CheckedSelector
from numsearch.api.ending import finish
from numsearch.api.progress import Progress
from numsearch.api.proposers import check_replies, make_proposer, with_import_options
from numsearch.api.recipe import Recipe
from numsearch.api.rehearsal import check_same_scoring, rehearse, root_error
from numsearch.api.result import Result
from numsearch.api.settings import Limits, RunSettings
from numsearch.api.venue import Venue
from numsearch.core import (
    Committer,
    Failure,
    Problem,
    Program,
    ProgramFailed,
    Proposal,
    Proposer,
    Record,
    RunError,
    Scorer,
    Selector,
    Splits,
)
from numsearch.core.options import parse
from numsearch.engine.budget import Budget
from numsearch.engine.governance import Governance
from numsearch.engine.loop import Slots, grow
from numsearch.engine.packing import to_plain
from numsearch.engine.puct import FlatPuct
from numsearch.engine.rescoring import rescored
from numsearch.engine.scoring import Runner
from numsearch.engine.screening import Staged, Surrogate
from numsearch.engine.store import Store
from numsearch.engine.strategies import Archive, Genetic, HillClimb, RandomParent
from numsearch.engine.tree import Tree
from numsearch.proposers.model.settings import ModelSettings

_FIRST_PAUSE = 25
STRATEGIES: dict[str, Callable[[], Selector]] = {
    "flat-puct": FlatPuct,
    "hill-climb": HillClimb,
    "genetic": Genetic,
    "archive": Archive,
    "random": RandomParent,
}


class Session:
    def __init__(
        self,
        recipe: Recipe,
        problem: Problem,
        settings: Mapping[str, Any],
        slots: Mapping[str, Any],
        progress: Progress,
    ) -> None:
        self._recipe = recipe
        self._problem = problem
        self._run = parse(RunSettings, settings)
        self._limits = parse(Limits, settings)
        self._model = parse(ModelSettings, settings)
        self._settings = settings
        self._passed = slots
        self._progress = progress
        self._committer: Committer = slots.get("committer") or problem.governance or Governance()
        self._venue = Venue(self._run, self._limits, self._model, progress)

    def score_root(self, start: str | None) -> tuple[Record, dict[str, Any]]:
        """The root, and the facts to store with it. A root that fails is the user's to mend."""
        baseline = self._scored(Proposal(self._problem.seed, "the baseline", "baseline"), "The seed program")
        facts: dict[str, Any] = {}
        if self._problem.score is not None and "scorer" not in self._passed:
            facts["seed's score"] = rehearse(self._problem, self._runner, baseline)
        if start is None:
            return baseline, facts
        root = self._scored(Proposal(start, "your program", "start", foreign=True), str(self._run.start))
        return root, facts | {"baseline": to_plain(baseline.outcome)}

    def check_root(self, store: Store) -> None:
        """On resume: a changed score or a wrong address is refused before anything is written."""
        if (before := store.fact("seed's score")) is not None and store.fact("challenged") is None:
            check_same_scoring(self._problem, self._runner, before)
        if self._run.dask is not None:
            self._venue.runner(self._recipe, self._problem)

    def run(self, store: Store, budget: Budget) -> Result:
        def end(stopped: str) -> Result:
            self._venue.close()
            return finish(store, self._problem, self._limits, stopped, self._progress)

        try:
            stopped = self._search(store, budget)
        except KeyboardInterrupt as interruption:
            interruption.args = (end("it was interrupted"),)
            raise
        except RunError:
            with contextlib.suppress(RunError):  # The first error is the one to tell.
                end("it could not go on")
            raise
        result = end(stopped)
        if "proposer" not in self._passed:
            check_replies(store)
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._venue.close()

    @property
    def _runner(self) -> Runner:
        return self._venue.runner(self._recipe, self._problem)

    @property
    def _scorer(self) -> Scorer:
        return CheckedScorer(self._passed["scorer"]) if "scorer" in self._passed else self._runner

    def _scored(self, proposal: Proposal, name: str) -> Record:
        outcome = self._scorer.score(proposal)
        if isinstance(outcome, Failure):
            raise root_error(name, outcome)
        return Record(0, (), proposal, outcome)

    def _search(self, store: Store, budget: Budget) -> str:
        """Grow the tree, with pauses to look for counterexamples. Returns why it stopped."""
        tree, slots = Tree(store, self._run.seed), None
        challenged = self._problem.kind.challenge is not None and "scorer" not in self._passed
        # A selector of the user's own can't be told of new scores, so it runs to the end with no pause.
        pauses = challenged and "selector" not in self._passed
        while True:
            due = budget.spent(tree) or (pauses and _next_pause(tree.attempts - 1) == tree.attempts)
            if challenged and due and not store.pending() and self._challenge(tree):
                if not pauses:
                    return str(due)
                tree, slots = Tree(store, self._run.seed), None
            if (stopped := budget.spent(tree)) and not store.pending():
                return stopped
            slots = slots or self._slots(tree)
            leg = budget.up_to(_next_pause(tree.attempts)) if pauses else budget
            self._progress.stage("Searching")
            for node in grow(tree, slots, leg, self._venue.workers):
                self._progress.node(node, tree, budget)

    def _slots(self, tree: Tree) -> Slots:
        passed, scorer = self._passed, self._scorer
        selector: Selector = STRATEGIES[self._run.strategy]()
        if "selector" in passed:
            selector = CheckedSelector(passed["selector"])
        for node in tree.nodes:
            selector.add(node)
        proposer: Proposer = (
            CheckedProposer(passed["proposer"])
            if "proposer" in passed
            else make_proposer(self._problem, self._settings, tree.store)
        )
        if self._run.screen in ("stages", "both"):
            scorer = Staged(scorer, self._runner, tree)
        if self._run.screen in ("surrogate", "both"):
            scorer = Surrogate(scorer, tree)
        return Slots(
            selector, proposer, scorer, self._committer, None if "scorer" in passed else self._runner
        )

    def _challenge(self, tree: Tree) -> bool:
        """Add cases that the leader gets wrong, and score the tree on them. True if any were found."""
        store, problem = tree.store, self._problem
        if tree.best.id == 0 or store.fact("challenged") == tree.attempts:
            return False
        self._progress.stage("Looking for counterexamples")
        try:
            job = partial(_counterexamples, tree.rng("challenge"))
            cases = self._runner.run(job, store.record(tree.best.id).proposal)
        except ProgramFailed:
            cases = None
        if cases is not None:
            recipe = self._recipe.with_cases(cases)
            problem = with_import_options(recipe.assemble(), self._settings)
            scorer = self._venue.runner(recipe, problem)
            records, facts = rescored(tree, scorer, self._committer, self._venue.workers), recipe.to_facts()
            if records:
                if self._run.start is not None:
                    facts["baseline"] = to_plain(scorer.score(Proposal(problem.seed)))
                store.commit(records, challenged=tree.attempts, seconds=tree.seconds, result=None, **facts)
                self._recipe, self._problem = recipe, problem
                return True
        store.note(challenged=tree.attempts)
        return False


def _counterexamples(rng: Random, problem: Problem, program: Program) -> Splits | None:
    assert problem.kind.challenge is not None
    return problem.kind.challenge(program, problem.cases, rng)


def _next_pause(attempts: int) -> int:
    """Pauses come at fixed counts, so that a resumed run matches an unbroken one, and ever more rarely."""
    pause = _FIRST_PAUSE
    while pause <= attempts:
        pause *= 2
    return pause
