import ast
import tomllib
from collections import Counter
from pathlib import Path
from string import Formatter

import pytest

import kimi_nb
from kimi_nb import catalogue

PACKAGE = Path(kimi_nb.__file__).parent


def messages_in_source():
    """The first argument of each `tr(…)` and `say(…)`."""
    found = set()
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and len(node.args) == 1:
                name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
                if name in ("tr", "say") and isinstance(node.args[0], ast.Constant):
                    found.add(node.args[0].value)
    return found


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name and name.isidentifier()}


def test_every_message_has_a_translation_and_none_is_left_over():
    assert messages_in_source() == catalogue.chinese().keys()


def test_a_message_is_translated_once():
    files = (PACKAGE / "catalogue" / "zh").glob("*.toml")
    counts = Counter(key for file in files for key in tomllib.loads(file.read_text("utf-8")))
    assert [key for key, count in counts.items() if count > 1] == []


def test_a_translation_has_the_same_fields():
    for english, chinese in catalogue.chinese().items():
        assert fields(english) == fields(chinese), english


def test_the_setting_chooses_the_language():
    kimi_nb.settings.language = "zh"
    with pytest.raises(kimi_nb.KimiError, match="没有 colour 这个设置"):
        kimi_nb.settings.colour = "red"
