"""Cases with their reference values."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Batch:
    """The real or the complex cases of one split."""

    columns: tuple[np.ndarray, ...]
    truth: np.ndarray
    """Of shape (n, outputs)."""
    strata: np.ndarray
    """The name of each case's stratum."""
    baseline: np.ndarray
    """scipy's correct digits."""

    def __len__(self) -> int:
        return len(self.strata)

    def __getitem__(self, chosen: np.ndarray) -> Self:
        columns = tuple(column[chosen] for column in self.columns)
        return type(self)(columns, self.truth[chosen], self.strata[chosen], self.baseline[chosen])

    @functools.cached_property
    def groups(self) -> np.ndarray:
        """The strata, numbered."""
        return np.unique(self.strata, return_inverse=True)[1]

    def to_plain(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("columns", "truth", "strata", "baseline")}


def batches(split: Mapping[str, Any]) -> dict[str, Batch]:
    """A stored split, by kind: real, complex or both."""
    return {kind: Batch(**data) for kind, data in split.items()}


def joined(parts: Sequence[Batch]) -> Batch:
    columns = tuple(map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))
    rest = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("truth", "strata", "baseline")
    )
    return Batch(columns, *rest)
