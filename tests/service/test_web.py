import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from support.service import CUT, KEY, Reply, calls, plain, refuses, says

import kimi_nb
from kimi_nb.core import errors
from kimi_nb.service import pacing, sdk, web
from kimi_nb.service.route import Route
from kimi_nb.service.web import Page, Pages

DATA = Path(__file__).parents[1] / "data"
URL = "https://example.org/comets"
JSON = {"Content-Type": "application/json"}
RESULT = {"url": URL, "title": "Comets", "date": "2026-06-01", "snippet": "Ice.", "chunks": []}
FOUND = [Page(URL, "Comets", "2026-06-01", "Ice.")]
PAGE = plain({"url": URL, "title": "Comets", "markdown": "# 彗星\n\nIce."})
LASTING = [
    (400, "invalid_url", "starts with http"),
    (400, "invalid_request", "Change the query"),
    (403, "security_risk", "blocked. Use another source"),
    (404, "markdown_not_found", "may not exist"),
]


@pytest.fixture
def route(default_kimi, monkeypatch):
    monkeypatch.setattr(pacing, "WINDOW_SECONDS", 0)
    return default_kimi.state.route


def results(*items):
    return plain({"search_results": list(items)})


def failure(ask, route, subject=URL):
    with pytest.raises(errors.ServiceError) as caught:
        ask(route, subject)
    return caught.value


def post(path, **body):
    return kimi_nb.client().post(path, body=body, cast_to=object)


def test_search_and_fetch(service, route):
    service.will(results(RESULT), PAGE, results(), plain({"search_results": None}))
    assert web.search(route, "彗星") == Pages(FOUND, simulated=False, replayed=False)
    assert web.fetch(route, URL).pages == [Page(URL, "Comets", "", "# 彗星\n\nIce.")]
    assert web.search(route, "a").pages == web.search(route, "\ud83d").pages == []
    assert [(each.path, each.json) for each in service.requests[:2]] == [
        ("/v1/tools/search_pro", {"text_query": "彗星"}),
        ("/v1/tools/fetch", {"url": URL}),
    ]
    assert service.last.headers["authorization"] == f"Bearer {KEY}"


def test_the_key_goes_only_where_it_may(service, route, monkeypatch):
    monkeypatch.delenv("MOONSHOT_BASE_URL")
    route.settings.base_url = service.url
    service.will(Reply([], 401))
    assert "No key was sent" in str(failure(web.search, route))
    assert "authorization" not in service.last.headers
    route.settings.base_url = "nowhere"
    assert "base_url is not a web address" in str(failure(web.search, route))


def test_a_result_has_its_best_chunks_once(service, route):
    scored = {"Last.": 0, "Third.": 1, "Made of\nice and dust.": 9, "ice and": 8, "Second.": 2.5}
    chunks = [{"text": text, "score": score} for text, score in scored.items()]
    other = {"url": f"{URL}/2", "snippet": "Own.", "chunks": chunks}
    service.will(results(RESULT | {"snippet": "Made of ice...", "chunks": chunks}, other))
    best = "Made of\nice and dust.\n\nSecond.\n\nThird."
    assert [page.text for page in web.search(route, "q").pages] == [best, f"Own.\n\n{best}"]


def test_odd_fields_and_addresses(service, route):
    chunks = [None, {"text": 1}, {"text": "b", "score": float("nan")}, {"text": "a", "score": 0}]
    odd = {"url": URL, "title": "Cut \ud83d", "date": 2026, "snippet": None, "chunks": chunks}
    bad = ["javascript:alert(1)", "ftp://example.org", "http://", "http://[", f"{URL}\nx", 3, URL]
    long = {"url": f"{URL}/2", "snippet": "x" * 9000, "chunks": "none"}
    service.will(results(None, odd, *({"url": url} for url in bad), long))
    first, second = web.search(route, "q").pages
    assert first == Page(URL, "Cut \ufffd", "", "a\n\nb")
    assert second.text.endswith("the first 4,000 of 9,000 characters.]")
    service.will(
        plain({"url": "data:,", "title": None, "markdown": "Hi"}), plain({"markdown": None})
    )
    assert web.fetch(route, URL).pages == [Page(URL, "", "", "Hi")]
    assert "no text" in str(failure(web.fetch, route))


