"""What reviews cost while they wait, and how fast a decision reaches its caller among them.

    python -m benchmarks.waiting [--reviews 10000] [--idle 30] [--json]

Postgres, Temporal, one API process and one worker run with default settings, but for the learning schedule. Every
review has its own running workflow. One in ten is an answer, and the rest are tool calls.
It exits with 1 if a target is missed.
"""

import asyncio
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import click

from benchmarks.cluster import Cluster, Part, cluster
from handraise import Client, Prompt
from handraise.cli.output import print_table
from handraise.core.request import Question

CONFIG = """
[agents.support]
system_prompt = "You answer."
model = "python:benchmarks.waiting:draft"
judge.scorer = "benchmarks.waiting:score"
tools.ask = ["pay"]
# A run on the hour would load the embedding model between two measurements.
learning.every = "never"
"""
AT_ONCE, DECISIONS = 24, 20
COLUMNS = {
    "worker_cpu": "Idle worker, % of a core",
    "all_cpu": "All four, %",
    "worker_mb": "Worker, MB",
    "temporal_mb": "Temporal, MB",
    "median_ms": "Decision to caller, median ms",
    "slowest_ms": "Slowest, ms",
}
Figures = dict[int, dict[str, float]]


async def draft(prompt: Prompt) -> str:
    return "We are open from 9 to 5."


async def score(query: str, draft: str) -> float:
    return 0.5


class Queue:
    def __init__(self, parts: Cluster, caller: Client, reviewer: Client) -> None:
        self.parts, self.caller, self.reviewer = parts, caller, reviewer
        self.waiting: deque[str] = deque()
        self._numbers = itertools.count()

    async def fill(self, size: int) -> None:
        missing = iter(range(size - len(self.waiting)))

        async def send() -> None:
            for _ in missing:
                if (number := next(self._numbers)) % 10:
                    request = await self.caller.act("support", "pay", {"order": number}, or_held=True)
                else:
                    request = await self.caller.send("support", Question(query=f"When are you open? ({number})"))
                self.waiting.append(request.id)

        await asyncio.gather(*(send() for _ in range(AT_ONCE)))

    async def count(self) -> tuple[int, int]:
        """Open reviews in the store, and their running workflows in Temporal."""
        query = "ExecutionStatus = 'Running' AND WorkflowType IN ('answer', 'action')"
        counts = await self.reviewer.call("GET", "/insights/queue")
        return sum(item["count"] for item in counts["items"]), (await self.parts.temporal.count_workflows(query)).count

    async def decide_oldest(self) -> float:
        """Milliseconds from the reviewer's call to the caller's reply. The oldest are those that no worker caches."""
        id = self.waiting.popleft()
        reply = asyncio.create_task(self.caller.call("GET", f"/requests/{id}", params={"wait": 25}))
        await asyncio.sleep(0.1)
        started = time.perf_counter()
        deciding = asyncio.create_task(self.reviewer.decide(id, "approve", "It is right."))
        outcome, taken = (await reply)["outcome"], time.perf_counter() - started
        await deciding
        if {outcome, (await self.parts.temporal.get_workflow_handle(id).result())["outcome"]} != {"approved"}:
            raise RuntimeError(f"Request {id} did not end as approved.")
        return 1000 * taken


def cpu_seconds(part: Part) -> float:
    """With that of its children, the live ones and those that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in part.processes())


async def at_size(queue: Queue, size: int, idle: float) -> dict[str, float]:
    parts = queue.parts.parts
    await queue.fill(size)
    await asyncio.sleep(idle / 2)  # Temporal is still clearing the timers of the last workflow tasks.
    before = {name: cpu_seconds(part) for name, part in parts.items()}
    await asyncio.sleep(idle)
    cpu = {name: 100 * (cpu_seconds(part) - before[name]) / idle for name, part in parts.items()}
    memory = {name: parts[name].processes()[0].memory_info().rss / 1e6 for name in ("worker-1", "temporal")}
    if (counted := await queue.count()) != (size, size):
        raise RuntimeError(f"{size} reviews and workflows should be waiting, not {counted}.")
    times = [await queue.decide_oldest() for _ in range(min(DECISIONS, size))]
    found = cpu["worker-1"], sum(cpu.values()), *memory.values(), statistics.median(times), max(times)
    return dict(zip(COLUMNS, found, strict=True))


async def measure(folder: Path, sizes: list[int], idle: float) -> Figures:
    async with (
        cluster(folder, CONFIG, {"app": "caller", "ada": "reviewer"}, each=1) as parts,
        parts.client("app") as caller,
        parts.client("ada") as reviewer,
    ):
        queue = Queue(parts, caller, reviewer)
        # The first decision on an answer loads what teaching needs.
        await queue.fill(1)
        await queue.decide_oldest()
        return {size: await at_size(queue, size, idle) for size in sizes}


def targets(figures: Figures) -> list[tuple[str, float, bool]]:
    """Memory is compared with the middle size, at which the worker's cache of workflows is full."""
    few, some, many = figures.values()
    cpu, memory = many["all_cpu"] - few["all_cpu"], many["worker_mb"] / some["worker_mb"]
    return [
        ("Idle CPU grows by under 2% of a core", cpu, cpu < 2),
        ("The worker's memory is within a tenth of the middle size's", memory, memory <= 1.1),
        ("Every decision reaches its caller in under 200 ms", many["slowest_ms"], many["slowest_ms"] < 200),
    ]


@click.command(help=__doc__)
@click.option("--reviews", default=10_000, type=click.IntRange(200), help="It also measures at 20 and at a fifth.")
@click.option(
    "--idle", default=30.0, help="Seconds over which CPU is measured. The default holds one round of mending."
)
@click.option("--json", "as_json", is_flag=True)
def main(reviews: int, idle: float, as_json: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="handraise-") as folder:
        figures = asyncio.run(measure(Path(folder), [DECISIONS, reviews // 5, reviews], idle))
    checked = targets(figures)
    if as_json:
        click.echo(json.dumps(figures))
    else:
        rows = [(f"{size:,}", *(f"{row[key]:.1f}" for key in COLUMNS)) for size, row in figures.items()]
        print_table(["Waiting", *COLUMNS.values()], rows)
        click.echo()
        print_table(
            ["Target", "Measured", ""],
            [(text, f"{value:.2f}", "met" if met else "MISSED") for text, value, met in checked],
        )
    sys.exit(not all(met for *_, met in checked))


if __name__ == "__main__":
    main()
