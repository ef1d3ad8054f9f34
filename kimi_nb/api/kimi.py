"""One mode, key, set of settings, tools and spending."""

import getpass
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

import openai

from ..catalogue import tr
from ..core.errors import ApiKeyError, Interrupted, KimiError
from ..core.messages import Json
from ..core.settings import Settings
from ..service import sdk
from ..service.recording import Recording
from ..service.route import Route
from ..service.spending import Spent
from ..simulator.scripts import Scripted, set_script
from ..system import cells
from ..system.files import StrPath
from ..tools.mcp import McpServer
from ..tools.tool import make_tool
from .conversation import Conversation
from .diagnosis import Finding, diagnose
from .state import Owner, State, process_state

F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")


def _in_current(
    method: Callable[Concatenate[Conversation, P], R],
) -> Callable[Concatenate["Kimi", P], R]:
    """The same method, with its signature and help, acting on `current()`."""

    @wraps(method)
    def forward(self: "Kimi", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return method(self.current(), *args, **kwargs)

    return forward


def _awaited_in_current(
    method: Callable[Concatenate[Conversation, P], Coroutine[Any, Any, R]],
) -> Callable[Concatenate["Kimi", P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def forward(self: "Kimi", /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await method(self.current(), *args, **kwargs)

    return forward


class Kimi(Owner):
    """A mode, key, settings, tools and spending, apart from every other Kimi's. It starts live.

    Args:
        api_key: Used instead of MOONSHOT_API_KEY.
        base_url: The endpoint. `api_key` is sent there. MOONSHOT_API_KEY is sent only if it is
            Moonshot's, or the one in MOONSHOT_BASE_URL.
    """

    def __init__(self, *, api_key: str | None = None, base_url: str = "") -> None:
        super().__init__(State(Route()))
        self.settings.base_url = base_url
        if api_key is not None:
            self.state.route.endpoint.enter_key(api_key, "api_key", base_url.strip())

    def __repr__(self) -> str:
        with self.speaking():
            return f"<Kimi: {self.state.route.mode}, {self.settings.model}>"

    @property
    def settings(self) -> Settings:
        return self.state.route.settings

    def conversation(
        self,
        *,
        model: str | None = None,
        system: str | None = None,
        tools: Iterable[Callable[..., Any]] | None = None,
    ) -> Conversation:
        """A new conversation. What is left out follows the settings and the registered tools."""
        return Conversation(model=model, system=system, tools=tools, kimi=self)

    def current(self) -> Conversation:
        """The conversation that `ask` uses, and for the default Kimi, the magics."""
        state = self.state
        if not isinstance(state.current, Conversation):
            state.current = self.conversation()
            if state is process_state:
                cells.follow(state.current)
        return state.current

    ask = _in_current(Conversation.ask)
    ask_async = _awaited_in_current(Conversation.ask_async)

    def client(self) -> openai.OpenAI:
        """A real OpenAI client that follows the mode: live, offline, record or replay."""
        with self.speaking():
            return sdk.for_users(lambda: self.state.route)

    def spent(self) -> Spent:
        """The tokens that conversations were billed for, as `.usage`, and their `.cost` in USD."""
        return self.state.spending.total()

    @overload
    def tool(
        self,
        function: F,
        /,
        *,
        parallel: bool | None = None,
        confirm: bool | None = None,
        deferred: bool = False,
        name: str | None = None,
        description: str | None = None,
        schema: Json | None = None,
    ) -> F: ...

    @overload
    def tool(
        self,
        /,
        *,
        parallel: bool | None = None,
        confirm: bool | None = None,
        deferred: bool = False,
        name: str | None = None,
        description: str | None = None,
        schema: Json | None = None,
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: F | None = None,
        /,
        *,
        parallel: bool | None = None,
        confirm: bool | None = None,
        deferred: bool = False,
        name: str | None = None,
        description: str | None = None,
        schema: Json | None = None,
    ) -> F | Callable[[F], F]:
        """Let the model call a function, described by its type hints and docstring.

        Args:
            parallel: Run beside other calls, in a thread. Async functions do unless it is False.
            confirm: Pause for approval before every call. True stays with the function, however
                it reaches a conversation. False waives that for this registration.
            deferred: Send the definition only once the model has searched for it.
            name: The name that the model sees. An earlier tool of that name is replaced.
            description: Used instead of the docstring.
            schema: A hand-written JSON Schema, used instead of the type hints.
        """

        def register(function: F) -> F:
            with self.speaking():
                made = make_tool(
                    function,
                    parallel=parallel,
                    confirm=confirm,
                    deferred=deferred,
                    name=name,
                    description=description,
                    schema=schema,
                )
                self.state.tools[made.name] = made
                return function

        return register if function is None else register(function)

    def remove_tool(self, name: str) -> None:
        """Stop offering the tool of this name."""
        with self.speaking():
            self.state.tools.remove(name)

    def connect_mcp(
        self,
        server: str | Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        prefix: str = "",
        confirm: bool = True,
        deferred: bool = False,
        timeout: float | None = 300,
    ) -> McpServer:
        """Register the tools of an MCP server: a URL, or a command as a list of words.

        Connecting to the same server again replaces the earlier connection. A call that takes
        more than `timeout` seconds is cancelled.
        """
        with self.speaking():
            return self.state.mcp_servers.connect(
                server, env or {}, prefix, confirm, deferred, timeout
            )

    def offline(self) -> None:
        """Answer from the simulator. Ends recording or replay."""
        state = self.state
        state.route.simulator, state.route.recording = state.simulator, None

    def script(self, *replies: Scripted) -> None:
        """Set the simulator's next replies, as `kimi_nb.simulator.script` does for the default."""
        with self.speaking():
            set_script(self.state.route, replies)

    def live(self) -> None:
        """Answer from the real service. Ends recording or replay.

        Simulated turns are set aside while it is live, and scripted replies dropped.
        """
        route = self.state.route
        with self.speaking():
            self._refuse_in_simulated_turn()
        route.script.clear()
        route.simulator, route.recording = None, None

    def login(self) -> None:
        """Ask for the API key without showing it, keep it in memory, and go live."""
        with self.speaking():
            try:
                # Looked up now: ipykernel swaps in its own only while a cell runs.
                typed = getpass.getpass(tr("Moonshot API key: "))
            except (NotImplementedError, EOFError):
                raise ApiKeyError(
                    tr("Nobody can type a key here."), tr("Set MOONSHOT_API_KEY instead.")
                ) from None
            except KeyboardInterrupt:
                raise Interrupted(tr("Interrupted. No key was entered.")) from None
            self.state.route.endpoint.enter_key(typed, "login()")
            if not self.state.route.live:
                self.live()

    def record(self, path: StrPath) -> None:
        """Store each completed exchange in `path`, and reuse it when the request comes again."""
        with self.speaking():
            route = self.state.route
            recording = Recording(path, read_only=False, fits=self.state.schemas.fits)
            if not route.offline:
                self._refuse_in_simulated_turn()
            route.recording = recording

    def replay(self, path: StrPath) -> None:
        """Answer only from the recording at `path`. Needs no key."""
        with self.speaking():
            self.state.route.recording = Recording(
                path, read_only=True, fits=self.state.schemas.fits
            )

    def check(self) -> list[Finding]:
        """Check the key, region, model, balance and widgets. Spends no tokens."""
        with self.speaking():
            return diagnose(self.state.route)

    def _refuse_in_simulated_turn(self) -> None:
        """Its next request would go live."""
        is_busy = any(history.lock.held for history in list(self.state.histories))
        if is_busy and not self.state.route.live:
            raise KimiError(
                tr("A conversation is in the middle of a turn, so the mode is unchanged."),
                tr("Let it finish, or cancel it."),
            )
