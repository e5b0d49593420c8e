"""Tree search that improves scientific code.

The names in `__all__` are the whole public API; every submodule is private. They load on first use,
which keeps the command line quick and keeps the judges out of the sandbox's server.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "search": "api.runs",
    "resume": "api.runs",
    "SymbolicRegressor": "api.regressor",
    "Problem": "core",
    "Kind": "core",
    "Move": "core",
    "Selector": "core",
    "Proposer": "core",
    "Scorer": "core",
    "Committer": "core",
    "Proposal": "core",
    "Attempt": "core",
    "Node": "core",
    "Record": "core",
    "Score": "core",
    "Measurement": "core",
    "Failure": "core",
    "Splits": "core",
    "ProgramFailed": "core",
    "Rejected": "core",
    "Governance": "engine.governance",
    "check_selector": "engine.contract",
    "InputError": "core",
    "RunError": "core",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'numsearch' has no attribute {name!r}")
    return getattr(import_module(f"numsearch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
