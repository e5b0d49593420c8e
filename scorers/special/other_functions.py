"""Reference values for the real functions that scipy.special shares with python-flint or mpmath.

Each entry gives scipy's arguments, the range that each has unless the user names another (`n=0..20` for whole
numbers), and the definition in ball arithmetic. The few that flint lacks come from mpmath, whose values at
two precisions must agree.
"""

import functools
from collections.abc import Callable
from typing import Any

import mpmath
from flint import acb, arb, ctx

from numsearch.scorers.proved import proved

# A pole or an exact zero never narrows, and each costs a climb to this precision.
_MOST_BITS = 2**12


def _struve(v: acb, x: acb, sign: int) -> acb:  # DLMF 11.2.1-2
    return (x / 2) ** (v + 1) * (sign * x * x / 4).hypgeom([1], [1.5, v + 1.5], regularized=True)


def _kelvin(x: acb, second_kind: bool, derivative: bool) -> acb:
    """ber + i bei, or ker + i kei (DLMF 10.61.1-2)."""
    turn = acb(0.25).exp_pi_i()
    if second_kind:
        return -turn * (x * turn).bessel_k(1) if derivative else (x * turn).bessel_k(0)
    return turn * (x * turn).bessel_i(1) if derivative else (x * turn).bessel_i(0)


def _beta(a: acb, b: acb) -> acb:
    return a.gamma() * b.gamma() * (a + b).rgamma()


def _normal(x: acb) -> acb:
    return (-x / arb(2).sqrt()).erfc() / 2


def _scaled_airy(x: acb) -> tuple[acb, ...]:
    ai, ai_slope, bi, bi_slope = x.airy()
    growth = (2 * x * x.sqrt() / 3).exp()
    return ai * growth, ai_slope * growth, bi / abs(growth), bi_slope / abs(growth)


def _positive(x: acb) -> acb:
    """For functions that scipy leaves undefined at other arguments."""
    return x if x.real > 0 else acb("nan")


