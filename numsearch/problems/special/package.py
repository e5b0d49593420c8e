"""Writes a node as a module with scipy's interface."""

import textwrap
from collections.abc import Mapping
from typing import Any

from numsearch.core import Record, Score
from numsearch.problems.special import plan as plans
from numsearch.problems.special.cases import Box, bounding_box
from numsearch.problems.special.exported_route import ExportedRoute
from numsearch.problems.special.plan import CascadePlan, PlannedRoute, PlannedStep
from numsearch.problems.special.reading import read_plan
from numsearch.scorers.special.batch import Batch
from numsearch.scorers.special.function import ALL_COMPLEX, SpecialFunction

# A fallback's error inside the tested box is taken as ten times the worst of at least this many cases.
_LEAST_EVIDENCE = 30
# The fixed list for complex parameters settles for 14 digits, since each further step is much slower.
_ALL_COMPLEX_ACCEPT = 2e-14
_KEYWORDS = {"real": "real", "complex": "complex_last", ALL_COMPLEX: "all_complex"}

_FUNCTION = '''def {name}({args}, out=None, **options):
    """Called as scipy.special.{name} is. Warns if a result may have fewer than 10 correct digits."""
    return {name}_solver.call(({args},), out, options)'''

_WITH_ERROR = '''def {name}_with_error({args}):
    """The result and an estimate of its absolute error, which is infinite where nothing is known."""
    return {name}_solver.with_error(({args},))'''

_JIT = '''def {name}_by_type({args}):
    """Stands for the route that suits the types, in Numba code."""


@numba.extending.overload({name}_by_type)
def {name}_choose({args}):
{choices}


@numba.njit
def {name}_jit({args}):
    """{name} for Numba code. A point that no quick step settles goes through Python."""
    return {name}_by_type({args})'''


def package(function: SpecialFunction, box: Box | None, train: Mapping[str, Batch], record: Record) -> str:
    """With no `box`, it is for the function's whole domain."""
    assert isinstance(record.outcome, Score)
    plan, evidence = read_plan(record.source, function), record.outcome.train.evidence
    names = {"name": function.name, "args": ", ".join(function.arguments)}
    is_scipy = function.trusts_scipy and not (plan.steps or plan.own_code or evidence["wrong"])
    routes = _routes(function, plan, whole_domain=box is None)
    settings = [f"scipy.special.{function.name}", f"outputs={function.outputs}"]
    for route in routes:
        parts = [*route.parts(), *_fallback(route, plan, evidence, box, train)]
        settings.append(f"{_KEYWORDS[route.kind]}={_call('Route', parts)}")
    blocks = [
        f'"""A replacement for scipy.special.{function.name}.\n\n{_usage(function, routes, evidence)}\n"""',
        _imports(plan, routes),
        plan.own_code,
        f"{function.name} = scipy.special.{function.name}" if is_scipy else _FUNCTION.format(**names),
        *(text for route in routes for text in route.order()),
        _WITH_ERROR.format(**names),
        *plans.table_definitions(plan),
        *(route.sweep() for route in routes),
        f"{function.name}_solver = {_call('DropIn', settings)}",
        *(route.for_numba() for route in routes),
        _JIT.format(**names, choices=_choices(function, routes)),
    ]
    return "\n\n\n".join(filter(None, blocks)) + "\n"


def _routes(function: SpecialFunction, plan: CascadePlan, whole_domain: bool) -> list[ExportedRoute]:
    routes = [
        ExportedRoute(
            function, kind, family, plan.route(kind).steps, family.last_resorts * whole_domain, plan.tables
        )
        for kind, family in function.families.items()
        if kind == "real" or plan.route(kind) != PlannedRoute()
    ]
    # A model's program is exported as it is, with nothing from the library to flatter it.
    if function.all_complex is not None and whole_domain and plan.steps:
        steps = tuple(PlannedStep(method, _ALL_COMPLEX_ACCEPT) for method in function.all_complex.methods)
        routes.append(ExportedRoute(function, ALL_COMPLEX, function.all_complex, steps, (), {}))
    return routes


