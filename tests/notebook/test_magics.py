import json
import os
import re
import subprocess
import sys

import pytest
from support.kernel import Kernel
from support.service import KEY, OPENING, Reply, calls, chunk, ending, says

from kimi_nb import KimiError
from kimi_nb.notebook import commands, flags

GUARDED = "ran = []\n@kimi_nb.tool(confirm=True)\ndef pay(to: str): ran.append(to); return 'paid'"


def test_bad_input_gets_one_line_with_the_fix_and_sends_nothing(kernel, service):
    cases = {
        "%%kimi --efort low\nHi": "Did you mean --effort?",
        "%%kimi —model x\nHi": "Did you mean --model?",
        "%%kimi --effort medium\nHi": "low, high or max",
        "%%kimi --effort\nHi": "--effort low|high|max",
        '%%kimi --file "my data.csv\nHi': "not closed",
        "%%kimi --file “a.csv”\nHi": "curly quote",
        "%%kimi --file nothing.csv\nHi": "nothing.csv does not exist",
        "%%kimi --var frame\nHi": "no variable frame",
        "%%kimi --cells many\nHi": "whole number",
        "%%kimi --out 2x\nHi": "variable name",
        "%%kimi --schema kimi_nb\nHi": "pydantic.BaseModel",
        "%%kimi --error\nHi": "No cell has raised",
        "%%kimi --tool-choice required\nHi": "@kimi_nb.tool",
        "%%kimi --tool-choice nnoe\nHi": "Did you mean none?",
        "%%kimi": "prompt is empty",
        "%kimi ofline": "Did you mean offline?",
        "%kimi will it rain?": "%%kimi asks",
        "%kimi save": "%kimi save PATH",
        "%kimi history --jsn": "%kimi history [--json]",
        "%kimi steps 3": "no turn 3",
        "%kimi continue": "No turn is waiting",
        "%kimi login sk-abcdefghijklmnop": "Delete the key from this cell",
        "%kimi login": "MOONSHOT_API_KEY",
        "%kimi sk-abcdefghijklmnop": "no command [id removed]",
    }
    for code, fix in cases.items():
        assert fix in kernel.run(code).error, code
    assert not service.requests


@pytest.mark.parametrize(
    ("line", "path"),
    [
        (r"--file C:\new\数据.csv", r"C:\new\数据.csv"),
        ('--file "my data #1.csv" # note', "my data #1.csv"),
        ("--file='a b.txt'", "a b.txt"),
        ("--file Lin's#2.txt", "Lin's#2.txt"),
    ],
)
def test_paths_survive_parsing(line, path):
    assert flags.parse(line) == ([(flags.FLAGS["--file"], path)], "")


def test_commands_take_comments_and_free_text():
    for line, argument in {
        "offline   # or log in": "",
        "deny I don't want #1": "I don't want #1",
        "save my  chat.json": "my  chat.json",
    }.items():
        assert commands.parse(line) == (commands.COMMANDS[line.split()[0]].run, argument)
    with pytest.raises(KimiError, match="twice"):
        flags.parse("--out a --out b")


def test_login_keeps_the_key_out_of_outputs_and_the_environment(kernel, service):
    typed = "sk-typed9876543210zyxwvuts"
    request = kernel.start("%kimi offline\n%kimi login", stdin=True)
    assert kernel.client.get_stdin_msg(timeout=30)["content"]["password"]
    kernel.client.input(f" {typed}\n")
    outputs = [kernel.finish(request), kernel.ok("%%kimi\nHi"), kernel.ok("%kimi")]
    assert service.last.headers["authorization"] == f"Bearer {typed}"
    assert re.search(r"key +%kimi login", outputs[-1].text)
    assert typed not in str([*outputs, kernel.ok("%env")])


def test_the_key_never_shows_even_if_it_is_in_the_conversation(kernel, service, tmp_path):
    halves = [chunk(content=f"Yours is {KEY[:20]}"), 0.3, chunk(content=f"{KEY[20:]}.")]
    service.will(Reply([OPENING, *halves, ending()]))
    kernel.ok("%kimi record tape")
    cells = [f"%%kimi\nIs {KEY} mine?", "%kimi history", "%kimi history --json", "%kimi steps"]
    cells += ["%kimi save a.json", "%kimi export a.html", "%kimi export a.md"]
    shown = [
        m for code in cells for m in kernel.ok(code).messages if m["msg_type"] != "execute_input"
    ]
    assert "Yours is [API key removed]" in str(shown)
    assert KEY[:20] not in str(shown)
    files = [file.read_text() for file in tmp_path.iterdir()]
    assert len(files) == 4 and KEY not in str(files)


def test_nothing_is_written_unasked(kernel, tmp_path):
    kernel.ok("%%kimi\nHi")
    assert not list(tmp_path.iterdir())


