import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.service import calls, says

import kimi_nb
from kimi_nb.core.draft import Draft
from kimi_nb.core.text import language_of
from kimi_nb.core.turn import Round, Turn
from kimi_nb.notebook import growing, stepper
from kimi_nb.render.card import card_html
from kimi_nb.render.following import Follower
from kimi_nb.render.markdown import render
from kimi_nb.render.steps import steps_of
from kimi_nb.system.secrets import admit

TAGS = {
    *("div", "span", "p", "pre", "code", "details", "summary", "a", "b", "strong", "em", "s"),
    *("ul", "ol", "li", "blockquote", "table", "thead", "tbody", "tr", "th", "td", "br", "hr"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "svg", "g", "rect", "path", "text"),
}
PIECES = [
    *("<script>", "</details>", "</pre>", "<img src=x onerror=a>", "<!--", "&lt;", '"', "'"),
    *(
        "![a](http://x)",
        "[a](javascript:b)",
        "[a](//x)",
        "<http://x>",
        '[a](http://x "t")',
        "[a]: b",
    ),
    *("[a]: http://x '<b>$'", "```a <b>$"),
    *("```", "```mermaid", "`", "$", "$$", r"\(", r"\)", r"\[", r"\]", "\\", r"\href{a}{b}"),
    *(r"\style{a}", r"\begin{a}", "\n", "\n\n", "|a|\n|-|\n", "> ", "- ", "# ", "**", "雨", "\x00"),
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


class Audit(HTMLParser):
    """Fails on markup that could act, and collects the text that MathJax would look at."""

    def __init__(self, markup):
        super().__init__()
        self.open, self.text, self.math = [], "", []
        self.feed(markup)
        self.close()
        assert not self.open

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        for name, value in attributes:
            assert not name.startswith("on") and name != "src"
            assert name != "href" or re.match("(?i)https?://|mailto:", value)
            assert name != "style" or "url(" not in value
        if tag not in ("br", "hr"):
            self.open.append((tag, dict(attributes).get("class")))

    def handle_endtag(self, tag):
        assert tag in ("br", "hr") or self.open.pop()[0] == tag

    def handle_data(self, data):
        self.text += data
        if ("span", "kimi-math") in self.open:
            assert not re.search(r"(?<!\\)(\\\\)*\\(href|style)", data)
            self.math.append(data)
        elif not {"pre", "code"} & {tag for tag, _ in self.open}:
            assert len(data) == 1 or not re.search(r"[$\\]", data)


@given(hostile)
def test_no_text_can_act_in_any_view(text):
    call = {"id": text, "function": {"name": text, "arguments": text}}
    asks = Round.of(
        {"role": "assistant", "content": text, "reasoning_content": text, "tool_calls": [call]},
        admit,
    )
    asks.calls[0].settle("failed", text)
    asks.calls[0].traceback = text
    user = {"role": "user", "content": [{"type": "text", "text": text}] * 2}
    turn = Turn([user], text, kimi_nb.settings, attached=[text], rounds=[asks], notes=[text])
    Audit(card_html(turn))
    Audit(stepper._panes(steps_of(turn)[-1], [user, *asks.messages()], 0, language_of("")))
    Audit(growing.as_typed(text))


@pytest.mark.parametrize(
    ("source", "math"),
    [
        ("From $5 to $9", []),
        ("It costs $5, or US$9 with tax", []),
        ('```python\nre.compile(r"\\(")\n```\n`$x$`', []),
        (r"$a_1 * b_2 * c$ and \(x < y\)", [r"\(a_1 * b_2 * c\)", r"\(x < y\)"]),
        ("价格是$x^2$元", [r"\(x^2\)"]),
        (r"So \[ \frac{a}{b} \] and $$c$$", [r"\[\frac{a}{b}\]", r"\[c\]"]),
        ("So:\n\\[\na\n=\nb\n- c\n\\]", ["\\[a\n=\nb\n- c\\]"]),
        ("So:\n$$\na\n=\nb\n- c\n$$", ["\\[a\n=\nb\n- c\\]"]),
        (r"$\href{https://example.com}{x}$", []),
    ],
)
def test_what_is_math(source, math):
    assert Audit(render(source)).math == math


def test_markdown_that_others_get_wrong():
    assert "<strong>注意：</strong>明天有雨" in render("**注意：**明天有雨")
    assert Audit(render("From $5 to $9")).text == "From $5 to $9\n"
    code = render('```python\nre.compile(r"\\(")\n```')
    assert Audit(code).text.strip() == 're.compile(r"\\(")' and '<span style="color:' in code
    assert "<td" in render("|a|b|\n|-|-|\n|1|2|")
    assert Audit(render("> " * 50 + "deep")).text.strip().endswith("deep")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("| a | b |\n|-|-|\n| int | None | 默认 |\n| short |", "None | 默认"),
        ("> a | b\n> -|-\n> 1|2|3|", "2|3"),
        ("|a|\n|-|\n|b|c \\| d|", "b|c | d"),
        ("Sources:\n\n[1]: https://a.example 'Title'", "[1]: https://a.example Title"),
        ('```python title="<a>.py"\npass\n```', 'python title="<a>.py"'),
    ],
)
def test_text_that_markdown_usually_drops_is_shown(source, shown):
    assert shown in Audit(render(source)).text


