"""`handraise gateway` as a process, and the guide's examples."""

import asyncio
import json
import os
import shlex
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from handraise.cli.gateway import gateway
from handraise.config import Config
from handraise.core.errors import ConfigError, NotFound
from handraise.folder import DataFolder
from handraise.gateway.running import run
from handraise.gateway.service import Service
from handraise.gateway.upstream import Address, Command
from handraise.hosts import local_service
from tests.support.actions import next_review
from tests.support.gateway import PROGRAMS, Wire, gateway_of, needs_node, text
from tests.support.manual import blocks
from tests.support.processes import forked_handraise
from tests.support.service import agent, plain_http


@asynccontextmanager
async def on_stdio(*args, env, cwd):
    process = await asyncio.create_subprocess_exec(
        *forked_handraise("mcp"), "gateway", *args, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=os.environ | env, cwd=cwd
    )

    async def write(message):
        process.stdin.write(json.dumps(message).encode() + b"\n")

    async def hear():
        async for line in process.stdout:
            wire.heard.append(json.loads(line))

    wire, hearing = Wire(write, {}), asyncio.create_task(hear())
    try:
        await wire.shake_hands()
        yield wire, process
    finally:
        process.stdin.close()
        await asyncio.gather(process.wait(), hearing)


@needs_node
async def test_the_guides_example_guards_the_filesystem_server_from_npm(start, tmp_path):
    files = tmp_path / "files"
    files.mkdir()
    (files / "hours.txt").write_text("9 to 5")
    service = await start(Config.parse(blocks("gateway", "toml")[0].encode(), "the guide"))
    described = json.loads(blocks("gateway", "json")[0])["mcpServers"]["files"]
    ours = described["args"][: described["args"].index("--") + 1]
    env = dict(zip(described["env"], (service.client.url, service.client.token), strict=True))
    program, *args = [*forked_handraise("mcp"), *ours, str(PROGRAMS / "mcp-server-filesystem"), str(files)]

    async with Client(StdioServerParameters(command=program, args=args, env=os.environ | env)) as client:
        read = await client.call_tool("read_text_file", {"path": str(files / "hours.txt")})
        assert read.structured_content == {"content": "9 to 5"}
        moved = await client.call_tool("move_file", {"source": str(files / "hours.txt"), "destination": "gone"})
        assert moved.is_error and "not permitted" in moved.content[0].text

        writing = asyncio.create_task(client.call_tool("write_file", {"path": str(files / "new.txt"), "content": "Hi"}))
        review = await next_review(service)
        assert review.risk.consequential and not (files / "new.txt").exists()
        await service.client.decide(review.id, "approve")
        assert not (await writing).is_error and (files / "new.txt").read_text() == "Hi"


@pytest.mark.server
async def test_with_nothing_set_up_it_starts_the_local_service_and_asks_by_risk(shop, tmp_path, monkeypatch):
    folder = DataFolder(tmp_path / "data")
    env = {"HANDRAISE_DATA": str(folder.path), "DISPLAY": "", "WAYLAND_DISPLAY": ""}
    try:
        async with on_stdio("--wait", "1s", "--", *shop.command.words, env=env, cwd=tmp_path) as (client, process):
            await local_service.ready(folder, within=150)
            assert text(await client.call("get_stock")) == "get_stock {}"
            for calling in [await client.start_call(tool) for tool in ("get_report", "delete_orders")]:
                assert "waits for a person" in text(await client.reply(calling))

            # The client hears of a death in mid-call, and then sees the gateway end as the server did.
            assert "may or may not" in text(await client.call("crash"))
            assert await process.wait() == 1 and b"Error: The server has stopped." in await process.stderr.read()
        assert [name for name, _ in shop.ran] == ["get_stock", "crash"]

        monkeypatch.setenv("HANDRAISE_DATA", str(folder.path))
        named = Service("support", None, needs_token=True)
        assert await named.agent() == "coding"
        await named.close()
    finally:
        await asyncio.to_thread(local_service.stop, folder)


async def test_listening_reports_rules_at_start_and_stops_on_a_signal(start, shop, processes):
    service = await start(agent(tools={"allow": ["get_*"], "deny": ["drop_*"]}))
    env = {"HANDRAISE_URL": service.client.url, "HANDRAISE_TOKEN": service.client.token}

    process = await processes.spawn(
        "gateway", "support", "--listen", 0, "--", *shop.command.words, env=env, program=forked_handraise("mcp")
    ).says("/mcp")

    report, address = process.output.splitlines()
    assert report == 'handraise: The deny rule "drop_*" names no tool of this server.'
    async with plain_http() as http:
        assert (await http.post(address.split()[-1])).status_code == 401
    assert await process.stop() == 0


async def test_a_mistake_stops_it_at_start(start, shop):
    service = await start(agent())
    mistakes = [
        (shop.command, "suport", NotFound, "There is no agent 'suport'. The agents are: support"),
        (Command((str(shop.folder / "missing"),)), "support", ConfigError, "cannot be started: No such file"),
        (
            Address(service.client.url, {"Authorization": service.client.token}),
            "support",
            ConfigError,
            "must never get",
        ),
    ]
    for server, name, error, words in mistakes:
        async with gateway_of(service, server, agent=name) as ours:
            with pytest.raises(error, match=words):
                await run(ours, ("127.0.0.1", 0), asyncio.Event())


def test_a_projects_service_is_never_started_without_its_config(tmp_path, monkeypatch):
    (tmp_path / "handraise.toml").touch()
    monkeypatch.chdir(tmp_path)

    named, unnamed = (Service(name, None, needs_token=True) for name in ("support", None))

    assert (named.folder.path, named.on_demand) == (tmp_path / ".handraise", False)
    assert (unnamed.folder, unnamed.on_demand) == (DataFolder.of_user(), True)
    assert not Service("support", str(tmp_path / "mis" / "typed"), needs_token=True).on_demand


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("support", "Name one server"),
        ("support --url http://127.0.0.1/mcp -- npx server", "Name one server"),
        ("support npx server", "Put `--` before"),
        ("support --url tools.example.com", "must start with http"),
        ("support --listen everywhere -- npx server", "must be a port"),
        ("support --header 'A: b' -- npx server", "--header is for a server at --url"),
        ("support --url http://127.0.0.1/mcp --header 'A: ${HANDRAISE_TOKEN}'", "handraise's own"),
        ("support --url http://127.0.0.1/mcp --header 'A: ${NOT_SET_ANYWHERE}'", "is not set"),
    ],
)
def test_a_wrong_command_line_is_named(line, words):
    ran = CliRunner().invoke(gateway, shlex.split(line))

    assert ran.exit_code == 2 and words in ran.output


def test_the_guides_commands_are_understood(monkeypatch):
    monkeypatch.setenv("TOOLS_KEY", "theirs")
    lines = [
        line for block in blocks("gateway", "sh") for line in block.splitlines() if line.startswith("handraise gateway")
    ]

    given = [gateway.make_context("gateway", shlex.split(line)[2:]).params for line in lines]

    assert [each["agent"] for each in given[:2]] == ["support", None]
    assert given[-1]["headers"] == {"Authorization": "Bearer theirs"} and given[-1]["listen"] == ("127.0.0.1", 8700)
