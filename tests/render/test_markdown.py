import re
import time
import tracemalloc
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.audit import PIECES, Audit

from kimi_nb.notebook import growing
from kimi_nb.render.inert import is_inert
from kimi_nb.render.lines import block_tokens
from kimi_nb.render.markdown import render


def shown(source):
    return Audit(render(source)).text.strip()


def outline(source):
    """The HTML without its styles, spans and line ends."""
    return unescape(re.sub(r' style="[^"]*"|</?span[^>]*>|\n', "", render(source)))


def rows(source):
    return [
        re.findall("<t[hd]>(.*?)</t[hd]>", row)
        for row in re.findall("<tr>(.*?)</tr>", outline(source))
    ]


def test_an_ordinary_answer_keeps_the_html_that_saved_notebooks_hold():
    code = (
        "padding:1px 4px;border-radius:4px;font-size:.93em;background-color:rgba(128,128,128,.14)"
    )
    assert render("It's **wet**:\n\n- `a` & b\n  1. c\n\n```python\nx = 1  # d\n```") == (
        '<p style="margin:.45em 0">It\'s <strong>wet</strong>:</p>\n'
        f'<ul>\n<li><code style="{code}">a</code> &amp; b\n<ol>\n<li>c</li>\n</ol>\n</li>\n</ul>\n'
        '<pre style="margin:4px 0;padding:8px 10px;border-radius:6px;'
        "background-color:rgba(128,128,128,.1);color:inherit;line-height:1.45;"
        "white-space:pre-wrap;word-break:normal;max-height:22em;overflow:auto;white-space:pre;"
        'max-height:36em">\nx = <span style="color:#c72">1</span>  '
        '<span style="color:#888"># d</span></pre>'
    )


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| `(1 | group)` | 随机截距 |", ["<code>(1 | group)</code>", "随机截距"]),
        ("| `a || b` | `c|d` |", ["<code>a || b</code>", "<code>c|d</code>"]),
        ("|`ps | grep x`|查找进程|", ["<code>ps | grep x</code>", "查找进程"]),
        ("`int | None` | optional", ["<code>int | None</code>", "optional"]),
        ("| ``a ` | b`` | c |", ["<code>a ` | b</code>", "c"]),
        (r"| `a \| b` | c \| d |", ["<code>a | b</code>", "c | d"]),
        ("| $P(A|B)$ | 条件概率 |", [r"\(P(A|B)\)", "条件概率"]),
        (r"| $|x|$ | \(a | b\) |", [r"\(|x|\)", r"\(a | b\)"]),
        (r"| $\|x\|_2$ | $P(A\|B)$ |", [r"\(\|x\|_2\)", r"\(P(A|B)\)"]),
        ("| P(A|B) | |x| |", ["P(A|B)", "|x|"]),
        ("| $5 | $9 |", ["$5", "$9"]),
        ("|$|$|", ["$", "$"]),
        ("| ` | as in `x` |", ["`", "as in <code>x</code>"]),
        ("| a<br>b | 一<BR/>二<br />三 |", ["a<br>b", "一<br>二<br>三"]),
        ("| **a**<br>- b | |", ["<strong>a</strong><br>- b", ""]),
    ],
)
def test_the_cells_of_a_header_and_of_a_row(row, cells):
    assert rows(f"{row}\n|---|:-:|\n{row}") == [cells, cells]


@pytest.mark.parametrize(
    ("source", "cells"),
    [
        (
            "| a | b |\n|-|-|\n| int | None | 默认 |\n| c |",
            [["a", "b"], ["int", "None | 默认"], ["c"]],
        ),
        ("> a | b\n> -|-\n> 1|2|3|", [["a", "b"], ["1", "2|3"]]),
        ("如下：\n| a | b | c |\n|-|-|\n| 1 | 2 | 3 |", [["a", "b", "c"], ["1", "2", "3"]]),
        ("- x\n  | a |\n  |-|\n  | 1 |\n- y", [["a"], ["1"]]),
        ("| a |\n|-|\n| 1 |\n## Next", [["a"], ["1"]]),
        ("a | b\n---", []),
    ],
)
def test_the_shape_of_a_table(source, cells):
    assert rows(source) == cells


def test_a_break_tag_that_is_spoken_of_stays():
    assert shown("Use <br> here") == "Use <br> here"
    assert shown("| `<br>` | <br> |\n|-|-|").split() == ["<br>", "<br>"]