def test_a_card_holds_only_its_own_turn_and_never_varies(service):
    kimi_nb.tool(lambda: "</details><b>x" * 5000, name="f")
    cards = []
    for conversation in (kimi_nb.Conversation(), kimi_nb.Conversation(system="Private.")):
        service.will(says("Private."), calls(("f", "")), says("Public."))
        conversation.ask("Private.")
        cards.append(conversation.ask("Public?")._repr_html_())
    assert "Private" not in cards[1] and "2 earlier" in cards[0]
    assert cards[0] == cards[1].replace("3 earlier", "2 earlier")
    assert Audit(cards[0]).text.count("</details><b>x") > 2000


def test_the_steps_of_a_turn_and_the_messages_at_each(service):
    kimi_nb.tool(lambda: 1, name="f")
    service.will(calls(("f", ""), ("g", "")))
    steps = steps_of(kimi_nb.ask("Go"))
    assert [(step.title, step.target, step.messages) for step in steps] == [
        ("You ask", "code", 1),
        ("Request", "model", 1),
        ("Reasoning", "model", 1),
        ("Call f", "code", 2),
        ("Call g", "code", 2),
        ("Check f", "tool", 2),
        ("Result · done", "code", 3),
        ("Check g", "code", 3),
        ("Result · not valid", "code", 4),
        ("Request", "model", 4),
        ("Reasoning", "model", 4),
        ("Answer", "you", 5),
    ]


@given(st.lists(st.sampled_from(["word " * 90, "\n", "\n\n", "- item\n", "雨" * 700]), max_size=30))
def test_freezing_loses_no_text(pieces):
    text = "".join(pieces)
    for split in (growing.split_markdown, growing.split_anywhere):
        assert "".join(split(text)) == text


def test_a_long_code_block_is_reopened_in_the_tail():
    frozen, tail = growing.split_markdown("```python\n" + "# line\n" * 400 + "x = ")
    assert frozen.endswith("# line\n") and tail == "```python\nx = "


def test_endless_paragraphs_and_absurd_tables_stay_in_proportion():
    paragraph = "a_b " * 6000 + "雨" * 20_000
    assert Audit(render(f"{paragraph} **end**")).text == f"{paragraph} end\n"
    table = "|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "|\n" * 300
    assert len(render(table)) < 2 * len(table)


def test_a_waiting_call_shows_all_its_arguments(service):
    kimi_nb.tool(lambda command: 0, name="shell")
    service.will(calls(("shell", {"command": "ls " * 200 + "; the sting"})))
    turn = kimi_nb.ask("Go", step=True)
    assert "the sting" in repr(turn) and "the sting" in turn._repr_html_()


@pytest.mark.parametrize("cut", [5, 19, 20])
def test_a_streamed_key_is_hidden_even_if_it_ends_as_it_begins(monkeypatch, cut):
    key = "sk-0123456789abcdefs"
    monkeypatch.setenv("MOONSHOT_API_KEY", key)
    follower, shown = Follower(Draft()), ""
    for piece, ended in ((key[:cut], False), (key[cut:], False), (".", True)):
        follower.draft.add({"content": piece})
        shown += "".join(text for _, text in follower.take(ended))
    assert shown == "[API key removed]."
