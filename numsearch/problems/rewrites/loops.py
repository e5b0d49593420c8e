"""Compiling loops: a whole function, or one loop taken out of a function that does other things too."""

import ast
import itertools
from collections.abc import Iterator

from numsearch.problems.rewrites import Rewrite
from numsearch.problems.rewrites.edit import Rewriting, site
from numsearch.problems.rewrites.liveness import assigned, follow, needed_after, set_before
from numsearch.programs.code import Code, Function

_COMPILED = "numsearch.seeds.speedup.loops.compiled"
_LOOPS = (ast.For, ast.While, ast.comprehension)
_PAUSES = (ast.Yield, ast.YieldFrom, ast.Await)
# What `compiled` is known to leave to Python. It decides for itself; these only set the order of trying.
_COMPILABLE = (
    "numpy.",
    "math.",
    "cmath.",
    "heapq.",
    "itertools.",
    "random.",
    "scipy.special.",
    "scipy.linalg.norm",
)
_NOT_COMPILABLE = (
    "default_rng",
    "seed",
    "RandomState",
    "Random",
    "meshgrid",
    "eig",
    "print",
    "open",
    "dict",
    "str",
)
_DEEPEST_LOOP_TAKEN = 3


def rewrites(program: Code) -> Iterator[Rewrite]:
    for function in program.all(ast.FunctionDef):
        outers = [function, *program.ancestors(function)]
        if any(
            program.meaning(each) == _COMPILED
            for outer in outers
            for each in getattr(outer, "decorator_list", ())
        ):
            continue
        wrappers = {program.meaning(each) for each in function.decorator_list}
        if not wrappers <= {"staticmethod", "classmethod", "property"}:
            continue
        if _depth(program, function) and not any(isinstance(node, _PAUSES) for node in ast.walk(function)):
            yield _decorated(program, function)
        for loop in program.all(ast.stmt, function):
            if program.scope(loop) is function and _is_loop(loop):
                runs = dict.fromkeys([tuple(_widened(program, function, loop)), (loop,)])
                yield from filter(None, (_extracted(program, function, loop, list(run)) for run in runs))


def _is_loop(statement: ast.stmt) -> bool:
    simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.Return)
    return isinstance(statement, ast.For | ast.While) or (
        simple and any(isinstance(n, ast.comprehension) for n in ast.walk(statement))
    )


def _called(program: Code, node: ast.AST) -> list[ast.AST]:
    """The program's own functions that a call may be of."""
    match node:
        case ast.Call(func=ast.Name() as name):
            return [each for each in program.bindings(name) if isinstance(each, ast.FunctionDef)]
        case ast.Call(func=ast.Attribute(value=ast.Name(id="self"), attr=method)):
            return [each for each in program.all(ast.FunctionDef) if each.name == method]
    return []


def _depth(program: Code, node: ast.AST, callers: tuple[ast.AST, ...] = ()) -> int:
    """How deeply loops nest here, those of helpers included. Recursion counts as a loop."""
    if node in callers:
        return 1
    if isinstance(node, ast.FunctionDef):
        callers = (*callers, node)
    helpers = _called(program, node) if len(callers) < _DEEPEST_LOOP_TAKEN else []
    inner = max(
        (_depth(program, each, callers) for each in (*ast.iter_child_nodes(node), *helpers)), default=0
    )
    return inner + (
        len(node.generators)
        if isinstance(node, ast.ListComp | ast.GeneratorExp)
        else isinstance(node, ast.For | ast.While)
    )


def _looks_compilable(program: Code, node: ast.AST, seen: set[ast.AST]) -> bool:
    """Conditional code does not count, since it may never be reached."""
    if node in seen or isinstance(node, ast.If | ast.Assert | ast.Raise | ast.ExceptHandler | ast.arguments):
        return True
    seen.add(node)
    if isinstance(node, ast.JoinedStr | ast.DictComp | ast.Import | ast.ImportFrom) or (
        isinstance(node, ast.Dict) and node.keys
    ):
        return False
    if isinstance(node, ast.Call):
        meaning = program.meaning(node.func)
        foreign = "." in meaning and not meaning.startswith(_COMPILABLE)
        is_class = isinstance(node.func, ast.Name) and any(
            isinstance(each, ast.ClassDef) for each in program.bindings(node.func)
        )
        if (
            foreign
            or is_class
            or meaning.rpartition(".")[2] in _NOT_COMPILABLE
            or meaning.startswith("numpy.fft")
        ):
            return False
    return all(
        _looks_compilable(program, each, seen)
        for each in (*ast.iter_child_nodes(node), *_called(program, node))
    )


def _promise(program: Code, node: ast.AST) -> float:
    if not _looks_compilable(program, node, set()):
        return 1.02
    repeated = any(isinstance(outer, _LOOPS) for outer in program.ancestors(node))
    return (4 if repeated else 12) * min(_depth(program, node), 4)


def _decorated(program: Code, function: ast.FunctionDef) -> Rewrite:
    edit, (start, _) = Rewriting(program), program.span(function)
    indent = program.source[program.source.rfind("\n", 0, start) + 1 : start]
    edit.splice(start, start, f"@{edit.imported(_COMPILED)}\n{indent}")
    # Of a function and the helper that holds its loops, the outer one saves more.
    bonus = 1.2 if any(_called(program, node) for node in ast.walk(function)) else 1.1
    promise = _promise(program, function)
    return edit.done(
        function.name,
        f"`{function.name}` is compiled with Numba",
        promise * bonus if promise > 2 else promise,
    )


