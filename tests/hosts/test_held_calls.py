"""Risky calls, from a real hook process through a real service."""

import asyncio
import os
import signal
import sys

import pytest

from handraise.config import Config
from handraise.core.agent import Agent
from handraise.core.errors import Conflict
from handraise.folder import DataFolder
from tests.support.service import eventually

PUSH = "git push origin main"


@pytest.fixture
async def client(machine, start):
    service = await start(Config())
    machine.use_as_remote(service)
    return service.client


async def test_claude_code_is_told_to_allow_edit_or_deny(machine, client):
    machine.fork_hooks()
    session = machine.session("claude-code")
    asked = {"command": "git push --force origin main", "description": "Publish", "timeout": 5000}
    edited = asked | {"command": PUSH}

    hook, review = await session.held(client, session.call(arguments=asked))
    assert (review.tool, review.arguments, review.risk.tier) == ("Bash", asked, "critical")
    assert (review.agent, review.conversation, review.project) == ("coding", session.conversation, str(machine.project))
    await client.decide(review.id, "override", "Never force.", arguments=edited)
    await hook.ended()
    assert (hook.specific["permissionDecision"], hook.specific["updatedInput"]) == ("allow", edited)
    assert "Never force." in hook.specific["additionalContext"]
    assert (await client.get(review.id)).run == "claimed"

    hook, review = await session.held(client, session.call("rm -rf src"))
    await client.decide(review.id, "reject", "That is the only copy.")
    assert "That is the only copy." in (await hook.ended()).denial
    again = await session.send(session.call(arguments={"command": "rm -rf src", "description": "Tidy up"}))
    assert "That is the only copy." in again.denial

    hook, review = await session.held(client, session.call(PUSH))
    await client.decide(review.id, "approve", always="project")
    await hook.ended()
    assert (hook.specific["permissionDecision"], "updatedInput" in hook.specific) == ("allow", False)
    assert (await session.send(session.call("git push origin docs"))).specific["permissionDecision"] == "allow"


async def test_codex_gets_only_replies_that_it_obeys(machine, client):
    session = machine.session("codex")

    def prompt(command):
        arguments = {"command": command, "description": "Needs the network"}
        return session.send(session.event("PermissionRequest", tool_name="Bash", tool_input=arguments))

    hook, review = await session.held(client, session.call(PUSH))
    await client.decide(review.id, "approve")
    assert (await hook.ended()).silent
    assert (await prompt("git push origin other")).silent
    assert (await prompt(PUSH)).specific == {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    assert (await prompt(PUSH)).silent

    hook, review = await session.held(client, session.call("git push -f"))
    await client.decide(review.id, "override", arguments={"command": PUSH})
    await hook.ended()
    assert (hook.specific["permissionDecision"], hook.specific["updatedInput"]) == ("allow", {"command": PUSH})

    hook, review = await session.held(client, session.call("git push -f"))
    await client.decide(review.id, "override", arguments={"command": ["git", "status"]})
    assert "no `command` as text" in (await hook.ended()).denial


async def test_a_call_that_nobody_decides_or_that_cannot_be_sent_is_denied(machine, client):
    session = machine.session("codex")
    huge = session.call(tool="Write", arguments={"file_path": "/etc/motd", "content": "x" * 1_100_000})

    assert "in time" in (await session.send(session.call(PUSH), "--wait", "1s")).denial
    assert "token" in (await session.send(session.call(PUSH), env={"HANDRAISE_TOKEN": "revoked"})).denial
    assert "1,000,000" in (await session.send(huge)).denial
    assert await client.reviews() == []


@pytest.mark.parametrize("how", ["stops the hook", "kills its group", "kills only the shell"])
async def test_a_call_that_the_host_abandons_cancels_its_review(machine, client, how):
    session = machine.session("codex")
    call = session.call(PUSH)
    line = f'"{sys.executable}" -m handraise hook --host codex'
    hook = await machine.begin(["sh", "-c", f"exec {line}" if how == "stops the hook" else f"{line} || exit 2"], call)
    review = await session.review_of(client, call, hook)

    if how == "kills its group":
        os.killpg(hook.process.pid, signal.SIGKILL)
    else:
        hook.process.send_signal(signal.SIGTERM if how == "stops the hook" else signal.SIGKILL)

    assert (await client.wait_for(review.id, wait=60)).outcome == "cancelled"
    with pytest.raises(Conflict):
        await client.decide(review.id, "approve")
    if how == "stops the hook":
        assert "stopped" in (await hook.ended()).denial


async def test_our_own_deadline_denies_when_the_service_has_gone(machine, start):
    service = await start(Config())
    machine.use_as_remote(service)
    session = machine.session("codex")
    hook = await session.begin(session.call(PUSH), "--wait", "6s")
    assert b"waiting for a person at" in await hook.process.stderr.readline()

    hook.process.send_signal(signal.SIGSTOP)
    await service.stop()
    hook.process.send_signal(signal.SIGCONT)

    assert "Nobody approved it" in (await hook.ended()).denial


async def test_claude_code_uses_the_queue_when_nobody_is_at_its_prompt(machine, start, tmp_path):
    machine.fork_hooks()
    client = (await start(Config())).client
    machine.use_as_local()
    session = machine.session("claude-code")
    (notifier := tmp_path / "notify-send").write_text(f'#!/bin/sh\necho "$@" > "{tmp_path}/notice"\n')
    notifier.chmod(0o755)
    (tmp_path / "osascript").symlink_to(notifier)
    machine.env |= {"DISPLAY": ":none", "PATH": f"{tmp_path}:{os.environ['PATH']}"}

    await session.held(client, session.call(PUSH), env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    assert "handraise review" in await eventually(lambda: DataFolder(tmp_path).read("notice"))

    at_terminal = {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}
    unseen = [(mode, {}) for mode in ("auto", "bypassPermissions", None)]
    for mode, env in [*unseen, ("default", {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"})]:
        await session.held(client, session.call(PUSH, permission_mode=mode), env=at_terminal | env)

    assert client.url in (await machine.handraise("hook", "away")).stdout
    await session.held(client, session.call(PUSH), env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})

    await machine.handraise("hook", "back")
    assert (await session.send(session.call(PUSH))).specific["permissionDecision"] == "ask"


async def test_a_teams_rules_hold_for_harmless_calls_too(machine, start):
    machine.fork_hooks()
    rules = {
        "deny": [{"tool": "WebFetch", "reason": "Use the mirror."}],
        "ask": [{"tool": "Edit", "when": {"file_path": {"in_folder": "migrations"}}, "reason": "Schema changes."}],
        "allow": ["mcp__slack__*"],
    }
    client = (await start(coding=Agent.model_validate({"tools": rules}))).client
    machine.use_as_local()
    session = machine.session("claude-code")

    def edit(path):
        return session.call(tool="Edit", arguments={"file_path": str(machine.project / path)})

    await session.send(session.event("SessionStart", source="startup"))
    fetch = await session.send(session.call(tool="WebFetch", arguments={"url": "https://example.com"}))
    post = await session.send(session.call(tool="mcp__slack__post_message", arguments={"text": "Done"}))
    schema, code = await asyncio.gather(session.send(edit("migrations/1.sql")), session.send(edit("cart.py")))

    assert "Use the mirror." in fetch.denial
    assert post.silent  # No person said yes, so Claude Code's own permissions still apply.
    assert (schema.specific["permissionDecision"], "Schema changes." in schema.output) == ("ask", True)
    assert code.silent
    assert await client.reviews() == []