def _fallback(
    route: ExportedRoute,
    plan: CascadePlan,
    evidence: Mapping[str, Any],
    box: Box | None,
    train: Mapping[str, Batch],
) -> list[str]:
    """What a route falls back on. A program's own function serves only where it was tested."""
    function, kind = route.function, route.kind
    if kind == ALL_COMPLEX:
        return ["no_fallback"]
    scipys, own = f"scipy.special.{function.name}", plan.route(kind).otherwise
    count, least = evidence["fallback_least"].get(kind, (0, 0.0))
    measured = count >= _LEAST_EVIDENCE and (function.trusts_scipy or not route.steps)
    if kind not in train or not (own or measured):
        return [scipys]
    tested = box if box and kind == "real" else bounding_box(function, train[kind])
    parts = [scipys, f"tested={tuple(tuple(tested[name]) for name in function.arguments)!r}"]
    return [*parts, f"inside={own or scipys}", *[f"tested_error={10 ** (1 - least):.1e}"] * measured]


def _imports(plan: CascadePlan, routes: list[ExportedRoute]) -> str:
    wanted = ["fallback:SETTLED", "dropin:DropIn", "dropin:through_python", "route:Route"]
    wanted += ["dropin:no_fallback"] * (routes[-1].kind == ALL_COMPLEX)
    wanted += [name for route in routes for name in route.imports]
    packages = [*["cmath"] * (len(routes) > 1), "math", "numba", "numpy as np", "scipy.special"]
    lines = [*(f"import {package}" for package in packages), "from numsearch.seeds.jit import kernel"]
    return "\n".join([*lines, plans.library_imports(plan, wanted)])


def _call(callee: str, arguments: list[str]) -> str:
    return f"{callee}(\n" + "".join(textwrap.indent(f"{part},\n", "    ") for part in arguments) + ")"


def _choices(function: SpecialFunction, routes: list[ExportedRoute]) -> str:
    """The body of the function by which Numba picks a route."""
    lines = []
    for route in routes:
        real = {"real": function.arguments, "complex": function.arguments[:-1], ALL_COMPLEX: ()}[route.kind]
        condition = f"not any(x in numba.types.complex_domain for x in [{', '.join(real)}])"
        lines += [f"if {condition}:", f"    return {route.entry}_point"] if real else []
    lines.append(f"return {routes[-1].entry}_point" if routes[-1].kind == ALL_COMPLEX else "return None")
    return textwrap.indent("\n".join(lines), "    ")


def _usage(function: SpecialFunction, routes: list[ExportedRoute], evidence: Mapping[str, Any]) -> str:
    name, args = function.name, ", ".join(function.arguments)
    notes = [
        f"`{name}({args})` takes what scipy's takes. `{name}_with_error` adds an estimate of the absolute "
        f"error. `{name}_jit` takes scalars, and can be called from Numba code."
    ]
    for route in filter(lambda route: route.steps, routes):
        order = ", ".join(dict.fromkeys(step.name for step in (*route.quick, *route.slow, *route.retries)))
        arguments = {
            "real": "real arguments",
            "complex": f"complex {function.arguments[-1]}",
            ALL_COMPLEX: "other complex arguments, which the run neither searched nor tested",
        }
        notes.append(f"For {arguments[route.kind]}, `{route.entry}_steps` tries in this order: {order}.")
    if any(route.steps for route in routes):
        notes.append(
            "A method is compiled when it is first needed, which takes some seconds, and is then cached. "
            "If this folder is read-only, set NUMBA_CACHE_DIR to one that is not."
        )
    if not evidence["estimates"]:
        notes.append(
            "No method here estimates its own error. So it warns inside the tested ranges unless every "
            "training case had nearly 12 digits. Outside them it returns scipy's value, and warns."
        )
    if evidence["wrong"]:
        had = "Without its last tries, it had" if any(route.retries for route in routes) else "It has"
        notes.append(f"{had} under 10 digits on {evidence['wrong']} training cases and counterexamples.")
    idle = [
        step.name
        for route in routes
        for step, count in zip(route.steps, evidence["answered"].get(route.kind, ()), strict=False)
        if not count
    ]
    if idle:
        notes.append(f"No training case took its value from these steps: {', '.join(idle)}.")
    return "\n\n".join(textwrap.fill(note, 100) for note in notes)
