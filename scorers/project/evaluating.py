"""A script: `evaluating.py EVALUATOR PROGRAM` prints what `evaluate(PROGRAM)` returns, as one line of JSON.

It runs in the sandbox, for evaluators that were written for OpenEvolve or SkyDiscover.
"""

import json
import os
import sys
from importlib import util
from types import ModuleType
from typing import Any

_TOOLS_MODULES = ("openevolve.evaluation_result", "skydiscover.evaluation.evaluation_result")
_LONGEST_TEXT = 4000


class EvaluationResult:
    """Stands in for the class of that name in either tool, where the tool is not installed."""

    def __init__(self, metrics: dict[str, Any], artifacts: dict[str, Any] | None = None) -> None:
        self.metrics = metrics
        self.artifacts = artifacts or {}

    @classmethod
    def from_dict(cls, metrics: dict[str, Any]) -> "EvaluationResult":
        return cls(metrics)


def _stand_in_for_missing_tools() -> None:
    for name in _TOOLS_MODULES:
        if util.find_spec(name.partition(".")[0]) is None:
            while name:
                sys.modules[name] = ModuleType(name)
                vars(sys.modules[name])["EvaluationResult"] = EvaluationResult
                name = name.rpartition(".")[0]


def _load(path: str) -> ModuleType:
    spec = util.spec_from_file_location(os.path.splitext(os.path.basename(path))[0], path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _report(result: Any) -> dict[str, float | str]:
    if isinstance(result, dict):
        result = EvaluationResult(result, result.pop("artifacts", None))
    if not hasattr(result, "metrics"):
        sys.exit(f"evaluate() must return a dict or an EvaluationResult, not {type(result).__name__}")
    report: dict[str, float | str] = {}
    for name, value in {**result.artifacts, **result.metrics}.items():
        try:
            report[str(name)] = float(value)
        except (TypeError, ValueError):
            text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
            report[str(name)] = text[:_LONGEST_TEXT]
    return report


def main() -> None:
    evaluator, program = map(os.path.abspath, sys.argv[1:])
    sys.path[0] = os.path.dirname(evaluator)
    _stand_in_for_missing_tools()
    print("\n" + json.dumps(_report(_load(evaluator).evaluate(program))), flush=True)
    # Nothing that the program left behind may print after the report.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


if __name__ == "__main__":
    main()
