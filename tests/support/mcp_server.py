"""A real MCP server: on stdio, or on HTTP at the port given."""

import os
import sys

from mcp.server import MCPServer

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


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
