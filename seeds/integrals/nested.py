"""`dblquad`, `tplquad` and `nquad`, with scipy's signatures and our `quad` at every level."""

import itertools
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.integrate import IntegrationWarning

from numsearch.seeds.integrals.bisection import bisected
from numsearch.seeds.integrals.estimate import RELATIVE_ONLY, allowed_error
from numsearch.seeds.integrals.integrand import Integrand
from numsearch.seeds.integrals.interface import edges_of, is_compiled, public

Function = Callable[..., Any]

# An integral that looks empty is searched for narrow mass, at about a thousand times the cost. After this
# many searches in vain, over all levels, such an integral counts as 0.
_MOST_VAIN_SEARCHES = 1000
# Far out on an infinite range most are empty. So few are searched, once a first look has seen mass.
_FEW_VAIN_SEARCHES = 2


def nested(quad: Function) -> tuple[Function, Function, Function]:
    """`dblquad`, `tplquad` and `nquad`."""

    @public
    def dblquad(
        func: Function,
        a: float,
        b: float,
        gfun: Function | float,
        hfun: Function | float,
        args: Any = (),
        epsabs: float = RELATIVE_ONLY.absolute,
        epsrel: float = RELATIVE_ONLY.relative,
    ) -> tuple[Any, ...]:
        """Integrate func(y, x) for x from a to b and y from gfun(x) to hfun(x). See scipy's `dblquad`."""
        ranges = [lambda x, *_: (_at(gfun, x), _at(hfun, x)), (a, b)]
        return _Nest(quad, func, ranges, [{"epsabs": epsabs, "epsrel": epsrel}] * 2).result(args)

    @public
    def tplquad(
        func: Function,
        a: float,
        b: float,
        gfun: Function | float,
        hfun: Function | float,
        qfun: Function | float,
        rfun: Function | float,
        args: Any = (),
        epsabs: float = RELATIVE_ONLY.absolute,
        epsrel: float = RELATIVE_ONLY.relative,
    ) -> tuple[Any, ...]:
        """Integrate func(z, y, x) as `dblquad` does, and z from qfun(x, y) to rfun(x, y)."""
        ranges = [
            lambda y, x, *_: (_at(qfun, x, y), _at(rfun, x, y)),
            lambda x, *_: (_at(gfun, x), _at(hfun, x)),
            (a, b),
        ]
        return _Nest(quad, func, ranges, [{"epsabs": epsabs, "epsrel": epsrel}] * 3).result(args)

    @public
    def nquad(
        func: Function, ranges: Any, args: Any = None, opts: Any = None, full_output: bool = False
    ) -> tuple[Any, ...]:
        """Integrate func(x0, ..., xn) over `ranges`, of which x0's is the innermost. See scipy's `nquad`."""
        ranges = list(ranges)
        options = [opts or {}] * len(ranges) if opts is None or isinstance(opts, Mapping) else list(opts)
        if not 0 < len(ranges) == len(options):
            raise ValueError(
                f"Give a range for each variable, and as many opts: not {len(ranges)} and {len(options)}."
            )
        nest = _Nest(quad, func, ranges, options)
        answer = nest.result(() if args is None else args)
        return (*answer, {"neval": nest.evaluations}) if full_output else answer

    return dblquad, tplquad, nquad


def _at(given: Any, *outer: Any) -> Any:
    return given(*outer) if callable(given) else given


@dataclass(slots=True)
class _Slice:
    """The integral over the inner variables, at one place of the outer ones."""

    value: float
    error: float
    complaint: str | None = None


