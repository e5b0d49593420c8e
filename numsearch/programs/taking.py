"""Takes a function out of the user's code, as a source that stands alone and computes what it did there.

It gets the statements that it needs, as they were written. These are then run, and a variable that does not
come out as it stands, because it was drawn at random or changed later, is copied by value. A private value
never is: its statements stay, and read it again wherever the program runs.
"""

import __future__

import ast
import contextlib
import functools
import inspect
import io
import os
import re
import reprlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from numsearch.core import InputError
from numsearch.programs.gathering import Gathering, Variable
from numsearch.programs.linking import Linked, Linker
from numsearch.programs.live import LiveModules
from numsearch.programs.marks import mark_on
from numsearch.programs.modules import Import, Importing, Module, is_setting
from numsearch.programs.names import Comprehension, Definition, bound_by
from numsearch.programs.private import PRIVATE_SOURCE, without_variables
from numsearch.programs.source import LONGEST_SOURCE, parse
from numsearch.programs.values import Snapshot

_COPY = "numsearch_copy"
# The calls that read a file, start a program or draw random numbers have such words in their names.
_FROM_OUTSIDE = re.compile(r"(?i)load|read|open|file|from|path|dataset|rand|rng|rvs|process|time|\bos\.")


def take_out(function: Any) -> Linked:
    """For a function beside whose code the answers lie. See `Taking.sealed`."""
    modules = LiveModules(lambda _: None)
    return Taking(modules, modules.home(function), sealed=True).linked()


