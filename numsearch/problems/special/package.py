"""Writes a node as a module with scipy's interface, in which each list is one compiled function."""

import textwrap
from collections.abc import Mapping
from typing import Any

from numsearch.core import Record, Score
from numsearch.problems.special import plan as plans
from numsearch.problems.special.cases import Box
from numsearch.problems.special.plan import CascadePlan, PlannedRoute, PlannedStep
from numsearch.problems.special.reading import read_plan
from numsearch.scorers.special.function import SpecialFunction
from numsearch.seeds.special.fallback import SETTLED

# A fallback's error inside the tested box is taken as ten times the worst of at least this many cases.
_LEAST_EVIDENCE = 30

_DOCSTRING = '''"""A replacement for scipy.special.{name}.

{usage}
"""'''

_IMPORTS = """import numba
import numpy as np
import scipy.special
from numsearch.seeds.jit import kernel
"""

_SWEEP = """@kernel
def {entry}_sweep(table):
    values, errors = np.empty({shape}, {dtype}), np.empty(table.shape[1])
    for i in range(table.shape[1]):
        values[i], errors[i] = {entry}_steps({row})
    return values, errors"""

_FUNCTION = '''def {name}({args}, out=None, **options):
    """Called as scipy.special.{name} is. Warns if a result may have fewer than 10 correct digits."""
    return {name}_solver.call(({args},), out, options)'''

_WITH_ERROR = '''def {name}_with_error({args}):
    """The result and an estimate of its absolute error, which is infinite where nothing is known."""
    return {name}_solver.with_error(({args},))'''

_BY_TYPE = """@numba.extending.overload({name})
def {name}_by_type({args}):
    return {name}_complex_point if isinstance({last}, numba.types.Complex) else {name}_real_point"""

_JIT = '''@numba.njit
def {name}_jit({args}):
    """{name} for Numba code. A point that no step settles goes through Python."""
{body}'''

_JIT_BRANCH = """value, error = {entry}_steps({point})
return {result} if error <= SETTLED else {entry}_unsettled(({given},))"""


def package(function: SpecialFunction, box: Box | None, record: Record) -> str:
    """With no `box`, it is for the function's whole domain."""
    assert isinstance(record.outcome, Score)
    plan, evidence = read_plan(record.source, function), record.outcome.train.evidence
    name, args = function.name, ", ".join(function.arguments)
    kinds = [kind for kind in function.families if kind == "real" or plan.route(kind) != PlannedRoute()]
    resorts = {kind: _last_resorts(function, plan, kind) if box is None else [] for kind in kinds}
    wanted = [
        *(step.method for steps in resorts.values() for step in steps),
        "fallback:SETTLED",
        "dropin:DropIn",
        "dropin:Route",
        "dropin:through_python",
        *["fallback:better_of"] * bool(plan.steps),
    ]
    wanted += filter(None, (function.families[kind].undefined for kind in kinds))
    docstring = _DOCSTRING.format(name=name, usage=_usage(function, plan, evidence))
    imports = _IMPORTS + plans.library_imports(plan, wanted)
    blocks, routes = [docstring, imports, *filter(None, [plan.own_code]), *plans.table_definitions(plan)], []
    for kind in kinds:
        entry, route = function.entry(kind), plan.route(kind)
        blocks += [_steps(function, plan, kind, resorts[kind]), _sweep(function, kind)]
        parts = [f"{entry}_sweep", plans.fallback_of(function, route)]
        count, least = evidence["fallback_least"].get(kind, (0, 0.0))
        if kind == "real" and count >= _LEAST_EVIDENCE and (function.trusts_scipy or not route.steps):
            parts += [
                repr(tuple((box or function.ranges)[argument] for argument in function.arguments)),
                f"{10 ** (1 - least):.1e}",
            ]
        routes.append(f"{kind}=Route(\n" + "".join(f"        {part},\n" for part in parts) + "    )")
    settings = [
        f"scipy.special.{name}",
        f"outputs={function.outputs}",
        *routes,
        *["warns=False"] * (not evidence["estimates"]),
    ]
    blocks.append(f"{name}_solver = DropIn(\n" + "".join(f"    {part},\n" for part in settings) + ")")
    is_scipy = not plan.steps and not plan.own_code
    blocks.append(f"{name} = scipy.special.{name}" if is_scipy else _FUNCTION.format(name=name, args=args))
    blocks += [_WITH_ERROR.format(name=name, args=args), *_jit(function, kinds)]
    return "\n\n\n".join(blocks) + "\n"


