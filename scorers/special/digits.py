"""The score for functions of numbers: mean correct digits, less small, stated penalties."""

import numpy as np

from numsearch.seeds.special.fallback import VOUCHED

MOST_DIGITS = 15.0
RIGHT, WRONG = 12.0, 10.0
"""A case is right with this many digits or more, and wrong with fewer than that."""

# Taken off a case's digits. A wrong value with no warning is worse than one with a warning, and breaking
# what scipy gets right is worst. A needless warning costs a little.
SILENT_PENALTY = 5.0
REGRESSION_PENALTY = 15.0
ALARM_PENALTY = 1.0
# Taken off the mean: for each step and each condition in a guard. Beside the charge for work, a step must
# save 1.5% of the work or mend a case, which keeps lists short and not fitted to chance.
STEP_PENALTY = 6e-4
CONDITION_PENALTY = 1.5e-4
# The work charged for a call of scipy's function and for any call at all, in terms of a float64 series.
BASELINE_WORK = 200.0
CALL_WORK = 10.0


def correct_digits(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For rows of results, the digits of the worst in each row, from 0 to 15. NaN has none."""
    with np.errstate(all="ignore"):
        # Below the normal range a float has fewer digits to get right.
        error = np.abs(values - truth) / np.maximum(np.abs(truth), np.finfo(float).tiny)
        # A complex number that overflows is right if its infinite parts are.
        matched = [~np.isinf(part(truth)) | (part(values) == part(truth)) for part in (np.real, np.imag)]
        error = np.where(np.isinf(truth) & matched[0] & matched[1], 0.0, error)
        return np.clip(np.nan_to_num(0.0 - np.log10(error), nan=0.0), 0.0, MOST_DIGITS).min(axis=1)


def warned(errors: np.ndarray) -> np.ndarray:
    return errors > VOUCHED


def regressed(digits: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    return (baseline >= RIGHT) & (digits < WRONG)


def merits(digits: np.ndarray, warnings: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Each case's digits, less its penalties."""
    wrong = digits < WRONG
    return (
        digits
        - SILENT_PENALTY * (wrong & ~warnings)
        - REGRESSION_PENALTY * regressed(digits, baseline)
        - ALARM_PENALTY * (~wrong & warnings)
    )


def doublings(work: np.ndarray, strata: np.ndarray) -> float:
    """The sum over the cases of log2 of their stratum's mean work over the baseline's.

    Time adds up within a stratum, but a costly stratum must not hide the cost of the cheap ones.
    """
    counts = np.bincount(strata)
    return float(
        counts @ np.log2((np.bincount(strata, work) / counts + CALL_WORK) / (BASELINE_WORK + CALL_WORK))
    )
