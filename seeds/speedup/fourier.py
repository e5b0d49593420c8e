"""Complex FFTs of matrices, with eight rows or columns transformed at once by vector instructions."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft

from numsearch.seeds.jit import kernel
from numsearch.seeds.speedup.packs import LANES, PACK, load, new_buffer, store, transpose, turned

# A prime factor p costs about p operations an entry; past this, scipy's chirp transform is better.
_LARGEST_FACTOR = 100
_SMALLEST_SIDE = 32
# Columns are fetched this many packs at a time, so that each visit to a row reads whole cache lines in a run.
_PACKS_PER_STRIP = 8


@functools.lru_cache(maxsize=16)
def _plan(length: int, sign: int) -> tuple[np.ndarray, np.ndarray] | None:
    """The radices, and the roots of unity."""
    radices, rest = [], length
    for radix in (4, 2, *range(3, _LARGEST_FACTOR, 2)):
        while rest % radix == 0:
            radices.append(radix)
            rest //= radix
    roots = np.exp(sign * 2j * np.pi * np.arange(length) / length)
    return (np.array(radices), roots) if rest == 1 else None


@kernel
def _even_pass(source: np.ndarray, target: np.ndarray, radix: int, stride: int, roots: np.ndarray) -> None:
    gap = len(roots) // radix
    for first in range(0, gap, stride):
        at, root = first * (radix - 1), roots[first]
        if radix == 2:
            for k in range(first, first + stride):
                a, b = load(source, k), load(source, k + gap)
                store(target, at + k, a + b)
                store(target, at + k + stride, (a - b) * root)
            continue
        for k in range(first, first + stride):
            a, b = load(source, k), load(source, k + gap)
            c, d = load(source, k + 2 * gap), load(source, k + 3 * gap)
            odd = turned(b - d) * roots[gap].imag
            store(target, at + k, (a + c) + (b + d))
            store(target, at + k + stride, ((a - c) + odd) * root)
            store(target, at + k + 2 * stride, ((a + c) - (b + d)) * roots[2 * first])
            store(target, at + k + 3 * stride, ((a - c) - odd) * roots[3 * first])


@kernel
def _odd_pass(
    source: np.ndarray, target: np.ndarray, radix: int, stride: int, roots: np.ndarray, work: np.ndarray
) -> None:
    """Outputs j and radix - j share their sums of cosines and of sines. Two such pairs are made at once."""
    gap, half = len(roots) // radix, radix // 2
    table = work[radix * PACK :]
    for j in range(half + 1):
        for m in range(half):
            root = roots[(j + 1) * (m + 1) % radix * gap]
            table[2 * (j * half + m)], table[2 * (j * half + m) + 1] = root.real, root.imag
    for first in range(0, gap, stride):
        for k in range(first, first + stride):
            at, base = first * (radix - 1) + k, load(source, k)
            total = base
            for m in range(half):
                a, b = load(source, k + (m + 1) * gap), load(source, k + (radix - 1 - m) * gap)
                store(work, 2 * m, a + b)
                store(work, 2 * m + 1, turned(a - b))
                total = total + (a + b)
            store(target, at, total)
            for j in range(1, half + 1, 2):
                row, next_row = table[2 * (j - 1) * half :], table[2 * j * half :]
                even, next_even = base + load(work, 0) * row[0], base + load(work, 0) * next_row[0]
                odd, next_odd = load(work, 1) * row[1], load(work, 1) * next_row[1]
                for m in range(1, half):
                    a, b = load(work, 2 * m), load(work, 2 * m + 1)
                    even, next_even = even + a * row[2 * m], next_even + a * next_row[2 * m]
                    odd, next_odd = odd + b * row[2 * m + 1], next_odd + b * next_row[2 * m + 1]
                _store_pair(target, at, j, radix - j, stride, even, odd, roots, first)
                if j < half:
                    _store_pair(target, at, j + 1, radix - j - 1, stride, next_even, next_odd, roots, first)


@kernel(inline="always")
def _store_pair(
    target: np.ndarray,
    at: int,
    up: int,
    down: int,
    stride: int,
    even: Any,
    odd: Any,
    roots: np.ndarray,
    first: int,
) -> None:
    store(target, at + up * stride, (even + odd) * roots[np.uint64(up * first)])
    store(target, at + down * stride, (even - odd) * roots[np.uint64(down * first)])


@kernel
def _transform(data: np.ndarray, spare: np.ndarray, plan: Any, work: np.ndarray) -> bool:
    """Stockham's self-sorting FFT of packs. Returns whether the result is in `spare`."""
    radices, roots = plan
    stride = 1
    for radix in radices:
        if radix % 2:
            _odd_pass(data, spare, radix, stride, roots, work)
        else:
            _even_pass(data, spare, radix, stride, roots)
        data, spare, stride = spare, data, stride * radix
    return len(radices) % 2 == 1


