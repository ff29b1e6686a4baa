"""`handraise hook`: the commands that a person runs. The hook itself starts in `main.py`."""

import asyncio
import json
import os
import sys
import tempfile
import uuid

import click

from handraise.cli.common import Decorator, coroutine, json_option
from handraise.cli.output import print_fields, print_json, say
from handraise.core.errors import ConfigError, HandraiseError
from handraise.folder import DataFolder
from handraise.hosts import local_service
from handraise.hosts.coding import host_settings
from handraise.hosts.coding.event import AWAY
from handraise.hosts.coding.hook import HOSTS
from handraise.hosts.coding.installing import Installation, hosts_here

_NAMES = {"claude-code": "Claude Code", "codex": "Codex"}
_TRUST = "Codex skips a new or changed hook until you trust it: start Codex, and type /hooks."


def _host_option(default: str) -> Decorator:
    return click.option("--host", "hosts", type=click.Choice(HOSTS), multiple=True, help=f"Default: {default}.")


@click.group()
def hook() -> None:
    """Hold a coding agent's risky calls, and give it a task inbox.

    The host itself runs `handraise hook --host claude-code|codex [--wait 9m]`, with its event on standard input.
    """


@hook.command()
@_host_option("each that is on this machine")
@click.option(
    "--wait", default=host_settings.WAIT, show_default=True, help="How long a call waits before it is denied."
)
@click.option("--only", type=click.Choice(["gate", "inbox"]), help="Only hold risky calls, or only give the inbox.")
@click.option("--test/--no-test", "trial", default=None, help="Try an approval afterwards. Default: ask.")
@coroutine
async def install(hosts: tuple[str, ...], wait: str, only: host_settings.Part | None, trial: bool | None) -> None:
    """Add the hooks and the inbox's MCP server to a host's settings, and keep all else in them."""
    folder = DataFolder.of_coding_agents()
    if not (chosen := hosts or hosts_here()):
        raise ConfigError("Neither Claude Code nor Codex was found. Name one, as in --host claude-code.")

    def planned() -> list[Installation]:
        installations = [Installation(host, folder) for host in dict.fromkeys(chosen)]
        for each in installations:
            each.add(wait=wait, only=only)
            each.changes()
        return installations

    # Every file is checked before the fetch, and read again after it, since a running host writes to them too.
    planned()
    await _prepare_service(folder)
    installations = planned()
    for each in installations:
        if _save(each, unchanged="already installed.") and each.host == "codex":
            say(_TRUST, "bold")
        if each.turned_off:
            say(f"No hook runs until you change {each.turned_off}.", "yellow")
    if only != "inbox":
        if "claude-code" in chosen and not os.environ.get("HANDRAISE_URL"):
            say(
                "In a terminal, Claude Code asks about risky calls in its own prompt. Before you leave it, run "
                "`handraise hook away`. In an editor, or in a mode that skips prompts, calls wait in the queue."
            )
        if trial or (trial is None and sys.stdin.isatty() and click.confirm("Try an approval now?", default=True)):
            await _try_approval(installations[0], folder)


def _save(installation: Installation, *, unchanged: str) -> bool:
    changed = " and ".join(map(str, installation.save()))
    say(f"{_NAMES[installation.host]}: " + (f"changed {changed}. Restart it." if changed else unchanged))
    return bool(changed)


async def _prepare_service(folder: DataFolder) -> None:
    """A hook has ten seconds, which is too little for a download, and the wrong moment to learn of a bad token."""
    if not os.environ.get("HANDRAISE_URL"):
        from handraise.service.binary import temporal_binary

        await temporal_binary()
        return
    async with await local_service.caller(folder) as client:
        role = (await client.call("GET", "/me", patience=0))["role"]
    say(f"Calls go to {client.url}, if HANDRAISE_URL and HANDRAISE_TOKEN are set where the host starts.")
    if role != "caller":
        say(f"The agent can read HANDRAISE_TOKEN, whose role is {role}. Give it a caller's token instead.", "yellow")


@hook.command()
@_host_option("both")
def uninstall(hosts: tuple[str, ...]) -> None:
    """Take the hooks and the MCP server out of a host's settings. Tasks and decisions are kept."""
    folder = DataFolder.of_coding_agents()
    installations = [Installation(host, folder) for host in dict.fromkeys(hosts or HOSTS)]
    for each in installations:
        each.remove()
        each.changes()
    for each in installations:
        _save(each, unchanged="nothing to remove.")
        if each.has_plugin:
            say("It still has the handraise plugin, which its own `plugin` command removes.", "yellow")
    if not any(map(_may_use_service, HOSTS)):
        (folder.path / AWAY).unlink(missing_ok=True)  # Or a later install would skip the host's own prompt.
        if local_service.stop(folder):
            say("The local service is stopped.")
    if folder.path.exists():
        say(f"Your data is still in {folder.path}.")


def _may_use_service(host: str) -> bool:
    state = _state_of(host)
    return any(state[key] for key in ("gate", "inbox", "plugin"))


@hook.command()
@coroutine
async def away() -> None:
    """Send Claude Code's risky calls to the queue, in place of its own prompt, until `back`."""
    folder = DataFolder.of_coding_agents()
    async with await local_service.caller(folder) as client:
        folder.create()
        folder.write(AWAY, "")
        say(f"Risky calls now wait at {client.url} and in `handraise review`, until you run `handraise hook back`.")


