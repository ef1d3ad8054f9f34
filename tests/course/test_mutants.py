"""A mutant of a solution must fail its check, unless it is listed here as being as right."""

import pytest
from lesson_cells import Lesson, build, exercises_in
from mutation import mutants

ONE_CHOICE = "A reply has one choice, so the last is the first."
SDK_OBJECT = "The SDK sends its own message object whole."
COMMUTES = "The order of the operands makes no difference."
WORDING = "It changes only wording, and still says something."
ENDS_IN_NONE = "A function that reaches its end gives None."
OPTIONAL_NOTE = "A parameter needs no description."
UNUSED_HINT = "A tool's return annotation is neither sent nor enforced."

EQUIVALENT = {
    "question_about": {
        "⟦2: f'Will it rain in {city} today?' -> f'{city} today?'¦⟧": (
            "With only a weather tool, a place and a day are question enough."
        )
    },
    "chat": {"4: reply.to_dict() -> reply": SDK_OBJECT, "3: 0 -> -1": ONE_CHOICE},
    "air_tool": {
        "5: '⟦The air quality in one city. Use it for smog and masks.¦"
        "查询一个城市的空气质量。问到雾霾、口罩时使用。⟧' -> x before it": WORDING,
        "8: {'type': 'string', 'description': '⟦A city name¦城市名⟧'} -> "
        "{'type': 'string'}": OPTIONAL_NOTE,
        "8: 'description' -> ''": OPTIONAL_NOTE,
        "8: 'description' -> x before it": OPTIONAL_NOTE,
        "8: '⟦A city name¦城市名⟧' -> ''": OPTIONAL_NOTE,
        "8: '⟦A city name¦城市名⟧' -> x before it": WORDING,
    },
    "run_limited": {
        "12: return None -> pass": ENDS_IN_NONE,
        "12: return None -> None": ENDS_IN_NONE,
        "5: reply.to_dict() -> reply": SDK_OBJECT,
        "4: 0 -> -1": ONE_CHOICE,
    },
    "redact": {"4: word.lower() -> word": "The lesson's words are in lower case."},
    "mend_the_loop": {"5: reply.to_dict() -> reply": SDK_OBJECT, "4: 0 -> -1": ONE_CHOICE},
    "best_place": {"2: 0 -> -1": "Either is below every population that is given."},
    "safe_weather": {
        "5: f'⟦The weather service failed: ¦天气服务出错：⟧{error}' -> f'{error}'": WORDING,
        "5: f'⟦The weather service failed: ¦天气服务出错：⟧{error}' -> "
        "f'⟦The weather service failed: ¦天气服务出错：⟧'": WORDING,
        "5: '⟦The weather service failed: ¦天气服务出错：⟧' -> x before it": WORDING,
    },
    "answer_all": {
        "10: list(pool.map(answer, message.tool_calls)) -> pool.map(answer, message.tool_calls)": (
            "An iterator gives the same messages, and the exercise asks for no list."
        )
    },
    "force": {"2: tool['function']['name'] == name -> name == tool['function']['name']": COMMUTES},
    "checked_call": {
        "3: f'⟦There is no tool ¦没有这个工具：⟧{name}' -> "
        "f'⟦There is no tool ¦没有这个工具：⟧'": WORDING,
        "3: '⟦There is no tool ¦没有这个工具：⟧' -> x before it": WORDING,
        "3: name -> arguments": WORDING,
    },
    "cost": {
        "5: fresh * 2 + hits * 0.2 + usage.completion_tokens * 10 -> "
        "usage.completion_tokens * 10 + (fresh * 2 + hits * 0.2)": COMMUTES,
        "5: fresh * 2 + hits * 0.2 -> hits * 0.2 + fresh * 2": COMMUTES,
        "5: usage.completion_tokens * 10 -> 10 * usage.completion_tokens": COMMUTES,
        "5: fresh * 2 -> 2 * fresh": COMMUTES,
        "5: hits * 0.2 -> 0.2 * hits": COMMUTES,
    },
    "find_tools": {
        "3: words & set(text.lower().split()) -> set(text.lower().split()) & words": COMMUTES,
        "4: scores -> catalogue": "They have the same keys, in the same order.",
    },
    "to_miles": {
        "2: float -> int": UNUSED_HINT,
        "2: float -> str": UNUSED_HINT,
        "3: '⟦Convert kilometres to miles.¦把公里换算成英里。⟧' -> x before it": WORDING,
    },
    "collect": {"5: 0 -> -1": ONE_CHOICE},
}
SOLUTIONS = {
    (name, exercise.solution): language
    for language in reversed(build.LANGUAGES)
    for name, exercise in exercises_in(language).items()
}


@pytest.mark.parametrize(("name", "language"), [(key[0], each) for key, each in SOLUTIONS.items()])
def test_only_equivalent_mutants_pass(name, language):
    lesson = Lesson(name, language)
    verdicts = {
        change: lesson.verdict(code) for change, code in mutants(lesson.exercise.solution).items()
    }
    survivors = {change for change, verdict in verdicts.items() if verdict}
    listed = {build.in_language(change, language) for change in EQUIVALENT.get(name, {})}
    assert survivors == listed - {""}
    assert len(verdicts) - len(survivors) >= 4
