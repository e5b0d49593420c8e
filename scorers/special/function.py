"""What the shared rules, judge and export need to know about one function of numbers.

A method is a `kernel` in `seeds/special` that takes the function's arguments as scalars and returns
`(value, error, work)`:

- `value` is a float, or a complex for a complex family. A function with two real results, such as a value
  and its derivative, packs them as `complex(first, second)`. Past float64's range it is infinity or zero.
- `error` estimates the relative error, the worse of the two for a pair. It decides whether the value is
  used, so it must never be far too small. Where the method does not apply it is infinite.
- `work` counts what the call did, in units of one float64 term of a series (about a nanosecond).

A method must end quickly and raise nothing, whatever finite arguments it is given.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

ALL_COMPLEX = "all_complex"
"""The kind of argument beside "real" and "complex": any of the arguments may be complex."""

Reference = Callable[..., complex | float | None]
Stratum = Callable[[np.random.Generator, int], tuple[np.ndarray, ...]]
"""Draws that many cases, as one array for each argument."""


@dataclass(frozen=True)
class MethodFamily:
    """The methods and cases for real arguments, for a complex last argument, or for all complex."""

    methods: tuple[str, ...]
    """Each as `module:name`, the module relative to `numsearch.seeds.special`."""
    strata: Mapping[str, Stratum]
    """The default domain. Each stratum gets an equal share of the cases, but for `shares`."""
    traits: tuple[str, ...]
    """Cheap real expressions in the arguments, such as `abs(z)`, on which a step may be guarded.

    They use arithmetic, `abs`, `.real` and `.imag` only, so that they work on arrays and in Numba alike.
    """
    undefined: str | None
    """A kernel, as `module:name`, that is true at finite arguments for which scipy's answer stands by
    convention: poles, and real arguments at which the function is not real."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """Strata that get more or less than an equal share: less for those whose cases take milliseconds."""
    last_resorts: tuple[str, ...] = ()
    """Methods that an export for the whole domain tries where no step settles a point. They serve inputs so
    rare that the cases may hold none, so the search cannot be relied on to keep them."""
    slow: tuple[str, ...] = ()
    """Methods that take microseconds a point. They come last in a list, and an export calls them from
    Python, so that each is compiled only if a point needs it."""
    needs: Mapping[str, str] = field(default_factory=dict)
    """For a method of rare use, an expression that is true wherever it applies. Exports test it first."""


@dataclass(frozen=True)
class SpecialFunction:
    name: str
    """As in `scipy.special`."""
    arguments: tuple[str, ...]
    ranges: Mapping[str, tuple[float, float]]
    """What each argument spans when `--range` names only the others."""
    domain: str
    """The default domain, in words."""
    reference: Reference
    """The correctly rounded value at scalar arguments, packed like a method's. None where it has no value,
    or where none can be proved in reasonable time. It is called from one thread at a time."""
    real: MethodFamily
    complex: MethodFamily | None = None
    all_complex: MethodFamily | None = None
    """For complex parameters, which scipy refuses. With no baseline there is nothing to search for, so an
    export tries these methods in their order here."""
    all_complex_reference: Reference | None = None
    outputs: int = 1
    """How many real results it has."""
    brief: str = ""
    """The definition and its conventions, for a model."""
    integers: tuple[str, ...] = ()
    """The arguments that must be whole numbers."""
    trusts_scipy: bool = False
    """The library does not cover it everywhere, so scipy's value stands, unwarned, where it tested well."""

    @property
    def families(self) -> dict[str, MethodFamily]:
        """By kind of argument."""
        return {"real": self.real} | ({"complex": self.complex} if self.complex else {})

    def entry(self, kind: str) -> str:
        """The name that a program gives to its function for that kind of argument."""
        return self.name if kind == "real" else f"{self.name}_{kind}"
