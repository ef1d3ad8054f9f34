"""The tool as a turn offers it, and when it needs approval."""

from ...catalogue import later
from ...core.builtin import CODE_SUMMARY, RUN_PYTHON
from ...core.code import visible
from ...core.turn import Turn
from ..results import Result
from ..tool import Tool, make_tool
from .execution import execute
from .session import session_for

_DESCRIPTION = (
    f"{CODE_SUMMARY} Variables last from call to call, and are the user's own: do not change or "
    "delete their variables or files unless asked. You get what it prints, its last value, any "
    "exception, and its matplotlib figures as images. Set no backend. Nobody can answer input(). "
    "The user may have to approve each call, so keep the code short and plain."
)


def code_tool(turn: Turn) -> Tool:
    def run_python(code: str) -> Result:
        return execute(visible(code), session_for(turn.namespace), turn.settings.max_result_chars)

    tool = make_tool(run_python, name=RUN_PYTHON, description=_DESCRIPTION)
    tool.objection = lambda _: _objection(turn)
    return tool


def _objection(turn: Turn) -> str:
    if not turn.approves_code:
        return later("The code can use all your variables, files and keys. It has no sandbox.")
    if turn.outside:
        return later(
            "yes=True does not hold here: the conversation may have text from the web, an MCP "
            "server or an untrusted notebook, which could have steered this code."
        )
    return ""
