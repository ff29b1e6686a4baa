"""The Python examples of the general pages, run as they are written. Each part of the product tests its own page."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import handraise
from handraise.client.blocking import BlockingClient
from tests.support.data import ROOT
from tests.support.forking import forked
from tests.support.manual import blocks, run_blocks, run_code
from tests.support.processes import run
from tests.support.provider import Calls, ProviderServer, verdict
from tests.support.service import HISTORIES, eventually


def reply(request):
    return verdict(0.1 if "No idea." in request.user else 0.9) if request.is_judge else "On the Orders page."


@pytest.fixture
def server(monkeypatch):
    with ProviderServer(reply) as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def config_of(tmp_path, monkeypatch):
    """Save a page's first config in the working folder."""
    monkeypatch.chdir(tmp_path)

    def save(page):
        (tmp_path / "handraise.toml").write_text(blocks(page, "toml")[0])
        return handraise.Config.load("handraise.toml")

    return save


@pytest.mark.server
async def test_the_readmes_program_answers_and_waits_for_the_review_command(server, config_of, tmp_path):
    config_of(ROOT / "README.md")
    [program] = blocks(ROOT / "README.md", "python")

    running = asyncio.create_task(run("-c", program, program=forked("anthropic")))
    await eventually(lambda: running.done() or (tmp_path / ".handraise" / "url").exists(), 150)
    async with handraise.connect() as client:
        await eventually(client.reviews)
    await run("review", stdin="y\n")

    assert (await running).stdout == "On the Orders page.\nRefunded 640 for A-17.\n", (await running).stderr


@pytest.mark.parametrize("page", ["answers", ROOT / "handraise" / "AGENTS.md"], ids=["answers", "AGENTS.md"])
async def test_the_examples_hold_under_the_pages_config(page, start, server, config_of):
    service = await start(config_of(page))

    await run_blocks(page, client=service.client)

    assert [event.data["decision"] async for event in service.client.log("decision.recorded")] == ["override"]


async def test_the_two_forms_of_a_config_agree(config_of):
    config_of("configuration")

    assert (await run_blocks("configuration"))["agent"].review.timeout == "24h"


async def test_the_clients_and_the_apis_examples(start, server, config_of, folder, monkeypatch):
    service = await start(config_of("answers"))
    monkeypatch.setenv("HANDRAISE_DATA", str(folder.path))
    blocking, events, mounted = blocks("client", "python")

    await asyncio.to_thread(exec, blocking, names := {})
    await run_code(events, client=service.client)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"HANDRAISE_URL": service.client.url, "PATH": path, "NO_PROXY": "127.0.0.1"}
    curled = await run("-ec", blocks("api", "sh")[0], program=["sh"], env=env)
    monkeypatch.delenv("HANDRAISE_DATA")
    exec(mounted, names)

    def health():
        with TestClient(names["app"]) as browser:
            return browser.get("/agent/healthz").status_code

    assert isinstance(names["service"], BlockingClient)
    assert json.loads(curled.stdout)["answer"] == "On the Orders page.", curled.stderr
    assert await asyncio.to_thread(health) == 200


async def test_the_tool_loops_agent_looks_up_the_callers_own_order(start, server):
    service = await start((await run_blocks("tool-loop"))["support"])
    server.play(Calls(("lookup_order", {"order": "A-17"})))

    answer = await service.client.ask("support", "What did A-17 cost?", metadata={"customer": 17})

    assert (await service.client.get(answer.actions[0])).result == {"order": "A-17", "customer": 17, "total": 40}


@pytest.mark.server
async def test_the_testing_pages_tests_pass(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(HISTORIES / "task", "histories")

    tests = [test for name, test in (await run_blocks("testing")).items() if name.startswith("test_")]

    assert [await test() for test in tests] == [None, None]
