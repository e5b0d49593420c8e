"""The moves of a speed-up: a search over sets of rewrites.

A program is the reference and a list of rewrites. A move adds one, takes over those of another program,
swaps one for a rival that it had ruled out, or drops one. Its key lists the keys of the child's rewrites,
so the nodes alone tell what each program is made of, and what each rewrite has brought.
"""

import functools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from random import Random

from numsearch.core import Attempt, Move, Node, Problem, Program, Score
from numsearch.problems.compiling.observing import Seen
from numsearch.problems.rewrites import LIBRARY, Rewrite, rewrites, typed_rewrites
from numsearch.problems.speedup.shares import touched_share
from numsearch.programs.source import imported_modules, parse
from numsearch.scorers.speedup.estimate import LEAST_GAIN
from numsearch.scorers.speedup.notes import Notes, one_line, without_notes

# The spread of the random factor on a promise, in its logarithm.
_JITTER = 0.1
# Code that takes less of the time than this cannot bring a gain that would be believed.
_LEAST_SHARE = 0.03
# A rival is not tried if it would have to beat its promise by more than this.
_MOST_SURPRISE = 4


@functools.lru_cache(maxsize=128)
def _rewrites_of(code: str) -> tuple[Rewrite, ...]:
    return tuple(rewrites(code))


@dataclass(frozen=True)
class _Variant:
    """A program, and the keys of the rewrites that the rules made in it."""

    source: str
    keys: tuple[str, ...]
    offers: Callable[[str], Iterator[Rewrite]] = field(compare=False)

    @property
    def open(self) -> Iterator[Rewrite]:
        return self.offers(without_notes(self.source))

    def plus(self, rewrite: Rewrite) -> "_Variant":
        notes = Notes.read(self.source).plus(rewrite.change, rewrite.assumes)
        return _Variant(notes.written_in(rewrite.source), (*self.keys, rewrite.key), self.offers)

    def replayed(self, keys: Iterable[str]) -> "_Variant":
        """With those of the rewrites that can still be made."""
        variant = self
        for key in keys:
            variant = next((variant.plus(r) for r in variant.open if r.key == key), variant)
        return variant

    def move(self, family: str, change: str) -> Move:
        return Move(family, json.dumps(self.keys), one_line(change), self.source)


def _keys(node: Node) -> tuple[str, ...]:
    return tuple(json.loads(node.key or "[]"))


def _gains(nodes: Sequence[Node]) -> dict[str, float]:
    """By rewrite, the factor that it last brought when it was added; 0 if it failed."""
    gains = {}
    for node in nodes:
        if node.parent is not None and (keys := _keys(node)) and keys[:-1] == _keys(nodes[node.parent]):
            gains[keys[-1]] = (node.score or 0.0) / (nodes[node.parent].score or 1.0)
    return gains


def precompilations(seed: str) -> tuple[tuple[str, str, tuple[()]], ...]:
    """The library calls that compile what this seed's rewrites use. All of the library would take minutes."""
    used = {
        name
        for rewrite in _rewrites_of(without_notes(seed))
        for name in imported_modules(parse(rewrite.source))
    }
    modules = (name for name in LIBRARY if name in used and hasattr(import_module(name), "precompile"))
    return tuple((name, "precompile", ()) for name in modules)


@dataclass(frozen=True)
class RewriteSearch:
    seed: str
    may_assume: bool
    """Whether a rewrite may rely on what it does not check. Only where a task's checker decides."""
    observe: Callable[[Program], Seen] = lambda program: Seen()
    """Runs a program on a few training inputs."""
    _typed: dict[str, list[Rewrite]] = field(default_factory=dict)

    def _offers(self, attempt: Attempt, code: str) -> Iterator[Rewrite]:
        return (each for each in self._matching(attempt, code) if self.may_assume or not each.assumes)

    def _matching(self, attempt: Attempt, code: str) -> Iterator[Rewrite]:
        """The typed rewrites come last, since the program must be run for them."""
        yield from _rewrites_of(code)
        if code not in self._typed and attempt.experiment is not None:
            self._typed[code] = list(typed_rewrites(code, attempt.experiment(_observed, code)))
        yield from self._typed.get(code, ())

    def moves(self, attempt: Attempt) -> Iterator[Move]:
        offers = functools.partial(self._offers, attempt)
        parent = _Variant(attempt.parent.source, _keys(attempt.parent.node), offers)
        gains = _gains(attempt.nodes)
        for other in attempt.parents[1:]:
            crossed = parent.replayed(key for key in _keys(other.node) if key not in parent.keys)
            if added := len(crossed.keys) - len(parent.keys):
                changes = "; ".join(Notes.read(crossed.source).changes[-added:])
                yield crossed.move("cross", f"as in node {other.id}: {changes}")
        outcome = attempt.parent.outcome
        profile = outcome.train.evidence.get("profile", ()) if isinstance(outcome, Score) else ()
        shares = {r: touched_share(parent.source, r, profile) for r in parent.open}
        additions = [rewrite for rewrite, share in shares.items() if share >= _LEAST_SHARE]
        additions.sort(key=lambda rewrite: -_hope(rewrite, gains, attempt.rng, shares[rewrite]))
        doubtful = [r for r in additions if gains.get(r.key, LEAST_GAIN) < LEAST_GAIN]
        yield from (parent.plus(r).move(r.family, r.change) for r in additions if r not in doubtful)
        # Only a program that the rules made from the reference can be made again with a rewrite left out.
        root = _Variant(self.seed, (), offers)
        rebuildable = root.replayed(parent.keys) == parent
        if rebuildable:
            yield from _swaps(root, parent, gains, attempt.rng)
        # What gained nothing beside a slower part of the program may count now that that part is fast.
        yield from (parent.plus(r).move(r.family, r.change) for r in doubtful if gains[r.key])
        for key, change in zip(parent.keys * rebuildable, Notes.read(parent.source).changes, strict=False):
            yield root.replayed(k for k in parent.keys if k != key).move("undo", f"undo: {change}")


def _observed(problem: Problem, program: Program) -> Seen:
    assert isinstance(problem.rules, RewriteSearch)
    return problem.rules.observe(program)


def _swaps(root: _Variant, parent: _Variant, gains: Mapping[str, float], rng: Random) -> Iterator[Move]:
    compatible = {*parent.keys, *(rewrite.key for rewrite in parent.open)}
    changes = Notes.read(parent.source).changes
    for index in reversed(range(len(parent.keys))):
        before, gained = root.replayed(parent.keys[:index]), gains.get(parent.keys[index], 0.0)
        for rival in sorted(before.open, key=lambda rewrite: -_hope(rewrite, gains, rng)):
            if rival.key not in compatible and gains.get(rival.key, rival.promise) * _MOST_SURPRISE > gained:
                swapped = before.plus(rival).replayed(parent.keys[index + 1 :])
                yield swapped.move("swap", f"{rival.change}, instead of: {changes[index]}")


def _hope(rewrite: Rewrite, gains: Mapping[str, float], rng: Random, share: float = 1.0) -> float:
    """By Amdahl's law, where `share` of the time lies in the code that it changes."""
    promise = gains.get(rewrite.key, rewrite.promise) * rng.lognormvariate(0, _JITTER)
    return promise and 1 / (1 - share + share / promise)
