"""Score the simulator on a set of labelled questions: `python scoring.py FILE [-v]`."""

import json
import re
import runpy
import sys
from collections import Counter
from inspect import signature
from pathlib import Path

import kimi_nb

DECLINES = re.compile(
    "could not follow|can't know|does not say|found no name|cannot discuss"
    "|没能理解|无法知道|结果里没有|没有从你的话里|没法展开"
)


def questions(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def toolbox(file):
    return runpy.run_path(str(file.with_name("tools.py")))["TOOLS"]


def bare(value):
    return re.sub(r"[\W_]", "", value).casefold() if isinstance(value, str) else value


def fits(made, label, temperatures):
    name, arguments = made
    return name == label[0] and all(
        any(
            arguments.get(key) in temperatures.get(value[1:], ())
            if str(value).startswith("$")
            else bare(arguments.get(key)) == bare(value)
            for value in values
        )
        for key, values in label[1].items()
    )


def judge(question, tools):
    """ "right", "declined" or "wrong", and the turn."""
    kimi = kimi_nb.Kimi()
    kimi.offline()
    offered = {tools[key].__name__: tools[key] for key in question["tools"]}
    conversation = kimi.conversation(tools=list(offered.values()))
    turns = [conversation.ask(text) for text in [*question.get("before", []), question["ask"]]]
    turn, made, temperatures = turns[-1], [], {"high_c": [], "low_c": []}
    for call in (call for each in turns for call in each.calls):
        for key, value in re.findall(r'"(high_c|low_c)": ?(-?[\d.]+)', call.result):
            temperatures[key].append(float(value))
    for call in turn.calls:
        parameters = signature(offered[call.name]).parameters.values()
        defaults = {p.name: p.default for p in parameters if p.default is not p.empty}
        made.append((call.name, defaults | json.loads(call.arguments)))
    if DECLINES.search(turn.answer):
        # A forecast may be looked up before it proves to lack what was asked.
        return "declined" if all(name == "get_weather" for name, _ in made) else "wrong", turn
    # A result that an earlier turn fetched need not be fetched again.
    known = made or [(c.name, json.loads(c.arguments)) for each in turns for c in each.calls]
    allowed = question["calls"] + question.get("optional", [])
    # With no forecast for a place, there is nothing to convert.
    has_forecast = any(temperatures.values())
    needed = [label for label in question["calls"] if has_forecast or "$" not in str(label)]
    is_right = (
        question["answerable"]
        and all(any(fits(each, label, temperatures) for label in allowed) for each in made)
        and all(any(fits(each, label, temperatures) for each in known) for label in needed)
        and all(text in turn.answer for text in question.get("says", []))
    )
    return "right" if is_right else "wrong", turn


if __name__ == "__main__":
    file, counts = Path(sys.argv[1]), Counter()
    tools = toolbox(file)
    for question in questions(file):
        verdict, turn = judge(question, tools)
        counts["answerable" if question["answerable"] else "not answerable", verdict] += 1
        if "-v" in sys.argv and verdict != ("right" if question["answerable"] else "declined"):
            asked = " >> ".join([*question.get("before", []), question["ask"]])
            calls = [f"{call.name}{call.arguments}" for call in turn.calls]
            expected = question["calls"] if verdict == "wrong" else ""
            print(verdict, asked, "=>", *calls, turn.answer.split("\n")[0][:90], expected)
    print(dict(sorted(counts.items())))
