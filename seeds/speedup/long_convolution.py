"""Convolution of long real signals, by splitting a polynomial ring instead of sorting a spectrum.

A real product modulo x^(2m) + 1 is one complex product modulo x^m - i. Since x^(2k) - c^2 is
(x^k - c)(x^k + c), that splits again and again, with one constant for each block, until the blocks are short
enough to multiply directly (Bernstein, Multidigit multiplication for mathematicians, 2001). Nothing is
permuted, and the last blocks may have any length, so little is lost to padding.
"""

import functools
from typing import Any

import numpy as np
import scipy.signal

from numsearch.seeds.jit import kernel
from numsearch.seeds.speedup.packs import LANES, PACK, conjugated, load, new_buffer, store, transpose, turned

# The last blocks have between this many coefficients and twice as many.
_SHORTEST_BLOCK = 4
# Blocks of this many coefficients, times the last length, are finished `LANES` at a time, one to a lane.
_ACROSS = LANES
_SHORTEST_SIGNAL = 25


@functools.lru_cache(maxsize=4)
def _roots(levels: int) -> np.ndarray:
    """The c of each block k from 1 on, which splits into 2k, modulo x^n - c, and 2k + 1, modulo x^n + c."""
    angles = [np.zeros(1), np.array([np.pi / 4])]
    for _ in range(levels - 1):
        angles.append((angles[-1][:, None] / 2 + [0, np.pi / 2]).ravel())
    return np.exp(1j * np.concatenate(angles))


@functools.lru_cache(maxsize=4)
def _lane_roots(levels: int) -> np.ndarray:
    """For each group of `LANES` blocks, the roots of their subtrees, in the same numbering, lane by lane."""
    roots, blocks = _roots(levels), 2**levels // _ACROSS
    parts = [np.ones((blocks, 1))]
    parts += [
        roots[blocks << k : blocks << k + 1].reshape(blocks, -1) for k in range(_ACROSS.bit_length() - 1)
    ]
    return np.hstack(parts).reshape(-1, LANES, _ACROSS).transpose(0, 2, 1).ravel()


@kernel
def _split(data: np.ndarray, start: int, size: int, roots: np.ndarray, block: int, ways: int) -> None:
    root, gap = roots[block], size // ways
    if ways == 2:
        for k in range(start, start + gap):
            low, high = load(data, k), load(data, k + gap) * root
            store(data, k, low + high)
            store(data, k + gap, low - high)
        return
    half = roots[2 * block]
    both = root * half
    for k in range(start, start + gap):
        a, b = load(data, k), load(data, k + gap) * half
        c, d = load(data, k + 2 * gap) * root, load(data, k + 3 * gap) * both
        store(data, k, (a + c) + (b + d))
        store(data, k + gap, (a + c) - (b + d))
        store(data, k + 2 * gap, (a - c) + turned(b - d))
        store(data, k + 3 * gap, (a - c) - turned(b - d))


@kernel
def _merge(data: np.ndarray, start: int, size: int, roots: np.ndarray, block: int, ways: int) -> None:
    """Undo `_split`, but for a factor of `ways`."""
    root, gap = roots[block].conjugate(), size // ways
    if ways == 2:
        for k in range(start, start + gap):
            low, high = load(data, k), load(data, k + gap)
            store(data, k, low + high)
            store(data, k + gap, (low - high) * root)
        return
    half = roots[2 * block].conjugate()
    both = root * half
    for k in range(start, start + gap):
        a, b, c, d = load(data, k), load(data, k + gap), load(data, k + 2 * gap), load(data, k + 3 * gap)
        store(data, k, (a + b) + (c + d))
        store(data, k + gap, ((a - b) + turned(d - c)) * half)
        store(data, k + 2 * gap, ((a + b) - (c + d)) * root)
        store(data, k + 3 * gap, ((a - b) - turned(d - c)) * both)


