"""Fills the propose slot. The model's modules load only for a run that has a model."""

from numsearch.core import Failure, InputError, Problem, Proposer, RunError
from numsearch.engine.store import Store
from numsearch.proposers.model.connection import Connection
from numsearch.proposers.model.settings import ModelSettings
from numsearch.proposers.rules import RulesProposer
from numsearch.sandbox.launchers import confinement_obstacle

_NO_PROGRAM = ("reply", "cut", "context", "endpoint")


def check_proposer(problem: Problem, settings: ModelSettings, may_run_foreign: bool) -> None:
    """Refuse settings that cannot work, before anything is written."""
    choice = _choice(problem, settings)
    if problem.rules is None and choice != "model":
        fix = "Use --proposer model" if settings.model else "Give it a model with --model"
        raise InputError(f"{problem.name} has no rules. {fix}.")
    if choice == "rules":
        if settings.base_url and settings.proposer is None:
            raise InputError("--base-url needs --model, the name of a model at that endpoint.")
        return
    from numsearch.proposers.model.prompt import Prompts

    if not settings.model:
        raise InputError(f"--proposer {choice} needs --model, the name of a model.")
    priced = [price is not None for price in (settings.input_price, settings.output_price)]
    if not all(priced) and (any(priced) or settings.max_cost is not None):
        raise InputError(
            "To count money, as --max-cost needs, give both --input-price and --output-price, "
            "each for a million tokens. Or cap the run with --max-tokens."
        )
    if not may_run_foreign:
        raise InputError(
            f"A model's programs cannot be confined here: {confinement_obstacle()}. "
            "Run on Linux, or accept the risk with --allow-unconfined."
        )
    Connection.of(settings)
    Prompts(problem, settings)


def make_proposer(problem: Problem, settings: ModelSettings, store: Store) -> Proposer:
    choice = _choice(problem, settings)
    rules = None if problem.rules is None or choice == "model" else RulesProposer(problem.rules)
    if rules is not None and choice == "rules":
        return rules
    from numsearch.proposers.mix import Mix
    from numsearch.proposers.model.proposer import ModelProposer

    model = ModelProposer(problem, settings, store)
    return model if rules is None else Mix(rules, model, store)


def check_replies(store: Store) -> None:
    """Raise `RunError` if the run's model was asked, and never gave a program."""
    asked = [node for node in store.nodes() if node.origin == "model"]
    if store.fact("settings").get("proposer") == "rules" or not asked:
        return
    outcome = store.record(asked[-1].id).outcome
    if isinstance(outcome, Failure) and all(node.failure in _NO_PROGRAM for node in asked):
        raise RunError(
            f"The model never gave a usable reply (attempts: {len(asked)}). The last time, {outcome.detail}. "
            f"See `numsearch show {store.folder} --node {asked[-1].id}`."
        )


def _choice(problem: Problem, settings: ModelSettings) -> str:
    if settings.proposer is not None or settings.model is None:
        return settings.proposer or "rules"
    return "model" if problem.rules is None else "both"