@pytest.mark.parametrize(
    ("reply", "error", "text", "sent"),
    [
        (Reply([], 401), errors.ApiKeyError, "401: no reason was given. Check the key", 1),
        (Reply([], 403), errors.RefusalError, "inactive or suspended", 1),
        (refuses(403, "denied", "Your IP is not allowed"), errors.RefusalError, "console", 1),
        (refuses(404, "not_found", "No route"), errors.RefusalError, "Moonshot's own", 1),
        (refuses(400, "other", "token limit"), errors.RefusalError, "Moonshot's own", 1),
        (Reply([b"<html>"], 405), errors.RefusalError, "Moonshot's own", 1),
        (Reply([], 302, {"Location": "/in"}), errors.RefusalError, "Moonshot's own", 1),
        (Reply([b"<html>"]), errors.ServiceError, "not the API", 1),
        (plain({"search_results": "x", "markdown": []}), errors.ServiceError, "not the API", 1),
        (plain([]), errors.ServiceError, "not the API", 1),
        (refuses(429, "exceeded_current_quota_error", "No"), errors.BalanceError, "Top up", 1),
        (refuses(500, "internal_error", "json schema"), errors.ServiceError, "in a moment", 3),
        (refuses(504, "timeout", "request timeout"), errors.ServiceError, "request timeout", 3),
        (Reply([b'{"mark', CUT], 200, JSON), errors.StreamError, "was cut", 1),
    ],
)
def test_a_failure_is_explained_and_not_recorded(service, route, reply, error, text, sent):
    kimi_nb.record("tape")
    for ask in (web.search, web.fetch):
        service.will(*[reply] * sent)
        failed = failure(ask, route)
        assert type(failed) is error and text in str(failed) and "undo" not in str(failed)
    assert len(service.requests) == 2 * sent and route.recording.exchanges == 0


@pytest.mark.parametrize(
    ("body", "text"), [([b"{", 5], "sent no text for 0.3 s"), ([b" ", 0.01] * 500, "not whole")]
)
def test_a_success_that_stalls_is_not_sent_again(service, route, body, text):
    route.settings.stall_timeout = 0.3
    service.will(Reply(body, 200, JSON))
    assert text in str(failure(web.search, route)) and len(service.requests) == 1


def test_a_huge_reply_is_not_read(service, route, monkeypatch):
    monkeypatch.setattr(web, "REPLY_LIMIT_MB", 1)
    service.will(Reply([b'{"markdown": "', *[b"x" * 100_000] * 20, b'"}'], 200, JSON))
    assert "past 1 MB" in str(failure(web.fetch, route)) and len(service.requests) == 1


def test_a_limit_is_waited_out_until_its_reset_by_the_servers_clock(service, route, monkeypatch):
    waits = []
    for module in (web, sdk):
        monkeypatch.setattr(module, "countdown", lambda wait, _: waits.append(wait.seconds) or [])
    date = "Sun, 09 Sep 2001 01:46:40 GMT"
    monkeypatch.setattr(service.RequestHandlerClass, "date_time_string", lambda _: date)
    limited = refuses(429, "rate_limited", "qps", **{"X-RateLimit-Reset": "1000000007"})
    service.will(limited, results(RESULT), limited, results(RESULT), limited)
    assert web.search(route, "q").pages == FOUND
    assert post("/tools/search_pro", text_query="q") == {"search_results": [RESULT]}
    assert list(map(round, waits)) == [7, 7]
    route.settings.max_wait = 5
    assert isinstance(failure(web.search, route), errors.RateLimitError)
    assert len(service.requests) == 5


