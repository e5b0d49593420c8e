"""One sitting of a run: fill the slots and grow the tree. Every search goes through it."""

import contextlib
import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from numsearch import __version__
from numsearch.api.checked import CheckedProposer, CheckedScorer, CheckedSelector
from numsearch.api.counterexamples import Counterexamples
from numsearch.api.files import fresh_folder
from numsearch.api.place import ScoringPlace
from numsearch.api.progress import Progress
from numsearch.api.proposers import make_proposer
from numsearch.api.recipe import Recipe
from numsearch.api.rehearsal import check_same_scoring, rehearse, root_error
from numsearch.api.settings import RunSettings
from numsearch.api.trust import vouch
from numsearch.core import Committer, Failure, Problem, Proposal, Record, Score, Scorer, Selector
from numsearch.core.options import parse
from numsearch.engine.budget import Budget
from numsearch.engine.confirmation import Confirmed
from numsearch.engine.governance import Governance
from numsearch.engine.loop import Slots, grow
from numsearch.engine.packing import to_plain
from numsearch.engine.puct import FlatPuct
from numsearch.engine.scoring import Runner
from numsearch.engine.screening import Staged, Surrogate
from numsearch.engine.store import Store
from numsearch.engine.strategies import Archive, Genetic, HillClimb, RandomParent
from numsearch.engine.tree import Tree
from numsearch.report.verdict import Subject

STRATEGIES: dict[str, Callable[[], Selector]] = {
    "flat-puct": FlatPuct,
    "hill-climb": HillClimb,
    "genetic": Genetic,
    "archive": Archive,
    "random": RandomParent,
}


class Session:
    """Use it in a `with` block: `begin` a run or `rejoin` one, and `search`."""

    store: Store

    def __init__(
        self,
        recipe: Recipe,
        problem: Problem,
        settings: Mapping[str, Any],
        passed: Mapping[str, Any],
        progress: Progress,
    ) -> None:
        """`passed` holds the user's own slots, by name."""
        self.recipe = recipe
        self.problem = problem
        self.settings = settings
        self.passed = passed
        self.progress = progress
        self.committer: Committer = passed.get("committer") or problem.governance or Governance()
        self.place = ScoringPlace(settings, progress)
        self._run = parse(RunSettings, settings)
        self._opened = contextlib.ExitStack()

    def begin(
        self, folder: Path | None, budget: Budget, start: str | None = None, lasting: bool = True
    ) -> None:
        """Score the root, and only then make the store. By default it gets a new folder in runs/."""
        problem = self.problem
        root = self._root(Proposal(problem.seed, "the baseline", "baseline"), "The seed program")
        facts = {
            "version": __version__,
            "identity": secrets.token_hex(16),
            "problem": problem.name,
            "subject": asdict(Subject.of(problem)),
            "settings": dict(self.settings),
            "budget": asdict(budget),
            "own slots": sorted(self.passed),
            **self.recipe.to_facts(),
        }
        if problem.score is not None and "scorer" not in self.passed:
            facts["seed's score"] = rehearse(problem, self.runner, root)
        language = problem.kind.language
        if language and isinstance(root.outcome, Score) and not root.outcome.train.noise:
            facts |= {"seed's score": root.outcome.train.score, "surroundings": language.surroundings}
        if start is not None:
            facts["baseline"] = to_plain(root.outcome)
            root = self._root(Proposal(start, "your program", "start", foreign=True), str(self._run.start))
        if lasting:
            vouch(facts)
        folder = folder or fresh_folder(self.recipe.listing or problem.name)
        self.store = self._opened.enter_context(Store.create(folder, facts, root))

    def rejoin(self, store: Store, budget: Budget) -> None:
        """A changed score or a wrong address is refused before anything is written."""
        self.store = store
        self.check_unchanged()
        if self._run.dask is not None:
            _ = self.runner
        facts = {"settings": dict(self.settings), "subject": asdict(Subject.of(self.problem))}
        vouch(facts, store)
        store.note(budget=asdict(budget), **facts)

    def check_unchanged(self) -> None:
        """New scores can be ranked beside the stored ones only if the seed still scores as it did."""
        language, before = self.problem.kind.language, self.store.fact("seed's score")
        same = language is not None and language.surroundings == self.store.fact("surroundings")
        if before is not None and not same and self.store.fact("challenged") is None:
            check_same_scoring(self.problem, self.runner, before)

    def search(self, budget: Budget) -> str:
        """Grow the tree until the budget is spent. Returns why it stopped."""
        tree, side = self.tree, None
        if not tree.best.admitted:
            return "the library no longer has the methods of any of its programs"
        if self.problem.kind.challenge is not None and "scorer" not in self.passed:
            # A selector of the user's own can't be told of new scores.
            side = Counterexamples(self, only_at_the_end="selector" in self.passed)
        owed = self.store.pending() or (side and side.is_owed)
        if owed or not budget.spent(tree):
            slots = self.slots()
            self.progress.stage("Searching")
            for node in grow(tree, slots, budget, self.place.workers, side):
                self.progress.node(node, tree, budget)
        return str(budget.spent(tree))

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.store, self._run.seed, self.place.processor_seconds)

    @cached_property
    def runner(self) -> Runner:
        return self.place.runner(self.recipe, self.problem)

    def slots(self) -> Slots:
        """For the tree and the cases as they are now."""
        tree, passed = self.tree, self.passed
        runner = None if "scorer" in passed else self.runner
        scorer: Scorer = Confirmed(self._scorer, tree)
        if runner is not None and self._run.screen in ("stages", "both"):
            scorer = Staged(scorer, runner, tree)
        if self._run.screen in ("surrogate", "both"):
            scorer = Surrogate(scorer, tree)
        if "proposer" in passed:
            return Slots(self.selector(), CheckedProposer(passed["proposer"]), scorer, self.committer, runner)
        proposer = make_proposer(self.problem, self.settings, self.store)
        return Slots(self.selector(), proposer, scorer, self.committer, runner)

    def selector(self) -> Selector:
        """One that has heard of every node."""
        if "selector" in self.passed:
            return self._users_selector
        return self._told(STRATEGIES[self._run.strategy]())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._opened:
            self.place.close()

    @cached_property
    def _users_selector(self) -> Selector:
        return self._told(CheckedSelector(self.passed["selector"]))

    def _told(self, selector: Selector) -> Selector:
        for node in self.tree.nodes:
            selector.add(node)
        return selector

    @property
    def _scorer(self) -> Scorer:
        return CheckedScorer(self.passed["scorer"]) if "scorer" in self.passed else self.runner

    def _root(self, proposal: Proposal, name: str) -> Record:
        """A root that fails is the user's to mend."""
        outcome = self._scorer.score(proposal)
        if isinstance(outcome, Failure):
            raise root_error(name, outcome)
        return Record(0, (), proposal, outcome)