def test_going_live_sets_simulated_turns_aside(kernel, service):
    kernel.ok("%kimi offline")
    assert "simulated" in kernel.ok("%%kimi\nHello").html
    assert "simulated" in kernel.ok("%kimi steps").html
    assert not service.requests
    live = kernel.ok("%kimi live")
    assert "Set aside 1 simulated turn" in live.text and "not sent while live" in live.updated
    assert "simulated" not in kernel.ok("%%kimi\nReal").html
    assert service.prompts() == ["Real"]
    offline = kernel.ok("%kimi offline\n%kimi save a.json")
    assert "Wrote 2 turns" in offline.text and "not sent" not in offline.updated != ""
    assert (
        "builds on simulated"
        in kernel.ok("%kimi live\n%kimi load a.json\n%kimi live\nkimi_nb.ask('Again')").html
    )


def test_approval_fails_the_cell_and_continue_approves_only_the_round_shown(kernel, service):
    service.will(calls(("pay", {"to": "Lin"})), calls(("pay", {"to": "Eve"})), says("Done."))
    kernel.ok(GUARDED + "\nresult = 'stale'")
    assert "approval of pay" in kernel.run("%%kimi --out result\nPay").error
    second = kernel.run("%kimi continue")
    assert "approval of pay" in second.error and "Eve" in second.html
    assert kernel.ok("ran, result").text == "(['Lin'], 'stale')"
    kernel.ok("%kimi deny who is Eve?")
    assert service.results()[-1].endswith("did not run. who is Eve?")
    assert kernel.ok("ran, result").text == "(['Lin'], 'Done.')"


def test_loading_a_paused_turn_shows_its_calls_and_fails_the_cell(kernel, service):
    service.will(calls(("pay", {"to": "Lin"})))
    kernel.ok(GUARDED)
    kernel.run("%%kimi --out x\nPay")
    loaded = kernel.run("%kimi save a.json\n%kimi load a.json")
    assert "waits for your word" in loaded.error and 'pay(to="Lin")' in loaded.html
    assert "holds no --out" in loaded.text
    unseen = kernel.run("kimi_nb.current().load('a.json')\n%kimi continue")
    assert "approval of pay" in unseen.error and kernel.ok("ran").text == "[]"
    assert kernel.ok("%kimi continue\nran").text.endswith("['Lin']")


def test_only_a_plain_step_ends_normally(kernel, service):
    kernel.ok("@kimi_nb.tool\ndef look(): print('looking'); return 'seen'")
    service.will(calls(("look", "")), calls(("look", "")), calls(("look", "")))
    assert "waiting" in kernel.ok("%%kimi --step\nLook").html
    assert kernel.ok("%kimi step").text.count("looking") == 1
    assert "x is set when" in kernel.run("%%kimi --step --out x\nAgain").error
    assert service.results() == ["seen", "Not run: the user moved on without running this call."]


def test_what_tools_print_lands_in_their_cell(kernel, service):
    kernel.ok(
        "@kimi_nb.tool(parallel=True)\ndef a(): print('from a thread')\n"
        "@kimi_nb.tool\nasync def b(): print('from a task')\n"
        "@kimi_nb.tool\ndef c():\n    import matplotlib.pyplot as plt; plt.plot([1])"
    )
    for _ in range(2):
        service.will(calls(("a", ""), ("b", ""), ("c", "")))
        ran = kernel.ok("%%kimi\nGo")
        assert "from a thread" in ran.text and "from a task" in ran.text
        assert any("image/png" in output["data"] for output in ran.of_type("display_data"))


def test_results_go_to_a_variable_an_object_or_a_new_cell(kernel, service):
    kernel.ok("import pydantic\nclass Row(pydantic.BaseModel):\n    n: int")
    code = "Try:\n```python\nran = True\n```\n```text\noutput\n```"
    service.will(says('{"n": 3}'), says('{"n": "three"}'), says(code))
    kernel.ok("%%kimi --schema Row --out row\nOne")
    assert service.last.json["response_format"]["json_schema"]["schema"]["required"] == ["n"]
    assert "not a valid Row (n: " in kernel.run("%%kimi --schema Row --out row\nTwo").error
    [payload] = kernel.ok("%%kimi --code --out text\nThree").reply["payload"]
    assert (payload["text"], payload["replace"]) == ("ran = True", False)
    assert kernel.ok("row, text[:4], 'ran' in dir()").text == "(Row(n=3), 'Try:', False)"


def test_a_dry_run_shows_what_the_cell_would_send_and_changes_nothing(kernel, service):
    for cell in "ab":
        kernel.ok(f"%%kimi\nfirst {cell}", cell)
    ran = kernel.ok("%%kimi --dry-run --effort low --out x\nsecond b", "b")
    request, earlier, card = (output["data"]["text/plain"] for output in ran.outputs)
    assert earlier == "Kept from an earlier run: first b" and "Answer 2." in card
    summary, shown = request.split("\n", 1)
    assert re.search(r"3 messages, about \d+ input tokens.*\$", summary) and "second b" in ran.html
    assert len(service.requests) == 2 and kernel.ok("'x' in dir()").text == "False"
    kernel.ok("%%kimi --effort low\nsecond b", "b")
    assert json.loads(shown) == service.last.json


