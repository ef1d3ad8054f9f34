import importlib.util
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

import kimi_nb
from kimi_nb.course import check
from kimi_nb.course.checking import exercises

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
spec = importlib.util.spec_from_file_location("build", NOTEBOOKS / "source" / "build.py")
build = importlib.util.module_from_spec(spec)
spec.loader.exec_module(build)

lessons = pytest.mark.parametrize("source", build.SOURCES, ids=lambda source: source.stem)
languages = pytest.mark.parametrize("language", build.LANGUAGES)

WHOLE = "messages.append(reply.to_dict())"
ONLY_CONTENT = 'messages.append({"role": "assistant", "content": reply.content})'
NO_REASONING = 'messages.append(reply.model_dump(exclude={"reasoning_content"}))'
# For each exercise: a piece of the solution, what a student might write instead, and the hint.
MISTAKES = {
    "question_about": [
        ("{city}", "Beijing", "f-string"),
        (" today", "", "mean today"),
        ("Will it rain", "Any news", "no reason"),
    ],
    "needs_umbrella": [
        ("(city)[", '("Beijing")[', "same answer"),
        (" >= 50", "", "True or False"),
        ("return ", "", "no return"),
        ("(city)[", '(city, "today")[', "today's"),
        ("50", "80", "line is at 50"),
    ],
    "chat": [
        (WHOLE, ONLY_CONTENT, "reasoning_content was lost"),
        (WHOLE, "", "should gain"),
        ("send(messages)", "send(messages[-1:])", "whole list"),
        ("reply.content", "reply", "content"),
    ],
    "reasoning_share": [("/ usage.completion_tokens", "/ usage.total_tokens", "prompt too")],
    "air_tool": [
        ('"string"', '"str"', 'no "str"'),
        ('"required": ["city"],', "", "leave the city out"),
        ('"type": "object",', "", "needs"),
    ],
    "requested_cities": [
        (" or []", "", "is None"),
        ("json.loads(call.function.arguments)", "call.function.arguments", "JSON text"),
        ("in calls]", "in calls[:1]]", "each call"),
    ],
    "result_for": [
        ("call.id", '"get_weather_0"', "call.id"),
        ("json.dumps(result)", "result", "must be a string"),
        ("json.dumps", "str", "not str"),
        ('"role": "tool"', '"role": "user"', "role"),
    ],
    "run_limited": [
        (WHOLE, ONLY_CONTENT, "only content, so tool_calls was lost"),
        (WHOLE, NO_REASONING, "reasoning_content was lost"),
        (WHOLE, "", "before its results"),
        ("for _ in range(max_requests)", "while True", "you made 10"),
        (", tools=[weather_tool]", "", "Send tools"),
    ],
    "unanswered": [
        ('.get("tool_calls")', '["tool_calls"]', "Not every message"),
        ('waiting.remove(message["tool_call_id"])', "waiting = []", "only m2"),
    ],
    "mend_the_loop": [
        ("in reply.tool_calls", "in reply.tool_calls[:1]", "not only the first"),
        ("call.id", '"call_1"', "call.id"),
        ("return reply.content", "continue  # return", "never ends"),
    ],
    "best_place": [
        ('.get("population", 0)', '["population"]', "Villages"),
        (", default=None", "", "empty list"),
        ("max(", "min(", "largest"),
    ],
    "safe_weather": [
        ("HTTPError", "HTTPStatusError", "could not be reached"),
        ("HTTPError", "RequestError", "answered 503"),
    ],
    "answer_all": [
        ("message.tool_calls", "message.tool_calls[:1]", "not only the first"),
        ("(call.function", "(message.tool_calls[0].function", "another city"),
    ],
    "force": [
        ('"required"', '{"name": name}', "400"),
        ('"tools": only', '"tools": tools', "alone"),
        ('"required"', '"auto"', "Only"),
    ],
    "checked_call": [
        ("name not in ALLOWED", "False", "not in ALLOWED"),
        ("except ValidationError", "except KeyError", "broken JSON"),
        ("**checked.model_dump()", "checked.city", "all its arguments"),
    ],
    "redact": [
        (".lower()", "", "API_Key"),
        ("redact(value) if", "value if", "inner dict"),
        ("safe = {}", "safe = arguments", "real arguments"),
    ],
    "cost": [
        (" - hits", "", "twice"),
        (" if details else 0", "", "cache miss"),
        (" / 1_000_000", "", "per million"),
    ],
    "find_tools": [
        ("[:3]", "", "best three"),
        (" if scores[name]]", "]", "match no word"),
        ("text.lower()", "text", "Ignore case"),
        (", reverse=True", "", "most matches"),
    ],
    "to_miles": [
        ("@kimi_nb.tool", "", "cannot see"),
        ("km: float", "km", "km: float"),
        ("km / ", "km * ", "miles"),
        ('"""Convert kilometres to miles."""', "", "docstring"),
    ],
    "collect": [
        ("if chunk.choices", "if True", "no choices"),
        ('delta.content or ""', "delta.content", "None"),
        ('"content"] +=', '"content"] =', "joined"),
        ('getattr(delta, "reasoning_content", None)', "delta.reasoning_content", "Not every delta"),
    ],
}


