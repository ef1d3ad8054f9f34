import sys
import threading
from functools import partial

import pytest
from lesson_cells import Lesson, run

import kimi_nb
from kimi_nb.course import Mistake, check, check_zh, checking, exercise, expect, watching
from kimi_nb.simulator import call, script


@pytest.fixture
def own_exercises(monkeypatch):
    monkeypatch.setattr(checking, "exercises", dict(checking.exercises))


def verdict(name, code, language=None):
    namespace = {}
    run(code, namespace)
    return check(name, namespace[name], language)


def test_a_failure_shows_the_lines_that_raised_and_what_was_printed(capsys):
    code = "def half(n):\n    return n / 0\n"
    code += "def to_miles(km):\n    print('<b>', km)\n    return half(km)"
    said = verdict("to_miles", code)
    assert repr(said) == (
        "✗ to_miles(10) raised ZeroDivisionError: division by zero\n\n"
        "Where it stopped:\nto_miles, line 5: return half(km)\nhalf, line 2: return n / 0\n\n"
        "Your code printed:\n<b> 10"
    )
    assert "&lt;b&gt; 10" in said._repr_html_() and not capsys.readouterr().out


def test_printing_is_bounded_and_is_that_of_the_failing_call():
    code = "def to_miles(km):\n    print('x' * 9999, km)\n    return km / 1.609 if km > 1 else 7"
    printed = verdict("to_miles", code).details["Your code printed:"]
    assert printed.startswith("…x") and printed.endswith("x 0.5") and len(printed) <= 1001


def test_the_checks_own_run_of_a_tool_is_not_shown_as_the_students():
    lesson = Lesson("result_for")
    code = "def get_weather(city): print('Ran.')\n"
    code += "result_for = lambda c: {'role': 'tool', 'tool_call_id': c.id, 'content': 'Rain'}"
    assert not lesson.verdict(code).details


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("...", "○ Replace each"),
        ("miles = km / 1.609\n    return ...", "○ Replace each"),
        ("...\n    return km", "✗ to_miles(10) should give"),
        ("return km * 2\n    return ...", "✗ to_miles(10) should give"),
        ("return 'Wait...'  # ...", "✗ to_miles(10) should give"),
        ("km / 1.609  # Then return it.", "✗ Your function has no return"),
        ("def inner():\n        return 1\n    inner()", "✗ Your function has no return"),
        ("if km < 0:\n        return 0", "✗ to_miles(10) should give"),
        ("print(miles)", "✗ to_miles(10) raised NameError"),
        ("raise SystemExit", "✗ to_miles(10) raised SystemExit"),
    ],
)
def test_a_blank_or_a_missing_return_is_named_only_on_evidence(body, start):
    assert verdict("to_miles", f"def to_miles(km):\n    {body}").text.startswith(start)


def test_a_result_in_place_of_the_function_is_named():
    assert "function itself" in check("to_miles", 6.2).text


@pytest.mark.parametrize(
    "loop",
    [
        "while True:\n        pass",
        "while True:\n        try:\n            km / 0\n        except:\n            pass",
        "for item in (items := [km]):\n        items.append(item)",
        "ThreadPoolExecutor(1).submit(lambda: [0 for _ in iter(int, 1)]).result()",
    ],
)
def test_a_loop_that_never_ends_is_stopped(loop):
    code = f"from concurrent.futures import ThreadPoolExecutor\ndef to_miles(km):\n    {loop}"
    said = repr(verdict("to_miles", code))
    assert "did not end" in said and "to_miles, line" in said and sys.gettrace() is None


def test_a_slow_loop_is_stopped_by_the_clock(monkeypatch):
    monkeypatch.setattr(watching, "MAX_SECONDS", 0.05)
    code = "import time\ndef to_miles(km):\n    while True:\n        time.sleep(0.01)"
    assert "did not end" in verdict("to_miles", code).text


def test_a_bare_except_cannot_hide_the_hint():
    lesson = Lesson("mend_the_loop")
    hiding = "\ninner = run\n"
    hiding += "def run(q):\n    try:\n        return inner(q)\n    except:\n        return 1"
    assert "only content" in lesson.verdict(lesson.exercise.starter + hiding).text


