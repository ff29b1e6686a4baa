"""The official client against the real command and the real /mcp."""

import asyncio
import json
import os
from contextlib import AsyncExitStack, suppress

import httpx2
import mcp
import psutil
import pytest
from fastapi import FastAPI
from filelock import FileLock

import handraise
from handraise.api.app import build_app
from handraise.core.risk.own import INBOX_TOOLS
from handraise.hosts import local_service
from handraise.hosts.coding.conversations import note_call
from handraise.inbox.panel_tools import META
from handraise.inbox.server import PANEL, build_server
from tests.inbox.support import APPS, PROTOCOLS, TOKEN, ServiceTransport, over_http, refusal, served, use
from tests.support.processes import forked_handraise
from tests.support.service import eventually


def on_stdio(folder, *arguments, env=None, **options):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("CLAUDE")}
    program, *words = forked_handraise("handraise.inbox.server")
    command = mcp.StdioServerParameters(
        command=program,
        args=[*words, "mcp", *arguments],
        env=inherited | {"HANDRAISE_DATA": str(folder.path)} | (env or {}),
        cwd=folder.path.parent,
    )
    return mcp.Client(command, **options)


@pytest.fixture
def own_service(folder):
    """Stops the local service that the test's `handraise mcp` starts."""
    yield
    local_service.stop(folder)


@pytest.mark.timeout(400)
async def test_tasks_last_through_a_restart_of_everything_on_both_transports_and_protocols(folder, own_service):
    async def connect(stack, *, over):
        clients = {}
        for version, options in PROTOCOLS.items():
            if over == "stdio":
                opening = on_stdio(folder, **options)
            else:
                opening = over_http(f"{folder.url}/mcp", folder.caller_token, **options)
            client = clients[f"{over} {version}"] = await stack.enter_async_context(opening)
            assert client.protocol_version == version
        return clients

    async with AsyncExitStack() as stack:
        with FileLock(folder.path / "start.lock"):  # No service can start, and the handshake does not mind.
            clients = await connect(stack, over="stdio")
            for client in clients.values():
                assert {tool.name for tool in (await client.list_tools()).tools} == set(INBOX_TOOLS)
        url = await local_service.ready(folder, within=170)
        clients |= await connect(stack, over="http")
        async with handraise.connect(data=folder.path) as person:
            for way, client in clients.items():
                first = await use(client, "assign_task", {"threadId": way}, kind="answer", title=f"Is {way} up?")
                await use(client, "assign_task", {"threadId": way}, kind="do", title="Check the logs")
                assert first["dashboard"].startswith(f"{url}/#/tasks?conversation=codex%3A")
                await person.decide(first["task"]["id"], "override", answer=f"{way} is up.")
    process = psutil.Process(int(folder.read("service.pid").split()[0]))
    everything = [process, *process.children(recursive=True)]
    for one in everything:
        with suppress(psutil.NoSuchProcess):
            one.kill()
    await eventually(lambda: not local_service.is_running(folder))

    async with AsyncExitStack() as stack:
        clients = await connect(stack, over="stdio")
        await eventually(lambda: local_service.answering(folder), 170)  # Nothing but `handraise mcp` started it.
        clients |= await connect(stack, over="http")
        for way, client in clients.items():
            listed = await use(client, "list_tasks", {"threadId": way})
            [response] = listed["responses"]
            assert (response["answer"], [task["title"] for task in listed["open"]]) == (
                f"{way} is up.",
                ["Check the logs"],
            )
            await use(client, "acknowledge_responses", {"threadId": way}, ids=[response["id"]])
            listed = await use(client, "list_tasks", {"threadId": way})
            assert (listed["responses"], listed["closed"][0]["ending"]) == ([], f"answered: {way} is up.")

        # On stdio beside the local service, and only there, the panel answers as the person.
        drawing = await stack.enter_async_context(on_stdio(folder, "--conversation", "mine", extensions=APPS))
        task = (await use(drawing, "assign_task", kind="do", title="Sign it"))["task"]
        given = (await drawing.call_tool("my_tasks", {})).meta[META]
        sent = {"conversation": "mine", "key": given["key"], "task": task["id"], "version": 1, "decision": "approve"}
        assert (await use(drawing, "panel_respond", **sent))["view"]["unread"][0]["by"] == "local-person"


