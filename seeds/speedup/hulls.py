"""A plane convex hull that first discards points which cannot be on it (Akl and Toussaint, 1978)."""

from typing import Any, NamedTuple

import numpy as np
import scipy.spatial

from numsearch.seeds.jit import kernel

_FEWEST_POINTS = 2000
_DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)], float)
# A point is kept unless it is inside by this share of the cloud's extent, far more than Qhull's tolerance.
_MARGIN = 1e-9


@kernel
def _octagon(points: np.ndarray) -> np.ndarray:
    """The farthest point in each direction, anticlockwise; NaN if any coordinate is."""
    farthest, corners = np.full(8, -np.inf), np.zeros((8, 2))
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        within = (x <= farthest[0]) & (x + y <= farthest[1]) & (y <= farthest[2]) & (y - x <= farthest[3])
        if (
            within
            & (-x <= farthest[4])
            & (-x - y <= farthest[5])
            & (-y <= farthest[6])
            & (x - y <= farthest[7])
        ):
            continue
        for k in range(8):
            reach = _DIRECTIONS[k, 0] * x + _DIRECTIONS[k, 1] * y
            if reach > farthest[k] or np.isnan(reach):
                farthest[k], corners[k, 0], corners[k, 1] = reach, x, y
    return corners


@kernel(fastmath={"contract"})
def _may_be_outside(points: np.ndarray, normals: np.ndarray, limits: np.ndarray) -> np.ndarray:
    kept = np.empty(len(points), np.bool_)
    for i in range(len(points)):
        inside = True
        for k in range(8):
            inside &= normals[0, k] * points[i, 0] + normals[1, k] * points[i, 1] < limits[k]
        kept[i] = not inside
    return kept


def _candidates(points: np.ndarray) -> np.ndarray:
    corners = _octagon(points)
    edges = np.roll(corners, -1, axis=0) - corners
    normals, lengths = np.array([edges[:, 1], -edges[:, 0]]), np.hypot(*edges.T)
    limits = (normals.T * corners).sum(axis=1) - _MARGIN * lengths * abs(corners).max()
    if not lengths.sum() > 0:
        return np.arange(len(points))
    return np.flatnonzero(_may_be_outside(points, normals, np.where(lengths == 0, 1.0, limits)))


class Outline(NamedTuple):
    """The attributes of a `ConvexHull` that the inner points do not affect."""

    points: np.ndarray
    vertices: np.ndarray
    simplices: np.ndarray
    equations: np.ndarray
    area: float
    volume: float


def hull_outline(points: Any, *args: Any, **options: Any) -> Any:
    """In the plane, Quickhull picks only points on the hull, so the others do not even affect the order."""
    cloud = np.asarray(points)
    if args or options or cloud.dtype != float or cloud.shape[1:] != (2,) or len(cloud) < _FEWEST_POINTS:
        return scipy.spatial.ConvexHull(points, *args, **options)
    cloud = np.ascontiguousarray(cloud)
    kept = _candidates(cloud).astype(np.intc)
    hull = scipy.spatial.ConvexHull(cloud[kept])
    return Outline(cloud, kept[hull.vertices], kept[hull.simplices], hull.equations, hull.area, hull.volume)


def precompile() -> None:
    _candidates(np.eye(2))
