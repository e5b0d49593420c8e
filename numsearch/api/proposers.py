"""Fills the propose slot. The model's modules load only for a run that has a model."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import metadata, util
from typing import Any

from numsearch.core import Failure, InputError, Problem, Proposer, RunError
from numsearch.core.options import flag, parse
from numsearch.engine.store import Store
from numsearch.proposers.model.connection import Connection
from numsearch.proposers.model.settings import ModelSettings
from numsearch.proposers.rules import RulesProposer
from numsearch.sandbox.launchers import confinement_obstacle

_NO_PROGRAM = ("reply", "cut", "context", "filter", "endpoint")
_OF_AN_ENDPOINT = ("model", "base_url", "model_param")


def with_import_options(problem: Problem, settings: Mapping[str, Any]) -> Problem:
    """The problem as `--allow-import` and `--no-library` change it."""
    model, kind = parse(ModelSettings, settings), problem.kind
    packages = [_installed(name.strip()) for names in model.allow_import for name in names.split(",")]
    problem = replace(problem, imports=tuple(dict.fromkeys((*problem.imports, *packages))))
    if not (model.no_library and kind.library):
        return problem
    withheld = tuple(module for module in kind.library if f"from {module} import" not in problem.seed)
    return replace(problem, rules=None, kind=replace(kind, withheld=withheld, offered=(), warm_calls=()))


def resumed_settings(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The given over the stored. One sort of model displaces the other, and allowed packages add up."""
    kept = dict(stored)
    if given.get("model_command"):
        kept |= dict.fromkeys(_OF_AN_ENDPOINT)
    elif given.get("model"):
        kept["model_command"] = None
    elif not (kept.get("model") or kept.get("model_command")):
        kept["max_cost"] = None
    allowed = (*kept.get("allow_import", ()), *parse(ModelSettings, given).allow_import)
    return {**kept, **given, "allow_import": tuple(dict.fromkeys(allowed))}


def check_proposer(problem: Problem, given: Mapping[str, Any], may_run_foreign: bool) -> None:
    """Refuse settings that cannot work, before anything is written."""
    settings = parse(ModelSettings, given)
    choice = _choice(problem, settings)
    _check_combination(settings)
    if problem.rules is None and choice != "model" and given.get("iterations") != 0:
        fix = "Give it a model with --model, or pass --iterations 0 and use `numsearch ask`"
        why = " under --no-library" * settings.no_library
        raise InputError(
            f"{problem.name} has no rules{why}. {'Use --proposer model' if settings.has_model else fix}."
        )
    if choice == "rules":
        return
    from numsearch.proposers.model.endpoint import Endpoint
    from numsearch.proposers.model.prompt import Prompts

    if not settings.has_model:
        raise InputError(f"--proposer {choice} needs --model, the name of a model, or --model-command.")
    priced = [price is not None for price in (settings.input_price, settings.output_price)]
    if not all(priced) and (any(priced) or settings.max_cost is not None):
        raise InputError(
            "To count money, as --max-cost needs, give both --input-price and --output-price, "
            "each for a million tokens. Or cap the run with --max-tokens."
        )
    if not may_run_foreign:
        raise InputError(
            f"A model's programs cannot be confined here: {confinement_obstacle()}. "
            "See `numsearch doctor`, or accept the risk with --allow-unconfined."
        )
    connection = Connection.of(settings)
    if not settings.model_command:
        Endpoint(connection)
    Prompts(problem, given)


def make_proposer(problem: Problem, settings: Mapping[str, Any], store: Store) -> Proposer:
    choice = _choice(problem, parse(ModelSettings, settings))
    rules = None if problem.rules is None or choice == "model" else RulesProposer(problem.rules)
    if rules is not None and choice == "rules":
        return rules
    from numsearch.proposers.mix import Mix
    from numsearch.proposers.model.proposer import ModelProposer

    model = ModelProposer(problem, settings, store)
    return model if rules is None else Mix(rules, model, store)


def check_replies(store: Store) -> None:
    """Raise `RunError` if the run's model was asked, and never gave a program."""
    asked = [node for node in store.nodes() if node.origin == "model" and node.failure != "exhausted"]
    if store.fact("settings").get("proposer") == "rules" or not asked:
        return
    outcome = store.record(asked[-1].id).outcome
    if isinstance(outcome, Failure) and all(node.failure in _NO_PROGRAM for node in asked):
        raise RunError(
            f"The model never gave a usable reply (attempts: {len(asked)}). The last time, {outcome.detail}. "
            f"See `numsearch show {store.folder} --node {asked[-1].id}`."
        )


def _check_combination(settings: ModelSettings) -> None:
    if settings.model_command == "":
        raise InputError("--model-command is empty. Give a command that reads a prompt and prints a reply.")
    if settings.model_command and (clash := [name for name in _OF_AN_ENDPOINT if getattr(settings, name)]):
        raise InputError(f"{flag(clash[0])} is for an endpoint, so it does not go with --model-command.")
    if not settings.has_model and settings.max_cost is not None:
        raise InputError(
            "--max-cost caps a model's bill, and this run has no model. Give --model, or drop it."
        )
    if not settings.has_model and settings.base_url and settings.proposer is None:
        raise InputError("--base-url needs --model, the name of a model at that endpoint.")


def _installed(name: str) -> str:
    """The top-level package of that name."""
    package = name.partition(".")[0]
    if package == "numsearch":
        raise InputError("--allow-import cannot allow numsearch, which holds the judges.")
    if package.isidentifier() and util.find_spec(package) is not None:
        return package
    known = metadata.packages_distributions().items()
    meant = [module for module, owners in known if name.lower() in map(str.lower, owners)]
    fix = f"It is imported as {min(meant, key=len)}." if meant else "Install it with pip first."
    raise InputError(
        f"--allow-import takes the name by which an installed package is imported, not {name!r}. {fix}"
    )


def _choice(problem: Problem, settings: ModelSettings) -> str:
    if settings.proposer is not None or not settings.has_model:
        return settings.proposer or "rules"
    return "model" if problem.rules is None else "both"
