"""What a program's text shows of how it uses `solve_ivp` and `odeint`."""

import ast
import itertools
import re

from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.rewrites.edit import uses_of
from numsearch.programs.code import Code, argument

SOLVERS = SOLVE_IVP, ODEINT = ("scipy.integrate.solve_ivp", "scipy.integrate.odeint")
_NO_STEPS = re.compile(
    r"\.(success|status|message|sol|[ty]_events|t\[-1]|y\.T\[-1]|y\[[^,]+, -1]|y\[-?\d+]\[-1])"
)
# For an event that never came, scipy's states are a vector. These uses cannot tell.
_ANY_SHAPE = re.compile(r"\[\w+](\.size|\[-?\w+(, -?\w+)?])")


def is_start(program: Code, display: ast.expr) -> bool:
    """Whether a list is written out for a variable that only starts solvers, which take it as an array."""

    def starts(read: ast.Name) -> bool:
        call = program.parent(read)
        call = program.parent(call) if isinstance(call, ast.keyword) else call
        if not (isinstance(call, ast.Call) and program.is_call(call, *SOLVERS)):
            return False
        return read is argument(call, 1 if program.meaning(call.func).endswith("odeint") else 2, "y0")

    match (parent := program.parent(display)), program.statement(display):
        case _, ast.Assign(targets=[target], value=value) if value is display:
            pass
        case ast.Tuple(elts=values), ast.Assign(targets=[ast.Tuple(elts=names)], value=value) if (
            value is parent and len(names) == len(values)
        ):
            target = names[values.index(display)]
        case _:
            return False
    reads = program.reads(target) if isinstance(target, ast.Name) else []
    return bool(reads) and all(map(starts, reads)) and len(program.bindings(reads[0])) > 1


def counts_read(program: Code) -> Refusal | None:
    """No compiled integrator counts as scipy's does."""
    read = sorted({"nfev", "njev", "nlu"} & {node.attr for node in program.all(ast.Attribute)})
    return Refusal(f"a solver whose `{read[0]}` is read", "do without that count") if read else None


def ignores(program: Code, function: ast.AST, place: int, depth: int = 3) -> bool:
    """Whether a parameter is at most passed on, to functions that ignore it."""
    if not (isinstance(function, ast.FunctionDef | ast.Lambda) and depth):
        return False
    names = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    names = names[names[:1] == ["self"] :][place : place + 1]

    def is_passed_on(use: ast.Name) -> bool:
        match program.parent(use):
            case ast.Call(func=ast.Name() as name, args=args) if use in args:
                callees, before = program.bindings(name), args[: args.index(use)]
                is_sure = len(callees) == 1 and not any(isinstance(each, ast.Starred) for each in before)
                return is_sure and ignores(program, callees[0], len(before), depth - 1)
        return False

    return bool(names) and all(is_passed_on(n) for n in program.all(ast.Name, function) if n.id in names)


def _paths(program: Code, node: ast.expr) -> list[str]:
    """The ever longer chains of attributes and indices that follow an expression."""
    parts = itertools.takewhile(
        lambda each: isinstance(each, ast.Attribute | ast.Subscript), program.ancestors(node)
    )
    return [ast.unparse(part).removeprefix(ast.unparse(node)) for part in parts]


def reads_steps(program: Code, call: ast.Call) -> bool:
    """Whether the solver's own steps show in what is used of its result."""
    return not all(any(map(_NO_STEPS.fullmatch, _paths(program, use))) for use in uses_of(program, call))


def reads_shape_of_events(program: Code) -> bool:
    uses = (node for node in program.all(ast.Attribute) if node.attr == "y_events")
    return not all(any(map(_ANY_SHAPE.fullmatch, _paths(program, use))) for use in uses)
