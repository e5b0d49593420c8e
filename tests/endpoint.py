"""A scripted OpenAI-compatible endpoint on loopback.

    with Endpoint(fenced(first_program), fenced(second_program)) as endpoint:
        numsearch.search(problem, proposer="model", iterations=2, workers=1, **endpoint.options)
    assert "a test case" not in "".join(endpoint.prompts)

Answers are given in order, and the last one repeats. Each is a reply's text, which is streamed if asked,
an `Answer`, or a function from the `Request` to either.
"""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}


@dataclass(frozen=True)
class Request:
    number: int
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


@dataclass(frozen=True)
class Answer:
    body: bytes
    status: int | None = 200
    """None drops the connection."""
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    drip: float = 0.0
    """The pause after each byte of the body."""


def fenced(source):
    return f"Here is the program.\n\n```python\n{source.rstrip()}\n```\n"


def completion(content, finish_reason="stop", usage=USAGE, delay=0.0, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    body = {"object": "chat.completion", "choices": [choice | {"finish_reason": finish_reason}]}
    return Answer(json.dumps(body | ({"usage": usage} if usage else {})).encode(), delay=delay)


def events(*documents, **options):
    """A stream. Text stands as it is, and anything else as JSON."""
    lines = (
        document if isinstance(document, str) else f"data: {json.dumps(document)}" for document in documents
    )
    body = "".join(f"{line}\n\n" for line in lines).encode()
    return Answer(body, headers={"Content-Type": "text/event-stream"}, **options)


def delta(content=None, finish_reason=None, **more):
    return {"choices": [{"index": 0, "delta": {"content": content, **more}, "finish_reason": finish_reason}]}


def streamed(text):
    pieces = (delta(text[start : start + 7]) for start in range(0, len(text), 7))
    return events(*pieces, delta(None, "stop"), {"choices": [], "usage": USAGE}, "data: [DONE]")


def error(status, message, code=None, headers=None):
    return Answer(json.dumps({"error": {"message": message, "code": code}}).encode(), status, headers or {})


class Endpoint:
    def __init__(self, *answers):
        self.requests = []
        self._answers = answers
        self._counting = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.options = {"model": "scripted", "base_url": self.url}
        self.flags = ["--model", "scripted", "--base-url", self.url]

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, path, headers, body):
        with self._counting:
            request = Request(len(self.requests), path, headers, body)
            self.requests.append(request)
        answer = self._answers[min(request.number, len(self._answers) - 1)]
        answer = answer(request) if callable(answer) else answer
        if not isinstance(answer, str):
            return answer
        return streamed(answer) if body.get("stream") else completion(answer)

    def pause(self, seconds):
        self._closed.wait(seconds)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint = self.server.endpoint
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = endpoint.answer(self.path, {name.lower(): v for name, v in self.headers.items()}, body)
        endpoint.pause(answer.delay)
        if answer.status is None:
            return
        headers = {"Content-Type": "application/json", "Content-Length": len(answer.body), **answer.headers}
        pieces = [bytes([byte]) for byte in answer.body] if answer.drip else [answer.body]
        with contextlib.suppress(ConnectionError):  # The client may have timed out.
            self.send_response(answer.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)
                endpoint.pause(answer.drip)

    def log_message(self, *_):
        pass
