"""What one request brings back, from an endpoint or from a command."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from numsearch.proposers.model.troubles import Trouble

Messages = Sequence[tuple[str, str]]

LARGEST_REPLY = 16 * 2**20
_LONGEST_MESSAGE = 400
# Tokenisers give 3 to 4 characters a token on code. The low end makes a cap stop early rather than late.
_CHARACTERS_PER_TOKEN = 3


@dataclass(frozen=True)
class Completion:
    text: str
    finish_reason: str
    input_tokens: int
    output_tokens: int
    estimated: bool = False
    """The model did not count the tokens."""
    trouble: Trouble | None = None
    """Why there is no reply. A request may have used tokens all the same."""

    @classmethod
    def estimate(cls, messages: Messages, text: str, finish_reason: str, reasoning: str = "") -> Self:
        lengths = sum(len(content) for _, content in messages), len(reasoning) + len(text)
        prompt, reply = (math.ceil(length / _CHARACTERS_PER_TOKEN) for length in lengths)
        return cls(text, finish_reason, prompt, reply, estimated=True)


def one_line(message: str) -> str:
    """Short, printable, and without markup or a masked key, which shows the real one's ends."""
    words = re.sub(r"<[^<>]*>", " ", message[: 10 * _LONGEST_MESSAGE]).split()
    text = " ".join("[key]" if "****" in word else word for word in words)
    return "".join(filter(str.isprintable, text))[:_LONGEST_MESSAGE]
