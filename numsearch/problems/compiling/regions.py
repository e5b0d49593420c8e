"""Translates a run of statements, or one expression, and puts the call of its compiled form before it."""

import ast
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from numsearch.problems.compiling import arrays, containers, statements, variables
from numsearch.problems.compiling.finishing import finished
from numsearch.problems.compiling.observing import Descriptions, Seen
from numsearch.problems.compiling.outputs import changeable, outgoing, restored, roots_of
from numsearch.problems.compiling.passes import settle
from numsearch.problems.compiling.refusal import Refusal
from numsearch.problems.compiling.value_types import NONE, ListType, Type, UnusableType
from numsearch.problems.compiling.wrapper import wrapped
from numsearch.problems.compiling.writer import FunctionWriter, Typed
from numsearch.problems.rewrites.liveness import assigned, follow, needed_after, set_before
from numsearch.programs.code import Code
from numsearch.programs.edit import Edit
from numsearch.programs.names import Comprehension


def available(program: Code, seen: Seen, place: ast.stmt | ast.expr) -> Descriptions:
    """The variables that were seen at a place, and that are sure to have values there."""
    statement = program.statement(place)
    function = program.scope(statement)
    own = {name for each in function.body for name in assigned(each)}  # type: ignore[attr-defined]
    around = {
        name
        for each in program.ancestors(place)
        if isinstance(each, Comprehension)
        for g in each.generators
        for name in assigned(g.target)
    }
    unsure = own - set_before(program, statement) - around
    return {name: each for name, each in seen.locals(program, place).items() if name not in unsure}


