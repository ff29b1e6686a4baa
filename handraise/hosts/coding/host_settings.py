"""What a host's settings must say to run our hooks and MCP server. The installer and the plugins both follow it."""

import math
import re
import shlex
from collections.abc import Sequence
from typing import Any, Literal

from handraise.core.risk.own import INBOX_TOOLS
from handraise.hosts.coding.gate import INBOX_TOOL
from handraise.hosts.coding.limits import GRACE, seconds
from handraise.hosts.coding.responder import ACCEPT_WITHIN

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
_FAILED = "handraise could not check this call."
# Exit code 2 denies, so the call is held even when Python cannot start. Codex also needs a reason on standard error.
_DENY_ON_FAILURE = {"claude-code": " || exit 2", "codex": f" || ! echo {_FAILED} >&2 || exit 2"}
# Codex runs this in PowerShell or in cmd.exe. PowerShell turns every failure into exit code 1, and its version 5 has
# no `||`. It reads up to the `#`. To cmd.exe all that is more arguments, and what follows it is the test.
_DENY_ON_WINDOWS = (
    f" ; if ($LASTEXITCODE -ne 0) {{ [Console]::Error.WriteLine('{_FAILED}'); exit 2 }}"
    f" # & (if errorlevel 0 if not errorlevel 1 exit 0) & echo {_FAILED} 1>&2 & exit 2"
)


def hooks(
    host: str, program: str, *, wait: str = WAIT, only: Part | None = None, windows: bool = False
) -> dict[str, list[Json]]:
    """By event. `program` is the start of a shell line that runs handraise, and `windows` says that this is Windows."""
    command = f"{program} hook --host {host}"
    # Claude Code would choose between Git Bash and PowerShell by what is installed.
    shell = {"shell": "powershell"} if windows and host == "claude-code" else {}

    def group(line: str = command, *, timeout: int = 15, matcher: str | None = None, **more: object) -> Json:
        handler = {"type": "command", "command": line, "timeout": timeout, **shell, **more}
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}

    # The host must outlast our own deadline, since it runs the tool when it gives up on a hook.
    outlast = math.ceil(ACCEPT_WITHIN + seconds(wait) + GRACE) + 45
    # The gate needs these two as well, to learn the project and the service's rules.
    events = {"SessionStart": [group()], "UserPromptSubmit": [group()]}
    if only == "inbox":
        events["PreToolUse"] = [group(matcher=f"^{INBOX_TOOL}")]
    else:
        line = f"{command} --wait {wait}"
        strict = {"onFailure": "block"} if host == "claude-code" else {"commandWindows": line + _DENY_ON_WINDOWS}
        status = "handraise is checking this call. If it stays, it waits for you in `handraise review` or the dashboard"
        line += _DENY_ON_WINDOWS if windows else _DENY_ON_FAILURE[host]
        events["PreToolUse"] = [group(line, timeout=outlast, matcher="*", statusMessage=status, **strict)]
        if host == "codex":
            events["PermissionRequest"] = [group()]
    if only != "gate":
        events["Stop"] = [group()]
        events["SessionEnd"] = [group(timeout=3)]
        if host == "claude-code":
            line = f"{command} --wake --wait {wait}" + (" ; exit $LASTEXITCODE" if windows else "")
            events["Stop"].append(group(line, timeout=outlast, asyncRewake=True))
    return events


def program(words: Sequence[str], *, windows: bool) -> str:
    """The start of a line that runs these words in each shell that a host may use."""
    if not windows:
        return shlex.join(words)
    path = words[0].replace("\\", "/")
    # PowerShell runs a quoted path only after `&`, which means something else to cmd.exe.
    return " ".join([path if re.fullmatch(r"[\w:/.~-]+", path) else f'cmd /d /c call "{words[0]}"', *words[1:]])


def server(host: str, words: list[str]) -> Json:
    start = {"command": words[0], "args": [*words[1:], "mcp"]}
    return start | {"env_vars": FORWARDED} if host == "codex" else {"type": "stdio"} | start


def is_our_hook(handler: object) -> bool:
    """Also one from another Python, or typed in from the docs. Not a longer line of the user's that includes ours."""
    line = handler.get("command") if isinstance(handler, dict) else None
    start = r"""(\S*handraise(\.exe)?|(\S+|'.+'|(cmd /d /c call )?".+") -P -m handraise)"""
    ends = "|".join(map(re.escape, [*_DENY_ON_FAILURE.values(), _DENY_ON_WINDOWS, " ; exit $LASTEXITCODE"]))
    return isinstance(line, str) and bool(re.fullmatch(rf"{start} hook --host[\w =.-]+({ends})?", line.strip()))


def is_our_server(entry: object) -> bool:
    """Not one that the user has pointed at a URL, or starts in a way of their own."""
    if not isinstance(entry, dict):
        return False
    by_name = entry.get("args") == ["mcp"] and re.search(r"(^|[/\\])handraise(\.exe)?$", str(entry.get("command")))
    return bool(by_name or entry.get("args") == ["-P", "-m", "handraise", "mcp"])
