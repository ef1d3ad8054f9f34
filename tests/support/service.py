"""A loopback stand-in for the service. It shares no code with the product's simulator."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test0123456789abcdefghijklmnop"
CUT = object()  # In a reply's body: drop the connection here.
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "completion_tokens_details": {"reasoning_tokens": 60},
    "prompt_tokens_details": {"cached_tokens": 800},
}


@dataclass
class Reply:
    """Items of `body` are bytes to send, an Event to wait for, seconds to wait, or CUT."""

    body: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def event(payload):
    return f"data: {json.dumps(payload, ensure_ascii=False)}\n\n".encode()


def chunk(**delta):
    return event({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})


def ending(reason="stop"):
    last = {"index": 0, "delta": {}, "finish_reason": reason, "usage": USAGE}
    return event({"choices": [last]}) + event({"choices": [], "usage": USAGE}) + b"data: [DONE]\n\n"


OPENING = chunk(role="assistant", content="")


def says(text="Fine.", reasoning="Hmm.", finish="stop"):
    return Reply([OPENING, chunk(reasoning_content=reasoning), chunk(content=text), ending(finish)])


def calls(*pairs, finish="tool_calls"):
    """Each pair is a name and its arguments, as a dict or as raw text."""
    body = [OPENING, chunk(reasoning_content="A tool will help.")]
    for index, (name, arguments) in enumerate(pairs):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        function = {"name": name, "arguments": ""}
        head = {"index": index, "id": f"{name}_{index}", "type": "function", "function": function}
        body.append(chunk(tool_calls=[head]))
        for piece in (text[:3], text[3:]):
            body.append(chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}]))
    return Reply([*body, ending(finish)])


def plain(payload, status=200, **headers):
    return Reply(
        [json.dumps(payload).encode()], status, {"Content-Type": "application/json"} | headers
    )


def refuses(status, kind, message, **headers):
    return plain({"error": {"type": kind, "message": message}}, status, **headers)


@dataclass
class Request:
    path: str
    headers: dict
    raw: bytes
    port: int

    @property
    def json(self):
        return json.loads(self.raw)

    @property
    def messages(self):
        return self.json["messages"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.answer(Request(self.path, headers, raw, self.client_address[1]))
        self.close_connection = True
        with suppress(OSError):  # An interrupted client hangs up.
            self.send_response(reply.status)
            for name, value in (reply.headers | {"Transfer-Encoding": "chunked"}).items():
                self.send_header(name, value)
            self.end_headers()
            for item in reply.body:
                if item is CUT:
                    return
                if isinstance(item, bytes):
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(item), item) if item else b"")
                elif isinstance(item, threading.Event):
                    item.wait(60)
                else:
                    self.server.stopping.wait(item)
            self.wfile.write(b"0\r\n\r\n")
            self.close_connection = False

    do_GET = do_POST

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.replies, self.stopping = [], deque(), threading.Event()

    def will(self, *replies):
        """A reply may be a function of the request."""
        self.replies.extend(replies)

    def answer(self, request):
        self.requests.append(request)
        reply = self.replies.popleft() if self.replies else says(f"Answer {len(self.requests)}.")
        return reply(request) if callable(reply) else reply

    @property
    def last(self):
        return self.requests[-1]

    def prompts(self):
        return [message["content"] for message in self.last.messages if message["role"] == "user"]

    def results(self):
        return [message["content"] for message in self.last.messages if message["role"] == "tool"]

    def handle_error(self, *_):
        pass

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.shutdown()
        self.server_close()


def assert_valid(request):
    """What Kimi demands of a request, written down apart from the product."""
    waiting = []
    for message in request["messages"]:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting
        assert message.get("content") or message.get("tool_calls") or message.get("tools")
        for call in message.get("tool_calls") or []:
            json.dumps(json.loads(call["function"]["arguments"]), allow_nan=False)
        waiting = [call["id"] for call in message.get("tool_calls") or []]
    assert not waiting
    holders = [request, *request["messages"]]
    names = [tool["function"]["name"] for holder in holders for tool in holder.get("tools", [])]
    assert len(names) == len(set(names))
