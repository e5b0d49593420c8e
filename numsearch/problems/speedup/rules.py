"""The model-free proposer: a search over sets of rewrites.

A program is the reference and a list of changes. A move adds a rewrite, takes over the changes of another
program, swaps one change for a rival that it had ruled out, or drops one. Moves are tried in order of their
promise, corrected by the parent's profile and by how the same change has fared elsewhere in the tree.
"""

import functools
import threading
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module

from numsearch.core import Attempt, Proposal, Score
from numsearch.problems.rewrites import LIBRARY, Rewrite, rewrites
from numsearch.problems.speedup.shares import touched_share
from numsearch.programs.source import imported_modules, parse
from numsearch.scorers.speedup.estimate import LEAST_GAIN
from numsearch.scorers.speedup.notes import Notes, one_line, without_notes

# The spread of the random factor on a promise, in its logarithm.
_JITTER = 0.1
# Code that takes less of the time than this cannot bring a gain that would be believed.
_LEAST_SHARE = 0.03


@functools.lru_cache(maxsize=128)
def _rewrites_of(code: str) -> tuple[Rewrite, ...]:
    return tuple(rewrites(code))


def _open(source: str) -> tuple[Rewrite, ...]:
    return _rewrites_of(without_notes(source))


def _applied(source: str, rewrite: Rewrite) -> str:
    return Notes.read(source).plus(rewrite.change, rewrite.assumes).written_in(rewrite.source)


def _replayed(source: str, changes: Iterable[str]) -> str:
    """The source after those of the changes that can still be made to it."""
    for change in changes:
        match = next((rewrite for rewrite in _open(source) if one_line(rewrite.change) == change), None)
        source = source if match is None else _applied(source, match)
    return source


def precompilations(seed: str) -> tuple[tuple[str, str, tuple[()]], ...]:
    """The library calls that compile what this seed's rewrites use. All of the library would take minutes."""
    used = {name for rewrite in _open(seed) for name in imported_modules(parse(rewrite.source))}
    modules = (name for name in LIBRARY if name in used and hasattr(import_module(name), "precompile"))
    return tuple((name, "precompile", ()) for name in modules)


class RewriteSearch:
    def __init__(self, seed: str) -> None:
        self._seed = seed
        self._gains: dict[str, float] = {}
        """By change, the factor that it was last seen to bring; 0 if it failed."""
        self._lock = threading.Lock()

    def propose(self, attempt: Attempt) -> Proposal:
        with self._lock:
            own = attempt.parent.node.score or 1.0
            for child in attempt.tried:
                self._gains[child.change] = (child.score or 0.0) / own
            return attempt.first_new(self._moves(attempt))

    def _moves(self, attempt: Attempt) -> Iterator[Proposal]:
        source = attempt.parent.source
        changes = Notes.read(source).changes
        for other in attempt.parents[1:]:
            crossed = _replayed(source, [c for c in Notes.read(other.source).changes if c not in changes])
            if added := Notes.read(crossed).changes[len(changes) :]:
                yield Proposal(crossed, f"as in node {other.id}: {'; '.join(added)}")
        outcome = attempt.parent.outcome
        profile = outcome.train.evidence.get("profile", ()) if isinstance(outcome, Score) else ()
        shares = {rewrite: touched_share(source, rewrite.source, profile) for rewrite in _open(source)}
        additions = [rewrite for rewrite, share in shares.items() if share >= _LEAST_SHARE]
        additions.sort(key=lambda rewrite: -self._hope(rewrite, attempt, shares[rewrite]))
        doubtful = [r for r in additions if self._gains.get(one_line(r.change), LEAST_GAIN) < LEAST_GAIN]
        for rewrite in additions:
            if rewrite not in doubtful:
                yield Proposal(_applied(source, rewrite), one_line(rewrite.change))
        # Only a program that the rules made from the reference can be made again with a change left out.
        rebuildable = () if attempt.parent.proposal.foreign else changes
        yield from self._swaps(rebuildable, {one_line(rewrite.change) for rewrite in shares}, attempt)
        # What gained nothing beside a slower part of the program may count now that that part is fast.
        for rewrite in doubtful:
            if self._gains[one_line(rewrite.change)] or not changes:
                yield Proposal(_applied(source, rewrite), one_line(rewrite.change))
        for index, change in enumerate(rebuildable):
            yield Proposal(
                _replayed(self._seed, (*changes[:index], *changes[index + 1 :])), f"undo: {change}"
            )

    def _swaps(self, changes: Sequence[str], still_open: set[str], attempt: Attempt) -> Iterator[Proposal]:
        for index in reversed(range(len(changes))):
            before = _replayed(self._seed, changes[:index])
            for rival in sorted(_open(before), key=lambda rewrite: -self._hope(rewrite, attempt)):
                change = one_line(rival.change)
                if change not in still_open and change not in changes and self._gains.get(change) != 0:
                    source = _replayed(_applied(before, rival), changes[index + 1 :])
                    yield Proposal(source, f"{change}, instead of: {changes[index]}")

    def _hope(self, rewrite: Rewrite, attempt: Attempt, share: float = 1.0) -> float:
        """By Amdahl's law, where `share` of the time lies in the code that it changes."""
        promise = self._gains.get(one_line(rewrite.change), rewrite.promise) * attempt.rng.lognormvariate(
            0, _JITTER
        )
        return promise and 1 / (1 - share + share / promise)
