"""What is sent to the endpoint, what is refused beforehand, and where the key must never be."""

import traceback
from random import Random

import pytest

import numsearch
from numsearch.api.proposers import check_proposer
from numsearch.proposers.model.client import Client
from numsearch.proposers.model.settings import ModelSettings
from tests import toy
from tests.endpoint import Answer, Endpoint, error, fenced

KEY = "sk-made-up-0123456789"
PROGRAM = "def guess(x):\n    return 3.0 * x"


def ask(store, **options):
    return Client(ModelSettings(**options), store).ask([("user", "a prompt")], Random(0))


def test_only_what_the_user_set_is_sent(store):
    with Endpoint("text") as endpoint:
        ask(store, **endpoint.options)
    (request,) = endpoint.requests
    asked = {"model": "scripted", "messages": [{"role": "user", "content": "a prompt"}]}
    assert request.body == asked | {"stream": True, "stream_options": {"include_usage": True}}
    assert "authorization" not in request.headers


def test_streaming_can_be_switched_off(store):
    with Endpoint("text") as endpoint:
        assert ask(store, **endpoint.options, model_param=("stream=false",)).text == "text"
    assert endpoint.requests[0].body["stream"] is False and "stream_options" not in endpoint.requests[0].body


def test_a_proxy_is_used_unless_the_host_is_exempt(store, monkeypatch):
    with Endpoint("direct") as endpoint, Endpoint("by proxy", error(407, "Who?")) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1").replace("//", "//me:pass-word@"))
        assert ask(store, **endpoint.options).text == "by proxy"
        assert proxy.requests[0].path == f"{endpoint.url}/chat/completions"
        with pytest.raises(numsearch.RunError, match=r"through the proxy 127\.0\.0\.1:\d+ .*password"):
            ask(store, **endpoint.options)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert ask(store, **endpoint.options).text == "direct"


def test_a_proxy_that_cannot_be_used_is_refused_at_the_start(monkeypatch):
    settings = {"model": "scripted", "base_url": "http://127.0.0.1/v1"}
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1080")
    check_proposer(toy.problem(), settings, may_run_foreign=True)
    monkeypatch.setenv("ALL_PROXY", "gopher://me:pass-word@127.0.0.1")
    with pytest.raises(numsearch.InputError, match="ALL_PROXY") as refusal:
        check_proposer(toy.problem(), settings, may_run_foreign=True)
    assert "pass-word" not in str(refusal.value)


def test_parameters_are_json_or_text(store):
    given = (
        "temperature=0.7",
        "max_tokens = 900",
        "effort=low",
        'thinking={"type": "on"}',
        "echo=False",
        "a=b=c",
    )
    with Endpoint("text") as endpoint:
        ask(store, **endpoint.options, model_param=given)
    sent = endpoint.requests[0].body
    values = [sent[text.partition("=")[0].strip()] for text in given]
    assert values == [0.7, 900, "low", {"type": "on"}, False, "b=c"]


@pytest.mark.parametrize(
    ("ending", "query"),
    [("", ""), ("/", ""), ("/chat/completions", ""), ("?api-version=1", "?api-version=1")],
)
def test_the_standard_variables(store, monkeypatch, ending, query):
    with Endpoint("text") as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url + ending)
        monkeypatch.setenv("OPENAI_API_KEY", f" {KEY}\r\n")
        monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
        ask(store, model="scripted")
    (request,) = endpoint.requests
    assert request.path == f"/v1/chat/completions{query}"
    assert (request.headers["authorization"], request.headers["openai-organization"]) == (
        f"Bearer {KEY}",
        "org-1",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": None, "proposer": "both"}, "needs --model"),
        ({"model": None}, "--base-url needs --model"),
        ({"base_url": "localhost:8000"}, "must be like http://"),
        ({"base_url": f"http://me:{KEY}x@127.0.0.1:port/v1"}, "holds your key"),
        ({"base_url": "http://me:other-secret@127.0.0.1:port/v1"}, "must be like http://"),
        ({"base_url": "http://me:other-secret@127.0.0.1/v1"}, "OPENAI_BASE_URL"),
        ({"base_url": "http://127.0.0.1/v1?key=other-secret"}, "OPENAI_API_KEY"),
        ({"hint": f"my key is {KEY}"}, "holds your key"),
        ({"model_param": ("api_key=other-secret",)}, "OPENAI_API_KEY"),
        ({"model_param": ('headers={"Authorization": "other-secret"}',)}, "OPENAI_API_KEY"),
        ({"model_param": ("temperature",)}, "NAME=VALUE"),
        ({"model_param": ("stream=true",)}, "cannot set 'stream'"),
        ({"model_param": ("thinking={'type': 'on'}",)}, "not JSON"),
        ({"max_cost": 1.0}, "--input-price and --output-price"),
        ({"model": None, "base_url": None, "max_cost": 1.0}, "has no model"),
        ({"model_command": "cat"}, "does not go with --model-command"),
        ({"model_command": " "}, "is empty"),
        ({"input_price": 1.0}, "--input-price and --output-price"),
        ({"templates": "no-such-folder"}, "must be a folder"),
    ],
)
def test_bad_settings_are_refused_with_the_fix(options, message, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    settings = {"model": "scripted", "base_url": "http://127.0.0.1/v1", **options}
    with pytest.raises(numsearch.InputError, match=message) as refusal:
        check_proposer(toy.problem(), settings, may_run_foreign=True)
    assert KEY not in str(refusal.value) and "other-secret" not in str(refusal.value)


def test_a_provider_needs_a_key():
    with pytest.raises(numsearch.InputError, match="OPENAI_API_KEY"):
        check_proposer(toy.problem(), {"model": "any"}, may_run_foreign=True)


def test_a_models_programs_are_not_run_unconfined():
    check_proposer(toy.problem(), {}, may_run_foreign=False)
    with pytest.raises(numsearch.InputError, match="--allow-unconfined"):
        check_proposer(toy.problem(), {"model": "any"}, may_run_foreign=False)


def test_a_problem_with_no_rules_needs_a_model(run):
    check_proposer(toy.problem(rules=None), {"iterations": 0}, may_run_foreign=True)
    with pytest.raises(numsearch.InputError, match="has no rules"):
        check_proposer(toy.problem(rules=None), {}, may_run_foreign=True)
    with Endpoint(fenced(PROGRAM)) as endpoint:
        assert run(endpoint, toy.problem(rules=None), proposer=None).improved


def test_the_key_reaches_no_file_no_message_and_no_candidate(
    run, records, tmp_path, monkeypatch, caplog, short_pauses
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    script = (
        error(500, f"bad header: Bearer {KEY}"),
        Answer(f"{'x' * 390} {KEY}".encode()),
        f"Change: I saw {KEY}.\n" + fenced(f"# {KEY}\n{PROGRAM}"),
        fenced("import os\nraise ValueError(dict(os.environ))\nguess = 1"),
        error(401, f"Incorrect API key provided: {KEY[:6]}********{KEY[-4:]}, or {KEY}"),
    )
    with Endpoint(*script) as endpoint, pytest.raises(numsearch.RunError) as stop:
        run(endpoint, iterations=3, repairs=0)
    assert "ValueError: {" in records()[1].outcome.detail
    said = "".join([*traceback.format_exception(stop.value), caplog.text, *endpoint.prompts])
    assert KEY[:6] not in said and KEY[-4:] not in said
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
