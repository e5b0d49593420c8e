"""scipy's interpolators of one variable, as tables of polynomials."""

from typing import Any

import numba
import numpy as np
from scipy import interpolate

from numsearch.seeds.compiled.checks import finite, polynomial
from numsearch.seeds.compiled.guards import expect


def curve_table(curve: Any) -> Any:
    """A row for each piece: its start, and its coefficients about that.

    The last row has the end, the values below and above the range, and whether the pieces go on instead.
    """
    if type(curve) is interpolate.interp1d:
        return _sampled_table(curve)
    expect(isinstance(curve, interpolate.PPoly) and type(curve).__module__.startswith("scipy."))
    expect(curve.c.ndim == 2 and curve.c.dtype == float and curve.extrapolate in (True, False))
    expect((np.diff(curve.x) > 0).all())
    return _table(curve.x[:-1], curve.c.T, (curve.x[-1], np.nan, np.nan, curve.extrapolate))


def _sampled_table(curve: Any) -> Any:
    """An `interp1d` does not tell its kind, so that is found from its values between the knots."""
    x, y = curve.x, curve.y
    expect(y.ndim == 1 and y.dtype == float and x.dtype in (float, int) and abs(x).max() < 2**53)
    expect(len(x) > 1 and (np.diff(x) > 0).all())
    between, goes_on = x[:-1] + 0.375 * np.diff(x), isinstance(curve.fill_value, str)
    fills = [np.nan] * 2 if goes_on or curve.bounds_error else curve([-np.inf, np.inf])
    values, slopes = curve(between), np.diff(y) / np.diff(x)
    if np.allclose(values, np.interp(between, x, y), 1e-13, 0):
        return _table(x, np.c_[np.r_[slopes, slopes[-1]], y], (x[-1], *fills, goes_on))
    spline = interpolate.CubicSpline(x, y)
    expect(np.allclose(values, spline(between), 1e-11, 0))
    return _table(x[:-1], spline.c.T, (x[-1], *fills, goes_on))


def _table(starts: Any, coefficients: Any, outside: tuple[Any, ...]) -> Any:
    table = np.zeros((len(starts) + 1, 1 + max(coefficients.shape[1], 3)))
    table[:-1, 0], table[:-1, -coefficients.shape[1] :], table[-1, :4] = starts, coefficients, outside
    return table


@numba.njit
def curve_at(table: Any, x: float) -> float:
    if not (table[-1, 3] or table[0, 0] <= finite(x) <= table[-1, 0]):
        return finite(table[-1, 1 if x < table[0, 0] else 2])
    place, count = 0, len(table) - 1
    while count > 1:
        place += count // 2 * (table[place + count // 2, 0] <= x)
        count -= count // 2
    return finite(polynomial(table[place, 1:], x - table[place, 0]))
