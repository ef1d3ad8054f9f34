"""A front end that gives cell ids but no page, as VS Code and Colab do."""

import json

import pytest
from support.kernel import Kernel
from support.service import calls, refuses, says

PAY = """import kimi_nb
ran = []
@kimi_nb.tool(confirm=True)
def pay(amount: int): ran.append(amount); return "paid"
"""


@pytest.fixture
def kernel(service, tmp_path):
    with Kernel(cwd=tmp_path) as running:
        running.ok("%load_ext kimi_nb\n" + PAY, "top")
        yield running


def ask(kernel, *pairs):
    return [kernel.ok(f"%%kimi\n{prompt}", cell) for prompt, cell in pairs]


def test_a_rerun_and_its_undo_leave_the_later_turns(kernel, service):
    *_, again = ask(kernel, "aa", "bb", "cc", "Bb")
    assert "1 earlier turn sent" in again.html
    undone = kernel.ok("%kimi undo", "u")
    assert "re-run of turn 2" in undone.text and "Answer 2." in undone.updated
    ask(kernel, "dd")
    assert service.prompts() == list("abcd")
    assert "Undone" in kernel.ok("%kimi undo", "u").updated
    assert "order of their first run" in kernel.ok("%kimi", "s").text
    assert "– page     Not seen" in kernel.ok("%kimi offline\n%kimi check", "s").text
    assert "added at the end" in kernel.ok("%kimi").text


def test_a_rerun_that_gets_no_reply_shows_the_old_card_under_the_error(kernel, service):
    ask(kernel, "aa", "bb")
    service.will(*[refuses(400, "content_filter", "No")] * 3)
    caught = "try: kimi_nb.ask('A')\nexcept kimi_nb.KimiError: pass"
    for code in ["%%kimi\nA", "%%kimi --oops\nA", "1 +", caught, "%%capture\nkimi_nb.ask('A')"]:
        ran = kernel.run(code, "a")
        kinds = [message["msg_type"] for message in ran.messages]
        assert "Answer 1." in ran.html and "error" not in kinds[kinds.index("display_data") :]
    ask(kernel, "cc")
    assert service.prompts() == list("abc")
    kernel.ok("'no question now'", "a")
    ask(kernel, "cc")
    assert service.prompts() == list("bc")


def test_a_reset_divides_and_leaves_the_cells_above(kernel, service):
    ask(kernel, "aa", "bb")
    kernel.ok("%kimi reset", "r")
    ask(kernel, "cc", "Bb")
    assert service.prompts() == list("aB")
    ask(kernel, "dd")
    assert service.prompts() == list("cd")
    assert "0 turns to a.json (not counting 4 below" in kernel.ok("%kimi save a.json", "top").text


def test_load_at_the_top_and_save_at_the_bottom_does_not_double(service, tmp_path):
    def run_all(kernel, first="a"):
        kernel.ok("%load_ext kimi_nb", "top")
        kernel.run("%kimi load trip.json", "load")
        ask(kernel, (first, "a"), "bb")
        assert [len(request.messages) for request in service.requests[-2:]] == [3, 5]
        assert "Wrote 3 turns" in kernel.ok("%kimi save trip.json", "save").text

    messages = [{"role": "user", "content": "Old"}, {"role": "assistant", "content": "Ok"}]
    with Kernel(cwd=tmp_path) as kernel:
        (tmp_path / "old.json").write_text(json.dumps(messages))
        kernel.ok("%load_ext kimi_nb\n%kimi load old.json\n%kimi save trip.json", "once")
        for first in ("a", "edited", "a"):
            run_all(kernel, first)
    with Kernel(cwd=tmp_path) as kernel:
        run_all(kernel)
    assert len(list(tmp_path.glob("trip*"))) == 3  # The run before, and the edited question.


