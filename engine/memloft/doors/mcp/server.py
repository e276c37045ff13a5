"""A toolbox behind the official SDK."""

from importlib import metadata
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from memloft.doors.mcp.toolbox import Toolbox
from memloft.errors import MemloftError
from memloft.messages import say
from memloft.text.guard.guard import clean_for_model


def build_server(toolbox: Toolbox) -> Server[Any]:
    # In order, so that each call sees the writes before it; off the event loop, so that pings are answered.
    one_at_a_time = anyio.CapacityLimiter(1)
    tools = [_described(toolbox, name) for name in toolbox.definitions]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if request.name not in toolbox.definitions:
            names = ", ".join(toolbox.definitions)
            raise MCPError(
                types.INVALID_PARAMS, say("doors.no_such_mcp_tool", name=request.name, names=names)
            )
        introduction = context.session.client_params
        client = introduction.client_info.name if introduction else ""
        try:
            text, data = await anyio.to_thread.run_sync(
                toolbox.call, request.name, request.arguments or {}, client, limiter=one_at_a_time
            )
        except (MemloftError, OSError) as error:  # a result, so that the model reads it and can try again
            cause = types.TextContent(text=clean_for_model(str(error)))
            return types.CallToolResult(content=[cause], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=data)

    return Server(
        "memloft",
        version=metadata.version("memloft"),
        instructions=toolbox.guidance,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(toolbox: Toolbox, name: str) -> types.Tool:
    writes = name == "memory" and toolbox.may_write
    hints = types.ToolAnnotations(read_only_hint=not writes, destructive_hint=writes, open_world_hint=False)
    return types.Tool.model_validate({"name": name, "annotations": hints, **toolbox.definitions[name]})


def serve_stdio(toolbox: Toolbox) -> None:
    """Until standard input closes."""

    async def serve() -> None:
        server = build_server(toolbox)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
