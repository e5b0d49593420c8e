"""Adaptive quadrature: panels that are split, many at a time, until their errors are small."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate, Tolerance
from numsearch.seeds.integrals.integrand import EPSILON, Curve, Integrand
from numsearch.seeds.integrals.noise import noise_level
from numsearch.seeds.integrals.panels import Rule, abscissae, bends, departures, doubts, sample, turns

Locator = Callable[[Curve, np.ndarray, np.ndarray], np.ndarray]
EndTreatment = Callable[[Curve, float, float, Tolerance, float], Estimate]

# More singular points than this recur with the oscillation, and a cut-off needs plain panels there.
_MOST_SINGULAR_ENDS = 12
# An end is examined once its panel has been split this often.
PATIENCE = 2
# When this many panels wait to be split, they are first tested for noise.
_NOISE_TEST_FROM = 4


@dataclass(frozen=True)
class Job:
    """What all the meshes of one integral share."""

    integrand: Integrand
    rule: Rule
    tolerance: Tolerance
    locate: Locator | None = None
    treat_end: EndTreatment | None = None
    """Integrates from a singular point to another point nearby, within a count of evaluations."""
    price: int = 1
    """The evaluations of the integrand that one point of the curve takes."""


class Mesh:
    """Panels side by side. `breaks` are the edges at which the curve may jump or be singular."""

    def __init__(self, job: Job, curve: Curve, panels: np.ndarray, breaks: tuple[float, ...] = ()) -> None:
        self.job, self.curve, self.panels = job, curve, panels
        self.breaks = np.array(breaks, float)
        self.divergent = False
        self._errors = panels["error"]
        self._ends: dict[tuple[float, int], str] = {}
        self._failed_at: dict[tuple[float, int], int] = {}
        self._treated = 0
        self._noise_level, self._noisy = 0.0, False
        self._next_noise_test = _NOISE_TEST_FROM
        self._sightings = np.empty((0, 2))

    def sight_peaks(self, panels: np.ndarray) -> None:
        """Remember the sharpest sample of panels that are given up. Those that follow must account for it."""
        x = abscissae(self.job.rule, panels["low"], panels["high"])
        sharpest = np.arange(len(panels)), 1 + np.nan_to_num(bends(x, panels["samples"])).argmax(axis=1)
        seen = np.column_stack([x[sharpest], panels["samples"][sharpest]])
        self._sightings = np.vstack([self._sightings, seen[panels["rough"] & np.isfinite(seen[:, 1])]])

    def cut(self, cuts: np.ndarray) -> None:
        """Add edges inside the mesh."""
        if len(cuts):
            old = np.unique(np.searchsorted(self.panels["low"], cuts, "right") - 1)
            lows, highs = (np.sort(np.append(self.panels[edge][old], cuts)) for edge in ("low", "high"))
            new = sample(self.curve, self.job.rule, lows[lows < highs], highs[lows < highs])
            new["depth"] = PATIENCE
            self.sight_peaks(self.panels[old])
            self._replace(old, new)

    def extend(self, edges: np.ndarray) -> None:
        self._replace(np.empty(0, int), sample(self.curve, self.job.rule, edges[:-1], edges[1:]))

    def refine(self, until: float, beside: float = 0.0) -> Estimate:
        """Split panels, while the evaluations stay below `until`. `beside` is the size of the rest."""
        while True:
            panels = self.panels
            hidden = self._hidden_jumps()
            errors = self._errors = panels["error"] + hidden + self._missed_peaks()
            aim = self.job.tolerance.aim(max(abs(panels["value"].sum()), abs(beside)), panels["mass"].sum())
            open_errors = np.where(panels["closed"], 0.0, errors)
            aim = max(aim, min(errors[panels["closed"]].sum() / 10, 1e6 * aim))
            if self.divergent or not open_errors.sum() > aim:
                return self.estimate()
            order = np.argsort(open_errors)
            worst = order[np.cumsum(open_errors[order]) > aim / 2]
            left = (until - self.job.integrand.evaluations) // (2 * len(self.job.rule.nodes) * self.job.price)
            if left < 1:
                return self.estimate(unfinished=True)
            worst = np.sort(worst[-int(left) :])
            if not (self._gives_up_on(worst) or self._treat_ends(worst, aim, until)):
                self._split(worst, hidden[worst] > panels["error"][worst])

    def estimate(self, unfinished: bool = False) -> Estimate:
        panels = self.panels
        undefined = np.isnan(panels["samples"][panels["closed"]]).any()
        return Estimate(
            np.nan if undefined else float(panels["value"].sum()),
            float(self._errors.sum() + np.hypot.reduce(panels["noise"]) / 2 + EPSILON * panels["mass"].sum()),
            float(panels["mass"].sum()),
            self.divergent,
            unfinished,
            noisy=self._noisy and self._noise_level > self.job.tolerance.relative,
        )

    def _hidden_jumps(self) -> np.ndarray:
        """No node lies close to an edge, so a jump there shows only as two interpolants that do not meet."""
        panels = self.panels
        doubt = doubts(panels)
        mismatch = np.abs(panels["right"][:-1] - panels["left"][1:]) - doubt[:-1] - doubt[1:]
        mismatch[~(mismatch > 0) | np.isin(panels["low"][1:], self.breaks)] = 0.0
        both = np.zeros(len(panels))
        both[1:] = mismatch
        both[:-1] += mismatch
        hidden: np.ndarray = both * (panels["high"] - panels["low"]) * (1 - self.job.rule.nodes[-1]) / 2
        return hidden

    def _missed_peaks(self) -> np.ndarray:
        panels, errors = self.panels, np.zeros(len(self.panels))
        if len(self._sightings):
            x, values = self._sightings.T
            keep = np.zeros(len(x), bool)
            for side in ("left", "right"):
                place = np.clip(np.searchsorted(panels["low"], x, side) - 1, 0, len(panels) - 1)
                size = departures(self.job.rule, panels[place], x, values)
                missed = (size > 0) & ~panels["closed"][place] & ~np.isin(x, self.breaks)
                errors[place[missed]] = (size * (panels["high"] - panels["low"])[place])[missed] / 20
                keep |= missed
            self._sightings = self._sightings[keep]
        return errors

    def _gives_up_on(self, chosen: np.ndarray) -> bool:
        """Close these panels if they are noise: as rough in the narrowest pieces that the budget buys."""
        if len(chosen) < self._next_noise_test:
            return False
        panels = self.panels[chosen]
        level = noise_level(self.curve, self.job.rule, panels, self.job.integrand.budget / self.job.price)
        if not level:
            self._next_noise_test = 3 * len(chosen)
            return False
        self._noise_level, self._noisy = max(self._noise_level, level), True
        self._replace(chosen, panels)
        self._next_noise_test = _NOISE_TEST_FROM if panels["closed"].any() else 3 * len(chosen)
        return True

    def _split(self, chosen: np.ndarray, at_edge: np.ndarray) -> None:
        rule, parents = self.job.rule, self.panels[chosen]
        x = abscissae(rule, parents["low"], parents["high"])
        cuts = parents["low"] / 2 + parents["high"] / 2
        found = self._located(chosen, x, at_edge)
        inside = (found > parents["low"]) & (found < parents["high"])
        cuts[inside] = found[inside]
        self.breaks = np.append(self.breaks, found[np.isfinite(found)])
        needed = inside | np.isnan(found) | ~at_edge
        chosen, parents, x, cuts, inside = (column[needed] for column in (chosen, parents, x, cuts, inside))
        if not len(chosen):
            return
        lows, highs = np.append(parents["low"], cuts), np.append(cuts, parents["high"])
        children = sample(self.curve, rule, lows, highs)
        pairs = children.reshape(2, -1)
        pairs["depth"] = np.where(inside, PATIENCE - 1, parents["depth"] + 1)
        # Noise in the integrand's own arithmetic is faint, fills both halves, and is not cured by splitting.
        noisy = pairs["rough"] & (pairs["error"] > parents["error"] / 20)
        noisy &= pairs["error"] < 1e-6 * pairs["mass"]
        pairs["strikes"] = np.where(noisy.all(axis=0), parents["strikes"] + 1, 0)
        if (struck := children[children["strikes"] >= 3]).size:
            self._noise_level = max(self._noise_level, float(np.median(struck["ripple"] / struck["peak"])))
        self.sight_peaks(parents)
        self._replace(chosen, children)

    def _located(self, chosen: np.ndarray, x: np.ndarray, at_edge: np.ndarray) -> np.ndarray:
        """For each chosen panel a break within it or on its edge, or NaN."""
        panels, found = self.panels[chosen], np.full(len(chosen), np.nan)
        if self.job.locate is None:
            return found
        low, high, rows = panels["low"], panels["high"], np.arange(len(chosen))
        sharpness = bends(x, panels["samples"])
        holes = ~np.isfinite(panels["samples"][:, 1:-1])
        node = 1 + np.where(holes.any(axis=1), holes.argmax(axis=1), sharpness.argmax(axis=1))
        lone = sharpness.max(axis=1) > 6 * np.sort(sharpness, axis=1)[:, -6]
        suspect = (lone & panels["rough"] & (panels["depth"] > 0)) | holes.any(axis=1)
        centre = x[rows, node]
        radius = np.maximum(x[rows, node + 1] - centre, centre - x[rows, node - 1])
        # A panel takes up the mismatch at its upper edge; the one above does the same for the next edge.
        above = self.panels["left"][np.minimum(chosen + 1, len(self.panels) - 1)]
        below = self.panels["right"][np.maximum(chosen - 1, 0)]
        free_low = ~np.isin(low, self.breaks) & (chosen > 0)
        free_high = ~np.isin(high, self.breaks) & (chosen < len(self.panels) - 1)
        upper = np.abs(above - panels["right"]) * free_high > np.abs(below - panels["left"]) * free_low
        centre = np.where(at_edge, np.where(upper, high, low), centre)
        radius = np.where(at_edge, x[:, 0] - low, radius)
        suspect = (suspect | at_edge) & (free_low | (centre - radius > low))
        suspect &= free_high | (centre + radius < high)
        suspect &= (centre - radius > self.panels["low"][0]) & (centre + radius < self.panels["high"][-1])
        if suspect.any():
            found[suspect] = self.job.locate(self.curve, centre[suspect], radius[suspect])
        near = 1e-13 * (high - low) + 8 * self.curve.grain(found)
        found = np.where(abs(found - low) <= near, low, np.where(abs(found - high) <= near, high, found))
        return np.where((found >= low) & (found <= high), found, np.nan)

    def _treat_ends(self, chosen: np.ndarray, aim: float, until: float) -> bool:
        """Give the panels that touch a singular point to the end treatments. True if there were any."""
        if self.job.treat_end is None or self._treated >= _MOST_SINGULAR_ENDS or not len(self.breaks):
            return False
        panels, before = self.panels, self._treated
        at_low, at_high = (np.isin(panels[edge][chosen], self.breaks) for edge in ("low", "high"))
        ready = (at_low != at_high) & (panels["depth"][chosen] >= PATIENCE) & panels["rough"][chosen]
        if ready.sum() > _MOST_SINGULAR_ENDS:
            return False
        for index, is_low in zip(chosen[ready], at_low[ready], strict=True):
            panel = panels[index]
            end, other = (panel["low"], panel["high"]) if is_low else (panel["high"], panel["low"])
            kind = self._ends.get((end, is_low)) or self._examine(index, end, other)
            self._ends[end, is_low] = kind
            due = panel["depth"] >= self._failed_at.get((end, is_low), -4) + 4
            if due and (kind == "piled" or (kind == "singular" and turns(panel) <= 3)):
                tolerance = Tolerance(100 * aim, self.job.tolerance.relative)
                result = self.job.treat_end(self.curve, float(end), float(other), tolerance, until)
                # A narrower panel may leave out whatever was in the way, so a failure gets a second chance.
                if result.error < np.inf or result.divergent or (end, is_low) in self._failed_at:
                    self._absorb(index, result)
                self._failed_at[end, is_low] = panel["depth"]
        return self._treated > before

    def _examine(self, index: int, end: float, other: float) -> str:
        """Whether the curve is still not smooth in a tiny panel at this end, and whether it oscillates."""
        width = max(abs(other - end) * 2.0**-16, 1e5 * float(self.curve.grain(np.array(end))))
        edges = np.sort([end, end + np.sign(other - end) * min(width, abs(other - end))])
        (tiny,) = sample(self.curve, self.job.rule, edges[:1], edges[1:])
        if tiny["error"] <= 1e-11 * tiny["mass"] + 1e-6 * tiny["noise"]:
            return "smooth"
        # Away from the end even waves that pile up can be followed, at some price. Noise can't.
        if noise_level(self.curve, self.job.rule, self.panels[[index]], 1e8):
            return "noise"
        return "piled" if turns(tiny) > 5 and tiny["error"] > 1e-3 * tiny["mass"] else "singular"

    def _absorb(self, index: int, result: Estimate) -> None:
        """Let a treatment's result stand for a panel."""
        if result == Estimate():  # No treatment had anything to offer.
            result = Estimate(self.panels["value"][index])
        panel = self.panels[index]
        panel["value"], panel["error"], panel["mass"] = result.value, result.error, result.mass
        panel["samples"] = result.value / (panel["high"] - panel["low"])
        panel["closed"], panel["ripple"], panel["noise"] = True, np.inf, 0.0
        self.divergent |= result.divergent
        self._treated += 1

    def _replace(self, old: np.ndarray, new: np.ndarray) -> None:
        """What is no rougher than known noise is not split again, and its errors add as random ones do."""
        faint = new["ripple"] < 4 * self._noise_level * new["peak"]
        noise = faint & (new["rough"] | self._noisy) & (new["error"] < np.inf)
        new["closed"] |= noise & self._noisy
        new["noise"][noise] += (2 * new["ripple"] * (new["high"] - new["low"]))[noise]
        new["error"][noise] = 0.0
        kept = np.delete(self.panels, old)
        merged = np.empty(len(kept) + len(new), new.dtype)
        merged[: len(kept)], merged[len(kept) :] = kept, new
        self.panels = merged.take(np.argsort(merged["low"], kind="stable"))
