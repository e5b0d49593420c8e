"""Imports the user's files, sees which modules and data files are theirs, and takes their functions out."""

import contextlib
import inspect
import os
import sys
from collections.abc import Callable, Iterable
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from numsearch.core import InputError, suggestion
from numsearch.programs.live import LiveModules
from numsearch.programs.loading import blamed
from numsearch.programs.source import read_program
from numsearch.programs.taking import Taking

_SYSTEM = (sys.prefix + os.sep + "lib", sys.base_prefix + os.sep + "lib", "/proc/", "/sys/", "/dev/", "/etc/")


def located(flag: str, given: str) -> tuple[Path, str]:
    """The file and the function that FILE.py:NAME names."""
    file, _, name = given.strip().rpartition(":")
    if not file.rstrip(":") or not name.isidentifier():
        raise InputError(f"{flag} must be FILE.py:NAME, such as model.py:simulate, not {given!r}.")
    path = Path(file.rstrip(":")).expanduser()
    if not os.path.isfile(path):
        raise InputError(f"{flag}: there is no file {path}.")
    if path.suffix.lower() != ".py":
        raise InputError(f"{flag}: {path} is not a .py file. Save the function in one.")
    return path.resolve(), name


class UserFiles:
    """It runs the user's code and changes `sys.path`, so it belongs in a process of its own."""

    def __init__(self) -> None:
        self._ours = set(sys.modules)
        self._installed = {Path(entry).resolve() for entry in sys.path}
        self._named: dict[str, ModuleType] = {}
        self._read: set[str] = set()
        self._written: set[str] = set()
        sys.addaudithook(self._note_file)
        sys.path.append(os.getcwd())

    def function(self, path: Path, name: str) -> tuple[ModuleType, Callable[..., Any]]:
        root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        dotted = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        sys.path[:0] = [str(root), str(path.parent)]
        self._installed -= {root, path.parent}
        loaded = (module for module in _modules().values() if vars(module).get("__file__") == str(path))
        with blamed(f"Importing {path.name}"):
            module = next(loaded, None) or (_by_path(path) if root == path.parent else import_module(dotted))
        if not callable(function := getattr(module, name, None)):
            own = [key for key, value in vars(module).items() if inspect.isfunction(value)]
            raise InputError(f"{path.name} has no function {name!r}. {suggestion(name, own) if own else ''}")
        self._named[module.__name__] = module
        return module, function

    def standalone(self, path: Path, name: str) -> str:
        """A source that defines the function, with all that it needs of the user's modules."""
        module, modules = self.function(path, name)[0], LiveModules(self._own_module)
        return Taking(modules, (modules.of(vars(module), str(path)), name), sealed=False).linked().source

    def sources(self) -> dict[str, str]:
        """The text of each module so far that is the user's own, and not installed."""
        return {
            name: read_program(file) if (file := vars(module).get("__file__")) else ""
            for name, module in _modules().items()
            if self._own_module(name)
        }

    def modules_here(self) -> list[str]:
        """The files of the user's modules that lie in the working folder, or below it."""
        files = (vars(sys.modules[name]).get("__file__") for name in self.sources())
        here = Path.cwd()
        return [
            str(Path(file).relative_to(here)) for file in files if file and Path(file).is_relative_to(here)
        ]

    def data_files(self) -> list[str]:
        """The files that the user's code has only read, by the names that it used."""
        names = (name for name in self._read - self._written if not name.endswith((".py", ".pyc")))
        return sorted(name for name in names if os.path.isfile(name) and not name.startswith(_SYSTEM))

    def _own_module(self, name: str) -> ModuleType | None:
        """One that only a function imports may not have been loaded yet."""
        if name in self._named or name in self._ours:
            return self._named.get(name)
        with contextlib.suppress(Exception):  # The function will meet the same error, if it gets there.
            package, dot, _ = name.rpartition(".")
            spec = util.find_spec(name) if not dot or self._own_module(package) else None
            if spec and self._is_local(name, spec.origin, spec.submodule_search_locations or ()):
                return import_module(name)
        return None

    def _is_local(self, name: str, file: str | None, folders: Iterable[str]) -> bool:
        # A folder without __init__.py is a package too.
        file = file or next((os.path.join(folder, "__init__.py") for folder in folders), "")
        if not file.endswith(".py") or file.startswith(_SYSTEM) or "site-packages" in file:
            return False
        depth = name.count(".") + file.endswith("__init__.py")
        return self._installed.isdisjoint(Path(file).resolve().parents[depth : depth + 1])

    def _note_file(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(args[0], str | Path):
            (self._written if args[2] & (os.O_WRONLY | os.O_RDWR) else self._read).add(os.fspath(args[0]))


def _modules() -> dict[str, ModuleType]:
    modules = list(sys.modules.items())
    return {name: item for name, item in modules if type(item) is ModuleType and item.__name__ == name}


def _by_path(path: Path) -> ModuleType:
    usable = path.stem.isidentifier() and path.stem not in sys.modules
    name = path.stem if usable else f"file_{len(sys.modules)}"
    spec = util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
