"""The labelled questions: none is answered wrongly, and most that can be answered are."""

from pathlib import Path

import pytest
from scoring import judge, questions, toolbox

SETS = sorted((Path(__file__).parent / "questions").glob("*.jsonl"))


@pytest.mark.parametrize("file", SETS, ids=lambda file: file.stem)
def test_no_answer_is_wrong_and_most_are_given(file):
    tools = toolbox(file)
    judged = [(question, judge(question, tools)[0]) for question in questions(file)]
    assert [question["ask"] for question, verdict in judged if verdict == "wrong"] == []
    answerable = [verdict for question, verdict in judged if question["answerable"]]
    assert answerable.count("right") >= 0.85 * len(answerable)


def test_a_call_that_the_label_does_not_allow_is_wrong():
    tools = toolbox(SETS[0])
    question = {"tools": ["weather"], "ask": "Rain in Rome today?", "answerable": True}
    for city, verdict in (("Rome", "right"), ("Oslo", "wrong")):
        assert judge(question | {"calls": [["get_weather", {"city": [city]}]]}, tools)[0] == verdict
    assert judge(question | {"answerable": False, "calls": []}, tools)[0] == "wrong"
