"""What a race comes to: the score, the closing table, and the words for people and for a model."""

import math
from collections.abc import Mapping
from dataclasses import astuple
from statistics import median, median_low

from numsearch.core import Measurement, Program
from numsearch.scorers.speedup.estimate import CONFIDENCE, LEAST_GAIN, Speedup
from numsearch.scorers.speedup.notes import Notes
from numsearch.scorers.speedup.timing import Round, Timing

# In the search, a rule's change or assumption must earn this factor, or noise alone would keep useless ones.
_PRICE_OF_A_NOTE = 1.03
# A first call that is dearer by less than this is not worth a sentence.
_NOTICEABLE_SECONDS = 0.1
_ROUNDS_SHOWN = 8


def of_reference(timing: Timing, first: Round) -> Measurement:
    """Its time is no row of the table, where it would stand beside one that was taken on other instances."""
    seconds, _ = timing.typical_seconds
    return Measurement(
        1.0,
        figures={"speed-up": 1.0, "first call, s": first.program.cpu},
        remarks=(f"A call of the reference takes {_number(1e3 * seconds)} ms.",),
        feedback=f"This is the reference. A call takes {_number(1e3 * seconds)} ms.",
        features={"changes": 0.0, "first call": math.log10(first.program.cpu)},
    )


def of_program(timings: Mapping[str, Timing], first: Round, checked: int, program: Program) -> Measurement:
    timing, *_ = timings.values()
    estimate, notes = timing.estimate, Notes.read(program.source)
    count = len(notes.changes) + len(notes.assumptions)
    priced = estimate.gain and program.split != "test" and not program.foreign
    score = max(estimate.credited / _PRICE_OF_A_NOTE ** (count * priced), min(estimate.credited, 1.001))
    remarks = [f"It is {verdict(estimate)}.", *_repayment(timing, first), *notes.sentences]
    if timing.hides_work:
        remarks.append(
            "It works outside the timed call, or leaves threads running, so its transfer time counts."
        )
    rounds = ", ".join(f"{_number(1e3 * a)} / {_number(1e3 * b)}" for a, b in timing.seconds[:_ROUNDS_SHOWN])
    return Measurement(
        score,
        cost=1.0 + count,
        figures={**_table(timings, first), "answers checked": checked},
        remarks=tuple(remarks),
        feedback=f"{' '.join(remarks)}\nMilliseconds a call in each round, reference / program: {rounds}.",
        evidence={"timings": {name: (astuple(t.estimate), t.seconds) for name, t in timings.items()}},
        features={"changes": float(len(notes.changes)), "first call": math.log10(first.program.cpu)},
        noise=score * estimate.doubt,
    )


def _table(timings: Mapping[str, Timing], first: Round) -> dict[str, float | str]:
    timing, *_ = timings.values()
    figures: dict[str, float | str] = {}
    for protocol, other in timings.items():
        prefix = "" if other is timing else f"{protocol} "
        figures[f"{prefix}speed-up"] = other.estimate.ratio
        figures[f"{prefix}{CONFIDENCE:.0%} interval"] = _interval(other.estimate)
    laps, (reference, program) = [result.program for result in timing.rounds], timing.typical_seconds
    return {
        **figures,
        "time per call, ms": 1e3 * program,
        "the reference's, in the same rounds, ms": 1e3 * reference,
        "transfer per call (not counted), ms": 1e3 * median(lap.transfer / lap.count for lap in laps),
        "first call, s": first.program.cpu,
        "calls in a timed batch": float(median_low(lap.count for lap in laps)),
        "timed rounds": len(timing.rounds),
    }


def _repayment(timing: Timing, first: Round) -> list[str]:
    """Loading counts too, so that compiling at import is not free."""
    extra = first.program.cpu + first.program.loading - first.reference.cpu - first.reference.loading
    if not timing.estimate.gain or extra < _NOTICEABLE_SECONDS:
        return []
    reference, program = timing.typical_seconds
    calls = math.ceil(extra / (reference - program))
    return [
        f"With nothing cached, loading it and its first call cost {extra:.1f} s more than the reference's. "
        f"That is repaid after {calls:,} further call{'s' * (calls > 1)}."
    ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _interval(estimate: Speedup) -> str:
    return f"{_number(estimate.low)} to {_number(estimate.high)}"


def verdict(estimate: Speedup) -> str:
    interval = f"{CONFIDENCE:.0%} interval {_interval(estimate)}"
    if estimate.credited == 1:
        return (
            f"within the noise of the reference's speed ({interval}; it would have to lie above {LEAST_GAIN})"
        )
    if estimate.gain:
        return f"{_number(estimate.ratio)} times as fast as the reference ({interval})"
    return f"slower: {_number(estimate.ratio)} of the reference's speed ({interval})"
