"""Ranking deferred tools by English or Chinese keywords."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from typing import Protocol

from ..core.messages import Json
from ..core.text import brief

NAME = "search_tools"
BEST = 5
_NAME_WEIGHT = 3
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[\u4e00-\u9fff]+")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an and any are as at be by can do does for from get how i in is it me my of on or "
        "please s such that the this to tool use what when with you",
    )
)


def keywords(text: str) -> list[str]:
    """English stems, and pairs of Chinese characters, since Chinese has no spaces."""
    found: list[str] = []
    for word in _WORD.findall(text):
        if not word.isascii():
            found += [word[i : i + 2] for i in range(max(1, len(word) - 1))]
        elif (word := word.lower()) not in _FILLER:
            found.append(re.sub(r"(?<=...)(ies|y|ing|ed|es|e|(?<!s)s)$", "", word))
    return found


def weighted_keywords(function: Json) -> dict[str, int]:
    properties = function.get("parameters", {}).get("properties", {})
    details = [f"{name} {schema.get('description', '')}" for name, schema in properties.items()]
    weights = dict.fromkeys(keywords(" ".join(details)), 1)
    weights |= dict.fromkeys(keywords(function.get("description") or ""), 2)
    return weights | dict.fromkeys(keywords(function["name"]), _NAME_WEIGHT)


class Searchable(Protocol):
    name: str
    description: str

    @property
    def keywords(self) -> dict[str, int]: ...


class Found(list[Searchable]):
    def __str__(self) -> str:
        if not self:
            return "No tool matches. Try other keywords, in English and Chinese."
        lines = [f"- {tool.name}: {brief(tool.description, 120)}" for tool in self]
        return "\n".join(["You can now call:", *lines])


def best(query: str, tools: Sequence[Searchable]) -> Found:
    """A keyword counts for more the fewer tools have it."""
    asked = set(keywords(query))
    for character in [word for word in asked if len(word) == 1 and not word.isascii()]:
        asked |= {word for tool in tools for word in tool.keywords if character in word}
    shared = {tool: sorted(asked & tool.keywords.keys()) for tool in tools}
    spread = Counter(word for words in shared.values() for word in words)
    scores = {
        tool: sum(tool.keywords[word] * log(1 + len(tools) / spread[word]) for word in words)
        for tool, words in shared.items()
        if words
    }
    return Found(sorted(scores, key=lambda tool: -scores[tool])[:BEST])
