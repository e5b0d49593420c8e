"""Stored programs whose methods the library no longer has. They keep their place, and are never selected."""

import functools
import re
from pathlib import Path

from numsearch import seeds
from numsearch.engine.store import Store
from numsearch.programs.names import bound_by
from numsearch.programs.source import parse

_IMPORT = re.compile(r"^from numsearch\.seeds\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


def retired(store: Store) -> dict[int, str]:
    """The reason for each such node. It is worked out afresh, so no release needs a list."""
    reasons = {}
    for node_id, source in store.sources_holding(seeds.__name__):
        if gone := [name for found in _IMPORT.findall(source) for name in _missing(*found)]:
            reasons[node_id] = f"it uses {', '.join(gone)}, which the library no longer has"
    return reasons


@functools.lru_cache(maxsize=4096)
def _missing(module: str, clause: str) -> list[str]:
    names = re.findall(r"(\w+)(?:\s+as\s+\w+)?", re.sub(r"[#;].*", "", clause))
    return [f"{module}.{name}" for name in names if name not in _names_of(module)]


@functools.cache
def _names_of(module: str) -> set[str]:
    """Read from its source, since importing it could compile."""
    path = Path(seeds.__file__).parent.joinpath(*module.split("."))
    files = (file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file())
    return {name for file in files for name in bound_by(parse(file.read_text(encoding="utf-8")))}
