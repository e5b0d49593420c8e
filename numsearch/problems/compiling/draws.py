"""Random numbers, from the same stream and by the same formulas as the user's generator."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from numsearch.problems.compiling import arrays, containers, indexing, scalars
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.scalars import literal
from numsearch.problems.compiling.shaping import vector
from numsearch.problems.compiling.value_types import (
    ListType,
    NumberType,
    OutsideType,
    PlainType,
    TupleType,
    number,
)
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Maybe, Passed, Typed, crossed

MODULES = {
    "numpy.random": OutsideType("np.random", (("RandomState",),)),
    "random": OutsideType("imported.random", (("Random",),)),
}
_CONTEXTS = {"Generator": "generator_stream", "RandomState": "legacy_stream", "Random": "python_stream"}


class Drawing:
    """Draws from one stream. The methods take their arguments as the generator's own do."""

    def __init__(self, out: FunctionWriter, source: OutsideType) -> None:
        def make(name: str) -> Crossing:
            context = f"lib.{_CONTEXTS[self.sort]}({source.path})"
            return Crossing(
                Typed(name, PlainType("stream")), source.path, {name: Passed(name)}, context=context
            )

        self.out, self.sort = out, source.seen[0][0]
        if source not in MODULES.values() and self.sort != "Generator":
            out.assembly.guards[f"lib.expect(type({source.path}).__name__ == {self.sort!r})"] = None
        self.stream = crossed(out, source.path, make, f"{source.path.rpartition('.')[2]}_stream").code
        self.rng = self.stream if self.sort == "Generator" else f"{self.stream}[0]"
        out.stored(frozenset({source.path}))

    def _drawn(self, code: str, size: Maybe = None, kind: type = float) -> Typed:
        """Each draw is a statement of its own, so that it is made once and in its turn."""
        if size is None:
            return Typed(self.out.temporary(code, "draw"), number(kind))
        parts = containers.unpacked(self.out, size) if isinstance(size.type, TupleType) else [size]
        sizes = [self.out.once(scalars.integer(part), "size") for part in parts]
        dtype = np.dtype(kind).type
        made = arrays.computed(
            self.out, dtype, sizes, lambda _: Typed(self.out.temporary(code, "draw"), number(dtype))
        )
        return self.out.named(arrays.settled(self.out, made))

    def _float(self, value: Maybe, default: float, least: float = -math.inf) -> str:
        value = value or literal(default)
        code = self.out.once(scalars.held_as(value, "float"))
        if value.constant is None or not least < value.constant < math.inf:
            self.out.require(
                f"{literal(least).code} < {code} < np.inf" if least < 0 else f"{least} <= {code} < np.inf"
            )
        return code

    def random(self, size: Maybe = None) -> Typed:
        return self._drawn(f"{self.rng}.random()", size)

    def uniform(self, low: Maybe = None, high: Maybe = None, size: Maybe = None) -> Typed:
        start, end = self._float(low, 0.0), self._float(high, 1.0)
        self.out.require(f"0 <= {end} - {start} < np.inf")
        drawn = self._drawn(f"{start} + ({end} - {start}) * {self.rng}.random()", size)
        return self._like_python(drawn, low, high)

    def normal(self, loc: Maybe = None, scale: Maybe = None, size: Maybe = None) -> Typed:
        if shaped := [each for each in (loc, scale) if each and arrays.is_array(each)]:
            return self._normal_array(loc or literal(0.0), scale or literal(1.0), shaped[0], size)
        standard = {
            "Generator": "{}.standard_normal()",
            "RandomState": "lib.legacy_normal({})",
            "Random": "lib.python_normal({})",
        }
        draw = standard[self.sort].format(self.stream)
        code = f"{self._float(loc, 0.0)} + {self._float(scale, 1.0, 0.0)} * {draw}"
        return self._like_python(self._drawn(code, size), loc, scale)

    def _normal_array(self, loc: Typed, scale: Typed, shaped: Typed, size: Maybe) -> Typed:
        def one(centre: Typed, width: Typed, draw: Typed) -> Typed:
            middle, spread = (scalars.held_as(each, "float") for each in (centre, width))
            return Typed(f"({middle} + lib.not_negative({spread}) * {draw.code})", number(np.float64))

        own = [Typed(each, containers.LENGTH) for each in arrays.elements(self.out, shaped).sizes]
        drawn = arrays.elements(self.out, self.normal(size=size or containers.make_tuple(own)))
        result = arrays.elements(self.out, arrays.elementwise(self.out, one, loc, scale, drawn))
        arrays.same_sizes(self.out, result.sizes, drawn.sizes)
        return arrays.settled(self.out, result)

    def _like_python(self, drawn: Typed, *parameters: Maybe) -> Typed:
        """The `random` module computes with its arguments, and so passes on their type."""
        if self.sort != "Random":
            return drawn
        return Typed(
            drawn.code, scalars.result_of(lambda *numbers: sum(numbers), drawn, *filter(None, parameters))
        )

    def exponential(self, scale: Maybe = None, size: Maybe = None) -> Typed:
        standard = (
            f"{self.rng}.standard_exponential()"
            if self.sort == "Generator"
            else f"-math.log(1 - {self.rng}.random())"
        )
        return self._drawn(f"{self._float(scale, 1.0, 0.0)} * {standard}", size)

    def expovariate(self, lambd: Typed) -> Typed:
        return scalars.arithmetic("/", self._drawn(f"-math.log(1 - {self.rng}.random())"), lambd)

    def integers(self, low: Typed, high: Maybe = None, size: Maybe = None) -> Typed:
        start, stop = (self.out.named(each) for each in ((low, high) if high else (literal(0), low)))
        count, first = scalars.integer(scalars.arithmetic("-", stop, start)), scalars.integer(start)
        if self.sort == "Generator":
            self.out.require(f"{count} > 0")
            drawn = self._drawn(f"{self.rng}.integers({first}, {stop.code})", size, np.int64)
        else:
            below = "legacy_below" if self.sort == "RandomState" else "python_below"
            drawn = self._drawn(indexing.plus(first, f"lib.{below}({self.stream}, {count})"), size, int)
        bits = max(scalars.numeric(each).bits for each in (start, stop))
        return drawn if size else Typed(drawn.code, number(scalars.numeric(drawn).widest, bits=bits))

    def counted(self, name: str, *given: Typed, size: Maybe = None) -> Typed:
        """Numba has numpy's own algorithms for these. Their first arguments must not be negative."""
        if len(given) == 2 and name == "poisson":
            return self.counted(name, given[0], size=given[1])
        if name == "poisson" and len(given) == 1 and arrays.is_array(given[0]) and not size:
            rates = arrays.in_memory(self.out, given[0])
            each = arrays.computed(
                self.out, np.int64, rates.sizes, lambda at: self.counted(name, rates.item(at))
            )
            return arrays.copied(self.out, each)
        if len(given) != 1 + (name != "poisson"):
            raise Refusal(f"`{name}` with these arguments", "give its parameters by position")
        codes = [
            self._float(each, 0.0, -math.inf if name == "lognormal" and not n else 0.0)
            for n, each in enumerate(given)
        ]
        if name in ("poisson", "beta"):
            self.out.require(f"{codes[0]} < 1e18" if name == "poisson" else f"min({', '.join(codes)}) > 0")
        return self._drawn(
            f"{self.rng}.{name}({', '.join(codes)})", size, int if name == "poisson" else float
        )

    def choice(self, options: Typed, size: Maybe = None, *, p: Maybe = None) -> Typed:
        if size and not p:
            if isinstance(options.type, NumberType):
                return self.integers(options, size=size)
            pool = arrays.reusable(self.out, vector(self.out, options))
            places = self.integers(Typed(pool.sizes[0], containers.LENGTH), size=size)
            return arrays.settled(self.out, indexing.indexed(self.out, pool, [places]))
        if size:
            raise Refusal("several weighted choices at once", "draw them before the loop")
        return self._one_of(options, p)

    def _one_of(self, options: Typed, p: Maybe) -> Typed:
        if p and self.sort != "Random":
            shares = arrays.in_memory(self.out, p)
            pool = None if isinstance(options.type, NumberType) else vector(self.out, options)
            arrays.same_sizes(self.out, shares.sizes, pool.sizes if pool else [scalars.integer(options)])
            place = self._drawn(f"lib.weighted_place({shares.code}, {self.rng}.random())", kind=int)
            return pool.item([place.code]) if pool else place
        if isinstance(options.type, NumberType) and self.sort != "Random":
            return Typed(self.integers(options).code, number(int, bits=options.type.bits))
        if self.sort == "Random" and isinstance(options.type, ListType):
            options = self.out.named(options, "items")
            place = self.integers(containers.length(options))
            return Typed(containers.position(options, place), containers.item_type(self.out, options.type))
        if self.sort == "Random" or len((array := arrays.elements(self.out, options)).sizes) > 1:
            raise Refusal("such a random choice", "draw an index")
        return array.item([self.integers(Typed(array.sizes[0], containers.LENGTH)).code])

    def methods(self) -> dict[str, Callable[..., Typed]]:
        def shaped(draw: Callable[..., Typed], *sizes: Typed) -> Typed:
            return draw(size=containers.make_tuple(sizes) if sizes else None)

        if self.sort == "Random":
            return {
                "random": lambda: self.random(),
                "uniform": lambda a, b: self.uniform(a, b),
                "gauss": lambda mu=None, sigma=None: self.normal(mu, sigma),
                "randrange": lambda start, stop=None: self.integers(start, stop),
                "randint": lambda a, b: self.integers(a, scalars.arithmetic("+", b, literal(1))),
                **{"expovariate": self.expovariate, "choice": lambda seq: self.choice(seq)},
            }
        shared = {
            name: getattr(self, name) for name in ("random", "uniform", "normal", "exponential", "choice")
        }
        shared["standard_normal"] = lambda size=None: self.normal(size=size)
        if self.sort == "Generator":
            counted = {
                name: partial(self.counted, name) for name in ("poisson", "gamma", "beta", "lognormal")
            }
            return {**shared, **counted, "integers": self.integers}
        return {
            **shared,
            "rand": partial(shaped, self.random),
            "randn": partial(shaped, self.normal),
            "randint": self.integers,
        }


def is_source(kind: object) -> bool:
    return isinstance(kind, OutsideType) and kind.seen[0][0] in _CONTEXTS
