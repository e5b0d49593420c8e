"""Finds a named number in what a command printed."""

import contextlib
import json
import math
import re

from numsearch.core import ProgramFailed

_NUMBER = r"[-+]?(?:(?:\d+(?:,\d+)*\.?\d*|\.\d+)(?:[ed][-+]?\d+)?|(?:nan|inf(?:inity)?)\b)"


def printed_metric(name: str, *streams: str) -> float | None:
    """The last `name: value`, `name=value` or key of a line of JSON, in the first stream that has one."""
    # A value may be printed as its repr, such as np.float64(0.5).
    pattern = re.compile(rf"""(?<![\w./-]){re.escape(name)}["']?\s*[:=]\s*(?:[\w.]+\()?((?i:{_NUMBER}))""")
    for stream in streams:
        for line in reversed(stream.splitlines()):
            if name in (record := json_object(line)):
                return _finite(name, str(record[name]))
            if found := pattern.findall(line):
                return _finite(name, found[-1])
    return None


def json_object(line: str) -> dict[str, object]:
    """Empty if the line is none."""
    if line.lstrip().startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            return dict(json.loads(line))
    return {}


def _finite(name: str, text: str) -> float:
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(text.lower().replace("d", "e"))):  # Fortran writes 1.5D-3.
            return value
    raise ProgramFailed("answer", f"{name} is {text[:80]}; it must be one finite number, with no comma in it")
