"""A prompt on the line of %%kimi."""

import pytest

PROMPTS = {
    'What\'s 2 # 3, in "base" {x} $y?': None,
    "你好": None,
    "hello": None,
    "“天气”用英语怎么说？": None,
    "code this up as a small Python function": None,
    "What does ls -l --color do?": None,
    "help me name a cat": None,
    "--effort LOW --tool-choice=NONE Why is the sky blue": "Why is the sky blue",
    "--var x 这是什么": "这是什么",
    "Fix this\nx = = 1": None,
    "翻译成英文\n你好": None,
    "-1 的平方根是多少？": None,
    "error bars in matplotlib": None,
    "step-by-step, well-above-average code — out of the box": None,
    "--step Go": "Go",
    "Translate this:\n  你好": None,
    "--step # a comment\nHi": "Hi",
}
SLIPS = {
    "effort low\nHi": "Did you mean --effort?",
    "efort=low": "Did you mean --effort?",
    "var x": "Did you mean --var?",
    "-step Hi": "Did you mean --step?",
    "——step Hi": "Did you mean --step?",
    "--STEP Hi": "Did you mean --step?",
    "Explain this --var x": "Put the flags first",
    "解释一下 —efort low": "Put the flags first",
    "这是什么？--dry-run": "Put the flags first",
    "Summarize --vra x": "Put the flags first",
    "effort low 什么是闭包？": "Did you mean --effort?",
    "var x what is this?": "Did you mean --var?",
    "dry-run why is it?": "Did you mean --dry-run?",
    "--var x y compare them": "its own --var",
    "--out what is the mean?": "--out needs a name",
    "-- dry-run\nHi": "There is no flag --",
    "dry run\nHi": "Did you mean --dry-run?",
    "--help": "%kimi help",
    "low\nHi": "low is not a flag",
    "kimi-k3 high\nHi": "is not a flag",
    "--file 我的 数据.csv\nHi": "put quotes round",
    "--var x z": "z is not a flag",
    "--step=yes Hi": "takes no value",
    "reset": "%kimi reset",
    "save a.json": "%kimi save",
    "step\nHi": "--step?",
}


@pytest.mark.parametrize("kernel", ["cold"], indirect=True)
def test_text_is_a_prompt_only_where_it_cannot_be_a_slip(kernel, service):
    kernel.ok("x = y = 1")
    for cell, error in SLIPS.items():
        assert error in kernel.run(f"%%kimi {cell}").error, cell
    assert not service.requests
    for cell, prompt in PROMPTS.items():
        kernel.ok(f"%%kimi {cell}")
        content = service.prompts()[-1]
        assert (content if isinstance(content, str) else content[-1]["text"]) == (prompt or cell)
        assert service.last.json.get("reasoning_effort") == ("low" if "LOW" in cell else None)
