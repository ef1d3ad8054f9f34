"""Checks for lesson 9."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

from openai.types import CompletionUsage

from ...catalogue import tr
from ..checking import exercise
from ..judging import OneOf, Slips, judge, near, same_items

# No query below matches a name or part of a word, or repeats one: the exercise leaves those open.
_CATALOGUE = {
    "coach": "Bus times",
    "sea": "Tide height",
    "film": "Cinema times",
    "rail": "Train times and prices",
    "boat": "Ferry times and ticket prices",
    "cab": "Taxi after taxi after taxi after taxi",
    "pass": "Bus or ferry ticket",
}


@exercise
def cost(answer: Any) -> None:
    def dollars(usage: Any, cached_price: float = 0.2, output: float = 10) -> Any:
        details = usage.prompt_tokens_details
        cached = details.cached_tokens if details else 0
        fresh = usage.prompt_tokens - cached
        return (fresh * 2 + cached * cached_price + usage.completion_tokens * output) / 1e6

    # Each cost has four decimal places at most, so an answer may round to that.
    counts = [
        (9000, 8000, 700),
        (9000, None, 700),
        (150, 0, 20),
        (500_000, 500_000, 10),
        (1_000_000, 1500, 120_000),
    ]
    slips: Slips = {
        tr("Prices are per million tokens."): lambda usage: dollars(usage) * 1e6,
        tr("You paid for cached tokens twice: prompt_tokens includes them."): partial(
            dollars, cached_price=2.2
        ),
        tr("You paid the full price for cached tokens."): partial(dollars, cached_price=2),
        tr("Cached tokens are cheaper, but not free."): partial(dollars, cached_price=0),
        tr("The output is missing from your sum."): partial(dollars, output=0),
        tr("On a cache miss, prompt_tokens_details is None."): lambda usage: (
            usage.prompt_tokens_details.cached_tokens
        ),
    }
    judge(answer, [(_usage(*each),) for each in counts], dollars, slips, near())


def _usage(prompt: int, cached: int | None, completion: int) -> CompletionUsage:
    return CompletionUsage.model_validate(
        {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "completion_tokens_details": {"reasoning_tokens": completion // 2},
            "prompt_tokens_details": None if cached is None else {"cached_tokens": cached},
        }
    )


@exercise
def find_tools(answer: Any) -> None:
    queries = [
        "tide",
        "TRAIN Prices",
        "ferry ticket prices times",
        "volcano",
        "times",
        "rain",
        "taxi bus times ticket",
        "",
    ]
    cases = [(query, _CATALOGUE) for query in queries]
    cases += [("rain", {"sky": "Rain radar", "tea": "Kettle"}), ("tide", {})]
    slips: Slips = {
        tr("Ignore case, in the query and in the descriptions."): partial(_best, fold=str),
        tr("Leave out the tools that match no word."): partial(_best, least=0),
        tr("That is every match. Return the best three."): partial(_best, count=len(_CATALOGUE)),
        tr("Those are the worst matches, not the best."): partial(_best, pick=min),
    }
    judge(answer, cases, _best, slips, same_items)


def _best(
    query: str,
    catalogue: dict[str, str],
    fold: Callable[[str], str] = str.lower,
    least: int = 1,
    count: int = 3,
    pick: Callable[..., int] = max,
) -> OneOf:
    """Every choice of names that has the best total, as a tie may be broken either way."""
    words = set(fold(query).split())
    scores = {name: len(words.intersection(fold(text).split())) for name, text in catalogue.items()}
    names = sorted((name for name in scores if scores[name] >= least), key=lambda n: -scores[n])
    totals = {
        choice: sum(scores[name] for name in choice)
        for choice in combinations(names, min(count, len(names)))
    }
    return OneOf(list(choice) for choice in totals if totals[choice] == pick(totals.values()))
