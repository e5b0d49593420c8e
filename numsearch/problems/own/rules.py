"""Rules for any program: tune its constants, change a call, rewrite it for speed, or cross two."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from numsearch.core import Attempt, ProgramFailed, Proposal
from numsearch.problems.own.calls import call_changes
from numsearch.problems.own.constants import constants, described, steps, with_values
from numsearch.problems.own.crossover import crossings
from numsearch.problems.own.tuning import METHODS, Tuning
from numsearch.problems.rewrites import rewrites
from numsearch.programs.code import Code

Move = Callable[[Attempt, Code], Iterator[Proposal]]
# An optimiser with no derivatives gets nowhere with more constants than this in one attempt.
_TUNED_AT_ONCE = 12


@dataclass(frozen=True)
class GeneralRules:
    timed: bool
    """Whether the score sees time. If not, a rewrite for speed is the last thing to try."""
    tunes: bool

    def propose(self, attempt: Attempt) -> Proposal:
        return attempt.first_new(self._proposals(attempt, Code(attempt.parent.source)))

    def _proposals(self, attempt: Attempt, program: Code) -> Iterator[Proposal]:
        if len(attempt.parents) > 1:
            other = attempt.parents[1]
            for source in crossings(program, Code(other.source), attempt.rng):
                yield Proposal(source, f"cross with node {other.id}")
        for move in self._order(attempt):
            yield from move(attempt, program)

    def _order(self, attempt: Attempt) -> list[Move]:
        """The kinds of move, shuffled so that those which this parent has had least tend to come first."""
        tried = Counter(node.change.partition(" ")[0] for node in attempt.tried)
        # Tuning again gains little, and an attempt that tuned in vain shows only as another kind of child.
        retuning = len(attempt.tried) + 2 * attempt.parent.proposal.change.startswith("tune")
        weights: dict[Move, float] = {
            _tune: 8 / (1 + retuning) ** 2 if self.tunes else 0,
            _change_call: 3 / (1 + (tried["call"] + tried["replace"]) / 6),
            _step: 1,
            self._speed_up: 8 / (1 + tried["speed"] / 3) if self.timed else 1e-9,
        }
        waits = {move: attempt.rng.expovariate(weight) for move, weight in weights.items() if weight}
        return sorted(waits, key=waits.__getitem__)

    def _speed_up(self, attempt: Attempt, program: Code) -> Iterator[Proposal]:
        for rewrite in rewrites(program.source):
            # The library is compiled and allowed only for a score that sees time.
            if self.timed or "numsearch.seeds" not in rewrite.source:
                assuming = f", assuming that {rewrite.assumes}" if rewrite.assumes else ""
                yield Proposal(rewrite.source, f"speed up: {rewrite.change}{assuming}")


def _tune(attempt: Attempt, program: Code) -> Iterator[Proposal]:
    rng = attempt.rng
    chosen = [constant for constant in constants(program) if constant.name or not constant.whole]
    if not chosen or attempt.experiment is None:
        return
    if not attempt.claim(f"tuning = {attempt.parent.id}"):  # Another worker is tuning this parent now.
        return
    chosen = sorted(rng.sample(chosen, min(len(chosen), _TUNED_AT_ONCE)), key=lambda constant: constant.span)
    job = Tuning(tuple(chosen), rng.choices(METHODS, (4, 3, 1))[0], logarithmic=rng.random() < 0.5)
    with contextlib.suppress(ProgramFailed):
        method, values = attempt.experiment(job, program.source)
        change = f"tune {described(chosen, values)} ({method})"
        yield Proposal(with_values(program.source, chosen, values), change)


def _change_call(attempt: Attempt, program: Code) -> Iterator[Proposal]:
    changes = list(call_changes(program))
    attempt.rng.shuffle(changes)
    return (Proposal(*change) for change in changes)


def _step(attempt: Attempt, program: Code) -> Iterator[Proposal]:
    return (Proposal(*step) for step in steps(program, attempt.rng))
