"""Scores a program by the bits that it loses."""

import ast
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numsearch.core import Measurement, Program, ProgramFailed
from numsearch.programs.source import parse
from numsearch.scorers.accuracy import driver
from numsearch.scorers.accuracy.diagnosis import LOSSY
from numsearch.scorers.accuracy.truth import bits_lost
from numsearch.scorers.charge import Charge

Points = Mapping[str, np.ndarray]
"""Rows of arguments "X", their "truth", and the "stratum" of each, as an index of `STRATA`."""

STRATA = ("over all bit patterns", "at everyday magnitudes", "at edges, such as 0, 1 and equal arguments")
BITS, EVERYDAY, EDGES = range(3)
RUINED = 20.0
# A point is a regression if it loses this many bits more than the original, and each such bit counts twice.
_WORSE = 4.0
_WORST_SHOWN = 6
_TIMED_POINTS, _LONGEST_LAP = 200_000, 0.3
_NOTE = re.compile(r"^ +# (.*)", re.MULTILINE)
# The aim is 1 bit in each stratum. A mean that rises through these two, which allow for the chance in its
# sample, costs this many bits more: enough to pay for pairs of floats at every point.
_AIM, _PRICE_OF_A_MISS = (0.85, 1.05), 1.3
# Nor should a stratum's mean rise above the original's, though the other gains.
_RISE, _PRICE_OF_A_RISE = (0.01, 0.05), 0.4
# Past this many doublings of the work, each costs so many bits more: the last half bit is not worth them.
_SLOW, _PRICE_OF_SLOWNESS = 2.0, 0.15
WORK = re.compile(r"\n*# Doublings of the original's work: ([\d.]+)\n")
"""The rules' own count, which knows how many points each branch takes."""
_WIDER = re.compile(r"\b(longdouble|float128|float96|clongdouble|decimal|fractions|ctypes)\b")


def losses(bits: np.ndarray, original: np.ndarray) -> np.ndarray:
    return bits + np.maximum(bits - original - _WORSE, 0)


def shortfall(bits: np.ndarray, original: np.ndarray, strata: np.ndarray) -> float:
    """In bits: the price of missing an aim, over all bit patterns or at everyday magnitudes."""
    rows = [strata == index for index in (BITS, EVERYDAY) if index in strata]
    worst, rise = (max((lost[row].mean() for row in rows), default=0) for lost in (bits, bits - original))
    return float(
        np.interp(worst, _AIM, (0, _PRICE_OF_A_MISS)) + np.interp(rise, _RISE, (0, _PRICE_OF_A_RISE))
    )


@dataclass(frozen=True)
class AccuracyJudge:
    entry: str
    names: Sequence[str]
    findings: Callable[[Points, np.ndarray], list[str]]
    """From points and the bits that the original loses there, sentences that say where and why."""
    _originals: dict[bytes, np.ndarray] = field(default_factory=dict, init=False, compare=False)

    def __call__(self, program: Program, cases: Points) -> Measurement:
        is_original = program.source == program.baseline.source
        if not is_original and (wider := _WIDER.search(ast.unparse(parse(program.source)))):
            raise ProgramFailed("import", f"it uses {wider[1]}, and must work in float64 alone")
        values = self.values(program, cases["X"])
        bits = bits_lost(values, cases["truth"])
        if (key := cases["X"].tobytes()) not in self._originals:
            self._originals[key] = values if is_original else self.values(program.baseline, cases["X"])
        before = bits_lost(self._originals[key], cases["truth"])
        score = -float(losses(bits, before).mean()) * math.log10(2)
        common: dict[str, Any] = {"regressions": int(np.sum(bits > before + _WORSE))}
        figures = _figures(bits, cases["stratum"])
        if program.split == "test":
            figures["time, ns a point"] = self._nanoseconds(program, cases)
            changes = [] if is_original or program.foreign else _NOTE.findall(program.source)
            remarks = (*self.findings(cases, before), *changes)
            evidence = {"X": cases["X"], "bits": bits}
            return Measurement(score, figures=figures, remarks=remarks, evidence=evidence, **common)
        # Roundings alone are not worth a longer formula.
        charge = self._charge(program, cases)
        slowness = max(charge.doublings - _SLOW, 0)
        common |= {
            "final": bool(bits.max() <= LOSSY),
            "patience": 0 if is_original else 3 + int(2 * slowness),
        }
        score -= (shortfall(bits, before, cases["stratum"]) + _PRICE_OF_SLOWNESS * slowness) * math.log10(2)
        feedback = self._feedback(cases, values, bits, before) if program.split == "train" else ""
        return charge.on(Measurement(score, figures=figures, feedback=feedback, **common))

    def values(self, program: Program, points: np.ndarray) -> np.ndarray:
        is_original = program.source == program.baseline.source
        with program.start(driver.__name__) as process:
            reply = process.call("values", self.entry, points, is_original)
        match reply:
            case [np.ndarray() as values, str(warning)] if values.shape == (len(points),):
                if warning and not is_original:
                    raise ProgramFailed("answer", f"it warns where the formula has a value: {warning}")
                return values.astype(float)
        raise ProgramFailed("answer", "it must give a float for each point")

    def _charge(self, program: Program, cases: Points) -> Charge:
        if program.foreign:
            return Charge.timed(
                *(1e-3 * self._nanoseconds(side, cases) for side in (program, program.baseline))
            )
        length = math.log2(_operations(program.source) / _operations(program.baseline.source))
        return Charge(max([length, *map(float, WORK.findall(program.source))]))

    def _nanoseconds(self, program: Program, cases: Points) -> float:
        """For a point of a large array, at everyday magnitudes if the function has any."""
        everyday = cases["stratum"] == EVERYDAY
        points = cases["X"][everyday] if everyday.any() else cases["X"]
        with program.start(driver.__name__) as process:

            def lap(copies: int) -> float:
                began = process.cpu_seconds()
                process.call("repeat", self.entry, points, copies)
                return (process.cpu_seconds() - began) / (copies * len(points))

            # One that takes no arrays would need a minute for so many points.
            count = min(_TIMED_POINTS, _LONGEST_LAP / max(min(lap(1), lap(1)), 1e-9))
            return 1e9 * min(lap(math.ceil(count / len(points))) for _ in range(3))

    def _feedback(self, cases: Points, values: np.ndarray, bits: np.ndarray, before: np.ndarray) -> str:
        lines = [f"{label}: {value:.3g}" for label, value in _figures(bits, cases["stratum"]).items()]
        lossy = np.flatnonzero(bits > LOSSY)
        for row in lossy[:: len(lossy) // _WORST_SHOWN + 1]:
            point = ", ".join(
                f"{n} = {x!r}" for n, x in zip(self.names, cases["X"][row].tolist(), strict=True)
            )
            lines.append(
                f"- {point}: it gives {values[row]}, not {cases['truth'][row]} ({bits[row]:.0f} bits)"
            )
        return "\n".join([*lines, *self.findings(cases, before)])


def _figures(bits: np.ndarray, strata: np.ndarray) -> dict[str, Any]:
    figures = {
        f"mean bits lost {label}": float(bits[strata == index].mean())
        for index, label in enumerate(STRATA)
        if index in strata
    }
    return figures | {f"% of points that lose over {RUINED:g} bits": 100 * float(np.mean(bits > RUINED))}


def _operations(source: str) -> int:
    """The length of a program of the rules: its operators and calls, and some for being called at all."""
    kinds = ast.BinOp | ast.Compare | ast.Call
    return 10 + sum(isinstance(node, kinds) for node in ast.walk(parse(source)))
