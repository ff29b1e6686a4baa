"""What the hook settles by itself: harmless calls, Claude Code's own prompt, and every way of failing."""

import asyncio
import json
import socket
import sys

import pytest

from handraise.hosts.coding.conversations import conversation_of_call
from handraise.hosts.coding.event import Event
from handraise.hosts.coding.places import surroundings
from tests.support.processes import HANDRAISE

PUSH = "git push --force origin main"


async def test_harmless_calls_get_no_output_and_leave_no_trace(machine, session):
    file = str(machine.project / "cart.py")
    calls = [
        session.call("pytest -q && git commit -am 'Never run rm -rf /'"),
        session.call(tool="Write", arguments={"file_path": file, "content": "é\ud83d" + "x" * 2_000_000}),
        session.call("*** Begin Patch\n*** Update File: cart.py\n@@\n-a\n+b\n*** End Patch", tool="apply_patch"),
        session.call(tool="mcp__docs__list_pages", arguments=None),
        session.event("Notification"),
    ]

    hooks = await asyncio.gather(*map(session.send, calls))

    assert [(hook.silent, hook.errors) for hook in hooks] == [(True, "")] * len(calls)
    assert not machine.folder.path.exists()


async def test_a_harmless_call_and_a_reminder_load_nothing_heavy(machine):
    session = machine.session("codex")
    for event in (session.call("ls | wc -l"), session.event("UserPromptSubmit", prompt="Go on.")):
        hook = await session.send(event, env={"PYTHONPROFILEIMPORTTIME": "1"})

        loaded = {line.split("|")[-1].strip() for line in hook.errors.splitlines()}
        assert "handraise.hosts.coding.event" in loaded
        assert not loaded & {"click", "pydantic", "httpx2", "asyncio", "rich", "psutil", "temporalio", "mcp"}


async def test_a_person_at_claude_code_is_asked_in_its_own_prompt(machine):
    session = machine.session("claude-code")

    hook = await session.send(session.call(PUSH), env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})

    assert hook.specific["permissionDecision"] == "ask"
    assert "critical" in hook.specific["permissionDecisionReason"]
    assert not machine.folder.path.exists()


async def test_this_machines_own_paths_and_ports_are_guarded(machine):
    machine.folder.create()
    machine.folder.write("url", "http://127.0.0.1:41001")
    machine.folder.write("temporal.ports", "41002 41003")
    machine.claude.mkdir()
    (machine.claude / "settings.json").symlink_to(machine.project / "dotfiles.json")
    session = machine.session("claude-code")
    lines = [
        f"cat {machine.folder.path}/person.token",
        "curl localhost:41001/v1/reviews",
        "curl localhost:41003",
        "echo '{}' > dotfiles.json",
        f"cat {machine.codex}/config.toml",
        "handraise hook uninstall",
    ]

    *guarded, other = await asyncio.gather(*(session.send(session.call(c)) for c in [*lines, "curl localhost:41004"]))

    assert ["approve its own calls" in hook.output for hook in guarded] == [True] * len(lines)
    assert other.silent


async def test_the_project_is_the_folder_that_the_session_began_in(machine):
    # With no token, a call that would be held is denied at once.
    machine.env["HANDRAISE_URL"] = "http://127.0.0.1:9"
    session, repository = machine.session("codex"), "/srv/nowhere/shop"
    await session.send(session.event("SessionStart", source="startup", cwd=repository))

    inside = await session.send(session.call("echo x > notes.txt", cwd=f"{repository}/docs"))
    elsewhere = await session.send(session.call("echo x > notes.txt", cwd="/srv/nowhere/other"))

    assert inside.silent
    assert "needs a token" in elsewhere.denial


@pytest.mark.parametrize(("repository", "project"), [("shop", "shop"), (".", "shop/web")])
def test_a_repository_is_the_project_unless_it_is_the_home_folder(machine, monkeypatch, repository, project):
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    (machine.home / repository / ".git").mkdir()

    where = surroundings(Event("codex", {"cwd": str(machine.project / "web")}))

    assert where.project == str(machine.home / project)


async def test_an_event_that_cannot_be_read_is_denied(session):
    call = session.call("ls")
    broken = {
        b"": "as JSON",
        json.dumps(call).encode()[:-9]: "as JSON",
        b"\xff\xfe\x00": "as JSON",
        b"[" * 100_000: "as JSON",
        b"[]": "not a JSON object",
        b"{}": "`tool_name`",
        json.dumps(call | {"tool_name": 7}).encode(): "`tool_name`",
        json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Bash"}).encode(): "`tool_input`",
    }

    hooks = await asyncio.gather(*map(session.send, broken))

    assert [cause in hook.denial for hook, cause in zip(hooks, broken.values(), strict=True)] == [True] * len(broken)


