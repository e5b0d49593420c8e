"""Looks for inputs where the leader is wrong, above all where it switches from one step to another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

import numpy as np

from numsearch.core import Program, Splits
from numsearch.problems.special.cases import Box, solved
from numsearch.scorers.special import digits as scoring
from numsearch.scorers.special.batch import Batch, batches, joined
from numsearch.scorers.special.function import SpecialFunction, Stratum
from numsearch.scorers.special.judge import DRIVER, trace_of
from numsearch.seeds.special.broadcast import Trace

STRATUM = "counterexamples"
Columns = tuple[np.ndarray, ...]
Probe = Callable[[Columns], Trace]

# The program is cheap to run and a reference is dear, so many points are drawn and the suspects checked.
_DRAWN = 6000
_DRAWN_IF_FOREIGN = 1500
_CHECKED = 120
# Where the program works this hard, about a fifth of a millisecond, a reference can take seconds.
_DEAR_WORK = 2e5
_DEAR_CHECKED = 10
_HALVINGS = 12
_ADDED = 20
# A leader that fails this often in training has enough to learn from already.
_READY = 0.02


@dataclass(frozen=True)
class Challenger:
    function: SpecialFunction
    strata: Mapping[str, Mapping[str, Stratum]]
    """By kind. A kind with none is explored around its training cases."""
    box: Box | None
    """What no counterexample may leave."""

    def __call__(self, program: Program, splits: Splits, rng: Random) -> Splits | None:
        draws = np.random.default_rng(rng.getrandbits(64))
        train, validation = dict(splits.train), dict(splits.validation)
        count, added = _DRAWN_IF_FOREIGN if program.foreign else _DRAWN, 0
        with program.start(DRIVER) as process:

            def probe(columns: Columns) -> Trace:
                return trace_of(process, "trace", self.function, columns)

            for kind, batch in batches(splits.train).items():
                if self._faults(probe, batch).mean() > _READY:
                    continue
                found = self._failing(
                    probe, self._suspects(probe, self._fresh(kind, batch, count, draws), draws)
                )
                if not len(found):
                    continue
                # Neighbours make it likely that each kind of fault lands in both splits.
                found = found[draws.permutation(len(found))[:_ADDED]]
                found = joined([found, self._failing(probe, self._near(found.columns, 1e-3, draws))])
                found = found[_unseen(found, [batches(split)[kind] for split in splits], draws)]
                added += len(found)
                for offset, split in enumerate((validation, train)):
                    share = found[np.arange(offset, len(found), 2)]
                    split[kind] = joined([Batch(**split[kind]), share]).to_plain()
        return Splits(train, validation, splits.test) if added else None

    def _fresh(self, kind: str, batch: Batch, count: int, rng: np.random.Generator) -> Columns:
        strata, shares = self.strata.get(kind, {}), self.function.families[kind].shares
        if not strata:
            return self._near(batch[rng.integers(len(batch), size=count)].columns, 0.05, rng)
        parts = [
            draw(rng, round(shares.get(name, 1.0) * count / len(strata))) for name, draw in strata.items()
        ]
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _near(self, columns: Columns, spread: float, rng: np.random.Generator) -> Columns:
        """Each number moved a little. One at or near a whole number keeps its distance from it, roughly."""
        moved = []
        for name, column in zip(self.function.arguments, columns, strict=True):
            if name in self.function.integers:
                moved.append(column)
                continue
            anchor = np.where(np.abs(column - np.round(column)) < 0.01, np.round(column), 0)
            column = anchor + (column - anchor) * (1 + spread * rng.standard_normal(len(column)))
            moved.append(
                column if self.box is None or column.dtype.kind == "c" else np.clip(column, *self.box[name])
            )
        return tuple(moved)

    def _suspects(self, probe: Probe, columns: Columns, rng: np.random.Generator) -> Columns:
        """Points with the largest estimates, points on both sides of a switch, and some at random."""
        trace = probe(columns)
        order = rng.permutation(len(trace.errors))
        doubted = order[np.argsort(-np.nan_to_num(trace.errors[order], nan=0.0), kind="stable")]
        chosen = np.concatenate([doubted[:_CHECKED], order[:_CHECKED]])
        parts = [tuple(column[chosen] for column in columns), *self._switches(probe, columns, trace.steps)]
        suspects = tuple(map(np.concatenate, zip(*parts, strict=True)))
        dear = probe(suspects).work > _DEAR_WORK
        return tuple(column[~dear | (np.cumsum(dear) <= _DEAR_CHECKED)] for column in suspects)

    def _switches(self, probe: Probe, columns: Columns, steps: np.ndarray) -> list[Columns]:
        """Move the last argument toward a neighbour's, and close in on where another step takes over."""
        pairs = np.flatnonzero(steps[:-1] != steps[1:])
        pairs = pairs[:: max(1, len(pairs) // _CHECKED)]
        if not len(pairs):
            return []
        fixed = [column[pairs] for column in columns[:-1]]
        near, far = columns[-1][pairs], columns[-1][pairs + 1]
        for _ in range(_HALVINGS):
            middle = near / 2 + far / 2
            same = probe((*fixed, middle)).steps == steps[pairs]
            near, far = np.where(same, middle, near), np.where(same, far, middle)
        return [(*fixed, near), (*fixed, far)]

    def _failing(self, probe: Probe, columns: Columns) -> Batch:
        batch = solved(self.function, columns, STRATUM)
        return batch[self._faults(probe, batch)] if len(batch) else batch

    def _faults(self, probe: Probe, batch: Batch) -> np.ndarray:
        trace = probe(batch.columns)
        needless = scoring.warned(trace.errors) & (not self.function.trusts_scipy)
        return (scoring.correct_digits(trace.values, batch.truth) < scoring.RIGHT) | needless


def _unseen(found: Batch, known: list[Batch], rng: np.random.Generator) -> np.ndarray:
    """The positions, shuffled, of the distinct points that no split has yet."""
    taken = {point for batch in known for point in zip(*batch.columns, strict=True)}
    fresh = {
        point: index for index, point in enumerate(zip(*found.columns, strict=True)) if point not in taken
    }
    return rng.permutation(np.array(list(fresh.values()), int))
