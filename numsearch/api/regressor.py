"""`SymbolicRegressor`, the scikit-learn face of the symreg problem."""

import math
import numbers
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import sympy
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y, validate_data

from numsearch.api.discovery import Discovery, discover
from numsearch.core import InputError
from numsearch.core.options import parse as parse_options
from numsearch.engine.budget import Budget
from numsearch.problems.symreg import SymregOptions
from numsearch.problems.symreg.columns import LARGEST_VALUE, MAX_INPUTS, marks, series_of
from numsearch.scorers.symreg.findings import TESTED_ROWS
from numsearch.scorers.symreg.judge import typical_error
from numsearch.scorers.symreg.study import Study
from numsearch.scorers.symreg.symbolic import to_sympy
from numsearch.scorers.symreg.uncertainty import Constant
from numsearch.seeds.symreg.expression import Sum, evaluate
from numsearch.seeds.symreg.merit import Readings, length
from numsearch.seeds.symreg.parsing import parse
from numsearch.seeds.symreg.printing import text_of

# With a greater share of repeated rows, the repeats are meant as weights.
_CHANCE_REPEATS = 0.1


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Finds a short formula for y in the columns of X.

    Parameters
    ----------
    time_limit : float, default=30
        Seconds to search for at most. The search ends sooner once the errors look like noise.
    random_state : int, RandomState or None, default=None
        With an int, a search that ends before its limit always gives the same formula.
    form : str or None, default=None
        A form of your own, such as "a*exp(-t/tau)", to fit and to compare with the search's best.
    functions : list of str or None, default=None
        The only functions that formulas may use. Powers and roots are always allowed.
    group : str, int or None, default=None
        The name or place of the column of X that names each row's series.

    Attributes
    ----------
    expression_ : sympy.Expr
        The formula, in x0, x1, ... or in the data frame's column names.
    latex_ : str
        The same, as LaTeX.
    finding_ : str
        "exact law", "law within noise", "undecided", "approximation" or "no law".
    remarks_ : list of str
        What `numsearch run symreg` would print of it.
    constants_, form_constants_ : pandas.DataFrame
        The `name`, `value` and standard `error` of each constant of the formula, and of your form.
    chi_squared_ : float or None
        The reduced chi-squared, if the weights are the inverse variances. None with no weights.
    rivals_ : list of sympy.Expr
        Other forms that the rows cannot tell from the formula.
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
    _series: list[str | float]

    def __init__(
        self,
        time_limit: float = 30.0,
        random_state: Any = None,
        *,
        form: str | None = None,
        functions: Sequence[str] | None = None,
        group: str | int | None = None,
    ) -> None:
        self.time_limit = time_limit
        self.random_state = random_state
        self.form = form
        self.functions = functions
        self.group = group

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """For error bars, give `sample_weight=1/sigma**2`. Only the weights' ratios shape the result."""
        if not (isinstance(self.time_limit, numbers.Real) and 0 < float(self.time_limit) < math.inf):
            raise InputError(f"time_limit must be a positive number of seconds, not {self.time_limit!r}.")
        functions = ["none"] if self.functions is not None and not len(self.functions) else self.functions
        options = parse_options(SymregOptions, {"form": self.form, "functions": functions})
        if self.group is None:
            X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
            study = Study(self._names(), weighted=True)
        else:
            X, y = check_X_y(self._marked(X, reset=True), y, y_numeric=True)
            names = self._names()
            group = names.pop(self._group_place())
            study = Study(names, group=group, labels=self._series, weighted=True)
        if len(study.names) > MAX_INPUTS:
            raise InputError(
                f"X has {len(study.names)} columns, and the limit is {MAX_INPUTS}. Select some first."
            )
        if (largest := max(np.abs(X).max(), np.abs(y).max())) > LARGEST_VALUE:
            raise InputError(f"{largest:g} is past the limit of {LARGEST_VALUE:g}. Use a larger unit.")
        seed = int(check_random_state(self.random_state).randint(2**31))
        budget = Budget(seconds=float(self.time_limit), strict=True)
        self._keep(discover(_readings(X, y.astype(np.float64), sample_weight), budget, seed, options, study))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The formula's value on each row, or NaN where it has no real one."""
        check_is_fitted(self)
        if self.group is None:
            X = validate_data(self, X, dtype=np.float64, reset=False)
        else:
            X = self._marked(X, reset=False)
        return evaluate(parse(self._formula, X.shape[1]), X)

    def _keep(self, found: Discovery) -> None:
        conclusion = found.conclusion()
        study, (X, y, _) = conclusion.study, conclusion.readings.first(TESTED_ROWS)
        self._formula = text_of(found.formula)
        self.expression_ = _symbolic(found.formula, study)
        self.latex_ = sympy.latex(self.expression_)
        self.finding_, self.remarks_ = conclusion.finding.kind, list(conclusion.remarks())
        self.constants_ = pd.DataFrame(conclusion.constants, columns=Constant._fields)
        self.form_constants_ = pd.DataFrame(conclusion.own_constants, columns=Constant._fields)
        self.chi_squared_ = conclusion.chi_squared
        self.rivals_ = [_symbolic(rival.formula, study) for rival in conclusion.rivals]
        self.front_ = _front(found, X, y, study)

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))

    def _group_place(self) -> int:
        names = self._names()
        if isinstance(self.group, numbers.Integral) and -len(names) <= int(self.group) < len(names):
            return int(self.group) % len(names)
        if self.group not in names:
            raise InputError(f"group must be the name or place of one of {names}, not {self.group!r}.")
        return names.index(str(self.group))

    def _marked(self, X: Any, *, reset: bool) -> np.ndarray:
        """The inputs, then a mark for each series."""
        table = validate_data(self, X, dtype=object, reset=reset, ensure_min_features=2)
        labels = table[:, self._group_place()]
        labels = np.array([float(v) if isinstance(v, numbers.Real) else str(v) for v in labels], object)
        if reset:
            self._series = series_of(labels, str(self.group))
        elif unknown := set(labels) - set(self._series):
            raise InputError(f"X has the series {unknown}, but the formula knows only {self._series}.")
        inputs = check_array(np.delete(table, self._group_place(), axis=1), dtype=np.float64)
        return np.hstack([inputs, marks(labels, self._series)])


