"""Each stand-in gives what the call that it replaces gives, on its fast path and off it."""

import itertools
import sys
from unittest import mock

import numpy as np
import pytest
import scipy.fft
import scipy.integrate
import scipy.linalg
import scipy.optimize
import scipy.spatial
import scipy.stats
from scipy import ndimage, signal

from numsearch.seeds.speedup import convolution, eigen, fourier, hulls, matrices, scans, splines
from numsearch.seeds.speedup.long_convolution import convolve_long, tight_fftconvolve
from tests.rewrites.sameness import assert_same

MODES = ("full", "same", "valid")


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def agree(fast, slow, *args, within=1e-12, **options):
    assert_same(fast(*args, **options), slow(*args, **options), within)


def by_kernel(fast, slow, *args, **options):
    """They agree, and the answer is the kernel's own: the slow function is not called for it."""
    called = set()
    fast(*args, **options)  # Compiling under a profiler is slow.
    sys.setprofile(lambda frame, *_: called.add((frame.f_globals.get("__name__", ""), frame.f_code.co_name)))
    try:
        got = fast(*args, **options)
    finally:
        sys.setprofile(None)
    assert not any(module.startswith(("numpy", "scipy")) and name == slow.__name__ for module, name in called)
    assert_same(got, slow(*args, **options), 1e-12)


@pytest.mark.parametrize("slow", [np.convolve, signal.fftconvolve, ndimage.convolve])
def test_a_kernel_that_is_switched_off_is_noticed(slow):
    with pytest.raises(AssertionError):
        by_kernel(slow, slow, np.ones(3), np.ones(3))


@pytest.mark.slow
@pytest.mark.parametrize("lengths", [(1, 1), (300, 213), (700, 1500), (5000, 4001), (9000, 40)])
def test_every_window_of_a_long_convolution(rng, lengths):
    x, y = (rng.normal(size=length) for length in lengths)
    full = np.convolve(x, y)
    for start, count in [(0, len(full)), (len(full) // 3, len(full) // 2 + 1)]:
        assert_same(convolve_long(x, y, start, count), full[start : start + count], 1e-13)
    for mode in MODES:
        (by_kernel if len(x) > 1 else agree)(tight_fftconvolve, signal.fftconvolve, x, y, mode)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "lengths", [(500, 200), (501, 200), (500, 201), (200, 501), (201, 500), (200, 500), (400, 400)]
)
def test_vectors(rng, mode, lengths):
    reals = [rng.normal(size=length) for length in lengths]
    for a, v in (reals, [reals[0], reals[1] * (1 + 2j)], [(9 * each).astype(int) for each in reals]):
        by_kernel(convolution.fft_convolve, np.convolve, a, v, mode)
        by_kernel(convolution.fft_correlate, np.correlate, a, v, mode)
        by_kernel(convolution.fft_convolve_signals, signal.convolve, a, v, mode, method="direct")
        by_kernel(convolution.fft_correlate_signals, signal.correlate, a, v, mode, method="direct")
    by_kernel(convolution.fft_lfilter, signal.lfilter, reals[0], [2.0], reals[1])


@pytest.mark.parametrize(("mode", "boundary"), list(itertools.product(MODES, ("fill", "wrap", "symm"))))
def test_planes(rng, mode, boundary):
    image, small = rng.normal(size=(40, 37)), rng.normal(size=(6, 9))
    for a, b in [
        (image, small),
        (small, image),
        (image, small.T * 1j),
        ((image * 5).astype(int), (small * 3).astype(int)),
    ]:
        for fill in (0, 2):
            agree(convolution.fft_convolve2d, signal.convolve2d, a, b, mode, boundary, fill)
            agree(convolution.fft_correlate2d, signal.correlate2d, a, b, mode, boundary, fill)


@pytest.mark.parametrize("mode", ["reflect", "constant", "nearest", "mirror", "wrap"])
def test_images(rng, mode):
    image, weights = rng.normal(size=(50, 47)), rng.normal(size=(6, 7))
    by_kernel(convolution.fft_convolve_image, ndimage.convolve, image, weights, mode=mode, cval=1.5)
    by_kernel(convolution.fft_correlate_image, ndimage.correlate, image, weights, mode=mode)
    by_kernel(convolution.fft_convolve_axis, ndimage.convolve1d, image, weights.ravel(), axis=0, mode=mode)
    by_kernel(convolution.fft_correlate_axis, ndimage.correlate1d, image, weights.ravel(), mode=mode)


def test_each_entry_of_a_convolution_is_right_by_its_own_size(rng):
    geometric, noise = 0.05 * 0.95 ** np.arange(2000), rng.normal(size=3000)
    fading = np.r_[noise, 1e-14 * noise[:250]]
    for pair in (
        (geometric, geometric),
        (fading, noise[:200]),
        (noise[:200] * 1j, fading),
        (0 * noise, noise),
    ):
        np.testing.assert_allclose(convolution.fft_convolve(*pair), np.convolve(*pair), rtol=1e-9, atol=0)
    by_kernel(convolution.fft_convolve_signals, signal.convolve, fading, noise[:200])
    by_kernel(convolution.fft_correlate2d, signal.correlate2d, *noise.reshape(2, 30, 50), "same", "wrap")
    stars, psf = np.zeros((90, 90)), np.exp(-0.5 * np.add.outer(*[np.arange(-7, 8) ** 2] * 2))
    stars[20, 30] = 1.5
    np.testing.assert_allclose(
        convolution.fft_convolve2d(stars, psf), signal.convolve2d(stars, psf), rtol=1e-9
    )
    by_kernel(convolution.fft_convolve2d, signal.convolve2d, stars, psf)
    np.testing.assert_allclose(
        convolution.fft_convolve_image(stars, psf), ndimage.convolve(stars, psf), rtol=1e-9
    )
    agree(convolution.fft_convolve, np.convolve, noise.round(), noise[:200].round(), within=0)


def test_gaps_stay_local_and_large_integers_exact(rng):
    x, kernel = rng.normal(size=2000), rng.normal(size=200)
    x[700] = np.nan
    agree(convolution.fft_convolve, np.convolve, x, kernel)
    agree(convolution.fft_convolve, np.convolve, *rng.integers(2**26, size=(2, 400)), within=0)
    agree(convolution.fft_convolve, np.convolve, *rng.integers(200, size=(2, 400), dtype=np.uint8), within=0)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(64, 64), (66, 70), (93, 97), (101, 80), (4, 50), (8, 8, 8)])
