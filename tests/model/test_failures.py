"""What becomes of each way in which an endpoint fails."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import pytest

from numsearch import RunError
from numsearch.core import Spend
from numsearch.proposers.model import client
from numsearch.proposers.model.settings import ModelSettings
from tests.endpoint import USAGE, Answer, Endpoint, completion, delta, error, events

pytestmark = pytest.mark.usefixtures("short_pauses")
MESSAGES = [("user", "a prompt")]
TRIES = len(client.PAUSES) + 1
SERVER_ERROR, RATE_LIMIT = error(500, "oops"), error(429, "Rate limit reached", "rate_limit_exceeded")
WHOLE = completion("text").body


def gemini(quota, *details):
    violated = {"violations": [{"quotaId": f"GenerateRequests{quota}PerProjectPerModel"}]}
    body = {"code": 429, "message": "You exceeded your current quota", "status": "RESOURCE_EXHAUSTED"}
    return Answer(json.dumps([{"error": body | {"details": [violated, *details]}}]).encode(), 429)


FINAL = {
    "Gemini's day": (gemini("PerDay", {"retryDelay": "3s"}), "day's quota"),
    "a wrong key": (error(401, "Incorrect API key provided", "invalid_api_key"), "OPENAI_API_KEY"),
    "a wrong key as a 400": (error(400, "API key not valid."), "OPENAI_API_KEY"),
    "no access": (error(403, "Forbidden"), "denied access"),
    "OpenAI's unknown model": (error(404, "The model `x` does not exist", "model_not_found"), "--model"),
    "DeepSeek's unknown model": (error(400, "Model Not Exist"), "does not know the model"),
    "Ollama's unknown model": (
        Answer(b'{"error": "model \\"x\\" not found"}', 404),
        "does not know the model",
    ),
    "a wrong path": (Answer(b"404 page not found", 404), "/v1"),
    "OpenAI's quota": (error(429, "You exceeded your current quota", "insufficient_quota"), "quota"),
    "DeepSeek's quota": (error(402, "Insufficient Balance"), "quota"),
    "GLM's quota": (error(429, "余额不足或无可用资源包", "1113"), "quota"),
    "a quota inside a 200": (error(200, "Add more credits", 402), "quota"),
    "a limit by the day": (error(429, "Rate limit", headers={"Retry-After": 7200}), "7200 s"),
    "a refused parameter": (
        error(400, "Unsupported parameter: 'temperature'"),
        "'temperature'.*--model-param",
    ),
}
PASSING = {
    "a rate limit": RATE_LIMIT,
    "a minute's quota": error(402, "In-flight budget", headers={"Retry-After": "0"}),
    "Retry-After as a date": error(503, "busy", headers={"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}),
    "a senseless Retry-After": error(429, "busy", headers={"Retry-After": "nan"}),
    "Gemini's minute": gemini("PerMinute"),
    "a server error": SERVER_ERROR,
    "an error with a short body": Answer(b'{"error', 502, {"Content-Length": 500}),
    "an error that is not the gzip it claims": Answer(b"oops", 502, {"Content-Encoding": "gzip"}),
    "a stream with no end": events(delta("def gu")),
    "a garbled stream": events(delta("def gu"), "data: {", delta("x", "stop")),
    "an error in a stream": events(delta("def gu"), {"error": {"message": "gone"}}, "data: [DONE]"),
    "a gateway's page": Answer(b"<html><h1>Bad Gateway</h1></html>", 502),
    "a dropped connection": Answer(b"", None),
    "a short body": Answer(WHOLE[:20], headers={"Content-Length": len(WHOLE)}),
    "a page as a 200": Answer(b"<html>Sign in</html>", headers={"Content-Type": "text/html"}),
    "an error as a 200": error(200, "Provider returned error", 502),
    "cut JSON": Answer(WHOLE[:-9]),
    "no body": Answer(b""),
    "no choices": Answer(b'{"choices": []}'),
    "no message": Answer(b'{"choices": [null], "usage": {"prompt_tokens": "many"}}'),
    "a list": Answer(b"[1]"),
    "deep JSON": Answer(b"[" * 100_000),
    "too much": Answer(b" " * 2**24 + WHOLE),
    "broken off": completion("def gu", "error"),
}
TOO_LONG = [
    error(400, "This model's maximum context length is 128000 tokens.", "context_length_exceeded"),
    error(400, "request (900 tokens) exceeds the available context size (512 tokens)", 400),
    error(500, "Prompt exceeds max length", "1261"),
    Answer(b"", 413),
]


def client_of(endpoint, store, **options):
    return client.Client(ModelSettings(**endpoint.options, **options), store)


def ask(endpoint, store, **options):
    return client_of(endpoint, store, **options).ask(MESSAGES, Random(0))


@pytest.mark.parametrize("case", FINAL)
def test_what_will_not_pass_stops_the_run_at_once(store, case):
    answer, cause = FINAL[case]
    with Endpoint(answer, "text") as endpoint:
        shared = client_of(endpoint, store)
        for _ in range(2):
            with pytest.raises(RunError, match=f"{cause}.*numsearch resume"):
                shared.ask(MESSAGES, Random(0))
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("case", PASSING)
def test_what_may_pass_is_retried_and_counted(store, case):
    with Endpoint(PASSING[case], PASSING[case], "text") as endpoint:
        reply = ask(endpoint, store)
    assert (reply.text, reply.failure, reply.spend.calls) == ("text", None, 3)
    assert reply.spend == store.spend


@pytest.mark.parametrize("slow", [completion("late", delay=60), events(*[":"] * 6000, drip=0.01)])
def test_a_request_times_out_even_if_it_is_kept_alive(store, slow, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", (0.01,))
    with Endpoint(slow) as endpoint, pytest.raises(RunError, match=r"timed out.*--request-timeout"):
        ask(endpoint, store, request_timeout=0.2)
    assert store.spend.calls == 2


@pytest.mark.parametrize("answer", [SERVER_ERROR, PASSING["a page as a 200"]])
def test_an_endpoint_that_never_answered_soon_stops_the_run(store, answer):
    with Endpoint(answer) as endpoint, pytest.raises(RunError, match="numsearch resume"):
        ask(endpoint, store)
    assert len(endpoint.requests) == TRIES


def test_a_server_that_has_gone_stops_the_run(store):
    with Endpoint("text") as endpoint:
        pass
    with pytest.raises(RunError, match=r"cannot be reached.*--base-url"):
        ask(endpoint, store)


@pytest.mark.parametrize(("answer", "kind"), [(SERVER_ERROR, "endpoint"), (RATE_LIMIT, None)])
def test_one_requests_trouble_does_not_stop_a_run_whose_others_are_answered(store, answer, kind, monkeypatch):
    monkeypatch.setattr(client, "LATER_PAUSES", (0.01,))
    other_began, refused = threading.Event(), []

    def script(request):
        if request.prompt == "another":
            other_began.set()
            return completion("slow", delay=0.5)
        refused.append(request)
        return answer if len(refused) <= TRIES else "text"

    def other():
        return shared.ask([("user", "another")], Random(0))

    with Endpoint(script) as endpoint, ThreadPoolExecutor() as pool:
        shared = client_of(endpoint, store)
        slow = pool.submit(other)
        other_began.wait()
        reply = shared.ask(MESSAGES, Random(0))
    assert slow.result().text == "slow"
    assert (reply.failure and reply.failure.kind) == kind


def pauses_of(endpoint, store, monkeypatch):
    shared, pauses = client_of(endpoint, store), []
    monkeypatch.setattr(shared._stopped, "wait", pauses.append)
    return shared.ask(MESSAGES, Random(0)), pauses


@pytest.mark.parametrize(
    ("answer", "seconds"),
    [
        (replace(RATE_LIMIT, headers={"Retry-After": 300}), 300),
        (replace(RATE_LIMIT, headers={"Retry-After": 2, "retry-after-ms": 1500}), 1.5),
        (gemini("PerMinute", {"retryDelay": "34s"}), 34),
        (error(429, "Please try again in 2m3.5s."), 123.5),
        (error(429, "Please retry after 9 seconds."), 9),
    ],
)
def test_the_delay_that_is_asked_for_is_honoured(store, monkeypatch, answer, seconds):
    with Endpoint(answer, RATE_LIMIT, "text") as endpoint:
        _, pauses = pauses_of(endpoint, store, monkeypatch)
    assert pauses == [seconds, pytest.approx(0.01, rel=0.25)]


def test_a_rate_limit_of_minutes_is_waited_out(store, monkeypatch):
    with Endpoint(*[RATE_LIMIT] * 20, "text") as endpoint:
        reply, pauses = pauses_of(endpoint, store, monkeypatch)
    assert reply.text == "text" and sum(pauses) > 600


@pytest.mark.parametrize(("answer", "seconds"), [(SERVER_ERROR, 600), (RATE_LIMIT, 3600)])
def test_an_endpoint_that_was_answering_is_waited_for_but_not_for_ever(store, monkeypatch, answer, seconds):
    with Endpoint("text", answer) as endpoint:
        shared, pauses = client_of(endpoint, store), []
        monkeypatch.setattr(shared._stopped, "wait", pauses.append)
        shared.ask(MESSAGES, Random(0))
        with pytest.raises(RunError, match="numsearch resume"):
            shared.ask(MESSAGES, Random(0))
    assert sum(pauses) == pytest.approx(seconds, rel=0.25)


def test_no_wait_outlasts_the_runs_time(store, monkeypatch):
    store.note(budget={"seconds": 100.0}, seconds=40.0)
    with Endpoint(replace(RATE_LIMIT, headers={"Retry-After": 90})) as endpoint:
        reply, pauses = pauses_of(endpoint, store, monkeypatch)
    assert reply.failure.kind == "endpoint" and sum(pauses) <= 60


@pytest.mark.parametrize(
    "answer",
    [
        error(400, "The response was filtered due to the prompt", "content_filter"),
        error(400, "Invalid prompt: it may violate our usage policy", "invalid_prompt"),
        error(400, "Content Exists Risk"),
        error(400, "不安全或敏感内容", "1301"),
        error(403, "This model requires moderation. Your input was flagged", 403),
    ],
)
def test_a_content_filter_fails_one_attempt(store, answer):
    with Endpoint(answer, "text") as endpoint:
        shared = client_of(endpoint, store)
        assert shared.ask(MESSAGES, Random(0), shortest=True).failure.kind == "filter"
        assert shared.ask(MESSAGES, Random(0)).text == "text"


def test_refusals_by_an_endpoint_that_was_answering_fail_attempts_until_they_are_many(store):
    with Endpoint("text", error(400, "Bad request")) as endpoint:
        shared = client_of(endpoint, store)
        replies = [shared.ask(MESSAGES, Random(0)) for _ in range(1 + client.MOST_REFUSALS_IN_A_ROW)]
        with pytest.raises(RunError, match="Bad request"):
            shared.ask(MESSAGES, Random(0))
    assert {reply.failure.kind for reply in replies[1:]} == {"endpoint"}


@pytest.mark.parametrize(
    ("given", "refused", "message", "sent"),
    [
        ("max_tokens", "stream_options", "stream_options: Extra inputs", {"stream", "max_tokens"}),
        ("max_tokens", "stream", "You must be verified to stream this model.", {"max_tokens"}),
        ("max_tokens", "max_tokens", "Unsupported parameter: 'max_tokens'", {"max_completion_tokens"}),
        ("max_completion_tokens", "max_completion_tokens", "Unknown: max_completion_tokens", {"max_tokens"}),
    ],
)
def test_a_field_that_has_another_form_is_adapted_once(store, given, refused, message, sent):
    with Endpoint(lambda request: error(400, message) if refused in request.body else "text") as endpoint:
        shared = client_of(endpoint, store, model_param=(f"{given}=900",))
        assert [shared.ask(MESSAGES, Random(0)).text for _ in range(2)] == ["text", "text"]
    last = endpoint.requests[-1].body
    assert len(endpoint.requests) == 3 and sent <= set(last) and 900 in last.values()


def test_an_endless_error_is_not_read_to_its_end(store):
    with Endpoint(
        Answer(b"x" * 2**20 + b" insufficient_quota", 502, {"Content-Length": 2**40}), "text"
    ) as endpoint:
        assert ask(endpoint, store).text == "text"


PIECES = (delta(None, reasoning_content="hm"), delta("a\u2028"), delta("é"))
STREAMS = {
    "comments": events(": PROCESSING", *PIECES, ": PROCESSING", delta("", "stop"), "data: [DONE]"),
    "no last line": events(*PIECES, delta(None, "stop")),
    "no finish reason": events(*PIECES, "data: [DONE]"),
    "an empty first event": events({"choices": []}, *PIECES, "data:[DONE]"),
    "an event over two lines": events('event: x\ndata: {"choices":\ndata: []}', *PIECES, "data: [DONE]"),
    "CRLF": Answer(events(*PIECES, "data: [DONE]").body.replace(b"\n", b"\r\n")),
    "a byte at a time": Answer(
        events(*PIECES, "data: [DONE]").body.replace(b"\\u00e9", "é".encode()), drip=1e-4
    ),
    "cut after its end": Answer(events(*PIECES, delta(None, "stop")).body, headers={"Content-Length": 9999}),
}


@pytest.mark.parametrize("form", STREAMS)
def test_a_stream_is_put_together(store, form):
    with Endpoint(STREAMS[form]) as endpoint:
        reply = ask(endpoint, store)
    assert (reply.text, reply.failure, reply.spend) == ("a\u2028é", None, Spend(1, 3, 2))


def test_what_a_broken_stream_used_is_billed(store):
    with Endpoint(events(delta("x" * 300)), "text") as endpoint:
        assert ask(endpoint, store).spend == Spend(2, 103, 120)


def test_an_empty_reply_is_retried_at_once_and_billed(store, monkeypatch):
    with Endpoint(completion(None), completion(" \n"), "text") as endpoint:
        reply, pauses = pauses_of(endpoint, store, monkeypatch)
    assert (reply.text, reply.spend, pauses) == ("text", Spend(3, 300, 60), [])


def test_replies_that_stay_empty_are_a_failure(store):
    with Endpoint(completion("")) as endpoint:
        assert "empty" in ask(endpoint, store).failure.detail
    assert len(endpoint.requests) == client.EMPTY_RETRIES + 1


@pytest.mark.parametrize(
    "cap", [{"max_tokens": 200}, {"max_cost": 2e-4, "input_price": 1, "output_price": 1}]
)
def test_retries_stop_at_the_cap(store, cap):
    with Endpoint(completion("")) as endpoint:
        assert "cap is reached" in ask(endpoint, store, **cap).failure.detail
    assert len(endpoint.requests) == 2


@pytest.mark.parametrize("answer", TOO_LONG)
def test_a_prompt_past_the_context_limit(store, answer):
    """It stops the run if no prompt is known to fit, and otherwise fails one attempt."""
    with Endpoint(answer, "text", answer) as endpoint:
        with pytest.raises(RunError, match="past the context limit"):
            ask(endpoint, store)
        ask(endpoint, store)
        assert ask(endpoint, store).failure.kind == "context"
        with pytest.raises(RunError, match="past the context limit"):
            client_of(endpoint, store).ask(MESSAGES, Random(0), shortest=True)
    assert len(endpoint.requests) == 4


@pytest.mark.parametrize("usage", [None, dict.fromkeys(USAGE, 0), dict.fromkeys(USAGE)])
def test_missing_usage_is_estimated(store, usage, caplog):
    with Endpoint(completion("x" * 300, usage=usage, reasoning_content="y" * 30)) as endpoint:
        assert ask(endpoint, store).spend == Spend(1, 3, 110)
    assert "estimated" in caplog.text


def test_reasoning_that_shows_only_in_the_total_is_billed(store):
    with Endpoint(completion("text", usage=USAGE | {"total_tokens": 1100})) as endpoint:
        assert ask(endpoint, store, input_price=2, output_price=10).spend == Spend(1, 100, 1000, 0.0102)
