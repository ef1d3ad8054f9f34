"""An MCP server's tools as ordinary tools."""

import asyncio
import atexit
import re
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, Self

from ..catalogue import tr
from ..core.errors import KimiError
from ..core.text import brief, plural
from ..system.loops import LoopThread
from ..system.secrets import admit, note_setting
from ..system.threads import wait_for_result
from .mcp_tools import local_names, value_of
from .registry import Registry
from .tool import Tool, make_tool

_CONNECT_SECONDS = 60
_CLOSE_SECONDS = 10


class McpServer:
    """A connection. `close()`, the end of a `with` block or the kernel's exit shuts it down."""

    def __init__(self, target: Any, registry: Registry, timeout: float | None) -> None:
        self.tools: list[Tool] = []
        self._registry, self._timeout = registry, timeout
        self._client: Any = None
        self._listed: Future[list[Any]] = Future()
        self._stop: Future[None] = Future()
        self._thread = LoopThread()  # Its own, so that any driver can call it, and none block it.
        self._serving = asyncio.run_coroutine_threadsafe(self._serve(target), self._thread.loop)
        self._serving.add_done_callback(lambda _: self._thread.stop())
        atexit.register(self.close)

    def __repr__(self) -> str:
        names = brief(", ".join(tool.name for tool in self.tools), 300)
        return f"<MCP server with {plural(len(self.tools), 'tool')}: {names}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Remove the server's tools and disconnect."""
        for tool in self.tools:
            if self._registry.get(tool.name) is tool:
                del self._registry[tool.name]
        self.tools = []
        self._stop.cancel()
        wait([self._serving], _CLOSE_SECONDS)
        atexit.unregister(self.close)

    async def _serve(self, target: Any) -> None:
        """The SDK must be entered and left in one task, so this one lasts."""
        import mcp

        task = asyncio.current_task()
        assert task

        def cancel(_: object) -> None:
            with suppress(RuntimeError):  # The loop has ended with the connection.
                task.get_loop().call_soon_threadsafe(task.cancel)

        self._stop.add_done_callback(cancel)
        try:
            async with asyncio.timeout(_CONNECT_SECONDS) as limit, mcp.Client(target) as client:
                listed = await _all_tools(client)
                limit.reschedule(None)
                self._client = client
                self._listed.set_result(listed)
                await asyncio.Event().wait()
        except (Exception, asyncio.CancelledError) as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            said = brief(admit(str(cause) or repr(cause)))
            if not self._listed.done():
                self._listed.set_exception(
                    KimiError(
                        tr("Cannot connect to the MCP server ({cause}).", cause=said),
                        tr("Check the command, or the address and any proxy."),
                    )
                )

    def _register(self, prefix: str, confirm: bool, deferred: bool) -> None:
        tools, listed = {}, wait_for_result(self._listed)
        names = local_names([prefix + remote.name for remote in listed])
        for remote in listed:
            name = names[prefix + remote.name]
            if name in self._registry:
                raise KimiError(
                    tr('A tool called {name} exists. Give this server a prefix="my_".', name=name)
                )
            try:
                tools[name] = make_tool(
                    self._caller(remote.name),
                    name=name,
                    description=remote.description or remote.title,
                    schema=remote.input_schema,
                    parallel=False,
                    confirm=confirm,
                    deferred=deferred,
                )
                tools[name].is_outside = True
                tools[name].reads_only = bool(
                    remote.annotations and remote.annotations.read_only_hint
                )
            except KimiError as error:  # The user cannot mend it, and may want the others.
                print(
                    tr("Left out the server's tool {name}: {error}", name=name, error=error),
                    file=sys.stderr,
                )
        self._registry.update(tools)
        self.tools = list(tools.values())

    def _caller(self, name: str) -> Any:
        async def call(**arguments: Any) -> Any:
            if self._serving.done():
                raise RuntimeError("The connection to the MCP server has ended.")
            asking = self._client.call_tool(name, arguments)
            try:
                async with asyncio.timeout(self._timeout):  # The SDK tells the server to stop.
                    future = asyncio.run_coroutine_threadsafe(asking, self._thread.loop)
                    return value_of(await asyncio.wrap_future(future))
            except TimeoutError:
                raise TimeoutError(
                    f"The MCP server gave no result within connect_mcp's timeout of "
                    f"{self._timeout:g} s. The call may have taken effect."
                ) from None

        return call


@asynccontextmanager
async def _over_http(url: str, http: Any) -> AsyncIterator[Any]:
    """On our own client, so that proxies work as they do for Kimi."""
    import mcp.client.streamable_http

    connect = mcp.client.streamable_http.streamable_http_client
    async with http, connect(url, http_client=http) as streams:
        yield streams


async def _all_tools(client: Any) -> list[Any]:
    """An empty cursor is a cursor, though some servers end with one, and then start again."""
    tools: dict[str, Any] = {}
    used: set[str | None] = set()
    cursor = None
    while cursor not in used:
        used.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor
    return list(tools.values())


def _note_secrets(words: list[str], env: Mapping[str, str]) -> None:
    """A server may quote what it was started with."""
    options = [(flag, value) for flag, value in pairwise(words) if flag.startswith("--")]
    options += re.findall(r"([\w-]+)=([^&\s]+)", " ".join(words))
    for name, value in [*env.items(), *options]:
        note_setting(name, value)


class McpServers:
    """The connections that feed one registry."""

    def __init__(self, registry: Registry, http_client: Callable[[str], Any]) -> None:
        self._registry, self._http_client = registry, http_client
        self._open: dict[tuple[str, ...], McpServer] = {}

    def connect(
        self,
        server: str | Sequence[str],
        env: Mapping[str, str],
        prefix: str,
        confirm: bool,
        deferred: bool,
        timeout: float | None,
    ) -> McpServer:
        if not find_spec("mcp"):
            raise KimiError(tr('MCP needs its extra: pip install ".[mcp]" in the kimi_nb folder.'))
        import mcp

        is_url = isinstance(server, str) and server.startswith(("http://", "https://"))
        if not server or (isinstance(server, str) and not is_url):
            raise KimiError(tr('Give a URL, or the command as a list: ["python", "server.py"].'))
        words = [str(server)] if is_url else [str(word) for word in server]
        if not (timeout is None or (isinstance(timeout, int | float) and timeout > 0)):
            raise KimiError(tr("timeout is a number of seconds above 0, or None for no limit."))
        _note_secrets(words, env)
        if earlier := self._open.pop((prefix, *words), None):
            earlier.close()
        if is_url:
            target = _over_http(words[0], self._http_client(words[0]))
        else:
            command = mcp.StdioServerParameters(command=words[0], args=words[1:], env=dict(env))
            # A notebook's own stderr has no file for a child process to write to.
            target = mcp.stdio_client(command, errlog=sys.__stderr__ or sys.stderr)
        connection = McpServer(target, self._registry, timeout)
        try:
            connection._register(prefix, confirm, deferred)
        except BaseException:
            connection.close()
            raise
        self._open[prefix, *words] = connection
        return connection

    def close(self) -> None:
        for connection in self._open.values():
            connection.close()
