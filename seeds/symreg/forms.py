"""Formulas with unknown constants, which may recur: their fit with no starting values, and their errors."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from numsearch.seeds.symreg.expression import Base, Call, Sum, constant, substituted, value_of
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

DECIMAL = re.compile(r"(?<![\w.])\d+(?:\.\d+(?:e[-+]\d+)?|e[-+]\d+)")
"""A fitted constant, as `text_of` prints it."""
_DRAWS, _REFINED, _ROUNDS, _SEARCH_ROWS = 1200, 8, 6, 300
_FAR = 1e30


@dataclass(frozen=True)
class Form:
    expression: Sum
    """Its constants are `count` further columns, after the table's `width`."""
    width: int
    count: int

    @staticmethod
    def with_unknowns(text: str, width: int) -> "Form":
        """From text whose constants are c0, c1..."""
        unknowns = sorted(set(re.findall(r"\bc\d+\b", text)), key=lambda name: (len(name), name))
        return Form(parse(text, 0, [*(f"x{i}" for i in range(width)), *unknowns]), width, len(unknowns))

    @staticmethod
    def of(formula: Sum, width: int) -> "tuple[Form, np.ndarray]":
        """The form whose constants are the formula's decimals, as and where they are printed; and those."""
        text, places = text_of(formula), itertools.count()
        form = Form.with_unknowns(DECIMAL.sub(lambda _: f"c{next(places)}", text), width)
        return form, np.array(DECIMAL.findall(text), float)

    def formula(self, constants: np.ndarray) -> Sum:
        filled = substituted(self.expression, [*range(self.width), *map(constant, constants.tolist())])
        return parse(text_of(filled), self.width)  # That turns exp(1.5*log(x)) back into a power.

    def values(self, X: np.ndarray, constants: np.ndarray) -> np.ndarray:
        """With a row of constants for each of many guesses, a row of values for each."""
        with np.errstate(all="ignore"):
            values = value_of(self.expression, [*X.T, *constants.T[..., None]])
            return np.zeros((*constants.shape[:-1], len(X))) + values

    def slopes(self, X: np.ndarray, constants: np.ndarray) -> np.ndarray:
        """A row for each constant, by a complex step (Squire and Trapp, 1998), which loses no digits."""
        steps = 1e-20 * np.abs(constants) + 1e-150
        with np.errstate(all="ignore"):
            slopes = self.values(X, constants + 1j * np.diag(steps)).imag / steps[:, None]
        return np.where(np.abs(slopes) < 1e150, slopes, 0.0)

    def covariance_root(self, X: np.ndarray, constants: np.ndarray, sigma: np.ndarray) -> np.ndarray:
        """R, for which R @ R.T is the constants' covariance. One that the rows leave open has a vast row."""
        slopes = self.slopes(X, constants) / sigma
        norms = np.linalg.norm(slopes, axis=1) + 1e-100
        directions, sizes, _ = np.linalg.svd(slopes / norms[:, None], full_matrices=False)
        return directions / np.maximum(sizes, 1e-15) / norms[:, None]

    @functools.cached_property
    def linear(self) -> list[int]:
        """Constants in which it is jointly linear. They need no guess."""
        found: list[int] = []
        for place in range(self.count):
            if _degree(self.expression, {self.width + each for each in (*found, place)}) <= 1:
                found.append(place)
        return found


def _degree(base: Base, columns: set[int]) -> int:
    """2 stands for anything that is not linear."""
    if isinstance(base, Call):
        return 2 * (_degree(base.argument, columns) > 0)
    if not isinstance(base, Sum):
        return int(base in columns)
    degrees = (
        sum(_degree(b, columns) * (1 if e == 1 else 2) for b, e in term.factors) for term in base.terms
    )
    return max(degrees, default=0)


