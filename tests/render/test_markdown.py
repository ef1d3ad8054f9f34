import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audit import Audit

from kimi_nb.notebook import growing
from kimi_nb.render.markdown import render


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
