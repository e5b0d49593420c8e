"""Finds how a table's columns act together, from the slopes of a smooth stand-in for the unknown law.

The tests are those of AI Feynman (Udrescu and Tegmark, 2020), with kernel ridge regression as the stand-in.
"""

import itertools

import numpy as np
import scipy.linalg

from numsearch.seeds.symreg.expression import Base, plus, power, times

_ROWS = 500


class StandIn:
    """A Gaussian kernel fit to log|y|, or to y where its sign changes, on logarithms of positive columns."""

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.X, y = X[:_ROWS], y[:_ROWS]
        self._positive = X.min(axis=0) > 0
        warped = self._warped(self.X)
        self._middle, self._spread = warped.mean(axis=0), warped.std(axis=0) + 1e-300
        self._points = (warped - self._middle) / self._spread
        t = np.log(np.abs(y)) if y.min() * y.max() > 0 else y
        t = (t - t.mean()) / (t.std() or 1.0)
        best = (np.inf, np.ones(X.shape[1]), np.zeros(len(y)))
        shape = np.full(X.shape[1], X.shape[1] ** -0.5)
        for width in (0.5, 0.5, 0.25, 1.0):
            self._stretch = shape * width
            error, self._dual = self._solved(t)
            best = min(best, (error, self._stretch, self._dual), key=lambda entry: entry[0])
            self.error, self._stretch, self._dual = best
            # Columns that matter more get shorter length scales, as in a recursive feature machine.
            activity = np.sqrt(np.sqrt(np.square(self._unit_slopes()).mean(axis=0))) + 1e-6
            shape = activity / np.linalg.norm(activity)
        self.relevance = np.sqrt(np.square(self._unit_slopes()).mean(axis=0))
        self.slopes = self._unit_slopes() / self._spread / np.where(self._positive, self.X, 1.0)

    def _warped(self, X: np.ndarray) -> np.ndarray:
        return np.where(self._positive, np.log(np.where(self._positive, X, 1.0)), X)

    def _kernel(self, points: np.ndarray) -> np.ndarray:
        a, b = points * self._stretch, self._points * self._stretch
        return np.exp(a @ b.T - np.square(a).sum(axis=1)[:, None] / 2 - np.square(b).sum(axis=1) / 2)

    def _solved(self, t: np.ndarray) -> tuple[float, np.ndarray]:
        """The leave-one-out error and the dual weights, at the best ridge."""
        kernel, fits = self._kernel(self._points), []
        for ridge in (1e-8, 1e-5, 1e-2):
            lower = scipy.linalg.cholesky(kernel + ridge * np.eye(len(t)), lower=True, check_finite=False)
            inverse = scipy.linalg.lapack.dtrtri(lower, lower=1)[0]
            dual = inverse.T @ (inverse @ t)
            fits.append((float(np.mean(np.abs(dual / np.square(inverse).sum(axis=0)))), dual))
        return min(fits, key=lambda fit: fit[0])

    def _unit_slopes(self) -> np.ndarray:
        weighted = self._kernel(self._points) * self._dual
        return (weighted @ self._points - weighted.sum(axis=1)[:, None] * self._points) * self._stretch**2


def relevant_columns(stand_in: StandIn) -> list[int]:
    threshold = stand_in.relevance.max() * np.clip(0.5 * stand_in.error, 0.01, 0.05)
    return np.flatnonzero(stand_in.relevance >= threshold).tolist()


def merged_pair(stand_in: StandIn, columns: list[int]) -> tuple[int, int, Base] | None:
    """Two columns that act only through one combination of them, and that combination."""
    X, found = stand_in.X, []
    for i, j in itertools.combinations(columns, 2):
        a, b, da, db = X[:, i], X[:, j], stand_in.slopes[:, i], stand_in.slopes[:, j]
        # Where y depends on g(a, b) alone, the slopes along a and b are in the ratio of g's.
        tests = [
            (da * a, db * b * k, times(i, power(j, e))) for k, e in ((1, 1), (-1, -1), (0.5, 2), (-0.5, -2))
        ]
        tests += [(da * a * k, db * b, times(power(i, 2), power(j, e))) for k, e in ((0.5, 1), (-0.5, -1))]
        for p, sign in itertools.product((1, 2, -1), (1, -1)):
            with np.errstate(all="ignore"):
                tests.append(
                    (da / a ** (p - 1), sign * db / b ** (p - 1), plus(power(i, p), power(j, p, sign)))
                )
        for left, right, form in tests:
            mismatch = float(np.median(np.abs(left - right)) / (np.median(np.abs(left + right)) + 1e-300))
            found.append((mismatch if np.isfinite(mismatch) else 1.0, i, j, form))
    best = min(found, key=lambda entry: entry[0], default=None)
    return best[1:] if best is not None and best[0] < min(0.08, 0.01 + 2 * stand_in.error) else None