class Region:
    def __init__(self, program: Code, run: Sequence[ast.stmt]) -> None:
        self.program, self.run = program, run
        function = program.scope(run[0])
        assert isinstance(function, ast.FunctionDef)
        self.function = function
        self.is_tail = run[-1] is function.body[-1] or isinstance(run[-1], ast.Return)
        self._names = [name for statement in run for name in program.all(ast.Name, statement)]
        self._written = list(dict.fromkeys(name for statement in run for name in assigned(statement)))
        captured = {
            name.id
            for name in program.all(ast.Name, function)
            if program.owner(name) is function
            and any(isinstance(each, ast.FunctionDef | ast.Lambda) for each in self._scopes(name))
        }
        outside = {n.id for n in program.all(ast.Name, function) if n not in self._names}
        later = set() if self.is_tail else needed_after(program, run[-1]) | (captured & outside)
        self.outputs = [name for name in self._written if name in later]
        needed, sure = follow(run)
        self._carried = [
            name for name in self._written if name in needed | captured | (set(self.outputs) - sure)
        ]

    def _scopes(self, node: ast.AST) -> list[ast.AST]:
        around = list(self.program.ancestors(node))
        return around[: around.index(self.function)]

    def translated(self, seen: Seen) -> tuple[FunctionWriter, str | None]:
        """The last pass, and the whole new program if nothing was refused."""
        out, call = settle(
            self.program, seen, available(self.program, seen, self.run[0]), self.run[0], self._write
        )
        return out, call and self._source(out, call)

    def _write(self, out: FunctionWriter) -> str:
        program, local = self.program, out.assembly.locals
        for use in self._names:
            if use.id in self._written and program.owner(use) in program.ancestors(self.function):
                raise Refusal(
                    f"a change to the outer variable `{use.id}`",
                    "pass the value in and return the new one",
                    use.lineno,
                )
        out.commented = self.run[0].lineno - 1
        variables.flags(out)
        appended = {
            name: ListType(frozenset({f"new {name}"}))
            for name in local
            if self._is_only_appended(name, local)
        }
        for name, kind in appended.items():
            out.assembly.parameters[out.variable(name)] = name
            out.assembly.guards[f"lib.instance({out.variable(name)}, list)"] = None
            variables.assign(out, name, containers.empty(out, kind))
        for name in filter(local.__contains__, self._carried):
            try:
                value = variables.given(out, out, name, f"{name}_given")
            except Refusal as refusal:
                value = Typed("", UnusableType(refusal))
            variables.assign(out, name, value)

        def leave(values: Sequence[Typed]) -> None:
            lists = [Typed(out.variable(name), kind) for name, kind in appended.items()]
            codes = [outgoing(out, value) for value in (*values, *lists)]
            out.emit(f"return ({''.join(code + ', ' for code in codes)}CHANGED)")

        def on_return(value: Typed) -> None:
            value = arrays.settled(out, value)
            self._check_results(out, [value.type], is_returned=True)
            kind = out.assembly.learn("result", value.type)
            leave([Typed(containers.converted(out, value, kind), kind)])

        out.on_return = on_return if self.is_tail else None
        statements.block(out, self.run)
        if out.assembly.refusals:
            return ""
        if self.is_tail and out.reachable:
            on_return(Typed("None", NONE))
        results = [] if self.is_tail else self._results(out)
        if not self.is_tail:
            leave(results)
        if out.assembly.refusals:
            return ""
        self._separate_lists(out, list(appended))
        kinds = [out.assembly.facts.get("result", NONE)] if self.is_tail else [each.type for each in results]
        lists = [(out.variable(name), kind) for name, kind in appended.items()]
        before = [out.variable(name) * (name in out.assembly.parameters.values()) for name in self.outputs]
        return wrapped(out, self.function.name, kinds, lists, before)

    def _separate_lists(self, out: FunctionWriter, appended: Sequence[str]) -> None:
        lists = [
            each.original for each in out.assembly.crossings.values() if isinstance(each.value.type, ListType)
        ]
        if appended and len(appended) + len(lists) > 1:
            out.assembly.guards[
                f"lib.separate([{', '.join(map(out.variable, appended))}], [{', '.join(lists)}])"
            ] = None

    def _is_only_appended(self, name: str, local: Descriptions) -> bool:
        """Such a list stays in Python, whatever it holds, and gets the new items at the end."""
        uses = [self.program.parent(each) for each in self._names if each.id == name]
        nested = [
            n
            for n in self.program.all(ast.Name, self.function)
            if n.id == name and self.program.scope(n) is not self.function
        ]
        is_list = {each[:2] for each in local[name]} == {("list", "list")}
        return (
            is_list
            and bool(uses)
            and not nested
            and all(getattr(each, "attr", "") == "append" for each in uses)
        )

    def _results(self, out: FunctionWriter) -> list[Typed]:
        results = []
        for name in self.outputs:
            try:
                if name not in out.variables:
                    raise Refusal(
                        f"`{name}`, which only Python can give a value,", "give it one before the loop"
                    )
                results.append(variables.own(out, name))
                self._check_results(out, [each.type for each in results], is_returned=False)
            except Refusal as refusal:
                statement = next(each for each in reversed(self.run) if name in assigned(each))
                out.assembly.refusals[statement] = replace(refusal, line=statement.lineno)
                break
        return results

    def _check_results(self, out: FunctionWriter, kinds: Sequence[Type], is_returned: bool) -> None:
        """A list that is copied on its way must not be one that Python would know by another name."""
        copies = {path for path, each in out.assembly.crossings.items() if each.is_copy}
        lists = [roots for kind in kinds for roots in roots_of(kind)]
        if any(roots <= copies for roots in lists) or (
            is_returned and any(roots & copies for roots in lists)
        ):
            raise Refusal("handing on a list or dictionary that came in", "do that after the loop")
        for kind in kinds:
            restored(out, kind, "result")
        kept: list[Type] = [
            ListType(frozenset({root})) for root in out.assembly.stores if root.startswith("new ")
        ]
        kept += [each.value.type for each in out.assembly.crossings.values() if each.is_copy]
        others = [changeable(out, kind) for kind in (*kinds, *kept)]
        if not is_returned and any(
            a & b for n, a in enumerate(others[: len(kinds)]) for b in others[n + 1 :]
        ):
            raise Refusal(
                "handing on two names for one list or record", "use only one of them after the loop"
            )

    def _source(self, out: FunctionWriter, call: str) -> str:
        program, edit = self.program, Edit(self.program)
        start, end = (
            edit.line_start(self.run[0]),
            (program.source + "\n").index("\n", program.span(self.run[-1])[1]),
        )
        indent, done = program.source[start : program.span(self.run[0])[0]], edit.fresh("done")
        test = f"{indent}if ({done} := {call}) is not None:\n"
        if self.is_tail:
            edit.splice(start, start, f"{test}{indent}{_unit(indent)}return {done}[0]\n")
        else:
            lines = program.source[start:end].split("\n")
            original = "\n".join(
                line.replace(indent, indent + _unit(indent), 1) if line.strip() else line for line in lines
            )
            names = ", ".join(self.outputs) + "," * (len(self.outputs) == 1)
            head = (
                f"{test}{indent}{_unit(indent)}{names} = {done}\n{indent}else:\n"
                if names
                else f"{indent}if {call} is None:\n"
            )
            edit.splice(start, end, head + original)
        return with_definitions(out, edit).source()


def _unit(indent: str) -> str:
    return "\t" if "\t" in indent else "    "


def with_definitions(out: FunctionWriter, edit: Edit) -> Edit:
    top = next(
        each
        for each in (out.node, *out.program.ancestors(out.node))
        if out.program.parent(each) is out.program.tree
    )
    return edit.insert_above(top, finished(edit, out.assembly.definitions))


def translated_expression(
    program: Code, seen: Seen, node: ast.expr, chosen: Iterable[Hashable] = ()
) -> tuple[FunctionWriter, str | None]:
    def write(out: FunctionWriter) -> str:
        out.assembly.expression = node
        out.assembly.statements.add(program.statement(node))
        value = arrays.settled(out, out.value(node))
        out.emit(f"return ({outgoing(out, value)}, CHANGED)")
        return wrapped(out, getattr(out.node, "name", ""), [value.type], [])

    out, call = settle(program, seen, available(program, seen, program.statement(node)), node, write, chosen)
    if call is None:
        return out, None
    edit = Edit(program).replace(node, f"({call} or [{program.text(node)}])[0]")
    return out, with_definitions(out, edit).source()
