"""What is done with environment variables on both sides of the sandbox."""

import os
from collections.abc import Iterable

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


def masked(text: str, names: Iterable[str], shortest: int) -> str:
    """With $NAME in place of each value, unless that is so short that it would be found all over."""
    for name in sorted(names, key=lambda name: -len(os.environ.get(name, ""))):
        if len(value := os.environ.get(name, "")) >= shortest:
            text = text.replace(value, f"${name}")
    return text
