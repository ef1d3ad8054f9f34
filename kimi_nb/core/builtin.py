"""The tools that `--run` and `--search` offer. Each description starts with its summary."""

from .messages import Json

RUN_PYTHON = "run_python"
WEB_SEARCH = "web_search"
WEB_FETCH = "web_fetch"
CODE_SUMMARY = "Run Python code in the user's own session, as a notebook cell would."
SEARCH_SUMMARY = "Search the web for recent or specific facts."
FETCH_SUMMARY = "Read one web page as Markdown."
_SUMMARIES = {RUN_PYTHON: CODE_SUMMARY, WEB_SEARCH: SEARCH_SUMMARY, WEB_FETCH: FETCH_SUMMARY}


def is_builtin(function: Json) -> bool:
    """A user's own tool may have the same name."""
    summary = _SUMMARIES.get(function["name"])
    return summary is not None and str(function.get("description")).startswith(summary)