def test_a_saved_notebook_gives_its_turns_back_to_their_cells(kernel, service, tmp_path):
    service.will(says(), says(), says(), refuses(400, "content_filter", "No"))
    cells = [{"outputs": ran.outputs} for ran in ask(kernel, "aa", "bb", "cc")]
    kernel.run("%%kimi\nd", "d")
    (tmp_path / "my.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    with Kernel(cwd=tmp_path) as fresh:
        assert "3 turns" in fresh.ok(f"%load_ext kimi_nb\n{PAY}\n%kimi load my.ipynb", "l").text
        ask(fresh, "dd")
        assert service.last.raw == service.requests[-2].raw
        ask(fresh, "bb", "Bb")
        assert service.prompts() == list("aB")
        ask(fresh, "ee")
        assert service.prompts() == list("aBcde")
        fresh.ok("%kimi undo\n%kimi undo\n%kimi undo", "u")
        ask(fresh, "ff")
        assert service.prompts() == list("abcdf") and "Fine." in str(service.last.messages[3])


def test_a_loaded_system_prompt_is_named_when_it_starts_and_stops(kernel, service):
    kernel.ok("%config KimiMagics.system = 'Saved.'\nkimi_nb.ask('a')\n%kimi save a.json")
    loaded = kernel.ok("%config KimiMagics.system = ''\n%kimi load a.json")
    assert "Its system prompt is sent" in loaded.text and "Saved." in loaded.html
    assert "system prompt" not in kernel.ok("%%kimi\nb").text
    assert service.last.messages[0]["content"] == "Saved."
    kernel.ok("%config KimiMagics.system = 'Mine.'")
    assert "takes the place of the loaded one" in kernel.ok("%%kimi\nc").text
    assert "system prompt" not in kernel.ok("%%kimi\nd").text


def test_the_stepper_shows_what_was_sent(kernel, service):
    service.will(calls(("pay", {"amount": 1})))
    kernel.ok("%config KimiMagics.system = 'Then.'")
    kernel.run("%%kimi\nPay", "a")
    assert "not run" in ask(kernel, "bb")[0].updated
    kernel.ok("%config KimiMagics.system = 'Now.'")
    first = kernel.ok("%kimi steps 1", "s")
    painted = str(first.of_type("comm_msg"))
    assert "Then." in painted and "Now." not in painted and "Result · not run" in first.text
    again = kernel.ok("%kimi steps", "s")
    assert len(again.of_type("comm_close")) == len(first.of_type("comm_open"))


@pytest.mark.parametrize("go_on", ["%kimi continue", "%kimi step", "kimi_nb.current().resume()"])
def test_every_way_on_follows_the_panel(kernel, service, go_on):
    service.will(calls(*[("pay", {"amount": 500})] * 3))
    paused = kernel.run("%%kimi\nPay", "a")
    others = [("deny", "Own reason."), ("answer", "In cash.")]
    misfits = ['{"amount": "five"}', '{"amount": 5, "x": 1}', '{"amount": 5, "amount": 500}']
    for bad in ['{"amount": 5', "[5]", "", *misfits]:
        refused = kernel.press(paused, "resume", ("run", bad), *others)
        assert "The edit to pay" in str(refused.of_type("comm_msg"))
        assert "Nothing ran" in kernel.run(go_on).error
    kernel.press(paused, None, ("run", '{"amount": 5}'), *others, reason="Shared reason.")
    ran = kernel.ok(go_on)
    edited, denied, typed = service.results()
    assert kernel.ok("ran").text == "[5]" and '{"amount": 5}' in edited and "In cash." in typed
    assert denied.endswith("Own reason.\nShared reason.")
    assert "pay(amount=5)" in ran.updated and "isOver" in str(ran.of_type("comm_msg"))


def test_the_calls_of_an_undone_turn_are_not_shown_as_waiting(kernel, service):
    service.will(calls(("pay", {"amount": 500})))
    assert "waiting" in kernel.run("%%kimi\nPay", "a").html
    undone = kernel.ok("%kimi undo", "b").updated
    assert "not run" in undone and "waiting" not in undone


def test_a_denial_by_command_keeps_every_reason(kernel, service):
    service.will(calls(*[("pay", {"amount": 500})] * 2))
    paused = kernel.run("%%kimi\nPay", "a")
    kernel.press(paused, None, ("deny", "One."), ("run", "{"), reason="Two.")
    kernel.ok("%kimi deny Three.")
    assert [text.split("run. ")[1] for text in service.results()] == [
        "One.\nTwo.\nThree.",
        "Two.\nThree.",
    ]


def test_a_pause_in_the_middle_goes_on_from_the_bottom(kernel, service):
    ask(kernel, "aa", "bb", "cc")
    service.will(calls(("pay", {"amount": 1})))
    kernel.run("%%kimi\nB", "b")
    assert "Run it below" in kernel.run("%kimi continue", "a").error
    kernel.ok("%kimi continue", "end")
    assert service.prompts() == list("aB")
    ask(kernel, "dd")
    assert service.prompts() == list("aBcd") and service.results() == ["paid"]


def test_only_a_turn_of_this_cell_carries_a_record_when_python_shows_it(service):
    def has_record(code, cell):
        [output] = kernel.ok(code, cell).outputs
        return "kimi_nb" in output["metadata"]

    with Kernel() as kernel:  # With no %load_ext.
        assert has_record("import kimi_nb\nkimi_nb.ask('a')", "a")
        assert has_record("kimi_nb.ask('A')", "a") and service.prompts() == ["A"]
        assert not has_record("kimi_nb.current().turns[0]", "b")
        assert not has_record("kimi_nb.Conversation().ask('other')", "c")


def test_the_same_code_gets_one_cell(kernel, service):
    service.will(*(says(f"```python\n{code}\n```") for code in "xxy"))
    added = [len(kernel.ok("%%kimi --code\nGo", "a").reply["payload"]) for _ in range(3)]
    assert added == [1, 0, 1]
    assert "--cells N" in kernel.run("%%kimi --above\nGo", "b").error


@pytest.mark.parametrize("go_on", ["%kimi continue", "kimi_nb.current().resume()"])
def test_a_command_queued_behind_a_click_approves_no_unseen_round(kernel, service, go_on):
    service.will(calls(("pay", {"amount": 1})), calls(("pay", {"amount": 5000})))
    kernel.press(kernel.run("%%kimi\nPay", "a"), "resume")
    assert kernel.run(go_on, "b").reply["ename"] == "Paused"
    assert kernel.ok("ran").text == "[1]"


def test_a_click_behind_a_command_is_told_that_it_came_too_late(kernel, service):
    service.will(calls(("pay", {"amount": 1})), calls(("pay", {"amount": 2})))
    paused = kernel.run("%%kimi\nPay", "a")
    kernel.draw(paused)
    kernel.run("%kimi continue", "b")
    assert "too late" in kernel.press(paused, "resume").text and kernel.ok("ran").text == "[1]"


def test_an_error_after_a_click_shows_on_the_card_until_the_turn_goes_on(kernel, service):
    service.will(calls(("pay", {"amount": 1})), refuses(400, "content_filter", "Boom"))
    clicked = kernel.press(kernel.run("%%kimi\nPay", "a"), "resume")
    assert "Boom" in clicked.updated and not clicked.text
    ran = kernel.ok("%kimi continue", "b")
    assert "Answer" in ran.updated and "Boom" not in ran.updated + ran.html


def test_a_file_keeps_the_panels_choices_and_no_copy_denies_what_ran(kernel, service):
    service.will(calls(("pay", {"amount": 1}), ("pay", {"amount": 2})))
    paused = kernel.run("%%kimi\nPay", "a")
    kernel.press(paused, None, ("run", '{"amount": 1}'), ("deny", "No."))
    kernel.run("%kimi save a.json\n%kimi load a.json", "b")
    assert kernel.ok("%kimi continue\nran", "c").text.endswith("[1]")
    kernel.press(paused, "deny")
    assert "another copy" in service.results()[0] and "denied" in service.results()[1]


def test_the_panel_shows_escaped_chinese_as_itself_and_runs_it_unedited(kernel, service):
    kernel.ok("kimi_nb.tool(lambda note: note, name='say', confirm=True);")
    service.will(calls(("say", {"note": '雨😀 \\u4e2d "\u200b'})))
    paused = kernel.run("%%kimi\nSay", "a")
    [panel] = [
        c["data"]["state"] for c in paused.of_type("comm_open") if "content" in c["data"]["state"]
    ]
    assert panel["content"]["rows"][0]["text"] == r'{"note": "雨😀 \\u4e2d \"\u200b"}'
    kernel.press(paused, "resume")
    assert service.results() == ['雨😀 \\u4e2d "\u200b']


def test_a_rerun_replaces_its_turn_under_the_command_that_continued_it(kernel, service):
    service.will(calls(("pay", {"amount": 1})))
    kernel.run("%%kimi\na", "a")
    kernel.ok("%kimi continue", "go")
    again, _ = ask(kernel, "Aa", "zz")
    assert "Replaced" in again.updated and service.prompts() == list("Az")
    kernel.ok("%kimi undo\n%kimi undo", "u")
    kernel.ok("'The command is gone'", "go")
    ask(kernel, "yy")
    assert service.prompts() == list("ay")
