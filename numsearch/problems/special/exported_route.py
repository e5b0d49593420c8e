"""Writes the code of one route of an export: see `seeds/special/route.py`."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass

from numsearch.problems.special.plan import PlannedStep
from numsearch.scorers.special.function import ALL_COMPLEX, MethodFamily, SpecialFunction

_SWEEP = """{entry}_inlined = numba.njit(inline="always")({entry}_steps)


@kernel
def {entry}_sweep(table):
    count = table.shape[1]
    values, errors, final = np.empty({shape}, {dtype}), np.empty(count), np.empty(count, np.bool_)
    for i in range(count):
        (values[i], errors[i]), final[i] = {entry}_inlined({row})
    return values, errors, final"""

_FOR_NUMBA = """{entry}_compiled = kernel({entry}_steps)
{entry}_in_python = through_python({name}, {returns})


def {entry}_point({args}):
    point = ({point},)
    (value, error), final = {entry}_compiled(*point)
    return {result} if final and error <= SETTLED else {entry}_in_python({given})"""


@dataclass(frozen=True)
class ExportedRoute:
    function: SpecialFunction
    kind: str
    family: MethodFamily
    steps: tuple[PlannedStep, ...]
    last_resorts: tuple[str, ...]
    tables: Mapping[str, str]

    @property
    def entry(self) -> str:
        return self.function.entry(self.kind)

    @property
    def quick(self) -> list[PlannedStep]:
        return [step for step in self.steps if step.method not in self.family.slow]

    @property
    def slow(self) -> list[PlannedStep]:
        return [step for step in self.steps if step.method in self.family.slow]

    @property
    def retries(self) -> list[PlannedStep]:
        """A guard saves time on the cases. It must not cost an input unlike them its only method."""
        unguarded = {step.method for step in self.steps if not step.guard}
        methods = dict.fromkeys((step.method, step.table) for step in (*self.quick, *self.slow))
        methods |= dict.fromkeys((method, None) for method in self.last_resorts if self.steps)
        return [PlannedStep(method, 0.0, table=table) for method, table in methods if method not in unguarded]

    @property
    def imports(self) -> list[str]:
        """What its code takes from the library, as `module:name`."""
        methods = [step.method for step in (*self.steps, *self.retries)]
        return [*methods, *["fallback:better_of"] * bool(methods), *filter(None, [self.family.undefined])]

    def order(self) -> list[str]:
        """The functions that state the order of the methods."""
        args, undefined = ", ".join(self.function.arguments), self.family.undefined
        finite = " and ".join(f"{'c' * is_complex}math.isfinite({name})" for name, is_complex in self._types)
        poles = f" or {undefined.partition(':')[2]}({args})" if undefined else ""
        lines = [
            '"""The (value, relative error) with the least error, and whether it is final."""',
            f"if not ({finite}){poles}:",
            f"    return ({self._nothing}, math.nan), True  # A matter of convention.",
            f"best = {self._nothing}, math.inf",
        ]
        for step in self.quick:
            lines += self._attempt(step, list(map(str, step.guard)), "best, True")
        functions = [_defined(f"{self.entry}_steps({args})", [*lines, "return best, False"])]
        lines = [
            line for step in self.slow for line in self._attempt(step, list(map(str, step.guard)), "best")
        ]
        lines += [line for step in self.retries for line in self._attempt(step, ["best[1] > SETTLED"], "")]
        if lines:
            functions.append(_defined(f"{self.entry}_slow_steps(best, {args})", [*lines, "return best"]))
        return functions

    def parts(self) -> list[str]:
        """The leading arguments of its `Route`."""
        slow = f"{self.entry}_slow_steps" if self.slow or self.retries else "None"
        return [f"{self.entry}_steps", f"{self.entry}_sweep", slow]

    def sweep(self) -> str:
        real_part = ".real" if self.kind != "real" else ""
        row = (
            f"table[{n}, i]" + real_part * (not is_complex) for n, (_, is_complex) in enumerate(self._types)
        )
        return _SWEEP.format(
            entry=self.entry,
            shape=f"(count, {self.function.outputs})" if self.function.outputs > 2 else "count",
            dtype="np.complex128" if self._nothing.startswith("complex") else "np.float64",
            row=", ".join(row),
        )

    def for_numba(self) -> str:
        """Defines ENTRY_point, for Numba to compile."""
        outputs, arguments = self.function.outputs, self.function.arguments
        result, returns = "value", "numba.float64" if self.kind == "real" else "numba.complex128"
        if outputs > 1:
            parts = ["value.real", "value.imag"] if outputs == 2 else [f"value[{n}]" for n in range(outputs)]
            result, returns = f"({', '.join(parts)})", f"numba.types.UniTuple({returns}, {outputs})"
        return _FOR_NUMBA.format(
            entry=self.entry,
            name=self.function.name,
            returns=returns,
            args=", ".join(arguments),
            point=", ".join(f"np.{'complex128' if c else 'float64'}({name})" for name, c in self._types),
            result=result,
            given=f"({''.join(f'{name}, ' for name in arguments[:-1])}point[-1],)",
        )

    @property
    def _types(self) -> list[tuple[str, bool]]:
        """Each argument, and whether it is complex."""
        *parameters, last = self.function.arguments
        return [*((name, self.kind == ALL_COMPLEX) for name in parameters), (last, self.kind != "real")]

    @property
    def _nothing(self) -> str:
        """A NaN of the type that the methods return."""
        if self.function.outputs > 2:
            return f"np.full({self.function.outputs}, np.nan)"
        return "complex(math.nan)" if self.kind != "real" or self.function.outputs == 2 else "math.nan"

    def _attempt(self, step: PlannedStep, conditions: list[str], accepted: str) -> list[str]:
        args = ", ".join(self.function.arguments)
        given = f"({args},), {self.tables[step.table]}" if step.table else args
        body = [f"best = better_of(best, {step.name}({given}))"]
        if accepted:
            body += [f"if best[1] <= {step.accept!r}:", f"    return {accepted}"]
        if step.method in self.family.needs:
            conditions = [self.family.needs[step.method], *conditions]
        return [f"if {' and '.join(conditions)}:", *(f"    {line}" for line in body)] if conditions else body


def _defined(signature: str, lines: list[str]) -> str:
    return f"def {signature}:\n" + textwrap.indent("\n".join(lines), "    ")