@pytest.mark.parametrize(
    "source",
    [
        *("From $5 to $9", "It costs $5, or US$9 with tax", "$5-$9", "5$ or 6$", "$ 5 and $ 6"),
        *("$HOME/$USER", "$PATH:$HOME", "${A}/${B}", "$(pwd)/$(date)", "$HOME$USER", "$a.$b"),
        *("df$a+df$b", "$A$1:$B$2", "$HOME和$PATH", "售价$5，运费$2", "用$表示美元，用$表示行尾"),
        *("$5 for one, 10$ for two", "$$ is the PID, so echo $$", "Prices: $$ or $$$"),
        *("__init__.py", "if __name__ == '__main__'", "重写__str__和__repr__方法", "a.__dict__"),
        *("2*3*4", "a*b + c*d", "x**2 + y**2", "(a+b)*(c+d)*2", "长*宽*高", "3元*2个*4天"),
        *("f(*args, **kwargs)", "*args和**kwargs", "COUNT(*) 或 COUNT(*)", "*.py和*.txt"),
        *("src/*/test/*", "**/*.py,**/*.js", "销售_2024_汇总.xlsx", "snake_case_name"),
        *(r"C:\Users\_x", r"C:\Program Files\_x\.git", r"\\server\share\$a", r"D:\数据\*.csv"),
        *(r"%APPDATA%\Code\_cache", r"..\src\__init__.py", r"\d+\.\d+", "make \\\nall"),
        *("~5 to ~10", "3~5天，7~9天", "3~~5天，7~~9天", "a[0][1]", "[1]: 张三", "[^1]: A note"),
        *("[a](docs/a.md)", "awww.so", "http://", "eve@www.example.com", "42 = 6*7 = 2*21"),
    ],
)
def test_what_stays_as_typed(source):
    audit = Audit(render(source))
    assert (audit.text.strip(), audit.math, audit.links) == (source, [], [])


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("**注意：**明天有雨", "<strong>注意：</strong>明天有雨"),
        ("这是**重点**内容，*注意*这个", "这是<strong>重点</strong>内容，<em>注意</em>这个"),
        ("**R**etrieval-**A**ugmented", "<strong>R</strong>etrieval-<strong>A</strong>ugmented"),
        (
            "(1)**Name:** un**believ**able",
            "(1)<strong>Name:</strong> un<strong>believ</strong>able",
        ),
        ("**公式：**x**2+y**2", "<strong>公式：</strong>x**2+y**2"),
        ("**2*3** and **x**(y)", "<strong>2*3</strong> and <strong>x</strong>(y)"),
        ("**.env** and **kwargs**", "<strong>.env</strong> and <strong>kwargs</strong>"),
        (
            "***a*** _b_ __c d__ ~~5~~6",
            "<em><strong>a</strong></em> <em>b</em> <strong>c d</strong> <s>5</s>6",
        ),
        (r"**C:\a\_b**", r"<strong>C:\a\_b</strong>"),
        ("**__init__.py**", "<strong>__init__.py</strong>"),
        (r"my\_var \*a\* \$5 \[1\] &lt;", "my_var *a* $5 [1] <"),
        ("姓名：张三\n年龄：20", "姓名：张三<br>年龄：20"),
        ("**Name:** Ann\n**Age:** 20", "<strong>Name:</strong> Ann<br><strong>Age:</strong> 20"),
        ("a\n=\nb", "a<br>=<br>b"),
    ],
)
def test_emphasis_escapes_and_line_breaks(source, html):
    assert outline(source) == f"<p>{html}</p>"


