"""The scores of the packing problems, in exact arithmetic and with no tolerance."""

from fractions import Fraction
from itertools import combinations


def exact(answer, count):
    assert len(answer) == count
    return [[Fraction(float(number)) for number in row] for row in answer]


def sum_of_radii(count, answer):
    """Of circles (x, y, r) in the unit square."""
    circles = exact(answer, count)
    assert all(0 <= r <= min(x, y, 1 - x, 1 - y) for x, y, r in circles)
    assert all(
        (x - u) ** 2 + (y - v) ** 2 >= (r + s) ** 2 for (x, y, r), (u, v, s) in combinations(circles, 2)
    )
    return float(sum(r for _, _, r in circles))


def least_area(count, answer):
    """Of a triangle of points in the triangle (0, 0), (1, 0), (0, 1), as a share of that."""
    points = exact(answer, count)
    assert all(min(x, y, 1 - x - y) >= 0 for x, y in points)
    triangles = combinations(points, 3)
    return float(min(abs((c - a) * (f - b) - (d - b) * (e - a)) for (a, b), (c, d), (e, f) in triangles))
