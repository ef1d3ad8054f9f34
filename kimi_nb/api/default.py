"""The module functions: the methods of the default Kimi."""

from .kimi import Kimi
from .state import Owner


class _DefaultKimi(Kimi):
    """Has no state of its own, so that a check or a test can stand in for it."""

    def __init__(self) -> None:
        Owner.__init__(self)


default = _DefaultKimi()

ask = default.ask
ask_async = default.ask_async
check = default.check
client = default.client
connect_mcp = default.connect_mcp
current = default.current
live = default.live
login = default.login
offline = default.offline
record = default.record
remove_tool = default.remove_tool
replay = default.replay
spent = default.spent
tool = default.tool
