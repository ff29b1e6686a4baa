"""Putting the MCP server together."""

import inspect
import re
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from mcp.server import MCPServer
from mcp.server.apps import Apps, ResourcePermissions
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.types import ToolAnnotations

from handraise.inbox.panel_tools import PanelTools, may_draw_panel
from handraise.inbox.tools import Tools
from handraise.inbox.transport import Transport

PANEL = "ui://handraise/my-tasks.html"

INSTRUCTIONS = """\
handraise gives your person an inbox that lasts through turns, compaction and restarts. When you need something that \
only they can do, answer or choose, call assign_task and carry on with other work. Their responses reach you in a \
message, or through list_tasks. Acknowledge each one once you have read it. Call wait_for_responses only when nothing \
else can be done. Never ask for a secret. Only the main agent assigns tasks, and only your person responds to them."""

# Each after those that it imports.
_SCRIPTS = ("dom", "bridge", "drafts", "task", "sections", "main")
_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)


def panel_html() -> str:
    """One document with no outside parts, since a host's sandbox has no network."""
    folder = files("handraise.inbox") / "panel"
    shared = files("handraise") / "dashboard" / "lib"
    sources = [shared / "dom.js", shared / "invisible.js", *(folder / f"{name}.js" for name in _SCRIPTS)]
    script = "\n".join(_MODULE_SYNTAX.sub("", source.read_text("utf-8")) for source in sources)
    parts = {"/* style */": (folder / "panel.css").read_text("utf-8"), "/* script */": script}
    return re.sub(r"/\* \w+ \*/", lambda mark: parts[mark[0]], (folder / "panel.html").read_text("utf-8"))


async def _hide_panel_tools(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    """A host that knows nothing of panels would offer their tools to its model."""
    result = await call_next(ctx)
    if ctx.method != "tools/list" or may_draw_panel(ctx) or not isinstance(result, dict):
        return result
    return result | {"tools": [tool for tool in result["tools"] if not hasattr(PanelTools, tool["name"])]}


def _described(tool: Any, title: str, *, reads: bool = False) -> dict[str, Any]:
    # With these hints, hosts run the tool without a prompt of their own.
    hints = ToolAnnotations(read_only_hint=reads, destructive_hint=False, open_world_hint=False)
    text = re.sub(r"(?<!\n)\n(?!\n)", " ", inspect.getdoc(tool) or "")
    return {"title": title, "description": text, "annotations": hints}


def build_server(transport: Transport) -> MCPServer[Any]:
    tools, apps = Tools(transport), Apps()
    permissions = ResourcePermissions(clipboard_write={})
    apps.add_html_resource(PANEL, panel_html(), name="My tasks", permissions=permissions, prefers_border=True)
    apps.tool(resource_uri=PANEL, **_described(tools.my_tasks, "My tasks", reads=True))(tools.my_tasks)
    server = MCPServer[Any](
        "handraise",
        instructions=INSTRUCTIONS,
        version=version("handraise"),
        extensions=[apps],
        log_level=None,
        subscriptions=False,
        middleware=[_hide_panel_tools],
    )
    at_hand = {"anthropic/alwaysLoad": True}
    for tool, title, reads in (
        (tools.assign_task, "Assign a task", False),
        (tools.list_tasks, "List tasks", True),
        (tools.withdraw_task, "Withdraw a task", False),
        (tools.acknowledge_responses, "Acknowledge responses", False),
        (tools.wait_for_responses, "Wait for responses", True),
    ):
        server.add_tool(tool, meta=at_hand, **_described(tool, title, reads=reads))
    for name, tool in inspect.getmembers(PanelTools(transport), inspect.ismethod):
        if name.startswith("panel_"):
            # With no `resourceUri`, so that no host draws a new panel for each of the panel's own calls.
            only_app = {"ui": {"visibility": ["app"]}}
            server.add_tool(tool, meta=only_app, **_described(tool, "My tasks panel", reads=name == "panel_view"))
    return server