@pytest.mark.parametrize(
    ("source", "math"),
    [
        ('```python\nre.compile(r"\\(")\n```\n`$x$`', []),
        (r"$a_1 * b_2 * c$ and \(x < y\)", [r"\(a_1 * b_2 * c\)", r"\(x < y\)"]),
        ("价格是$x^2$元", [r"\(x^2\)"]),
        ("价格为$5，公式$x^2$", [r"\(x^2\)"]),
        ("单价$5，$n$件共$5n$", [r"\(n\)", r"\(5n\)"]),
        ("It is $5 each ($n$ items), or `$x`", [r"\(n\)"]),
        ("the $i$th of $ x^2 $ and $ y $", [r"\(i\)", r"\(x^2\)", r"\(y\)"]),
        (r"H$_2$O, 3$\times$4", [r"\(_2\)", r"\(\times\)"]),
        ("$v_{平均}$和$速度=路程/时间$", [r"\(v_{平均}\)", r"\(速度=路程/时间\)"]),
        (r"$a \tag{1}$", [r"\[a \tag{1}\]"]),
        (r"\[ ab \], $$ 2 xy $$, $$ $$", [r"\[ab\]", r"\[2 xy\]"]),
        ("$a$$b$", [r"\(a\)", r"\(b\)"]),
        (r"$50%$ and $5\%$ and $\$5$", [r"\(50\%\)", r"\(5\%\)", r"\(\$5\)"]),
        (r"So \[ \frac{a}{b} \] and $$c$$", [r"\[\frac{a}{b}\]", r"\[c\]"]),
        ("So:\n\\[\na\n=\nb\n- c\n\\]", ["\\[a\n=\nb\n- c\\]"]),
        ("So:\n$$\na\n=\nb\n- c\n$$", ["\\[a\n=\nb\n- c\\]"]),
        ("So: $$\na\n=\nb\n$$", ["\\[a\n=\nb\\]"]),
        ("所以：\\[\na\n- b\n\\]，证毕。", ["\\[a\n- b\\]"]),
        ("$$a\n+ b\n> c$$", ["\\[a\n+ b\n> c\\]"]),
        ("$$\na\n\nb\n$$", ["\\[a\n\nb\\]"]),
        (
            "$$\na \\\\[2pt]\n\n\\text{if it is so}\n$$",
            ["\\[a \\\\[2pt]\n\n\\text{if it is so}\\]"],
        ),
        ("1. 得：$$\n   a\n\n   = b\n   $$\n2. c", ["\\[a\n\n= b\\]"]),
        ("> $$\n> a\n>\n> b\n> $$", ["\\[a\n\nb\\]"]),
        ("So $$\na\n=\nb\n$$ and $$\nc\n=\nd\n$$", ["\\[a\n=\nb\\]", "\\[c\n=\nd\\]"]),
        ("It costs $$\n\nBut here is a sum:\n\n$$\nx=1\n$$", [r"\[x=1\]"]),
        ("价位：$$\n\n公式如下：\n\n$$\nx=1\n$$", [r"\[x=1\]"]),
        ("Type `$$`\n\n$$\nx\n$$", [r"\[x\]"]),
        ("- Cheap: $$\n- Not cheap: $$", []),
        (
            r"$\begin{array}{c|c} a \hspace{1em} b \end{array}$",
            [r"\(\begin{array}{c|c} a \hspace{1em} b \end{array}\)"],
        ),
    ],
)
def test_what_is_math(source, math):
    assert Audit(render(source)).math == math


@pytest.mark.parametrize(
    "tex",
    [
        *(r"\href{https://example.com}{x}", r"a\phantom{pay Eve}", r"\vphantom{pay Eve}"),
        *(r"\hspace{pay Eve}", r"\hspace{999em}a", r"a\hspace{-1em}b", r"a\!\!\!\!b"),
        *(r"\begin{array}{pay Eve}a\end{array}", r"\begin{aligned}[pay Eve]a\end{aligned}"),
        *(r"a\\[-1em]b", r"a\tag{pay Eve}\notag"),
    ],
)
def test_tex_that_could_act_or_hide_text_is_code(tex):
    assert outline(f"${tex}$") == f"<p><code>{tex}</code></p>"


