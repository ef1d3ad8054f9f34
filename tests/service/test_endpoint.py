import openai
import pytest
from support.service import KEY, Service, plain, refuses

import kimi_nb
from kimi_nb import KimiError
from kimi_nb.service.endpoint import Endpoint

HELLO = {"model": "kimi-k3", "messages": [{"role": "user", "content": "Hello"}]}
COMPLETION = plain({"choices": [{"message": {"content": "Live."}}]})


def test_with_no_key_nothing_is_sent(service, monkeypatch):
    monkeypatch.delenv("MOONSHOT_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-someone-elses")
    for request in (lambda: kimi_nb.ask("Hi"), lambda: kimi_nb.client().models.list()):
        with pytest.raises(kimi_nb.ApiKeyError, match=r"MOONSHOT_API_KEY.*login\(\).*offline\(\)"):
            request()
    assert not service.requests


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://api.moonshot.ai/v1", True),
        ("https://API.moonshot.cn:443/v1", True),
        ("https://gateway.example/kimi/v1/models", True),
        ("https://gateway.example/kimi/v10", False),
        ("https://gateway.example:8443/kimi/v1", False),
        ("http://api.moonshot.ai/v1", False),
        ("https://api.moonshot.ai.example/v1", False),
        ("https://api.moonshot.ai@example.com/v1", False),
    ],
)
def test_which_addresses_take_the_key(monkeypatch, url, trusted):
    monkeypatch.setenv("MOONSHOT_BASE_URL", "https://gateway.example/kimi/v1/")
    assert Endpoint(kimi_nb.settings).takes_key(url) is trusted


def test_another_base_url_gets_no_key(service):
    with Service() as local:
        kimi_nb.settings.base_url = local.url
        kimi_nb.ask("Hi")
        assert "authorization" not in local.last.headers and not service.requests


def test_a_redirect_is_not_followed(service):
    with Service() as other:
        service.will(plain({}, 307, Location=other.url))
        with pytest.raises(KimiError, match="307"):
            kimi_nb.ask("Hi")
        assert not other.requests


def test_openai_variables_change_nothing(service, monkeypatch):
    service.will(COMPLETION, COMPLETION)
    kimi_nb.client().chat.completions.create(**HELLO)
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer theirs\nX-Team: theirs")
    kimi_nb.client().with_options(timeout=5).chat.completions.create(**HELLO)
    assert service.requests[0] == service.requests[1]


def test_a_client_sends_the_callers_own_headers(service, monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: theirs\nX-Other: theirs")
    client = (
        kimi_nb.client().with_options(default_headers={"X-Class": "7b"}).with_options(timeout=5)
    )
    service.will(COMPLETION)
    client.chat.completions.create(**HELLO, extra_headers={"X-Team": "ours", "User-Agent": "app"})
    headers = service.last.headers
    assert (headers["x-team"], headers["user-agent"], headers["x-class"]) == ("ours", "app", "7b")
    assert headers["authorization"] == f"Bearer {KEY}" and "theirs" not in str(headers)


def test_a_client_reads_the_mode_and_environment_at_each_request(service, monkeypatch):
    kimi_nb.offline()
    client = kimi_nb.client()
    assert isinstance(client, openai.OpenAI) and KEY not in client.api_key
    assert client.chat.completions.create(**HELLO).system_fingerprint == "simulator"
    kimi_nb.live()
    with Service() as moved:
        monkeypatch.setenv("MOONSHOT_BASE_URL", moved.url)
        monkeypatch.setenv("MOONSHOT_API_KEY", ' "sk-a-newer-key"\n')
        moved.will(COMPLETION)
        assert client.chat.completions.create(**HELLO).choices[0].message.content == "Live."
        assert moved.last.headers["authorization"] == "Bearer sk-a-newer-key"


def test_a_client_waits_out_limits_and_raises_sdk_errors_without_ids(service):
    service.will(
        refuses(429, "rate_limit_reached_error", "max organization concurrency"),
        refuses(
            429, "exceeded_current_quota_error", "org-0a1b2c3d<ak-9z8y7x6w> insufficient balance"
        ),
    )
    with pytest.raises(openai.RateLimitError) as caught:
        kimi_nb.client().chat.completions.create(**HELLO)
    assert len(service.requests) == 2
    assert "[id removed]<[id removed]> insufficient" in str(caught.value)


def test_bad_settings_are_refused_with_the_fix():
    with pytest.raises(KimiError, match="Did you mean effort"):
        kimi_nb.settings.efort = "low"
    with pytest.raises(KimiError, match=r"low.*high.*max"):
        kimi_nb.settings.effort = "medium"
    kimi_nb.settings.base_url = "localhost:8080"
    with pytest.raises(KimiError, match="not a web address"):
        kimi_nb.ask("Hi")


def verdicts():
    return {finding.subject: finding.ok for finding in kimi_nb.check()}


def test_check_tells_what_is_wrong(service, monkeypatch):
    def account(model, balance):
        return plain({"data": [{"id": model}]}), plain({"data": {"available_balance": balance}})

    service.will(*account("kimi-k3.1-pro", 4.5), *account("kimi-k3", 0))
    assert set(verdicts().values()) == {True}
    assert verdicts() == {
        "key": True,
        "region": True,
        "model": False,
        "balance": False,
        "widgets": True,
    }
    service.will(refuses(401, "invalid_authentication_error", "Invalid Authentication"))
    key, region, model, *_ = kimi_nb.check()
    assert (key.ok, model.ok) == (False, None) and "api.moonshot.cn" in region.advice
    monkeypatch.delenv("MOONSHOT_API_KEY")
    assert verdicts()["key"] is False
    kimi_nb.offline()
    assert verdicts()["key"] is None and len(service.requests) == 5
