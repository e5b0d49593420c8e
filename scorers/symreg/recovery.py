"""The benchmark's judge: is a formula the law that made the rows? The search never sees it.

A formula passes if its decimal constants can be moved, each by no more than rounding, so that it equals the
law. Fresh rows, on wider ranges than the search had, refute most wrong formulas at once. Sympy is then
asked for a proof. If it has none in time, the agreement stands, provided that no term of the formula is idle.
"""

import contextlib
import signal
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy
from scipy.optimize import least_squares

from numsearch.scorers.symreg.symbolic import to_sympy
from numsearch.seeds.symreg.expression import Sum, evaluate

_ROWS = 2000
# Double precision, less what cancellation in a law such as 1 - cos(u) takes on all but a few rows.
_AGREEMENT = 1e-9
_PROOF_SECONDS = 1.0


@dataclass(frozen=True)
class Recovery:
    recovered: bool
    reason: str


def recovery(found: Sum, law: Sum, ranges: Sequence[tuple[float, float]], rounding: float = 1e-4) -> Recovery:
    """`rounding` is the share by which a decimal constant may be off."""
    symbols = [sympy.Symbol(f"x{i}", **_sign(*bounds)) for i, bounds in enumerate(ranges)]
    formula = to_sympy(found, symbols)
    decimals = sorted(formula.atoms(sympy.Float))
    unknowns = [sympy.Dummy() for _ in decimals]
    general = formula.xreplace(dict(zip(decimals, unknowns, strict=True)))
    X, y = _fresh_rows(law, ranges)
    sizes = np.abs(y) + 1e-3 * np.median(np.abs(y))

    def errors(expression: Any, constants: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.nan_to_num((expression(*X.T, *constants) - y) / sizes, nan=1.0).clip(-1, 1)

    def agrees(expression: Any, constants: np.ndarray) -> bool:
        misses = np.abs(errors(expression, constants))
        return bool(np.quantile(misses, 0.99) < _AGREEMENT and misses.max() < 1e-4)

    if formula.has(sympy.I, sympy.zoo, sympy.nan):
        return Recovery(False, "it is not real")
    compiled, given = sympy.lambdify([*symbols, *unknowns], general, "scipy"), np.array(decimals, float)
    moves = np.zeros(len(given))
    if len(given) and not agrees(compiled, given):
        for scale in (rounding, 1e-8):
            fit = least_squares(
                lambda m: errors(compiled, given * (1 + m)),
                moves,
                bounds=(-rounding, rounding),
                loss="cauchy",
                f_scale=scale,
                xtol=1e-15,
                ftol=1e-15,
                gtol=None,
                max_nfev=40,
            )
            moves = fit.x
    constants = given * (1 + moves)
    if not agrees(compiled, constants):
        return Recovery(False, "it differs from the law on fresh, wider ranges")
    if _proved(general, dict(zip(unknowns, constants, strict=True)), to_sympy(law, symbols)):
        return Recovery(True, "sympy proves it equal")
    if any(
        agrees(sympy.lambdify([*symbols, *unknowns], less, "scipy"), constants) for less in _lessened(general)
    ):
        return Recovery(False, "it has a part that does nothing")
    return Recovery(True, "it agrees on fresh, wider ranges")


def _lessened(formula: Any) -> Iterator[Any]:
    """The formula without one of its terms or factors."""
    for part in sympy.preorder_traversal(formula):
        for piece in part.args if part.is_Add or part.is_Mul else ():
            less = formula.xreplace({part: part.func(*(other for other in part.args if other != piece))})
            if not less.has(sympy.I, sympy.zoo, sympy.nan):
                yield less


def _sign(low: float, high: float) -> dict[str, bool]:
    return {"positive": True} if low > 0 else {"negative": True} if high < 0 else {"real": True}


def _fresh_rows(law: Sum, ranges: Sequence[tuple[float, float]]) -> tuple[np.ndarray, np.ndarray]:
    """Half from the ranges and half from ranges twice as wide, in which no input changes its sign."""
    rng, (low, high) = np.random.default_rng(0), np.array(ranges, float).T
    reach = (high - low) / 2
    lower = np.where(low >= 0, np.maximum(low - reach, low / 2), low - reach)
    higher = np.where(high <= 0, np.minimum(high + reach, high / 2), high + reach)
    parts = []
    for bounds in ((low, high), (lower, higher)):
        X = rng.uniform(*bounds, (50 * _ROWS, len(low)))
        parts.append(X[np.abs(evaluate(law, X)) < 1e100][: _ROWS // 2])
    return np.vstack(parts), evaluate(law, np.vstack(parts))


def _proved(general: Any, constants: dict[Any, float], law: Any) -> bool:
    def exact(value: float) -> Any:
        return sympy.Rational(f"{float(value):.9g}")

    with contextlib.suppress(_OutOfTime), _time_limit() as limited:
        formula = general.xreplace({unknown: exact(value) for unknown, value in constants.items()})
        law = law.xreplace({decimal: exact(decimal) for decimal in law.atoms(sympy.Float)})
        return bool(formula == law or (limited and sympy.simplify(formula - law) == 0))
    return False


class _OutOfTime(BaseException):
    """Not an Exception, which sympy would catch here and there."""


@contextlib.contextmanager
def _time_limit() -> Iterator[bool]:
    """Yields whether a limit could be set: it takes a signal, and so the main thread of a Unix process."""
    if not hasattr(signal, "SIGVTALRM") or threading.current_thread() is not threading.main_thread():
        yield False
        return

    def stop(*_: object) -> None:
        raise _OutOfTime

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _PROOF_SECONDS)
    try:
        yield True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
