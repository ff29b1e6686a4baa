import asyncio
import signal
from datetime import UTC, datetime, timedelta

import psutil
import pytest

import handraise
from handraise import Config, Conflict
from handraise.answers import lifecycle as answers
from handraise.core.request import Question
from handraise.maintenance import mending
from tests.support.processes import client_of, environment, run
from tests.support.project import Project
from tests.support.service import agent, eventually, new_id


async def held(client, agent, query):
    return await client.review((await client.send(agent, Question(query=query))).id)


@pytest.mark.both_databases
async def test_kill_9_of_worker_and_server_mid_draft_mid_judge_and_mid_review(processes, settings, tmp_path):
    project = Project(tmp_path)
    server = processes.listening("serve", env=environment(settings))
    worker = processes.spawn("worker", env=environment(settings))
    await server.healthy()
    async with await client_of(server, settings) as client:
        stalls = project.stall("draft"), project.stall("judge")
        asking = [asyncio.create_task(client.ask("support", query)) for query in ("mid draft", "mid judge")]
        review = await held(client, "support", "unsure")
        waiting = asyncio.create_task(client.wait_for(review.id))
        await eventually(lambda: project.calls("mid draft") and "judge" in project.calls("mid judge"))

        worker.kill()
        server.kill()
        for stall in stalls:
            stall.unlink()
        worker.start()
        await server.start().healthy()

        assert [(await task).answer for task in asking] == ["=Answer to mid draft", "=Answer to mid judge"]
        assert (await client.review(review.id)).deadline == review.deadline
        await client.decide(review.id, "approve", "It is right.")
        assert (await waiting).answer == "=Answer to unsure"
        assert len([event async for event in client.log("request.done")]) == 3
    # Only the calls that were cut off are made again.
    assert project.calls("mid draft") == ["draft", "draft", "judge"]
    assert project.calls("mid judge") == ["draft", "judge", "judge"]
    assert project.calls("unsure") == ["draft", "judge"]
    assert (await worker.stop(), await server.stop()) == (0, 0)


async def test_dev_comes_back_from_kill_9_and_a_deadline_passes_while_everything_is_down(processes, tmp_path):
    project = Project(tmp_path, brief="5s")
    dev = await processes.listening("dev").healthy()
    async with handraise.connect(data=tmp_path / ".handraise") as client:
        stall = project.stall("draft")
        asking = asyncio.create_task(client.ask("support", "mid draft"))
        patient, brief = await held(client, "support", "unsure"), await held(client, "brief", "unsure, briefly")
        await eventually(lambda: project.calls("mid draft"))
        first_children = psutil.Process(dev.pid).children(recursive=True)

        dev.kill()
        stall.unlink()
        await eventually(lambda: datetime.now(UTC) > brief.deadline)
        await dev.start().healthy()

        with pytest.raises(Conflict, match="expired"):
            await client.decide(brief.id, "approve", "Too late.")
        assert (await client.wait_for(brief.id)).outcome == "expired"
        assert (await asking).outcome == "released"
        await client.decide(patient.id, "approve", "It is right.")
        assert (await client.wait_for(patient.id)).outcome == "approved"

    second = await run("dev", cwd=tmp_path)
    assert (second.returncode, "already running" in second.stderr) == (1, True)
    children = psutil.Process(dev.pid).children(recursive=True)
    assert children
    assert await dev.stop(signal.SIGINT) == 0
    assert [child for child in first_children + children if is_alive(child)] == []
    assert "Traceback" not in dev.output
    assert (tmp_path / ".handraise").stat().st_mode & 0o077 == 0


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.both_databases
async def test_with_no_worker_up_a_decision_counts_before_the_deadline_and_not_after(start):
    described = agent("Probably.", 0.5, timeout="8s")
    # Both start first, so that the time to the deadline goes on nothing else.
    service, working = await start(described, worker=False), await start(described)
    in_time, late = await asyncio.gather(working.hold(), working.hold())
    await working.stop()

    await service.client.decide(in_time.id, "approve", "It is right.")
    assert (await service.client.wait_for(in_time.id)).outcome == "approved"
    await eventually(lambda: datetime.now(UTC) > late.deadline)
    with pytest.raises(Conflict, match="expired"):
        await service.client.decide(late.id, "approve", "It is right.")
    await service.stop()

    service = await start(described)
    results = [await service.temporal.get_workflow_handle(review.id).result() for review in (in_time, late)]
    assert [result["outcome"] for result in results] == ["approved", "expired"]


@pytest.mark.both_databases
async def test_mending_finishes_what_a_crash_between_store_and_temporal_left(start, monkeypatch):
    service = await start(Config(agents={"support": agent("Probably.", 0.5)}, mend_every="1s"))
    backend, id = service.backend, new_id()

    async with backend.store.write() as tx:  # The row, and no workflow.
        await answers.accept(backend, tx, "support", Question(id=id, query="Hi"), "app")
    await service.held(id)
    wake = backend.engine.wake

    async def lost(id):
        monkeypatch.setattr(backend.engine, "wake", wake)

    monkeypatch.setattr(backend.engine, "wake", lost)  # The decision, and no signal.
    await service.client.decide(id, "reject")

    assert (await service.temporal.get_workflow_handle(id).result())["outcome"] == "rejected"


async def test_mending_lists_the_waiting_workflows_only_when_one_is_missing(start, monkeypatch):
    service = await start(Config(agents={"support": agent("Probably.", 0.5)}, mend_every="1d"))
    backend, engine, lists = service.backend, service.backend.engine, []
    review = await service.hold()

    async def indexed(count):
        return await engine.count_running() == count

    await eventually(lambda: indexed(1))
    await service.temporal.get_workflow_handle(engine.own_id("mend-at-start")).result()
    running_ids, margin_passed = engine.running_ids, datetime.now(UTC) + timedelta(seconds=5)
    monkeypatch.setattr(engine, "running_ids", lambda: lists.append(1) or running_ids())
    monkeypatch.setattr(mending, "now", lambda: margin_passed)
    async with backend.store.write() as tx:  # Traffic: a request whose workflow is just about to start.
        await answers.accept(backend, tx, "support", Question(query="Hi"), "app")

    await mending.mend_requests(backend, thorough=False)
    assert lists == []

    await service.temporal.get_workflow_handle(review.id).terminate()
    await eventually(lambda: indexed(0))
    await mending.mend_requests(backend, thorough=False)
    assert (lists, (await service.client.get(review.id)).outcome) == ([1], "cancelled")
