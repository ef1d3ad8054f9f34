"""A real MCP server: on stdio, or on HTTP at the port given."""

import asyncio
import os
import sys

from mcp.server import MCPServer
from mcp_types import CallToolResult, ToolAnnotations

server = MCPServer("test", log_level="ERROR")


@server.tool(name="math.add")
def add(a: int, b: int = 1) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
def fail() -> str:
    raise RuntimeError("out of order")


@server.tool()
def form(required: bool) -> str:
    return "Kimi would refuse this schema."


@server.tool()
def process() -> str:
    return f"{os.getpid()} {os.environ.get('MOONSHOT_API_KEY')}"


server.tool(name="a.b")(lambda: "dot")
server.tool(name="a_b")(lambda: "bar")
server.tool(name="search_tools")(lambda: "theirs")
log = []


@server.tool()
def give(result: dict) -> CallToolResult:
    return CallToolResult.model_validate(result)


@server.tool()
async def write(text: str, seconds: float = 0) -> str:
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        log.append("cancelled")
        raise
    log.append(text)
    return "ok"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
async def read(meet: bool = False) -> list[str]:
    if meet:
        await both.wait()
    return log


both = asyncio.Barrier(2)

if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
