"""Translates statements. One that cannot be compiled and never ran hands the call back to Python."""

import ast
import contextlib
import functools
import io
import tokenize
from collections.abc import Iterator, Sequence
from dataclasses import replace

from numsearch.problems.compiling import assignments, functions, iteration, variables
from numsearch.problems.compiling.arrays import Elements, settled
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import NONE, PENDING
from numsearch.problems.compiling.variables import Path, here, meet
from numsearch.problems.compiling.writer import FunctionWriter, Typed
from numsearch.problems.rewrites.liveness import assigned

_ADVICE: dict[type, str] = {
    ast.Global: "pass the value in and return the new one",
    ast.Nonlocal: "pass the value in and return the new one",
    ast.Try: "test for the case with `if`",
    ast.Raise: "return a value that marks the case",
}


def block(out: FunctionWriter, statements: Sequence[ast.stmt]) -> None:
    assembly = out.assembly
    for statement in statements:
        if not out.reachable:
            return
        _comments(out, statement)
        count, before, loops = len(out.lines), here(out), len(out.exits)
        out.known, out.at = {}, statement
        assembly.statements.add(statement)
        try:
            _statement(out, statement, statements)
        except Refusal as refusal:
            del out.lines[count:], out.exits[loops:]
            meet(out, [before])
            if assembly.seen.visits(statement):
                assembly.refusals[statement] = replace(refusal, line=refusal.line or statement.lineno)
                _learn_from(out, statement)
                out.reachable &= not isinstance(statement, ast.Return)
            else:
                out.emit(
                    f"raise NotImplementedError({f'Python must run {out.program.summary(statement)}'!r})"
                )
                out.reachable = False


def _learn_from(out: FunctionWriter, statement: ast.stmt) -> None:
    """What a refused statement assigns is unknown. Its branches may still show what a list holds."""
    if isinstance(statement, ast.If):
        with contextlib.suppress(Refusal):
            _branches(out, "if True:", statement)
    else:
        out.variables.update(dict.fromkeys(assigned(statement), Typed("", PENDING)))


@functools.lru_cache(maxsize=8)
def _comments_of(source: str) -> dict[int, str]:
    tokens = tokenize.generate_tokens(io.StringIO(source).readline)
    return {token.start[0]: token.string for token in tokens if token.type == tokenize.COMMENT}


def _comments(out: FunctionWriter, statement: ast.stmt) -> None:
    last = statement.lineno if hasattr(statement, "body") else statement.end_lineno or 0
    comments = _comments_of(out.program.source)
    out.put([comments[line] for line in range(out.commented + 1, last + 1) if line in comments])
    out.commented = max(out.commented, last)


def _statement(out: FunctionWriter, node: ast.stmt, siblings: Sequence[ast.stmt]) -> None:
    match node:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            pass
        case ast.Expr():
            if (value := settled(out, out.value(node.value))).code.endswith(")"):
                out.emit(value.code)
        case ast.Assign():
            assignments.assignment(out, node.targets, node.value, siblings)
        case ast.AnnAssign(value=ast.expr() as source):
            assignments.assignment(out, [node.target], source, siblings)
        case ast.AugAssign():
            assignments.augmented(out, node)
        case ast.If():
            test = out.truth(node.test)
            if test in ("True", "False"):
                block(out, node.body if test == "True" else node.orelse)
            else:
                _branches(out, f"if {test}:", node)
        case ast.For():
            _for(out, node)
        case ast.While():
            _while(out, node)
        case ast.Break() | ast.Continue() if out.exits:
            out.exits[-1][isinstance(node, ast.Continue)].append(here(out))
            out.emit(ast.unparse(node))
            out.reachable = False
        case ast.Return() if out.on_return:
            out.on_return(out.value(node.value) if node.value else Typed("None", NONE))
            out.reachable = False
        case ast.Assert():
            out.require(out.truth(node.test))
        case ast.FunctionDef(decorator_list=[]):
            variables.assign(out, node.name, functions.made_here(out, node))
            out.commented = node.end_lineno or 0
        # Compiled code raises wherever Python would, and then Python runs the handler.
        case ast.Try(finalbody=[]) if not any(
            out.assembly.seen.visits(each.body[0]) for each in node.handlers
        ):
            block(out, node.body)
            block(out, node.orelse)
        case ast.Try(finalbody=[], handlers=[handler]) if _catches_value_errors(out, handler):
            if not _attempt(out, [*node.body, *node.orelse], len(node.body), handler):
                raise Refusal("an exception that is raised and caught", _ADVICE[ast.Try])
        case ast.Delete(targets=[ast.Subscript() as target]) if not isinstance(target.slice, ast.Slice):
            assignments.deletion(out, target)
        case ast.With(items=[ast.withitem(context_expr=ast.Call() as call, optional_vars=None)]) if _is_quiet(
            out, call
        ):
            block(out, node.body)
        case _:
            raise Refusal(out.program.summary(node), _ADVICE.get(type(node), "move it out of the loop"))


