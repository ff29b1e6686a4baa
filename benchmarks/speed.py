"""The same pipeline on handraise, on stock Temporal and on LangGraph, side by side in one run.

    python benchmarks/speed.py [--rounds 60] [--stored 100000] [--only handraise] [--json]

Models are instant, except in the last two columns, and are called as hosted ones are. The systems take turns in blocks,
so that a busy moment on the machine falls on all of them. It exits with 1 if a target is missed. `--json` prints only
the figures, under each system's name in lower case, such as `handraise` and `langgraph`.

A tool call that a rule allows takes its turns too: through the guard and through the gateway, each beside the same call
unguarded. In `--json`, those figures are under `allowed_call`.
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path

import click
from pipelines import Pipeline
from pipelines.calls import IN_STOCK, allowed_calls
from pipelines.graph import graph
from pipelines.ours import ours
from pipelines.stock import stock

from handraise.cli.output import print_table

BLOCK, AT_ONCE, EACH = 10, 20, 3
SYSTEMS = ("handraise", "handraise, full", "Temporal", "LangGraph")
COLUMNS = {
    "released_ms": "Released, ms",
    "reviewed_ms": "With a review, ms",
    "decision_ms": "Decision to caller, ms",
    "per_second": "Requests a second",
    "one_slow_s": "One, 2 s + 2 s",
    "twenty_slow_s": "20 at once",
}
ALLOWED = "allowed_call"
UNGUARDED = {"guard": "unguarded", "gateway": "unguarded_mcp"}
Figures = dict[str, dict[str, float]]


async def seconds(call: Callable[[], Awaitable[object]]) -> float:
    started = time.perf_counter()
    await call()
    return time.perf_counter() - started


async def answered(call: Callable[[], Awaitable[str]], expected: str = "We are open from 9 to 5.") -> None:
    if (answer := await call()) != expected:
        raise RuntimeError(f"The pipeline answered {answer!r}.")


async def one_block(pipeline: Pipeline, times: dict[str, list[float]]) -> None:
    """Requests follow each other with no pause, so each pays for what the one before left to do."""
    for _ in range(BLOCK):
        times["released_ms"].append(1000 * await seconds(partial(answered, partial(pipeline.ask, "sure"))))
    for _ in range(BLOCK // 2):
        started = time.perf_counter()
        approve = await pipeline.hold()
        holding = time.perf_counter() - started
        await asyncio.sleep(0.3)  # A person takes longer than any system needs to come to rest.
        deciding = await seconds(partial(answered, approve))
        times["reviewed_ms"].append(1000 * (holding + deciding))
        times["decision_ms"].append(1000 * deciding)
        await asyncio.sleep(0.1)


async def allowed_block(calls: dict[str, Callable[[], Awaitable[str]]], times: dict[str, list[float]]) -> None:
    for name, call in calls.items():
        for _ in range(BLOCK):
            times[f"{name}_ms"].append(1000 * await seconds(partial(answered, call, IN_STOCK)))


async def together(pipeline: Pipeline, query: str, callers: int, each: int = 1) -> float:
    async def caller() -> None:
        for _ in range(each):
            await answered(partial(pipeline.ask, query))

    return await seconds(lambda: asyncio.gather(*(caller() for _ in range(callers))))


async def measure(folder: Path, rounds: int, stored: int, only: tuple[str, ...]) -> Figures:
    makers = (ours, partial(ours, stored=stored), stock, graph)
    async with AsyncExitStack() as stack:
        systems: dict[str, Pipeline] = {
            name: await stack.enter_async_context(make(folder / str(number)))
            for number, (name, make) in enumerate(zip(SYSTEMS, makers, strict=True))
            if not only or name in only
        }
        calls = await stack.enter_async_context(allowed_calls(folder / "calls")) if "handraise" in systems else {}
        times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for pipeline in systems.values():
            await together(pipeline, "sure", 2, 3)  # Warm up.
        await allowed_block(calls, defaultdict(list))
        for _ in range(max(rounds // BLOCK, 1)):
            for name, pipeline in systems.items():
                await one_block(pipeline, times[name])
                times[name]["per_second"].append(AT_ONCE * EACH / await together(pipeline, "sure", AT_ONCE, EACH))
                await asyncio.sleep(1)  # What it has left to do must not fall on the next system.
            if calls:
                await allowed_block(calls, times[ALLOWED])
        figures = {name: {key: statistics.median(each) for key, each in found.items()} for name, found in times.items()}
        for name, pipeline in systems.items():
            figures[name]["one_slow_s"] = await together(pipeline, "slow", 1)
            figures[name]["twenty_slow_s"] = await together(pipeline, "slow", AT_ONCE)
    if allowed := figures.get(ALLOWED):
        allowed |= {f"{way}_adds_ms": allowed[f"{way}_ms"] - allowed[f"{bare}_ms"] for way, bare in UNGUARDED.items()}
    return figures


def targets(figures: Figures) -> list[tuple[str, float, bool]]:
    if not (us := figures.get("handraise")):
        return []
    slowdown = us["twenty_slow_s"] / us["one_slow_s"]
    found = [
        ("A released request under 150 ms", us["released_ms"], us["released_ms"] < 150),
        ("12 requests a second", us["per_second"], us["per_second"] >= 12),
        ("A decision to its caller under 100 ms", us["decision_ms"], us["decision_ms"] < 100),
        ("20 at once in at most 1.3 times the time of one", slowdown, slowdown <= 1.3),
    ]
    for other, most in (("Temporal", 1 / 3), ("LangGraph", 3.5)):
        if other in figures:
            ratio = us["released_ms"] / figures[other]["released_ms"]
            found.append((f"A released request in at most {most:.2g} times the time of {other}", ratio, ratio <= most))
    if "LangGraph" in figures:
        ratio = us["per_second"] / figures["LangGraph"]["per_second"]
        found.append(("At least 0.35 of LangGraph's requests a second", ratio, ratio >= 0.35))
        for way in UNGUARDED:
            ratio = figures[ALLOWED][f"{way}_adds_ms"] / figures["LangGraph"]["released_ms"]
            found.append((f"The {way} adds at most twice LangGraph's released request", ratio, ratio <= 2))
    if full := figures.get("handraise, full"):
        ratio = full["released_ms"] / us["released_ms"]
        found.append(("A full store within a tenth of an empty one", ratio, ratio <= 1.1))
    return found


@contextmanager
def children_print_to_stderr() -> Iterator[None]:
    """Stock Temporal's server prints a banner, which is no JSON."""
    ours = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(ours, 1)


