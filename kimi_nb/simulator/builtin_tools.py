"""Using the tools of `--run` and `--search`, which the planner never sees."""

from ..catalogue import Speaker
from ..core.builtin import RUN_PYTHON, WEB_FETCH, WEB_SEARCH
from ..core.text import fenced, shorten
from .literals import addresses_in, code_in
from .outcomes import Outcome
from .planning.plans import Plan
from .planning.understanding import MAX_CALLS
from .reporting import report
from .scripts import ToolCall, call

_RESULT_CHARS = 4000
_DID_NOT_RUN = ("The user denied this call", "Not run:")
_INVENTED = {
    RUN_PYTHON: {"code": "pass"},
    WEB_SEARCH: {"query": "simulated"},
    WEB_FETCH: {"url": "https://example.org/"},
}


class Builtins:
    """`names` are those that may be called."""

    def __init__(self, names: list[str], prompt: str, say: Speaker) -> None:
        self.names, self._prompt, self._say = names, prompt, say

    def code_calls(self) -> list[ToolCall]:
        code = code_in(self._prompt) if RUN_PYTHON in self.names else ""
        return [call(RUN_PYTHON, code=code)] if code else []

    def web_calls(self) -> list[ToolCall]:
        if WEB_FETCH in self.names and (addresses := addresses_in(self._prompt)):
            return [call(WEB_FETCH, url=address) for address in addresses[:MAX_CALLS]]
        can_search = WEB_SEARCH in self.names and self._prompt
        return [call(WEB_SEARCH, query=self._prompt)] if can_search else []

    def invented_call(self) -> ToolCall:
        return call(self.names[0], **_INVENTED[self.names[0]])

    def cannot_write_code(self) -> str:
        """Empty unless `run_python` is offered."""
        say = self._say
        if RUN_PYTHON not in self.names:
            return ""
        advice = say(
            "As a simulator, I cannot write code. Put your own in the prompt, in a fenced block "
            "like this one, and I will call `run_python` with it:"
        )
        return f"{advice}\n\n{fenced(fenced('print(1 + 1)', 'python'))}"

    def answer(self, outcomes: list[Outcome]) -> str:
        paragraphs = [self._of_code(each) for each in outcomes if each.name == RUN_PYTHON]
        if web := [each for each in outcomes if each.name != RUN_PYTHON]:
            paragraphs += [*self._of_web(web), "" if paragraphs else self.cannot_write_code()]
        return "\n\n".join(filter(None, paragraphs))

    def _of_code(self, outcome: Outcome) -> str:
        """Output may well start with "Error", so only what did not run is called a failure."""
        say, result = self._say, outcome.result
        if result.startswith(_DID_NOT_RUN):
            return report([outcome], set(), Plan([]), say)
        heading = say(
            "As a simulator, I read only the code in your prompt. Here is the result of "
            "`run_python`, as it stands:"
        )
        unseen = say("I cannot see images.") if "[image]" in result else ""
        return f"{heading}\n\n{fenced(shorten(result, _RESULT_CHARS))}\n\n{unseen}".rstrip()

    def _of_web(self, outcomes: list[Outcome]) -> list[str]:
        say, failed = self._say, [each for each in outcomes if each.failure]
        paragraphs = [report(failed, set(), Plan([]), say)] if failed else []
        if len(failed) < len(outcomes):
            paragraphs.append(
                say(
                    "Offline, search results and pages are made-up samples, not from the web. As a "
                    "simulator, I cannot answer your question from them. For the real web, run "
                    "`kimi_nb.login()`, or set `MOONSHOT_API_KEY` and run `kimi_nb.live()`."
                )
            )
        return paragraphs