def _interface(
    program: Code, function: ast.FunctionDef, run: list[ast.stmt]
) -> tuple[list[str], list[str]] | None:
    """The variables that go in and come out, if these statements can become a function."""
    inside = {node for statement in run for node in ast.walk(statement)}
    written = list(dict.fromkeys(name for statement in run for name in assigned(statement)))
    names = sorted((node for node in inside if isinstance(node, ast.Name)), key=program.span)
    outer = {name.id: name for name in names if program.owner(name) not in inside}
    if any(name not in outer or program.owner(outer[name]) is not function for name in written):
        return None
    if any(name.id in written and name not in inside for name in _captured(program, function)):
        return None
    needed, sure = follow(run)
    later = set() if isinstance(run[-1], ast.Return) else needed_after(program, run[-1])
    outputs = [name for name in written if name in later]
    wanted = needed | set(outputs) - sure
    inputs = [name for name in outer if name in wanted and program.owner(outer[name]) is not program.tree]
    # A variable that may have no value yet cannot be passed. That is harmless only if it surely has none.
    unset = set(inputs) - set_before(program, run[0])
    repeated = any(isinstance(each, _LOOPS) for each in program.ancestors(run[0]))
    for name in unset.intersection(written):
        if repeated or any(
            program.span(each) < program.span(run[0]) for each in program.bindings(outer[name])
        ):
            return None
        inputs.remove(name)
    return inputs, outputs


def _captured(program: Code, function: ast.FunctionDef) -> Iterator[ast.Name]:
    """The uses of a function's variables in the functions nested in it."""
    for nested in ast.walk(function):
        if nested is not function and isinstance(nested, Function | ast.Lambda):
            yield from (name for name in program.all(ast.Name, nested) if program.owner(name) is function)


def _widened(program: Code, function: ast.FunctionDef, loop: ast.stmt) -> list[ast.stmt]:
    """A loop that appends, with the statements round it that make its lists and turn them into arrays."""
    appended = {ast.unparse(each.value) for each in program.all(ast.Attribute, loop) if each.attr == "append"}
    if loop not in function.body:
        return [loop]

    def joins(statement: ast.stmt) -> bool:
        plain = isinstance(statement, ast.Assign | ast.Return) and _looks_compilable(
            program, statement, set()
        )
        return plain and any(name.id in appended for name in program.all(ast.Name, statement))

    place = function.body.index(loop)
    before = itertools.takewhile(joins, reversed(function.body[:place]))
    return [*reversed(list(before)), loop, *itertools.takewhile(joins, function.body[place + 1 :])]


def _is_movable(program: Code, loop: ast.stmt) -> bool:
    for node in ast.walk(loop):
        if isinstance(node, (*_PAUSES, ast.Global, ast.Nonlocal, ast.Delete, ast.Import, ast.ImportFrom)):
            return False
        if isinstance(node, ast.Return) and node is not loop and program.scope(node) is program.scope(loop):
            return False
        if isinstance(node, ast.Constant | ast.JoinedStr) and node.lineno != node.end_lineno:
            return False
        name = getattr(node, "id", None) or getattr(node, "attr", "")
        if name in ("super", "locals", "eval") or (name.startswith("__") and not name.endswith("__")):
            return False
    jumps_out = any(
        isinstance(n, ast.Break | ast.Continue)
        for each in getattr(loop, "orelse", ())
        for n in ast.walk(each)
    )
    depth = sum(isinstance(outer, _LOOPS) for outer in program.ancestors(loop))
    guarded = any(isinstance(outer, ast.Try) for outer in program.ancestors(loop))
    return not jumps_out and not guarded and depth < _DEEPEST_LOOP_TAKEN


def _extracted(
    program: Code, function: ast.FunctionDef, loop: ast.stmt, run: list[ast.stmt]
) -> Rewrite | None:
    """Move a run of statements, which holds the loop, to a compiled function of their own."""
    edit, start, end = Rewriting(program), program.span(run[0])[0], program.span(run[-1])[1]
    indent = program.source[edit.line_start(run[0]) : start]
    movable = not indent.strip() and all(_is_movable(program, statement) for statement in run)
    interface = _interface(program, function, run) if movable else None
    if interface is None:
        return None
    inputs, outputs = (", ".join(names) for names in interface)
    name = edit.fresh(f"_{function.name.strip('_')}_loop")
    lines = [line.removeprefix(indent) for line in program.source[start:end].split("\n")]
    lines += [f"return {outputs}"] if outputs else []
    body = "".join(f"    {line}\n" if line.strip() else "\n" for line in lines)
    top = next(
        node for node in (function, *program.ancestors(function)) if program.parent(node) is program.tree
    )
    edit.insert_above(top, f"@{edit.imported(_COMPILED)}\ndef {name}({inputs}):\n{body}\n\n")
    prefix = "return " if isinstance(run[-1], ast.Return) else f"{outputs} = " if outputs else ""
    edit.splice(start, end, f"{prefix}{name}({inputs})")

    promise, what = _promise(program, loop), program.summary(loop)
    around = next((outer for outer in program.ancestors(loop) if isinstance(outer, _LOOPS)), function)
    if promise > 2 and _looks_compilable(program, around, set()):
        promise = promise**0.5  # Compiling what is round it is tried first, and would cover it.
    if len(run) > 1:
        promise, what = promise * 1.2, f"{what}, with its lists,"
    return edit.done(
        f"{site(program, loop)} {len(run)}", f"{what} in `{function.name}` is compiled with Numba", promise
    )