@pytest.fixture
def shell():
    shell = InteractiveShell.instance()
    yield shell
    InteractiveShell.clear_instance()


def committed(source, language):
    return nbformat.read(build.target(source, language), 4)


@lessons
@languages
def test_a_lesson_is_built_from_its_source_and_committed_executed(source, language):
    def written(book):
        return [(cell.cell_type, cell.source, cell.metadata) for cell in book.cells]

    book = committed(source, language)
    assert written(book) == written(build.notebook(source, language))
    code = [cell for cell in book.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert not re.search("(?i)widget|nbval|⟦", nbformat.writes(book))
    assert sum("exercise" in cell.metadata.get("tags", []) for cell in code) >= 2


@lessons
def test_the_languages_do_not_drift(source):
    english, chinese = (committed(source, language).cells for language in build.LANGUAGES)
    assert [cell.cell_type for cell in english] == [cell.cell_type for cell in chinese]
    for ours, theirs in zip(english, chinese, strict=True):
        if ours.cell_type == "markdown":
            assert re.search("[\u4e00-\u9fff]", theirs.source)
            assert ours.source.count("#") == theirs.source.count("#")
        else:
            assert len(ours.outputs) == len(theirs.outputs)
            assert str(ours.outputs).count("→ ") == str(theirs.outputs).count("→ ")


@lessons
@languages
def test_starters_fail_solutions_pass_and_mistakes_get_their_hint(shell, source, language):
    def verdict(code):
        result = shell.run_cell(code, store_history=True)
        result.raise_error()
        return result.result

    cells = committed(source, language).cells
    for cell, following in pairwise(cells):
        tags = cell.metadata.get("tags", [])
        if "exercise" not in tags:
            if cell.cell_type == "code":
                assert shell.run_cell(cell.source).success != ("raises-exception" in tags)
            continue
        assert not verdict(cell.source).passed
        checking = cell.source.splitlines()[-1]
        solution = re.search(r"```python\n(.*)\n```", following.source, re.DOTALL)[1]
        assert repr(verdict(f"{solution}\n{checking}")).startswith("✓")
        hints = set()
        mistakes = [
            m for m in MISTAKES[checking.split('"')[1]] if language == "en" or m[0] in solution
        ]
        for right, wrong, hint in mistakes:
            said = repr(verdict(f"{solution.replace(right, wrong)}\n{checking}"))
            assert said.startswith("✗") and re.search(
                hint if language == "en" else "[\u4e00-\u9fff]", said
            ), wrong
            hints.add(said)
        assert len(hints) == len(mistakes)


def test_every_check_has_mistakes_to_catch():
    assert set(MISTAKES) == set(exercises)


def test_a_check_never_goes_live_and_leaves_the_mode_alone(service, default_kimi):
    assert "Return True" in repr(check("needs_umbrella", kimi_nb.weather.get_weather))
    assert check("question_about", lambda city: f"{city}今天天气")
    assert not service.requests and "live" in repr(default_kimi)


def test_a_check_takes_its_own_threads_offline_and_leaves_others_alone(service, capsys):
    client, chat, pool = kimi_nb.client(), kimi_nb.current(), ThreadPoolExecutor(2)
    began, bystander_done, found = threading.Event(), threading.Event(), []
    hello = {"model": "kimi-k3", "messages": [{"role": "user", "content": "Hello"}]}

    def bystander():
        began.wait(20)
        print(kimi_nb.Conversation().ask("Live?").answer)
        bystander_done.set()

    def source():
        print("Noise.")
        found.append(client.chat.completions.create(**hello).system_fingerprint)

    def answer(city):
        began.set()
        bystander_done.wait(20)
        pool.submit(source).result()
        thread = threading.Thread(target=source)
        thread.start()
        thread.join()
        kimi_nb.ask("Hello")
        chat.ask("Hello")
        kimi_nb.tool(source)
        return f"Will it rain in {city} today?"

    threading.Thread(target=bystander).start()
    start = threading.Thread.start
    assert check("question_about", answer)
    assert found == ["simulator"] * 4 and capsys.readouterr().out == "Answer 1.\n"
    assert not chat.turns and not chat.tools and threading.Thread.start is start
    assert pool.submit(kimi_nb.ask, "Live again?").result().answer == "Answer 2."
    pool.shutdown()


def test_checks_can_overlap():
    both = threading.Barrier(2, timeout=20)

    def answer(city):
        both.wait()
        return f"{city}今天天气"

    stdout = sys.stdout
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(check, ["question_about"] * 2, [answer] * 2))
    assert sys.stdout is stdout


@pytest.mark.parametrize(
    "change", [("No umbrella needed", "Stay dry"), ('city=\\"Shanghai', 'city=\\"Wuhan')]
)
def test_nbval_fails_when_an_answer_or_a_call_changes(change):
    original = build.target(build.SOURCES[0], "en").read_text("utf-8")
    Path("lesson.ipynb").write_text(original.replace(*change), "utf-8")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "lesson.ipynb"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "Cell outputs differ" in done.stdout and "And Shanghai?" in done.stdout
