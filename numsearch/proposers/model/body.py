"""Reads an answer's body: server-sent events, or one JSON document from a server that does not stream."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from numsearch.proposers.model.completion import LARGEST_REPLY

_EVENT_FIELDS = (b"data:", b":", b"event:", b"id:", b"retry:")


class PartialReply:
    """A reply as far as it has come, so that what a broken stream used can be billed."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.reasoning: list[str] = []
        self.finish_reason = ""
        self.usage: Any = None
        self.error: Any = None
        self.other: Any = None
        """A body that is neither a completion nor an error."""
        self.ended = False
        self._length = 0

    def read(self, chunks: Iterable[bytes]) -> None:
        """Raises `ValueError` for a body that is too large or a stream that is garbled."""
        lines = _lines(chunks)
        first = next((line for line in lines if line.strip()), b"").removeprefix(b"\xef\xbb\xbf")
        if first.startswith(_EVENT_FIELDS):
            self._read_events(first, lines)
            return
        body = bytearray(first)
        for line in lines:
            body += line
            _check_length(len(body))
        document = decoded(body)
        self.ended = self._add(document, "message")
        if not self.ended:
            self.other = document or "an empty body"

    def _read_events(self, first: bytes, lines: Iterator[bytes]) -> None:
        """Servers differ on the blank line between events, so an event ends as soon as it is JSON."""
        data, line = b"", first
        while line:
            if line.startswith(b"data:"):
                data += line.removeprefix(b"data:").strip()
                _check_length(len(data))
                if data == b"[DONE]":
                    self.ended = True
                    return
                if not isinstance(event := decoded(data), str):
                    self._add(event, "delta")
                    data = b""
            elif data and not line.strip():
                raise ValueError("an event is not JSON")
            line = b"" if self.error else next(lines, b"")

    def _add(self, document: Any, part: str) -> bool:
        """Whether it holds a message, or a piece of one."""
        choice = field(document, "choices")
        choice = choice[0] if isinstance(choice, list) and choice else None
        message = field(choice, part)
        self.parts.append(text_of(field(message, "content") or field(message, "refusal")))
        self.reasoning.append(text_of(field(message, "reasoning_content") or field(message, "reasoning")))
        self._length += len(self.parts[-1]) + len(self.reasoning[-1]) + 1
        _check_length(self._length)
        self.finish_reason = text_of(field(choice, "finish_reason")) or self.finish_reason
        self.ended = self.ended or bool(self.finish_reason)
        self.usage = field(document, "usage") or self.usage
        self.error = error_in(document) or error_in(choice)
        return isinstance(message, dict)


def decoded(body: bytes | bytearray) -> Any:
    """As JSON, or else as text."""
    text = body.decode("utf-8-sig", errors="replace")
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return text


def field(data: Any, name: str) -> Any:
    return data.get(name) if isinstance(data, dict) else None


def error_in(document: Any) -> Any:
    """Gemini puts a list around it."""
    return field(document[0] if isinstance(document, list) and document else document, "error")


def text_of(content: Any) -> str:
    """Content as text that UTF-8 can hold. Some servers send a list of parts, with reasoning among them."""
    if isinstance(content, list):
        content = "".join(str(field(part, "text") or "") for part in content if field(part, "type") == "text")
    return content.encode(errors="ignore").decode() if isinstance(content, str) else ""


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    begun = bytearray()
    for chunk in chunks:
        for piece in chunk.splitlines(keepends=True):
            begun += piece
            _check_length(len(begun))
            if piece.endswith(b"\n"):
                yield bytes(begun)
                begun.clear()
    if begun:
        yield bytes(begun)


def _check_length(length: int) -> None:
    if length > LARGEST_REPLY:
        raise ValueError(f"it is longer than the limit of {LARGEST_REPLY:,} bytes")
