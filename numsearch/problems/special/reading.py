"""Reads any program as a plan, without running it."""

import ast
import contextlib
import functools
import math
from dataclasses import replace

from numsearch.problems.special.plan import (
    FITTED,
    LIST_NAMES,
    PACKAGE,
    CascadePlan,
    Condition,
    PlannedRoute,
    PlannedStep,
)
from numsearch.programs.edit import only_statements, renamed
from numsearch.programs.names import bound_by
from numsearch.programs.source import parse
from numsearch.scorers.special.function import SpecialFunction
from numsearch.scorers.special.judge import StepsOutline


class _NotAList(Exception):
    """The statement is not in the form that `plan.write` gives."""


def read_plan(source: str, function: SpecialFunction) -> CascadePlan:
    """The plan of any program that parses. A function that is no plain list becomes the fallback."""
    module = parse(source)
    reader = _ListReader(module, source, function)
    entries = {kind: function.entry(kind) for kind in function.families}
    plain = {kind: PlannedRoute((), entry) for kind, entry in entries.items() if entry in reader.bindings}
    routes = dict(plain)
    for kind in plain:
        with contextlib.suppress(_NotAList):
            family = function.families[kind]
            routes[kind] = reader.route(entries[kind], family.methods, family.traits)
    if not any(route.otherwise for route in routes.values()):
        return CascadePlan(routes)
    own = [statement for statement in module.body if statement not in reader.taken]
    used = {node.id for statement in own for node in ast.walk(statement) if isinstance(node, ast.Name)}
    if used & {name for statement in reader.taken for name in bound_by(statement)}:
        routes, own = plain, module.body  # Its own code refers to the lists, so they must stay in it.
    else:
        used.update(route.otherwise for route in routes.values() if route.otherwise)
        own = [statement for statement in own if not _is_idle_import(statement, used)]
    if ast.get_docstring(module) is not None:
        own = own[1:]  # So that its imports can join an export's.
    names = _fresh_names(own, function)
    for kind, route in routes.items():
        routes[kind] = replace(
            route, otherwise=route.otherwise and names.get(route.otherwise, route.otherwise)
        )
    return CascadePlan(routes, renamed(only_statements(source, module, own), names))


def outline_of(function: SpecialFunction, source: str) -> StepsOutline:
    plan = read_plan(source, function)
    return StepsOutline(
        {kind: len(route.steps) for kind, route in plan.routes.items()},
        frozenset(kind for kind, route in plan.routes.items() if route.otherwise),
        sum(step.penalty for step in plan.steps),
    )


def _is_idle_import(statement: ast.stmt, used: set[str]) -> bool:
    """One that only the lists needed; `plan.write` puts it back."""
    if isinstance(statement, ast.ImportFrom) and not (statement.module or "").startswith(PACKAGE):
        return False
    return isinstance(statement, ast.Import | ast.ImportFrom) and not used & set(bound_by(statement))


def _fresh_names(statements: list[ast.stmt], function: SpecialFunction) -> dict[str, str]:
    """New names for whatever the program's own code binds that a list or an export would bind again."""
    methods = [method.partition(":")[2] for family in function.families.values() for method in family.methods]
    reserved = {
        *LIST_NAMES,
        *methods,
        "kernel",
        "better_of",
        "DropIn",
        "through_python",
        "Route",
        "no_fallback",
        "AccuracyWarning",
        "SETTLED",
        function.name,
    }
    bound = {name: statement for statement in statements for name in bound_by(statement)}
    names = {}
    for name, statement in bound.items():
        from_library = isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith(PACKAGE)
        if (name in reserved or name.startswith((f"{function.name}_", "FITTED_"))) and not from_library:
            names[name] = f"own_{name}"
            while names[name] in bound:
                names[name] += "_"
    return names


