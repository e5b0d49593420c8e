"""Whether a run's stored code may run with this user's rights.

As with Jupyter's notebooks, the user's own folder holds a digest of each run that they made or chose to
trust. It covers all that says what runs and where a key goes, so another person's change undoes it.
"""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import platformdirs

from numsearch.core import InputError
from numsearch.engine.packing import pack
from numsearch.engine.store import Store
from numsearch.sandbox.launchers import confinement_obstacle

_COVERED = ("identity", "recipe", "settings")
# The problems whose stored facts are numbers and names, and no code.
_HARMLESS = ("hyp2f1", "hyp1f1", "hyperu", "pbdv", "special", "integrals", "symreg")


def vouch(facts: Mapping[str, Any], store: Store | None = None) -> None:
    """Trust a run as it will be once these facts are written. With no home to write in, nothing is kept."""
    marker = _marker(facts, store)
    with contextlib.suppress(OSError):
        marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker.touch()


def require_trust(store: Store, given: bool, problem_is_passed: bool = False) -> None:
    if given:
        vouch({}, store)
    elif not _marker({}, store).exists():
        risks = list(_risks(store, problem_is_passed))
        # Format 1 did not say whose a run is, so it is stopped only for what it could do.
        if risks or store.fact("identity") is not None:
            listed = "".join(f"\n- {risk}" for risk in (*risks, "run its stored programs, in the sandbox"))
            raise InputError(
                f"The run in {store.folder} is not known to be yours, as made on this machine. "
                f"To go on, numsearch would:{listed}\nIf you trust it, give --trust once."
            )


def _marker(facts: Mapping[str, Any], store: Store | None) -> Path:
    blobs = (pack(facts[name]) if name in facts or store is None else store.packed(name) for name in _COVERED)
    digest = hashlib.sha256(b"".join(hashlib.sha256(blob).digest() for blob in blobs))
    return platformdirs.user_data_path("numsearch") / "trusted" / digest.hexdigest()


def _risks(store: Store, problem_is_passed: bool) -> Iterator[str]:
    recipe, settings = store.fact("recipe"), store.fact("settings")
    listing, facts = recipe["listing"], recipe["facts"]
    if listing is None and not problem_is_passed:
        yield f"run the problem file {facts['path'] or facts['name']!r} with your rights"
    elif listing == "speedup" and facts["kind"] != "task":
        what = facts.get("drawn_by") or f"the task {facts['name']}"
        yield f"run its stored copy of {what!r} with your rights"
    elif listing not in (None, "speedup", *_HARMLESS):
        yield f"run what it stores for the problem {listing!r}: {facts.get('commands', 'its code')!r}"
    if command := settings.get("model_command"):
        yield f"run the command {command!r} with your rights"
    elif settings.get("model") and settings.get("proposer") != "rules":
        yield f"send your OPENAI_API_KEY to {settings.get('base_url') or 'your OPENAI_BASE_URL, or OpenAI'!r}"
    if settings.get("templates"):
        yield f"run the prompt templates in {settings['templates']!r} with your rights"
    if obstacle := confinement_obstacle():
        yield f"run its stored programs with your rights, since {obstacle}"
