"""Each special-purpose kernel beside the call that it replaces: `python -m benchmarks.kernels [NAME ...]`.

Sizes, shapes and kinds of data are drawn over the range that users bring. A draw that the kernel hands on to
scipy counts too. The ratios are of processor time, on one thread.
"""

import statistics
import sys
import timeit
from time import process_time

import numpy as np
import scipy.fft
from scipy import integrate, ndimage, signal, spatial, stats
from threadpoolctl import threadpool_limits

from numsearch.seeds.speedup import fourier, hulls, long_convolution, scans, splines

_DRAWS = 16


def _size(rng, least, most):
    """Even in its logarithm; half of the time, a power of two."""
    exponent = rng.uniform(np.log2(least), np.log2(most))
    return int(2 ** (round(exponent) if rng.random() < 0.5 else exponent))


def _image(rng):
    return rng.random((_size(rng, 40, 1000), _size(rng, 40, 1000)))


def _cloud(rng):
    count = _size(rng, 500, 200_000)
    angles = rng.uniform(0, 2 * np.pi, count)
    ring = np.c_[np.cos(angles), np.sin(angles)] * rng.normal(1, 0.05, (count, 1))
    return [rng.random((count, 2)), rng.normal(size=(count, 2)) @ rng.normal(size=(2, 2)), ring][count % 3]


def _response(rng):
    count, poles = _size(rng, 100, 10_000), -rng.uniform(0.1, 3, rng.integers(1, 7))
    return ([1.0], np.poly(poles)), rng.normal(size=count), np.linspace(0, 20, count)


def _signals(rng, most):
    return rng.normal(size=_size(rng, 1000, most)), rng.normal(size=_size(rng, 100, most))


KERNELS = {
    "complex fft2": (fourier.packed_fft2, scipy.fft.fft2, lambda rng: (_image(rng) * (1 + 1j),)),
    "fftconvolve": (
        long_convolution.tight_fftconvolve,
        signal.fftconvolve,
        lambda rng: _signals(rng, 500_000),
    ),
    "rotate": (splines.spline_rotate, ndimage.rotate, lambda rng: (_image(rng), rng.uniform(0, 360))),
    "zoom": (splines.spline_zoom, ndimage.zoom, lambda rng: (_image(rng), rng.uniform(0.3, 2))),
    "ConvexHull": (hulls.hull_outline, spatial.ConvexHull, lambda rng: (_cloud(rng),)),
    "lsim": (scans.scanned_lsim, signal.lsim, _response),
    "cumulative_simpson": (
        scans.scanned_cumulative_simpson,
        integrate.cumulative_simpson,
        lambda rng: (rng.random((_size(rng, 1, 20), _size(rng, 50, 50_000))),),
    ),
    "wasserstein_distance": (
        scans.scanned_wasserstein_distance,
        stats.wasserstein_distance,
        lambda rng: _signals(rng, 100_000),
    ),
}


def _seconds(function, arguments):
    return min(timeit.repeat(lambda: function(*arguments), timer=process_time, number=1, repeat=3))


def main(chosen):
    print("| Call | Geometric mean | Least | Most |\n|---|---|---|---|")
    for name, (fast, slow, draw) in KERNELS.items():
        if not chosen or name in chosen:
            rng = np.random.default_rng(0)
            draws = (draw(rng) for _ in range(_DRAWS))
            ratios = [_seconds(slow, arguments) / _seconds(fast, arguments) for arguments in draws]
            figures = (statistics.geometric_mean(ratios), min(ratios), max(ratios))
            print(f"| {name} | {' | '.join(f'{figure:.2f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1:])
