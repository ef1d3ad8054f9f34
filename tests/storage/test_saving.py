import json
import os
from pathlib import Path

import pytest
from pydantic import BaseModel
from support.service import calls, says

import kimi_nb
from kimi_nb import Conversation, KimiError, attach

DATA = Path(__file__).parents[1] / "data"
ASKS = {
    "tool_calls": [{"id": "a", "type": "function", "function": {"name": "f", "arguments": "{ }"}}],
    "role": "assistant",
    "reasoning_content": "想",
}
RESULT = {"role": "tool", "name": "f", "tool_call_id": "a", "content": "1"}
USER = {"role": "user", "content": "Hi"}


@pytest.fixture
def conversation(service):
    kimi_nb.settings.system = "Be brief."
    kimi_nb.tool(lambda: "雨", name="f", deferred=True)
    service.will(calls(("search_tools", {"query": "f"})), calls(("f", "")), says("好 \u2028"))
    kimi_nb.ask("一", attach=[attach.var("v", 1)])
    return kimi_nb.current()


def test_a_loaded_conversation_sends_what_the_original_would(conversation, service):
    conversation.save("对话 1.json")
    conversation.ask("Next")
    kimi_nb.settings.system = ""
    loaded = Conversation()
    loaded.load("对话 1.json")
    loaded.ask("Next")
    assert service.requests[-1].raw == service.requests[-2].raw
    assert "雨" in Path("对话 1.json").read_text("utf-8")
    kimi_nb.settings.system = "Changed."
    assert loaded.messages[0]["content"] == "Changed."