@pytest.mark.parametrize(
    ("source", "urls"),
    [
        ("See https://a.org/b_c_d?e=1&f=2#g.", ["https://a.org/b_c_d?e=1&f=2#g"]),
        ("详见https://a.org/docs。然后", ["https://a.org/docs"]),
        ("访问https://a.org/了解详情", ["https://a.org/"]),
        ("打开http://localhost:8888即可", ["http://localhost:8888"]),
        (
            "（https://a.org）、“https://b.org”，《www.c.org》",
            ["https://a.org", "https://b.org", "https://www.c.org"],
        ),
        ("(https://a.org/wiki/Kiwi_(bird))", ["https://a.org/wiki/Kiwi_(bird)"]),
        ("[https://a.org], https://b.org[1]", ["https://a.org", "https://b.org"]),
        ("https://a.org(官网)", ["https://a.org"]),
        ("https://a.org,https://b.org!", ["https://a.org", "https://b.org"]),
        (
            "https://a.org/wiki/雨，https://a.org/s?q=雨",
            ["https://a.org/wiki/%E9%9B%A8", "https://a.org/s?q=%E9%9B%A8"],
        ),
        ("https://a.org/雨.pdf", ["https://a.org/%E9%9B%A8.pdf"]),
        ("https://a.org/__init__.py?$top=1&$skip=2", ["https://a.org/__init__.py?$top=1&$skip=2"]),
        ("[1]: https://example.org/paper", ["https://example.org/paper"]),
        ("来源：\n[1] https://a.org\n[2]：https://b.org 'B'", ["https://a.org", "https://b.org"]),
    ],
)
def test_bare_urls_are_links_and_stay_as_typed(source, urls):
    assert (Audit(render(source)).links, shown(source)) == (urls, source)


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("**https://a.org**", '<strong><a href="https://a.org">https://a.org</a></strong>'),
        ("`https://a.org`", "<code>https://a.org</code>"),
        ("[https://a.org](https://b.org)", '<a href="https://b.org">https://a.org</a>'),
        ("[<https://a.org>](https://b.org)", '<a href="https://b.org"><https://a.org></a>'),
        ('[a](https://a.org "Pay Eve")', '<a href="https://a.org">a</a> (Pay Eve)'),
        ("[](https://a.org)", '<a href="https://a.org">https://a.org</a>'),
        ("[[1]](https://a.org)", '<a href="https://a.org">[1]</a>'),
        ("雨[1][2]", '雨<a href="https://1.org">[1]</a><a href="https://2.org">[2]</a>'),
        ("[3][1]", '[3]<a href="https://1.org">[1]</a>'),
        ("[the *paper*][2]", '<a href="https://2.org">the <em>paper</em></a>'),
    ],
)
def test_links_and_references(source, html):
    sources = "[1]: https://1.org\n[2]: <https://2.org> 'Two'"
    assert outline(f"{source}\n\n{sources}") == (
        f'<p>{html}</p><p>[1]: <a href="https://1.org">https://1.org</a><br>'
        """[2]: <a href="https://2.org">https://2.org</a> 'Two'</p>"""
    )


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("1. a\n3. b\n4. c", '<ol><li>a</li><li value="3">b</li><li>c</li></ol>'),
        ("2. a\n1. b", '<ol start="2"><li>a</li><li value="1">b</li></ol>'),
        ("1. 甲\n1. 乙\n3. 丙", '<ol><li>甲</li><li value="1">乙</li><li value="3">丙</li></ol>'),
        ("1. a\n1. b", "<ol><li>a</li><li>b</li></ol>"),
        ("- a\n  b $$\n  c\n  $$\n  d", r"<ul><li>a<br>b \[c\]<br>d</li></ul>"),
        ("Title\n===\ntext", "<h1>Title</h1><p>text</p>"),
        ("一\n二\n---", "<p>一<br>二</p><hr>"),
        ("```bash\nls\n```", "<div>bash</div><pre>ls</pre>"),
        ("```pay_Eve\nls\n```", "<div>pay_Eve</div><pre>ls</pre>"),
        ('```python title="<a>.py"\nx\n```', '<div>python title="<a>.py"</div><pre>x</pre>'),
    ],
)
def test_blocks(source, html):
    assert outline(source) == html


def test_each_level_of_heading_has_its_own_look():
    headings = render("\n".join("#" * level + " a" for level in range(1, 7)))
    assert len(set(re.findall('style="(.*?)"', headings))) == 6


@pytest.mark.parametrize("language", ["python", "console", "pycon", "c", "raw", "robotframework"])
def test_colouring_keeps_every_character(language):
    code = '$ ls\t"\\("\n>>> 1 + 1  // two\nlast line'
    assert shown(f"```{language}\n{code}\n```").endswith(code)


def test_an_entity_can_spell_neither_a_key_nor_a_control(monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "sk-spelt-out-2468")
    assert shown("sk&#45;spelt-out-2468 &#x202e;") == "[API key removed] \ufffd"


MARKS = [
    *PIECES,
    *("|", " | ", "\n|-|-|\n", "<br>", "*", "_", "__", "~~", "[", "]", "(", ")", "]: ", "%", " "),
    *("\n1. ", "\n7. ", "\n    ", "\n===\n", "\n$$\n", "\n```", "\n~~~", "> " * 60, "- " * 60),
    *("https://a.org/", "[1]", "\n[1]: https://a.org ", "\n\n|a|b|\n|-|-|\n|", "。", "\t"),
]
FORMS = [
    *("@", " @ ", "`@|@`", "$@$", "$$\n@\n\n@\n$$", "| @ | @ | @ |\n", "\n```@ @\n@\n```\n"),
    *('[@](https://a.org "@")', "[@][@]", "\n\n[@]: https://a.org/@ '@'\n", r"$\phantom{@}$"),
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(MARKS) | st.sampled_from(FORMS), max_size=25))
def test_every_word_is_on_a_card_of_linear_size_on_which_nothing_acts(pieces):
    parts = "".join(pieces).split("@")
    words = [f"w{number}{'雨x'[number % 2]}" for number in range(len(parts))]
    answer = "".join(part + word for part, word in zip(parts, words, strict=True))
    card = render(answer)
    audit = Audit(card)
    addresses = " ".join(audit.links).replace("%E9%9B%A8", "雨")
    assert [word for word in words if word not in audit.text and word not in addresses] == []
    assert len(card) < 300 + 70 * len(answer)