@dataclass(frozen=True, eq=False)
class FormFit:
    """Weighted least squares, with the linear constants solved for at every step (Kaufman, 1975)."""

    form: Form
    X: np.ndarray
    y: np.ndarray
    sigma: np.ndarray

    def loss(self, constants: np.ndarray) -> float:
        return float(np.sum(np.square(self._errors(constants))))

    def from_nothing(self, rng: np.random.Generator, starts: Sequence[np.ndarray] = ()) -> np.ndarray:
        """Guesses are drawn on the columns' scales. Later rounds redraw a part of the best fit."""
        some = rng.permutation(len(self.y))[:_SEARCH_ROWS]
        few = FormFit(self.form, self.X[some], self.y[some], self.sigma[some])
        found, curved = [few.refined(start, 40) for start in starts], self._curved
        for turn in range(min(_ROUNDS, max(1, 2 * len(curved) - 1))):
            guesses = _guesses(few.X, few.y, rng, (_DRAWS if curved else 1, self.form.count))
            if turn > 1:
                redrawn = np.zeros(guesses.shape, bool)
                redrawn[np.arange(_DRAWS), rng.choice(curved, (2, _DRAWS))] = True
                guesses = np.where(redrawn, guesses, min(found, key=few.loss))
            guesses, losses = few._solved(guesses)
            # The best guesses often lie in one valley, so some of the next best are tried too.
            order = np.argsort(losses)
            found += [few.refined(guesses[i], 40) for i in (*order[: _REFINED // 2], *order[8:80:18])]
        found.sort(key=few.loss)
        alike = [each for each in found if few.loss(each) <= few.loss(found[0]) * 1.001]
        return self._positive(self.refined(min(alike, key=few._sensitivity), 1000))

    def refined(self, start: np.ndarray, steps: int) -> np.ndarray:
        curved, units = self._curved, np.abs(start[self._curved]) + 1e-100 * (start[self._curved] == 0)

        @functools.lru_cache(1)
        def whole(*moved: float) -> np.ndarray:
            constants = start.copy()
            constants[curved] = units * moved
            return np.asarray(self._solved(constants[None])[0][0])

        def jacobian(moved: np.ndarray) -> np.ndarray:
            slopes = self.form.slopes(self.X, whole(*moved)) / self.sigma
            linear = slopes[self.form.linear]
            basis = np.linalg.qr(linear.T)[0]
            return np.asarray((slopes[curved] - slopes[curved] @ basis @ basis.T).T * units)

        moved = start[curved] / units
        if 0 < len(curved) <= len(self.y):
            limits = {"xtol": 1e-14, "ftol": 1e-14, "gtol": 1e-14, "max_nfev": steps}
            with np.errstate(all="ignore"):
                moved = least_squares(
                    lambda m: self._errors(whole(*m)), moved, jacobian, method="lm", x_scale="jac", **limits
                ).x
        return whole(*moved)

    @property
    def _curved(self) -> list[int]:
        return [place for place in range(self.form.count) if place not in self.form.linear]

    def _errors(self, constants: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            errors = (self.form.values(self.X, constants) - self.y) / self.sigma
        far = _FAR * float(np.max(np.abs(self.y) / self.sigma) or 1.0)
        return np.where(np.abs(errors) < far, errors, far)

    def _solved(self, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each guess with the best linear constants, and its loss."""
        linear, guesses = self.form.linear, guesses.copy()
        guesses[:, linear] = 0.0
        if linear:
            # The imaginary part is the linear constant's term alone, however small it is beside the rest.
            marked = [guesses + 1j * (np.arange(self.form.count) == place) for place in linear]
            with np.errstate(all="ignore"):
                values = np.stack([self.form.values(self.X, each) for each in marked], axis=2)
                terms, wanted = values.imag / self.sigma[:, None], (self.y - values[..., 0].real) / self.sigma
                terms, wanted = (np.where(np.abs(each) < 1e150, each, 0.0) for each in (terms, wanted))
                norms = np.linalg.norm(terms, axis=1) + 1e-150
                guesses[:, linear] = (np.linalg.pinv(terms / norms[:, None]) @ wanted[..., None])[
                    ..., 0
                ] / norms
        return guesses, np.sum(np.square(self._errors(guesses)), axis=1)

    def _sensitivity(self, constants: np.ndarray) -> float:
        """Of fits that are as good, such as a wave and its aliases, the least sensitive is the one meant."""
        return float(np.linalg.norm(self.form.slopes(self.X, constants) * constants[:, None] / self.sigma))

    def _positive(self, constants: np.ndarray) -> np.ndarray:
        """Without the minus signs that change nothing, as that of a width which is squared."""
        limit = self.loss(constants) * (1 + 1e-6)
        for places in itertools.combinations_with_replacement(range(self.form.count), 2):
            flipped = np.where(np.isin(np.arange(len(constants)), places), -constants, constants)
            if np.sum(flipped < 0) < np.sum(constants < 0) and self.loss(flipped) <= limit:
                return self._positive(flipped)
        return constants


def _guesses(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """A constant is a place in a column, or has the unit of a power of one, or of y, or has none."""
    columns = rng.integers(X.shape[1], size=shape)
    low, high = X.min(axis=0)[columns], X.max(axis=0)[columns]
    whole = rng.random(shape) < 0.3
    lengths = np.where(whole, np.maximum(-low, high), high - low) * 10 ** rng.uniform(-2 + whole, 0.7 + whole)
    powers = rng.choice([1, 1, 1, -1, -1, -1, 2, -2, -3], shape)
    with np.errstate(all="ignore"):
        sized = np.where(lengths > 0, lengths, 1.0) ** powers
        sorts = [
            (0.2, rng.uniform(low, high)),
            (0.5, sized),
            (0.15, 10 ** rng.uniform(-1, 1, shape)),
            (
                0.08,
                sized ** rng.integers(2, size=shape) * (np.abs(y).max() or 1.0) ** rng.choice([1, -1], shape),
            ),
            (0.07, sized * 10 ** rng.uniform(-25, 25, shape)),  # Beside a constant of nature.
        ]
    chosen = rng.choice(len(sorts), shape, p=[share for share, _ in sorts])
    signs = np.where((chosen > 0) & (rng.random(shape) < 0.3), -1, 1)
    return np.clip(signs * np.choose(chosen, [values for _, values in sorts]), -1e200, 1e200)