def test_an_interrupt_ends_the_check_and_leaves_nothing_behind(default_kimi):
    stdout = sys.stdout
    with pytest.raises(KeyboardInterrupt):
        verdict("to_miles", "def to_miles(km):\n    raise KeyboardInterrupt")
    assert sys.stdout is stdout and sys.gettrace() is None and "live" in repr(default_kimi)


def test_a_debugger_keeps_its_trace_function():
    def debugger(frame, event, value):
        return None

    lesson = Lesson("result_for")
    sys.settrace(debugger)
    try:
        assert lesson.verdict(lesson.exercise.solution) and sys.gettrace() is debugger
    finally:
        sys.settrace(None)


def test_no_check_needs_a_thread(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    lessons = [Lesson(name) for name in checking.exercises]
    monkeypatch.setattr(threading.Thread, "start", refuse)
    no_pool = "\nfrom contextlib import nullcontext\nimport builtins\n"
    no_pool += "ThreadPoolExecutor = lambda: nullcontext(builtins)"
    assert all(lesson.verdict(lesson.exercise.solution + no_pool) for lesson in lessons)


def replying(*replies):
    def question_about(city):
        script(*replies)
        return f"How about {city}?"

    return check("question_about", question_about)


@pytest.mark.parametrize("words", ["I could not follow “about”.", "我没能理解“about”。"])
def test_a_question_that_the_simulator_declines_is_not_called_wrong(words):
    said = replying(words)
    assert not said and said.text.startswith("○") and words in said.text
    assert "128,128,128" in said._repr_html_()


def test_a_question_must_bring_one_city_and_one_day():
    today = partial(call, "get_weather", day="today")
    assert "looked nothing up. It said: Hello!" in replying("Hello!").text
    assert "looked up ['Chongqing']" in replying(today(city="Chongqing")).text
    assert "looked up ['Chengdu Zoo']" in replying(today(city="Chengdu Zoo")).text
    both = [today(city="成都"), call("get_weather", city="Chengdu")]
    assert "looked up ['today', 'tomorrow']" in replying(both).text


def test_an_umbrella_is_not_judged_by_a_tool_with_no_chance_of_rain():
    code = (
        "get_weather = lambda city: {'wet': True}\nneeds_umbrella = lambda c: get_weather(c)['wet']"
    )
    assert verdict("needs_umbrella", code).text.startswith("○ This get_weather")


def test_the_language_follows_the_setting_unless_it_is_given():
    def to_miles(km):
        kimi_nb.settings.colour = "red"

    assert "没有 colour 这个设置" in check_zh("to_miles", to_miles).text
    assert "There is no setting" in check("to_miles", to_miles).text
    kimi_nb.settings.language = "zh"
    assert "抛出了 KimiError: 没有 colour" in check("to_miles", to_miles).text
    assert "raised KimiError: There is no" in check("to_miles", to_miles, language="en").text
    with pytest.raises(kimi_nb.KimiError, match="没有 to_mile 这个练习"):
        check("to_mile", to_miles)


def test_a_teacher_can_add_a_check(own_exercises):
    @exercise
    def to_kelvin(answer):
        expect(answer(0) != -273.15, "Add it.", "应该加。")
        if answer(10) != 283.15:
            raise Mistake("10 °C is 283.15 K.")

    def starter(celsius):
        return ...

    assert check("to_kelvin", lambda c: c + 273.15)
    assert repr(check("to_kelvin", lambda c: c - 273.15)) == "✗ Add it."
    assert repr(check_zh("to_kelvin", lambda c: c - 273.15)) == "✗ 应该加。"
    assert repr(check_zh("to_kelvin", lambda c: c)) == "✗ 10 °C is 283.15 K."
    assert repr(check("to_kelvin", starter)).startswith("○")
    raised = repr(check("to_kelvin", lambda c: c / 0))
    assert "Trying your answer raised ZeroDivisionError" in raised and raised.count(", line") == 1
