"""The benchmark's loopback server. The last prompt says what to send."""

import json
import random
import re
import threading
import time
from collections import deque
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

AT_ONCE, PER_MINUTE = 15, 100
WORDS = re.findall(
    r"\w+", "the of data model value result each column rain 天气 数据 request when is"
)
HEAD = {
    "id": "chatcmpl-6a5a956eb063312cf8058e31",
    "object": "chat.completion.chunk",
    "created": 1,
    "model": "m",
}
USAGE = {"prompt_tokens": 900, "completion_tokens": 90, "total_tokens": 990}
PLACE = {"name": "Beijing", "latitude": 39.9, "longitude": 116.4}
DAILY = (
    "time",
    "weather_code",
    "temperature_2m_max",
    "temperature_2m_min",
    "precipitation_probability_max",
)


def texts(kind):
    """Endless text that never repeats, so that no cache helps."""
    dice = random.Random(7)

    def words(count):
        return " ".join(dice.choices(WORDS, k=count))

    def code():
        n = dice.randrange(999)
        return f"def f{n}(x):\n    return x[{n}] + '{words(2)}'  # {words(3)}\n"

    yield "```python\n" * (kind == "code")
    while True:
        if kind != "markdown":
            yield code() if kind == "code" else words(20) + " "
            continue
        yield f"## {words(4)}\n\n"
        yield f"{words(40)} **{words(3)}** {words(20)} `{words(1)}` {words(25)}.\n\n"
        yield (
            "".join(f"- {words(12)}\n" for _ in range(4))
            + f"\n{words(50)} $x^{dice.randrange(9)}$.\n\n"
        )
        yield f"```python\n{code()}{code()}```\n\n"
        if dice.random() < 0.3:
            yield (
                "| a | b |\n|---|---|\n"
                + "".join(f"| {words(2)} | {words(2)} |\n" for _ in range(4))
                + "\n"
            )


def pieces(kind, count):
    return list(
        islice((p for text in texts(kind) for p in re.findall(r"\s*\S{1,8}|\s+", text)), count)
    )


def framed(data):
    """Each event is an HTTP chunk of its own, as from a server that flushes."""
    body = f"data: {data}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(body), body)


def chunk(delta, finish=None):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return framed(
        json.dumps(HEAD | {"choices": [choice]}, ensure_ascii=False, separators=(",", ":"))
    )


def ending(finish="stop"):
    usage = framed(json.dumps(HEAD | {"choices": [], "usage": USAGE}))
    return chunk({}, finish) + usage + framed("[DONE]") + b"0\r\n\r\n"


def call_chunks(name, arguments, count):
    function = {"name": name, "arguments": json.dumps(arguments)}
    calls = [
        {"index": i, "id": f"c{i}", "type": "function", "function": function} for i in range(count)
    ]
    return [chunk({"tool_calls": [call]}) for call in calls]


def run_python(code, count=1):
    return call_chunks("run_python", {"code": code}, count)


OWN_TOOLS = {
    "sum": lambda count: run_python("sum(range(100))", count),
    "print": lambda count: run_python(f"for n in range({count}): print(n)"),
    "plot": lambda count: run_python("import matplotlib.pyplot as p\np.plot(range(99));", count),
    "search": lambda count: call_chunks("web_search", {"query": "rain"}, count),
}


@cache
def reply(kind, count):
    if kind == "turn":
        reasoning = "".join(pieces("paragraph", 600))[:2048]
        thoughts = [
            chunk({"reasoning_content": reasoning[i : i + 256]}) for i in range(0, 2048, 256)
        ]
        return [*thoughts, *reply("markdown", count)]
    return [chunk({"content": piece}) for piece in pieces(kind, count)]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    lock, busy, accepted, refused = threading.Lock(), set(), deque(), []

    def send_json(self, payload, status=200):
        body = json.dumps(payload).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        daily = {name: [61, 61] for name in DAILY}
        self.send_json({"results": [PLACE], "daily": daily, "refused": len(self.refused)})

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/search_pro"):
            text = "".join(pieces("paragraph", 600))
            found = [{"url": f"https://example.org/{n}", "snippet": text} for n in range(5)]
            self.send_json({"search_results": found})
            return
        last = raw[raw.rindex(b"bench:") :]
        kind, count, rate = re.match(rb"bench:(\w+):(\d+):(\d+)", last).groups()
        kind, count, rate, answered = kind.decode(), int(count), int(rate), b"tool_call_id" in last
        if not re.search(rb'"stream": ?true', raw[:300] + raw[-300:]):
            message = {"role": "assistant", "content": "".join(pieces("markdown", count))}
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            self.send_json(
                HEAD | {"object": "chat.completion", "choices": [choice], "usage": USAGE}
            )
        elif kind == "class":
            self.limited(reply("turn", count), rate, answered)
        elif kind == "calls" and not answered:
            self.stream(call_chunks("tool_0", {"city": "Beijing"}, count), 0, "tool_calls")
        elif kind in OWN_TOOLS and answered:
            self.stream(reply("markdown", 50), 0)
        elif kind in OWN_TOOLS:
            self.stream(OWN_TOOLS[kind](count), 0, "tool_calls")
        elif kind == "clock":
            self.stream(
                (chunk({"content": f"T{time.time()} "}) for _ in range(3)), 2, first=count / 1000
            )
        else:
            self.stream(reply("markdown" if kind == "calls" else kind, count), rate)

    def stream(self, chunks, rate, finish="stop", first=0):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(chunk({"role": "assistant", "content": ""}))
        time.sleep(first)
        start = time.monotonic()
        for number, data in enumerate(chunks if rate else [b"".join(chunks)], 1):
            self.wfile.write(data)
            time.sleep(max(0, start + number / rate - time.monotonic()) if rate else 0)
        self.wfile.write(ending(finish))

    def limited(self, chunks, rate, answered):
        with self.lock:
            while self.accepted and self.accepted[0] < time.monotonic() - 60:
                self.accepted.popleft()
            limit = "max organization concurrency: 15" if len(self.busy) >= AT_ONCE else ""
            limit = "max RPM: 100" if len(self.accepted) >= PER_MINUTE else limit
            if not limit:
                self.busy.add(self)
                self.accepted.append(time.monotonic())
        if limit:
            self.refused.append(limit)
            message = f"{limit}, please try again after 1 seconds"
            self.send_json({"error": {"type": "rate_limit_reached_error", "message": message}}, 429)
            return
        calls = [] if answered else call_chunks("get_weather", {"city": "Beijing"}, 1)
        self.stream(chunks + calls, rate, "tool_calls" if calls else "stop")
        self.busy.discard(self)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):  # Kernels are killed with their connections open.
        pass


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
