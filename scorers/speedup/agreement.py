"""Whether an answer is the reference's answer. Both are plain data, as `driver.described` makes it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np

from numsearch.scorers.speedup.driver import OBJECT, SPARSE

# Rounding errors scale with an array's largest entries, so one that is nearly zero by cancellation has no
# correct digits even in the reference. With nothing better to go by, entries below this share of the largest
# are judged at that size.
_SMALLEST_SHARE = 0.01
# A few nearby answers only sample the reference's rounding, so an entry may be this much further off.
_ROUNDING_MARGIN = 30
_NEIGHBOURS = 4
_NUMBER = (int, float, complex, np.number, np.bool_)
_SPARSE_TYPES = tuple(f"{form}_{kind}" for form in ("coo", "csc", "csr") for kind in ("array", "matrix"))
_WHOLE = "biu"


class Wrong(Exception):
    """An answer is refused; the message says why."""


def require(condition: Any, reason: str) -> None:
    if not condition:
        raise Wrong(reason)


def numbers(value: Any) -> np.ndarray | None:
    """The value as an array, if it is a number or a regular nest of numbers."""
    try:
        with warnings.catch_warnings(action="ignore"):
            array = np.asarray(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return array if array.dtype.kind in "biufc" else None


def all_finite(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(all_finite, value.values()))
    array = numbers(value)
    if array is not None:
        return bool(np.isfinite(array).all())
    return not isinstance(value, list | tuple | set) or all(map(all_finite, value))


@dataclass(frozen=True)
class Doubt:
    """What is known of the reference's own error, from more answers of the same form.

    With a doubt, even an empty one, each entry is judged by its own size and by what these answers excuse.
    """

    nearby: Sequence[Any] = ()
    """To inputs that differ only by rounding."""
    tighter: Sequence[Any] = ()
    """With tighter tolerances. An entry that is no further from one than the reference's array is will do."""

    def of(self, part: Callable[[Any], Any]) -> "Doubt":
        return Doubt([part(each) for each in self.nearby], [part(each) for each in self.tighter])


def require_same(
    found: Any, wanted: Any, rtol: float, where: str = "the result", doubt: Doubt | None = None
) -> None:
    """The same containers, classes, shapes and dtypes, and each number within `rtol`.

    Python's and numpy's scalars count as one; `scalar_types` tells them apart.
    """

    def part(key: Any, place: str) -> None:
        require_same(found[key], wanted[key], rtol, place, doubt and doubt.of(itemgetter(key)))

    if isinstance(wanted, _NUMBER) and isinstance(found, _NUMBER):
        whole = isinstance(wanted, int | np.integer | np.bool_)
        require(not whole or found == wanted, f"{where} is {found}, not {wanted}")
        return None if whole else _require_close(numbers(found), np.asarray(wanted), rtol, where, doubt)
    require(_kind(found) == _kind(wanted), f"{where} is of type {_kind(found)}, not {_kind(wanted)}")
    require(_tagged(found, OBJECT) == _tagged(wanted, OBJECT), f"{where} has another dtype or class")
    if isinstance(wanted, np.ndarray):
        require(found.shape == wanted.shape, f"{where} has the shape {found.shape}, not {wanted.shape}")
        require(found.dtype == wanted.dtype, f"{where} has the dtype {found.dtype}, not {wanted.dtype}")
        _require_close(found, wanted, rtol, where, doubt)
    elif _tagged(wanted, OBJECT):
        part(2, where)
    elif _tagged(wanted, SPARSE):
        spread = _spreader(found, wanted, where)
        require_same(spread(found), spread(wanted), rtol, where, doubt and doubt.of(spread))
    elif isinstance(wanted, dict):
        require(found.keys() == wanted.keys(), f"{where} must have the keys {list(wanted)[:20]}")
        for key in wanted:
            part(key, f"{where}[{key!r}]")
    elif isinstance(wanted, list | tuple):
        require(len(found) == len(wanted), f"{where} has {len(found)} items, not {len(wanted)}")
        if isinstance(wanted, list) and _all_of(wanted, float | complex) and _all_of(found, _NUMBER):
            return _require_close(numbers(found), np.array(wanted), rtol, where, doubt)
        for index in range(len(wanted)):
            part(index, f"{where}[{index}]")
    else:
        require(found == wanted, f"{where} differs")


def require_near(found: Any, wanted: Any, rtol: float) -> None:
    """The same numbers, within `rtol` in norm, whether they stand in lists, tuples or arrays."""
    if (array := numbers(wanted)) is not None:
        other = numbers(found)
        if other is None or other.shape != array.shape:
            raise Wrong(f"it must hold numbers of the shape {array.shape}")
        if array.ndim == 1 and array.dtype.kind == "c":
            other = _with_pairs_as_in(array, other, rtol)
        finite = np.isfinite(array)
        error, size = np.linalg.norm(1.0 * other[finite] - array[finite]), np.linalg.norm(array[finite])
        allowed = 0 if array.dtype.kind in _WHOLE else rtol * size + 1e-12
        require(error <= allowed, f"it is further than {rtol:g} from the reference's answer")
    elif isinstance(wanted, dict | list | tuple):
        require(isinstance(found, dict if isinstance(wanted, dict) else list | tuple), "a container differs")
        keys = _keys(wanted)
        require(set(_keys(found)) == set(keys), "it has other keys or another length than the reference's")
        for key in keys:
            require_near(found[key], wanted[key], rtol)
    else:
        require_same(found, wanted, rtol)


