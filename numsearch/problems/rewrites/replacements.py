"""Slow library calls, and what can stand in for each with the same arguments."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site, uses_of
from numsearch.problems.rewrites.order import ANY_ORDER, ignores_order
from numsearch.programs.code import Code, argument

_FFT = "by FFT"
_SYMMETRIC = "by the symmetric solver, when the matrix is symmetric"
_REDUCED = "as an ordinary eigenproblem, when the second matrix is well conditioned"
_SPLINE = "by a compiled cubic spline"
_PACKED = "with several rows or columns at once, by vector instructions"
_ONE_PASS = "in one compiled pass"


@dataclass(frozen=True)
class _Replacement:
    slow: str
    fast: str
    """`MODULE.NAME` in the speed-up library. It makes the slow call itself for input that it cannot take."""
    how: str
    promise: float
    assumes: str = ""
    suits: Callable[[Code, ast.Call], bool] = lambda program, call: True


def _has_one_argument(program: Code, call: ast.Call) -> bool:
    return len(call.args) + len(call.keywords) == 1


def _has_two_matrices(program: Code, call: ast.Call) -> bool:
    return argument(call, 1, "b") is not None


def _uses_outline(program: Code, call: ast.Call) -> bool:
    """Whether a hull is asked for nothing that `hulls.Outline` lacks."""
    known = ("points", "vertices", "simplices", "equations", "area", "volume")
    return all(getattr(program.parent(use), "attr", "") in known for use in uses_of(program, call))


_REPLACEMENTS = (
    _Replacement("scipy.signal.convolve2d", "convolution.fft_convolve2d", _FFT, 50),
    _Replacement("scipy.signal.correlate2d", "convolution.fft_correlate2d", _FFT, 50),
    _Replacement("numpy.convolve", "convolution.fft_convolve", _FFT, 20),
    _Replacement("numpy.correlate", "convolution.fft_correlate", _FFT, 20),
    _Replacement("scipy.signal.convolve", "convolution.fft_convolve_signals", _FFT, 10),
    _Replacement("scipy.signal.correlate", "convolution.fft_correlate_signals", _FFT, 10),
    _Replacement("scipy.signal.lfilter", "convolution.fft_lfilter", _FFT, 2),
    _Replacement("scipy.ndimage.convolve", "convolution.fft_convolve_image", _FFT, 10),
    _Replacement("scipy.ndimage.correlate", "convolution.fft_correlate_image", _FFT, 10),
    _Replacement("scipy.ndimage.convolve1d", "convolution.fft_convolve_axis", _FFT, 5),
    _Replacement("scipy.ndimage.correlate1d", "convolution.fft_correlate_axis", _FFT, 5),
    _Replacement(
        "scipy.signal.fftconvolve", "long_convolution.tight_fftconvolve", "by a tighter transform", 5
    ),
    *(
        _Replacement(f"{module}.{name}", f"fourier.packed_{name}", _PACKED, 2.5, "", _has_one_argument)
        for module in ("numpy.fft", "scipy.fft", "scipy.fftpack")
        for name in ("fft2", "ifft2", "fftn", "ifftn")
    ),
    *(
        _Replacement(f"scipy.ndimage.{name}", f"splines.spline_{name}", _SPLINE, 5)
        for name in ("affine_transform", "rotate", "shift", "zoom")
    ),
    *(
        _Replacement(
            f"{module}.linalg.{name}", f"eigen.{prefix}_{name}", _SYMMETRIC, 3, ANY_ORDER, _has_one_argument
        )
        for module, prefix in (("numpy", "symmetric"), ("scipy", "symmetric_scipy"))
        for name in ("eig", "eigvals")
    ),
    *(
        _Replacement(
            f"scipy.linalg.{name}", f"eigen.reduced_{name}", _REDUCED, promise, ANY_ORDER, _has_two_matrices
        )
        for name, promise in (("eig", 1.8), ("eigvals", 3))
    ),
    _Replacement("scipy.integrate.cumulative_simpson", "scans.scanned_cumulative_simpson", _ONE_PASS, 10),
    _Replacement("scipy.stats.wasserstein_distance", "scans.scanned_wasserstein_distance", _ONE_PASS, 3),
    _Replacement("scipy.signal.lsim", "scans.scanned_lsim", _ONE_PASS, 20),
    _Replacement(
        "scipy.spatial.ConvexHull",
        "hulls.hull_outline",
        "after discarding inner points",
        8,
        "",
        _uses_outline,
    ),
)


def rewrites(program: Code) -> Iterator[Rewrite]:
    """For each entry: all of its calls at once and, in case one of them is at fault, each alone."""
    for entry in _REPLACEMENTS:
        calls = [call for call in program.calls(entry.slow) if entry.suits(program, call)]
        if calls:
            where = " and ".join(dict.fromkeys(map(program.place, calls)))
            yield _replaced(program, entry, calls, "everywhere", f"`{entry.slow}` in {where}", entry.promise)
        for call in calls if len(calls) > 1 else ():
            share = 1 + (entry.promise - 1) / (4 * len(calls))
            yield _replaced(
                program,
                entry,
                [call],
                site(program, call),
                f"{program.summary(call)} in {program.place(call)}",
                share,
            )


def _replaced(
    program: Code, entry: _Replacement, calls: list[ast.Call], key: str, what: str, promise: float
) -> Rewrite:
    edit = Rewriting(program)
    for call in calls:
        edit.replace(call.func, edit.library(entry.fast))
    proven = entry.slow.endswith("eigvals") and all(ignores_order(program, call) for call in calls)
    assumes = "" if proven else entry.assumes
    return edit.done(f"{entry.slow} {entry.fast} {key}", f"{what} is done {entry.how}", promise, assumes)
