"""Servers from npm and PyPI, and the protocol's own conformance suite."""

import re
import subprocess
import sys
from pathlib import Path

from handraise.gateway.upstream import Command
from tests.support.actions import next_review
from tests.support.forking import forked
from tests.support.gateway import PROGRAMS, listening, needs_node, text, wired
from tests.support.processes import run
from tests.support.service import agent, eventually


async def test_the_git_server_from_pypi(start, tmp_path):
    repository = tmp_path / "repository"
    git = ["git", "-C", repository, "-c", "user.name=Ann", "-c", "user.email=ann@example.com"]
    repository.mkdir()
    for words in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Begin"]):
        subprocess.run([*git, *words], check=True)
    service = await start(agent(tools={"allow": ["git_status"], "deny": ["git_reset"]}))
    here = {"repo_path": str(repository)}

    async with wired(service, Command((*forked("mcp"), "-m", "mcp_server_git", "-r", str(repository)))) as client:
        assert "nothing to commit" in text(await client.call("git_status", here))
        assert "not permitted" in text(await client.call("git_reset", here))
        calling = await client.start_call("git_create_branch", here | {"branch_name": "wrong"})
        await service.client.decide(
            (await next_review(service)).id, "override", arguments=here | {"branch_name": "right"}
        )
        await client.reply(calling)

    branches = subprocess.check_output([*git, "branch"], text=True)
    assert "right" in branches and "wrong" not in branches


@needs_node
async def test_the_server_from_npm_that_has_everything(start):
    service = await start(agent(tools={"allow": ["*"]}))
    able = {"sampling": {}, "roots": {}, "tasks": {}}

    async with wired(service, Command((str(PROGRAMS / "mcp-server-everything"),)), capabilities=able) as client:
        [roots, *_] = await eventually(lambda: client.told("roots/list"))
        await client.send(id=roots["id"], result={"roots": [{"uri": "file:///shop"}]})
        assert "file:///shop" in text(await client.call("get-roots-list"))
        assert "image" in [block["type"] for block in (await client.call("get-tiny-image"))["content"]]
        assert (
            "temperature" in (await client.call("get-structured-content", {"location": "Chicago"}))["structuredContent"]
        )
        assert (await client.ask("prompts/get", name="simple-prompt"))["messages"]
        uri = (await client.ask("resources/list"))["resources"][0]["uri"]
        assert (await client.ask("resources/read", uri=uri))["contents"][0]["uri"] == uri

        await client.call("trigger-long-running-operation", {"duration": 0.02, "steps": 2}, progressToken=7)
        progress = [each["params"] for each in client.told("notifications/progress")]
        assert progress == [{"progress": done, "total": 2, "progressToken": 7} for done in (1, 2)]

        calling = await client.start_call("trigger-sampling-request", {"prompt": "Hello."})
        [asking] = await eventually(lambda: client.told("sampling/createMessage"))
        said = {"role": "assistant", "model": "ours", "content": {"type": "text", "text": "Good day."}}
        await client.send(id=asking["id"], result=said)
        assert "Good day." in text(await client.reply(calling))

        task = (await client.ask("tools/call", name="simulate-research-query", arguments={"topic": "paint"}, task={}))[
            "task"
        ]
        assert (await client.polled(task["taskId"]))["status"] == "completed"
        report = text(await client.ask("tasks/result", taskId=task["taskId"]))
        *_, last = [event async for event in service.client.log("request.created")]
        assert "paint" in report and text((await service.client.get(last.request)).result) == report


@needs_node
async def test_the_conformance_suite_passes_through_the_gateway(start, tmp_path):
    service = await start(agent(tools={"allow": ["*"]}))
    server = Command((sys.executable, "-IS", str(Path(__file__).with_name("conforming.py"))))

    async with listening(service, server, token=service.client.token) as url:
        ran = await run("server", "--url", url, "--suite", "all", program=[PROGRAMS / "conformance"], cwd=tmp_path)

    summary = ran.stdout.partition("SUMMARY")[2]
    assert ran.returncode == 0 and re.search(r"Total: \d\d passed, 0 failed", summary), summary or ran.stderr