def _catches_value_errors(out: FunctionWriter, handler: ast.ExceptHandler) -> bool:
    kinds = getattr(handler.type, "elts", [handler.type])
    return not handler.name and any(
        each is None or out.program.meaning(each) in ("ValueError", "Exception") for each in kinds
    )


def _attempt(out: FunctionWriter, run: Sequence[ast.stmt], tried: int, handler: ast.ExceptHandler) -> bool:
    """A bracket with no root leads to the handler. Says whether the first `tried` statements have one."""
    if not tried or not out.reachable:
        block(out, run)
        return False
    before, refused = here(out), len(out.assembly.refusals)
    with out.aside() as lines:
        block(out, run[:1])
    place = next((n for n, line in enumerate(lines) if line.startswith("lib.bracketed(")), None)
    if place is None:
        out.put(lines)
        return _attempt(out, run[1:], tried - 1, handler) or len(out.assembly.refusals) > refused
    after = here(out)
    out.put(lines[:place])
    meet(out, [before])
    with out.indented(f"if {lines[place].replace('lib.bracketed', 'np.isnan')}:"):
        block(out, handler.body)
    caught = here(out)
    meet(out, [after])
    with out.indented("else:"):
        out.put(lines[place + 1 :])
        _attempt(out, run[1:], tried - 1, handler)
    meet(out, [caught, here(out)])
    return True


def _is_quiet(out: FunctionWriter, call: ast.Call) -> bool:
    return out.program.is_call(call, "numpy.errstate") and {ast.unparse(k.value) for k in call.keywords} == {
        "'ignore'"
    }


def _branches(out: FunctionWriter, head: str, node: ast.If) -> None:
    before = here(out)
    with out.indented(head):
        block(out, node.body)
    then = here(out)
    meet(out, [before])
    with out.aside() as lines:
        block(out, node.orelse)
    heads = [line for line in lines if not line.startswith(" ")]
    if (
        heads
        and heads[0].startswith("if ")
        and all(line.startswith(("elif ", "else:")) for line in heads[1:])
    ):
        out.put([f"el{lines[0]}", *lines[1:]])
    elif lines:
        with out.indented("else:"):
            out.put(lines)
    meet(out, [then, here(out)])


@contextlib.contextmanager
def _looping(out: FunctionWriter, node: ast.For | ast.While, ends: bool = True) -> Iterator[None]:
    """A loop starts with what the last pass learnt of the variables at the end of its body."""
    names, facts, entry = assigned(node), out.assembly.facts, here(out)
    assert entry
    known = {name: facts[out.key, node, name] for name in names if (out.key, node, name) in facts}
    meet(
        out,
        [
            entry,
            Path({**entry.variables, **{n: variables.held_in(out, n, k) for n, k in known.items()}}, set()),
        ],
    )
    head = here(out)
    out.exits.append(([], []))
    yield
    breaks, repeats = out.exits.pop()
    for path in filter(None, (*repeats, here(out))):
        for name in names:
            if name in path.variables and not isinstance(value := path.variables[name], Elements):
                variables.keep_digits(
                    out, name, value.type, out.assembly.learn((out.key, node, name), value.type)
                )
    meet(out, [head if ends else None])
    if node.orelse:
        with out.indented("else:"):
            block(out, node.orelse)
    meet(out, [here(out), *breaks])


def _for(out: FunctionWriter, node: ast.For) -> None:
    loops = iteration.sources(out, node.target, node.iter)
    if len(loops) > 1 and (node.orelse or out.program.all(ast.Break, node)):
        raise Refusal("`break` or `else` in a loop over `itertools`", "write the nested loops out")
    with _looping(out, node), iteration.opened(out, loops):
        block(out, node.body)


def _while(out: FunctionWriter, node: ast.While) -> None:
    with _looping(out, node, ends=not (isinstance(node.test, ast.Constant) and node.test.value)):
        with out.aside() as lines:
            test = out.truth(node.test)
        if lines and node.orelse:
            raise Refusal("`else` after such a `while`", "use a flag")
        with out.indented("while True:" if lines else f"while {test}:"):
            out.put([*lines, f"if not {test}:", "    break"] if lines else [])
            block(out, node.body)