@kernel
def _along_rows(
    source: np.ndarray, target: np.ndarray, plan: Any, buffers: np.ndarray, work: np.ndarray
) -> None:
    """For a multiple of `LANES` rows. The last square of a group may overlap the one before."""
    columns = source.shape[1]
    for first in range(0, source.size, LANES * columns):
        for left in range(0, columns, LANES):
            column = min(left, columns - LANES)
            transpose(source, first + column, columns, buffers[0], column, 1)
        result = buffers[int(_transform(buffers[0], buffers[1], plan, work))]
        for left in range(0, columns, LANES):
            column = min(left, columns - LANES)
            transpose(result, column, 1, target, first + column, columns)


@kernel
def _along_columns(data: np.ndarray, scale: float, plan: Any, buffers: np.ndarray, work: np.ndarray) -> None:
    """In place. A last pack that overlaps its neighbour is fetched in the same strip as that neighbour."""
    rows, columns = data.shape
    last = -(-columns // LANES)
    while last > 0:
        first = max(last - _PACKS_PER_STRIP, 0)
        for row in range(rows):
            for pack in range(first, last):
                at = row * columns + min(pack * LANES, columns - LANES)
                store(buffers[pack - first + 1], row, load(data, at))
        moved = False
        for slot in range(last - first):
            moved = _transform(buffers[slot + 1], buffers[slot if len(plan[0]) % 2 else 0], plan, work)
        for row in range(rows):
            for pack in range(first, last):
                at = row * columns + min(pack * LANES, columns - LANES)
                store(data, at, load(buffers[pack - first + 1 - moved], row) * scale)
        last = first


def _for_matrices(original: Callable[..., Any], sign: int) -> Callable[..., Any]:
    def transform(x: Any, *args: Any, overwrite_x: bool = False, **options: Any) -> Any:
        suits = type(x) is np.ndarray and x.ndim == 2 and x.dtype == complex and not args and not options
        plans = (
            [_plan(side, sign) for side in x.shape] if suits and min(x.shape) >= _SMALLEST_SIDE else [None]
        )
        if any(plan is None for plan in plans) or (overwrite_x and not np.isfinite(x.sum())):
            return original(x, *args, overwrite_x=overwrite_x, **options)
        source = np.ascontiguousarray(x)
        whole = len(x) // LANES * LANES
        target = source if source is not x or (overwrite_x and x.flags.writeable) else np.empty_like(source)
        buffers = new_buffer((_PACKS_PER_STRIP + 1) * (max(x.shape) | 1)).reshape(_PACKS_PER_STRIP + 1, -1)
        work = new_buffer(_LARGEST_FACTOR + _LARGEST_FACTOR**2 // PACK)
        tail = source[-LANES:].copy()
        _along_rows(tail, tail, plans[1], buffers, work)
        _along_rows(source[:whole], target[:whole], plans[1], buffers, work)
        target[-LANES:] = tail
        _along_columns(target, 1.0 if sign < 0 else 1 / x.size, plans[0], buffers, work)
        # The first entry is the sum of all, so it shows NaN and infinity, which scipy spreads otherwise.
        return target if np.isfinite(target[0, 0]) else original(x)

    return transform


packed_fft2 = _for_matrices(scipy.fft.fft2, -1)
packed_ifft2 = _for_matrices(scipy.fft.ifft2, 1)
packed_fftn = _for_matrices(scipy.fft.fftn, -1)
packed_ifftn = _for_matrices(scipy.fft.ifftn, 1)


def precompile() -> None:
    packed_fft2(np.ones((_SMALLEST_SIDE, _SMALLEST_SIDE)))
