"""One run, from an empty folder to its evidence."""

import asyncio
import sys
import uuid
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from temporalio.service import RPCError

from benchmarks.cluster import Cluster, cluster
from benchmarks.faults import agents, decisions, deploy
from benchmarks.faults.chaos import Chaos
from benchmarks.faults.evidence import Evidence, events, needs_no_workflow, read_record
from benchmarks.faults.reviewers import Reviewers
from benchmarks.faults.traffic import PEOPLE, Traffic, plan
from tests.support.provider import Calls, ProviderServer, Request

PATIENCE = 150
"""Seconds in which nothing ends, after which the run stops and leaves the rest to the checker."""


async def run(
    folder: Path, *, requests: int, rounds: int, callers: int, seed: int, python: Sequence[str] = (sys.executable,)
) -> Evidence:
    evidence, orders = Evidence(), plan(requests, seed)
    async with AsyncExitStack() as stack:
        provider = stack.enter_context(ProviderServer(_call_once)).base_url("openai")
        (folder / deploy.FILE).write_text(agents.config(provider, deployed=True))
        parts = await stack.enter_async_context(
            cluster(folder, agents.config(provider, deployed=False), PEOPLE, each=2, python=python)
        )
        traffic = await stack.enter_async_context(Traffic(parts, evidence, seed))
        chaos, reviewers = Chaos(parts, evidence.kills, seed), Reviewers(traffic, seed)

        def progress() -> float:
            return traffic.sent / requests

        async def to_the_end() -> None:
            await asyncio.gather(
                chaos.strike(rounds, progress),
                deploy.Deploy(parts, chaos, traffic, reviewers).play(progress),
                decisions.Decisions(traffic, reviewers).play(max(rounds, 1), progress),
                *(traffic.call(orders) for _ in range(callers)),
            )
            await chaos.healed()
            while not await _at_rest(parts, traffic):
                await asyncio.sleep(1)

        async with asyncio.TaskGroup() as group:
            listening = map(traffic.subscribe, ("app", "admin"))
            always = [reviewers.work(), *listening, *map(chaos.supervise, parts.parts.values())]
            tasks = [group.create_task(job) for job in (to_the_end(), *always)]
            heard = -1
            while not tasks[0].done() and heard < (heard := len(evidence.heard)):
                await asyncio.wait(tasks[:1], timeout=PATIENCE)
            for task in tasks:
                task.cancel()
        await read_record(parts, folder, evidence)
    return evidence


def _call_once(request: Request) -> Calls | str:
    return Calls(("reimburse", {"number": 1})) if len(request.messages) == 1 else f"Draft {uuid.uuid4().hex}"


async def _at_rest(parts: Cluster, traffic: Traffic) -> bool:
    """Every stored request is done and heard of, and each that needs a workflow has one, which is closed."""
    entries, params = [], {"limit": 500}
    while params.get("cursor", True):
        page = await traffic.insist("admin", "GET", "/requests", **params)
        entries, params = entries + page["items"], params | {"cursor": page["next"]}
    if {entry["id"] for entry in entries} - {event["id"] for event in traffic.evidence.heard}:
        return False
    with suppress(RPCError):
        runs = [each async for each in parts.temporal.list_workflows()]
        ids = {entry["id"] for entry in entries}
        if any(each.id in ids and not each.close_time for each in runs):
            return False
        for id in ids - {each.id for each in runs}:
            if not needs_no_workflow(await traffic.insist("admin", "GET", f"/requests/{id}/timeline")):
                return False
        return True
    return False


def figures(evidence: Evidence) -> dict[str, object]:
    """What the run held. A check of a run in which nothing happened would prove nothing."""
    requests = [timeline["request"] for timeline in evidence.record.values()]
    approvals = [each for timeline in evidence.record.values() for each in events(timeline, "approval.recorded")]
    trials = {request["id"] for request in requests if request["agent"] == "looping"}
    accepted = {reply["id"] for reply in evidence.replies}
    return {
        "kills": Counter(name.partition("-")[0] for name in evidence.kills),
        "accepted": len(accepted),
        "stored with no reply": len(evidence.record.keys() - accepted - trials),
        "trials and their calls": len(trials),
        "kinds": Counter(request["kind"] for request in requests),
        "outcomes": Counter(request["outcome"] for request in requests),
        "decisions": Counter(str(decision["status"] or "no reply") for decision in evidence.decisions),
        "edits that needed a second approver": sum(event["data"]["edited"] for event in approvals),
        "sent after the deploy": len(evidence.after_deploy["sent"]),
        "tool runs": len(evidence.runs),
        "versions learned": evidence.versions,
    }