@click.command(help=__doc__)
@click.option("--rounds", default=60, help="Released requests per system, for the median.")
@click.option("--stored", default=100_000, help='Requests in the store of "handraise, full".')
@click.option("--only", multiple=True, type=click.Choice(SYSTEMS, case_sensitive=False))
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def main(rounds: int, stored: int, only: tuple[str, ...], as_json: bool) -> None:
    with tempfile.TemporaryDirectory(prefix="handraise-") as folder, children_print_to_stderr():
        figures = asyncio.run(measure(Path(folder), rounds, stored, only))
    checked = targets(figures)
    if as_json:
        click.echo(json.dumps({name.lower().replace(", ", "_"): row for name, row in figures.items()}))
    else:
        allowed = figures.pop(ALLOWED, None)
        print_table(
            ["", *COLUMNS.values()], [(name, *(f"{row[key]:.1f}" for key in COLUMNS)) for name, row in figures.items()]
        )
        click.echo()
        if allowed:
            rows = [
                (f"Through the {way}", *(f"{allowed[f'{key}_ms']:.1f}" for key in (bare, way, f"{way}_adds")))
                for way, bare in UNGUARDED.items()
            ]
            print_table(["An allowed call", "Unguarded, ms", "Guarded, ms", "Added, ms"], rows)
            click.echo()
        print_table(
            ["Target", "Measured", ""],
            [(text, f"{value:.2f}", "met" if met else "MISSED") for text, value, met in checked],
        )
        sys.exit(not all(met for *_, met in checked))


if __name__ == "__main__":
    main()
