"""The time stamps of a data frame. Each is held as its row's number, and pandas works out their fields."""

import numpy as np

from numsearch.problems.compiling.containers import make_tuple
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import FLOAT, SPAN, ArrayType, RowType, number
from numsearch.problems.compiling.writer import Crossing, FunctionWriter, Passed, Typed, crossed

_FIELDS = ("year", "month", "day", "hour", "minute", "second", "dayofyear", "dayofweek", "quarter")


def moments(out: FunctionWriter, path: str) -> RowType:
    """The type of the time stamps in a column or an index."""
    out.assembly.guards[f"lib.expect({path}.dtype.kind == 'M')"] = None
    return RowType(path, (("moment", ""),), "moment")


def _of_row(out: FunctionWriter, row: Typed, text: str, hint: str) -> str:
    def make(variable: str) -> Crossing:
        return Crossing(Typed(variable, ArrayType(np.int64, (None,))), "", {variable: Passed(text, rank=1)})

    return f"{crossed(out, text, make, hint).code}[{row.code}]"


def field(out: FunctionWriter, row: Typed, times: str, name: str) -> Typed:
    if name not in _FIELDS:
        raise Refusal(f"`{name}` of a time stamp", "work it out for the whole column, before the loop")
    code = _of_row(out, row, f"lib.moment_field({times}, {name!r})", f"{times} {name}")
    return Typed(code, number(int, bits=31))


def are_moments(*values: Typed) -> bool:
    return all(isinstance(each.type, RowType) and each.type.method == "moment" for each in values)


def microseconds_between(out: FunctionWriter, late: Typed, early: Typed) -> Typed:
    paths = [getattr(each.type, "path", "") for each in (late, early)]
    if paths[0] != paths[1]:
        out.assembly.guards["lib.expect({}.dtype == {}.dtype)".format(*paths)] = None
    codes = (
        _of_row(out, each, f"lib.microseconds({path})", f"{path} microseconds")
        for each, path in zip((late, early), paths, strict=True)
    )
    return Typed(out.once(f"({' - '.join(codes)})", "span"), number(int, bits=60))


def span(out: FunctionWriter, late: Typed, early: Typed) -> Typed:
    whole = microseconds_between(out, late, early).code
    counts = (f"({whole} // 86_400_000_000)", f"({whole} // 1_000_000 % 86_400)")
    seconds = Typed(f"({whole} // 1_000_000 + {whole} % 1_000_000 / 1e6)", FLOAT)
    return make_tuple(
        [seconds, *(Typed(code, number(int, bits=31)) for code in counts)],
        ("total_seconds()", "days", "seconds"),
        SPAN,
    )
