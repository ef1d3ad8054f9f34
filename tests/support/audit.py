"""Hostile text, and a reader of the HTML that is made from it."""

import re
from html.parser import HTMLParser

from hypothesis import strategies as st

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
        self.open, self.text, self.math, self.links = [], "", [], []
        self.feed(markup)
        self.close()
        assert not self.open

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS
        for name, value in attributes:
            assert not name.startswith("on") and name != "src"
            assert name != "href" or re.match("(?i)https?://|mailto:", value)
            assert name != "style" or "url(" not in value
        if tag == "a":
            assert all(outer != "a" for outer, _ in self.open)
            self.links.append(dict(attributes)["href"])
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
