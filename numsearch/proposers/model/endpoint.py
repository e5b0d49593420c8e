"""One request to an OpenAI-compatible endpoint. Nothing in its answer is taken on trust."""

import contextlib
import email.utils
import json
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

import openai

from numsearch.proposers.model.completion import LARGEST_REPLY, Completion, Messages, one_line
from numsearch.proposers.model.connection import Connection
from numsearch.proposers.model.troubles import Remedy, Trouble, diagnose

# How OpenRouter, DeepSeek and GLM end a reply that broke off on their side.
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error")


class Endpoint:
    def __init__(self, connection: Connection) -> None:
        self.name = f"The endpoint {connection.address}, asked for {connection.model!r},"
        self._connection = connection
        url, _, query = connection.url.partition("?")
        self._client = openai.OpenAI(
            api_key=connection.key or "omitted below",
            base_url=url,
            default_query=dict(parse_qsl(query)),
            timeout=connection.timeout,
            max_retries=0,  # Its own retries would go unbilled, and would repeat an exhausted quota.
        )

    def complete(self, messages: Messages) -> Completion:
        try:
            return self._completion(self._post(messages), messages)
        except Trouble as trouble:
            return Completion("", "", 0, 0, trouble=trouble)

    def _post(self, messages: Messages) -> str:
        connection = self._connection
        deadline = time.monotonic() + connection.timeout
        plain: Any = [{"role": role, "content": text} for role, text in messages]
        try:
            with self._client.chat.completions.with_streaming_response.create(
                model=connection.model,
                messages=plain,
                extra_body=connection.parameters,
                extra_headers={} if connection.key else {"Authorization": openai.Omit()},
            ) as response:
                body = self._read(response, deadline)
        except openai.APIStatusError as error:
            retry_after = _retry_after(error.response.headers)
            raise diagnose(error.status_code, self._message(error.body), retry_after) from None
        except openai.APITimeoutError:
            raise self._connection.timed_out() from None
        except openai.APIConnectionError as error:
            cause = f"cannot be reached ({self._message(str(error.__cause__ or error))})"
            raise Trouble(Remedy.RETRY, cause, "Check --base-url, and that the server is up") from None
        return body.decode("utf-8-sig", errors="replace")

    def _read(self, response: Any, deadline: float) -> bytearray:
        """The client's timeout is for one read, and a busy provider sends blank lines for many minutes."""
        body = bytearray()
        try:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline or len(body) > LARGEST_REPLY:
                    break
            else:
                return body
            cause = f"sent more than {LARGEST_REPLY:,} bytes"
        except Exception as error:  # Raised by the client's HTTP library, which differs between its releases.
            cause = f"broke off its answer ({self._message(str(error))})"
        raise self._connection.timed_out() if time.monotonic() > deadline else Trouble(Remedy.RETRY, cause)

    def _completion(self, body: str, messages: Messages) -> Completion:
        try:
            data = json.loads(body, strict=False)
        except (ValueError, RecursionError):
            data = body
        choices = _field(data, "choices")
        choice = choices[0] if isinstance(choices, list) and choices else None
        message, finish_reason = _field(choice, "message"), _text(_field(choice, "finish_reason"))
        text = self._connection.redacted(_text(_field(message, "content") or _field(message, "refusal")))
        trouble = None
        if error := _field(data, "error") or _field(choice, "error"):
            code = _field(error, "code")
            trouble = diagnose(code if code in range(400, 600) else 200, self._message(error))
        elif finish_reason in _BROKEN_OFF:
            trouble = Trouble(Remedy.RETRY, f"broke off its answer ({finish_reason})")
        elif not isinstance(message, dict):
            cause = f"sent something other than a completion ({self._message(data)})"
            trouble = Trouble(Remedy.RETRY, cause, "Check --base-url, which usually ends in /v1")
        counts = _usage(_field(data, "usage"))
        if any(counts) or trouble:
            return Completion(text, finish_reason, *counts, trouble=trouble)
        reasoning = _text(_field(message, "reasoning_content") or _field(message, "reasoning"))
        return Completion.estimate(messages, text, finish_reason, reasoning)

    def _message(self, error: Any) -> str:
        """An endpoint's own words, as one short line that holds no part of the key."""
        if said := _text(_field(error, "message") or _field(error, "detail")):
            code = _field(error, "code") or _field(error, "type")
            error = f"{said} ({code})" if isinstance(code, str) else said
        return one_line(self._connection.redacted(str(error or "no message")))


def _field(data: Any, name: str) -> Any:
    return data.get(name) if isinstance(data, dict) else None


def _text(content: Any) -> str:
    """Content as text that UTF-8 can hold. Some servers send a list of parts, with reasoning among them."""
    if isinstance(content, list):
        content = "".join(
            str(_field(part, "text") or "") for part in content if _field(part, "type") == "text"
        )
    return content.encode(errors="ignore").decode() if isinstance(content, str) else ""


def _usage(usage: Any) -> tuple[int, int]:
    counts = (_field(usage, f"{part}_tokens") for part in ("prompt", "completion", "total"))
    prompt, reply, total = (int(n) if isinstance(n, int | float) and 0 <= n < 1e12 else 0 for n in counts)
    # Some providers bill reasoning, yet show it only in the total.
    return prompt, max(reply, total - prompt)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """In seconds. The header may hold those or a date (RFC 9110, section 10.2.3)."""
    value = headers.get("retry-after", "")
    with contextlib.suppress(ValueError):
        return max(0.0, float(value))
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, email.utils.parsedate_to_datetime(value).timestamp() - time.time())
    return None