@hook.command()
def back() -> None:
    """Be asked in Claude Code's own prompt again. Calls that already wait stay in the queue."""
    (DataFolder.of_coding_agents().path / AWAY).unlink(missing_ok=True)
    if url := os.environ.get("HANDRAISE_URL"):
        say(f"While HANDRAISE_URL is set, risky calls still wait at {url}.")
    else:
        say("Claude Code asks about risky calls in its own prompt again.")


@hook.command()
@coroutine
async def dashboard() -> None:
    """Start the local service if need be, and print a link that signs you in, once."""
    say(await _dashboard_link(DataFolder.of_coding_agents()))


async def _dashboard_link(folder: DataFolder) -> str:
    from handraise.client import connect

    if url := os.environ.get("HANDRAISE_URL"):
        return url
    await local_service.ready(folder)
    async with connect(data=folder.path) as client:
        return await client.sign_in_link()


@hook.command()
@_host_option("the first that has the hook")
@coroutine
async def test(hosts: tuple[str, ...]) -> None:
    """Send a made-up risky call through the installed hook, for you to approve or reject. Nothing is run."""
    folder = DataFolder.of_coding_agents()
    installations = (Installation(host, folder) for host in hosts or HOSTS)
    if (installed := next((each for each in installations if each.gate_command), None)) is None:
        raise ConfigError("The hook is not in the host's settings. Run `handraise hook install`.")
    await _try_approval(installed, folder)


async def _try_approval(installed: Installation, folder: DataFolder) -> None:
    say(f"A made-up call is on its way, and nothing will be run. Decide at {await _dashboard_link(folder)}")
    say("or with `handraise review` in another terminal.")
    with tempfile.TemporaryDirectory(prefix="handraise-test-") as project:
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": f"test-{uuid.uuid4()}",
            "cwd": project,
            "permission_mode": "dontAsk",
            "tool_name": "Bash",
            "tool_input": {"command": "git push origin only-a-test"},
        }
        pipe = asyncio.subprocess.PIPE
        environment = os.environ | {"CLAUDE_PROJECT_DIR": project}
        process = await asyncio.create_subprocess_shell(
            installed.gate_command or "", stdin=pipe, stdout=pipe, stderr=pipe, env=environment
        )
        output, errors = await process.communicate(json.dumps(event).encode())
    if process.returncode:
        raise ConfigError(f"The hook cannot run: {errors.decode(errors='replace').strip()} Install it again.")
    reply = json.loads(output or "{}").get("hookSpecificOutput", {})
    if reply.get("permissionDecision") == "deny":
        say(f"The call was denied, and the agent would read: {reply['permissionDecisionReason']}")
    else:
        say(f"The call was approved, and {_NAMES[installed.host]} would now run it.", "green")


@hook.command()
@json_option
@coroutine
async def status(as_json: bool) -> None:
    """Show what is installed, where calls go, and whether the service answers."""
    folder = DataFolder.of_coding_agents()
    hosts = {host: _state_of(host) for host in HOSTS}
    url, service = await _service_state(folder)
    is_away = folder.read(AWAY) is not None
    if as_json:
        print_json({"hosts": hosts, "away": is_away, "url": url, "service": service, "data": folder.path})
        return
    is_queued = is_away or os.environ.get("HANDRAISE_URL")
    risky = "the queue" if is_queued else "Claude Code's own prompt where a person sees it, else the queue"
    installed = [(_NAMES[host], _described(state)) for host, state in hosts.items()]
    print_fields([*installed, ("Risky calls", risky), ("Service", service), ("URL", url), ("Data", folder.path)])


def _state_of(host: str) -> dict[str, object]:
    try:
        found = Installation(host, DataFolder.of_coding_agents())
    except ConfigError as error:
        return {"gate": None, "inbox": None, "plugin": None, "problem": error.message}
    problem = found.turned_off and f"No hook runs until you change {found.turned_off}."
    return {"gate": bool(found.gate_command), "inbox": found.has_inbox, "plugin": found.has_plugin, "problem": problem}


def _described(state: dict[str, object]) -> str:
    parts = " and ".join(part for part in ("gate", "inbox", "plugin") if state[part]) or "not installed"
    return f"{parts}. {state['problem']}" if state["problem"] else parts


async def _service_state(folder: DataFolder) -> tuple[str | None, str]:
    if url := os.environ.get("HANDRAISE_URL"):
        try:
            async with await local_service.caller(folder) as client:
                await client.call("GET", "/me", patience=0, timeout=5)
        except HandraiseError as error:
            return url, error.message
        return url, "running"
    if url := await local_service.answering(folder):
        return url, "running"
    if local_service.is_running(folder):
        return None, "starting"
    log = folder.path / local_service.LOG
    return None, "stopped, and starts when needed" + (f". Its last run is in {log}" if log.exists() else "")


@hook.command()
def stop() -> None:
    """Stop the local service. It starts again when needed, with its config as it then is, and nothing is lost."""
    folder = DataFolder.of_coding_agents()
    if local_service.stop(folder):
        say("The local service is stopped.")
    elif local_service.is_running(folder):
        raise ConfigError(f"The service on {folder.path} was not started on demand. Stop it where it was started.")
    else:
        say("The local service is not running.")