async def test_stdio_finds_its_conversation_and_never_takes_the_most_recent(start, folder):
    service = await start()
    remote = {"HANDRAISE_URL": service.client.url, "HANDRAISE_TOKEN": folder.caller_token}

    async with on_stdio(folder, env=remote, extensions=APPS) as client:
        first = await use(client, "assign_task", kind="do", title="Water the plants")
        assert (await use(client, "list_tasks"))["open"] == [first["task"]]
        assert not (await client.call_tool("my_tasks", {})).meta[META]["view"]["writable"]
    ended = (await service.client.inbox(first["inbox"])).conversation
    assert ended.ended_at and ended.project == str(folder.path.parent)

    async with on_stdio(folder, env=remote, mode="legacy") as client:
        second = await use(client, "list_tasks")
        assert second["open"] == [] and second["inbox"] != first["inbox"] and "plants" not in json.dumps(second)
        assert (await use(client, "list_tasks", inbox=first["inbox"]))["open"] == [first["task"]]

        async def has_ended():
            return (await service.client.inbox(first["inbox"])).conversation.ended_at

        assert not await has_ended()
        [server] = [
            child
            for child in psutil.Process().children()
            if child.status() != "zombie" and child.cmdline()[-1:] == ["mcp"]
        ]
        server.terminate()  # As some hosts do, with stdin still open.
        await eventually(has_ended)

    async with on_stdio(folder, env=remote | {"CLAUDE_CODE_SESSION_ID": "at-spawn"}) as client:
        note_call(folder, "toolu_1", "claude-code:after-clear")
        for call, session in (("toolu_1", "after-clear"), ("toolu_2", "at-spawn")):
            meta = {"claudecode/toolUseId": call}
            said = await use(client, "assign_task", meta, kind="do", title=session, inbox=first["inbox"])
            assert "inbox" not in said
            assert [task.title for task in (await service.client.inbox(f"claude-code:{session}")).open] == [session]
        await service.stop()
        assert "Carry on with other work" in await refusal(client, "list_tasks")
    assert not local_service.is_running(folder)


async def test_http_needs_a_callers_token_and_works_mounted_with_no_lifespan(start, folder):
    service = await start()
    service.backend.url = None  # As in an app that does not know where it is mounted.

    async def backend():
        return service.backend

    host = FastAPI()
    host.mount("/tools/agent", build_app(backend))
    async with served(host) as root, httpx2.AsyncClient(trust_env=False) as http:
        url, token = f"{root}/tools/agent/mcp", folder.caller_token
        for bearer, status in ((None, 401), ("hr_wrong", 401), (await service.token("ana", "reviewer"), 403)):
            reply = await http.post(url, json={}, headers={"Authorization": f"Bearer {bearer}"} if bearer else {})
            assert (reply.status_code, "error" in reply.json()) == (status, True)

        async with over_http(url, token, mode="legacy") as one, over_http(url, token, mode="legacy") as two:
            first = await use(one, "assign_task", kind="do", title="Water the plants")
            assert first["dashboard"].startswith(f"{root}/tools/agent/#/tasks?conversation=mcp%3A")
            assert [len((await use(client, "list_tasks"))["open"]) for client in (one, two)] == [1, 0]
        assert (await service.client.inbox(first["inbox"])).conversation.ended_at

        async with over_http(url, token, mode="2026-07-28") as client:
            first = await use(client, "assign_task", kind="do", title="Feed the cat")
            assert f'inbox="{first["inbox"]}"' in first["message"]
            assert (await use(client, "list_tasks"))["open"] == []
            assert (await use(client, "list_tasks", inbox=first["inbox"]))["open"] == [first["task"]]
            assert "exactly what an earlier result gave" in await refusal(client, "list_tasks", inbox="codex:theirs")
            for key in ("vscode.conversationId", "openai/session"):
                await use(client, "assign_task", {key: "a"}, kind="do", title="Only in chat a")
                assert [len((await use(client, "list_tasks", {key: chat}))["open"]) for chat in "ab"] == [1, 0]

        async with over_http(url, await service.token("other", "caller")) as client:
            assert (await use(client, "list_tasks", inbox=first["inbox"]))["open"] == []

        for options in PROTOCOLS.values():
            # Even with an admin's token, the panel is read-only.
            named = f"{url}?conversation=nightly&project=shop"
            async with over_http(named, folder.person_token, extensions=APPS, **options) as client:
                task = (await use(client, "assign_task", kind="do", title="Sign it"))["task"]
                given = (await client.call_tool("my_tasks", {})).meta[META]
                pass_ = {"conversation": "nightly", "key": given["key"]}
                view = (await use(client, "panel_view", **pass_))["view"]
                assert (view["writable"], view["conversation"]["project"], len(view["open"])) == (False, "shop", 1)
                sent = pass_ | {"task": task["id"], "version": 1, "decision": "approve"}
                assert "read-only" in await refusal(client, "panel_respond", **sent)


