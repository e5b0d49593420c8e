"""Other options and methods for a program's calls of numpy and scipy, read from their own documentation."""

import ast
import functools
import inspect
import pkgutil
import re
from collections.abc import Iterator, Mapping
from typing import Any

from numsearch.problems.own.constants import mark_over
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit

# Where the docstring does not list the choices in braces, or lists some that need a derivative.
_CHOICES: Mapping[str, Mapping[str, tuple[Any, ...]]] = {
    "scipy.integrate.solve_ivp": {
        "method": ("RK45", "RK23", "DOP853", "Radau", "BDF", "LSODA"),
        "rtol": (1e-4, 1e-6, 1e-9),
        "atol": (1e-8, 1e-10, 1e-12),
    },
    "scipy.integrate.odeint": {"rtol": (1e-5, 1e-10, 1e-12), "atol": (1e-5, 1e-10, 1e-12)},
    "scipy.interpolate.interp1d": {"kind": ("linear", "nearest", "quadratic", "cubic")},
    "scipy.interpolate.CubicSpline": {"bc_type": ("not-a-knot", "natural", "clamped")},
    "scipy.interpolate.RBFInterpolator": {"kernel": ("linear", "thin_plate_spline", "cubic", "quintic")},
    "scipy.interpolate.RegularGridInterpolator": {"method": ("linear", "cubic", "quintic", "pchip")},
    "scipy.optimize.minimize": {
        "method": ("Nelder-Mead", "Powell", "CG", "BFGS", "L-BFGS-B", "TNC", "COBYQA", "SLSQP"),
        "tol": (1e-4, 1e-8, 1e-12),
    },
    "scipy.optimize.minimize_scalar": {"method": ("brent", "bounded", "golden")},
    "scipy.optimize.root": {"method": ("hybr", "lm", "broyden1", "krylov", "df-sane"), "tol": (1e-6, 1e-12)},
    "scipy.optimize.root_scalar": {"method": ("brentq", "brenth", "ridder", "toms748", "secant")},
    "scipy.optimize.least_squares": {"loss": ("linear", "soft_l1", "huber", "cauchy")},
    "scipy.linalg.lstsq": {"lapack_driver": ("gelsd", "gelsy", "gelss")},
}
# Functions that take the same leading arguments, and give the same kind of result.
_KIN = (
    ("numpy.trapezoid", "scipy.integrate.trapezoid", "scipy.integrate.simpson"),
    ("numpy.mean", "numpy.median"),
    tuple(f"scipy.optimize.{name}" for name in ("bisect", "brentq", "brenth", "ridder", "toms748")),
    tuple(
        f"scipy.interpolate.{name}"
        for name in (
            "interp1d",
            "CubicSpline",
            "PchipInterpolator",
            "Akima1DInterpolator",
            "make_interp_spline",
        )
    ),
    tuple(f"scipy.sparse.linalg.{name}" for name in ("cg", "bicgstab", "gmres", "lgmres", "minres")),
)
_LISTED = re.compile(r"^\s*(\w+) ?: .*?\{([^}]*)\}", re.MULTILINE)
_TOLERANCE = re.compile(r"\w*tol|eps(abs|rel)")
_EFFORT = re.compile(r"limit|max_?iter|maxfev|n|order|k|edge_order")
# These change a result's layout or meaning rather than its quality.
_NOT_METHODS = ("order", "casting", "nan_policy", "indexing", "side", "output", "sparse_format")


def call_changes(program: Code) -> Iterator[tuple[str, str]]:
    """Each program that differs in one call, with what changed. A numeric option needs a `# tune` mark."""
    for call in program.all(ast.Call):
        meaning = program.meaning(call.func)
        if meaning.partition(".")[0] not in ("numpy", "scipy") or not _is_editable(program, call):
            continue
        short = meaning.rpartition(".")[2]
        for name, value in _options(meaning, len(call.args)) if call.args or call.keywords else ():
            if edit := _with_option(program, call, name, value):
                yield edit.source(), f"call {short} with {name}={value!r}"
        for other in (other for kin in _KIN if meaning in kin for other in kin if other != meaning):
            edit = Edit(program)
            yield (
                edit.replace(call.func, edit.imported(other)).source(),
                f"replace {short} by {other}",
            )
        if meaning == "numpy.interp" and len(call.args) == 3 and not call.keywords:
            at, x, y = map(program.text, call.args)
            for spline in ("CubicSpline", "PchipInterpolator"):
                edit = Edit(program)
                edit.replace(call, f"{edit.imported(f'scipy.interpolate.{spline}')}({x}, {y})({at})[()]")
                yield edit.source(), f"replace interp by scipy.interpolate.{spline}"


def _is_editable(program: Code, call: ast.Call) -> bool:
    """No keyword can be put after a bare generator, or with its quotes inside an f-string."""
    quoted = any(isinstance(outer, ast.JoinedStr) for outer in program.ancestors(call))
    unusual = any(isinstance(argument, ast.GeneratorExp | ast.Starred) for argument in call.args)
    return not (quoted or unusual or mark_over(program, call) == "fixed")


def _with_option(program: Code, call: ast.Call, name: str, value: Any) -> Edit | None:
    given = next((keyword.value for keyword in call.keywords if keyword.arg == name), None)
    mark = mark_over(program, given or call)
    if mark or (mark is None and not isinstance(value, str)):
        return None
    if given is None:
        return Edit(program).add_keywords(call, f"{name}={value!r}")
    if isinstance(given, ast.Constant) and given.value != value:
        return Edit(program).replace(given, repr(value))
    return None


@functools.cache
def _options(meaning: str, positional: int) -> tuple[tuple[str, Any], ...]:
    """The values worth trying for each option that the call does not pass by position."""
    try:
        # Importing a private module, such as a `__main__`, could run anything.
        function = None if "._" in meaning else pkgutil.resolve_name(meaning)
        parameters = inspect.signature(function).parameters  # type: ignore[arg-type]
    except (ImportError, AttributeError, TypeError, ValueError):
        return ()
    choices: dict[str, tuple[Any, ...]] = {
        name: tuple(re.findall(r"""['"]([^'"]+)['"]""", listed))
        for name, listed in _LISTED.findall(function.__doc__ or "")
        if name in parameters and name not in _NOT_METHODS
    }
    for name, parameter in parameters.items():
        default = parameter.default
        if isinstance(default, float) and default > 0 and _TOLERANCE.fullmatch(name):
            choices[name] = tuple(float(f"{default * factor:.1g}") for factor in (1e-4, 1e-2, 1e2))
        elif type(default) is int and default > 0 and _EFFORT.fullmatch(name):
            choices[name] = (default + 1, default + 2) if default < 5 else (default * 2, default * 10)
    choices |= _CHOICES.get(meaning, {})
    taken = list(parameters)[:positional]
    return tuple((name, value) for name, values in choices.items() if name not in taken for value in values)
