import asyncio
import re

import pytest
from support.kernel import Kernel
from support.service import calls, refuses, says

import kimi_nb
from kimi_nb import Kimi, KimiError
from kimi_nb.api.turn import Turn
from kimi_nb.core.cells import Divider
from kimi_nb.core.text import language_of
from kimi_nb.notebook import cards
from kimi_nb.notebook.link import Link
from kimi_nb.storage.record import stored

PROSE = re.compile(r"(?<![%\w-])[A-Za-z]+ [a-z]+ [a-z]+\b")


@pytest.fixture
def chinese():
    kimi = Kimi()
    kimi.settings.language = "zh"
    return kimi


def failure(action):
    with pytest.raises(KimiError) as caught:
        action()
    return str(caught.value)


def test_a_kimi_has_its_own_language(chinese):
    no_key = "没有 API 密钥，所以没有发送任何内容。请设置"  # Found in the thread that sends.
    assert failure(lambda: chinese.ask("Hi")).startswith(no_key)
    assert failure(lambda: chinese.client().models.list()).startswith(no_key)
    assert failure(lambda: kimi_nb.ask("Hi")).startswith("There is no API key")
    assert repr(chinese.check()[0]).startswith(f"✗ 密钥     {no_key}")
    kimi_nb.settings.language = "zh"
    assert failure(lambda: kimi_nb.ask("Hi")).startswith(no_key)
    assert failure(lambda: Kimi().ask("Hi")).startswith("There is no API key")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda kimi: kimi.tool(3),
        lambda kimi: kimi.remove_tool("absent"),
        lambda kimi: kimi.replay("absent"),
        lambda kimi: kimi.record("absent/file"),
        lambda kimi: kimi.conversation(tools=[3]),
        lambda kimi: kimi.current().undo(),
        lambda kimi: kimi.current().resume(),
        lambda kimi: kimi.current().load("absent"),
        lambda kimi: kimi.current().save("absent/file"),
        lambda kimi: kimi.current().export("file.txt"),
        lambda kimi: kimi.current().dry_run(""),
        lambda kimi: setattr(kimi.settings, "modle", "x"),
        lambda kimi: setattr(kimi.settings, "effort", "huge"),
        lambda kimi: setattr(kimi.settings, "extra_body", {"n": 2}),
    ],
)
def test_each_way_in_speaks_that_language(chinese, mistake):
    said = failure(lambda: mistake(chinese))
    assert said.endswith(("。", "？")) and not PROSE.search(said)


def test_overlapping_calls_keep_their_languages(chinese, service, capsys):
    service.will(*[refuses(500, "server_error", "Down")] * 6)

    async def both():
        asked = (chinese.ask_async("Hi"), kimi_nb.ask_async("Hi"))
        return await asyncio.gather(*asked, return_exceptions=True)

    first, second = asyncio.run(both())
    assert str(first).endswith("返回了 500：Down。请稍后重试。")
    assert str(second).endswith("answered 500: Down. Try again in a moment.")
    waits = ["请求失败。1 秒后重试…", "The request failed. Trying again in 1 s…"]
    assert sorted(capsys.readouterr().err.splitlines()) == sorted(waits * 2)


def test_what_is_sent_stored_and_drawn_does_not_follow_the_setting(service):
    def taken(language):
        kimi = Kimi()
        kimi.settings.language = language
        kimi.tool(lambda: kimi.ask("Again?"), name="nested")
        service.will(calls(("nested", {})), says())
        turn = kimi.ask("Hi")
        return service.last.messages, stored(turn).notes, turn._repr_html_()

    assert taken("zh") == taken("en")
    assert "in the middle of a turn" in service.results()[0]


def test_a_dividers_card_is_still_trusted_once_the_language_has_changed(default_kimi):
    def new_cards():
        return cards.Cards(Link(None), default_kimi.state)

    kimi_nb.settings.language = "zh"
    drawn = new_cards().output(Divider[Turn]())
    html, held = drawn["data"]["text/html"], drawn["metadata"]["kimi_nb"]
    assert "已开始新的对话" in html
    kimi_nb.settings.language = "en"
    for shown, is_false in [(html, False), (html.replace("新", "旧"), True)]:
        assert new_cards()._restored(held["key"], held["record"], shown).entry.misshown is is_false


def test_undo_says_what_it_took_back_in_the_language_of_the_moment():
    kimi_nb.offline()
    first = kimi_nb.ask("Hi")
    kimi_nb.ask("Hello", replace=first)
    kimi_nb.settings.language = "zh"
    assert [kimi_nb.current().undo() for _ in range(2)] == ["第 1 轮的重新运行", "第 1 轮"]


def test_the_magics(tmp_path):
    with Kernel(cwd=tmp_path) as kernel:
        kernel.load_extension(warm=False)
        status = kernel.ok('%config KimiMagics.language = "zh"\n%kimi').text
        assert status.startswith("模式      在线\n模型      kimi")
        assert kernel.run("%%kimi\n你好").error.endswith("也可以运行 %kimi offline 使用模拟器。")
        assert (
            kernel.run("%%kimi --stpe\n你好").error == "没有 --stpe 这个选项。你是想写 --step 吗？"
        )
        assert (
            "max_rounds 应该是不小于 1 的整数"
            in kernel.ok("%config KimiMagics.max_rounds = 0").text
        )
        assert "    模型 ID。" in kernel.ok("%config KimiMagics").text
        kernel.ok("%kimi offline")
        kernel.ok("%%kimi\n你好")
        for command in ("help", "live", "offline", "history", "usage", "tools", "reset", "undo"):
            said = kernel.ok(f"%kimi {command}").text
            assert "。" in said and not PROSE.search(said), said
        back = kernel.ok('kimi_nb.settings.language = "en"\n%kimi tools').text
        assert back.startswith("No tool is registered.")


def test_code_in_a_prompt_does_not_count_toward_its_language():
    assert language_of("请运行\n```python\ndf.groupby(by='city').rain.mean()\n```").language == "zh"
