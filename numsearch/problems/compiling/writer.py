"""The state of a translation: what has been learnt of the types, and the lines written so far."""

import ast
import builtins
import contextlib
import itertools
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numsearch.problems.compiling.observing import Descriptions, Seen
from numsearch.problems.compiling.refusal import Reconsider, Refusal
from numsearch.problems.compiling.value_types import (
    NONE,
    PENDING,
    ArrayType,
    NumberType,
    OutsideType,
    Type,
    UnusableType,
    joined,
    widened,
)
from numsearch.programs.code import Code
from numsearch.programs.names import bound_name

# Generated text reaches numpy, math and the library by these names, until `finishing` puts in the program's.
RESERVED = frozenset(
    (
        "np",
        "math",
        "lib",
        "imported",
        "labels",
        "label_text",
        "extras",
        "solver",
        "NAME",
        "CHANGED",
        "results",
        *dir(builtins),
    )
)
_SIMPLE = re.compile(r"[\w.]+|\(-[\w.]+\)")


@dataclass(frozen=True)
class Typed:
    """An expression of compiled code. Evaluating it changes nothing, and it is safe beside any operator."""

    code: str
    type: Type
    parts: tuple["Typed", ...] | None = None
    """The items of a tuple or a list that is written out."""

    @property
    def constant(self) -> Any:
        """Its value, if it is a number that can have only one."""
        if isinstance(self.type, NumberType) and not self.type.free and len(self.type.fixed) == 1:
            return next(iter(self.type.fixed))[1]
        return None


Maybe = Typed | None
"""An optional argument."""


@dataclass(frozen=True)
class Passed:
    """An argument of a kernel: the Python expression that checks and converts it, and what that gives."""

    text: str
    dtype: type = np.int64
    rank: int = 0
    is_late: bool = False
    """It is a table of the strings that the other arguments bring."""


@dataclass
class Crossing:
    """A value that goes from Python into compiled code."""

    value: Typed
    original: str
    """The Python expression for the object itself."""
    arguments: dict[str, Passed]
    entry: list[str] = field(default_factory=list)
    """The kernel's lines that put it together."""
    write_back: str = ""
    """For a copy, the Python statement that stores its changed contents, which stand as `{}`."""
    is_copy: bool = False
    context: str = ""
    """A context manager that gives the value, for a stream of random numbers."""
    holders: str = ""
    """If it is changed, the objects in the assembly's `members` under this name must all be distinct."""


@dataclass
class TranslationPass:
    """One pass over a region and the functions that it calls. Passes go on until nothing is learnt."""

    program: Code
    seen: Seen
    locals: Descriptions
    evaluate: Callable[["FunctionWriter", ast.expr], Typed]
    decide: Callable[["FunctionWriter", ast.expr], str]
    execute: Callable[["FunctionWriter", Sequence[ast.stmt]], None]
    settled: Callable[["FunctionWriter", Typed], Typed]
    as_key: Callable[["FunctionWriter", Typed], Typed]
    choices: frozenset[Hashable]
    facts: dict[Hashable, Type]
    learnt: bool = False
    expression: ast.expr | None = None
    """What is translated, if it is no run of statements."""
    parameters: dict[str, str] = field(default_factory=dict)
    """The region's own variables that go in, by their names in generated code."""
    crossings: dict[str, Crossing] = field(default_factory=dict)
    guards: dict[str, None] = field(default_factory=dict)
    members: dict[str, dict[str, None]] = field(default_factory=dict)
    """By the name of a class, the Python expressions for the lists of its instances that are read."""
    labels: dict[str, str] = field(default_factory=dict)
    """The strings that the code writes out, by the names of their numbers."""
    stores: list[str] = field(default_factory=list)
    """The roots of all that the code stores into."""
    packed: set[str] = field(default_factory=set)
    """The roots of the vectors that are held as tuples."""
    definitions: dict[str, str] = field(default_factory=dict)
    """The name of each compiled helper, by its text, in which `NAME` stands for it."""
    refusals: dict[ast.stmt, Refusal] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    temporaries: set[str] = field(default_factory=set)
    statements: set[ast.stmt] = field(default_factory=set)
    """Those of the program that are translated."""
    read_only: set[str] = field(default_factory=set)
    """The roots of what compiled code holds as a copy, where Python shares the memory."""
    fused: bool = False
    series_of: str = ""
    """For an `apply`, the start of the call that makes its result of the values."""
    remarks: dict[str, None] = field(default_factory=dict)
    """What people should know of the translation, as clauses."""
    limits: dict[str, Typed] = field(default_factory=dict)
    """By its root, the `maxlen` of a deque."""
    lengths: dict[str, set[int]] = field(default_factory=dict)
    """By root, the lengths that a list, or an array's last axis, had at first."""

    def learn(self, key: Hashable, kind: Type) -> Type:
        old = self.facts.get(key, PENDING)
        new = self.facts[key] = widened(joined(old, kind), old)
        self.learnt |= new != old
        return new

    def choose(self, *choices: Hashable) -> None:
        if not self.choices.issuperset(choices):
            raise Reconsider(*choices)

    def fresh(self, hint: str) -> str:
        """A name for use in any of the functions."""
        name = _unused(hint, self.program.names, self.taken, self.temporaries)
        self.taken.add(name)
        return name


