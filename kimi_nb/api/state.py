"""Everything that one Kimi holds, and which one is the default."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from weakref import WeakSet

from ..core.history import History
from ..service.language import speaking
from ..service.network import new_async_client
from ..service.route import Route, default_route, tool_route
from ..service.spending import Spending
from ..simulator.server import Simulator
from ..system.default import Default
from ..tools.mcp import McpServers
from ..tools.registry import Registry
from ..tools.running import StartedCalls
from ..tools.structured import Schemas
from .turn import Turn


class State:
    def __init__(self, route: Route) -> None:
        self.route = route
        self.simulator = Simulator(route)
        self.spending = Spending(route.settings)
        self.tools = Registry()
        self.mcp_servers = McpServers(self.tools, new_async_client)
        self.started = StartedCalls()
        self.schemas = Schemas()
        self.histories: WeakSet[History[Turn]] = WeakSet()
        self.current: object = None  # The conversation of `current()`, once it has been asked for.

    def take_back_turns(self) -> None:
        """After standing in: a conversation that outlives this state keeps none of its turns."""
        for history in list(self.histories):
            history.forget(lambda turn: turn.settings is self.route.settings)


process_state = State(default_route.get())  # The default, when nothing stands in for it.
_default = Default(process_state)


class Owner:
    """Has a state of its own or, given none, whichever is the default at each moment."""

    def __init__(self, state: State | None = None) -> None:
        self._own = state

    @property
    def state(self) -> State:
        return self._own or _default.get()

    def speaking(self) -> AbstractContextManager[None]:
        """Within it, messages are in this one's language."""
        return speaking.replaced_here(self.state.route.settings)


@contextmanager
def default_here(state: State) -> Iterator[None]:
    """For this thread or task alone."""
    with (
        _default.replaced_here(state),
        default_route.replaced_here(state.route),
        tool_route.replaced_here(None),
        speaking.replaced_here(None),
    ):
        try:
            yield
        finally:
            state.take_back_turns()


@contextmanager
def default_everywhere(state: State) -> Iterator[None]:
    with _default.replaced_everywhere(state), default_route.replaced_everywhere(state.route):
        try:
            yield
        finally:
            state.take_back_turns()
