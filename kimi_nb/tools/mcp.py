"""An MCP server's tools as ordinary tools."""

import asyncio
import atexit
import re
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any, Self

from ..core.errors import KimiError
from ..core.text import brief, plural
from ..system.threads import in_event_loop, outcome
from .registry import Tool, make_tool, shared

try:
    import mcp
except ImportError:
    raise KimiError('MCP needs its extra: pip install ".[mcp]" in the kimi_nb folder.') from None

_CONNECT_SECONDS = 60
_CLOSE_SECONDS = 10
_open: dict[tuple[str, ...], "McpServer"] = {}


class McpServer:
    """A connection. `close()`, the end of a `with` block or the kernel's exit shuts it down."""

    def __init__(self, target: Any) -> None:
        self.tools: list[Tool] = []
        self._connected: Future[tuple[mcp.Client, list[Any]]] = Future()
        self._stop: Future[None] = Future()
        self._serving = in_event_loop(self._serve(target))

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
            if shared.get(tool.name) is tool:
                del shared[tool.name]
        self.tools = []
        self._stop.cancel()
        wait([self._serving], _CLOSE_SECONDS)

    async def _serve(self, target: Any) -> None:
        """The SDK must be entered and left in one task, so this one lasts."""
        task = asyncio.current_task()
        assert task
        self._stop.add_done_callback(lambda _: task.get_loop().call_soon_threadsafe(task.cancel))
        try:
            async with asyncio.timeout(_CONNECT_SECONDS) as limit, mcp.Client(target) as client:
                page = await client.list_tools()
                listed = list(page.tools)
                while page.next_cursor:
                    page = await client.list_tools(cursor=page.next_cursor)
                    listed += page.tools
                limit.reschedule(None)
                self._connected.set_result((client, listed))
                await asyncio.Event().wait()
        except (Exception, asyncio.CancelledError) as error:
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            if not self._connected.done():
                self._connected.set_exception(
                    KimiError(
                        f"Cannot connect to the MCP server ({brief(str(cause) or repr(cause))}). "
                        "Check the command or the address."
                    )
                )

    def _register(self, prefix: str, confirm: bool, deferred: bool) -> None:
        client, listed = outcome(self._connected)
        tools = {}
        for remote in listed:
            name = re.sub(r"[^A-Za-z0-9_-]|^(?=[\d-])", "_", prefix + remote.name)[:128]
            if name in shared or name in tools:
                raise KimiError(f'A tool called {name} exists. Give this server a prefix="my_".')
            try:
                tools[name] = make_tool(
                    _caller(client, remote.name),
                    name=name,
                    description=remote.description,
                    schema=remote.input_schema,
                    confirm=confirm,
                    deferred=deferred,
                )
            except KimiError as error:  # The user cannot mend it, and may want the others.
                print(f"Left out the server's tool {name}: {error}", file=sys.stderr)
        shared.update(tools)
        self.tools = list(tools.values())


def _caller(client: mcp.Client, name: str) -> Any:
    async def call(**arguments: Any) -> Any:
        result = await client.call_tool(name, arguments)
        parts = [getattr(getattr(p, "resource", p), "text", f"[{p.type}]") for p in result.content]
        if result.is_error:
            raise RuntimeError("\n".join(parts))
        return "\n".join(parts) if parts else result.structured_content

    return call


def connect_mcp(
    server: str | Sequence[str],
    *,
    env: Mapping[str, str] | None = None,
    prefix: str = "",
    confirm: bool = True,
    deferred: bool = False,
) -> McpServer:
    """Register the tools of an MCP server: a URL, or a command as a list of words.

    Connecting to the same server again replaces the earlier connection.
    """
    target: Any = server
    if not server or (isinstance(server, str) and not server.startswith(("http://", "https://"))):
        raise KimiError('Give a URL, or the command as a list: ["python", "server.py"].')
    words = [server] if isinstance(server, str) else [str(word) for word in server]
    if earlier := _open.pop((prefix, *words), None):
        earlier.close()
    if not isinstance(server, str):
        command = mcp.StdioServerParameters(command=words[0], args=words[1:], env=dict(env or {}))
        # A notebook's own stderr has no file for a child process to write to.
        target = mcp.stdio_client(command, errlog=sys.__stderr__ or sys.stderr)
    connection = McpServer(target)
    try:
        connection._register(prefix, confirm, deferred)
    except BaseException:
        connection.close()
        raise
    _open[prefix, *words] = connection
    return connection


@atexit.register
def _close_all() -> None:
    for connection in _open.values():
        connection.close()
