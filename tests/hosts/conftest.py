import asyncio
import json
import os
import signal
from asyncio.subprocess import PIPE
from contextlib import suppress

import psutil
import pytest
from filelock import FileLock

from handraise.folder import DataFolder
from handraise.hosts import local_service
from handraise.hosts.coding import abandoned
from tests.support.processes import HANDRAISE, forked_handraise, run
from tests.support.service import eventually, new_id


class Hook:
    """One run of a hook, as its host sees it."""

    def __init__(self, process):
        self.process = process

    async def ended(self):
        async with asyncio.timeout(150):
            output, errors = await asyncio.gather(self.process.stdout.read(), self.process.stderr.read())
            self.code = await self.process.wait()
        self.output, self.errors = output.decode(), errors.decode()
        self.reply = json.loads(self.output or "{}")
        self.specific = self.reply.get("hookSpecificOutput", {})
        return self

    @property
    def silent(self):
        return (self.code, self.output) == (0, "")

    @property
    def denial(self):
        """The reason, if this is a denial that both hosts obey."""
        assert (self.code, list(self.reply)) == (0, ["hookSpecificOutput"]), (self.output, self.errors)
        reason = self.specific["permissionDecisionReason"]
        assert reason.strip()
        assert self.specific == {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return reason


class Session:
    """Sends events in the shapes that Claude Code 2.1.358 and Codex 0.177.3 do."""

    def __init__(self, machine, host):
        self.machine, self.host, self.id = machine, host, new_id()
        self.conversation = f"{host}:{self.id}"

    def event(self, name, **fields):
        own = {"turn_id": "turn-1", "transcript_path": None} if self.host == "codex" else {"transcript_path": "/none"}
        shared = {"session_id": self.id, "cwd": str(self.machine.project), "permission_mode": "default"}
        return shared | own | {"hook_event_name": name} | fields

    def call(self, command=None, *, tool="Bash", arguments=None, **fields):
        arguments = {"command": command} if command else arguments
        return self.event("PreToolUse", tool_name=tool, tool_input=arguments, tool_use_id=f"t_{new_id()}") | fields

    async def begin(self, event, *options, env=None):
        own = {"CLAUDE_PROJECT_DIR": str(self.machine.project)} if self.host == "claude-code" else {}
        command = [*self.machine.program, "hook", "--host", self.host, *options]
        return await self.machine.begin(command, event, env=own | (env or {}))

    async def send(self, event, *options, env=None):
        return await (await self.begin(event, *options, env=env)).ended()

    async def held(self, client, event, *options, env=None):
        """The waiting hook, and its review."""
        hook = await self.begin(event, *options, env=env)
        return hook, await self.review_of(client, event, hook)

    async def review_of(self, client, event, hook):
        async def found():
            assert hook.process.returncode is None, (await hook.ended()).output
            return next((r for r in await client.reviews(kind="action") if r.call_id == event["tool_use_id"]), None)

        return await eventually(found)


class Machine:
    """A user's home, with nothing of the developer's own in reach."""

    def __init__(self, root):
        self.home = root / "home"
        self.project = self.home / "shop"
        self.project.mkdir(parents=True)
        self.folder = DataFolder(root / "data")
        self.claude, self.codex = self.home / "claude-settings", self.home / "codex-settings"
        self.env = {
            "HOME": str(self.home),
            "HANDRAISE_DATA": str(self.folder.path),
            "CLAUDE_CONFIG_DIR": str(self.claude),
            "CODEX_HOME": str(self.codex),
            **{f"XDG_{kind}_HOME": str(self.home / kind.lower()) for kind in ("DATA", "CACHE", "CONFIG", "STATE")},
        }
        self.program = HANDRAISE
        self._started, self._lock = [], FileLock(self.folder.path / "service.lock")

    def session(self, host):
        return Session(self, host)

    def fork_hooks(self):
        """For a test of what hooks say, with many of them. One of how a hook starts or ends needs a new Python."""
        modules = ("hook", "gate", "held_call", "outcomes", "reminders")
        self.program = forked_handraise(*(f"handraise.hosts.coding.{name}" for name in modules))

    def use_as_remote(self, service):
        self.env |= {"HANDRAISE_URL": service.client.url, "HANDRAISE_TOKEN": self.folder.caller_token}

    def use_as_local(self):
        """The test's service shares Temporal, and so does not lock its folder as one started on demand does."""
        self._lock.acquire()

    async def begin(self, command, event, *, env=None):
        """`event` may be raw bytes. None leaves standard input open."""
        pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        env = os.environ | self.env | (env or {})
        process = await asyncio.create_subprocess_exec(
            *command, **pipes, env=env, cwd=self.project, start_new_session=True
        )
        self._started.append(process)
        if event is not None:
            process.stdin.write(event if isinstance(event, bytes) else json.dumps(event).encode())
            process.stdin.close()
        return Hook(process)

    async def handraise(self, *args, env=None):
        return await run(*args, env=self.env | (env or {}), cwd=self.project)

    async def close(self):
        for process in self._started:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
        self._lock.release(force=True)
        await asyncio.to_thread(local_service.stop, self.folder)
        # A canceller of ours would go on looking for this test's service.
        for process in psutil.process_iter(["cmdline"]):
            if {abandoned.__name__, str(self.folder.path)} <= set(process.info["cmdline"] or ()):
                with suppress(psutil.Error):
                    process.kill()


@pytest.fixture
async def machine(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CLAUDE", "CODEX", "XDG_")) or name.endswith("DISPLAY"):
            monkeypatch.delenv(name)
    machine = Machine(tmp_path)
    yield machine
    await machine.close()


@pytest.fixture
async def temporal_at_hand(machine):
    """So that a temporary home does not mean another download."""
    from handraise.service.binary import temporal_binary

    machine.env["HANDRAISE_TEMPORAL_BIN"] = str(await temporal_binary())


@pytest.fixture(params=["claude-code", "codex"])
def session(request, machine):
    return machine.session(request.param)