async def test_the_tools_teach_and_their_text_stands_alone(start, folder, caplog):
    caplog.set_level("INFO")
    person = (await start()).client
    theirs = await person.assign("theirs", "do", "Not yours")
    async with mcp.Client(build_server(ServiceTransport(folder, "mine"))) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        for lesson in ("Carry on with other work", "Never ask for a password", "Only the main agent"):
            assert lesson in tools["assign_task"].description
        assert (
            max(len(text.encode()) for text in (client.instructions, *(t.description for t in tools.values()))) < 2048
        )
        assert tools["my_tasks"].meta["ui"]["resourceUri"] == PANEL

        async def text(tool, **arguments):
            return (await client.call_tool(tool, arguments)).content[0].text

        assert "nothing to wait for" in await text("wait_for_responses")
        task = (await use(client, "assign_task", kind="choose", title="Which?", options=["Red", "Blue"]))["task"]
        assert f"{task['id']} is already open" in await text("assign_task", kind="do", title="which")
        assert "two to four" in await refusal(client, "assign_task", kind="choose", title="Or?")
        said = await refusal(client, "assign_task", kind="do", title=f"Use {TOKEN}", confirm_secret=True)
        assert "a GitHub token" in said and TOKEN not in said + caplog.text
        shown = await text("my_tasks")
        assert "Red | Blue" in shown and person.tasks_url("mine") in shown and "Not yours" not in shown
        assert "End your turn" in await text("wait_for_responses", seconds=0.1)

        waiting = asyncio.create_task(text("wait_for_responses", seconds=9999))
        await person.decide(task["id"], "override", answer="Blue")
        assert "Chose: Blue" in await waiting
        assert "already responded" in await text("withdraw_task", id=task["id"])

        ids = [(await use(client, "assign_task", kind="do", title=f"Task {n}"))["task"]["id"] for n in range(5)]
        assert "withdraw one" in await refusal(client, "assign_task", kind="do", title="One more")
        assert "Withdrew" in await text("withdraw_task", id=ids[0])
        assert "already closed" in await text("withdraw_task", id=ids[0])
        assert "no open task" in await refusal(client, "withdraw_task", id=theirs.id)
        assert (await person.get(theirs.id)).status == "waiting"


async def test_the_panels_tools_need_a_key_that_the_model_never_sees(start, folder):
    person = (await start()).client
    mine, theirs = await person.assign("mine", "do", "Sign it"), await person.assign("theirs", "do", "Sign it")
    server = build_server(ServiceTransport(folder, "mine"))
    async with mcp.Client(server) as plain, mcp.Client(server, extensions=APPS) as drawing:
        assert META not in ((await plain.call_tool("my_tasks", {})).meta or {})
        opened = await drawing.call_tool("my_tasks", {})
        key = opened.meta[META]["key"]
        page = (await drawing.read_resource(PANEL)).contents[0]
        assert page.mime_type == "text/html;profile=mcp-app"
        assert key not in page.text + opened.model_dump_json(exclude={"meta"})

        hidden = [tool for tool in (await drawing.list_tools()).tools if tool.name not in INBOX_TOOLS]
        assert {tuple(tool.meta["ui"]["visibility"]) for tool in hidden} == {("app",)}
        everything = {"task": mine.id, "version": 1, "decision": "approve", "responses": [], "delivery": "saved"}
        everything |= {"source": "theirs", "tasks": [], "drafts": {}}
        for tool in hidden:
            for conversation, wrong in (("mine", ""), ("mine", "é" * 64), ("theirs", key)):
                said = await refusal(drawing, tool.name, conversation=conversation, key=wrong, **everything)
                assert "Only the My tasks panel" in said
        reply = await use(drawing, "panel_respond", conversation="mine", key=key, **everything | {"task": theirs.id})
        assert reply["error"]["code"] == "conflict"
    assert len(await person.reviews()) == 2
