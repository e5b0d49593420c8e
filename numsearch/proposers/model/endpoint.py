"""One request to an OpenAI-compatible endpoint. Nothing in its answer is taken on trust."""

import contextlib
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

import openai

from numsearch.core import InputError
from numsearch.proposers.model.body import PartialReply, decoded, error_in, field, text_of
from numsearch.proposers.model.completion import Completion, Messages, one_line
from numsearch.proposers.model.connection import Connection
from numsearch.proposers.model.troubles import Remedy, Trouble, delay_asked, diagnose

_LARGEST_ERROR = 2**16
_STREAMING = {"stream": True, "stream_options": {"include_usage": True}}
# OpenAI's reasoning models take only the second name, and some other servers only the first.
_LENGTH_LIMITS = ("max_tokens", "max_completion_tokens")
_NOT_TAKEN = re.compile(r"unsupported|not supported|unrecogni[sz]ed|unknown|extra|unexpected", re.IGNORECASE)
# How OpenRouter, DeepSeek and GLM end a reply that broke off on their side.
_BROKEN_OFF = ("error", "insufficient_system_resource", "network_error")


class Endpoint:
    def __init__(self, connection: Connection) -> None:
        """Raises `InputError` if the environment names a proxy or certificates that cannot be used."""
        through = f" through the proxy {connection.proxy}" if connection.proxy else ""
        self.name = f"The endpoint {connection.address}, asked{through} for {connection.model!r},"
        self._connection = connection
        self._fields = {**(_STREAMING if connection.parameters.get("stream", True) else {})}
        self._fields |= connection.parameters
        try:
            http = openai.DefaultHttpxClient(event_hooks={"response": [self._raise_for_error]})
        except Exception as error:  # The client's HTTP library differs between its releases.
            raise InputError(
                f"No connection can be set up: {self._message(re.sub(r'//[^/]*@', '//', str(error)))}. "
                "Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE."
            ) from None
        url, _, query = connection.url.partition("?")
        self._client = openai.OpenAI(
            api_key=connection.key or "omitted below",
            base_url=url,
            default_query=dict(parse_qsl(query)),
            timeout=connection.timeout,
            max_retries=0,  # Its own retries would go unbilled, and would repeat an exhausted quota.
            http_client=http,
        )

    def complete(self, messages: Messages) -> Completion:
        reply, fields, trouble = PartialReply(), self._fields, None
        try:
            self._post(messages, fields, reply)
            self._check(reply)
        except Trouble as error:
            trouble = error
            if error.remedy is Remedy.REFUSED and (adapted := _adapted(fields, error.cause)) is not None:
                self._fields, trouble = adapted, replace(error, remedy=Remedy.RETRY)
        text, reasoning = self._connection.redacted("".join(reply.parts)), "".join(reply.reasoning)
        counts = _usage(reply.usage)
        if any(counts) or (trouble and not (text or reasoning)):
            return Completion(text, reply.finish_reason, *counts, trouble=trouble)
        return replace(Completion.estimate(messages, text, reply.finish_reason, reasoning), trouble=trouble)

    def _post(self, messages: Messages, fields: Mapping[str, Any], reply: PartialReply) -> None:
        connection, answered = self._connection, False
        deadline = time.monotonic() + connection.timeout
        plain: Any = [{"role": role, "content": text} for role, text in messages]
        try:
            with self._client.chat.completions.with_streaming_response.create(
                model=connection.model,
                messages=plain,
                extra_body=fields,
                extra_headers={} if connection.key else {"Authorization": openai.Omit()},
            ) as response:
                answered = True
                reply.read(_until(deadline, response.iter_bytes()))
        except Exception as error:  # Among them are those of the client's HTTP library.
            cause = error.__cause__ or error
            if isinstance(cause, Trouble):
                raise cause from None
            if reply.ended:  # Only the count of tokens is lost.
                return
            if time.monotonic() > deadline:
                raise connection.timed_out() from None
            if answered:
                raise Trouble(Remedy.RETRY, f"broke off its answer ({self._message(str(error))})") from None
            advice = "Check --base-url, and that the server is up"
            advice += ". To reach it without the proxy, add its host to NO_PROXY" * bool(connection.proxy)
            raise Trouble(Remedy.RETRY, f"cannot be reached ({self._message(str(cause))})", advice) from None

    def _raise_for_error(self, response: Any) -> None:
        """Comes before the client's own check, which would read the whole body, however long or broken."""
        if response.status_code < 400:
            return
        body = b""
        with contextlib.suppress(Exception):
            for chunk in _until(time.monotonic() + self._connection.timeout, response.iter_bytes()):
                body += chunk[:_LARGEST_ERROR]
                if len(body) >= _LARGEST_ERROR:
                    break
        document = decoded(body)
        raise self._diagnosis(response.status_code, error_in(document) or document, response.headers)

    def _check(self, reply: PartialReply) -> None:
        if reply.error:
            code = field(reply.error, "code")
            raise self._diagnosis(code if code in range(400, 600) else 200, reply.error, {})
        if reply.other is not None:
            cause = f"sent something other than a completion ({self._message(reply.other)})"
            raise Trouble(Remedy.RETRY, cause, "Check --base-url, which usually ends in /v1")
        if reply.finish_reason in _BROKEN_OFF or not reply.ended:
            raise Trouble(Remedy.RETRY, f"broke off its answer ({reply.finish_reason or 'it has no end'})")

    def _diagnosis(self, status: int, error: Any, headers: Mapping[str, str]) -> Trouble:
        details = str(error)[:_LARGEST_ERROR]
        return diagnose(status, self._message(error), details, delay_asked(headers, details))

    def _message(self, error: Any) -> str:
        """An endpoint's own words, as one short line that holds no part of the key."""
        if said := text_of(field(error, "message") or field(error, "detail")):
            code = field(error, "code") or field(error, "type")
            error = f"{said} ({code})" if isinstance(code, str) else said
        return one_line(self._connection.redacted(str(error or "no message")))


def _until(deadline: float, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The client's timeout is for one read, and a busy provider sends blank lines for many minutes."""
    for chunk in chunks:
        yield chunk
        if time.monotonic() > deadline:
            raise TimeoutError


def _adapted(fields: dict[str, Any], refusal: str) -> dict[str, Any] | None:
    """Fields that ask for the same reply in a way that this endpoint may take, if its refusal shows one."""
    if "stream_options" in fields and re.search("stream_options|include_usage", refusal):
        return {name: value for name, value in fields.items() if name != "stream_options"}
    if "stream" in fields and re.search(r"\bstream(ing)?\b", refusal, re.IGNORECASE):
        return {name: value for name, value in fields.items() if name not in _STREAMING}
    for old, new in (_LENGTH_LIMITS, _LENGTH_LIMITS[::-1]):
        if old in fields and old in refusal and _NOT_TAKEN.search(refusal):
            return {new if name == old else name: value for name, value in fields.items()}
    return None


def _usage(usage: Any) -> tuple[int, int]:
    counts = (field(usage, f"{part}_tokens") for part in ("prompt", "completion", "total"))
    prompt, reply, total = (int(n) if isinstance(n, int | float) and 0 <= n < 1e12 else 0 for n in counts)
    # Some providers bill reasoning, yet show it only in the total.
    return prompt, max(reply, total - prompt)
