"""Where requests go and what they carry. The key comes from the environment and is never stored."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import parse_qsl, unquote, urlsplit, urlunsplit
from urllib.request import getproxies, proxy_bypass

from numsearch.core import InputError
from numsearch.proposers.model.settings import ModelSettings
from numsearch.proposers.model.troubles import Remedy, Trouble

_OPENAI = "https://api.openai.com/v1"
_NAMES_A_SECRET = re.compile(r"api.?key|authorization|password|secret|^(access_)?(key|token)$", re.IGNORECASE)
_OUR_FIELDS = ("model", "messages", "stream", "n")
# Shorter keys are placeholders for local servers, such as "EMPTY", which a program may hold by chance.
_SHORTEST_SECRET = 7
_KEEP_KEYS_OUT = "Options are stored with the run, so put the key in OPENAI_API_KEY instead."


@dataclass(frozen=True)
class Connection:
    model: str
    timeout: float
    parameters: Mapping[str, Any]
    url: str = field(repr=False)
    """It may hold a password or a key, if it came from the environment."""
    key: str = field(repr=False)

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        """Raises `InputError` for settings that cannot work, or that would put a key in the store."""
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InputError("OPENAI_API_KEY holds a character that no key has. Copy the key again.")
        if len(key) >= _SHORTEST_SECRET and key in repr(settings):
            raise InputError(f"One of the model's options holds your key. {_KEEP_KEYS_OUT}")
        if settings.model_command:
            return cls("", settings.request_timeout, {}, "", key)
        url = _checked_url(settings.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI)
        if settings.base_url and _secrets_in(url):
            raise InputError(
                f"--base-url holds a key or a password. {_KEEP_KEYS_OUT} Or put the URL in OPENAI_BASE_URL."
            )
        if not key and url == _OPENAI:
            raise InputError("--model needs a key in OPENAI_API_KEY, or a local server's --base-url.")
        parameters = dict(map(_parameter, settings.model_param))
        return cls(settings.model or "", settings.request_timeout, parameters, url, key)

    @property
    def address(self) -> str:
        """The URL with no secret in it."""
        parts = urlsplit(self.url)
        return self.redacted(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")

    @property
    def proxy(self) -> str | None:
        """The host of the proxy that the environment puts on the way."""
        parts, proxies = urlsplit(self.url), getproxies()
        proxy = proxies.get(parts.scheme) or proxies.get("all")
        if proxy is None or proxy_bypass(parts.netloc.rpartition("@")[2]):
            return None
        return re.sub(r".*(@|://)", "", proxy).rstrip("/")

    def timed_out(self) -> Trouble:
        cause = f"timed out after {self.timeout:g} s"
        return Trouble(Remedy.RETRY, cause, "Raise --request-timeout, or use fewer --workers")

    def redacted(self, text: str) -> str:
        for secret in (self.key, *_secrets_in(self.url)):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.strip().isprintable():
        shown = re.sub(r"[^/]*@|\?.*", "", url)
        raise InputError(f"The base URL must be like http://localhost:8000/v1, not {shown!r}.")
    # Providers often show the whole address of the call, and the client adds this part itself.
    return urlunsplit(parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")))


def _secrets_in(url: str) -> list[str]:
    parts = urlsplit(url)
    in_query = (value for name, value in parse_qsl(parts.query) if _NAMES_A_SECRET.search(name))
    return list(filter(None, (unquote(parts.password or parts.username or ""), *in_query)))


def _parameter(text: str) -> tuple[str, Any]:
    """A field of the request. Its value is JSON if it reads as such, and otherwise text."""
    name, equals, value = (part.strip() for part in text.partition("="))
    if any(map(_NAMES_A_SECRET.search, (name, *re.findall(r'"([\w-]+)"\s*:', value)))):
        raise InputError(f"A --model-param seems to hold a key. {_KEEP_KEYS_OUT}")
    if not (name and equals):
        raise InputError(f"--model-param takes NAME=VALUE, such as temperature=0.7, not {text!r}.")
    if name in _OUR_FIELDS and (name, value.lower()) != ("stream", "false"):
        raise InputError(f"--model-param cannot set {name!r}, which numsearch decides. Leave it out.")
    try:
        spelt = {"True": "true", "False": "false", "None": "null"}.get(value, value)
        return name, json.loads(spelt, parse_constant=str)
    except ValueError as error:
        if value.startswith(("{", "[")):
            raise InputError(f"The value of --model-param {name} is not JSON: {error}.") from error
        return name, value
