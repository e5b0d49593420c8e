"""One mesh for many components at once. It settles the smooth ones, and says which are left."""

import math
from collections.abc import Callable

import numpy as np

from numsearch.seeds.integrals.bisection import DEEPEST_SPLIT, GAP, HIDDEN, RESOLVED, ROOMS, probes
from numsearch.seeds.integrals.estimate import Tolerance
from numsearch.seeds.integrals.integrand import Curve
from numsearch.seeds.integrals.panels import Rule, abscissae, doubts, interpolation, kronrod, sample
from numsearch.seeds.integrals.scales import INNERMOST, SCAN_TO

Rows = Callable[[np.ndarray], np.ndarray]
"""From places to a row of all components for each. NaN where there is no value."""

# What needs more panels than this is better served by the methods of `quad`.
_MOST_PANELS = 200


def on_one_mesh(rows: Rows, edges: list[float], tolerance: Tolerance) -> tuple[np.ndarray, ...]:
    """Each component's integral, its error and its mass. The error is infinite unless it is settled."""
    rule, cuts = kronrod(10), np.array(edges)
    if math.isinf(edges[-1] - edges[0]):
        rule, (rows, cuts, edges) = kronrod(11), _folded(rows, edges)
    panels = _sampled(rows, rule, cuts[:-1], cuts[1:])
    parents = []
    for depth in range(DEEPEST_SPLIT + 1):
        value, error, mass = (panels[name].sum(axis=0) for name in ("value", "error", "mass"))
        allowed = np.minimum(list(map(tolerance.allowed, value.tolist(), mass.tolist())), RESOLVED * mass)
        waiting = (allowed < error) & (error < np.inf)
        split = (panels["error"] > allowed / len(panels))[:, waiting].any(axis=1)
        if not split.any() or depth == DEEPEST_SPLIT or len(panels) + split.sum() > _MOST_PANELS:
            break
        parents.append(panels[split])
        low, high = panels["low"][split, 0], panels["high"][split, 0]
        middle = low / 2 + high / 2
        halves = _sampled(rows, rule, np.append(low, middle), np.append(middle, high))
        panels = np.concatenate([panels[~split], halves])
        panels = panels[panels["low"][:, 0].argsort()]
    settled = (error <= allowed) & (_hidden(rows, rule, panels, parents, edges) <= HIDDEN * allowed)
    return value, np.where(settled, error + panels["noise"].sum(axis=0), np.inf), mass


def _folded(rows: Rows, edges: list[float]) -> tuple[Rows, np.ndarray, list[float]]:
    """The same integral over a finite range: octaves that scan for mass, then the rest in 1 / x."""
    finite = [edge for edge in edges if math.isfinite(edge)]
    count = math.ceil(math.log2(max([SCAN_TO, *(2 * abs(edge) for edge in finite)]) / INNERMOST))
    octaves = np.ldexp(INNERMOST, np.arange(count + 1))
    fold = float(octaves[-1])

    def in_t(t: np.ndarray) -> np.ndarray:
        stretch = fold / (2 * fold - np.maximum(np.abs(t), fold))
        return np.asarray(rows(np.clip(t, -fold, fold) * stretch) * stretch[:, None] ** 2)

    edges = np.clip(edges, -2 * fold, 2 * fold).tolist()
    cuts = np.clip([*-octaves, 0.0, *octaves, *edges], edges[0], edges[-1])
    return in_t, np.unique(cuts), sorted({*edges, min(max(0.0, edges[0]), edges[-1])})


def _sampled(rows: Rows, rule: Rule, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """A row of records for each panel, one for each component."""
    x = abscissae(rule, low, high)
    values = rows(x.ravel()).reshape(*x.shape, -1).swapaxes(1, 2)
    known, count = Curve(lambda _: values.reshape(-1, len(rule.nodes))), values.shape[1]
    return sample(known, rule, low.repeat(count), high.repeat(count)).reshape(-1, count)


def _hidden(
    rows: Rows, rule: Rule, panels: np.ndarray, parents: list[np.ndarray], edges: list[float]
) -> np.ndarray:
    """The mass that the panels may miss: at their seams, beside an edge, or where a parent saw more."""
    low, high, doubt = panels["low"][:, 0], panels["high"][:, 0], doubts(panels)
    width = high - low
    jumps = np.abs(panels["right"][:-1] - panels["left"][1:]) - doubt[:-1] - doubt[1:]
    hidden = jumps * (GAP * np.maximum(width[:-1], width[1:]) * ~np.isin(low[1:], edges))[:, None]
    hidden = hidden.max(axis=0, initial=0.0)

    def missed(index: int, x: np.ndarray, values: np.ndarray, rooms: np.ndarray) -> np.ndarray:
        expected = interpolation(rule, 2 * (x - low[index]) / width[index] - 1) @ panels["samples"][index].T
        masses = (np.abs(values - expected) - doubt[index]) * rooms[:, None] * width[index]
        return np.asarray(masses.max(axis=0, initial=0.0, where=np.isfinite(masses)))

    for ends, others in ((low, high), (high, low)):
        for index in np.flatnonzero(np.isin(ends, edges)).tolist():
            x = np.array(probes(float(ends[index]), float(others[index])))
            hidden = np.maximum(hidden, missed(index, x, rows(x), np.array(ROOMS[: len(x)])))
    if parents:
        given_up = np.concatenate(parents)
        x = abscissae(rule, given_up["low"][:, 0], given_up["high"][:, 0]).ravel()
        values = given_up["samples"].swapaxes(1, 2).reshape(len(x), -1)
        for index in range(len(panels)):
            inside = (low[index] <= x) & (x <= high[index])
            rooms = np.full(inside.sum(), 1 / len(rule.nodes))
            hidden = np.maximum(hidden, missed(index, x[inside], values[inside], rooms))
    return np.asarray(hidden)
