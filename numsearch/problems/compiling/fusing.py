"""Joins the loops of neighbouring array statements, and shrinks the arrays that then live for one turn only.

Any error gives way to Python, so the order in which errors would come does not matter.
"""

import ast
import collections
import itertools
import re
from collections.abc import Callable, Collection, Mapping, Sequence

from numsearch.problems.compiling import edges, lanes
from numsearch.problems.compiling.outline import Access, Effects, Line, indices_of, outline, texts_of
from numsearch.problems.compiling.sizes import drop, unify

_ZEROS = {"": "0.0", "np.int64": "0", "np.bool_": "False", "np.complex128": "0j"}


def fused(
    texts: Sequence[str],
    memory: Mapping[str, frozenset[str]],
    temporaries: Collection[str],
    fresh: Callable[[str], str],
    is_helper: bool,
) -> list[str]:
    """`memory` has the roots of each array by its name."""
    function, memory = Line(None, body=outline(texts)), dict(memory)
    _separate_lives(function, memory, temporaries)
    unify(function.body, temporaries)
    _drop_unused(function, temporaries)
    fuser = _Fuser(function, memory, temporaries)
    fuser.join(function.body)
    fuser.shrink(function.body)
    edges.split(function.body, temporaries)
    lanes.loops(function.body, temporaries, fresh)
    if is_helper:
        _put_on_stack(function)
    return list(texts_of(function.body))


def _allocated(line: Line) -> str:
    """The name of the array that a line makes and leaves empty."""
    match line.node:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Attribute(attr="empty"))):
            return name
    return ""


def _separate_lives(function: Line, memory: dict[str, frozenset[str]], temporaries: Collection[str]) -> None:
    """In `a = f(a)` the old array takes the temporary name, so that no alias keeps the loops apart."""
    block = function.body
    for line in list(block):
        match line.node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name(id=new)) if new in temporaries:
                place = next(n for n, each in enumerate(block) if each is line)
                before, after = Line(None, body=block[:place]), Line(None, body=block[place + 1 :])
                binders = [each for each in block if each is not line and each.bound() & {name, new}]
                if list(map(_allocated, binders)) != [name, new] or _uses(after)[new]:
                    continue
                if not memory.get(name, frozenset()) - memory.get(new, frozenset()) or new not in memory:
                    continue
                if _uses(Line(None, body=block[: block.index(binders[0])]))[name]:
                    continue
                for node in before.nodes():
                    if isinstance(node, ast.Name):
                        node.id = {name: new, new: name}.get(node.id, node.id)
                memory[name], memory[new] = memory[new], memory[name] - memory[new]
                drop(block, [line])


def _put_on_stack(function: Line) -> None:
    """A helper is called often. Its vectors of which only single elements are used cannot outlive it."""
    accesses = Effects(function).accesses
    kept = {each.name for each in accesses if len(each.indices) != 1 or ":" in each.indices[0]}
    for line in function.walk():
        match line.node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(args=[size]) as call):
                maker = {"np.empty": "scratch", "np.zeros": "blank"}.get(ast.unparse(call.func))
                if maker and name not in kept and not isinstance(size, ast.Tuple):
                    call.func = ast.Attribute(ast.Name("lib", ast.Load()), maker, ast.Load())


def _uses(line: Line) -> collections.Counter[str]:
    return collections.Counter(node.id for node in line.nodes() if isinstance(node, ast.Name))


def _drop_unused(function: Line, temporaries: Collection[str]) -> None:
    uses = _uses(function)

    def is_unused(line: Line) -> bool:
        names = line.bound() if isinstance(line.node, ast.Assign) else ()
        is_size = (name in temporaries and name.startswith(("size", "start", "length")) for name in names)
        return bool(names) and all(is_size) and all(uses[name] == 1 for name in names)

    for line in list(function.walk()):
        drop(line.body, list(filter(is_unused, line.body)))


