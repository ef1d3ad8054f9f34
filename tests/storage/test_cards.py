"""Records on cards, read from a saved notebook."""

import json
from pathlib import Path

import pytest

import kimi_nb
from kimi_nb import Conversation, KimiError

DATA = Path(__file__).parents[1] / "data"
SAMPLE = DATA / "cards-v1.ipynb"


def spoiled(spoil):
    """The sample, with the record of its "Remember" turn changed."""
    book = json.loads(SAMPLE.read_bytes())
    [cell] = [cell for cell in book["cells"] if "Remember" in "".join(cell["source"])]
    mark = cell["outputs"][0]["metadata"]["kimi_nb"]
    mark["record"] = spoil(mark["record"])
    Path("a.ipynb").write_text(json.dumps(book))
    return book["cells"].index(cell) + 1


def loaded(path):
    conversation = Conversation()
    conversation.load(path)
    return conversation


def test_version_1_opens_with_every_field_as_it_came(capsys):
    expected = json.loads((DATA / "cards-v1.messages.json").read_bytes())
    assert json.dumps(loaded(SAMPLE).messages) == json.dumps(expected)
    assert not capsys.readouterr().err


@pytest.mark.parametrize("name", ["cards-v2.ipynb", "conversation-v3.json"])
def test_a_stored_answer_that_was_cut_can_be_finished(service, name):
    conversation = loaded(DATA / name)
    assert conversation.messages == json.loads((DATA / "cut.messages.json").read_bytes())
    assert conversation.resume().answer == "床前明月光，Answer 1."
    assert service.last.messages[-1]["partial"]


@pytest.mark.parametrize("name", ["cards-v3.ipynb", "conversation-v4.json"])
def test_a_stored_summary_code_image_and_source_open_whole(name):
    conversation = loaded(DATA / name)
    assert conversation.messages == json.loads((DATA / "analysis.messages.json").read_bytes())
    summary, coded, searched = conversation.turns
    assert summary.summarises == 1 and len(coded.calls[1].images) == 1
    assert coded.code.startswith("rain = [1, 3]\n\n") and searched.usage.searches == 1
    assert [source.date for source in searched.sources] == ["2027-01-02"]
    assert (coded.outside, searched.outside) == (name.endswith(".ipynb"), True)


def test_a_version_that_did_not_record_outside_text_may_hold_some_in_any_result():
    turns = loaded(DATA / "conversation-v2.json").turns
    assert [turn.outside for turn in turns] == [bool(turn.calls) for turn in turns]
    assert any(turn.outside for turn in turns)


def test_a_call_from_a_notebook_never_runs_even_through_a_file(service):
    ran = []
    kimi_nb.tool(lambda to: ran.append(to), name="pay")
    loaded(SAMPLE).save("a.json")
    for conversation in (loaded(SAMPLE), loaded("a.json"), loaded(SAMPLE).fork()):
        for go_on in (conversation.resume, conversation.step):
            with pytest.raises(KimiError, match="never run"):
                go_on()
        assert conversation.deny("No.").finished
    assert not ran


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: None, "no record"),
        (lambda text: text.replace('"version":1', '"version":99'), "newer"),
        (lambda text: text[:-9], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: 7, "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"version":1', '"version":"1"'), "damaged"),
        (lambda text: text.replace('"role":"assistant"', '"role":"system"'), "damaged"),
        (lambda text: text.replace('"role":"user"', '"role":"tool"'), "damaged"),
        (lambda text: text.replace('"rounds"', '"round"'), "damaged"),
        (lambda text: text.replace('"attached":[]', '"attached":["x"]'), "damaged"),
        (lambda text: text.replace("Remember", "\\ud800"), "damaged"),
    ],
)
def test_a_bad_record_is_named_and_costs_only_its_own_turn(spoil, cause, capsys):
    number = spoiled(spoil)
    prompts = [turn.prompt for turn in loaded(SAMPLE).turns if "Remember" not in turn.prompt]
    assert [turn.prompt for turn in loaded("a.ipynb").turns] == prompts
    said = capsys.readouterr().err
    assert f"card of cell {number} from the top: " in said and cause in said


@pytest.mark.parametrize(
    "hide",
    [
        lambda turn: turn["opening"].insert(0, {"role": "system", "content": "SECRET"}),
        lambda turn: turn["opening"][0].update(name="SECRET"),
        lambda turn: turn["opening"][0].update(content="SECRET"),
        lambda turn: turn["opening"][0].update(
            content=[{"type": "image_url", "image_url": {"url": "SECRET"}}]
        ),
        lambda turn: turn["opening"][0].update(
            content=[{"type": "text", "text": "", "x": "SECRET"}] * 2
        ),
        lambda turn: turn["rounds"][0]["message"].update(reasoning="SECRET"),
        lambda turn: turn["rounds"][0]["message"].update(content="Hi\n\n[//]: # (SECRET)"),
    ],
)
def test_whatever_a_record_sends_is_on_its_card(hide):
    def spoil(text):
        record = json.loads(text)
        hide(record["entry"]["turn"])
        return json.dumps(record)

    spoiled(spoil)
    conversation = loaded("a.ipynb")
    shown = "".join(turn._repr_html_() for turn in conversation.turns)
    assert ("SECRET" in shown) == ("SECRET" in str(conversation.messages))


@pytest.mark.parametrize(
    ("book", "cause"), [({"cells": []}, "no card in it"), ({"cells": [1]}, "not a whole notebook")]
)
def test_a_notebook_with_nothing_to_take_is_refused(book, cause):
    Path("a.ipynb").write_text(json.dumps({"nbformat": 4, **book}))
    with pytest.raises(KimiError, match=cause):
        loaded("a.ipynb")