def scalar_types(
    found: Any, wanted: Any, path: tuple[Any, ...] = ()
) -> Iterator[tuple[tuple[Any, ...], str]]:
    """In two answers that agree, the paths to the scalars whose types differ, each with the wanted type.

    In a path, None stands for every item of a list, or of a dict whose keys are not text.
    """
    if isinstance(wanted, _NUMBER):
        if type(found) is not type(wanted):
            yield path, ("numpy." if isinstance(wanted, np.generic) else "") + type(wanted).__name__
    elif _tagged(wanted, OBJECT):
        yield from scalar_types(found[2], wanted[2], path)
    elif isinstance(wanted, dict | list | tuple) and not _tagged(wanted, SPARSE):
        alike = isinstance(wanted, list) and len(set(map(type, wanted[1:]))) <= 1 and len(wanted) > 4
        for key in [len(wanted) - 1] if alike else _keys(wanted):
            every = alike or (isinstance(wanted, dict) and not isinstance(key, str))
            yield from scalar_types(found[key], wanted[key], (*path, None if every else key))


def revived(value: Any) -> Any:
    """A described value with its sparse matrices as such again, for a checker that expects them."""
    if _tagged(value, OBJECT) and _tagged(value[2], SPARSE) and value[1] in _SPARSE_TYPES:
        from scipy import sparse

        _, shape, positions, entries = value[2]
        return getattr(sparse, value[1])((entries, np.unravel_index(positions, shape)), shape)
    if isinstance(value, dict):
        return {key: revived(item) for key, item in value.items()}
    return type(value)(map(revived, value)) if isinstance(value, list | tuple) else value


def _with_pairs_as_in(wanted: np.ndarray, found: np.ndarray, rtol: float) -> np.ndarray:
    """Rounding alone decides which of two conjugates sorts first, so they may trade places."""
    firsts = np.flatnonzero(np.isclose(wanted[:-1], wanted[1:].conj(), rtol, 0))
    firsts = firsts[found[firsts].imag * wanted[firsts].imag < 0]
    order = np.arange(len(found))
    order[firsts], order[firsts + 1] = firsts + 1, firsts
    return found[order]


def _require_close(
    found: np.ndarray | None, wanted: np.ndarray, rtol: float, where: str, doubt: Doubt | None
) -> None:
    if found is None or (found.dtype.kind == "c") != (wanted.dtype.kind == "c"):
        raise Wrong(f"{where} holds another kind of number")
    if wanted.dtype.kind not in "fc":
        return require(np.array_equal(found, wanted), f"{where} differs")
    finite = np.isfinite(wanted)
    same_gaps = np.array_equal(found[~finite], wanted[~finite], equal_nan=True)
    require(same_gaps and np.isfinite(found[finite]).all(), f"{where} differs in NaN or infinity")
    sizes, errors = np.abs(wanted[finite]), np.abs(found[finite] - wanted[finite])
    if doubt is None:
        sizes = np.maximum(sizes, _SMALLEST_SHARE * sizes.max(initial=0))
    else:
        doubt = doubt.of(lambda each: np.asarray(each)[finite])
        if doubt.nearby:
            moves = np.max([np.abs(each - wanted[finite]) for each in doubt.nearby], axis=0)
            errors = np.where(errors <= _lost(_ROUNDING_MARGIN * moves, rtol * sizes), 0, errors)
        for tight in doubt.tighter:
            errors = errors * (np.abs(found[finite] - tight) > np.abs(wanted[finite] - tight).max(initial=0))
    with np.errstate(all="ignore"):
        if np.any(errors > rtol * sizes):
            raise Wrong(f"{where} has a relative error of {np.nanmax(errors / sizes):.1e}, above {rtol:g}")


def _lost(spread: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    """How far rounding moves each entry. One that stood still by chance gets that of its lost neighbours."""
    lost = np.pad(np.where(spread > tolerance, spread, 0), _NEIGHBOURS)
    return np.max([lost[shift : shift + len(spread)] for shift in range(2 * _NEIGHBOURS + 1)], axis=0)


def _spreader(found: Any, wanted: Any, where: str) -> Callable[[Any], np.ndarray]:
    """What gives the values of a sparse matrix at every position that either of these stores."""
    sound = _tagged(found, SPARSE) and all(isinstance(part, np.ndarray) for part in found[2:])
    sound = sound and found[2].ndim == 1 and found[2].shape == found[3].shape and found[2].dtype.kind == "i"
    require(sound and repr(found[1]) == repr(wanted[1]), f"{where} must have the shape {wanted[1]}")
    positions = np.union1d(found[2], wanted[2])

    def spread(matrix: Any) -> np.ndarray:
        values, known = np.zeros(len(positions), matrix[3].dtype), np.isin(matrix[2], positions)
        values[np.searchsorted(positions, matrix[2][known])] = matrix[3][known]
        return values

    return spread


def _tagged(value: Any, tag: str) -> bool:
    length = 3 if tag == OBJECT else 4
    return type(value) is tuple and len(value) == length and isinstance(value[0], str) and value[0] == tag


def _kind(value: Any) -> str:
    return str(value[1])[:80] if _tagged(value, OBJECT) else type(value).__name__.rstrip("_")


def _all_of(values: list[Any], kinds: Any) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, values)))


def _keys(container: Any) -> Any:
    return container.keys() if isinstance(container, dict) else range(len(container))
