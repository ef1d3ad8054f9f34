"""`--run`, `--var EXPRESSION` and `%kimi compact` in a real kernel."""

import pytest
from support.kernel import Kernel, wait_until
from support.service import calls, says


def runs(*codes):
    return calls(*[("run_python", {"code": code}) for code in codes])


@pytest.fixture
def kernel(service, tmp_path):
    with Kernel(cwd=tmp_path) as running:
        running.load_extension(warm=False)
        yield running


def test_code_runs_as_a_cell_would_and_nothing_of_it_reaches_the_cell(kernel, service):
    kernel.ok("rain = [3, 5]\n%config InlineBackend.figure_formats = ['svg']")
    cases = {
        "output = 'shell'\n!echo {output}\n%precision 2\nsum(rain)": "shell\n\nLast value:\n8",
        "display('shown', rain)": "'shown'\n[3, 5]",
        "import asyncio\nwaited = await asyncio.sleep(0, 1)": "The code ran, and showed nothing.",
        "\n\nrain[2]": "Error: IndexError: list index out of range\n  At line 3: rain[2]",
        "exit()": "Error: the code stopped at exit().",
        "quit(keep_kernel=False)": "Error: the code stopped at exit().",
        "input('Name?')": "Error: the code asked for input",
        "%%kimi\nHello": "KimiError: %%kimi and %kimi do not work",
        "%kimi offline": "KimiError: %%kimi and %kimi do not work",
        "  indented = 1\n  print(indented)": "1",
        "import os\nos.system('echo from-sh');": "[From subprocesses or compiled code:]\nfrom-sh",
        "if not os.fork(): print('from-child'); os._exit(0)\nos.wait();": "from-child",
        "import pandas\ndisplay(pandas.DataFrame({'密码': ['Hunter22']}))": "0,[secret removed]",
        "(styled := pandas.DataFrame({'密码': ['Hunter22']}).style)": "0,[secret removed]",
        "display(styled)": "0,[secret removed]",
        "%no_such_magic": "UsageError",
        "%%writefile bad.py\n1 / 0": "Writing bad.py",
        "%run bad.py": "At line 1 of bad.py: 1 / 0",
        "import ipywidgets\nwith ipywidgets.Output(): print('in a widget')": "in a widget",
    }
    plots = "import matplotlib.pyplot as plt\nplt.plot(rain)\nplt.show()\nplt.bar([1], [2]);"
    service.will(runs(*cases, plots), says("Done."))
    ran = kernel.finish(kernel.start("%%kimi --run --yes\nGo.", "a", stdin=True))
    assert ran.reply["status"] == "ok" and not ran.reply.get("payload")
    *results, (text, *images) = service.results()
    assert [
        want for want, got in zip(cases.values(), results, strict=True) if want not in got
    ] == []
    assert text["text"] == "[Image 1]\n[Image 2]" and len(images) == 2
    assert not ran.of_type("stream", "error") and ran.html.count("<img") == 2
    assert not any("image/svg+xml" in output["data"] for output in ran.outputs)
    names = ["kimi_nb: module kimi_nb", "rain: list of 2 items"]
    assert service.prompts()[0][0]["text"].split("\n")[2:-1] == names
    after = kernel.ok("print(waited)\nplt.plot(rain);")
    worked = kernel.ok("print(kimi_nb.current().turns[0].code)").text
    assert "Overwriting bad.py" in kernel.ok(worked).text
    assert "1\n" in after.text and "image/svg+xml" in after.outputs[0]["data"]


@pytest.mark.parametrize(
    "wait",
    [
        "open('started', 'w')\nwhile True: pass",
        "!touch started; sleep 60",
        "import os; os.system('touch started; sleep 60')",
    ],
)
def test_an_interrupt_stops_the_code_and_the_turn_goes_on(kernel, service, tmp_path, wait):
    service.will(runs(f"print('half')\n{wait}\nprint('after')"), says("Stopped."))
    request = kernel.start("%%kimi --run --yes --out said\nGo.", "a")
    wait_until((tmp_path / "started").exists)
    kernel.manager.interrupt_kernel()
    assert "%kimi continue" in kernel.finish(request).error and len(service.requests) == 1
    kernel.ok("%kimi continue", "b")
    assert service.results()[0].startswith("half\n") and "after" not in service.results()[0]
    assert "Interrupted: the user stopped the code" in service.results()[0]
    assert kernel.ok("print(said)").text == "Stopped.\n"


def test_the_panel_runs_the_code_in_its_box(kernel, service):
    service.will(runs("a = 'model'"), runs("b = 1"), says())
    shown = kernel.run("%%kimi --run\nGo.", "a")
    assert shown.reply["status"] == "error"
    again = kernel.press(shown, "resume", ("run", "a = '用户'\n"))
    assert kernel.ok("print(a, 'b' in dir())").text == "用户 False\n"
    kernel.press(again, "deny")
    assert "The user changed" in service.results()[0] and "denied" in service.results()[1]
    assert "--run, or leave out --yes" in kernel.run("%%kimi --yes\nGo.").error


def test_var_takes_an_expression(kernel, service):
    kernel.ok("rain = {'北京': [1, 3], 'a b': [5]}\nn = 2")
    cases = {
        "rain['北京']": "[1, 3]",
        '''"rain['a b'][0] * n"''': "10",
        '''"[n * x for x in rain['北京']]"''': "[2, 6]",
        """rain["北京"][-1]""": "3",
        "len(rain)": "2",
    }
    kernel.ok("%%kimi " + " ".join(f"--var {each}" for each in cases) + "\nWhy?")
    sent = [part["text"].split("\n")[2].partition(": ")[2] for part in service.prompts()[0][:-1]]
    assert sent == list(cases.values())
    for expression, said in {
        "rian[0]": "There is no variable rian. Did you mean rain?",
        "rain['x']": "rain['x'] raised KeyError: 'x'",
        "rain[": "is not a Python expression",
        "n * 100 What is it?": "put quotes round",
        "rain.nope": "has no attribute 'nope'",
        "print(n)": "gives None",
        "id": "There is no variable id",
        "n --file ~$lock.xlsx": "~$lock.xlsx does not exist",
        "n=3": "is not a Python expression",
    }.items():
        assert said in kernel.run(f"%%kimi --var {expression}\nWhy?").error
    assert len(service.requests) == 1


def test_compact_divides_the_page_and_each_run_summarises_what_is_above(kernel, service):
    for cell in "abc":
        kernel.ok(f"%%kimi\nQuestion {cell} " + "word " * 200, cell)
    for summary in ("First **summary**.", "Second summary."):
        service.will(says(summary))
        card = kernel.ok("%kimi compact", "d")
        assert "Replaced 1 turn with this summary, and kept 2 whole. That saves about" in card.text
        assert summary in card.text and "Earlier summary" not in service.prompts()[0]
    kernel.ok("%%kimi\nBelow", "e")
    assert service.prompts()[0].endswith("Second summary.") and len(service.prompts()) == 4
    kernel.ok("%%kimi\nAbove", "c")
    assert [prompt[:10] for prompt in service.prompts()] == ["Question a", "Question b", "Above"]
    usage = kernel.ok("%kimi usage").text
    assert "1 (summary)" in usage and "2 (compacted)" in usage
    assert "Write it as: %kimi compact [KEEP]" in kernel.run("%kimi compact all").error