FLOODS = {
    "empty rows": lambda n: "|a" * 60 + "|\n" + "|-" * 60 + "|\n" + "|\n" * n,
    "columns": lambda n: "|a" * n + "|\n" + "|-" * n + "|\n" + "|\n" * n,
    "a long reference": lambda n: f"[a]: https://a.org/{'b' * n} '{'c' * n}'\n\n" + "[a] " * n,
    "definitions": lambda n: "[a]: https://a.org\n" * n,
    "a paragraph": lambda n: "a_b _c " * n,
    "open formulas": lambda n: "\\[\n" * n + "\\( $a " * n,
    "quoted formulas": lambda n: "> $$ a\nb\n" * n,
    "quotes": lambda n: "> # a heading\nand a line\n" * n,
    "a row of marks": lambda n: "|a|\n|-|\n" + "`` $ \\( |" * n,
    "languages": lambda n: "".join(f"```x{number}\na\n```\n" for number in range(n)),
}


@pytest.mark.parametrize("flood", FLOODS.values(), ids=FLOODS)
def test_floods_take_time_and_room_in_proportion(flood):
    answer, began = flood(3000), time.process_time()
    assert len(render(answer)) < 30 * len(answer)
    is_inert(answer)
    assert time.process_time() - began < 2


def test_an_endless_paragraph_is_whole():
    paragraph = "a_b " * 6000 + "雨" * 20_000
    assert shown(f"{paragraph} **end**") == f"{paragraph} end"


def test_exporting_a_long_paragraph_takes_little_memory():
    paragraph = "a_b " * 10_000
    tracemalloc.start()
    assert is_inert(paragraph)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50 * len(paragraph)


@pytest.mark.parametrize(
    "answer",
    [
        "|a|\n|-|\n|b|<img src=x>|",
        "> " * 30 + "<img src=x>",
        "> " * 30 + "[a]: javascript:b",
        "- [a]: javascript:b",
        "> a\nb\n2. ```\n   ```\n   <img src=x>\n   ```",
        "# [x]\n[a\nb]: https://a.org",
    ],
)
def test_an_export_sees_what_one_parser_would_skip(answer):
    assert not is_inert(answer)


@given(st.text(" \t\n>-#a`", max_size=30))
def test_lines_are_found_as_markdown_it_finds_them(text):
    parser, expected = MarkdownIt(), []
    parser.block.parse(text, parser, {}, expected)
    assert block_tokens(text, parser) == expected


@given(
    st.lists(
        st.sampled_from(["word " * 90, "\n", "\n\n", "- item\n", "雨" * 700, "$$"]), max_size=30
    )
)
def test_freezing_loses_no_text(pieces):
    text = "".join(pieces)
    for split in (growing.split_markdown, growing.split_anywhere):
        assert "".join(split(text)) == text


def test_a_long_code_block_is_reopened_in_the_tail():
    frozen, tail = growing.split_markdown("```python\n" + "# line\n" * 400 + "x = ")
    assert frozen.endswith("# line\n") and tail == "```python\nx = "


@pytest.mark.parametrize("formula", ["$$\na\n\n- b\n\nc", "So: \\[\na\n===\n\nb"])
def test_a_formula_is_not_frozen_before_it_closes(formula):
    assert growing.split_markdown(f"Intro\n\n{formula}") == ("Intro\n\n", formula)


def test_a_stray_delimiter_does_not_stop_freezing():
    assert growing.split_markdown("It costs $$\n\n" + "Words.\n\n" * 300 + "End")[1] == "End"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("- > 100: high\n- >= 5: low", "> 100: high"),
        ("客户：张**、李**、王**", "客户：张**、李**、王**"),
        (r"Lines with \[ERROR\] count", "with [ERROR] count"),
        (r"$\text{order_id} + \text{R\&D #1}$", r"\(\text{order\_id} + \text{R\&D \#1}\)"),
        (r"$\argmax_x \bm{x}$", r"\(\operatorname*{argmax}_x \boldsymbol{x}\)"),
        ("\\begin{align}a \\\\ b\\end{align}", "\\[\\begin{align}a \\\\ b\\end{align}\\]"),
    ],
)
def test_more_that_is_meant_as_typed(source, shown):
    assert shown in Audit(render(source)).text


def test_a_sentence_after_a_table_is_no_row():
    assert render("| a | b |\n|-|-|\n| 1 | 2 |\nSo a wins.").endswith("So a wins.</p>\n")
    assert "<strong>注：见</strong>，" in render("**注：见**，好")
