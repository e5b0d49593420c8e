"""Random numbers in compiled code that go on in the caller's own stream.

Numba draws from a numpy `Generator` as numpy does. The `random` module and numpy's older functions both
rest on the Mersenne Twister, so a `Generator` over its state gives their raw numbers too.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from numsearch.seeds.compiled.checks import require
from numsearch.seeds.compiled.guards import expect, instance


@contextlib.contextmanager
def generator_stream(rng: Any) -> Iterator[Any]:
    before = instance(rng, np.random.Generator).bit_generator.state
    try:
        yield rng
    except Exception:
        rng.bit_generator.state = before
        raise


@contextlib.contextmanager
def legacy_stream(source: Any) -> Iterator[Any]:
    """For `np.random` or a `RandomState`: a generator, and whether a normal number is in store and which."""
    state, twister = source.get_state(legacy=False), np.random.MT19937(0)
    twister.state = state
    spare = np.array([state["has_gauss"], state["gauss"]], float)
    yield np.random.Generator(twister), spare
    source.set_state({**twister.state, "has_gauss": int(spare[0]), "gauss": spare[1]})


@contextlib.contextmanager
def python_stream(source: Any) -> Iterator[Any]:
    """For `random` or a `Random`: a generator, and whether a normal number is in store and which."""
    (version, words, stored), twister = source.getstate(), np.random.MT19937(0)
    expect(version == 3)
    twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(words[:-1]), "pos": words[-1]}}
    spare = np.array([stored is not None, stored or 0.0], float)
    yield np.random.Generator(twister), spare
    state = twister.state["state"]
    source.setstate((version, (*state["key"].tolist(), state["pos"]), float(spare[1]) if spare[0] else None))


@numba.njit
def not_negative(scale: float) -> float:
    require(math.copysign(1.0, scale) > 0)
    return scale


@numba.njit
def weighted_place(shares: Any, draw: float) -> int:
    """Where a uniform draw falls among probabilities."""
    total = reached = 0.0
    for share in shares:
        require(share >= 0)
        total += share
    require(abs(total - 1) < 1e-8)  # numpy allows a little more.
    for place, share in enumerate(shares):
        reached += share
        if reached / total > draw:
            return place
    raise ArithmeticError("a draw is out of range")


@numba.njit
def random_word(rng: Any) -> Any:
    """A double from the twister takes two words, so one word must be asked for as an integer."""
    return np.int64(rng.integers(0, 2**32, dtype=np.uint32))


@numba.njit
def legacy_below(stream: Any, count: int) -> int:
    """The low bits of a word, drawn again until they are in range."""
    require(0 < count < 2**32)
    mask = 0
    while mask < count - 1:
        mask = 2 * mask + 1
    value = random_word(stream[0]) & mask if mask else 0
    while value >= count:
        value = random_word(stream[0]) & mask
    return value


@numba.njit
def python_below(stream: Any, count: int) -> int:
    """The high bits of a word, drawn again until they are in range."""
    require(0 < count < 2**32)
    unused = 32
    while count >> (32 - unused):
        unused -= 1
    value = count
    while value >= count:
        value = random_word(stream[0]) >> unused
    return value


@numba.njit
def legacy_normal(stream: Any) -> float:
    """Marsaglia's polar method, which gives two numbers at a time."""
    rng, spare = stream
    if spare[0]:
        value, spare[:] = spare[1], 0.0
        return value
    while True:
        u, v = 2 * rng.random() - 1, 2 * rng.random() - 1
        square = u * u + v * v
        if 0 < square < 1:
            scale = math.sqrt(-2 * math.log(square) / square)
            spare[0], spare[1] = 1.0, scale * u
            return scale * v


@numba.njit
def python_normal(stream: Any) -> float:
    """The transform of Box and Muller, which gives two numbers at a time."""
    rng, spare = stream
    if spare[0]:
        spare[0] = 0.0
        return spare[1]
    angle = rng.random() * math.tau
    radius = math.sqrt(-2 * math.log(1 - rng.random()))
    spare[0], spare[1] = 1.0, math.sin(angle) * radius
    return math.cos(angle) * radius
