"""Gets one reply: retries what may pass, bills every request, and stops the run on what will not."""

import logging
import math
import threading
import time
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
LATER_PAUSES = (15.0, 30.0, 60.0)
EMPTY_RETRIES = 3
# How long to go on with no answer to anyone, in seconds. Limits by the minute or the hour clear within the
# first. The second outlasts a restart of a server, and is granted only to one that has been answering.
PATIENCE = {Remedy.WAIT: 3600.0, Remedy.RETRY: 600.0}
MOST_REFUSALS_IN_A_ROW = 10
_CUT = {
    "length": "at the limit on its length; raise that limit (--model-param {limit}=N) or the context",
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


@dataclass
class _Wait:
    """One request's run of passing troubles."""

    answered: int
    """How many requests had been answered when it began."""
    tries: int = 0
    seconds: float = 0.0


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
        self._in_flight = self._answered = self._refusals = 0
        older_name = any(text.startswith("max_tokens") for text in settings.model_param)
        self._limit = "max_tokens" if older_name else "max_completion_tokens"
        seconds = store.fact("budget", {}).get("seconds") or math.inf
        self._time_is_up = time.monotonic() + seconds - store.fact("seconds", 0.0)
        self._warned: set[str] = set()
        self._stopped = threading.Event()
        self._why_stopped = ""

    def ask(self, messages: Messages, rng: Random, *, shortest: bool = False) -> Reply:
        """`shortest` says that the run has no shorter prompt, so it must stop if this one does not fit."""
        spend, empties, wait = Spend(), 0, _Wait(self._answered)
        while True:
            began = time.monotonic()
            completion, bill = self._request(messages)
            spend += bill
            trouble = completion.trouble
            if trouble is None:
                if how := _CUT.get(completion.finish_reason):
                    detail = f"the reply was cut off {how.format(limit=self._limit)}"
                    return Reply(completion.text, spend, Failure("cut", detail))
                if completion.text.strip():
                    return Reply(completion.text, spend)
                empties += 1
                failure = Failure("reply", f"the reply was empty (asked {empties} times)")
                again = empties <= EMPTY_RETRIES
            else:
                failure = Failure(trouble.kind, f"the model {trouble.cause}")
                wait.seconds += time.monotonic() - began
                if trouble.remedy in PATIENCE:
                    again = self._pause(trouble, wait, rng)
                else:
                    again = False
                    self._pass_over(trouble, shortest)
            if not again:
                return Reply("", spend, failure)
            if self._capped():
                return Reply(
                    "", spend, Failure(failure.kind, f"{failure.detail}, and the run's cap is reached")
                )

    def _pass_over(self, trouble: Trouble, shortest: bool) -> None:
        """Lets one attempt fail, or raises if the next would fare no better."""
        self._refusals += 1
        hopeless = {
            Remedy.STOP: True,
            Remedy.SHORTEN: shortest or not self._store.spend.tokens,
            Remedy.REFUSED: not self._answered,
        }
        if hopeless.get(trouble.remedy) or self._refusals > MOST_REFUSALS_IN_A_ROW:
            raise self._stop(trouble)
        self._warn(f"{self._name} {trouble.cause}. {trouble.advice}.", topic=trouble.advice)

    def _pause(self, trouble: Trouble, wait: _Wait, rng: Random) -> bool:
        """Waits before another try. False if only this attempt should fail; raises if the run must stop."""
        limited, patience = trouble.remedy is Remedy.WAIT, PATIENCE[trouble.remedy]
        if (trouble.retry_after or 0.0) > PATIENCE[Remedy.WAIT]:
            raise self._stop(trouble)
        if wait.tries >= len(PAUSES):
            if self._answered_since(wait.answered):
                if not limited:
                    return False
                wait.answered, wait.seconds = self._answered, 0.0
            elif wait.seconds >= patience or not (limited or self._answered):
                raise self._stop(trouble)
        pauses = (*PAUSES, *LATER_PAUSES)
        # The jitter keeps workers that were refused together from coming back together.
        pause = pauses[min(wait.tries, len(pauses) - 1)] * rng.uniform(0.75, 1.25)
        pause = max(pause, trouble.retry_after or 0.0)
        if wait.tries >= len(PAUSES) or pause > LATER_PAUSES[0]:
            self._warn(
                f"{self._name} {trouble.cause}. Waiting, for up to {patience / 60:.0f} minutes.", "long"
            )
        else:
            self._warn(f"{self._name} {trouble.cause}. Trying again.", topic=trouble.advice)
        wait.tries, wait.seconds = wait.tries + 1, wait.seconds + pause
        left = self._time_is_up - time.monotonic()
        self._stopped.wait(min(pause, max(left, 0.0)))
        return pause < left

    def _request(self, messages: Messages) -> tuple[Completion, Spend]:
        if self._stopped.is_set():
            raise RunError(self._why_stopped)
        call = Spend(calls=1)
        self._store.charge(call)  # Before it is sent, so that a killed run has counted it.
        with self._traffic:
            self._in_flight += 1
        try:
            completion = self._endpoint.complete(messages)
            if completion.trouble is None:
                self._answered, self._refusals = self._answered + 1, 0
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
            self._traffic.wait_for(
                lambda: self._answered > count or not self._in_flight, PATIENCE[Remedy.RETRY]
            )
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
