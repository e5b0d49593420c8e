"""Gets one reply: retries what may pass, bills every request, and stops the run on what will not."""

import logging
import threading
from dataclasses import dataclass
from random import Random

from numsearch.core import Failure, RunError, Spend
from numsearch.engine.store import Store
from numsearch.proposers.model.command import ModelCommand
from numsearch.proposers.model.completion import Completion, Messages
from numsearch.proposers.model.connection import Connection
from numsearch.proposers.model.endpoint import Endpoint
from numsearch.proposers.model.settings import ModelSettings
from numsearch.proposers.model.troubles import Remedy, Trouble

PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0)
EMPTY_RETRIES = 3
# Limits by the minute clear within this. A longer Retry-After is a quota by the hour or the day.
_LONGEST_PAUSE = 120.0
_CUT = {
    "length": "at the limit on its length; raise that limit (--model-param max_tokens=N) or the context",
    "model_context_window_exceeded": "at the model's context limit",
    "content_filter": "by the provider's content filter",
    "sensitive": "by the provider's content filter",
}
_log = logging.getLogger("numsearch")


@dataclass(frozen=True)
class Reply:
    text: str
    spend: Spend
    failure: Failure | None = None


class Client:
    """Shared by all workers, so that one's trouble is judged by how the others fare."""

    def __init__(self, settings: ModelSettings, store: Store) -> None:
        connection = Connection.of(settings)
        command = settings.model_command
        self._endpoint = ModelCommand(command, connection) if command else Endpoint(connection)
        self._name = self._endpoint.name
        self._settings = settings
        self._store = store
        self._traffic = threading.Condition()
        self._in_flight = self._answered = 0
        self._warned: set[str] = set()
        self._stopped = threading.Event()
        self._why_stopped = ""

    def ask(self, messages: Messages, rng: Random, *, shortest: bool = False) -> Reply:
        """`shortest` says that the run has no shorter prompt, so it must stop if this one does not fit."""
        spend, empties, pauses, answered = Spend(), 0, list(PAUSES), self._answered
        while True:
            completion, bill = self._request(messages)
            spend += bill
            trouble = completion.trouble
            if trouble is None:
                if how := _CUT.get(completion.finish_reason):
                    return Reply(completion.text, spend, Failure("cut", f"the reply was cut off {how}"))
                if completion.text.strip():
                    return Reply(completion.text, spend)
                empties += 1
                failure = Failure("reply", f"the reply was empty (asked {empties} times)")
                if empties > EMPTY_RETRIES:
                    return Reply("", spend, failure)
            elif trouble.remedy is Remedy.STOP or (trouble.retry_after or 0.0) > _LONGEST_PAUSE:
                raise self._stop(trouble)
            elif trouble.remedy is Remedy.SHORTEN:
                if shortest or not self._store.spend.tokens:
                    raise self._stop(trouble)
                self._warn(f"{self._name} {trouble.cause}. {trouble.advice}.")
                return Reply("", spend, Failure("context", f"the model {trouble.cause}"))
            else:
                failure = Failure("endpoint", f"the model {trouble.cause}")
                if not pauses:
                    if not self._answered_since(answered):
                        raise self._stop(trouble)
                    if trouble.remedy is not Remedy.WAIT:
                        return Reply("", spend, failure)
                    pauses, answered = list(PAUSES), self._answered
                self._warn(f"{self._name} {trouble.cause}. Trying again.", topic=trouble.advice)
                # The jitter keeps workers that were refused together from coming back together.
                self._stopped.wait(max(pauses.pop(0) * rng.uniform(0.75, 1.25), trouble.retry_after or 0.0))
            if self._capped():
                return Reply(
                    "", spend, Failure(failure.kind, f"{failure.detail}, and the run's cap is reached")
                )

    def _request(self, messages: Messages) -> tuple[Completion, Spend]:
        if self._stopped.is_set():
            raise RunError(self._why_stopped)
        call = Spend(calls=1)
        self._store.charge(call)  # Before it is sent, so that a killed run has counted it.
        with self._traffic:
            self._in_flight += 1
        try:
            completion = self._endpoint.complete(messages)
            self._answered += completion.trouble is None
        finally:
            with self._traffic:
                self._in_flight -= 1
                self._traffic.notify_all()
        if completion.estimated:
            self._warn(f"{self._name} reports no usage, so tokens are estimated from the length of the text.")
        money = completion.input_tokens * (self._settings.input_price or 0.0)
        money += completion.output_tokens * (self._settings.output_price or 0.0)
        used = Spend(0, completion.input_tokens, completion.output_tokens, money / 1e6)
        self._store.charge(used)
        return completion, call + used

    def _answered_since(self, count: int) -> bool:
        """Whether the endpoint works for other requests. Those in flight are waited for."""
        with self._traffic:
            self._traffic.wait_for(lambda: self._answered > count or not self._in_flight)
            return self._answered > count

    def _capped(self) -> bool:
        spend, settings = self._store.spend, self._settings
        caps = ((spend.tokens, settings.max_tokens), (spend.money, settings.max_cost))
        return any(cap is not None and used >= cap for used, cap in caps)

    def _stop(self, trouble: Trouble) -> RunError:
        wait = f" It asks for a pause of {trouble.retry_after:.0f} s." if trouble.retry_after else ""
        self._why_stopped = (
            f"{self._name} {trouble.cause}.{wait} {trouble.advice}, "
            f"then go on with `numsearch resume {self._store.folder}`."
        )
        self._stopped.set()
        return RunError(self._why_stopped)

    def _warn(self, text: str, topic: str = "") -> None:
        """Each topic once, so that a long run's log stays readable."""
        if (topic or text) not in self._warned:
            self._warned.add(topic or text)
            _log.warning(text)