def test_a_magics_error_names_magics_and_pythons_does_not(kernel, service):
    kernel.ok("%env MOONSHOT_API_KEY=")
    assert "run %kimi login, or run %kimi offline" in kernel.run("%%kimi\nHi").error
    assert re.match(r"ApiKeyError: .*run login\(\)", kernel.run("kimi_nb.ask('Hi')").error)
    assert "live().txt does not exist" in kernel.run("%%kimi --file live().txt\nHi").error


def test_a_flag_and_a_command_are_each_added_in_one_place(kernel, service):
    kernel.ok(
        "from kimi_nb.notebook import choices, commands, flags\n"
        "@flags.flag('--tier NAME', 'Pick a tier', choices.among('pro'))\n"
        "def _(order, name): order.options['model'] = name\n"
        "@commands.command('wave [WHO]', 'Say hello')\n"
        "def _(runner, who): print('Hello', who)"
    )
    kernel.ok("%%kimi --tier pro\nHi")
    assert service.last.json["model"] == "pro" and kernel.ok("%kimi wave Ann").text == "Hello Ann\n"
    assert re.search("(?s)Pick a tier.*Say hello", kernel.ok("%kimi help").text)
    assert "pro" in kernel.complete("%%kimi --tier p")["matches"]
    assert "wave" in kernel.complete("%kimi wa")["matches"]


def test_usage_counts_replaced_turns_at_overridable_prices(kernel):
    footer = "1,000 in (800 cached, 80%) · 100 out (60 reasoning) · 0.1% of context · ≈ $0.0016"
    assert footer in kernel.ok("%%kimi\na", "a").text
    assert "$" not in kernel.ok("%%kimi --model other\na", "a").text
    assert re.search(
        r"all 2 +2,000 +1,600 +80% +200 +120 +\$0.0016 \+ \?", kernel.ok("%kimi usage").text
    )
    kernel.ok("%config KimiMagics.prices = {'other': {'input': 0, 'cached': 0, 'output': 100}}")
    usage = kernel.ok("%kimi usage").text
    assert "$0.0116" in usage and "1 (not kept)" in usage


def test_history_and_tools_show_what_is_sent(kernel, service):
    kernel.ok(GUARDED)
    kernel.ok("%%kimi\n你好\u2066")
    history = json.loads(kernel.ok("%kimi history --json").text)
    assert re.search(r"pay · ≈ \d+ tokens · confirm", kernel.ok("%kimi tools").text)
    kernel.ok("%kimi tools --remove pay")
    kernel.ok("%%kimi\nNext")
    assert history == service.last.messages[:-1] and "tools" not in service.last.json


def test_widgets_do_not_pile_up(kernel, service):
    kernel.ok(GUARDED)
    messages = []
    for _ in range(3):
        service.will(
            calls(("pay", {"to": "Lin"})),
            Reply([OPENING, chunk(content="x " * 2000), 0.2, ending()]),
        )
        messages += kernel.run("%%kimi\nPay").messages + kernel.ok("%kimi continue").messages
    opened, closed = (
        {m["content"]["comm_id"] for m in messages if m["msg_type"] == kind}
        for kind in ("comm_open", "comm_close")
    )
    assert opened and opened == closed


@pytest.mark.parametrize("text", ["word ", "line of code\n", "A *paragraph*.\n\n"])
def test_output_is_linear_in_a_paced_reply(kernel, service, text):
    def output_bytes(repeats):
        pieces = [chunk(content=text * (3000 // len(text))), 0.11] * repeats
        service.will(
            Reply([OPENING, chunk(content="```py\n" * ("code" in text)), *pieces, ending()])
        )
        return len(str([m["content"] for m in kernel.ok("%%kimi\nGo").messages]))

    assert output_bytes(16) < 6 * output_bytes(4)


def test_a_config_file_sets_the_model(service, tmp_path):
    profile = tmp_path / "profile_default"
    profile.mkdir()
    (profile / "ipython_config.py").write_text("c.KimiMagics.model = 'from-file'")
    with Kernel(env=os.environ | {"IPYTHONDIR": str(tmp_path)}) as kernel:
        kernel.ok("%load_ext kimi_nb\nimport sys, kimi_nb\nassert 'openai' not in sys.modules")
        kernel.ok("kimi_nb.ask('Hi')")
    assert service.last.json["model"] == "from-file"


def test_a_terminal_gets_plain_text(service):
    service.will(calls(("look", "")), says("It is \x1b[31mred.", "Let me see."))
    program = (
        "%load_ext kimi_nb\nimport kimi_nb\nkimi_nb.tool(lambda: 'a rose', name='look')\n"
        "get_ipython().run_cell_magic('kimi', '', 'Colour?')"
    )
    done = subprocess.run(
        [sys.executable, "-m", "IPython", "-c", program], capture_output=True, text=True
    )
    assert (
        "→ look() [done]\n  a rose\nReasoning: Let me see.\n\nIt is �[31mred.\n[kimi-k3.1-pro"
        in done.stdout
    )


def test_a_script_needs_no_ipython(service):
    program = "import sys, kimi_nb; print(kimi_nb.ask('Hi').answer, 'IPython' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "Answer 1. False\n"
