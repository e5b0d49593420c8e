"""What an endpoint's error means for the run. Providers differ, so both status and wording are read."""

import re
from dataclasses import dataclass
from enum import Enum, auto


class Remedy(Enum):
    RETRY = auto()
    WAIT = auto()
    """Like RETRY, but the endpoint is sound and only wants fewer requests."""
    SHORTEN = auto()
    STOP = auto()


@dataclass
class Trouble(Exception):
    """A request that brought no completion."""

    remedy: Remedy
    cause: str
    advice: str = "Check that the server is up"
    retry_after: float | None = None


# These come with status 429, like a rate limit: OpenAI's insufficient_quota, and GLM's code 1113.
_NO_QUOTA = re.compile(
    r"insufficient.(quota|balance|credit|funds)|exceeded your current quota|billing.(hard.limit|not.active)"
    r"|credit balance|quota.{0,20}exhausted|\(1113\)|余额不足|欠费",
    re.IGNORECASE,
)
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
_PASSING_STATUSES = (200, 408, 409, 425)
_RATE_LIMIT = re.compile(r"rate.?limit|too many requests|overloaded", re.IGNORECASE)
# The shell's statuses for a program that it cannot run, and that it cannot find.
_NOT_STARTED = (126, 127)


def diagnose_command(status: int, message: str) -> Trouble:
    cause = f"ended with status {status} ({message or 'no message'})"
    if _RATE_LIMIT.search(message):
        return Trouble(Remedy.WAIT, cause, "Wait, or use fewer --workers")
    advice = "Check that --model-command works in an empty folder, with a prompt on its standard input"
    return Trouble(Remedy.STOP if status in _NOT_STARTED else Remedy.RETRY, cause, advice)


def diagnose(status: int, message: str, retry_after: float | None = None) -> Trouble:
    said = f"(HTTP {status}: {message})"
    if status == 401 or _WRONG_KEY.search(message):
        return Trouble(Remedy.STOP, f"refused the key {said}", "Set OPENAI_API_KEY to a key for it")
    if status == 402 or _NO_QUOTA.search(message):
        # With a time to come back, this is a limit on the minute's quota or on the requests in flight.
        if retry_after is None or "insufficient_quota" in message:
            return Trouble(Remedy.STOP, f"says that the quota is exhausted {said}", "Add credit")
        status = 429
    if status == 413 or _TOO_LONG.search(message):
        advice = "Give the server a longer context, or choose another --model"
        return Trouble(Remedy.SHORTEN, f"says that the prompt is past the context limit {said}", advice)
    if status == 429:
        return Trouble(
            Remedy.WAIT, f"is at its rate limit {said}", "Wait, or use fewer --workers", retry_after
        )
    if _UNKNOWN_MODEL.search(message):
        return Trouble(Remedy.STOP, f"does not know the model {said}", "Correct --model")
    if status == 403:
        return Trouble(Remedy.STOP, f"denied access {said}", "Check that OPENAI_API_KEY may use this --model")
    if status in (404, 405):
        advice = "Check --model, and --base-url, which usually ends in /v1"
        return Trouble(Remedy.STOP, f"has no such model or path {said}", advice)
    if status >= 500 or status in _PASSING_STATUSES:
        return Trouble(Remedy.RETRY, f"failed {said}", retry_after=retry_after)
    return Trouble(Remedy.STOP, f"refused the request {said}", "Check --model and each --model-param")
