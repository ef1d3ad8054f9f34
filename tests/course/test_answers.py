"""Each file in answers/ holds, for an exercise, answers that are `right` and some that are `wrong`.

In code, SOLUTION stands for the lesson's own. A wrong answer is code, or a piece of the solution
and what replaces it; then a part of the hint that it must get.
"""

import re
import tomllib
from pathlib import Path

import pytest
from lesson_cells import Lesson, build, exercises_in

import kimi_nb
from kimi_nb.course.checking import exercises

ANSWERS = {
    name: answers
    for file in sorted((Path(__file__).parent / "answers").glob("*.toml"))
    for name, answers in tomllib.loads(file.read_text("utf-8")).items()
}
CHINESE = tomllib.loads(
    (Path(kimi_nb.__file__).parent / "catalogue" / "zh" / "course.toml").read_text("utf-8")
)
# These say what was tried, what was expected and what came. Any other message names a cause.
FACT = re.compile(
    r"should|raised|In this check|While the service|Where it|printed:|\{code\}|^request|^the list"
    r"|are not valid|is not in ALLOWED"
)

each_exercise = pytest.mark.parametrize("name", ANSWERS)
each_language = pytest.mark.parametrize("language", build.LANGUAGES)


def found(messages, text):
    """Those of the catalogue's `messages` that are in `text`, as they stand there."""
    patterns = (re.sub(r"\\{\w+\\}", ".+", re.escape(message)) for message in messages)
    return [match[0] for pattern in patterns if (match := re.search(pattern, text))]


def written(solution, code, replacement=None):
    if replacement is None:
        return code.replace("SOLUTION", solution)
    assert code in solution
    return solution.replace(code, replacement)


def test_every_exercise_has_enough_answers():
    assert ANSWERS.keys() == exercises_in("en").keys() <= exercises.keys()
    assert all(len(each["right"]) >= 3 and len(each["wrong"]) >= 5 for each in ANSWERS.values())


@each_exercise
@each_language
def test_right_answers_pass(name, language):
    lesson = Lesson(name, language)
    for code in ["SOLUTION", *ANSWERS[name]["right"]]:
        verdict = lesson.verdict(written(lesson.exercise.solution, code))
        assert verdict, f"{code}\n{verdict}"


@each_exercise
def test_a_near_miss_gets_its_hint_and_no_other_cause(name):
    lesson = Lesson(name)
    causes = [message for message in CHINESE if not FACT.search(message)]
    for *change, hint in ANSWERS[name]["wrong"]:
        code = written(lesson.exercise.solution, *change)
        lesson.language = "en"
        said = lesson.verdict(code).text
        assert said.startswith("✗") and hint in said, change
        assert all(hint in cause for cause in found(causes, said)), (change, said)
        lesson.language = "zh"
        said = lesson.verdict(code).text
        assert found(CHINESE.values(), said) and not found(causes, said), (change, said)
