"""What one rounding loses, exactly (Ogita, Rump and Oishi, "Accurate sum and dot product", 2005)."""

from typing import Any


def sum_error(a: Any, b: Any) -> Any:
    """The true a + b, less the rounded one."""
    total = a + b
    part_of_b = total - a
    return (a - (total - part_of_b)) + (b - part_of_b)


def product_error(a: Any, b: Any) -> Any:
    """The true a * b, less the rounded one."""
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    return a_low * b_low - (((a * b - a_high * b_high) - a_low * b_high) - a_high * b_low)


def _halves(a: Any) -> tuple[Any, Any]:
    """Two numbers of 26 bits that add up to `a`, so that their products are exact."""
    shifted = a * (2.0**27 + 1)
    high = shifted - (shifted - a)
    return high, a - high
