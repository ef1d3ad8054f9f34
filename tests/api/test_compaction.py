import asyncio

import pytest
from support.service import USAGE, Reply, assert_valid, calls, chunk, event, refuses, says

import kimi_nb
from kimi_nb import ContextError, KimiError, Paused, ReplyError
from kimi_nb.core.cells import Cell, view_of

TOO_LONG = refuses(400, "invalid_request_error", "Your request exceeded model token limit: 9")


@pytest.fixture
def chat(service):
    conversation = kimi_nb.Conversation(system="Be brief.")
    for number in range(1, 6):
        conversation.ask(f"Question {number}. " + "word " * 1000)
    return conversation


def test_a_summary_replaces_all_but_two_turns_and_can_be_undone(service, chat):
    before = chat.messages
    service.will(says("Three questions."))
    done = chat.compact()
    asked = service.last.json
    assert asked["reasoning_effort"] == "low" and "tools" not in asked
    [transcript] = service.prompts()
    assert "User: Question 3." in transcript and "Assistant: Answer 3." in transcript
    assert "Question 4" not in transcript
    system, summary, *kept = chat.messages
    assert system == before[0] and kept == before[-4:]
    assert summary["role"] == "user" and summary["content"].endswith("]\n\nThree questions.")
    assert done.summary == "Three questions." and 3700 < done.tokens_saved < 3900
    assert kimi_nb.spent().usage.input == 6000
    after = chat.messages
    assert chat.ask("Next.").number == 4 and service.last.messages[:-1] == after
    assert service.last.json["prompt_cache_key"] == service.requests[0].json["prompt_cache_key"]
    chat.undo()
    assert chat.undo() == "the compaction" and chat.messages == before


def test_it_is_saved_exported_and_carried_into_the_next_summary(service, chat, tmp_path):
    service.will(says("First summary."))
    asyncio.run(chat.compact_async())
    chat.save("chat.json")
    chat.export("chat.html")
    assert "summary of 3 turns" in (tmp_path / "chat.html").read_text()
    loaded = kimi_nb.Conversation()
    loaded.load("chat.json")
    assert loaded.messages == chat.messages
    with pytest.raises(KimiError, match="nothing to summarise"):
        loaded.compact()
    loaded.compact(keep=0)
    assert service.prompts()[0].startswith("Earlier summary: First summary.\nUser: Question 4.")
    assert [turn.summarises for turn in loaded.turns] == [5]
    with pytest.raises(KimiError, match="No turn is waiting"):
        loaded.resume()


def test_past_the_limit_it_reads_every_turn_in_pieces_and_the_stopped_turn_goes_on(service, chat):
    kimi_nb.tool(lambda: "rows", name="read")
    service.will(calls(("read", {})), TOO_LONG)
    with pytest.raises(ContextError, match=r"conversation.compact\(\)"):
        chat.ask("Read it.")
    read = []

    def small_model(request):
        if len(text := request.messages[-1]["content"]) > 6000:
            return TOO_LONG
        read.append(text)
        return says(f"Summary {len(read)}.")

    service.will(*[small_model] * 20)
    assert chat.compact().summary == f"Summary {len(read)}."
    assert "".join(read).count("word") in range(3997, 4001)  # A cut may fall inside one.
    assert all(
        text.startswith(f"Earlier summary: Summary {n}.") for n, text in enumerate(read[1:], 1)
    )
    service.replies.clear()
    assert chat.resume().finished and service.results() == ["rows"]
    assert_valid(service.last.json)


def test_a_stopped_turn_that_is_summarised_too_says_how_to_go_on(service):
    service.will(calls(("read", {})), TOO_LONG)
    with pytest.raises(ContextError):
        kimi_nb.ask("Read it.")
    kimi_nb.current().compact(keep=0)
    assert "was unfinished" in repr(kimi_nb.current().turns[0])


def test_a_kept_turn_counts_once_wherever_its_compaction_goes(chat):
    chat.compact()
    *turns, divider = chat.history.cells[0].entries
    summary, _, last = divider.turns

    def seen(*entries):
        return view_of([Cell(entries=[each]) for each in entries], len(entries)).turns

    assert seen(*turns[:2], divider, *turns[2:]) == [summary, *turns[2:]]
    assert seen(*turns, last) == [*turns[:-1], last]  # It is deleted, and the copy had gone on.


@pytest.mark.parametrize(
    ("replies", "error", "said"),
    [
        ([says("Half", finish="length")], ReplyError, "summary ran out of tokens"),
        ([refuses(401, "invalid_authentication_error", "No")], kimi_nb.ApiKeyError, "401"),
        ([TOO_LONG] * 9, ContextError, "Even a short piece"),
    ],
)
def test_a_failure_changes_nothing(service, chat, replies, error, said):
    before = chat.messages
    service.will(*replies)
    with pytest.raises(error, match=said):
        chat.compact()
    assert chat.messages == before and chat.undo() == "turn 5"


def test_what_cannot_be_compacted_is_refused_unsent(service, chat):
    for keep, said in [(5, r"compact\(keep=0\)"), (-1, "whole number"), ("2", "whole number")]:
        with pytest.raises(KimiError, match=said):
            chat.compact(keep)
    kimi_nb.offline()
    with pytest.raises(KimiError, match="cannot summarise real turns"):
        chat.compact()
    kimi_nb.live()
    service.will(calls(("run_python", {"code": "1"})))
    with pytest.raises(Paused):
        chat.ask("Go.", run={})
    with pytest.raises(KimiError, match="Calls are waiting"):
        chat.compact()
    assert len(service.requests) == 6


def test_a_simulated_summary_never_reaches_the_real_model(service):
    kimi_nb.offline()
    for prompt in ("Hello", "Thanks", "Goodbye"):
        kimi_nb.ask(prompt)
    assert "(Simulated)" in kimi_nb.current().compact().summary
    kimi_nb.live()
    kimi_nb.ask("Real.")
    assert service.prompts() == ["Real."]


@pytest.mark.parametrize(("tokens", "is_told"), [(700_000, False), (800_000, True)])
def test_the_card_suggests_it_before_the_limit(service, tokens, is_told):
    last = {"index": 0, "delta": {}, "finish_reason": "stop"}
    ending = event({"choices": [last], "usage": USAGE | {"prompt_tokens": tokens}})
    service.will(Reply([chunk(role="assistant", content="Yes."), ending, b"data: [DONE]\n\n"]))
    assert ("conversation.compact()" in repr(kimi_nb.ask("Full?"))) is is_told
