"""Looks for cases that the leader gets wrong, beside the attempts, and moves the tree over to them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from random import Random
from typing import TYPE_CHECKING

from numsearch.core import Failure, Problem, Program, ProgramFailed, Proposal, Record, Splits
from numsearch.engine.loop import Slots
from numsearch.engine.packing import to_plain
from numsearch.engine.rescoring import OUTDATED, WAITING, leading, rescored

if TYPE_CHECKING:
    from numsearch.api.session import Session

_FIRST_ROUND = 25
_Sequel = Callable[[], Slots | None]


class Counterexamples:
    """A `SideWork`. Its rounds come at fixed counts, ever more rarely, and after the last attempt."""

    def __init__(self, session: "Session", only_at_the_end: bool) -> None:
        self._session = session
        self._tree = session.tree
        self._only_at_the_end = only_at_the_end
        self._last_round: int = session.store.fact("challenged", 0)
        self._waiting = [node.id for node in self._tree.nodes if node.refusal == WAITING]

    @property
    def is_owed(self) -> bool:
        """Whether a run must not end without it."""
        return bool(self._waiting) or self._tree.attempts > self._last_round

    def due(self, ending: bool) -> Callable[[], _Sequel] | None:
        tree = self._tree
        if self._waiting:
            return self._catch_up
        on_schedule = not self._only_at_the_end and tree.attempts >= _next_round(self._last_round)
        if not (on_schedule or (ending and self.is_owed)):
            return None
        self._last_round = tree.attempts
        if tree.best.id == 0:
            return lambda: self._note_round
        self._session.progress.stage("Looking for counterexamples")
        return partial(self._seek, tree.store.record(tree.best.id).proposal, tree.rng("challenge"))

    def _seek(self, leader: Proposal, rng: Random) -> _Sequel:
        session, tree = self._session, self._tree
        try:
            cases = session.runner.run(partial(_counterexamples, rng), leader)
        except ProgramFailed:
            cases = None
        if cases is None:
            return self._note_round
        recipe = session.recipe.with_cases(cases)
        problem = recipe.assemble(session.settings)
        runner, known = session.place.runner(recipe, problem), list(tree.nodes)
        root, *leaders = rescored(tree, [0, *leading(known[1:])], runner, session.place.workers)
        if isinstance(root.outcome, Failure):
            return self._note_round
        facts = recipe.to_facts()
        if session.store.fact("baseline") is not None:
            facts["baseline"] = to_plain(runner.score(Proposal(problem.seed)))

        def move_over() -> Slots:
            fresh = {record.id: record for record in (root, *self._reviewed(leaders, root))}
            self._waiting = leading(tree.nodes[len(known) :])
            stale = [
                replace(tree.store.record(node.id), refusal=WAITING if node.id in self._waiting else OUTDATED)
                for node in tree.nodes
                if node.admitted and node.id not in fresh
            ]
            tree.revise([*fresh.values(), *stale], challenged=self._last_round, **facts)
            session.recipe, session.problem, session.runner = recipe, problem, runner
            return session.slots()

        return move_over

    def _catch_up(self) -> _Sequel:
        """Scores the nodes that were committed while the others were being scored again."""
        records = rescored(self._tree, self._waiting, self._session.runner, self._session.place.workers)

        def admit() -> Slots:
            self._tree.revise(self._reviewed(records, self._tree.root))
            self._waiting = []
            return self._session.slots()

        return admit

    def _reviewed(self, records: list[Record], root: Record) -> list[Record]:
        return [replace(record, refusal=self._session.committer.review(record, root)) for record in records]

    def _note_round(self) -> None:
        self._session.store.note(challenged=self._last_round)


def _counterexamples(rng: Random, problem: Problem, program: Program) -> Splits | None:
    assert problem.kind.challenge is not None
    return problem.kind.challenge(program, problem.cases, rng)


def _next_round(attempts: int) -> int:
    count = _FIRST_ROUND
    while count <= attempts:
        count *= 2
    return count
