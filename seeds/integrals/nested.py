"""`dblquad`, `tplquad` and `nquad`, with scipy's signatures and our `quad` at every level."""

import itertools
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.integrate import IntegrationWarning

from numsearch.seeds.integrals.bisection import bisected
from numsearch.seeds.integrals.estimate import RELATIVE_ONLY, allowed_error
from numsearch.seeds.integrals.infinite_axis import InfiniteAxis
from numsearch.seeds.integrals.integrand import Integrand
from numsearch.seeds.integrals.interface import edges_of, is_compiled, public
from numsearch.seeds.integrals.scales import NO_MASS

Function = Callable[..., Any]

# An integral that looks empty is searched for narrow mass, at several hundred times the cost. After so many
# searches in vain, over all levels, it counts as 0. The number depends on what has found mass so far. With
# nothing, it covers a first panel and its probes.
_VAIN_SEARCHES = {"search": 1000, "look": 1, "nothing": 40}
_PLAIN_OPTIONS = frozenset({"epsabs", "epsrel", "points"})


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
    seen_by: str = "nothing"
    largest: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))
    axes: defaultdict[int, InfiniteAxis] = field(default_factory=lambda: defaultdict(InfiniteAxis))

    def result(self, args: Any) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            whole = self._level(len(self.ranges) - 1, tuple(args) if np.iterable(args) else (args,))
        if whole.complaint:
            warnings.warn(whole.complaint, IntegrationWarning, 3)
        return whole.value, whole.error

    def _level(self, level: int, outer: tuple[Any, ...]) -> _Slice:
        limits = _at(self.ranges[level], *outer)
        options = _at(self.options[level], *outer)
        if not level:
            return self._integral(0, self.func, outer, limits, options, {})
        slices: dict[float, _Slice] = {}

        def inner(x: float) -> float:
            if not isinstance(x, float):
                raise TypeError("An inner integral is taken at one place at a time.")
            found = slices[x] = self._level(level - 1, (x, *outer))
            self.largest[level - 1] = max(self.largest[level - 1], abs(found.value))
            # What is left of an integral that cancels is noise, which the outer one must not try to follow.
            return 0.0 if abs(found.value) <= found.error and not found.complaint else found.value

        whole = self._integral(level, inner, (), limits, options, slices)
        return _with_inner_errors(whole, slices, options) if len(slices) > 1 else whole

    def _integral(
        self,
        level: int,
        func: Function,
        args: tuple[Any, ...],
        limits: tuple[float, float],
        options: Mapping[str, Any],
        slices: Mapping[float, _Slice],
    ) -> _Slice:
        """A first look as brief as scipy's, and `quad` where that does not settle it."""
        (a, b), looked_empty = limits, False
        if options.keys() <= _PLAIN_OPTIONS and not is_compiled(func) and (a < b or b < a):
            integrand, edges = Integrand(func, args), edges_of(float(a), float(b), options.get("points"))
            if math.isinf(edges[-1] - edges[0]):
                look = self.axes[level].look(integrand, edges, *_tolerances(options))
            else:
                look = bisected(integrand, edges, *_tolerances(options), sparse_is_easy=True)
            self.evaluations += 0 if level else integrand.evaluations
            if look is not None:
                value, error, mass = look
                if mass and self.seen_by == "nothing":
                    self.seen_by = "look"
                looked_empty = not (mass or any(found.error for found in slices.values()))
                if not looked_empty or self.vain_searches >= _VAIN_SEARCHES[self.seen_by]:
                    return _Slice(value if a < b else -value, error)
        value, error, details, *complaint = self.quad(func, a, b, args, **{**options, "full_output": 1})
        self.evaluations += 0 if level else details["neval"]
        if looked_empty and abs(value) > NO_MASS * self.largest[level]:
            self.seen_by = "search"
        else:
            self.vain_searches += looked_empty
        return _Slice(value, error, *complaint[:1])


def _tolerances(options: Mapping[str, Any]) -> tuple[float, float]:
    return options.get("epsabs", RELATIVE_ONLY.absolute), options.get("epsrel", RELATIVE_ONLY.relative)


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