def test_three_start_in_a_window_for_each_kimi_and_endpoint():
    route = Route()
    waits = [pacing.take_turn(route, "/a", now=50) for _ in range(10)]
    assert waits == pytest.approx([0] * 3 + [1.1] * 3 + [2.2] * 3 + [3.3])
    assert pacing.take_turn(route, "/b", 50) == pacing.take_turn(Route(), "/a", 50) == 0
    assert pacing.take_turn(route, "/a", 60) == 0


def test_many_at_once_and_only_what_is_sent_is_paced(service, route, monkeypatch):
    turns = []
    monkeypatch.setattr(pacing, "wait_for_turn", lambda _, path: turns.append(path))
    service.will(*[refuses(429, "rate_limited", "qps")] * 4)
    service.will(*[lambda asked: results(RESULT | {"title": asked.json["text_query"]})] * 32)
    queries = list(map(str, range(32)))
    for start in (kimi_nb.record, kimi_nb.replay):
        start("tape")
        with ThreadPoolExecutor(32) as pool:
            found = pool.map(lambda query: web.search(route, query).pages[0].title, queries)
        assert list(found) == queries
    assert len(turns) == len(service.requests) == 36


def test_a_repeat_and_a_replay_come_from_the_file(service, route, monkeypatch):
    service.will(results(RESULT), plain({"markdown": f"It is {KEY}"}))
    kimi_nb.record("tape")
    assert [web.search(route, KEY).replayed for _ in range(2)] == [False, True]
    post("/tools/fetch", url=URL)
    assert KEY not in Path("tape").read_text()
    monkeypatch.delenv("MOONSHOT_API_KEY")
    kimi_nb.replay("tape")
    assert web.search(route, KEY) == Pages(FOUND, simulated=False, replayed=True)
    assert post("/tools/search_pro", text_query=KEY) == {"search_results": [RESULT]}
    assert web.fetch(route, URL).pages[0].text == "It is [API key removed]"
    assert "no reply for “彗星”" in str(failure(web.search, route, "彗星"))
    assert f"no reply for “{URL}/2”" in str(failure(web.fetch, route, f"{URL}/2"))
    assert len(service.requests) == 2


@pytest.mark.parametrize(("status", "kind", "advice"), LASTING)
def test_a_turn_with_a_lasting_refusal_replays_whole(service, route, status, kind, advice):
    @kimi_nb.tool
    def read(url: str):
        """Read a page."""
        return str(failure(web.fetch, route, url))

    refusal = refuses(status, kind, "No", **{"X-Msh-Track-Id": "track1"})
    service.will(calls(("read", {"url": URL})), refusal, says("Sorry."))
    for start in (kimi_nb.record, kimi_nb.record, kimi_nb.replay):
        start("tape")
        assert kimi_nb.Conversation().ask("Read it").answer == "Sorry."
        with pytest.raises(openai.APIStatusError) as caught:
            post("/tools/fetch", url=URL)
        assert (caught.value.status_code, caught.value.type) == (status, kind)
    assert len(service.requests) == 3 and advice in service.results()[0]


def test_samples_never_stand_in_for_real_results(service, route):
    kimi_nb.offline()
    kimi_nb.record("tape")
    samples = web.search(route, "q")
    assert (samples.simulated, samples.replayed) == (True, False)
    kimi_nb.live()
    kimi_nb.replay("tape")
    assert web.search(route, "q") == Pages(samples.pages, simulated=True, replayed=True)
    kimi_nb.live()
    kimi_nb.record("tape")
    service.will(results(RESULT))
    assert web.search(route, "q") == Pages(FOUND, simulated=False, replayed=False)


def test_format_version_1_holds_searches_pages_and_refusals(route):
    sample = DATA / "recording-v1-web.jsonl"
    assert json.loads(sample.read_text("utf-8").partition("\n")[0])["version"] == 1
    kimi_nb.replay(sample)
    assert web.search(route, "彗星") == Pages(FOUND, simulated=False, replayed=True)
    assert web.fetch(route, URL).pages == [Page(URL, "Comets", "", "# 彗星\n\nIce.")]
    assert failure(web.fetch, route, f"{URL}/gone").kind == "markdown_not_found"