@pytest.mark.parametrize("version", [1, 2])
def test_every_format_version_opens(service, version):
    kimi_nb.tool(lambda city: f"wet in {city}", name="get_weather")
    conversation = Conversation()
    conversation.load(DATA / f"conversation-v{version}.json")
    messages = (DATA / f"conversation-v{version}.messages.json").read_bytes()
    assert conversation.messages == json.loads(messages)
    assert "附件: variable note" in conversation.turns[0]._repr_html_()
    assert conversation.resume().calls[0].result == "wet in 上海"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_a_plain_list_loads_unchanged(encoding, wrapped):
    system = {"role": "system", "content": "Be brief."}
    answer = {"role": "assistant", "content": "Ok"}
    messages = [system, answer, USER, USER, ASKS, RESULT, answer, system, USER]
    Path("m.json").write_text(json.dumps({"messages": messages} if wrapped else messages), encoding)
    conversation = Conversation()
    conversation.load("m.json")
    assert json.dumps(conversation.messages) == json.dumps(messages)
    conversation.save("again.json")
    conversation.load("again.json")
    conversation.export("a.html")
    assert json.dumps(conversation.messages) == json.dumps(messages)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "not valid JSON"),
        (lambda text: text.replace('"version": 4', '"version": 99'), "upgrade"),
        (lambda text: text.replace('"tool_call_id": "f_0"', '"tool_call_id": "x"'), "damaged"),
        (lambda text: text.replace('"rounds"', '"round"'), "damaged"),
        (lambda text: text.replace('"role": "user"', '"role": 1'), "damaged"),
        (lambda _: "{}", "neither"),
        (lambda _: "[1]", "damaged"),
        (lambda _: json.dumps([USER, RESULT]), "answers no call"),
        (lambda _: json.dumps([USER, ASKS, USER]), "has no result"),
        (lambda _: json.dumps([USER, {"role": "assistant", "content": ""}]), "is empty"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(conversation, spoil, cause):
    conversation.save("a.json")
    Path("a.json").write_text(spoil(Path("a.json").read_text("utf-8")), "utf-8")
    before = conversation.messages
    with pytest.raises(KimiError, match=cause):
        conversation.load("a.json")
    assert conversation.messages == before and conversation.undo() == "turn 1"


@pytest.mark.parametrize("write", ["save", "export"])
def test_only_our_own_files_are_overwritten(conversation, write):
    for _ in range(2):
        getattr(conversation, write)("ours.md")
    for text in ("notes", '{"format": "kimi-nb-conversation", "version": 99, "turns": []}'):
        Path("theirs.md").write_text(text)
        with pytest.raises(KimiError, match="Choose another name"):
            getattr(conversation, write)("theirs.md")
        assert Path("theirs.md").read_text() == text
    with pytest.raises(KimiError, match="nowhere does not exist"):
        getattr(conversation, write)("nowhere/a.md")


def test_a_failed_save_keeps_the_old_file(conversation, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    conversation.save("a.json")
    before = Path("a.json").read_bytes()
    conversation.ask("More")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(KimiError, match="No space"):
        conversation.save("a.json")
    assert [file.read_bytes() for file in Path().iterdir()] == [before]


def test_a_fork_and_a_copy_of_messages_leave_the_original_alone(conversation, service):
    conversation.fork().ask("Branch")
    conversation.messages[2]["reasoning_content"] = "tampered"
    conversation.ask("Trunk")
    assert service.last.messages[:-1] == service.requests[-2].messages[:-1]


@pytest.mark.parametrize(
    ("answer", "fenced"),
    [
        ("**Bold** and [a link](https://example.com).\n\n```html\n<b>\n```", False),
        ("<script>alert(1)</script>", True),
        ("![x](https://example.com/leak)", True),
        ("```mermaid\nA\n```", True),
        ("```python\nunclosed", True),
        ("[x](javascript:alert(1))", True),
        (r"$\href{https://example.com}{x}$", True),
    ],
)
def test_a_markdown_export_keeps_active_text_inert(service, answer, fenced):
    service.will(says(answer))
    kimi_nb.ask("<b>Hi")
    kimi_nb.current().export("a.md")
    text = Path("a.md").read_text("utf-8")
    assert "```\n<b>Hi\n```" in text and answer in text
    assert (f"```\n{answer}\n```" in text) == fenced


class Row(BaseModel):
    n: int


@pytest.fixture
def paused_file(service):
    service.will(calls(("f", "")))
    kimi_nb.ask("Go", schema=Row, step=True)
    kimi_nb.current().save("paused.json")
    return "paused.json"


def test_a_loaded_schema_turn_gets_its_class_back_where_it_is_known(service, paused_file):
    loaded = Conversation()
    loaded.load(paused_file)
    with pytest.raises(KimiError, match="no answer yet"):
        _ = loaded.turns[0].value
    service.will(says('{"n": 3}'))
    assert loaded.resume().value == Row(n=3)
    loaded.save("finished.json")
    loaded.load("finished.json")
    assert loaded.turns[0].value == Row(n=3)


def test_elsewhere_it_is_validated_and_says_how_to_get_the_object(service, paused_file):
    loaded = kimi_nb.Kimi().conversation()
    for answer in ('{"n": "three"}', "{}", "Three.", '{"n": 3}'):
        service.will(says(answer))
        loaded.load(paused_file)
        if answer != '{"n": 3}':
            with pytest.raises(kimi_nb.ReplyError, match="not a valid Row"):
                loaded.resume()
    turn = loaded.resume()
    with pytest.raises(KimiError, match="model_validate_json"):
        _ = turn.value


def test_the_present_version_is_written_as_it_was_read():
    conversation = Conversation()
    conversation.load(DATA / "conversation-v4.json")
    conversation.save("again.json")
    assert Path("again.json").read_bytes() == (DATA / "conversation-v4.json").read_bytes()


def holds(new, old):
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items() if key != "version")
    if isinstance(old, list):
        return all(holds(*pair) for pair in zip(new, old, strict=True))
    return new == old


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_version_loses_no_field_when_it_is_saved_again(version):
    conversation, sample = Conversation(), DATA / f"conversation-v{version}.json"
    conversation.load(sample)
    conversation.save("again.json")
    assert holds(json.loads(Path("again.json").read_bytes()), json.loads(sample.read_bytes()))
