"""`SymbolicRegressor`, the scikit-learn face of the symreg problem."""

import math
import numbers
from typing import Any, Self

import numpy as np
import pandas as pd
import sympy
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from numsearch.api.discovery import Discovery, discover
from numsearch.core import InputError
from numsearch.problems.symreg.columns import LARGEST_VALUE, MAX_INPUTS
from numsearch.scorers.symreg.findings import finding_of
from numsearch.scorers.symreg.judge import typical_error
from numsearch.scorers.symreg.symbolic import to_sympy
from numsearch.seeds.symreg.expression import evaluate
from numsearch.seeds.symreg.merit import length
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

_FRONT_ROWS = 3000


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Finds a short formula for y in the columns of X.

    Parameters
    ----------
    time_limit : float, default=30
        Seconds to search for at most. The search ends sooner once the errors look like noise.
    random_state : int, RandomState or None, default=None
        With an int, a search that ends before its limit always gives the same formula.

    Attributes
    ----------
    expression_ : sympy.Expr
        The formula, in x0, x1, ... or in the data frame's column names.
    latex_ : str
        The same, as LaTeX.
    finding_ : str
        "exact law", "law within noise", "approximation" or "no law".
    front_ : pandas.DataFrame
        The most accurate formula of each length, shortest first: `complexity` in nats, the median
        relative `error`, and the sympy `expression`.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(1, 5, (200, 2))
    >>> SymbolicRegressor(random_state=0).fit(X, X[:, 0] * X[:, 1] ** 2 / 2).expression_
    x0*x1**2/2
    """

    _formula: str

    def __init__(self, time_limit: float = 30.0, random_state: Any = None) -> None:
        self.time_limit = time_limit
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if not (isinstance(self.time_limit, numbers.Real) and 0 < float(self.time_limit) < math.inf):
            raise InputError(f"time_limit must be a positive number of seconds, not {self.time_limit!r}.")
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        y = y.astype(np.float64)
        if X.shape[1] > MAX_INPUTS:
            raise InputError(f"X has {X.shape[1]} columns, and the limit is {MAX_INPUTS}. Select some first.")
        if (largest := max(np.abs(X).max(), np.abs(y).max())) > LARGEST_VALUE:
            raise InputError(f"{largest:g} is past the limit of {LARGEST_VALUE:g}. Use a larger unit.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        found = discover(X, y, float(self.time_limit), seed)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        symbols = [sympy.Symbol(name) for name in names]
        sample = np.random.default_rng(seed).permutation(len(y))[:_FRONT_ROWS]
        self._formula = text_of(found.formula)
        self.expression_ = to_sympy(found.formula, symbols)
        self.latex_ = sympy.latex(self.expression_)
        self.finding_ = finding_of(found.formula, X[sample], y[sample]).kind
        self.front_ = _front(found, X[sample], y[sample], symbols)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row, or NaN where it has no real one."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return evaluate(parse(self._formula, X.shape[1]), X)


def _front(found: Discovery, X: np.ndarray, y: np.ndarray, symbols: list[Any]) -> pd.DataFrame:
    chosen = (length(found.formula, 0.0), typical_error(found.formula, X, y))
    rows: list[tuple[float, float, Any]] = []
    for size, error, formula in sorted(
        ((length(f, 0.0), typical_error(f, X, y), f) for f in (found.formula, *found.others)),
        key=lambda e: e[:2],
    ):
        # The chosen formula is always listed, so none that is shorter may look as accurate by chance.
        hides_chosen = formula is not found.formula and size <= chosen[0] and error <= chosen[1]
        if formula is found.formula or not (hides_chosen or (rows and error >= 0.98 * rows[-1][1])):
            rows.append((size, error, to_sympy(formula, symbols)))
    return pd.DataFrame(rows, columns=["complexity", "error", "expression"])
