"""A task that was written for OpenEvolve or SkyDiscover, as a project with one command."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from numsearch.core import InputError
from numsearch.problems.project import ProjectOptions

# OpenEvolve's own limit on one evaluation, where the config sets none.
_DEFAULT_SECONDS = 300.0


@dataclass(frozen=True)
class EvolveTask:
    options: ProjectOptions
    """With the folder, the file to edit and the metric filled in."""
    evaluator: str
    program: str
    """Both count from the folder."""
    message: str
    seconds: float


def read_task(options: ProjectOptions) -> EvolveTask:
    if options.program is None or options.evaluator is None:
        raise InputError("A task of OpenEvolve or SkyDiscover needs both --program and --evaluator.")
    if options.measure is not None:
        raise InputError("Give either --measure or --evaluator, not both.")
    program, evaluator = Path(options.program).resolve(), Path(options.evaluator).resolve()
    evaluator = evaluator / "evaluator.py" if evaluator.is_dir() else evaluator
    folder = Path(options.dir or os.path.commonpath([program.parent, evaluator.parent])).resolve()
    for path in (program, evaluator):
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        if not path.is_relative_to(folder):
            raise InputError(f"{path} must lie inside --dir.")
    if program == evaluator or evaluator.suffix != ".py":
        raise InputError("--evaluator must be a .py file of its own, which defines evaluate(program_path).")
    message, seconds = _read_config(Path(options.config)) if options.config else ("", _DEFAULT_SECONDS)
    evaluator_name, name = (path.relative_to(folder).as_posix() for path in (evaluator, program))
    metric = options.metric or "combined_score"
    filled = replace(options, dir=str(folder), edit=(name, *options.edit), metric=metric)
    return EvolveTask(filled, evaluator_name, name, message, seconds)


def _read_config(path: Path) -> tuple[str, float]:
    """The system message and the time limit. Only our options choose a model, and where keys go."""
    try:
        with path.open("rb") as file:
            config = yaml.safe_load(file) or {}
        message = _setting(config, "prompt", "system_message") or ""
        seconds = float(_setting(config, "evaluator", "timeout") or _DEFAULT_SECONDS)
        if not isinstance(message, str) or not 0 < seconds < float("inf"):
            raise ValueError("prompt.system_message must be text, and evaluator.timeout above 0")
        # It may name a file that holds the message. One from elsewhere would leak to the model.
        named = path.parent / message.strip()
        if os.path.isfile(named) and named.resolve().is_relative_to(path.parent.resolve()):
            message = named.read_text(encoding="utf-8-sig")
    except (OSError, yaml.YAMLError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read the config {path}: {error}") from error
    return message.strip(), seconds


def _setting(config: Any, *keys: str) -> Any:
    for key in keys:
        if not isinstance(config, Mapping | None):
            raise ValueError(f"expected `name: value` lines around {key}")
        config = (config or {}).get(key)
    return config
