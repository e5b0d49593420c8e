"""Convolutions and correlations by FFT, called as the direct ones are.

An FFT's error is relative to the whole, so the entries that are too small for it are summed directly. The
direct method also serves small kernels, input that is not finite, and integers too large to stay exact.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view

_PADDING = {"fill": "constant", "wrap": "wrap", "symm": "symmetric"}
_IMAGE_PADDING = {
    "constant": "constant",
    "wrap": "wrap",
    "reflect": "symmetric",
    "mirror": "reflect",
    "nearest": "edge",
}
# The fewest taps for which an FFT wins, against scipy's plain loops and against numpy's BLAS.
_FEWEST_TAPS, _FEWEST_BLAS_TAPS = 25, 128
_FEWEST_PRODUCTS = 50_000
# An FFT's error is a few units in the last place of the product of the norms; this keeps it below 1/100.
_LARGEST_EXACT = 2.0**42
# By the same bound, an entry above this share of that product has nine digits or more.
_SMALLEST_TRUSTED = 1e-6
# With more doubtful entries than this, the direct method is faster than summing them one by one.
_MOST_DOUBTFUL = 0.1
_PRODUCTS_AT_ONCE = 2**18
_EPSILON = np.finfo(float).eps


def _transformed(a: np.ndarray, b: np.ndarray, starts: Sequence[int], shape: Sequence[int]) -> np.ndarray:
    real = a.dtype.kind != "c"
    axes = [axis for axis in range(a.ndim) if b.shape[axis] > 1] or [0]
    # The product may wrap round, as long as what wraps lands outside the window.
    needed = [
        max(starts[k] + shape[k], a.shape[k] + b.shape[k] - 1 - starts[k], a.shape[k], b.shape[k])
        for k in axes
    ]
    lengths = [scipy.fft.next_fast_len(length, real) for length in needed]
    forward, back = (scipy.fft.rfftn, scipy.fft.irfftn) if real else (scipy.fft.fftn, scipy.fft.ifftn)
    spectrum = forward(a, lengths, axes)
    spectrum *= forward(b, lengths, axes)
    whole = back(spectrum, lengths, axes, overwrite_x=True)
    return whole[tuple(slice(start, start + size) for start, size in zip(starts, shape, strict=True))].copy()


def _summed(a: np.ndarray, b: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Entries of the full convolution by their definition, for rows of indices."""
    long, short = (a, b) if a.size >= b.size else (b, a)
    windows = sliding_window_view(np.pad(long, [(size - 1, size - 1) for size in short.shape]), short.shape)
    taps = np.flip(short).ravel()
    parts = np.array_split(places, 1 + len(places) * taps.size // _PRODUCTS_AT_ONCE)
    return np.concatenate([windows[tuple(part.T)].reshape(-1, taps.size) @ taps for part in parts])


def _is_whole(array: np.ndarray) -> bool:
    return all(np.array_equal(part, np.rint(part)) for part in (array.flat[::101], array))


def _window(a: np.ndarray, b: np.ndarray, starts: Sequence[int], shape: Sequence[int]) -> np.ndarray | None:
    """Part of the full convolution, in double precision; None if the FFT cannot give it."""
    a, b = (each.astype(np.result_type(a, b, float), copy=False) for each in (a, b))
    with np.errstate(all="ignore"):
        scale = np.linalg.norm(a) * np.linalg.norm(b)
    if not 1e-100 < scale < 1e100:
        return None
    if _is_whole(b) and _is_whole(a):  # Counts stay exact, also where floats hold them.
        return np.rint(_transformed(a, b, starts, shape)) + 0.0 if scale <= _LARGEST_EXACT else None
    result = _transformed(a, b, starts, shape)
    doubtful = abs(result) < _SMALLEST_TRUSTED * scale
    if doubtful.mean() > _MOST_DOUBTFUL:  # Perhaps a blank background, where every product is zero.
        blank = _transformed(1.0 * (a != 0), 1.0 * (b != 0), starts, shape) < 0.5
        result[blank], doubtful[blank] = 0, False
    if doubtful.mean() > _MOST_DOUBTFUL:
        return None
    if doubtful.any():
        result[doubtful] = _summed(a, b, np.argwhere(doubtful) + starts)
    return result


def _by_mode(a: np.ndarray, b: np.ndarray, mode: str, late: bool = False) -> np.ndarray | None:
    """The mode "same" is centred on `a`, and with `late` is rounded the other way for an even kernel."""
    long, short = np.array(a.shape), np.array(b.shape)
    if mode == "full":
        result = _window(a, b, [0] * a.ndim, (long + short - 1).tolist())
    elif mode == "same":
        result = _window(a, b, ((short - 1 + late) // 2).tolist(), a.shape)
    elif mode == "valid" and ((long >= short).all() or (long <= short).all()):
        result = _window(a, b, (np.minimum(long, short) - 1).tolist(), (abs(long - short) + 1).tolist())
    else:
        return None
    return _cast(result, np.result_type(a, b))


def _cast(result: np.ndarray | None, dtype: np.dtype) -> np.ndarray | None:
    """None if integers do not fit, since the direct methods differ in how they overflow."""
    if result is None or (
        dtype.kind in "iu" and not np.iinfo(dtype).min <= result.min() <= result.max() <= np.iinfo(dtype).max
    ):
        return None
    return result.astype(dtype, copy=False)


def _operands(
    first: Any, second: Any, ndim: int | None, fewest_taps: int
) -> tuple[np.ndarray, np.ndarray] | None:
    a, b = np.asarray(first), np.asarray(second)
    numeric = all(each.dtype.kind in "iufc" and each.dtype.char not in "egG" for each in (a, b))
    large = min(a.size, b.size) >= fewest_taps and a.size * b.size >= _FEWEST_PRODUCTS
    return (a, b) if numeric and large and a.ndim == b.ndim == (ndim or a.ndim) else None


def _mirrored(kernel: np.ndarray) -> np.ndarray:
    return np.flip(kernel).conj()


def _for_planes(direct: Callable[..., Any], correlating: bool) -> Callable[..., Any]:
    def by_fft(in1: Any, in2: Any, mode: str = "full", boundary: str = "fill", fillvalue: Any = 0) -> Any:
        result = None
        if (
            (pair := _operands(in1, in2, 2, _FEWEST_TAPS))
            and boundary in _PADDING
            and np.ndim(fillvalue) == 0
        ):
            a, b = pair[0], _mirrored(pair[1]) if correlating else pair[1]
            if mode == "valid" or (boundary == "fill" and fillvalue == 0):
                result = _by_mode(a, b, mode, late=correlating)
            elif mode in ("full", "same") and np.less_equal(b.shape, a.shape).all():
                after = [(size - 1 + correlating) // 2 for size in b.shape]
                widths = [
                    (k - 1, k - 1) if mode == "full" else (k - 1 - n, n)
                    for k, n in zip(b.shape, after, strict=True)
                ]
                result = _by_mode(
                    _padded(a.astype(np.result_type(a, b)), widths, _PADDING[boundary], fillvalue), b, "valid"
                )
        return direct(in1, in2, mode, boundary, fillvalue) if result is None else result

    return by_fft


def _padded(array: np.ndarray, widths: Any, mode: Any, value: Any) -> np.ndarray:
    return np.pad(array, widths, mode, **({"constant_values": value} if mode == "constant" else {}))


def _for_vectors(direct: Callable[..., Any], correlating: bool) -> Callable[..., Any]:
    def by_fft(a: Any, v: Any, mode: str = "valid" if correlating else "full") -> Any:
        result = None
        if pair := _operands(a, v, 1, _FEWEST_BLAS_TAPS):
            first, second = pair[0], _mirrored(pair[1]) if correlating else pair[1]
            swapped = len(second) > len(first)
            long, short = (second, first) if swapped else (first, second)
            result = _by_mode(long, short, mode, late=swapped and correlating)
        return direct(a, v, mode) if result is None else result

    return by_fft


def _for_signals(direct: Callable[..., Any], correlating: bool) -> Callable[..., Any]:
    def by_fft(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Any:
        result, pair = None, _operands(in1, in2, None, _FEWEST_TAPS)
        if pair and method in ("auto", "direct"):
            result = _by_mode(pair[0], _mirrored(pair[1]) if correlating else pair[1], mode)
        return direct(in1, in2, mode, method) if result is None else result

    return by_fft


def _for_images(
    direct: Callable[..., Any], correlating: bool, along_axis: bool = False
) -> Callable[..., Any]:
    def by_fft(input: Any, weights: Any, *args: Any, **options: Any) -> Any:
        image, taps, rest = np.asarray(input), np.asarray(weights), dict(options)
        mode, value, result = rest.pop("mode", "reflect"), rest.pop("cval", 0.0), None
        if along_axis and taps.ndim == 1 and -image.ndim <= rest.get("axis", -1) < image.ndim:
            taps = np.moveaxis(taps.reshape(-1, *[1] * (image.ndim - 1)), 0, rest.pop("axis", -1))
        usual = not args and not rest and mode in tuple(_IMAGE_PADDING) and image.dtype.kind == "f"
        pair = _operands(image, taps, None, _FEWEST_TAPS) if usual and taps.dtype.kind != "c" else None
        # scipy compares weights with an absolute tolerance, and in several dimensions drops those below it.
        if pair and np.less_equal(taps.shape, image.shape).all() and abs(taps).max() > _SMALLEST_TRUSTED:
            taps = taps if along_axis else np.where(abs(taps) <= _EPSILON, 0, taps)
            widths = [(size // 2, (size - 1) // 2)[:: 1 if correlating else -1] for size in taps.shape]
            padded = _padded(image.astype(float, copy=False), widths, _IMAGE_PADDING[mode], value)
            result = _cast(_by_mode(padded, np.flip(taps) if correlating else taps, "valid"), image.dtype)
        return direct(input, weights, *args, **options) if result is None else result

    return by_fft


def fft_lfilter(b: Any, a: Any, x: Any, *args: Any, **options: Any) -> Any:
    """`scipy.signal.lfilter`, by FFT for a filter with no feedback."""
    pair = _operands(x, b, 1, _FEWEST_BLAS_TAPS) if np.size(a) == 1 and not args and not options else None
    if pair and np.result_type(*pair, np.asarray(a)).char == "d" and (gain := np.ravel(a)[0]):
        result = _window(pair[0], pair[1] / gain, [0], pair[0].shape)
        if result is not None:
            return result
    return scipy.signal.lfilter(b, a, x, *args, **options)


fft_convolve2d = _for_planes(scipy.signal.convolve2d, correlating=False)
fft_correlate2d = _for_planes(scipy.signal.correlate2d, correlating=True)
fft_convolve = _for_vectors(np.convolve, correlating=False)
fft_correlate = _for_vectors(np.correlate, correlating=True)
fft_convolve_signals = _for_signals(scipy.signal.convolve, correlating=False)
fft_correlate_signals = _for_signals(scipy.signal.correlate, correlating=True)
fft_convolve_image = _for_images(scipy.ndimage.convolve, correlating=False)
fft_correlate_image = _for_images(scipy.ndimage.correlate, correlating=True)
fft_convolve_axis = _for_images(scipy.ndimage.convolve1d, correlating=False, along_axis=True)
fft_correlate_axis = _for_images(scipy.ndimage.correlate1d, correlating=True, along_axis=True)
