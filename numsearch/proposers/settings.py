"""Moves for the settings that `tune` marks name, in a text of any language. Each costs one evaluation.

A node's key holds its settings, so the optimiser is built again from the tree for each attempt. It needs no
memory of its own, and goes on after `resume` where it stopped.
"""

import hashlib
import json
import math
from collections.abc import Iterator, Sequence

from numsearch.core import Attempt, InputError, Move
from numsearch.programs.marks import Setting, settings_in, with_settings

FAMILY = "settings"
Values = tuple[str, ...]
"""The text of each setting."""
# After this many suggestions that the tree already has, the settings count as exhausted.
_SUGGESTIONS = 200


class SettingRules:
    def moves(self, attempt: Attempt) -> Iterator[Move]:
        try:
            settings = settings_in(attempt.parent.source)
        except InputError:  # A model wrote this mark. The user's were checked when the run began.
            return iter(())
        return setting_moves(attempt, settings)


def setting_moves(attempt: Attempt, settings: Sequence[Setting]) -> Iterator[Move]:
    """Moves that give these settings of the parent new values, all at once."""
    suggested = _suggested(attempt, settings)
    for count in range(_SUGGESTIONS if settings else 0):
        yield Move(
            FAMILY, f"suggestion {count} of attempt {attempt.number}", "", lambda: next(suggested, None)
        )


def _suggested(attempt: Attempt, settings: Sequence[Setting]) -> Iterator[Move]:
    from numsearch.proposers.optimiser import suggestions  # Slow to import.

    parent = attempt.parent
    rest = with_settings(parent.source, ((setting, "_") for setting in settings)).replace("(_)", "_")
    form = hashlib.sha256(rest.encode(errors="surrogatepass")).hexdigest()[:12]
    start = tuple(setting.text for setting in settings)
    scores = {start: _score(attempt, parent.id)} | _history(attempt, form)
    for values in suggestions(settings, scores, attempt.rng):
        pairs = list(zip(settings, values, strict=True))
        change = ", ".join(f"{setting.name} to {new}" for setting, new in pairs if new != setting.text)
        key = json.dumps([form, start, values])
        yield Move(FAMILY, key, f"set {change}", with_settings(parent.source, pairs))


def _history(attempt: Attempt, form: str) -> dict[Values, float]:
    """The score of each try at a text that differs from the parent's in its settings alone."""
    scores = {}
    for node in attempt.nodes[:]:
        if node.family == FAMILY and node.key.startswith(f'["{form}"'):
            _, start, values = json.loads(node.key)
            scores[tuple(start)] = _score(attempt, node.parents[0])
            scores[tuple(values)] = node.standing[0]
    return scores


def _score(attempt: Attempt, node: int) -> float:
    return attempt.nodes[node].standing[0] if node < len(attempt.nodes) else -math.inf