def test_fourier(rng, shape):
    x = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    check = by_kernel if 60 < shape[0] < 100 else agree
    check(fourier.packed_fftn, scipy.fft.fftn, x)
    check(fourier.packed_ifft2, scipy.fft.ifft2, x.T)
    assert_same(fourier.packed_fftn(x.copy(), overwrite_x=True), scipy.fft.fftn(x))


@pytest.mark.slow
def test_splines(rng):
    image, matrix = rng.random((45, 70)), np.array([[0.9, 0.3, -4.0], [-0.2, 1.1, 3.0]])
    affine = (splines.spline_affine_transform, ndimage.affine_transform)
    by_kernel(*affine, image, matrix)
    by_kernel(*affine, image, matrix[:, :2], 2, (50, 50), cval=3)
    agree(*affine, image, matrix, order=1)
    for angle in (90, 33.3, 180):
        by_kernel(splines.spline_rotate, ndimage.rotate, image, angle)
        by_kernel(splines.spline_rotate, ndimage.rotate, image, angle, reshape=False)
    image[5:] = image[:, 5:] = 0
    far = splines.spline_shift(image, 0.3)
    np.testing.assert_allclose(far[:, -3:], ndimage.shift(image, 0.3)[:, -3:], rtol=1e-8)
    for amount in ((1.5, -2), 3, 0.0):
        by_kernel(splines.spline_shift, ndimage.shift, image, amount)
    for factor in (1.7, (0.5, 2), 1):
        by_kernel(splines.spline_zoom, ndimage.zoom, image, factor)


@pytest.mark.parametrize("shape", [(2,), (3,), (10,), (11,), (3, 4, 8)])
def test_simpson(rng, shape):
    by_kernel(scans.scanned_cumulative_simpson, scipy.integrate.cumulative_simpson, rng.random((*shape, 5)))
    for options in ({}, {"dx": 0.3, "initial": 2}, {"axis": 0}):
        agree(
            scans.scanned_cumulative_simpson, scipy.integrate.cumulative_simpson, rng.random(shape), **options
        )


def test_wasserstein(rng):
    u, v = rng.integers(9, size=30), rng.normal(4, size=21)
    by_kernel(scans.scanned_wasserstein_distance, scipy.stats.wasserstein_distance, u, v)
    by_kernel(
        scans.scanned_wasserstein_distance, scipy.stats.wasserstein_distance, u, v, rng.random(30), v * v
    )
    with pytest.raises(ValueError, match="non-negative"):
        scans.scanned_wasserstein_distance(u, v, -u)


def test_lsim(rng):
    t = np.linspace(0, 5, 60)
    by_kernel(scans.scanned_lsim, signal.lsim, ([1.0, 2.0, 0.5], [1.0, 0.7, 3.0]), np.sin(t), t)
    system = signal.StateSpace(-np.eye(3) + 0.1, rng.random((3, 2)), rng.random((2, 3)), rng.random((2, 2)))
    agree(scans.scanned_lsim, signal.lsim, system, rng.random((60, 2)), t, [1, 2, 3], False)
    agree(scans.scanned_lsim, signal.lsim, system, None, t + 1, [1, 2, 3])


def test_hulls(rng):
    for _ in range(20):
        angles = rng.uniform(0, 7, 3000)
        for points in (
            rng.normal(size=(3000, 2)),
            rng.integers(40, size=(3000, 2)) * 0.1,
            rng.normal(size=(3000, 2)).round(1),
            np.c_[np.cos(angles), np.sin(angles)],
            rng.dirichlet([1, 1, 1], 3000)[:, :2] + 1e4,
        ):
            got, expected = hulls.hull_outline(points), scipy.spatial.ConvexHull(points)
            assert_same(got._asdict(), {name: getattr(expected, name) for name in got._fields})


