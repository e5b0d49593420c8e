"""Translates a function, and holds the result to what Python gives."""

import random

import numpy as np
import pandas as pd


def assert_alike(got, expected, rtol=1e-9):
    """The same types throughout, and each number within `rtol` of its own size."""
    assert type(got).__name__ == type(expected).__name__, (got, expected)
    if isinstance(expected, dict):
        assert_alike(list(got.items()), list(expected.items()), rtol)
    elif isinstance(expected, list | tuple):
        for mine, theirs in zip(got, expected, strict=True):
            assert_alike(mine, theirs, rtol)
    elif isinstance(expected, float | complex | np.ndarray | np.number):
        assert (np.shape(got), np.result_type(got)) == (np.shape(expected), np.result_type(expected))
        if np.result_type(expected).kind in "fc":
            np.testing.assert_allclose(got, expected, rtol=rtol)
        else:
            np.testing.assert_array_equal(got, expected)
    elif isinstance(expected, pd.DataFrame | pd.Series):
        (pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal)(
            got, expected, rtol=rtol
        )
    elif isinstance(expected, np.random.Generator | np.random.RandomState | random.Random):
        assert got.random() == expected.random()
    elif hasattr(expected, "__dict__"):
        assert_alike(vars(got), vars(expected), rtol)
    else:
        assert got == expected
