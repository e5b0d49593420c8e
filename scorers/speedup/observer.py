"""Runs beside a program, and tells what its variables hold. The translator to Numba learns its types so.

A description is a tuple of plain data whose first item names the sort of value.
"""

import ast
import collections
import contextlib
import dataclasses
import enum
import io
import itertools
import os
import pickle
import random
import sys
import types
from collections.abc import Iterable
from typing import Any

import numpy as np

# A statement is looked at on these visits of each call, so that lists are seen both empty and filled.
_VISITS = frozenset((1, 2, 16, 256, 4096))
_SAMPLE, _DEPTH, _MOST_FIELDS, _MOST_SCANNED = 12, 4, 64, 2000
_HARMLESS_DECORATORS = ("staticmethod", "classmethod", "property")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CURVES = ("interp1d", "CubicSpline", "PchipInterpolator", "Akima1DInterpolator", "PPoly")
_MODULE = "observed_program"

if __name__ == "driver":
    sys.path.append(os.getcwd())  # The user's own modules are linked into the scratch folder.


def observe(program: Any, source: str, entry: str, calls: list[bytes]) -> tuple[Any, Any, Any]:
    """By place, the visits in a call and the local variables' descriptions; and those of the globals."""
    visits: collections.Counter[Any] = collections.Counter()
    totals: collections.Counter[Any] = collections.Counter()
    found: dict[Any, dict[str, set[Any]]] = collections.defaultdict(lambda: collections.defaultdict(set))

    def visit(place: Any) -> bool:
        visits[place] += 1
        return visits[place] in _VISITS

    def look(place: Any, variables: dict[str, Any]) -> None:
        for name, value in variables.items():
            found[place][name].add(described(value))

    tree = ast.parse(source)
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    vars(module).update(__visit__=visit, __look__=look, __file__="program.py")
    with contextlib.redirect_stdout(io.StringIO()):
        exec(compile(ast.fix_missing_locations(_Probes().visit(tree)), "program.py", "exec"), vars(module))
        for call in calls:
            visits.clear()
            _call(module, entry, call)
            totals.update(visits)
            look(None, {name: value for name, value in vars(module).items() if name in names})
    plain = {place: {name: list(each) for name, each in seen.items()} for place, seen in found.items()}
    outer = plain.pop(None, {})
    return [(place, count / len(calls)) for place, count in totals.items()], list(plain.items()), outer


def _call(module: Any, entry: str, call: bytes) -> None:
    class Reader(pickle.Unpickler):
        def find_class(self, home: str, name: str) -> Any:
            own = getattr(module, name, None)
            is_own = getattr(own, "__module__", None) == module.__name__
            return own if is_own and home not in sys.stdlib_module_names else super().find_class(home, name)

    given, (name, _, method) = Reader(io.BytesIO(call)).load(), entry.partition(".")
    target = getattr(module, name)
    getattr(target(), method)(given) if method else target(*given)


class _Probes(ast.NodeTransformer):
    """Puts a probe before each statement of a function, and each call in a comprehension."""

    def __init__(self) -> None:
        self._scopes: list[ast.AST] = []

    def visit(self, node: ast.AST) -> Any:
        scope = self._scopes[-1] if self._scopes else None
        is_scope = isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.Lambda, *_COMPREHENSIONS))
        decorators = node.decorator_list if isinstance(node, ast.FunctionDef) else []
        if all(ast.unparse(each) in _HARMLESS_DECORATORS for each in decorators):
            self._scopes += [node] * is_scope
            self.generic_visit(node)
            del self._scopes[len(self._scopes) - is_scope :]
        if isinstance(node, ast.stmt) and isinstance(scope, ast.FunctionDef):
            return [ast.Expr(self._probe(node)), node]
        if isinstance(node, ast.Call) and isinstance(scope, _COMPREHENSIONS):
            return ast.Subscript(
                ast.Tuple([self._probe(node), node], ast.Load()), ast.Constant(1), ast.Load()
            )
        return node

    def _probe(self, node: ast.stmt | ast.expr) -> ast.expr:
        place = (node.lineno, node.col_offset, isinstance(node, ast.stmt))
        return ast.parse(f"__visit__({place}) and __look__({place}, locals())", mode="eval").body