class FunctionWriter:
    """Writes the body of one compiled function."""

    def __init__(
        self, assembly: TranslationPass, node: ast.AST, key: Hashable, caller: "FunctionWriter | None"
    ) -> None:
        self.assembly, self.program = assembly, assembly.program
        self.node, self.key, self.caller = node, key, caller
        self.lines: list[str] = []
        self.variables: dict[str, Typed] = {}
        self.unset: set[str] = set()
        """The variables that have a value on some paths only."""
        self.reachable = True
        self.renamed: dict[str, str] = {}
        self.borrowed: dict[str, str] = {}
        """Further parameters, for globals and captured variables, by the caller's name for each."""
        self.origin: OutsideType | None = None
        """The function object, if it was made outside the compiled code."""
        self.given: dict[Hashable, Typed] = {}
        """The default arguments and the attributes of the functions that it defines."""
        self.target: Typed | None = None
        """The vector in which it stores its result, if it is a right-hand side."""
        self.displays: dict[ast.expr, list[ast.expr]] = {}
        """The items of what it writes out only to store it there."""
        self.exits: list[tuple[list[Any], list[Any]]] = []
        """For each open loop, the variables at its `break` and at its `continue` statements."""
        self.on_return: Callable[[Typed], None] | None = None
        self.fuses = False
        self.reads: list[tuple[Typed, list[str]]] = []
        self.memory: dict[str, frozenset[str]] = {}
        """The roots of each array that has a name."""
        self.made: list[str] = []
        self.known: dict[str, str] = {}
        """The checks made and the values named since the statement began."""
        self.at: ast.AST = node
        self.commented = getattr(node, "lineno", 0)
        self._depth = 0
        self._names: set[str] = set()
        self._own = {bound_name(each) for each in ast.walk(node)}

    def value(self, node: ast.expr) -> Typed:
        return self.assembly.evaluate(self, node)

    def truth(self, node: ast.expr) -> str:
        return self.assembly.decide(self, node)

    def emit(self, text: str) -> None:
        self.lines.append("    " * self._depth + text)

    @contextlib.contextmanager
    def indented(self, head: str) -> Iterator[None]:
        self.emit(head)
        known, count = dict(self.known), len(self.lines)
        self._depth += 1
        try:
            yield
            if all(line.lstrip().startswith("#") for line in self.lines[count:]):
                self.emit("pass")
        finally:
            self._depth -= 1
            self.known = known

    @contextlib.contextmanager
    def aside(self) -> Iterator[list[str]]:
        """Collects the lines that are written meanwhile, for `put`."""
        saved, lines = (self.lines, self._depth, dict(self.known)), list[str]()
        self.lines, self._depth = lines, 0
        try:
            yield lines
        finally:
            self.lines, self._depth, self.known = saved

    def put(self, lines: Sequence[str]) -> None:
        for line in lines:
            self.emit(line)

    @contextlib.contextmanager
    def loops(self, sizes: Sequence[str]) -> Iterator[list[str]]:
        """Loops over all indices of a shape."""
        self.fuses, self.assembly.fused, indices = True, True, []
        with contextlib.ExitStack() as stack:
            for size in sizes:
                free = (
                    name for name in "ijklmn" if name not in self.program.names and name not in self._names
                )
                indices.append("0" if size == "1" else self.fresh(next(free, "index")))
                if size != "1":
                    stack.callback(self._names.discard, indices[-1])
                    stack.enter_context(self.indented(f"for {indices[-1]} in range({size}):"))
            yield indices

    def fresh(self, hint: str) -> str:
        name = _unused(hint, self.program.names, self.assembly.taken, self._names)
        self._names.add(name)
        self.assembly.temporaries.add(name)
        self.made.append(name)
        return name

    def variable(self, name: str) -> str:
        """What one of the user's variables is called in compiled code."""
        if name in RESERVED and name not in self.renamed:
            self.renamed[name] = self.fresh(f"{name}_")
        return self.renamed.get(name, name)

    def temporary(self, code: str, hint: str = "value") -> str:
        name = self.fresh(hint)
        self.emit(f"{name} = {code}")
        return name

    def once(self, code: str, hint: str = "value") -> str:
        """A name for a number that is needed again."""
        if not _SIMPLE.fullmatch(code) and code not in self.known:
            self.known[code] = self.temporary(code, hint)
        return self.known.get(code, code)

    def named(self, value: Typed, hint: str = "value") -> Typed:
        if not value.code or _SIMPLE.fullmatch(value.code):
            return value
        return Typed(
            self.temporary(value.code, "part" if isinstance(value.type, ArrayType) else hint), value.type
        )

    def note(self, value: Typed) -> None:
        if isinstance(value.type, ArrayType) and not value.type.packed:
            name = value.code.partition(".")[0]
            self.memory[name] = self.memory.get(name, frozenset()) | value.type.roots

    def require(self, condition: str) -> None:
        if (check := f"lib.require({condition})") not in self.known:
            self.known[check] = ""
            self.emit(check)

    def site(self) -> frozenset[str]:
        """The root of what the expression at hand makes."""
        place = (
            getattr(self.at, name, 0) for name in ("lineno", "col_offset", "end_lineno", "end_col_offset")
        )
        return frozenset({f"{':'.join(map(str, place))}:{hash(self.key)}"})

    def stored(self, roots: frozenset[str]) -> None:
        self.assembly.choose(*(("in memory", root) for root in roots & self.assembly.packed))
        self.assembly.stores += roots
        for root in roots & self.assembly.crossings.keys():
            self.assembly.learn(("changed", root), NONE)

    def borrow(self, owner: "FunctionWriter", value: Typed) -> Typed:
        """A variable of a function that calls this one, passed down as a parameter."""
        if self is owner or not value.code or self.caller is None:
            return value
        name = self.caller.borrow(owner, value).code
        if name not in self.borrowed:
            clashes = name in self._names or name in self.borrowed.values() or name in self._own
            self.borrowed[name] = self.fresh(name) if clashes else name
            self._names.add(self.borrowed[name])
        return Typed(self.borrowed[name], value.type)

    def given_to(self, key: Hashable) -> Typed | None:
        for writer in self.chain():
            if value := writer.given.get(key):
                return value if value.constant is not None else self.borrow(writer, value)
        return None

    @property
    def root(self) -> "FunctionWriter":
        return self.caller.root if self.caller else self

    def chain(self) -> Iterator["FunctionWriter"]:
        """This function and those that call it, outwards."""
        writer: FunctionWriter | None = self
        while writer is not None:
            yield writer
            writer = writer.caller


def crossed(out: FunctionWriter, path: str, make: Callable[[str], Crossing], hint: str = "") -> Typed:
    """The value for a Python expression. `make` is given a name for it, when it is first needed."""
    assembly, root = out.assembly, out.root
    if path not in assembly.crossings:
        rebound = any(
            bound_name(node) == path for node in ast.walk(root.node) if not isinstance(node, ast.arg)
        )
        keeps_name = path.isidentifier() and not hint and (path in assembly.parameters or not rebound)
        words = "_".join(re.findall(r"[^\W\d]\w*", hint or path))
        assembly.crossings[path] = make(path if keeps_name else assembly.fresh(words.strip("_") or "given"))
    return out.borrow(root, assembly.crossings[path].value)


def usable(kind: Type) -> Type:
    if isinstance(kind, UnusableType):
        raise Refusal(kind.refusal.construct, kind.refusal.advice)
    return kind


def _unused(hint: str, *taken: set[str]) -> str:
    names = itertools.chain([hint], (f"{hint}_{count}" for count in itertools.count(2)))
    return next(name for name in names if name not in RESERVED and not any(name in each for each in taken))
