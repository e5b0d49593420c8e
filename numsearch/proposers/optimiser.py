"""Suggests values for mixed settings from the scores so far.

Optuna's tree-structured Parzen estimator draws a few hopeful points. Its draws scatter widely, so steps from
the best points join them, and a Gaussian process puts them all in order of expected improvement.
"""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Self

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from numsearch.programs.marks import Range, Setting, number

# These were chosen on the problems of `benchmarks/own_settings.py`, for budgets of some dozens of attempts.
_DRAWS_ALONE = 20
_DRAWS, _STEPS = 4, 300
_PROCESS_SHARE = 0.5
# Fitting the process takes cubic time, so it sees only the best points.
_MOST_POINTS = 100
# A mark with no range lets a number move by this factor either way.
_REACH = 4


@dataclass(frozen=True)
class Axis:
    """A setting as the optimiser sees it. Choices are counted, in order of size if they are numbers."""

    setting: Setting
    distribution: Any
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, setting: Setting, first: str) -> Self:
        allowed = setting.allowed or _around(number(first) or 0)
        if isinstance(allowed, Range):
            kind: Any = IntDistribution if setting.whole else FloatDistribution
            return cls(setting, kind(allowed.low, allowed.high, log=allowed.log))
        if any(number(choice) is None for choice in allowed):
            return cls(setting, CategoricalDistribution(range(len(allowed))), allowed)
        ordered = tuple(sorted(allowed, key=lambda choice: number(choice) or 0))
        return cls(setting, IntDistribution(0, len(allowed) - 1), ordered)

    @property
    def ordered(self) -> bool:
        return not isinstance(self.distribution, CategoricalDistribution)

    def value(self, text: str) -> float | None:
        """None if it is not allowed, as the seed's own may not be."""
        if self.choices:
            same = (n for n, choice in enumerate(self.choices) if _meaning(choice) == _meaning(text))
            return next(same, None)
        value = number(text)
        return (
            value if value is not None and self.distribution.low <= value <= self.distribution.high else None
        )

    def text(self, value: float) -> str:
        if self.choices:
            text = self.choices[int(value)]
        elif isinstance(self.distribution, IntDistribution):
            text = str(int(value))
        else:
            low, high = self.distribution.low, self.distribution.high
            narrowness = max(0, int(math.log10(max(abs(low), abs(high)) / (high - low))))
            text = self.setting.written(float(np.clip(float(f"{value:.{6 + narrowness}g}"), low, high)))
        return self.setting.text if _meaning(text) == _meaning(self.setting.text) else text

    def coordinates(self, values: np.ndarray) -> np.ndarray:
        """Columns from 0 to 1: one along a range, or one for each choice that has no order."""
        if not self.ordered:
            return np.eye(len(self.choices))[values.astype(int)]
        low, high = self._scaled(np.array([self.distribution.low, self.distribution.high], float))
        return ((self._scaled(values) - low) / (high - low or 1))[:, None]

    def near(self, value: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Random neighbours, each within about its share `spread` of the range."""
        if not self.ordered:
            other = rng.integers(len(self.choices), size=len(spread))
            return np.where(rng.random(len(spread)) < 0.1 + spread, other, value)
        bounds = np.array([self.distribution.low, self.distribution.high], float)
        step = rng.normal(0, spread) * np.ptp(self._scaled(bounds))
        moved = value * np.exp(step) if self.distribution.log else value + step
        if isinstance(self.distribution, IntDistribution):
            moved = np.round(moved + rng.normal(0, 0.4, len(spread)))
        return np.clip(moved, *bounds)

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.distribution.log else values


def suggestions(
    settings: Sequence[Setting], scores: Mapping[tuple[str, ...], float], rng: Random
) -> Iterator[tuple[str, ...]]:
    """Texts for the settings that have no score yet, the most hopeful first. A failure scores -inf."""
    best = max(scores, key=scores.__getitem__)
    axes = [Axis.of(setting, text) for setting, text in zip(settings, best, strict=True)]
    tried: dict[Any, float] = {tuple(map(Axis.value, axes, texts)): score for texts, score in scores.items()}
    known = {point: score for point, score in tried.items() if None not in point}
    for point in _points(axes, known, np.random.default_rng(rng.getrandbits(64))):
        texts = tuple(map(Axis.text, axes, point))
        if (point := tuple(map(Axis.value, axes, texts))) not in tried:
            tried[point] = -math.inf
            yield texts


def _points(axes: list[Axis], known: Mapping[Any, float], rng: np.random.Generator) -> Iterator[Any]:
    space: dict[str, BaseDistribution] = {axis.setting.name: axis.distribution for axis in axes}
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    seed = int(rng.integers(2**31))
    with warnings.catch_warnings(action="ignore"):  # Before Optuna 5, that the option is experimental.
        sampler = optuna.samplers.TPESampler(multivariate=True, seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(
        optuna.trial.create_trial(
            params=dict(zip(space, point, strict=True)), distributions=space, value=score
        )
        for point, score in known.items()
    )

    def drawn() -> tuple[float, ...]:
        params = study.ask(space).params
        return tuple(params[name] for name in space)

    if len(known) >= _DRAWS_ALONE and len(set(known.values())) > 2 and rng.random() < _PROCESS_SHARE:
        yield from _by_expected_improvement(axes, known, [drawn() for _ in range(_DRAWS)], rng)
    yield from (drawn() for _ in range(_DRAWS))
    study.sampler = optuna.samplers.RandomSampler(seed)
    yield from (drawn() for _ in range(_STEPS))


def _by_expected_improvement(
    axes: list[Axis], known: Mapping[Any, float], draws: list[Any], rng: np.random.Generator
) -> np.ndarray:
    def coordinates(points: np.ndarray) -> np.ndarray:
        return np.hstack([axis.coordinates(column) for axis, column in zip(axes, points.T, strict=True)])

    best = sorted(known, key=known.__getitem__, reverse=True)[:_MOST_POINTS]
    spread = 10 ** rng.uniform(-2.5, -0.3, _STEPS)
    starts = np.array(best, float)[np.minimum(rng.geometric(0.3, _STEPS), len(best)) - 1]
    steps = np.transpose([axis.near(at, spread, rng) for axis, at in zip(axes, starts.T, strict=True)])
    points = np.vstack([draws, steps])
    X, y = coordinates(np.array(best, float)), _tamed(np.array([known[point] for point in best]))
    shape = kernels.Matern(np.full(X.shape[1], 0.5), (0.05, 10), nu=2.5)
    kernel = kernels.ConstantKernel(1, (0.1, 100)) * shape + kernels.WhiteKernel(1e-3, (1e-6, 1))
    with warnings.catch_warnings(action="ignore"):  # That a length scale has reached its bound.
        mean, deviation = GaussianProcessRegressor(kernel).fit(X, y).predict(coordinates(points), True)
    z = (mean - y.max()) / deviation
    return points[np.argsort(-deviation * (z * stats.norm.cdf(z) + stats.norm.pdf(z)))]


def _tamed(scores: np.ndarray) -> np.ndarray:
    """Standardised. A failure counts as the worst, and the far worse are drawn in so the best stand out."""
    loss = scores.max() - np.maximum(scores, scores[np.isfinite(scores)].min())
    tamed = -np.log1p(loss / np.median(loss[loss > 0]) * 3)
    return np.asarray((tamed - tamed.mean()) / tamed.std())


def _around(value: float) -> Range:
    if isinstance(value, int) and value > 0:
        return Range(max(value // _REACH, 1), value * _REACH, log=True)
    if value == 0:
        return Range(-1, 1)
    low, high = sorted((value / _REACH, value * _REACH))
    return Range(math.floor(low), math.ceil(high)) if isinstance(value, int) else Range(low, high, value > 0)


def _meaning(text: str) -> float | str:
    return text.strip("'\"") if (value := number(text)) is None else value