def described(value: Any, depth: int = _DEPTH) -> tuple[Any, ...]:
    kind = type(value)
    if kind in (bool, int, float, complex) or isinstance(value, np.number | np.bool_):
        bits = abs(int(value)).bit_length() if isinstance(value, int | np.integer) else 0
        return ("number", np.dtype(kind).name, isinstance(value, np.generic), 31 if bits <= 24 else 63)
    if kind is np.ndarray:
        return ("array", value.dtype.name, value.shape)
    if value is None or kind in (str, np.random.Generator, np.random.RandomState, random.Random):
        return (kind.__name__,)
    if isinstance(value, enum.Enum) and kind.__bases__ == (enum.Enum,) and value:
        return ("str",)  # Both are labels.
    if kind.__module__.startswith("scipy.interpolate") and kind.__name__ in _CURVES:
        return ("curve", "")
    if not depth:
        return ("other", kind.__name__)
    if kind is range:
        return ("list", "range", _sample([*value[:1], *value[-1:]], depth), 0)
    if kind in (list, set, collections.deque) or (kind is tuple and len(value) > _SAMPLE):
        return ("list", kind.__name__, _sample(value, depth), len(value))
    if kind is tuple:
        return ("tuple", tuple(described(item, depth - 1) for item in value))
    if kind in (dict, collections.defaultdict, collections.Counter):
        factory = getattr(getattr(value, "default_factory", None), "__name__", "")
        named = {key: item for key, item in itertools.islice(value.items(), _MOST_FIELDS) if type(key) is str}
        samples = (_sample(value, depth), _sample(value.values(), depth))
        return ("dict", kind.__name__, _fields(named, depth), factory, *samples)
    if kind is types.FunctionType and value.__module__ == _MODULE:
        return ("function", value.__qualname__, _fields(_parts(value), depth), value.__code__.co_firstlineno)
    if kind.__module__.startswith("pandas") and kind.__name__ in ("DataFrame", "Series") and len(value):
        return (kind.__name__, "", _fields(_cells(value), 2))
    is_users = kind.__module__ == _MODULE or kind.__module__ not in sys.modules
    if is_users or kind is types.SimpleNamespace or dataclasses.is_dataclass(kind):
        return ("object", kind.__name__, _fields(_attributes(value), depth))
    return ("other", kind.__name__)


def _sample(items: Any, depth: int) -> tuple[Any, ...]:
    spread = itertools.islice(items, 0, None, len(items) // _SAMPLE + 1)
    # Few of the records may have some key.
    forms = {tuple(each): each for each in itertools.islice(items, _MOST_SCANNED) if type(each) is dict}
    odd = list(forms.values())[:_SAMPLE] if len(forms) > 1 else []
    return tuple(dict.fromkeys(described(item, depth - 1) for item in (*spread, *odd)))


def _fields(named: dict[str, Any], depth: int) -> tuple[Any, ...]:
    return tuple((name, described(item, depth - 1)) for name, item in named.items())


def _attributes(value: Any) -> dict[str, Any]:
    """Those that hold data, so that reading one runs no code."""
    inherited: Iterable[Any] = (item for kind in type(value).__mro__[:-1] for item in vars(kind).items())
    names = [name for name, item in inherited if not hasattr(item, "__get__") and not name.startswith("__")]
    names += [
        *getattr(value, "__dict__", ()),
        *getattr(value, "__slots__", ()),
        *getattr(value, "_fields", ()),
    ]
    return {name: getattr(value, name) for name in names[:_MOST_FIELDS] if hasattr(value, name)}


def _parts(function: Any) -> dict[str, Any]:
    """A function's defaults and captured variables, by the expression that follows its name to reach each."""
    parts = {f"__defaults__[{place}]": item for place, item in enumerate(function.__defaults__ or ())}
    for place, (name, cell) in enumerate(
        zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    ):
        with contextlib.suppress(ValueError):  # The variable has no value yet.
            parts[f"{name}=__closure__[{place}].cell_contents"] = cell.cell_contents
    return parts


def _cells(table: Any) -> dict[str, Any]:
    """The first value of each column, as each way of going through the rows gives it."""
    cells = {"index": next(iter(table.index))}
    if table.ndim == 1:
        return {**cells, "series": next(iter(table))}
    rows = {"iterrows": next(table.iloc[:1].iterrows())[1], "iloc": table.iloc[0]}
    for name in table.columns[:_MOST_FIELDS]:
        if type(name) is str and table[name].ndim == 1:
            cells |= {f"{way} {name}": row[name] for way, row in rows.items()}
            cells[f"itertuples {name}"] = next(iter(table[name]))
    return cells