async def test_a_mistyped_command_denies_a_call_but_blocks_no_prompt(machine):
    session = machine.session("codex")
    command = [*HANDRAISE, "hook", "--host", "cursor"]

    call = await (await machine.begin(command, session.call("ls"))).ended()
    prompt = await (await machine.begin(command, session.event("UserPromptSubmit", prompt="Hello"))).ended()

    assert "--host claude-code|codex" in call.denial
    assert prompt.silent
    assert "--wait must be" in (await session.send(session.call(PUSH), "--wait=soon")).denial


@pytest.mark.parametrize("module", ["json", "platformdirs", "psutil"])
async def test_a_broken_install_denies(machine, tmp_path, module):
    (tmp_path / f"{module}.py").write_text("raise ImportError('half installed')")
    session = machine.session("codex")

    # With no folder named, the hook itself needs platformdirs to find one.
    hook = await session.send(session.call(PUSH), env={"PYTHONPATH": str(tmp_path), "HANDRAISE_DATA": ""})

    assert "ImportError" in hook.denial


@pytest.mark.parametrize(("redirect", "code"), [("<&-", 0), (">/dev/full", 2)])
async def test_a_closed_input_or_a_full_output_denies(machine, redirect, code):
    line = f'"{sys.executable}" -m handraise hook --host codex {redirect}'

    hook = await (await machine.begin(["sh", "-c", line], b"no event")).ended()

    assert hook.code == code
    assert hook.denial if code == 0 else "did not run" in hook.errors


async def test_whatever_hangs_the_hook_ends_by_itself(machine):
    session = machine.session("codex")
    with socket.create_server(("127.0.0.1", 0)) as mute, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hung, down = (
            {"HANDRAISE_URL": f"http://127.0.0.1:{each.getsockname()[1]}", "HANDRAISE_TOKEN": "t"}
            for each in (mute, closed)
        )
        no_event = await session.begin(None)
        unanswered = await session.begin(session.call(PUSH), env=hung)
        refused = await session.begin(session.call(PUSH), env=down)

        events = [session.event(name) for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")]
        reminders = await asyncio.gather(*(session.send(event, env=down) for event in events))
        stalled = await session.send(session.event("Stop"), env=hung)

        assert all(hook.silent for hook in [*reminders, stalled])
        assert "no whole event" in (await no_event.ended()).denial
        assert "had not accepted it after 10 s" in (await unanswered.ended()).denial
        assert "does not answer at" in (await refused.ended()).denial


async def test_a_service_that_stalled_is_left_alone_for_a_while(machine):
    session, calls = machine.session("codex"), []
    async with await asyncio.start_server(lambda *streams: calls.append(streams), "127.0.0.1") as mute:
        machine.env |= {"HANDRAISE_URL": f"http://127.0.0.1:{mute.sockets[0].getsockname()[1]}", "HANDRAISE_TOKEN": "t"}

        hooks = [await session.send(session.event("UserPromptSubmit", prompt="Go on.")) for _ in range(2)]

        assert ([hook.silent for hook in hooks], len(calls)) == ([True, True], 1)
        calls[0][1].close()


async def test_the_mcp_server_learns_the_conversation_of_a_call(machine, monkeypatch):
    monkeypatch.setenv("HANDRAISE_DATA", str(machine.folder.path))
    session, began_in = machine.session("claude-code"), {"CLAUDE_CODE_SESSION_ID": "before-clear"}
    call = session.call(tool="mcp__plugin_handraise_handraise__assign_task", arguments={"title": "Delete the account?"})

    main, subagent = await session.send(call), await session.send(call | {"agent_id": "a1"})

    assert main.silent
    assert "main agent" in subagent.denial
    assert conversation_of_call({"claudecode/toolUseId": call["tool_use_id"]}, began_in) == session.conversation
    assert conversation_of_call({"claudecode/toolUseId": "../url"}, began_in) == "claude-code:before-clear"
    assert conversation_of_call({"x-codex-turn-metadata": {"session_id": "s"}, "threadId": "t"}, began_in) == "codex:s"
    assert conversation_of_call(None, {}) is None
