"""Tables drawn from known laws, for benchmarks. The search is given the rows and nothing else."""

import json
import zlib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from numsearch.core import InputError
from numsearch.seeds.symreg.expression import evaluate
from numsearch.seeds.symreg.parsing import parse

SUITES = {
    "lsr-transform": "lsr_transform.json",
    "lsr-synth": "lsr_synth.json",
    "textbook": "textbook_laws.json",
    "textbook-2": "textbook_laws_2.json",
}
ROWS = 4000
# LSR-Synth's paths have so many steps, and keep the last tenth from the search.
_STEPS, _SEARCHED_STEPS = 5000, 4500


@dataclass(frozen=True)
class Law:
    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]
    """Each input's bounds, in the order of the columns."""

    recipe: dict[str, Any] | None = None
    """Where the rows follow a path through the ranges: each swept input's `spans`, and any `start`."""

    def values(self, X: np.ndarray) -> np.ndarray:
        return evaluate(parse(self.formula, 0, list(self.ranges)), X)

    def sample(self, rng: np.random.Generator, rows: int = ROWS) -> tuple[np.ndarray, np.ndarray]:
        """In single precision. With no recipe the inputs are uniform, less the rows with no finite output."""
        if self.recipe is not None:
            path = self._path(self.recipe["spans"], self.recipe.get("start", {}), rng)
            X = path[rng.permutation(_SEARCHED_STEPS)[:rows]]
            return X.astype(np.float32).astype(float), self.values(X).astype(np.float32).astype(float)
        low, high = np.array(list(self.ranges.values())).T
        X, y = np.empty((0, len(low))), np.empty(0)
        for _ in range(1000):
            drawn = rng.uniform(low, high, (2 * rows, len(low)))
            with np.errstate(over="ignore"):
                values = self.values(drawn).astype(np.float32)
            kept = np.isfinite(values)
            X, y = np.vstack([X, drawn[kept].astype(np.float32)]), np.concatenate([y, values[kept]])
            if len(y) >= rows:
                return X[:rows], y[:rows]
        raise InputError(f"{self.name} has a real value on almost none of its ranges.")

    def _path(self, spans: dict[str, Any], start: dict[str, float], rng: np.random.Generator) -> np.ndarray:
        """With a start, the rate of each state is the next one, and that of the last is the law."""
        from scipy.integrate import solve_ivp

        columns = {name: np.linspace(low, high, _STEPS) for name, (low, high) in spans.items()}
        law = parse(self.formula, 0, list(self.ranges))

        def rates(t: float, state: np.ndarray) -> list[float]:
            now = {"t": t, **dict(zip(start, state, strict=True))}
            return [*state[1:], evaluate(law, np.array([[now[name] for name in self.ranges]]))[0]]

        if start:
            states = solve_ivp(rates, spans["t"], list(start.values()), t_eval=columns["t"]).y
            columns |= dict(zip(start, states, strict=True))
        else:
            rng.shuffle(next(iter(columns.values())))
        return np.column_stack([columns[name] for name in self.ranges])

    def rng(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, zlib.crc32(self.name.encode())])


def laws_of(suite: str) -> list[Law]:
    text = (resources.files("numsearch") / "datasets" / SUITES[suite]).read_text(encoding="utf-8")
    return [Law(**entry) for entry in json.loads(text)["laws"]]


def disturbed(
    X: np.ndarray, y: np.ndarray, rng: np.random.Generator, noise: float, irrelevant: int
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """With relative Gaussian noise on y, and idle columns mixed in. Also returns where each input went."""
    wider = np.hstack([X, rng.uniform(1, 5, (len(X), irrelevant))])
    order = rng.permutation(wider.shape[1]) if irrelevant else np.arange(X.shape[1])
    return (
        wider[:, order],
        y * (1 + noise * rng.standard_normal(len(y))),
        np.argsort(order)[: X.shape[1]].tolist(),
    )


def official_laws(folder: Path) -> list[tuple[Law, np.ndarray, np.ndarray]]:
    """LSR-Transform and its training rows, from a copy of the data set nnheui/llm-srbench."""
    try:
        import h5py
        import pandas as pd

        listings = sorted(folder.rglob("lsr_transform*.parquet"))
        if not listings or not (folder / "lsr_bench_data.hdf5").is_file():
            raise InputError(
                f"{folder} must hold lsr_bench_data.hdf5 and, at any depth, lsr_transform*.parquet."
            )
        found = []
        with h5py.File(folder / "lsr_bench_data.hdf5", "r") as samples:
            for entry in pd.concat(map(pd.read_parquet, listings)).itertuples():
                table = np.asarray(samples[f"/lsr_transform/{entry.name}/train"], float)
                table = table[np.isfinite(table).all(axis=1)][:ROWS]
                bounds = zip(
                    table[:, 1:].min(axis=0).tolist(), table[:, 1:].max(axis=0).tolist(), strict=True
                )
                law = Law(entry.name, entry.expression, dict(zip(entry.symbols[1:], bounds, strict=True)))
                law.values(table[:1, 1:])
                found.append((law, table[:, 1:], table[:, 0]))
    except ImportError as error:
        raise InputError("The official files need two more packages: pip install h5py pyarrow") from error
    except InputError:
        raise
    except (OSError, KeyError, AttributeError, ValueError) as error:
        raise InputError(f"{folder} is not laid out as the official data are: {error}") from error
    return found
