"""What an endpoint's error means for the run. Providers differ, so both status and wording are read."""

import contextlib
import email.utils
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class Remedy(Enum):
    RETRY = auto()
    WAIT = auto()
    """Like RETRY, but the endpoint is sound and only wants fewer requests."""
    SHORTEN = auto()
    SKIP = auto()
    """This prompt will get no answer, but another may."""
    REFUSED = auto()
    """For no known reason: like SKIP if other prompts were answered, and otherwise like STOP."""
    STOP = auto()


@dataclass
class Trouble(Exception):
    """A request that brought no completion."""

    remedy: Remedy
    cause: str
    advice: str = "Check that the server is up"
    retry_after: float | None = None
    kind: str = "endpoint"
    """That of the failed node, if one comes of it."""


# These come with status 429, like a rate limit: OpenAI's insufficient_quota, and GLM's code 1113.
_NO_QUOTA = re.compile(
    r"insufficient.(quota|balance|credit|funds)|exceeded your current quota|billing.(hard.limit|not.active)"
    r"|credit balance|quota.{0,20}exhausted|\(1113\)|余额不足|欠费",
    re.IGNORECASE,
)
# Gemini has the words of an exhausted quota for every limit. Its details say which limit it is.
_GOOGLES_LIMIT = "RESOURCE_EXHAUSTED"
_GOOGLES_LASTING_LIMIT = re.compile(r"PerDay|limit: 0\b")
# The wordings of Azure and OpenAI; of OpenRouter, DeepSeek and Qwen; and of Gemini and GLM.
_FILTERED = re.compile(
    r"content.(filter|policy|management)|ResponsibleAI|invalid_prompt|usage policy"
    r"|flagged|moderation|content exists risk|data.?inspection.?failed"
    r"|prohibited.content|'code': '?1301\b",
    re.IGNORECASE,
)
_OUT_OF_ROOM = re.compile(r"output limit was reached")
# Gemini's retryDelay, and the like in the prose of Gemini, OpenAI, Groq and Azure: "34s", "1m2.5s", "20ms".
_DELAY = re.compile(
    r"(?:retryDelay\W+|(?:retry|try again) (?:in|after) )((?:[\d.]+ ?[a-z]+)+)", re.IGNORECASE
)
_SECONDS_IN = {"ms": 1e-3, "mil": 1e-3, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "hou": 3600}
# The wordings of OpenAI, DeepSeek, OpenRouter and vLLM; of llama.cpp; and of GLM and others.
_TOO_LONG = re.compile(
    r"context.(length|window|limit|size)|max(imum)?.model.len|(prompt|input).{0,20}(too long|exceeds|超长)"
    r"|request too large",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model.{0,200}(not.found|not exist)|(unknown|invalid|not a valid).model|模型不存在", re.IGNORECASE
)
_WRONG_KEY = re.compile(r"(invalid|incorrect).api.key|api.key not valid", re.IGNORECASE)
_PASSING_STATUSES = (200, 408, 409, 425, 499)
_RATE_LIMIT = re.compile(r"rate.?limit|too many requests|overloaded", re.IGNORECASE)
# The shell's statuses for a program that it cannot run, and that it cannot find.
_NOT_STARTED = (126, 127)


def diagnose_command(status: int, message: str) -> Trouble:
    cause = f"ended with status {status} ({message or 'no message'})"
    if _RATE_LIMIT.search(message):
        return Trouble(Remedy.WAIT, cause, "Wait, or use fewer --workers")
    advice = "Check that --model-command works in an empty folder, with a prompt on its standard input"
    return Trouble(Remedy.STOP if status in _NOT_STARTED else Remedy.RETRY, cause, advice)


def diagnose(status: int, message: str, details: str, retry_after: float | None) -> Trouble:
    """`message` is fit to show. `details` is the whole error, which is only searched."""
    said = f"(HTTP {status}: {message})"
    if status == 401 or _WRONG_KEY.search(message):
        return Trouble(Remedy.STOP, f"refused the key {said}", "Set OPENAI_API_KEY to a key for it")
    if status == 407:
        return Trouble(Remedy.STOP, f"met the proxy's refusal {said}", "Put its password in the proxy's URL")
    if _GOOGLES_LIMIT in details:
        if _GOOGLES_LASTING_LIMIT.search(details):
            cause = f"says that the day's quota is exhausted {said}"
            return Trouble(Remedy.STOP, cause, "Raise the quota, or wait for tomorrow's")
        status = 429
    elif status == 402 or _NO_QUOTA.search(message):
        # With a time to come back, this is a limit on the minute's quota or on the requests in flight.
        if retry_after is None or "insufficient_quota" in message:
            return Trouble(Remedy.STOP, f"says that the quota is exhausted {said}", "Add credit")
        status = 429
    if status == 413 or (_TOO_LONG.search(message) and not (status == 429 and retry_after)):
        advice = "Give the server a longer context, or choose another --model"
        cause = f"says that the prompt is past the context limit {said}"
        return Trouble(Remedy.SHORTEN, cause, advice, kind="context")
    if status == 429 or (status in (200, 529) and _RATE_LIMIT.search(message)):
        return Trouble(
            Remedy.WAIT, f"is at its rate limit {said}", "Wait, or use fewer --workers", retry_after
        )
    if status < 500 and _FILTERED.search(details):
        advice = "Check the brief and --hint, or choose another --model"
        return Trouble(Remedy.SKIP, f"refused the prompt by its content filter {said}", advice, kind="filter")
    if _OUT_OF_ROOM.search(message):
        return Trouble(Remedy.SKIP, f"cut its reply off {said}", "Raise the limit on its length", kind="cut")
    if _UNKNOWN_MODEL.search(message):
        return Trouble(Remedy.STOP, f"does not know the model {said}", "Correct --model")
    if status == 403:
        return Trouble(Remedy.STOP, f"denied access {said}", "Check that OPENAI_API_KEY may use this --model")
    if status in (404, 405):
        advice = "Check --model, and --base-url, which usually ends in /v1"
        return Trouble(Remedy.STOP, f"has no such model or path {said}", advice)
    if status >= 500 or status in _PASSING_STATUSES:
        return Trouble(Remedy.RETRY, f"failed {said}", retry_after=retry_after)
    return Trouble(Remedy.REFUSED, f"refused the request {said}", "Check --model and each --model-param")


def delay_asked(headers: Mapping[str, str], details: str) -> float | None:
    """In seconds. Retry-After holds those or a date (RFC 9110, section 10.2.3)."""
    value = headers.get("retry-after", "")
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with contextlib.suppress(ValueError):
        return max(0.0, float(value))
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, email.utils.parsedate_to_datetime(value).timestamp() - time.time())
    with contextlib.suppress(KeyError, ValueError):
        if found := _DELAY.search(details):
            amounts = re.findall(r"([\d.]+) ?([a-z]+)", found[1].lower())
            return sum(float(amount) * _SECONDS_IN[unit[:3]] for amount, unit in amounts)
    return None
