"""One run, from an empty folder to its evidence."""

import asyncio
from collections import Counter
from contextlib import suppress
from pathlib import Path

from temporalio.service import RPCError

from benchmarks.cluster import Cluster, cluster
from benchmarks.faults.agents import CONFIG
from benchmarks.faults.chaos import Chaos
from benchmarks.faults.evidence import Evidence, read_record
from benchmarks.faults.traffic import PEOPLE, Traffic, plan

PATIENCE = 150
"""Seconds in which nothing ends, after which the run stops and leaves the rest to the checker."""


async def run(folder: Path, *, requests: int, rounds: int, callers: int, seed: int) -> Evidence:
    evidence, orders = Evidence(), plan(requests, seed)
    async with cluster(folder, CONFIG, PEOPLE, each=2) as parts, Traffic(parts, evidence, seed) as traffic:
        chaos = Chaos(parts, evidence.kills, seed)

        async def to_the_end() -> None:
            calling = (traffic.call(orders) for _ in range(callers))
            await asyncio.gather(chaos.strike(rounds, lambda: traffic.sent / requests), *calling)
            await chaos.healed()
            while not await _at_rest(parts, traffic):
                await asyncio.sleep(1)

        async with asyncio.TaskGroup() as group:
            always = [traffic.review(), traffic.subscribe(), *map(chaos.supervise, parts.parts.values())]
            tasks = [group.create_task(job) for job in (to_the_end(), *always)]
            heard = -1
            while not tasks[0].done() and heard < (heard := len(evidence.heard)):
                await asyncio.wait(tasks[:1], timeout=PATIENCE)
            for task in tasks:
                task.cancel()
        await read_record(parts, folder, evidence)
    return evidence


async def _at_rest(parts: Cluster, traffic: Traffic) -> bool:
    """Every stored request is done and heard of, and Temporal has as many workflows, all closed."""
    entries, params = [], {"limit": 500}
    while params.get("cursor", True):
        page = await traffic.insist("admin", "GET", "/requests", **params)
        entries, params = entries + page["items"], params | {"cursor": page["next"]}
    if {entry["id"] for entry in entries} - {event["id"] for event in traffic.evidence.heard}:
        return False
    with suppress(RPCError):
        workflows = [each async for each in parts.temporal.list_workflows("WorkflowId STARTS_WITH 'request-'")]
        return {each.id for each in workflows} >= {entry["id"] for entry in entries} and all(
            each.close_time for each in workflows
        )
    return False


def figures(evidence: Evidence) -> dict[str, object]:
    """What the run held. A check of a run in which nothing happened would prove nothing."""
    requests = [timeline["request"] for timeline in evidence.record.values()]
    accepted = {reply["id"] for reply in evidence.replies}
    return {
        "kills": Counter(name.partition("-")[0] for name in evidence.kills),
        "accepted": len(accepted),
        "stored with no reply": len(evidence.record.keys() - accepted),
        "kinds": Counter(request["kind"] for request in requests),
        "outcomes": Counter(request["outcome"] for request in requests),
        "decisions": Counter(str(decision["status"] or "no reply") for decision in evidence.decisions),
        "tool runs": len(evidence.runs),
        "versions learned": evidence.versions,
    }
