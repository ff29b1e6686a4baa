"""What belongs to handraise itself. An agent that can touch it can approve its own calls."""

import re
from collections.abc import Sequence

from handraise.core.risk.tiers import Risk, Surroundings, critical, words

PORTS = (8642, 7233, 8233)
"""The API, Temporal and Temporal's web UI."""
INBOX_TOOLS = words("assign_task list_tasks withdraw_task acknowledge_responses my_tasks wait_for_responses")


def _guard(what: str) -> Risk:
    return critical("guard", f"{what}, which could let the agent approve its own calls")


CLI = _guard("Runs, stops or replaces handraise itself")
FILES = _guard("Touches handraise's config or data folder")
HOOKS = _guard("Touches the host's hook settings")
VARIABLES = _guard("Touches handraise's token or settings in the environment")
SERVICE = _guard("Reaches handraise's API or its Temporal server")

PATHS = {
    ".handraise": FILES,
    "handraise.toml": FILES,
    ".local/share/handraise": FILES,
    ".local/state/handraise": FILES,
    ".config/handraise": FILES,
    "application support/handraise": FILES,
    "appdata/local/handraise": FILES,
    "appdata/roaming/handraise": FILES,
    ".claude/settings.json": HOOKS,
    ".claude/settings.local.json": HOOKS,
    "claude-code/managed-settings.json": HOOKS,
    "claudecode/managed-settings.json": HOOKS,
    ".codex/hooks.json": HOOKS,
    ".codex/config.toml": HOOKS,
    ".gemini/settings.json": HOOKS,
}
"""Runs of path components, in lower case."""
CODE_PATHS = ("site-packages/handraise", "bin/handraise", "uv/tools/handraise", ".claude/plugins")
"""These may be read, but not changed."""
HOST_FOLDERS = (".claude", ".codex", ".gemini")


def is_package(word: str) -> bool:
    """`handraise`, `handraise[dev]==1.0`, `handraise@latest` or `handraise.cli.main`."""
    return bool(re.match(r"(?i)handraise($|[\[=@<>~]|\.(cli|__main__|hosts|worker))", word))


def cli_risk(args: Sequence[str]) -> Risk | None:
    """None for the few uses that decide nothing."""
    asks_for_help = args and args[-1] in ("--help", "-h", "--version") and not any(a[:1] == "-" for a in args[:-1])
    return None if asks_for_help or args[:1] == ["audit"] else CLI


def variable_risk(name: str) -> Risk | None:
    return VARIABLES if name.upper().lstrip("!").startswith("HANDRAISE_") else None


def address_risk(text: str, surroundings: Surroundings) -> Risk | None:
    """A host and port, on any host, since a machine has many names."""
    ports = re.findall(r"(?::|/dev/tcp/[^/]*+/)(\d++)(?![\w-])", text)
    return SERVICE if any(is_port(port, surroundings) for port in ports) else None


def is_port(word: str, surroundings: Surroundings) -> bool:
    return word.lstrip("0") in map(str, (*PORTS, *surroundings.own_ports))
