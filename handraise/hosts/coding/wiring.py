"""What a host's settings must say to run our hooks and MCP server. The installer and the plugins both follow it."""

import math
import re
from typing import Any, Literal

from handraise.core.risk.own import INBOX_TOOLS
from handraise.hosts.coding.exchange import ACCEPT_WITHIN
from handraise.hosts.coding.gate import INBOX_TOOL
from handraise.hosts.coding.limits import GRACE, seconds

Part = Literal["gate", "inbox"]
Json = dict[str, Any]

WAIT = "1h"
SERVER = "handraise"
PERMISSIONS = [f"mcp__{SERVER}__{tool}" for tool in sorted(INBOX_TOOLS)]
"""Without these, Claude Code would stop the agent to ask whether it may leave a question."""
FORWARDED = [
    "HANDRAISE_URL",
    "HANDRAISE_TOKEN",
    "HANDRAISE_DATA",
    "HANDRAISE_CONFIG",
    "HANDRAISE_TEMPORAL_BIN",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
]
"""Codex gives hooks its whole environment, but an MCP server only what is named. Both must find the same service."""


def hooks(host: str, program: str, *, wait: str = WAIT, only: Part | None = None) -> dict[str, list[Json]]:
    """By event. `program` is the start of a shell line that runs handraise."""
    command = f"{program} hook --host {host}"

    def group(line: str = command, *, timeout: int = 15, matcher: str | None = None, **more: object) -> Json:
        handler = {"type": "command", "command": line, "timeout": timeout, **more}
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}

    # The host must outlast our own deadline, since it runs the tool when it gives up on a hook.
    outlast = math.ceil(ACCEPT_WITHIN + seconds(wait) + GRACE) + 45
    # The gate needs these two as well, to learn the project and the service's rules.
    events = {"SessionStart": [group()], "UserPromptSubmit": [group()]}
    if only == "inbox":
        events["PreToolUse"] = [group(matcher=f"^{INBOX_TOOL}")]
    else:
        strict = {"onFailure": "block"} if host == "claude-code" else {}
        status = "handraise is checking this call. If it stays, it waits for you in `handraise review` or the dashboard"
        # Exit code 2 denies, so the call is held even when Python cannot start.
        line = f"{command} --wait {wait} || exit 2"
        events["PreToolUse"] = [group(line, timeout=outlast, matcher="*", statusMessage=status, **strict)]
        if host == "codex":
            events["PermissionRequest"] = [group()]
    if only != "gate":
        events["Stop"] = [group()]
        events["SessionEnd"] = [group(timeout=3)]
        if host == "claude-code":
            line = f"{command} --wake --wait {wait}"
            events["Stop"].append(group(line, timeout=outlast, asyncRewake=True))
    return events


def server(host: str, program: list[str]) -> Json:
    start = {"command": program[0], "args": [*program[1:], "mcp"]}
    return start | {"env_vars": FORWARDED} if host == "codex" else {"type": "stdio"} | start


def is_our_hook(handler: object) -> bool:
    """Also one from another Python, or typed in from the docs. Not a longer line of the user's that includes ours."""
    line = handler.get("command") if isinstance(handler, dict) else None
    program = r"""(\S*handraise(\.exe)?|(\S+|'.+'|".+") -P -m handraise)"""
    return isinstance(line, str) and bool(re.fullmatch(rf"{program} hook --host[\w =.-]+( \|\| exit 2)?", line.strip()))


def is_our_server(entry: object) -> bool:
    """Not one that the user has pointed at a URL, or starts in a way of their own."""
    if not isinstance(entry, dict):
        return False
    by_name = entry.get("args") == ["mcp"] and re.search(r"(^|[/\\])handraise(\.exe)?$", str(entry.get("command")))
    return bool(by_name or entry.get("args") == ["-P", "-m", "handraise", "mcp"])