class _Fuser:
    def __init__(
        self, function: Line, memory: Mapping[str, frozenset[str]], temporaries: Collection[str]
    ) -> None:
        self._function, self._temporaries = function, temporaries
        self._memory = collections.defaultdict(frozenset, memory)
        self._arrays = set(memory)
        for line in function.walk():  # What is made of a whole array may be a view of it.
            if isinstance(line.node, ast.Assign) and (names := line.bound() - self._arrays):
                wholes = (self._memory[each.name] for each in Effects(line).accesses if not each.indices)
                roots = frozenset[str]().union(*wholes)
                self._memory.update({name: self._memory[name] | roots for name in names})

    def _index(self, line: Line) -> str:
        """The variable of a loop over an axis."""
        match line.node:
            case ast.For(target=ast.Name(id=name), iter=ast.Call(func=ast.Name(id="range"), args=[_])):
                return name if name in self._temporaries else ""
        return ""

    def _can_move(self, line: Line, effects: Effects) -> bool:
        is_whole = bool(self._index(line)) or not line.body
        return (
            is_whole
            and effects.is_plain
            and all(a.name in self._arrays for a in effects.accesses if a.stores)
        )

    def _clashes(self, first: Effects, second: Effects) -> list[tuple[Access, Access]]:
        return [
            (a, b)
            for a, b in itertools.product(first.accesses, second.accesses)
            if (a.stores or b.stores) and (a.name == b.name or self._memory[a.name] & self._memory[b.name])
        ]

    def _share_variables(self, first: Line, second: Line) -> bool:
        indices = set.intersection(*({self._index(each) for each in line.walk()} for line in (first, second)))
        one, other = Effects(first), Effects(second)
        return bool((one.bound & other.names | other.bound & one.names) - indices)

    def _commute(self, first: Line, second: Line) -> bool:
        return not self._share_variables(first, second) and not self._clashes(Effects(first), Effects(second))

    def _can_join(self, first: Line, second: Line) -> bool:
        """They can if each turn of the second needs only the same turn of the first."""
        assert first.node and second.node
        if ast.unparse(first.node) != ast.unparse(second.node) or self._share_variables(first, second):
            return False
        index = self._index(first)
        return all(
            a.name == b.name and (index, index) in zip(a.indices, b.indices, strict=False)
            for a, b in self._clashes(Effects(first), Effects(second))
        )

    def join(self, block: list[Line]) -> None:
        """What stands between two loops goes before the first if it can, and otherwise after the second."""
        done: list[Line] = []
        held: list[Line] = []  # A loop, and the lines that must follow it.
        comments: list[str] = []  # Those of the lines that were moved up stay with the work.
        for line in block:
            line.comments, comments = [*comments, *line.comments], []
            if not (held or self._index(line)) or not self._can_move(line, Effects(line)):
                done, held = [*done, *held, line], []
            elif self._index(line):
                if (
                    held
                    and all(self._commute(each, line) for each in held[1:])
                    and self._can_join(held[0], line)
                ):
                    line.body[0].comments[:0] = line.comments
                    held[0].body += line.body
                else:
                    done, held = [*done, *held], [line]
            elif all(self._commute(each, line) for each in held):
                comments, line.comments = line.comments, []
                done.append(line)
            else:
                held.append(line)
        block[:] = [*done, *held]
        for line in block:
            self.join(line.body)

    def shrink(self, block: list[Line]) -> None:
        for line in list(block):
            match line.node:
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as call) if (
                    re.fullmatch(r"np\.(empty|zeros)", ast.unparse(call.func))
                    and ", ".join(map(ast.unparse, call.args[1:])) in _ZEROS
                ):
                    self._shrink(block, line, name, call)
            self.shrink(line.body)

    def _shrink(self, block: list[Line], made: Line, name: str, call: ast.Call) -> None:
        users = [line for line in block if line is not made and _uses(line)[name]]
        if len(users) != 1 or _uses(users[0])[name] + 1 != _uses(self._function)[name]:
            return
        loop, sizes = users[0], getattr(call.args[0], "elts", call.args[:1])
        parts = [
            n for n in loop.nodes() if isinstance(n, ast.Subscript) and getattr(n.value, "id", "") == name
        ]
        places = [tuple(map(ast.unparse, indices_of(each))) for each in parts]
        is_later = [line is made for line in block].index(True) < [line is loop for line in block].index(True)
        if not is_later or len(parts) != _uses(loop)[name] or {len(each) for each in places} != {len(sizes)}:
            return
        loops: list[Line] = []
        while len(loops) < len(sizes) and {each[len(loops)] for each in places} == {self._index(loop)}:
            loops.append(loop)
            if len(inner := [line for line in loop.body if _uses(line)[name]]) != 1:
                break
            loop = inner[0]
        is_zeros = ast.unparse(call.func) == "np.zeros"
        if not loops or (is_zeros and len(loops) < len(sizes)):
            return
        if not all(
            re.fullmatch(r"\w+\.shape\[\d\]|max\(.*, 0\)|\d+|length\w*", ast.unparse(n)) for n in sizes
        ):
            checks = " and ".join(f"{ast.unparse(size)} >= 0" for size in sizes)
            block.insert([line is made for line in block].index(True), *outline([f"lib.require({checks})"]))
        if len(loops) == len(sizes):
            for line in loops[-1].walk():
                line.node = line.node and _AsNumber(name).visit(line.node)
            zero = _ZEROS[", ".join(map(ast.unparse, call.args[1:]))]
            loops[-1].body[:0] = outline([f"{name} = {zero}"] * is_zeros)
            loops[-1].body[0].comments[:0], made.comments = made.comments, []
            drop(block, [made])
        else:
            call.args[0] = ast.Tuple(sizes[len(loops) :], ast.Load())
            for part in parts:
                rest = indices_of(part)[len(loops) :]
                part.slice = ast.Tuple(rest, ast.Load()) if len(rest) > 1 else rest[0]


class _AsNumber(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        is_own = getattr(node.value, "id", "") == self._name
        return ast.Name(self._name, node.ctx) if is_own else self.generic_visit(node)