def _readings(X: np.ndarray, y: np.ndarray, sample_weight: Any) -> Readings:
    """In an order of their own, and with repeats as weights: scikit-learn holds those two to be the same."""
    given = np.ones(len(y)) if sample_weight is None else sample_weight
    weights = check_array(
        np.full(len(y), given) if np.isscalar(given) else given, ensure_2d=False, dtype=np.float64
    )
    if weights.shape != y.shape or weights.min() < 0:
        raise InputError(
            f"sample_weight must hold one weight for each of the {len(y)} rows, and none below 0."
        )
    if np.count_nonzero(weights) < 2:
        raise InputError("sample_weight must have at least two weights that are not zero.")
    rows, places = np.unique(np.column_stack([X, y])[weights > 0], axis=0, return_inverse=True)
    if sample_weight is None and len(rows) > (1 - _CHANCE_REPEATS) * len(y):
        rows = rows[np.sort(places.ravel())]
        return Readings(rows[:, :-1], rows[:, -1])
    return Readings(rows[:, :-1], rows[:, -1], np.bincount(places.ravel(), weights[weights > 0]) ** -0.5)


def _symbolic(formula: Sum, study: Study) -> Any:
    plain, differing = study.collapsed(formula)
    return to_sympy(plain, [sympy.Symbol(name) for name in (*study.columns, *differing)])


def _front(found: Discovery, X: np.ndarray, y: np.ndarray, study: Study) -> pd.DataFrame:
    def place(formula: Sum) -> tuple[float, float]:
        return length(study.plain(formula), 0.0), typical_error(formula, X, y)

    chosen = place(found.formula)
    rows: list[tuple[float, float, Any]] = []
    for (size, error), formula in sorted(
        ((place(f), f) for f in (found.formula, *filter(study.uses_inputs, found.others))), key=lambda e: e[0]
    ):
        # The chosen formula is always listed, so none that is shorter may look as accurate by chance.
        hides_chosen = formula is not found.formula and size <= chosen[0] and error <= chosen[1]
        if formula is found.formula or not (hides_chosen or (rows and error >= 0.98 * rows[-1][1])):
            rows.append((size, error, _symbolic(formula, study)))
    return pd.DataFrame(rows, columns=["complexity", "error", "expression"])