def test_qhull_is_spared_the_inner_points(rng):
    with mock.patch("scipy.spatial.ConvexHull", wraps=scipy.spatial.ConvexHull) as qhull:
        hulls.hull_outline(rng.normal(size=(3000, 2)))
    assert len(qhull.call_args.args[0]) < 100


def assert_eigenpairs(pairs, a, b=None):
    values, vectors = pairs
    assert_same(a @ vectors + 0j, (vectors if b is None else b @ vectors) * values + 0j)
    assert_same(np.linalg.norm(vectors, axis=0), np.ones(len(a)))
    distances = abs(values[:, None] - scipy.linalg.eigvals(a, b))
    assert distances[scipy.optimize.linear_sum_assignment(distances)].max() < 1e-10 * abs(values).max()


def test_symmetry_is_checked(rng):
    a = rng.normal(size=(9, 9))
    for matrix in (a + a.T, a + a.T + 1e-7 * a, a + a.T + 1j * (a - a.T)):
        for fast, slow in (
            (eigen.symmetric_eig, np.linalg.eig),
            (eigen.symmetric_scipy_eig, scipy.linalg.eig),
        ):
            assert_eigenpairs(fast(matrix), matrix)
            assert [each.dtype for each in fast(matrix)] == [each.dtype for each in slow(matrix)]
    by_kernel(eigen.symmetric_eigvals, np.linalg.eigvals, np.diag([1.0, 2.0]))


def test_a_pencil_is_reduced_only_when_that_is_safe(rng):
    a, b = rng.normal(size=(2, 9, 9))
    assert_eigenpairs(eigen.reduced_eig(a, b), a, b)
    eigen._reduced(general := mock.Mock())(a, b)
    assert_same(general.call_args.args, (np.linalg.solve(b, a),))
    b[0] = b[1] + 1e-9
    agree(eigen.reduced_eigvals, scipy.linalg.eigvals, a, b, within=0)


def test_every_short_chain_of_factors(rng):
    a, d, v = rng.normal(size=(5, 5)) + 4 * np.eye(5), rng.uniform(1, 2, 5), rng.normal(size=5)
    z = a + 1j * a.T**2
    factors = [
        (a, a),
        (matrices.lazy_inverse(a), np.linalg.inv(a)),
        (matrices.lazy_inverse(z).T, np.linalg.inv(z).T),
        (matrices.lazy_diagonal(d), np.diag(d)),
        (matrices.lazy_product(a, matrices.lazy_diagonal(d)).T, (a * d).T),
    ]
    assert not any(isinstance(lazy, np.ndarray) for lazy, _ in factors[1:])
    for chain in itertools.product(factors, repeat=3):
        lazy, (x, y, w) = zip(*chain, strict=True)
        assert_same(matrices.product(*lazy), x @ y @ w)
        assert_same(matrices.product(v, *lazy, v), v @ x @ y @ w @ v)
        assert_same(matrices.product(lazy[0], v, *lazy[1:]), x @ v @ y @ w)
        assert_same(matrices.diagonal_of(matrices.lazy_product(*lazy)), np.diag(x @ y @ w))


def test_other_operands_are_multiplied_as_written(rng):
    stack, whole = rng.normal(size=(2, 3, 3)), np.arange(9).reshape(3, 3)
    assert_same(matrices.product(stack, stack, 2.0, by=matrices.dot), stack.dot(stack).dot(2.0))
    assert_same(
        matrices.product(whole, matrices.lazy_diagonal(whole[0]), whole), whole @ np.diag(whole[0]) @ whole
    )
    with pytest.raises(np.linalg.LinAlgError):
        matrices.product(matrices.lazy_inverse(np.ones((2, 2))), np.ones(2))


def test_gaps_spread_through_products_as_written(rng):
    a, d = rng.normal(size=(4, 4)), np.ones(4)
    a[1, 2] = np.nan
    assert_same(matrices.product(matrices.lazy_diagonal(d), a), np.diag(d) @ a)
    with pytest.raises(ValueError, match="infs or NaNs"):
        matrices.lazy_inverse(a, scipy.linalg.inv)


@pytest.mark.parametrize("solve", [np.linalg.solve, scipy.linalg.solve])
def test_a_repeated_solver_takes_what_the_original_takes(rng, solve):
    a = rng.normal(size=(4, 4))
    for matrix in (a, a.astype(np.float32), a.tolist(), a + 1j):
        solved = matrices.repeated_solver(solve, lambda matrix=matrix: matrix)
        for right in (a[0], a, [1, 2, 3, 4], 1j * a[:, :2]):
            assert_same(solved(right), solve(matrix, right))
    by_kernel(lambda _, right: matrices.repeated_solver(solve, lambda: a)(right), solve, a, a[0])


def test_singular_vectors_are_spared(rng):
    assert matrices.sparing_svd(np.linalg.svd, rng.normal(size=(9, 2)), left=2, right=None).U.shape == (9, 2)