@dataclass
class _Nest:
    """One multiple integral. Level 0 is the innermost."""

    quad: Function
    func: Function
    ranges: Sequence[Any]
    options: Sequence[Any]
    evaluations: int = 0
    vain_searches: int = 0
    seen_by: set[str] = field(default_factory=set)
    """What has found mass so far: a "look", a "search", or both."""

    def result(self, args: Any) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            whole = self._level(len(self.ranges) - 1, tuple(args) if np.iterable(args) else (args,))
        if whole.complaint:
            warnings.warn(whole.complaint, IntegrationWarning, 3)
        return whole.value, whole.error

    def _level(self, level: int, outer: tuple[Any, ...]) -> _Slice:
        a, b = _at(self.ranges[level], *outer)
        options = _at(self.options[level], *outer)
        if not level:
            return self._integral(self.func, outer, a, b, options, None)
        slices: dict[float, _Slice] = {}

        def inner(x: float) -> float:
            if not isinstance(x, float):
                raise TypeError("An inner integral is taken at one place at a time.")
            found = slices[x] = self._level(level - 1, (x, *outer))
            # What is left of an integral that cancels is noise, which the outer one must not try to follow.
            return 0.0 if abs(found.value) <= found.error and not found.complaint else found.value

        whole = self._integral(inner, (), a, b, options, slices)
        return _with_inner_errors(whole, slices, options) if len(slices) > 1 else whole

    def _integral(
        self,
        func: Function,
        args: tuple[Any, ...],
        a: float,
        b: float,
        options: Mapping[str, Any],
        slices: Mapping[float, _Slice] | None,
    ) -> _Slice:
        """A first look as brief as scipy's, and `quad` where that does not settle it."""
        looked_empty = False
        if options.keys() <= {"epsabs", "epsrel", "points"} and not is_compiled(func) and (a < b or b < a):
            edges = edges_of(float(a), float(b), options.get("points"))
            unbounded = math.isinf(edges[-1] - edges[0])
            integrand = Integrand(_compressed(func) if unbounded else func, args)
            edges = (
                sorted({*map(_compress, edges), _compress(min(max(0.0, edges[0]), edges[-1]))})
                if unbounded
                else edges
            )
            look = bisected(integrand, edges, *_tolerances(options), sparse_is_easy=True)
            self.evaluations += integrand.evaluations if slices is None else 0
            if look is not None:
                value, error, mass = look
                if mass:
                    self.seen_by.add("look")
                looked_empty = not (mass or (slices and any(found.error for found in slices.values())))
                most = _FEW_VAIN_SEARCHES if unbounded and self.seen_by == {"look"} else _MOST_VAIN_SEARCHES
                if not looked_empty or self.vain_searches >= most:
                    return _Slice(value if a < b else -value, error)
        value, error, details, *complaint = self.quad(func, a, b, args, **{**options, "full_output": 1})
        self.evaluations += details["neval"] if slices is None else 0
        if looked_empty and value:
            self.seen_by.add("search")
        self.vain_searches += looked_empty and not value
        return _Slice(value, error, *complaint[:1])


def _tolerances(options: Mapping[str, Any]) -> tuple[float, float]:
    return options.get("epsabs", RELATIVE_ONLY.absolute), options.get("epsrel", RELATIVE_ONLY.relative)


def _compress(x: float) -> float:
    return math.copysign(1.0, x) if math.isinf(x) else x / (1 + abs(x))


def _compressed(func: Function) -> Function:
    """The integrand in t = x / (1 + |x|), which runs from -1 to 1."""

    def in_t(t: float, *args: Any) -> Any:
        stretch = 1 / (1 - abs(t))
        return func(t * stretch, *args) * stretch * stretch

    return in_t


def _with_inner_errors(whole: _Slice, slices: Mapping[float, _Slice], options: Mapping[str, Any]) -> _Slice:
    """Each inner error counts for the stretch around its place. A complaint counts only if that matters."""
    places = sorted(slices)
    gaps = [0.0, *(high - low for low, high in itertools.pairwise(places)), 0.0]
    error = troubled = mass = 0.0
    complaint = None
    for place, below, above in zip(places, gaps, gaps[1:], strict=False):
        found, stretch = slices[place], (min(below, above) or below + above)
        if math.isfinite(found.value):
            share = stretch * (found.error if found.error < math.inf else abs(found.value) or math.inf)
            error, mass = error + share, mass + stretch * abs(found.value)
            if found.complaint:
                troubled, complaint = troubled + share, found.complaint
    matters = troubled > allowed_error(whole.value, mass, *_tolerances(options))
    return _Slice(whole.value, whole.error + error, whole.complaint or (complaint if matters else None))
