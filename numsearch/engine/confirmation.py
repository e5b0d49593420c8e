"""Keeps a noisy score from taking the lead by luck."""

from dataclasses import dataclass, replace

from numsearch.core import Outcome, Proposal, Score, Scorer
from numsearch.engine.tree import Tree

_TIE = "What it gained over the leader is within the noise of the measurement, so it has the leader's score."


@dataclass(frozen=True)
class Confirmed:
    """Measures a would-be leader again. Unless it gains more than the noise both times, it only ties."""

    scorer: Scorer
    tree: Tree

    def score(self, proposal: Proposal) -> Outcome:
        outcome = self.scorer.score(proposal)
        if isinstance(outcome, Score) and outcome.validation.noise and self._clearly_leads(outcome):
            outcome = self.scorer.score(proposal)
        if not isinstance(outcome, Score) or not outcome.validation.noise or self._clearly_leads(outcome):
            return outcome
        measured, (score, cheapness, _) = outcome.validation, self.tree.best.standing
        if measured.score < score:
            return outcome
        return replace(
            outcome,
            train=replace(outcome.train, feedback=f"{outcome.train.feedback}\n{_TIE}".strip()),
            validation=replace(measured, score=score, cost=max(measured.cost, -cheapness)),
        )

    def _clearly_leads(self, outcome: Score) -> bool:
        return outcome.validation.score - outcome.validation.noise > self.tree.best.standing[0]
