"""Single precision for transforms and products, which passes only under a loose tolerance."""

import ast
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.programs.code import Code

_TRANSFORMS = (
    "fft",
    "ifft",
    "fft2",
    "ifft2",
    "fftn",
    "ifftn",
    "rfft",
    "rfft2",
    "rfftn",
    "dct",
    "dctn",
    "dst",
    "dstn",
)
# By function, how many of its first arguments are data.
_OPERANDS = {
    **{
        f"{module}.{name}": 1
        for module in ("numpy.fft", "scipy.fft", "scipy.fftpack")
        for name in _TRANSFORMS
    },
    **dict.fromkeys(("numpy.dot", "numpy.matmul", "numpy.outer", "scipy.signal.fftconvolve"), 2),
    "numsearch.seeds.speedup.convolution.fft_convolve2d": 2,
}
_ASSUMES = "seven digits, relative to the largest entry, are enough, and the numbers lie within 1e-38 to 1e38"


def rewrites(program: Code) -> Iterator[Rewrite]:
    for call in program.calls(*_OPERANDS):
        operands = call.args[: _OPERANDS[program.meaning(call.func)]]
        if not operands or any(
            isinstance(each, ast.Starred)
            or program.is_call(each, "numsearch.seeds.speedup.precision.in_single")
            for each in operands
        ):
            continue
        for widened in (False, True):
            edit = Rewriting(program)
            for node, name in [*((each, "in_single") for each in operands), *[(call, "in_double")] * widened]:
                start, end = program.span(node)
                edit.splice(start, start, f"{edit.library(f'precision.{name}')}(").splice(end, end, ")")
            result = "" if widened else ", and its result stays so"
            change = f"{program.summary(call)} is done in single precision{result}"
            yield edit.done(f"{site(program, call)} {widened}", change, 1.1 if widened else 1.3, _ASSUMES)
