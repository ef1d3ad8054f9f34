import pytest
from hypothesis import given
from support.audit import Audit, hostile
from support.service import calls, says

import kimi_nb
from kimi_nb.core.draft import Draft
from kimi_nb.core.rounds import Round
from kimi_nb.core.text import language_of
from kimi_nb.core.turn import Turn
from kimi_nb.notebook import growing, stepper
from kimi_nb.render.card import card_html
from kimi_nb.render.following import Follower
from kimi_nb.render.steps import steps_of
from kimi_nb.system.secrets import admit


@given(hostile)
def test_no_text_can_act_in_any_view(text):
    call = {"id": text, "function": {"name": text, "arguments": text}}
    asks = Round.of(
        {"role": "assistant", "content": text, "reasoning_content": text, "tool_calls": [call]},
        admit,
    )
    asks.calls[0].settle("failed", text)
    asks.calls[0].traceback = text
    user = {"role": "user", "content": [{"type": "text", "text": text}] * 2}
    turn = Turn([user], text, kimi_nb.settings, attached=[text], rounds=[asks], notes=[text])
    Audit(card_html(turn))
    Audit(stepper._panes(steps_of(turn)[-1], [user, *asks.messages()], 0, language_of("")))
    Audit(growing.as_typed(text))


def test_a_card_holds_only_its_own_turn_and_never_varies(service):
    kimi_nb.tool(lambda: "</details><b>x" * 5000, name="f")
    cards = []
    for conversation in (kimi_nb.Conversation(), kimi_nb.Conversation(system="Private.")):
        service.will(says("Private."), calls(("f", "")), says("Public."))
        conversation.ask("Private.")
        cards.append(conversation.ask("Public?")._repr_html_())
    assert "Private" not in cards[1] and "2 earlier" in cards[0]
    assert cards[0] == cards[1].replace("3 earlier", "2 earlier")
    assert Audit(cards[0]).text.count("</details><b>x") > 2000


def test_the_steps_of_a_turn_and_the_messages_at_each(service):
    kimi_nb.tool(lambda: 1, name="f")
    service.will(calls(("f", ""), ("g", "")))
    steps = steps_of(kimi_nb.ask("Go"))
    assert [(step.title, step.target, step.messages) for step in steps] == [
        ("You ask", "code", 1),
        ("Request", "model", 1),
        ("Reasoning", "model", 1),
        ("Call f", "code", 2),
        ("Call g", "code", 2),
        ("Check f", "tool", 2),
        ("Result · done", "code", 3),
        ("Check g", "code", 3),
        ("Result · not valid", "code", 4),
        ("Request", "model", 4),
        ("Reasoning", "model", 4),
        ("Answer", "you", 5),
    ]


def test_a_waiting_call_shows_all_its_arguments(service):
    kimi_nb.tool(lambda command: 0, name="shell")
    service.will(calls(("shell", {"command": "ls " * 200 + "; the sting"})))
    turn = kimi_nb.ask("Go", step=True)
    assert "the sting" in repr(turn) and "the sting" in turn._repr_html_()


@pytest.mark.parametrize("cut", [5, 19, 20])
def test_a_streamed_key_is_hidden_even_if_it_ends_as_it_begins(monkeypatch, cut):
    key = "sk-0123456789abcdefs"
    monkeypatch.setenv("MOONSHOT_API_KEY", key)
    follower, shown = Follower(Draft()), ""
    for piece, ended in ((key[:cut], False), (key[cut:], False), (".", True)):
        follower.draft.add({"content": piece})
        shown += "".join(text for _, text in follower.take(ended))
    assert shown == "[API key removed]."