def _from_mpmath(formula: Callable[..., Any]) -> Callable[..., tuple[acb, ...]]:
    @functools.lru_cache(maxsize=4)
    def balls(precision: int, *args: float) -> tuple[acb, ...]:
        runs = []
        for bits in (precision // 2 + 16, precision):
            with mpmath.workprec(bits):
                try:
                    runs.append(formula(*map(mpmath.mpf, args)))
                except (ValueError, ZeroDivisionError, mpmath.libmp.NoConvergence):
                    return (acb("nan"),) * 4
        digits = ctx.dps
        pairs = zip(*runs, strict=True)
        return tuple(
            acb(arb(mpmath.nstr(fine.real, digits), mpmath.nstr(abs(fine - rough), 3)))
            for rough, fine in pairs
        )

    return lambda *args: balls(ctx.prec, *(float(arg.real) for arg in args))


def _pbvv(v: Any, x: Any) -> tuple[Any, Any]:  # DLMF 12.8.5, with a = -v - 1/2
    value = mpmath.pcfv(-v - 0.5, x)
    return value, mpmath.pcfv(0.5 - v, x) - x * value / 2


def _pbwa(a: Any, x: Any) -> tuple[Any, Any]:
    return mpmath.pcfw(a, x), mpmath.diff(lambda t: mpmath.pcfw(a, t), x)


def _jacobi_elliptic(u: Any, m: Any) -> tuple[Any, ...]:
    """sn, cn, dn and the amplitude, which gains pi over each half period (DLMF 22.16.2)."""
    sn, cn, dn = (mpmath.ellipfun(kind, u, m=m).real for kind in ("sn", "cn", "dn"))
    turns = mpmath.nint(u / (2 * mpmath.ellipk(m))).real
    return sn, cn, dn, mpmath.atan(sn / cn) + turns * mpmath.pi


DEFINITIONS: dict[str, tuple[str, Callable[..., Any]]] = {
    "agm": ("a=0:100 b=0:100", lambda a, b: a.agm(b)),
    "airy": ("x=-50:50", lambda x: x.airy()),
    "airye": ("x=0:100", _scaled_airy),
    "bei": ("x=0:50", lambda x: _kelvin(x, False, False).imag),
    "beip": ("x=0:50", lambda x: _kelvin(x, False, True).imag),
    "ber": ("x=0:50", lambda x: _kelvin(x, False, False).real),
    "berp": ("x=0:50", lambda x: _kelvin(x, False, True).real),
    "beta": ("a=0:100 b=0:100", _beta),
    "betainc": (
        "a=0:100 b=0:100 x=0:1",
        lambda a, b, x: x.beta_lower(_positive(a), _positive(b), regularized=1),
    ),
    "betaincc": (
        "a=0:100 b=0:100 x=0:1",
        lambda a, b, x: (1 - x).beta_lower(_positive(b), _positive(a), regularized=1),
    ),
    "betaln": ("a=0:100 b=0:100", lambda a, b: abs(_beta(a, b)).log()),
    "binom": ("n=0:100 k=0:100", lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()),
    "cbrt": ("x=-100:100", lambda x: x.real.sgn() * abs(x).root(3) if x != 0 else x),
    "cosm1": ("x=-10:10", lambda x: -2 * (x / 2).sin() ** 2),
    "dawsn": ("x=-30:30", lambda x: arb.pi().sqrt() / 2 * (-x * x).exp() * x.erfi()),
    "digamma": ("x=-20:50", lambda x: x.digamma()),
    "ellipe": ("m=-10:1", lambda m: m.elliptic_e()),
    "ellipeinc": ("phi=0:3 m=0:1", acb.elliptic_e_inc),
    "ellipj": ("u=0:3 m=0:0.9", _from_mpmath(_jacobi_elliptic)),
    "ellipk": ("m=-10:1", lambda m: m.elliptic_k()),
    "ellipkinc": ("phi=0:3 m=0:1", acb.elliptic_f),
    "ellipkm1": ("p=0:10", lambda p: arb.pi() / 2 / p.sqrt().agm()),
    "elliprc": ("x=0:10 y=0:10", lambda x, y: acb.elliptic_rf(x, y, y)),
    "elliprd": ("x=0:10 y=0:10 z=0:10", acb.elliptic_rd),
    "elliprf": ("x=0:10 y=0:10 z=0:10", acb.elliptic_rf),
    "elliprg": ("x=0:10 y=0:10 z=0:10", acb.elliptic_rg),
    "elliprj": ("x=0:10 y=0:10 z=0:10 p=0:10", acb.elliptic_rj),
    "erf": ("x=-10:10", lambda x: x.erf()),
    "erfc": ("x=-10:25", lambda x: x.erfc()),
    "erfcinv": ("y=0:2", lambda y: y.real.erfcinv()),
    "erfcx": ("x=-20:100", lambda x: (x * x).exp() * x.erfc()),
    "erfi": ("x=-20:20", lambda x: x.erfi()),
    "erfinv": ("y=-1:1", lambda y: y.real.erfinv()),
    "eval_chebyt": ("n=0..100 x=-1:1", lambda n, x: x.chebyshev_t(n)),
    "eval_chebyu": ("n=0..100 x=-1:1", lambda n, x: x.chebyshev_u(n)),
    "eval_gegenbauer": ("n=0..100 alpha=0:10 x=-1:1", lambda n, alpha, x: x.gegenbauer_c(n, alpha)),
    "eval_genlaguerre": (
        "n=0..100 alpha=0:10 x=0:100",
        lambda n, a, x: x.laguerre_l(n, _positive(a + 1) - 1),
    ),
    "eval_hermite": ("n=0..100 x=-15:15", lambda n, x: x.hermite_h(n)),
    "eval_hermitenorm": ("n=0..100 x=-20:20", lambda n, x: (x / arb(2).sqrt()).hermite_h(n) / 2 ** (n / 2)),
    "eval_jacobi": ("n=0..100 alpha=0:10 beta=0:10 x=-1:1", lambda n, a, b, x: x.jacobi_p(n, a, b)),
    "eval_laguerre": ("n=0..100 x=0:100", lambda n, x: x.laguerre_l(n)),
    "eval_legendre": ("n=0..100 x=-1:1", lambda n, x: x.legendre_p(n)),
    "exp1": ("x=0:100", lambda x: x.expint(1)),
    "exp10": ("x=-100:100", lambda x: 10**x),
    "exp2": ("x=-100:100", lambda x: 2**x),
    "expi": ("x=-100:100", lambda x: x.real.ei()),
    "expit": ("x=-100:100", lambda x: 1 / (1 + (-x).exp())),
    "expm1": ("x=-50:50", lambda x: x.expm1()),
    "expn": ("n=0..20 x=0:50", lambda n, x: x.expint(n)),
    "exprel": ("x=-50:50", lambda x: x.hypgeom_1f1(1, 2)),
    "fresnel": ("x=-20:20", lambda x: (x.fresnel_s(), x.fresnel_c())),
    "gamma": ("x=-50:170", lambda x: x.gamma()),
    "gammainc": ("a=0:100 x=0:100", lambda a, x: x.gamma_lower(_positive(a), regularized=1)),
    "gammaincc": ("a=0:100 x=0:100", lambda a, x: x.gamma_upper(_positive(a), regularized=1)),
    "gammaln": ("x=-20:100", lambda x: x.lgamma().real),
    "hyp0f1": ("v=-20:20 z=-100:100", lambda v, z: z.hypgeom_0f1(v)),
    "i0": ("x=-100:100", lambda x: x.bessel_i(0)),
    "i0e": ("x=-100:100", lambda x: x.bessel_i(0) * (-abs(x)).exp()),
    "i1": ("x=-100:100", lambda x: x.bessel_i(1)),
    "i1e": ("x=-100:100", lambda x: x.bessel_i(1) * (-abs(x)).exp()),
    "iv": ("v=0:50 x=0:100", lambda v, x: x.bessel_i(v)),
    "ive": ("v=0:50 x=0:100", lambda v, x: x.bessel_i(v) * (-abs(x)).exp()),
    "j0": ("x=0:100", lambda x: x.bessel_j(0)),
    "j1": ("x=0:100", lambda x: x.bessel_j(1)),
    "jv": ("v=0:50 x=0:100", lambda v, x: x.bessel_j(v)),
    "k0": ("x=0:100", lambda x: x.bessel_k(0)),
    "k0e": ("x=0:100", lambda x: x.bessel_k(0) * x.exp()),
    "k1": ("x=0:100", lambda x: x.bessel_k(1)),
    "k1e": ("x=0:100", lambda x: x.bessel_k(1) * x.exp()),
    "kei": ("x=0:50", lambda x: _kelvin(_positive(x), True, False).imag),
    "keip": ("x=0:50", lambda x: _kelvin(_positive(x), True, True).imag),
    "ker": ("x=0:50", lambda x: _kelvin(_positive(x), True, False).real),
    "kerp": ("x=0:50", lambda x: _kelvin(_positive(x), True, True).real),
    "kn": ("n=0..20 x=0:50", lambda n, x: x.bessel_k(n)),
    "kv": ("v=0:20 x=0:50", lambda v, x: x.bessel_k(v)),
    "kve": ("v=0:20 x=0:50", lambda v, x: x.bessel_k(v) * x.exp()),
    "log1p": ("x=-1:100", lambda x: x.log1p()),
    "log_ndtr": ("x=-50:30", lambda x: (-_normal(-x)).log1p() if x.real > 0 else _normal(x).log()),
    "loggamma": ("x=0:100", lambda x: _positive(x).lgamma()),
    "logit": ("x=0:1", lambda x: (x / (1 - x)).log()),
    "lpmv": ("m=0..10 v=0:50 x=-1:1", lambda m, v, x: x.legendre_p(v, m)),
    "modstruve": ("v=0:20 x=0:100", lambda v, x: _struve(v, x, 1)),
    "ndtr": ("x=-35:10", _normal),
    "ndtri": ("p=0:1", lambda p: -arb(2).sqrt() * (2 * p.real).erfcinv()),
    "pbvv": ("v=0:3 x=-3:3", _from_mpmath(_pbvv)),
    "pbwa": ("a=-2:2 x=-2:2", _from_mpmath(_pbwa)),
    "poch": ("z=0:100 m=-10:50", lambda z, m: z.rising(m)),
    "powm1": ("x=0:10 y=-10:10", lambda x, y: (y * x.log()).expm1()),
    "rgamma": ("x=-50:170", lambda x: x.rgamma()),
    "shichi": ("x=0:100", lambda x: (x.shi(), x.chi())),
    "sici": ("x=0:100", lambda x: (x.si(), x.ci())),
    "spence": ("x=0:100", lambda x: (1 - x).polylog(2)),
    "struve": ("v=0:20 x=0:100", lambda v, x: _struve(v, x, -1)),
    "y0": ("x=0:100", lambda x: x.bessel_y(0)),
    "y1": ("x=0:100", lambda x: x.bessel_y(1)),
    "yn": ("n=0..20 x=0:50", lambda n, x: x.bessel_y(n)),
    "yv": ("v=0:10 x=0:30", lambda v, x: x.bessel_y(v)),
    "zetac": ("x=-30:100", lambda x: acb.zeta(x, acb(2))),
    "zeta": ("x=-30:50", lambda x: x.zeta()),
}
ALIASES = {"psi": "digamma", "jn": "jv"}


def reference(formula: Callable[..., Any], outputs: int, *args: float) -> Any:
    """The correctly rounded result, packed as a method's is. None where it is not real, or has no proof."""

    def ball(index: int) -> acb:
        found = formula(*map(acb, args))
        return acb(found if outputs == 1 else found[index])

    values = []
    for index in range(outputs):
        value = proved(functools.partial(ball, index), _MOST_BITS)
        if value is None or abs(value.imag) > 1e-17 * abs(value.real):
            return None
        values.append(value.real)
    return values[0] if outputs == 1 else complex(*values) if outputs == 2 else values
