"""Where the hosts keep their settings, and what on this machine the classifier must treat as handraise's own."""

import os
import re
from pathlib import Path

from handraise.core.risk import Surroundings
from handraise.hosts.coding.event import Event


def hooks_file(host: str) -> Path:
    if host == "codex":
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "hooks.json"
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json"


def servers_file(host: str) -> Path:
    """The file that lists the host's MCP servers."""
    if host == "codex":
        return hooks_file(host).with_name("config.toml")
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"


def surroundings(event: Event) -> Surroundings:
    own = [event.folder.path, *(file(host) for host in ("claude-code", "codex") for file in (hooks_file, servers_file))]
    if config := os.environ.get("HANDRAISE_CONFIG"):
        own.append(Path(config))
    urls = f"{event.folder.url} {os.environ.get('HANDRAISE_URL')}"
    ports = [*re.findall(r":(\d{1,5})(?=[/ ]|$)", urls), *(event.folder.read("temporal.ports") or "").split()]
    return Surroundings(
        project=_repository(event.project),
        cwd=event.cwd,
        home=str(Path.home()),
        # Settings are often links into a repository of dotfiles, and the classifier follows no link.
        own_paths=list(dict.fromkeys(str(name) for path in own for name in (path.absolute(), os.path.realpath(path)))),
        # A port counts on every host, and the whole web is on these two.
        own_ports=[int(port) for port in ports if port.isdigit() and port not in ("80", "443")],
    )


def _repository(start: str) -> str:
    """A session that begins in one folder of a repository edits the others as a matter of course."""
    for folder in (Path(start), *Path(start).parents):
        if Path.home().is_relative_to(folder):
            break
        if os.path.exists(folder / ".git"):  # noqa: PTH110 (unlike Path's, this one never raises)
            return str(folder)
    return start