def _usage(function: SpecialFunction, plan: CascadePlan, evidence: Mapping[str, Any]) -> str:
    name = function.name
    notes = [
        f"`{name}` takes what scipy's takes. `{name}_with_error` adds an estimate of the absolute error. "
        f"`{name}_jit` takes scalars, and can be called from Numba code."
    ]
    if plan.steps:
        notes.append(
            "The first call compiles, which takes under 30 s; later imports load the result from a cache. "
            "If this folder is read-only, set NUMBA_CACHE_DIR to one that is not."
        )
    if not evidence["estimates"]:
        notes.append("No method here estimates its own error, so it never warns.")
    if evidence["wrong"]:
        notes.append(f"It has under 10 digits on {evidence['wrong']} training cases and counterexamples.")
    idle = [
        step.name
        for kind, counts in evidence["answered"].items()
        for step, count in zip(plan.route(kind).steps, counts, strict=False)
        if not count
    ]
    if idle:
        notes.append(f"No training case took its value from these steps: {', '.join(idle)}.")
    return "\n\n".join(textwrap.fill(note, 100) for note in notes)


def _nothing(function: SpecialFunction, kind: str) -> str:
    """A NaN of the type that the methods return."""
    if function.outputs > 2:
        return f"np.full({function.outputs}, np.nan)"
    return "complex(np.nan, np.nan)" if kind == "complex" or function.outputs == 2 else "np.nan"


def _last_resorts(function: SpecialFunction, plan: CascadePlan, kind: str) -> list[PlannedStep]:
    used = {step.method for step in plan.route(kind).steps}
    return [
        PlannedStep(method, SETTLED)
        for method in function.families[kind].last_resorts
        if used and method not in used
    ]


def _steps(function: SpecialFunction, plan: CascadePlan, kind: str, last_resorts: list[PlannedStep]) -> str:
    args, undefined = ", ".join(function.arguments), function.families[kind].undefined
    finite = " and ".join(f"np.isfinite({argument})" for argument in function.arguments)
    poles = f" or {undefined.partition(':')[2]}({args})" if undefined else ""
    lines = [
        '"""The value with the least estimate of its relative error, and that estimate."""',
        f"best = {_nothing(function, kind)}, np.inf",
        f"if not ({finite}){poles}:",
        "    return best[0], np.nan  # scipy's answer stands.",
    ]
    steps = plan.route(kind).steps
    for step in steps:
        lines += _attempt(step, " and ".join(map(str, step.guard)), plan, args)
    # A guard is fitted to save time on the cases. It must not cost an input unlike them its only method.
    kept_back = {
        step.method: step for step in steps if all(s.guard for s in steps if s.method == step.method)
    }
    for step in (*kept_back.values(), *last_resorts):
        lines += _attempt(step, "best[1] > SETTLED", plan, args)[:2]
    # Inlining it in its callers saves one pass of the compiler over all the methods.
    head = f'@kernel(inline="always")\ndef {function.entry(kind)}_steps({args}):\n'
    return head + textwrap.indent("\n".join([*lines, "return best"]), "    ")


def _attempt(step: PlannedStep, condition: str, plan: CascadePlan, args: str) -> list[str]:
    given = f"({args},), {plan.tables[step.table]}" if step.table else args
    body = [
        f"best = better_of(best, {step.name}({given}))",
        f"if best[1] <= {step.accept!r}:",
        "    return best",
    ]
    return [f"if {condition}:", *(f"    {line}" for line in body)] if condition else body


def _sweep(function: SpecialFunction, kind: str) -> str:
    last = len(function.arguments) - 1
    row = [f"table[{n}, i]" + ".real" * (kind == "complex" and n < last) for n in range(last + 1)]
    nothing = _nothing(function, kind)
    return _SWEEP.format(
        entry=function.entry(kind),
        shape=f"(table.shape[1], {function.outputs})" if nothing.startswith("np.full") else "table.shape[1]",
        dtype="np.complex128" if nothing.startswith("complex") else "np.float64",
        row=", ".join(row),
    )


def _jit(function: SpecialFunction, kinds: list[str]) -> list[str]:
    """The blocks that define NAME_jit."""
    *parameters, last = function.arguments
    name, args = function.name, ", ".join(function.arguments)
    blocks, bodies = [], {}
    for kind in kinds:
        entry, scalar = function.entry(kind), "complex128" if kind == "complex" else "float64"
        result, returns = "value", f"numba.{scalar}"
        if function.outputs > 1:
            parts = ["value.real", "value.imag"]
            parts = parts if function.outputs == 2 else [f"value[{n}]" for n in range(function.outputs)]
            result, returns = f"({', '.join(parts)})", f"numba.types.UniTuple({returns}, {function.outputs})"
        blocks.append(f"{entry}_unsettled = through_python({name}, {returns})")
        point = ", ".join([*(f"float({parameter})" for parameter in parameters), f"np.{scalar}({last})"])
        given = ", ".join([*parameters, f"np.{scalar}({last})"])
        bodies[kind] = textwrap.indent(
            _JIT_BRANCH.format(entry=entry, point=point, result=result, given=given), "    "
        )
    body = bodies["real"]
    if len(kinds) > 1:
        blocks += [f"def {name}_{kind}_point({args}):\n{text}" for kind, text in bodies.items()]
        blocks.append(_BY_TYPE.format(name=name, args=args, last=last))
        body = f"    return {name}({args})"
    return [*blocks, _JIT.format(name=name, args=args, body=body)]
