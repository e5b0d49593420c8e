"""The derivative of each function of one argument, and a series where that divides by zero."""

from collections.abc import Callable, Mapping

from numsearch.scorers.accuracy.expression import Expression, call, number

_ONE, _PI = number(1), Expression("pi")
_PEAK = number(2) / call("sqrt", _PI)
SLOPES: Mapping[str, Callable[[Expression, Expression], Expression]] = {
    "exp": lambda u, f: f,
    "expm1": lambda u, f: call("exp", u),
    "log": lambda u, f: _ONE / u,
    "log1p": lambda u, f: _ONE / (u + 1),
    "sin": lambda u, f: call("cos", u),
    "cos": lambda u, f: -call("sin", u),
    "tan": lambda u, f: f * f + 1,
    "sinh": lambda u, f: call("cosh", u),
    "cosh": lambda u, f: f * call("tanh", u),
    "tanh": lambda u, f: _ONE / call("cosh", u) ** 2,
    "arcsin": lambda u, f: _ONE / call("sqrt", (_ONE - u) * (u + 1)),
    "arccos": lambda u, f: -_ONE / call("sqrt", (_ONE - u) * (u + 1)),
    "arctan": lambda u, f: _ONE / (u * u + 1),
    "arcsinh": lambda u, f: _ONE / call("hypot", u, 1),
    "arccosh": lambda u, f: _ONE / call("sqrt", (u - 1) * (u + 1)),
    "arctanh": lambda u, f: _ONE / ((_ONE - u) * (u + 1)),
    "expit": lambda u, f: f * call("expit", -u),
    "erf": lambda u, f: _PEAK * call("exp", -(u * u)),
    "erfc": lambda u, f: -(_PEAK * call("exp", -(u * u))),
    "erfcx": lambda u, f: u * f * 2 - _PEAK,
    "erfinv": lambda u, f: call("exp", f * f) / _PEAK,
    "erfcinv": lambda u, f: -call("exp", f * f) / _PEAK,
    "log_ndtr": lambda u, f: call("exp", -(u * u) / 2 - f) / call("sqrt", _PI * 2),
    "gamma": lambda u, f: f * call("digamma", u),
    "gammaln": lambda u, f: call("digamma", u),
    "digamma": lambda u, f: call("zeta", 2, u),
    "exp1": lambda u, f: -call("exp", -u) / u,
    "expi": lambda u, f: call("exp", u) / u,
    # DLMF 10.6.2 and 10.29.2.
    "i0": lambda u, f: call("i1", u),
    "i1": lambda u, f: call("i0", u) - f / u,
    "j0": lambda u, f: -call("j1", u),
    "j1": lambda u, f: call("j0", u) - f / u,
    "k0": lambda u, f: -call("k1", u),
    "k1": lambda u, f: -call("k0", u) - f / u,
}
"""From the argument and the function's value there."""
BESSEL = ("i0", "i1", "j0", "j1")


def bessel_series(name: str, u: Expression, order: int) -> Expression:
    """About 0, through u**order at least (DLMF 10.2.2 and 10.25.2)."""
    nu, square, total = int(name[1]), u * u / (4 if name[0] == "i" else -4), _ONE
    for k in range(order // 2, 0, -1):
        total = total * square / (k * (k + nu)) + 1
    return total * u / 2 if nu else total