class _ListReader:
    """Recognises lists. It never runs the source, and accepts only the family's methods and traits."""

    def __init__(self, module: ast.Module, source: str, function: SpecialFunction) -> None:
        self.taken: list[ast.stmt] = []
        self.bindings: dict[str, list[ast.stmt]] = {}
        self._source = source
        self._function = function
        self._library: dict[str, str] = {}
        for statement in module.body:
            for name in bound_by(statement):
                self.bindings.setdefault(name, []).append(statement)
            if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith(f"{PACKAGE}."):
                short = (statement.module or "").removeprefix(f"{PACKAGE}.")
                self._library |= {a.asname or a.name: f"{short}:{a.name}" for a in statement.names}

    def route(self, entry: str, methods: tuple[str, ...], traits: tuple[str, ...]) -> PlannedRoute:
        statement, value = self._assignment(entry)
        taken = [statement]
        match value:
            case ast.Call(func=callee, args=calls, keywords=keywords) if (
                self._from_library(callee) == "cascade:cascade"
            ):
                steps = tuple(self._step(call, methods, traits, taken) for call in calls)
                route = PlannedRoute(
                    steps, self._fallback({word.arg: word.value for word in keywords}.get("otherwise"))
                )
            case _:
                route = PlannedRoute((), self._fallback(value))
        self.taken += taken
        return route

    def _assignment(self, name: str) -> tuple[ast.stmt, ast.expr]:
        match self.bindings.get(name):
            case [ast.Assign(targets=[ast.Name()], value=value) as statement]:
                return statement, value
        raise _NotAList

    def _from_library(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Name) and all(
            isinstance(s, ast.ImportFrom) for s in self.bindings.get(node.id, ())
        ):
            return self._library.get(node.id)
        return None

    def _fallback(self, node: ast.expr | None) -> str | None:
        if node is not None and ast.unparse(node) == f"scipy.special.{self._function.name}":
            return None
        if isinstance(node, ast.Name):
            return node.id
        raise _NotAList

    def _step(
        self, call: ast.expr, methods: tuple[str, ...], traits: tuple[str, ...], taken: list[ast.stmt]
    ) -> PlannedStep:
        if not (
            isinstance(call, ast.Call)
            and self._from_library(call.func) == "cascade:step"
            and len(call.args) == 1
        ):
            raise _NotAList
        method, given = self._from_library(call.args[0]), {word.arg: word.value for word in call.keywords}
        if method is None or method not in methods or ("table" in given) != (method in FITTED.values()):
            raise _NotAList
        step = PlannedStep(method, _number(given["accept"]) if "accept" in given else 1e-15)
        match given.get("where"):
            case ast.Lambda(args=arguments, body=body) if ast.unparse(arguments) == ", ".join(
                self._function.arguments
            ):
                step = replace(step, guard=tuple(_conditions(body, traits)))
            case None:
                pass
            case _:
                raise _NotAList
        if "table" in given:
            statement, value = self._assignment(ast.unparse(given["table"]))
            if not (
                isinstance(value, ast.Call) and ast.unparse(value.func) == "np.array" and len(value.args) == 1
            ):
                raise _NotAList
            taken.append(statement)
            step = replace(step, table=ast.get_source_segment(self._source, value.args[0]))
        return step


def _conditions(node: ast.expr, traits: tuple[str, ...]) -> list[Condition]:
    match node:
        case ast.BinOp(left=left, op=ast.BitAnd(), right=right):
            return _conditions(left, traits) + _conditions(right, traits)
        case ast.BoolOp(op=ast.And(), values=parts):
            return [condition for part in parts for condition in _conditions(part, traits)]
        case ast.Compare(left=left, ops=[ast.Gt() | ast.Lt() as sign], comparators=[limit]):
            trait = _by_form(traits).get(ast.unparse(left))
            if trait is not None:
                return [Condition(trait, isinstance(sign, ast.Gt), _number(limit))]
    raise _NotAList


@functools.cache
def _by_form(traits: tuple[str, ...]) -> dict[str, str]:
    return {ast.unparse(parse(trait)): trait for trait in traits}


def _number(node: ast.expr) -> float:
    try:
        value = float(ast.literal_eval(node))
    except (ValueError, TypeError, OverflowError):
        raise _NotAList from None
    if not math.isfinite(value):
        raise _NotAList
    return value