class Taking:
    def __init__(self, modules: LiveModules, entry: Variable, sealed: bool) -> None:
        self._modules, self._entry = modules, entry
        self.sealed = sealed
        """What was computed is copied by value, so that the program gets nothing that it came from."""
        self._copies: dict[Variable, Variable] = {}
        self._widened: set[Variable] = set()
        self._snapshot = functools.cache(self._take_snapshot)
        self._slice = functools.cache(self._statements_of)

    def linked(self) -> Linked:
        while True:
            gathering, linker = self._link(self._entry, self._widened)
            state = self._state(gathering)
            open_ = [variable for variable in state if variable not in (*self._copies, *self._widened)]
            wrong = [variable for variable in open_ if not self._may_stay(variable, state)]
            if not (wrong := wrong or self._differing(open_, linker)):
                break
            for variable in self._with_kin(wrong, open_):
                self._settle(variable)
        copied = [variable for variable in state if variable in self._copies]
        while copied:  # Values that share a part must be copied in one piece.
            group = self._with_kin(copied[:1], copied, shared_only=True)
            self._copies |= self._copy_of(group) if len(group) > 1 else {}
            copied = [variable for variable in copied if variable not in group]
        return self._link(self._entry, self._widened)[1].linked()

    def _link(self, variable: Variable, widened: Any, alone: bool = False) -> tuple[Gathering, Linker]:
        gathering = Gathering(self._modules.find, widened=widened)
        if not alone:
            gathering.also, gathering.redirects = is_setting, self._copies
        gathering.need(variable[0], [variable[1]])
        return gathering, Linker(variable[0], gathering, anchored=not self.sealed)

    def _state(self, gathering: Gathering) -> list[Variable]:
        """The variables that hold data, and that the kept functions and classes read."""
        originals = {copy: variable for variable, copy in self._copies.items()}
        found = [self._entry]
        for node, (module, symbol) in gathering.places.items():
            in_code = any(isinstance(outer, Definition | ast.Lambda) for outer in module.code.ancestors(node))
            if in_code and not isinstance(symbol, Import | Module):
                found.append(originals.get(symbol, symbol))
        found += [variable for variable in self._copies if variable in gathering.symbols]
        return [variable for variable in dict.fromkeys(found) if _is_data(*variable)]

    def _may_stay(self, variable: Variable, state: list[Variable]) -> bool:
        """Whether the statements that bind it may stand for it, if they prove to give its value."""
        source = self._slice(variable)
        if not variable[0].binders.get(variable[1]) or self._is_private(variable, by_text=False):
            return False
        if not self.sealed or any(mark_on(line) is not None for line in source.splitlines()):
            return True
        body = [s for s in parse(source).body if not isinstance(s, Importing | ast.ClassDef)]
        return all(
            isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign)
            and {*bound_by(statement)} <= {name for _, name in state}
            and not any(map(_is_computation, ast.walk(statement)))
            for statement in body
        )

    def _differing(self, variables: list[Variable], linker: Linker) -> list[Variable]:
        variables = [variable for variable in variables if self._snapshot(variable).data]
        if not variables:
            return []
        copy = sys.modules[_COPY] = ModuleType(_COPY)
        broken: set[str] = set()
        for statement in parse(linker.linked().source).body:
            prompts = not isinstance(statement, Definition) and "getpass(" in ast.unparse(statement)
            if prompts or (self.sealed and is_setting(statement)):  # It is the user's own process.
                continue
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(
                        compile(
                            ast.Module([statement], []),
                            "<copy>",
                            "exec",
                            __future__.annotations.compiler_flag,
                        ),
                        vars(copy),
                    )
            except (Exception, SystemExit):
                broken.update(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))

        def is_same(variable: Variable) -> bool:
            name = linker.names[variable]
            made = Snapshot(vars(copy).get(name), lambda v: self._modules.is_own(v) or _is_copied(v))
            return name in vars(copy) and name not in broken and made.matches(self._snapshot(variable))

        try:
            return [variable for variable in variables if not is_same(variable)]
        finally:
            del sys.modules[_COPY]

    def _with_kin(
        self, some: list[Variable], others: list[Variable], shared_only: bool = False
    ) -> list[Variable]:
        """With the others that share a part with one of them, or that one statement binds together."""
        found = list(some)
        for one in found:
            for other in others:
                together = {*one[0].binders.get(one[1], ())} & {*other[0].binders.get(other[1], ())}
                shared = other not in found and self._snapshot(one).shares_with(self._snapshot(other))
                if other not in found and (shared or (together and not shared_only)):
                    found.append(other)
        return found

    def _settle(self, variable: Variable) -> None:
        """Copy its value or, if that cannot or must not be done, keep all that may have made it."""
        module, name = variable
        value, changers = module.namespace[name], module.may_change(name)
        has_statements = bool(module.binders.get(name) or changers)
        # A decorator that fills it runs again with the definition, and so needs it to be there before.
        is_registry = any(isinstance(statement, Definition) for statement in changers)
        may_copy = not (is_registry or self._is_private(variable, by_text=has_statements))
        if may_copy and (copy := self._copy_of([variable])):
            self._copies |= copy
        elif has_statements:
            self._widened.add(variable)
        elif names := [key for key, text in os.environ.items() if isinstance(value, str) and text == value]:
            self._copies[variable] = (Module("", f"import os\n{name} = os.environ[{names[0]!r}]"), name)
        else:
            raise InputError(
                f"The function uses `{name}`, a {type(value).__name__} that cannot be copied into a program, "
                "or that holds the value of an environment variable. Make it inside the function."
            )

    def _is_private(self, variable: Variable, by_text: bool) -> bool:
        """`by_text`: any text that the user did not type counts, since a key looks like any other."""
        texts, typed = self._snapshot(variable).texts, self._typed_texts()
        unknown = [text for text in texts if text not in typed]
        reads = PRIVATE_SOURCE.search(ast.unparse(parse(self._slice(variable))))
        return bool(reads or any(by_text or without_variables(text) != text for text in unknown))

    def _typed_texts(self) -> set[Any]:
        return {n.value for module in self._modules.by_name.values() for n in module.code.all(ast.Constant)}

    def _copy_of(self, group: list[Variable]) -> dict[Variable, Variable]:
        """Variables of a new module that hold these values. None of them, if it cannot be written."""
        names = [
            name + "_" * [n for _, n in group[:place]].count(name) for place, (_, name) in enumerate(group)
        ]
        values = [module.namespace[name] for module, name in group]
        snapshot = Snapshot(values, self._modules.is_own) if group[1:] else self._snapshot(group[0])
        try:
            if not group[1:] and snapshot.literal:
                source = f"import numpy as np\n{names[0]} = {snapshot.literal}"
            elif not group[1:] and any(values[0] is each for each in snapshot.definitions):
                source = self._import_of(values[0], names[0])
            else:
                source = "\n".join(self._pickled(snapshot, names, values))
        except InputError:  # It holds a lambda.
            return {}
        if not snapshot.data or len(source) > LONGEST_SOURCE // 2:
            return {}
        module = Module("", source)
        module.late = "restored(" in source
        return {variable: (module, name) for variable, name in zip(group, names, strict=True)}

    def _pickled(self, snapshot: Snapshot, names: list[str], values: list[Any]) -> Iterator[str]:
        needed = [*snapshot.definitions, *(sys.modules[name] for name in sorted(snapshot.packages))]
        yield "from numsearch.seeds.copies import restored"
        aliases = [
            f"_{place}" if not isinstance(each, ModuleType) else each.__name__.replace(".", "_")
            for place, each in enumerate(needed)
        ]
        yield from map(self._import_of, needed, aliases)
        for name, value in zip(names, values, strict=True):
            glimpse = " ".join(re.sub(r"0x\w+", "", reprlib.repr(value)).split())
            yield f"# {name} is this {type(value).__name__}: {glimpse}"
        yield f'{", ".join(names)} = restored("{snapshot.packed}", {", ".join(aliases)})'

    def _import_of(self, value: Any, alias: str) -> str:
        if isinstance(value, ModuleType):
            return f"import {value.__name__}" + f" as {alias}" * (alias != value.__name__)
        module, name = self._modules.home(value) if self._modules.is_own(value) else (None, value.__name__)
        return f"from {module.name if module else value.__module__} import {name} as {alias}"

    def _take_snapshot(self, variable: Variable) -> Snapshot:
        return Snapshot(variable[0].namespace[variable[1]], self._modules.is_own)

    def _statements_of(self, variable: Variable) -> str:
        """All that may have had a part in making it."""
        return self._link(variable, _Everything(), alone=True)[1].linked().source


class _Everything:
    def __contains__(self, variable: Any) -> bool:
        return _is_data(*variable)


def _is_data(module: Module, name: str) -> bool:
    """Not what a `def`, a `class` or an import made, or a wrapper of that."""
    binders = module.binders.get(name, [])
    if name not in module.namespace or any(isinstance(s, Definition) for s in binders):
        return False
    value = module.namespace[name]
    is_code = isinstance(value, ModuleType) or hasattr(value, "__wrapped__") or inspect.isclass(value)
    in_branch = callable(value) and any(not isinstance(s, ast.Assign | ast.AnnAssign) for s in binders)
    return not (binders and (is_code or in_branch))


def _is_computation(node: ast.AST) -> bool:
    is_outside = isinstance(node, ast.Call) and _FROM_OUTSIDE.search(ast.unparse(node.func))
    return bool(is_outside) or isinstance(node, Comprehension)


def _is_copied(value: Any) -> bool:
    return getattr(value, "__module__", None) == _COPY and hasattr(value, "__qualname__")