@kernel
def _finish(
    first: np.ndarray, second: np.ndarray, start: int, last: int, roots: np.ndarray, work: np.ndarray
) -> None:
    """Multiply `LANES` neighbouring blocks, each in a lane of its own, into `first`."""
    size = _ACROSS * last
    packs = size // LANES
    for k in range(packs):
        transpose(first, start + k, packs, work, k * LANES, 1)
        transpose(second, start + k, packs, work, size + k * LANES, 1)
    count, gap = 1, size // 2
    while count < _ACROSS:
        for block in range(2 * count):
            root = load(roots, (count + (block & count - 1)) * LANES)
            for k in range(2 * gap * block, 2 * gap * block + gap):
                low, high = load(work, k), load(work, k + gap) * root
                store(work, k, low + high)
                store(work, k + gap, low - high)
        count, gap = 2 * count, gap // 2
    product, wrapped = 2 * size, 3 * size
    for block in range(_ACROSS):
        root, at = load(roots, (_ACROSS + block) // 2 * LANES) * (1 - 2 * (block % 2)), block * last
        for k in range(last):
            store(work, wrapped + k, load(work, size + at + k) * root)
            store(work, wrapped + last + k, load(work, size + at + k))
        for k in range(last):
            total = load(work, at) * load(work, wrapped + last + k)
            for j in range(1, last):
                total = total + load(work, at + j) * load(work, wrapped + last + k - j)
            store(work, product + at + k, total)
    while count > 1:
        count, gap = count // 2, last * _ACROSS // count
        for block in range(count):
            root = conjugated(load(roots, (count + block) * LANES))
            for k in range(product + 2 * gap * block, product + 2 * gap * block + gap):
                low, high = load(work, k), load(work, k + gap)
                store(work, k, low + high)
                store(work, k + gap, (low - high) * root)
    for k in range(packs):
        transpose(work, product + k * LANES, 1, first, start + k, packs)


@kernel
def _multiply(
    first: np.ndarray,
    second: np.ndarray,
    last: int,
    roots: np.ndarray,
    lane_roots: np.ndarray,
    work: np.ndarray,
) -> None:
    """Depth first, so that a block is split, multiplied and merged while it is in the cache."""
    whole, leaf, group = len(first) // PACK, _ACROSS * last // LANES, _ACROSS * last
    for start in range(0, whole, group):
        size = whole
        while size > leaf:
            ways = 4 if size >= 4 * leaf else 2
            for at in range(start, start + group if start % size == 0 else start, size):
                _split(first, at, size, roots, (whole + at) // size, ways)
                _split(second, at, size, roots, (whole + at) // size, ways)
            size //= ways
        _finish(first, second, start, last, lane_roots[start // group * _ACROSS * LANES :], work)
        while size < whole:
            ways = 2 if size == leaf and (whole // leaf) & 0x5555555555555555 == 0 else 4
            size *= ways
            if (start + group) % size and size > group:
                break
            for at in range(start + group - max(size, group), start + group, size):
                _merge(first, at, size, roots, (whole + at) // size, ways)


@kernel
def _fold(signal: np.ndarray, data: np.ndarray) -> None:
    """The first half of the padded signal becomes the real parts, and the second the imaginary parts."""
    half = len(data) // 2
    for pack in range(half // LANES):
        for part in range(2):
            source, target = np.uint64(part * half + pack * LANES), np.uint64(pack * PACK + part * LANES)
            if source + LANES <= len(signal):
                for lane in range(np.uint64(LANES)):
                    data[target + lane] = signal[source + lane]
            else:
                for lane in range(np.uint64(LANES)):
                    data[target + lane] = signal[source + lane] if source + lane < len(signal) else 0.0


@kernel
def _unfold(data: np.ndarray, start: int, scale: float, out: np.ndarray) -> None:
    half = len(data) // 2
    for part in range(2):
        for place in range(max(start, part * half), min(start + len(out), (part + 1) * half)):
            within = np.uint64(place - part * half)
            source = within + (within & ~np.uint64(LANES - 1)) + np.uint64(part * LANES)
            out[np.uint64(place - start)] = data[source] * scale


def convolve_long(x: np.ndarray, y: np.ndarray, start: int, count: int) -> np.ndarray:
    """Entries `start` to `start + count` of the full convolution of two contiguous float64 vectors."""
    # The product may wrap round, as long as what wraps lands outside the window.
    needed = max(start + count, len(x) + len(y) - 1 - start, len(x), len(y))
    levels = max((needed // (2 * _SHORTEST_BLOCK)).bit_length() - 1, (_ACROSS * LANES).bit_length() - 1)
    last = -(-needed // 2 ** (levels + 1))
    size = last << levels + 1
    first, second = new_buffer(size // PACK), new_buffer(size // PACK)
    _fold(x, first)
    _fold(y, second)
    work = new_buffer((3 * _ACROSS + 2) * last)
    _multiply(first, second, last, _roots(levels), _lane_roots(levels), work)
    _unfold(first, start, 2.0**-levels, second[:count])
    return second[:count]


def tight_fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Any:
    """`scipy.signal.fftconvolve`, with the same bound on its error."""
    x, y = np.asarray(in1), np.asarray(in2)
    short, long = sorted((x.size, y.size))
    windows = {
        "full": (0, long + short - 1),
        "same": ((y.size - 1) // 2, x.size),
        "valid": (short - 1, long - short + 1),
    }
    plain = x.ndim == y.ndim == 1 and x.dtype == y.dtype == float and axes is None
    if plain and mode in windows and short >= _SHORTEST_SIGNAL:
        result = convolve_long(np.ascontiguousarray(x), np.ascontiguousarray(y), *windows[mode])
        if np.isfinite(result.sum()):
            return result
    return scipy.signal.fftconvolve(in1, in2, mode, axes)


def precompile() -> None:
    convolve_long(np.ones(1), np.ones(1), 0, 1)
