"""Whether the errors that a formula leaves depend on the inputs, as noise does not."""

import math

import numpy as np


def pattern(X: np.ndarray, used: list[int], predicted: np.ndarray, errors: np.ndarray) -> float:
    """The strongest sign that the errors depend on the inputs, in standard deviations."""
    rows = len(errors)
    if rows < 20:
        return _bend_test(predicted, errors)
    errors = np.clip(errors, -3, 3)
    errors = (errors - errors.mean()) / (errors.std() or 1.0)
    ranks = np.column_stack([_ranks(column) for column in (*X.T, predicted)])
    inputs = ranks[:, [*used, -1]]
    pairs = [inputs[:, i] * inputs[:, j] for i in range(min(inputs.shape[1], 10)) for j in range(i)]
    waves = [np.cos(np.pi * k * (column + 0.5)) for k in range(1, 5) for column in ranks.T]
    return max(
        _regression_test(np.array(waves[: rows // 4]), errors),
        _regression_test(np.array([*ranks.T, *pairs][: rows // 4]), errors),
        _neighbour_test(ranks[:1200, :-1], errors[:1200]),
        _neighbour_test(inputs[:1200], errors[:1200]),
    )


def are_together(X: np.ndarray, wild: np.ndarray) -> bool:
    """Slips are scattered. Wild rows that are neighbours, or at a column's end, show where a form fails."""
    from scipy.spatial import KDTree

    count, varying = int(wild.sum()), X[:, np.ptp(X, axis=0) > 0]
    if not count or not varying.size:
        return False
    if count == 1:
        beyond = (varying[wild] < varying[~wild].min(axis=0)) | (varying[wild] > varying[~wild].max(axis=0))
        return bool(beyond.any())
    within = (varying >= varying[wild].min(axis=0)) & (varying <= varying[wild].max(axis=0))
    # About the chance that so many random rows lie within so small a share of some column.
    if count * within.mean(axis=0).min() ** (count - 1) * varying.shape[1] < 0.01:
        return True
    points = varying / np.ptp(varying, axis=0)
    neighbours = KDTree(points).query(points[wild][:200], 2)[1]
    return bool(wild[neighbours].all(axis=1).mean() > 0.5)


def _bend_test(predicted: np.ndarray, errors: np.ndarray) -> float:
    """For few rows: Fisher's test of whether the errors follow a smooth curve along the predictions."""
    from scipy.special import betainc, ndtri

    if len(errors) < 10 or not errors.std():
        return 0.0
    curves = np.vander(_ranks(predicted), 4)
    solution, _, rank, _ = np.linalg.lstsq(curves, errors)
    left = min(np.var(errors - curves @ solution) / np.var(errors), 1.0)
    return float(-ndtri(betainc((len(errors) - rank) / 2, (rank - 1) / 2, left))) if rank > 1 else 0.0


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.searchsorted(np.sort(values), values) / len(values) - 0.5


def _regression_test(features: np.ndarray, errors: np.ndarray) -> float:
    """Chi-squared for the features, made normal by Wilson and Hilferty's cube root."""
    features = features - features.mean(axis=1, keepdims=True)
    moments = features @ errors
    solution, _, rank, _ = np.linalg.lstsq(features @ features.T, moments, rcond=1e-9)
    if not rank:
        return 0.0
    return float((np.cbrt(solution @ moments / rank) - 1 + 2 / (9 * rank)) / math.sqrt(2 / (9 * rank)))


def _neighbour_test(points: np.ndarray, errors: np.ndarray) -> float:
    """Whether each row's error resembles that of the nearest row with other inputs."""
    from scipy.spatial import KDTree

    points, first = np.unique(points, axis=0, return_index=True)
    if len(points) < 10:
        return 0.0
    nearest = KDTree(points).query(points, 2)[1][:, 1]
    # Most rows are each other's nearest, which counts their product twice.
    return float(np.mean(errors[first] * errors[first][nearest]) * math.sqrt(len(points) / 1.7))
