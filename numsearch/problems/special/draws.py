"""Ways to draw one argument, from which a function's strata are put together."""

from collections.abc import Callable

import numpy as np

from numsearch.scorers.special.function import Stratum

Draw = Callable[[np.random.Generator, int], np.ndarray]


def stratum(*draws: Draw) -> Stratum:
    """Each argument from its own draw."""
    return lambda rng, count: tuple(draw(rng, count) for draw in draws)


def uniform(low: float, high: float) -> Draw:
    return lambda rng, count: rng.uniform(low, high, count)


def log_uniform(low: float, high: float) -> Draw:
    return lambda rng, count: np.exp(rng.uniform(np.log(low), np.log(high), count))


def one_of(*draws: Draw) -> Draw:
    """For each case, any of the draws with equal chance."""
    return lambda rng, count: np.choose(rng.integers(len(draws), size=count), [d(rng, count) for d in draws])


def either_sign(draw: Draw) -> Draw:
    return lambda rng, count: draw(rng, count) * rng.choice([-1.0, 1.0], count)


def negative(draw: Draw) -> Draw:
    return lambda rng, count: -draw(rng, count)


def multiples(unit: float, draw: Draw) -> Draw:
    """Rounded to a multiple of `unit`, and never to a negative zero."""
    return lambda rng, count: unit * np.rint(draw(rng, count) / unit) + 0.0


def near_integers(draw: Draw) -> Draw:
    """An integer, missed by anything from a rounding error to a hundredth."""
    whole, miss = multiples(1.0, draw), either_sign(log_uniform(1e-15, 1e-2))
    return lambda rng, count: whole(rng, count) + miss(rng, count)


def up_to(size: float) -> Draw:
    """Positive numbers, with small, moderate and large ones equally often."""
    return one_of(uniform(0, size / 40), uniform(0, size / 6), uniform(0, size))


def complex_box(size: float) -> Draw:
    """Real and imaginary parts each up to that size."""
    return lambda rng, count: rng.uniform(-size, size, count) + 1j * rng.uniform(-size, size, count)


def any_direction(draw: Draw) -> Draw:
    """Complex numbers of that modulus. A fifth of them are on an axis."""

    def turned(rng: np.random.Generator, count: int) -> np.ndarray:
        on_axis, free = rng.choice([1, 1j, -1, -1j], count), np.exp(2j * np.pi * rng.random(count))
        return draw(rng, count) * np.where(rng.random(count) < 0.2, on_axis, free)

    return turned


TINY = one_of(log_uniform(1e-20, 1e-2), log_uniform(1e-8, 1.0), log_uniform(1e-300, 1e-20))
FAR = one_of(log_uniform(200, 2000), log_uniform(200, 1e5), log_uniform(200, 1e12))

_SMALL, _MODERATE = uniform(-5, 5), uniform(-30, 30)
_ANYWHERE = any_direction(one_of(uniform(0, 40), log_uniform(1e-3, 200)))
CONFLUENT_COMPLEX = {
    "complex parameters to 30": stratum(complex_box(30), complex_box(30), complex_box(30)),
    "complex parameters to 5": stratum(complex_box(5), complex_box(5), _ANYWHERE),
    "complex a, whole b": stratum(complex_box(30), multiples(1, uniform(0.5, 30)), _ANYWHERE),
    "complex parameters, z far out": stratum(complex_box(30), complex_box(30), any_direction(FAR)),
    "real parameters to 30": stratum(_MODERATE, _MODERATE, _ANYWHERE),
    "integers and halves": stratum(*[multiples(0.5, one_of(_SMALL, _MODERATE))] * 2, _ANYWHERE),
    "real parameters to 200": stratum(*[either_sign(up_to(200))] * 2, any_direction(up_to(200))),
}
"""The strata of hyp1f1 and hyperu for complex arguments."""
