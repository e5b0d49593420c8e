"""Resolves an oscillating curve from left to right, with little work thrown away."""

from collections.abc import Iterator

import numpy as np

from numsearch.seeds.integrals.estimate import Estimate
from numsearch.seeds.integrals.mesh import Mesh
from numsearch.seeds.integrals.panels import sample, turns

STRIDE = 2**0.5
MOST_STRIDES = 70
# Samples of waves that are too quick for a panel turn at about two nodes in three.
_FEW_TURNS = 8


def march(
    mesh: Mesh, start: float, until: float, beside: float, octave_turns: int
) -> Iterator[tuple[float, Estimate]]:
    """Extend the mesh stride by stride, with as many panels as the last strides suggest that it will need.

    Strides shorten where the phase grows quickly, so that none costs much more than three times the last.
    `octave_turns` is how often the survey saw the curve turn in the first octave.
    """
    job, order = mesh.job, len(mesh.job.rule.nodes) - 1
    count, density = 1, 0.0
    stride = before = np.log(STRIDE) if octave_turns < _FEW_TURNS else _first_stride(mesh, start)
    for _ in range(MOST_STRIDES):
        end = start * np.exp(stride)
        if end > mesh.curve.farthest or job.integrand.evaluations + count * order * job.price > until:
            return
        mesh.extend(np.linspace(start, end, count + 1))
        whole = mesh.refine(until, beside)
        if whole.unfinished:
            return
        yield end, whole
        new = mesh.panels[np.searchsorted(mesh.panels["low"], start) :]
        # The top term of a panel's interpolant grows as the width to the power `order`.
        ripple = np.maximum(new["ripple"] - 4 * new["noise"] / (new["high"] - new["low"]), 0.0)
        share = job.tolerance.aim(max(abs(whole.value), beside), whole.mass) / max(whole.mass, 1e-300)
        target = np.clip(share ** (2 / 3) / 400, 1e-13, 1e-8)  # The inverse of a panel's error estimate.
        fullness = (ripple / np.maximum(new["peak"], 1e-300) / target) ** (1 / order)
        needed = float((np.clip(fullness, 0.55, 1.0) / 2.0 ** new["strikes"]).sum())
        power = max(0.0, 2 * np.log(needed / stride / density) / (stride + before)) if density else 0.0
        start, density, before = end, needed / stride, stride
        stride = min(2 * stride, np.log(STRIDE))
        while needed > 6 and power * stride > 1.25 and stride > before / 4:
            stride /= 2
        count = max(1, int(np.ceil(1.1 * density * stride * min(np.exp(power * (stride + before) / 2), 4))))


def _first_stride(mesh: Mesh, start: float) -> float:
    """Short, if the oscillation is quick from the very start."""
    stride = np.log(STRIDE)
    while stride > 1e-5:
        trial = sample(mesh.curve, mesh.job.rule, np.array([start]), np.array([start * np.exp(stride / 4)]))
        if turns(trial)[0] < _FEW_TURNS:
            break
        stride /= 8
    return float(stride)
